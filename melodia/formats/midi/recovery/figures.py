"""Trills, turns, mordents, grace notes and rolled chords, which exports write as plain notes."""

import numpy as np

from melodia.formats.midi.recovery.draft import Draft
from melodia.notes import Mark
from melodia.runs import group_max, run_ends, run_starts
from melodia.table import Bools, Ints

SIXTY_FOURTH, THIRTY_SECOND = 1 / 16, 1 / 8
FLICK_S = 0.075  # the longest that a note can be for its speed alone to make it an ornament
LEAST_TRILL_NOTES = 4


def find_trills(draft: Draft) -> None:
    """Two neighbouring keys in quick alternation are one note, the lower, with a trill."""
    length = draft.end - draft.onset
    is_quick = (length <= THIRTY_SECOND + draft.slack) | (length * draft.quarter_s <= FLICK_S) & (
        length < 0.2
    )
    rows = np.flatnonzero(draft.is_main & is_quick)
    key = draft.part * 256 + draft.pitch
    following = np.full(len(key) + 1, -1)
    for interval in (2, -2, 1, -1):
        found = draft.first_from(rows, draft.end[rows] - draft.slack, key, key[rows] + interval)
        gap = draft.onset[found] - draft.end[rows]
        follows = (found > rows) & (gap <= np.maximum(draft.slack, length[rows] / 4))
        following[rows[follows]] = found[follows]
    second = following[following[rows]]
    returns = np.zeros(len(following), bool)
    returns[rows] = (second >= 0) & (draft.pitch[second] == draft.pitch[rows])

    is_taken = np.zeros(len(following), bool)
    for first in np.flatnonzero(returns & returns[following]).tolist():
        if is_taken[first]:
            continue
        chain = [first, following[first]]
        while returns[chain[-2]] and not is_taken[following[chain[-1]]]:
            chain.append(following[chain[-1]])
        is_taken[chain] = True
        trill = np.array(chain)
        if len(trill) >= LEAST_TRILL_NOTES and _is_trill(draft, trill):
            _make_ornament(draft, trill, int(draft.pitch[trill].min()))


def _is_trill(draft: Draft, trill: Ints) -> bool:
    """Alternations that a composer wrote out lie exactly on the grid, and are short or of moderate speed."""
    struck = draft.sounding.onset_quarters[trill]
    step = (struck[-1] - struck[0]) / (len(trill) - 1)
    step_s = step * draft.quarter_s[trill[0]]
    is_uneven = np.ptp(np.diff(struck)) > 1e-4
    is_fast = step_s <= FLICK_S and (draft.is_export or step < THIRTY_SECOND - draft.slack)
    is_placed = draft.division(draft.onset[trill[:1]])[0] <= 8
    return bool(
        is_placed and ((is_uneven and draft.is_export) or (is_fast and (draft.is_export or len(trill) >= 6)))
    )


def _make_ornament(draft: Draft, rows: Ints, written_pitch: int) -> None:
    onset, end = draft.onset[rows].min(), draft.end[rows].max()
    principal = rows[draft.pitch[rows] == written_pitch][0]
    draft.attach(rows, onset, Mark.ORNAMENT)
    draft.end[principal], draft.marks[principal] = end, Mark.ORNAMENTED


def find_graces(draft: Draft) -> None:
    """A few tiny notes that run into a longer one are its grace notes, or a turn or mordent on it."""
    length = draft.end - draft.onset
    is_tiny = length <= SIXTY_FOURTH + draft.slack
    is_short = (length <= THIRTY_SECOND + 2 * draft.slack) | (length * draft.quarter_s <= FLICK_S) & (
        length < 0.4
    )
    # In two rounds, because a grace note may be struck amid another voice's 32nds.
    for chosen in (is_tiny, is_short & ~is_tiny):
        rows = np.flatnonzero(chosen & draft.is_main & (draft.marks == 0))
        if len(rows):
            _attach_runs(draft, rows[np.argsort(draft.part[rows], kind="stable")])


