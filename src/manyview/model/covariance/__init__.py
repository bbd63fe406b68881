"""How the errors of a view's rows depend on each other. See docs/statistics.md."""
