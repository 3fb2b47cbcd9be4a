"""Writing tables of numbers and names as CSV."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DECIMALS = 4
BLOCK_ROWS = 4096


def csv_bytes(columns: Mapping[str, ArrayLike]) -> bytes:
    """Equally long columns under their names. NaN is an empty cell, and no text can act as a formula."""
    return b"".join(csv_blocks(columns))


def csv_blocks(columns: Mapping[str, ArrayLike]) -> Iterator[bytes]:
    """The same in parts, for a table too large to hold as text: the header, and then blocks of rows."""
    yield _lines([map(_text, columns)])
    arrays = [np.asarray(column) for column in columns.values()]
    for first in range(0, max(map(len, arrays)), BLOCK_ROWS):
        yield _lines(zip(*(_cells(array[first : first + BLOCK_ROWS]) for array in arrays), strict=True))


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
