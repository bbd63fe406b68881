"""Fits in which each view's values are random effects, drawn from a population."""
