"""Tells a file's rows of data from the words around them."""

from collections import Counter
from typing import NamedTuple, Self

from manyview.data.tables import SAMPLE_ROWS, Cells, Grid
from manyview.data.values.cells import is_date, is_measurement, is_missing


def is_value(cell: str) -> bool:
    return is_measurement(cell) or is_date(cell)


class Shape(NamedTuple):
    """The places in which the rows of a file's largest table have values."""

    places: tuple[int, ...]

    @classmethod
    def of(cls, grid: Grid) -> Self:
        sample = grid.rows[:: len(grid.rows) // SAMPLE_ROWS + 1]
        seen = Counter(
            tuple(place for place, cell in enumerate(cells) if is_value(cell)) for cells in sample
        )
        return cls(max(seen, key=lambda places: len(places) * seen[places], default=()))

    def stated(self, cells: Cells) -> list[str]:
        own = (cells[place] for place in self.places if place < len(cells))
        return [cell for cell in own if not is_missing(cell)]

    def holds(self, cells: Cells) -> bool:
        """Whether this is a row of data, with or without gaps."""
        stated = self.stated(cells)
        return len(stated) >= min(2, len(self.places)) and all(map(is_value, stated))
