"""Scores of a change map against labels."""
