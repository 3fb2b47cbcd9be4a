"""Values along the bars, and thinning them to what a picture has room for."""

from typing import NamedTuple

import numpy as np

from melodia.runs import run_starts
from melodia.table import Floats
from melodia.views.bars import Bars

LONGEST_JOIN_BARS = 2.5  # a line is broken at a longer silence, or at a passage that a take leaves out
LEAST_VALUES_FOR_OUTLIERS = 30
OUTLIER_SHARE = 0.02  # at either end of a scale, these values may run off it
OUTLIER_REACH = 0.5  # if they lie beyond the rest by this share of the rest's range


class Line(NamedTuple):
    """Points to join, with NaN where the line breaks. Each stands for values from `low` to `high`."""

    bar: Floats
    mean: Floats
    low: Floats
    high: Floats


class Trace(NamedTuple):
    """Values at rising places. The notes of a chord share one."""

    bar: Floats
    value: Floats
    is_rate: bool = False  # the mean of tempos is that of their times, or one rushed beat would swamp it

    @classmethod
    def of(cls, bar: Floats, value: Floats, *, is_rate: bool = False) -> "Trace":
        """The values that are known, without rounding noise."""
        is_known = np.isfinite(value)
        return cls(bar[is_known], value[is_known].round(6), is_rate)

    def within(self, bars: Bars) -> "Trace":
        """The part in some bars."""
        rows = slice(*np.searchsorted(self.bar, [bars.first - 1e-9, bars.last + 1 - 1e-9]))
        return Trace(self.bar[rows], self.value[rows], self.is_rate)

    def line(self, bars: Bars, most: int) -> Line:
        """A point for each place, or where there are more than `most`, for each of that many columns."""
        bar, value, _ = self.within(bars)
        if not len(bar):
            return Line(bar, value, value, value)
        starts = run_starts(bar)
        if np.count_nonzero(starts) > most:
            starts = run_starts(bars.columns(bar, most))
        first = np.flatnonzero(starts)
        size = np.diff(first, append=len(bar))
        place, mean = (np.add.reduceat(column, first) / size for column in (bar, value))
        if self.is_rate:
            mean = size / np.add.reduceat(1 / value, first)
        columns = (place, mean, np.minimum.reduceat(value, first), np.maximum.reduceat(value, first))
        breaks = 1 + np.flatnonzero(np.diff(place) > max(LONGEST_JOIN_BARS, 3 * bars.length / most))
        return Line(*(np.insert(column, breaks, np.nan) for column in columns))


def usual_range(values: Floats, least_reach: float) -> tuple[float, ...]:
    """The lowest and highest value, if any. A fermata is left out, rather than flatten all the rest."""
    values = np.sort(values[np.isfinite(values)])
    if len(values) > LEAST_VALUES_FOR_OUTLIERS:
        skipped = int(np.ceil(OUTLIER_SHARE * len(values)))
        low, high = values[skipped], values[-1 - skipped]
        reach = max(OUTLIER_REACH * (high - low), least_reach)
        values = values[(values >= low - reach) & (values <= high + reach)]
    return (*values[:1].tolist(), *values[-1:].tolist())
