"""Learning sentences: what they are, how they are drawn, and how they are scored."""
