"""Statistics over runs and groups of values, in which NaN means unknown."""

import numpy as np

from melodia.runs import group_mean
from melodia.table import Floats, Ints


def group_median(group: Ints, values: Floats, size: int) -> Floats:
    """The median of the known values in each of `size` groups."""
    known = np.isfinite(values)
    group, values = group[known], values[known]
    ordered = np.r_[values[np.lexsort((values, group))], np.nan]
    counts = np.bincount(group, minlength=size)
    starts = np.cumsum(counts) - counts
    return np.where(
        counts > 0, (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2, np.nan
    )


def consensus(rows: list[Floats], tolerance: float = np.inf) -> Floats:
    """The mean of equally long rows, each value first brought within `tolerance` of their median."""
    size = len(rows[0])
    place, values = np.tile(np.arange(size), len(rows)), np.concatenate(rows)
    median = group_median(place, values, size)[place]
    known = np.isfinite(values)
    values = np.clip(values, median - tolerance, median + tolerance)
    return group_mean(place[known], values[known], size, np.nan)


def running_median(values: Floats, reach: int) -> Floats:
    """The median of each known value and `reach` more either way, mirrored at the ends."""
    known, medians = np.isfinite(values), np.full(len(values), np.nan)
    if known.any():
        padded = np.pad(values[known], reach, "reflect")
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1)
        medians[known] = np.partition(windows, reach, axis=1)[:, reach]
    return medians
