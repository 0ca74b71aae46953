"""Segment Anything and SAM 2.1: transformers' models and weights, with arithmetic rearranged for a CPU."""
