"""From a labelled data set and a recipe to a bundle."""
