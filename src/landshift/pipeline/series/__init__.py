"""Three or more dates of one place: when each pixel first changed."""
