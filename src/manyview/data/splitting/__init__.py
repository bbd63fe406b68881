"""Training and test rows."""
