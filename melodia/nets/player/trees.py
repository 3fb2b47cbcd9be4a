"""Sums of small regression trees, run on numpy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.nets.columns import Matrix
from melodia.table import Floats, Ints

DEPTH = 5
SPLITS = 2**DEPTH - 1
BLOCK_ROWS = 256


class Trees(NamedTuple):
    """A row for each tree, filled out to DEPTH. Node n leads to 2n + 1 or, above its threshold, to 2n + 2."""

    column: NDArray[np.int32]  # past the width of the table, a column of the next row
    threshold: Matrix
    leaf: Matrix

    @classmethod
    def empty(cls, count: int) -> "Trees":
        """Trees that sum to zero."""
        splits = (count, SPLITS)
        return cls(
            np.zeros(splits, np.int32),
            np.zeros(splits, np.float32),
            np.zeros((count, SPLITS + 1), np.float32),
        )

    def sum(self, table: NDArray[Any], rows: Ints) -> Floats:
        """For some rows of a table, the sum of the leaves that each reaches."""
        tree, column, total = (
            np.arange(len(self.leaf))[:, None],
            self.column.astype(np.intp),
            np.zeros(len(rows)),
        )
        for first in range(0, len(rows), BLOCK_ROWS):
            block = rows[first : first + BLOCK_ROWS]
            cells = table[np.minimum(block[:, None] + [0, 1], len(table) - 1)].astype(np.float32, copy=False)
            row_start, node = cells[0].size * np.arange(len(block)), SPLITS * tree
            for _ in range(DEPTH):
                is_above = cells.take(row_start + column.take(node), mode="clip") > self.threshold.take(node)
                node = 2 * node + (1 - SPLITS * tree) + is_above
            total[first : first + BLOCK_ROWS] = self.leaf.take(node + tree - SPLITS).sum(axis=0)
        return total
