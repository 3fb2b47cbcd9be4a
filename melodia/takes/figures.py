"""Figures of agreement as lines of text."""

import math
from collections.abc import Iterable, Mapping, Sequence

LABEL_WIDTH, COLUMN_WIDTH = 22, 13


def figure(value: float) -> str:
    """Three decimals, or a dash for a figure that cannot be had."""
    return "-" if math.isnan(value) else f"{value:.3f}"


def figure_lines(headings: Sequence[str], rows: Mapping[str, Iterable[float]]) -> list[str]:
    """A table with a label before each row."""
    cells = [("", headings), *((label, list(map(figure, row))) for label, row in rows.items())]
    return [
        label.ljust(LABEL_WIDTH) + "".join(cell.rjust(COLUMN_WIDTH) for cell in row) for label, row in cells
    ]
