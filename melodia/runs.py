"""Vectorised work on runs and ranges of rows, in time that does not depend on their lengths."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from melodia.table import Bools, Floats, Ints

Number = TypeVar("Number", np.int64, np.float64)


def run_starts(*keys: NDArray[Any]) -> Bools:
    """Which rows differ from the row before in any key. The first row does."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def run_ends(*keys: NDArray[Any]) -> Bools:
    """Which rows differ from the row after in any key. The last row does."""
    return np.roll(run_starts(*keys), -1)


def distinct(values: NDArray[Number]) -> NDArray[Number]:
    """The sorted values, each once. `np.unique` would import numpy.ma, which takes longer than a render."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def group_max(groups: Ints, values: NDArray[Number], count: int, empty: float = 0) -> NDArray[Number]:
    """The largest value in each of `count` groups, and at least `empty`."""
    largest = np.full(count, empty, values.dtype)
    np.maximum.at(largest, groups, values)
    return largest


def group_mean(groups: Ints, values: NDArray[Any], count: int, empty: float = 0) -> Floats:
    """The mean value in each of `count` groups."""
    sizes = np.bincount(groups, minlength=count)
    return np.where(sizes > 0, np.bincount(groups, values, count) / np.maximum(sizes, 1), empty)


def covering_max(first: Ints, stop: Ints, values: Ints, count: int, empty: int) -> Ints:
    """For each of `count` rows, the largest value among the ranges [first, stop) that cover it."""
    level = _doublings(stop - first)
    largest = np.full(count, empty)
    for power in range(int(level.max(initial=0)), -1, -1):
        width, chosen = 1 << power, level == power
        largest[width:] = np.maximum(largest[width:], largest[:-width])  # halve the blocks of the level above
        np.maximum.at(largest, first[chosen], values[chosen])
        np.maximum.at(largest, stop[chosen] - width, values[chosen])
    return largest


def range_max(values: NDArray[Number], first: Ints, stop: Ints) -> NDArray[Number]:
    """The largest of values[first:stop] for each range, none of them empty."""
    level = _doublings(stop - first)
    blocks, largest = values, np.empty(len(first), values.dtype)
    for power in range(int(level.max(initial=0)) + 1):
        width, chosen = 1 << power, level == power
        largest[chosen] = np.maximum(blocks[first[chosen]], blocks[stop[chosen] - width])
        blocks = np.maximum(blocks[:-width], blocks[width:])
    return largest


def range_sum(values: NDArray[Any], first: Ints, stop: Ints) -> Floats:
    """The sum of values[first:stop] for each range, along the first axis."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=totals[1:])
    return np.asarray(totals[stop] - totals[first])


def window(times: Floats, before: float, after: float) -> tuple[Ints, Ints]:
    """For each of some rising times, the range of rows from `before` earlier to `after` later."""
    slack = 1e-6  # so that rounding does not decide about rows on the very edge
    return np.searchsorted(times, times - before - slack), np.searchsorted(times, times + after + slack)


def window_mean(times: Floats, values: NDArray[Any], before: float, after: float) -> Floats:
    """The mean of the values in each row's `window`."""
    first, stop = window(times, before, after)
    return np.asarray((range_sum(values, first, stop).T / (stop - first)).T)


def _doublings(lengths: Ints) -> Ints:
    """floor(log2(length)), and -1 for an empty range."""
    return np.frexp(np.maximum(lengths, 0))[1].astype(np.int64) - 1
