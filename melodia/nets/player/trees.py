"""Sums of small regression trees, run on numpy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.nets.columns import Matrix
from melodia.table import Floats

DEPTH = 5
BLOCK_ROWS = 256


class Trees(NamedTuple):
    """A row for each tree, filled out to DEPTH. Node n leads to 2n + 1 or, above its threshold, to 2n + 2."""

    column: NDArray[np.int32]  # past the width of the table, a column of the next row
    threshold: Matrix
    leaf: Matrix

    def sum(self, table: NDArray[Any]) -> Floats:
        """For each row of a table, the sum of the leaves that it reaches."""
        rows, width = table.shape
        cells = np.concatenate([table, table[-1:]], dtype=np.float32).ravel()
        tree, splits = np.arange(len(self.leaf))[:, None], 2**DEPTH - 1
        column, total = self.column.astype(np.intp), np.zeros(rows)
        for first in range(0, rows, BLOCK_ROWS):
            row_start = width * np.arange(first, min(first + BLOCK_ROWS, rows))
            node = splits * tree
            for _ in range(DEPTH):
                is_above = cells.take(row_start + column.take(node), mode="clip") > self.threshold.take(node)
                node = 2 * node + (1 - splits * tree) + is_above
            total[first : first + BLOCK_ROWS] = self.leaf.take(node + tree - splits).sum(axis=0)
        return total
