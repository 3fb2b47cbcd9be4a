"""The axis that all curves share: bar numbers, with the share of the bar gone by as the fraction."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from melodia.errors import MelodiaError
from melodia.score import Score
from melodia.table import Ints

_RANGE = re.compile(r"(\d{0,9})\s*(-|–|—|:|\.\.|to)?\s*(\d{0,9})")


class Bars(NamedTuple):
    """The bars from `first` to `last`, both included. An upbeat is bar 0."""

    first: int
    last: int

    @classmethod
    def of(cls, score: Score) -> "Bars":
        """Every bar up to the end of the last note."""
        first, end = score.bar_at([0, score.positions_quarters[-1]]).tolist()
        return cls(int(first), max(int(first), math.ceil(end - 1e-4) - 1))

    def __str__(self) -> str:
        return f"bar {self.first}" if self.first == self.last else f"bars {self.first}-{self.last}"

    @property
    def length(self) -> int:
        """How many bars there are."""
        return self.last - self.first + 1

    def choose(self, typed: str) -> "Bars":
        """Those of these bars that "5-12", "5", "5-" or "-12" names. The range may run past the end."""
        match = _RANGE.fullmatch(typed.strip().lower())
        if not match or not (match[1] or match[3]) or (match[1] and match[3] and not match[2]):
            raise MelodiaError(f"bars {typed!r:.40} is not understood; write 1-16, 17- or 5")
        first = int(match[1] or self.first)
        last = int(match[3] or max(first, self.last)) if match[2] else first
        if last < first:
            raise MelodiaError(f"bars {typed} run backwards; write {last}-{first}")
        if first > self.last or last < self.first:
            raise MelodiaError(f"there is no {Bars(first, first)}: the score has {self}")
        return Bars(max(first, self.first), min(last, self.last))

    def columns(self, bar: ArrayLike, width: int) -> Ints:
        """Which of `width` equal columns each place falls in."""
        share = (np.asarray(bar, np.float64) - self.first) / self.length
        return np.clip(np.floor(share * width + 1e-6), 0, width - 1).astype(np.int64)

    def ticks(self, most: int) -> range:
        """Round bar numbers, at most about `most`. Up to 16 apart they start groups of bars: 1, 5, 9."""
        wanted = self.length / max(most, 1)
        steps = [1, 2, 4, 8, 16, *(digit * 10**power for power in range(1, 7) for digit in (2, 5, 10))]
        step = next(step for step in steps if step >= wanted)
        return range(self.first + ((step <= 16) - self.first) % step, self.last + 1, step)
