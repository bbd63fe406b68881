"""The parts that both studies stand on."""
