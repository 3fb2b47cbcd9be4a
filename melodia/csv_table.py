"""Writing tables of numbers and names as CSV, and reading them as spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from melodia.errors import MelodiaError

DECIMALS = 4
BLOCK_ROWS = 4096
MAX_TITLE_LINES = 50
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan", "null")


def csv_bytes(columns: Mapping[str, ArrayLike]) -> bytes:
    """Equally long columns under their names. NaN is an empty cell, and no text can act as a formula."""
    return b"".join(csv_blocks(columns))


def csv_blocks(columns: Mapping[str, ArrayLike]) -> Iterator[bytes]:
    """The same in parts, for a table too large to hold as text: the header, and then blocks of rows."""
    yield _lines([map(_text, columns)])
    arrays = [np.asarray(column) for column in columns.values()]
    for first in range(0, max(map(len, arrays)), BLOCK_ROWS):
        yield _lines(zip(*(_cells(array[first : first + BLOCK_ROWS]) for array in arrays), strict=True))


@contextmanager
def reading_table(
    lines: Iterator[str], path: Path, kind: str, key_column: str
) -> Iterator[tuple[list[str], Iterator[list[str]]]]:
    """Yield the header, which names `key_column`, and the rows below it, each as wide as the header.

    A MelodiaError raised inside the block gains the file and the line last read.
    """
    top = enumerate(islice(lines, MAX_TITLE_LINES + 1))
    above, first = next(((number, line) for number, line in top if key_column in column_name(line)), (0, ""))
    if not first:
        raise MelodiaError(f"{path}: not {kind}: it has no header with {key_column}")
    reader = csv.reader(chain([first], lines), delimiter=max(",;\t|", key=first.count), skipinitialspace=True)

    def rows(header: list[str]) -> Iterator[list[str]]:
        for cells in reader:
            if "".join(cells[len(header) :]).strip():
                raise MelodiaError(f"has {len(cells)} cells where the header has {len(header)}")
            if "".join(cells).strip() and cells != header:  # joined tables repeat the header
                yield cells + [""] * (len(header) - len(cells))

    try:
        header = next(reader)
        yield header, rows(header)
    except (MelodiaError, csv.Error) as error:
        raise MelodiaError(f"{path}:{above + reader.line_num}: {error}") from error


def column_name(title: str) -> str:
    """`MIDI pitch` is midi_pitch."""
    return "_".join(title.lower().split())


def cell_number(cell: str) -> float:
    """NaN for a cell that says it is unknown; infinity, which no range holds, for what is no number."""
    if cell.strip().lower() in _UNKNOWN:
        return np.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.inf


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join(",".join(row) + "\n" for row in rows).encode(errors="replace")


def _cells(column: NDArray[Any]) -> list[str]:
    """Each distinct value is spelled once, which the csv module cannot do: spelling is most of the work."""
    if column.dtype.kind == "f":
        column = column.astype(np.float64).round(DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0
    elif column.dtype.kind == "b":
        column = column.astype(np.int64)
    values = np.unique(column)
    spelled = np.array(list(map(str if column.dtype.kind in "fiu" else _text, values.tolist())), object)
    spelled[values != values] = ""
    return list(spelled[np.searchsorted(values, column)].tolist())


def _text(cell: str) -> str:
    """Quoted wherever a spreadsheet might split it, which in some countries is at a semicolon."""
    if cell.lstrip().startswith(tuple("=+-@")):
        cell = f"'{cell}"
    return '"{}"'.format(cell.replace('"', '""')) if re.search(r'[",;\t\r\n]', cell) else cell
