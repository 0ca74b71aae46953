"""The result folder: rasters, vectors, summary and report."""
