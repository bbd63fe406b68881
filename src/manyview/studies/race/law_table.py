"""The table of textbook laws. The Snakefile imports this."""

import csv
from pathlib import Path

TEXTBOOK = Path(__file__).with_name("textbook_laws.csv")

Row = dict[str, str]


def read_laws(path: Path = TEXTBOOK) -> dict[str, Row]:
    """By names that can stand in a path."""
    with path.open(encoding="utf-8") as file:
        return {row["name"].replace(" ", "_"): row for row in csv.DictReader(file, delimiter=";")}


def extra_operators(row: Row) -> list[str]:
    return [name for name in row["extra_operators"].split(",") if name]
