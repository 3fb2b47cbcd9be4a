"""The fine stage of alignment: written and played notes of each key, paired in order by their times."""

from bisect import bisect_left

import numpy as np

from melodia.table import Floats, Ints

CANDIDATES = np.arange(2, -4, -1)  # three strokes of the key either way, the latest first
MAX_SPREADS = 6.0


def pair_notes(
    pitch: Ints, due_s: Floats, spread_s: Floats, worth: Floats, played_pitch: Ints, played_s: Floats
) -> Ints:
    """For each written note the played one, or -1. A pair gains its `worth`, less the further off it is."""
    origin_s = min(due_s.min(), played_s.min())
    span_s = max(due_s.max(), played_s.max()) - origin_s + 1
    due, struck = pitch * span_s + due_s, played_pitch * span_s + played_s
    by_due, by_struck = np.argsort(due, kind="stable"), np.argsort(struck, kind="stable")
    strokes = (np.searchsorted(struck[by_struck], due[by_due])[:, None] + CANDIDATES).ravel()
    exists = (strokes >= 0) & (strokes < len(struck))
    rows, strokes = np.repeat(by_due, len(CANDIDATES))[exists], strokes[exists]
    played = by_struck[strokes]
    spreads_off = np.abs(played_s[played] - due_s[rows]) / spread_s[rows]
    gain = worth[rows] * (1 - np.log1p(spreads_off) / np.log1p(MAX_SPREADS))
    possible = np.flatnonzero((gain > 0) & (played_pitch[played] == pitch[rows]))
    chosen = possible[_best_rising_chain(strokes[possible].tolist(), gain[possible].tolist())]
    found = np.full(len(pitch), -1)
    found[rows[chosen]] = played[chosen]
    return found


def _best_rising_chain(strokes: list[int], gains: list[float]) -> Ints:
    """The indices of the strictly rising subsequence of `strokes` that gains most."""
    # The chains worth extending: the later one ends, the more it has gained.
    ends, totals, links = [-1], [0.0], [-1]
    previous = []
    for link, (stroke, gain) in enumerate(zip(strokes, gains, strict=True)):
        start = stop = bisect_left(ends, stroke)
        total = totals[start - 1] + gain
        previous.append(links[start - 1])
        while stop < len(ends) and totals[stop] <= total:
            stop += 1
        if stop == len(ends) or ends[stop] != stroke:
            ends[start:stop], totals[start:stop], links[start:stop] = [stroke], [total], [link]
    chain, link = [], links[-1]
    while link >= 0:
        chain.append(link)
        link = previous[link]
    return np.array(chain, np.int64)
