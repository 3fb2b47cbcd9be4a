"""Named input columns, and the small scalings that keep each of them near the range -2 to 2."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from melodia.table import Floats

Matrix = NDArray[np.float32]
Columns = Iterator[tuple[str, ArrayLike]]  # a single number stands for a constant column


class Inputs(NamedTuple):
    """A matrix with one named column per input."""

    names: tuple[str, ...]
    values: Matrix

    @classmethod
    def collect(cls, columns: Iterable[tuple[str, ArrayLike]], rows: int) -> "Inputs":
        """The columns side by side."""
        named = {name: np.asarray(column, np.float32) for name, column in columns}
        values = np.empty((len(named), rows), np.float32)
        for row, column in zip(values, named.values(), strict=True):
            row[:] = column
        return cls(tuple(named), values.clip(-4, 4, out=values).T)

    def select(self, names: Sequence[str]) -> Matrix:
        """The columns that a model was trained on, whatever has been added since."""
        if tuple(names) == self.names:
            return self.values
        index = {name: column for column, name in enumerate(self.names)}
        return self.values[:, [index[name] for name in names]]


def log_seconds(seconds: NDArray[Any]) -> Floats:
    """0 for a quarter of a second, and about 0.7 more for each doubling."""
    return np.asarray(np.log(np.clip(seconds, 0.02, 10) / 0.25))


def shifted(values: NDArray[Any], ahead: int) -> NDArray[Any]:
    """For each row, the value `ahead` rows later; the first and last values go on beyond the ends."""
    return values.take(np.arange(ahead, len(values) + ahead), axis=0, mode="clip")


def soft_interval(semitones: NDArray[Any]) -> Floats:
    """An interval, with steps told well apart and wide leaps alike."""
    return np.asarray(np.arcsinh(semitones / 2) / 2)
