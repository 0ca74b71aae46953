"""`tune`: a search of a detector's settings on a validation split."""
