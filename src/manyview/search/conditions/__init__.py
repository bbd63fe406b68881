"""Explains a law's parameters by the views' conditions."""
