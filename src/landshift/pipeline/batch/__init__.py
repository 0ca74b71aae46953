"""Many pairs from one table: a result each, one table of figures, and an index page."""
