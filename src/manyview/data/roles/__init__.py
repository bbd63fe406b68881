"""Which column plays which part, and how rows become views."""
