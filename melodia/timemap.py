"""The map between score positions and seconds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from melodia.table import Floats, Table


@dataclass(frozen=True, eq=False)
class TimeMap(Table):
    """Straight lines between at least two knots, both columns rising; the outer lines run on for ever."""

    quarters: Floats
    seconds: Floats

    @classmethod
    def from_tempos(cls, quarters: ArrayLike = (), quarters_per_minute: ArrayLike = ()) -> "TimeMap":
        """The map of tempo changes: 120 until the first, and of two at one place the later counts."""
        places = np.r_[0.0, np.asarray(quarters, np.float64)]
        tempos = np.r_[120.0, np.asarray(quarters_per_minute, np.float64)]
        knots, latest = np.unique(places[::-1], return_index=True)
        knots = np.r_[knots, knots[-1] + 1]
        return cls(knots, np.r_[0.0, np.cumsum(np.diff(knots) * 60 / tempos[::-1][latest])])

    def to_seconds(self, quarters: ArrayLike) -> Floats:
        """When score positions are reached."""
        return _follow(quarters, self.quarters, self.seconds)

    def to_quarters(self, seconds: ArrayLike) -> Floats:
        """The score positions reached at given times."""
        return _follow(seconds, self.seconds, self.quarters)

    def tempo_at(self, quarters: ArrayLike) -> Floats:
        """Quarter notes per minute just after score positions."""
        tempos = 60 * np.diff(self.quarters) / np.diff(self.seconds)
        return tempos[np.searchsorted(self.quarters[1:-1], np.asarray(quarters, np.float64), "right")]


def _follow(where: ArrayLike, knots_x: Floats, knots_y: Floats) -> Floats:
    x = np.asarray(where, np.float64)
    before = np.minimum(x - knots_x[0], 0) * (knots_y[1] - knots_y[0]) / (knots_x[1] - knots_x[0])
    after = np.maximum(x - knots_x[-1], 0) * (knots_y[-1] - knots_y[-2]) / (knots_x[-1] - knots_x[-2])
    return np.asarray(np.interp(x, knots_x, knots_y) + before + after)
