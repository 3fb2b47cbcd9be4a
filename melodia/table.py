"""Frozen tables of numpy columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Table:
    """Base of dataclasses whose fields are equally long, read-only arrays."""

    def __post_init__(self) -> None:
        for column in self.columns().values():  # `frozen` alone leaves the arrays writable
            column.setflags(write=False)

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, rows: Ints | Bools | slice) -> Self:
        """The table of the chosen rows."""
        return replace(self, **{name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        """The rows of several tables, one after another."""
        names = tables[0].columns()
        return cls(**{name: np.concatenate([getattr(table, name) for table in tables]) for name in names})
