"""Conditions on a table's rows, and columns that are computed from its own."""
