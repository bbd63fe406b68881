"""Views, errors and whole-file writes: what every other layer uses."""
