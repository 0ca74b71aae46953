"""Sentences that say what changed."""
