"""Fits a law: one objective, one optimiser, one multistart and one choice of noise."""
