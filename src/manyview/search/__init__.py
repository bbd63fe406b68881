"""Searches for a law: of formulas, of rates, and of how values depend on conditions."""
