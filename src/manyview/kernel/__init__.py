"""Compiled numerics: evaluate, differentiate, bound, and solve least squares."""
