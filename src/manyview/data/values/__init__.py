"""What a cell holds: a number, a gap, a limit or a time, and in which unit."""
