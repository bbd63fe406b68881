"""Tables whose rows say what was done to a system, as well as what was measured of it."""
