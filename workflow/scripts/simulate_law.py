"""Simulate one textbook law's views."""

import sys
from pathlib import Path

from manyview.data.splits import write_split
from manyview.studies.race.known_laws import textbook_experiment

law, seed, noise, output = sys.argv[1:]
write_split(Path(output), textbook_experiment(law, int(seed), float(noise))[1])
