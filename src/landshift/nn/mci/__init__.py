"""MCI (Liu et al. 2024), the supervised network of Forest-Chat: one backbone for a mask and a sentence."""
