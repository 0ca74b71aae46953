"""`anychange`: SAM's objects, compared between the dates in its latent space (Zheng et al. 2024)."""
