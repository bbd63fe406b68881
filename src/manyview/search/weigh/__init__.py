"""Weighs many laws against each other, by their evidence and a prior on formulas."""
