"""From scored laws to what a user is told: a law, a shortlist, a verdict and a forecast."""
