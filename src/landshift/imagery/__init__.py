"""File formats, sensors, grids and masks."""
