"""Finds the valley of the best fit, so that a law needs no starting values."""
