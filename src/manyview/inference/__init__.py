"""What the data say of a fitted law: errors, intervals, goodness and warnings."""
