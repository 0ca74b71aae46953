"""Labelled pairs composed from single-date imagery."""
