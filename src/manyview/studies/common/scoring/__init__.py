"""How a study judges any engine's model on a split."""
