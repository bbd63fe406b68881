"""The ways to combine the views' losses. The Snakefile imports this without NumPy."""

AGGREGATIONS = ("worst", "mean", "sum", "median", "best", "harmonic")  # of the views' losses
