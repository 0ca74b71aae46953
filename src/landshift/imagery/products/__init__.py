"""What providers deliver. Each sensor is one module with a `find`, listed in `catalogue`."""
