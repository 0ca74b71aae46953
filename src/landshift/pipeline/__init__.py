"""The main job: choose a model, run it over a pair, write the result."""
