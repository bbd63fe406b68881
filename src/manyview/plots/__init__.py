"""A law through its data, for a fit and for a study alike."""
