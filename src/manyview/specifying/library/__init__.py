"""Laws that have a name, and how they compete with a search."""
