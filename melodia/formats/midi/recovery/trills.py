"""Trills, which exports write as plain notes."""

import numpy as np

from melodia.formats.midi.recovery.draft import THIRTY_SECOND, Draft
from melodia.table import Ints


def find_trills(draft: Draft) -> None:
    """Two neighbouring keys in quick alternation are one note, the lower, with a trill."""
    rows = np.flatnonzero(draft.is_quick(longest_quarters=0.2))
    following = _following_neighbours(draft, rows)
    second = following[following[rows]]
    returns = np.zeros(len(following), bool)
    returns[rows] = (second >= 0) & (draft.pitch[second] == draft.pitch[rows])

    is_taken = np.zeros(len(following), bool)
    for first in np.flatnonzero(returns & returns[following]).tolist():
        chain = [first, following[first]]
        if is_taken[first] or is_taken[chain[1]]:
            continue
        while returns[chain[-2]] and not is_taken[following[chain[-1]]]:
            chain.append(following[chain[-1]])
        trill = np.array(chain)
        is_taken[trill] = True
        if len(trill) >= 4 and _is_trill(draft, trill):
            draft.make_ornament(trill, int(draft.pitch[trill].min()))


def _following_neighbours(draft: Draft, rows: Ints) -> Ints:
    """For each row, the one of `rows` a step away that starts as it ends, or -1. Row -1 leads to itself."""
    key, end = draft.part * 256 + draft.pitch, draft.end[rows]
    latest = end + np.maximum(draft.slack, draft.length[rows] / 4)
    following = np.full(len(key) + 1, -1)
    for interval in (2, -2, 1, -1):
        found = draft.first_from(rows, end - draft.slack, key, key[rows] + interval)
        follows = (found > rows) & (draft.onset[found] <= latest)
        following[rows[follows]] = found[follows]
    return following


def _is_trill(draft: Draft, trill: Ints) -> bool:
    """Alternations that a composer wrote out lie exactly on the grid, and are short or of moderate speed."""
    steps = np.diff(draft.sounding.onset_quarters[trill])
    step = (steps.max() + steps.min()) / 2
    is_fast = bool(draft.is_flick(step, trill[0]))
    if draft.is_export:
        is_unmeasured = is_fast or bool(np.ptp(steps) > 1e-4)
    else:
        is_unmeasured = is_fast and len(trill) >= 6 and bool(step < THIRTY_SECOND - draft.slack)
    return bool(is_unmeasured and draft.division(draft.onset[trill[:1]])[0] <= 8)
