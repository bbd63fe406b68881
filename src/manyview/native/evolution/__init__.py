"""The compiled part of the search: breeding candidates, and trying them on the data."""
