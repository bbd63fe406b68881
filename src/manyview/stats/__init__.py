"""Scores of a given model, and the linear algebra of views that they and all fits rest on."""
