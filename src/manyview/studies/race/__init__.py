"""The race: every engine on the same rows, operators, caps and CPU time."""
