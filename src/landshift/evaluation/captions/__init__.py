"""Scores of sentences against reference sentences, with no Java and no download."""
