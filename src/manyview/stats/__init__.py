"""Scores of a given model: losses, information criteria, and patterns in its residuals."""
