"""Writing tables of numbers and names as CSV."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def csv_bytes(columns: Mapping[str, ArrayLike], decimals: int = 4) -> bytes:
    """Equally long columns under their names. NaN is an empty cell, and no text can act as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(_cells(np.asarray(column), decimals) for column in columns.values()), strict=True))
    return text.getvalue().encode(errors="replace")


def _cells(column: NDArray[Any], decimals: int) -> list[Any]:
    if column.dtype.kind == "f":
        rounded = column.astype(np.float64).round(decimals) + 0.0  # adding zero turns -0.0 into 0.0
        return [value if value == value else "" for value in rounded.tolist()]
    if column.dtype.kind in "biu":
        return list(column.astype(np.int64).tolist())
    return [f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in column.tolist()]
