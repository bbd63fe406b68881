"""The search for a rate law."""