def _attach_runs(draft: Draft, rows: Ints) -> None:
    """Split short notes, sorted by part and onset, into even runs, and attach those that are decoration."""
    onset, end, part = draft.onset[rows], draft.end[rows], draft.part[rows]
    length = end - onset
    leeway = np.maximum(draft.slack, length / 4)
    starts = run_starts(part)
    starts[1:] |= (onset[1:] > (end + leeway)[:-1]) | (np.abs(np.diff(length)) > 1.5 * draft.slack)
    run, first, last = np.cumsum(starts) - 1, np.flatnonzero(starts), np.flatnonzero(np.roll(starts, -1))
    count = np.bincount(run, starts | run_starts(onset))
    start, step = onset[first], length[last]

    main = np.flatnonzero(draft.is_main)
    after = np.maximum(end[last] - draft.slack, onset[last] + draft.rounding)
    target = draft.first_from(main, after, draft.part, part[first])
    arrival = draft.onset[target]
    chord = (
        np.cumsum(run_starts(draft.onset[order := np.lexsort((draft.onset, draft.part))], draft.part[order]))
        - 1
    )
    longest = np.empty(len(order))
    longest[order] = group_max(chord, (draft.end - draft.onset)[order], len(order))[chord]
    arrives = (target >= 0) & (arrival <= (end + leeway)[last]) & (longest[target] > step + 1.5 * draft.slack)

    from_division, to_division = draft.division(start), draft.division(arrival)
    step_s = step * draft.quarter_s[rows[first]]
    is_tiny = step <= SIXTY_FOURTH + draft.slack
    ends = np.append(np.sort(end), np.inf)
    continues = (
        ends[np.searchsorted(ends, start - draft.slack)] <= start + draft.slack
    )  # the tail of a longer run
    is_before = (
        arrives
        & (to_division <= 12)
        & np.where(
            is_tiny,
            (from_division > to_division) & ((count <= 3) | (step_s <= 0.04))
            | (step_s <= 0.025) & (from_division >= to_division),
            (from_division > 24) & (count <= 3) & (step_s <= FLICK_S) & ~continues,
        )
    )
    is_on = arrives & ~is_before & (from_division <= 12) & (from_division < to_division)
    is_mordent = (count == 2) & (draft.pitch[rows[first]] == draft.pitch[target]) & (step_s <= FLICK_S)
    is_flick = is_mordent | draft.is_export & (count <= 3) & (
        is_tiny | (step_s <= FLICK_S) & (to_division > 4)
    )
    is_on &= (to_division > 12) & (count <= 12) | is_flick & (longest[target] > 2.5 * step)
    draft.attach(rows[is_before[run]], arrival[run][is_before[run]], Mark.GRACE)
    for index in np.flatnonzero(is_on).tolist():
        _attach_on_the_beat(draft, rows[first[index] : last[index] + 1], int(target[index]))


def _attach_on_the_beat(draft: Draft, run: Ints, target: int) -> None:
    """The run took its time from the chord of `target`, which is written where the run starts."""
    near = np.arange(max(target - 32, 0), min(target + 32, len(draft.onset)))
    chord = near[(draft.onset[near] == draft.onset[target]) & (draft.part[near] == draft.part[target])]
    chord = chord[draft.end[chord] > draft.onset[chord]]
    if not len(chord) or draft.marks[run].any():
        return
    start, pitches = draft.onset[run[0]], draft.pitch[run]
    principal = chord[np.abs(draft.pitch[chord] - pitches[-1]).argmin()]
    written_pitch = int(draft.pitch[principal])
    if len(run) > 1 and written_pitch in pitches and np.abs(pitches - written_pitch).max() <= 2:
        _make_ornament(draft, np.append(run, principal), written_pitch)
    else:
        draft.attach(run, start, Mark.GRACE)
        draft.onset[chord] = start


def find_rolls(draft: Draft) -> None:
    """Long notes struck in quick succession, off the grid, are a rolled chord."""
    player = np.where(draft.score.is_piano, -1, draft.part)
    rows = np.flatnonzero(draft.is_main & (draft.end - draft.onset > SIXTY_FOURTH + draft.slack))
    rows = rows[np.argsort(draft.end[rows], kind="stable")]
    ending = np.cumsum(np.diff(draft.end[rows], prepend=0) > draft.slack)
    order = np.lexsort((draft.onset[rows], player[rows], ending))
    # Most programs release a rolled chord at once. Others move whole notes, so only a tight roll is certain.
    _gather_rolls(draft, rows[order], run_starts(ending[order], player[rows][order]), 0.27)
    rows = rows[np.lexsort((draft.onset[rows], player[rows]))]
    rows = rows[(draft.end - draft.onset)[rows] > 0.4]
    _gather_rolls(draft, rows, run_starts(player[rows]), 0.14)


def _gather_rolls(draft: Draft, rows: Ints, starts: Bools, widest_gap: float) -> None:
    if not len(rows):
        return
    onset = draft.onset[rows]
    division = draft.division(onset)
    gap = np.diff(onset, prepend=0)
    is_odd = (division > 12) & (np.abs(draft.nearest(onset, 5) - onset) > draft.rounding)
    is_link = (gap == 0) | (gap <= widest_gap) & (is_odd | np.roll(is_odd, 1) & (gap < 0.14))
    starts = starts | ~is_link
    chord = np.cumsum(starts) - 1
    first, last = np.flatnonzero(starts), np.flatnonzero(run_ends(chord))
    anchor = np.where(division[last] < np.minimum(division[first], 5), last, first)
    spread = onset[last] - onset[first]
    earliest_end = np.minimum.reduceat(draft.end[rows], first)
    is_roll = (
        (spread > 0)
        & (spread <= 1)
        & (division[anchor] <= 8)
        & (earliest_end > onset[last] + 1.2 * gap[last].clip(0))
    )
    rolled = rows[is_roll[chord]]
    draft.onset[rolled] = onset[anchor][chord][is_roll[chord]]
    draft.marks[rolled] |= Mark.ARPEGGIO
