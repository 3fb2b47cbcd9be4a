"""Grace notes, turns and mordents: a few tiny notes that run into a longer one."""

from typing import NamedTuple

import numpy as np

from melodia.formats.midi.recovery.draft import SIXTY_FOURTH, Draft
from melodia.notes import Mark
from melodia.runs import group_max, run_ends, run_starts
from melodia.table import Bools, Floats, Ints

WIDEST_CHORD = 32


class _Runs(NamedTuple):
    """Rows of equally short notes without a break, each of which leads straight to a longer note."""

    first: Ints  # places among the short notes
    stop: Ints
    row: Ints  # of the first note
    target: Ints  # the row that the run leads to
    onsets: Ints  # how many
    step: Floats  # the length of one note
    target_length: Floats
    from_division: Ints  # the lower, the stronger the place in the beat
    to_division: Ints
    is_tail: Bools  # another short note leads into it


def find_graces(draft: Draft) -> None:
    """Attach the short notes that are decoration, and leave real runs and upbeats alone."""
    is_tiny = draft.length <= SIXTY_FOURTH + draft.slack
    # In two rounds, because a grace note may be struck amid another voice's 32nds.
    for chosen in (is_tiny, draft.is_quick(longest_quarters=0.4) & ~is_tiny):
        rows = np.flatnonzero(chosen & (draft.marks == 0))
        rows = rows[np.argsort(draft.part[rows], kind="stable")]
        if not len(rows):
            continue
        runs = _find_runs(draft, rows)
        is_before = _is_before_the_beat(draft, runs)
        for index in np.flatnonzero(is_before | _is_on_the_beat(draft, runs)).tolist():
            run, target = rows[runs.first[index] : runs.stop[index]], int(runs.target[index])
            if is_before[index]:
                draft.attach(run, draft.onset[target], Mark.GRACE)
            else:
                _attach_on_the_beat(draft, run, target)


def _find_runs(draft: Draft, rows: Ints) -> _Runs:
    onset, end, length, part = draft.onset[rows], draft.end[rows], draft.length[rows], draft.part[rows]
    latest, unlike = end + np.maximum(draft.slack, length / 4), 1.5 * draft.slack
    starts = run_starts(part)
    starts[1:] |= (onset[1:] > latest[:-1]) | (np.abs(np.diff(length)) > unlike)
    run = np.cumsum(starts) - 1
    first, last = np.flatnonzero(starts), np.flatnonzero(run_ends(run))

    after = np.maximum(end - draft.slack, onset + draft.rounding)[last]
    target = draft.first_from(np.flatnonzero(draft.is_main), after, draft.part, part[first])
    target_length = _chord_lengths(draft)[target]
    ends = np.append(np.sort(end), np.inf)
    runs = _Runs(
        first,
        last + 1,
        rows[first],
        target,
        np.bincount(run[starts | run_starts(onset)]),
        length[last],
        target_length,
        draft.division(onset[first]),
        draft.division(draft.onset[target]),
        ends[np.searchsorted(ends, onset[first] - draft.slack)] <= onset[first] + draft.slack,
    )
    arrives = (target >= 0) & (draft.onset[target] <= latest[last]) & (target_length > length[last] + unlike)
    return _Runs._make(column[arrives] for column in runs)


def _chord_lengths(draft: Draft) -> Floats:
    """For each row, the longest note that its part strikes there."""
    order = np.lexsort((draft.onset, draft.part))
    chord = np.empty(len(order), np.int64)
    chord[order] = np.cumsum(run_starts(draft.onset[order], draft.part[order])) - 1
    return group_max(chord, draft.length, len(chord))[chord]


def _is_before_the_beat(draft: Draft, runs: _Runs) -> Bools:
    """The faster a run of 64ths, the more notes it may have. Longer notes must also lie oddly in the beat."""
    step_s = runs.step * draft.quarter_s[runs.row]
    most_onsets = np.select([step_s <= 0.025, step_s <= 0.04], [8, 4], 3)
    is_tiny = runs.step <= SIXTY_FOURTH + draft.slack
    is_crushed = is_tiny & (runs.from_division > runs.to_division) & (runs.onsets <= most_onsets)
    is_odd = np.where(
        runs.onsets == 1, runs.from_division >= 12, (runs.from_division > 24) & (runs.onsets <= 3)
    )
    is_flick = ~is_tiny & is_odd & ~runs.is_tail & draft.is_flick(runs.step, runs.row)
    return np.asarray(
        (is_crushed | is_flick) & (runs.to_division <= 12) & (runs.to_division < runs.from_division)
    )


def _is_on_the_beat(draft: Draft, runs: _Runs) -> Bools:
    """The run starts in a strong place and pushes its target to a place where no one would write it."""
    is_pushed = runs.onsets <= np.select([runs.to_division > 24, runs.to_division > 12], [12, 3], 0)
    is_fast = draft.is_flick(runs.step, runs.row)
    is_mordent = is_fast & (runs.onsets == 2) & (draft.pitch[runs.row] == draft.pitch[runs.target])
    is_crushed = (runs.step <= SIXTY_FOURTH + draft.slack) | (is_fast & (runs.to_division > 4))
    is_figure = is_mordent | (is_crushed & draft.is_export & (runs.onsets <= 3))
    is_strong = (runs.from_division <= 12) & (runs.from_division < runs.to_division)
    return np.asarray(is_strong & (is_pushed | (is_figure & (runs.target_length > 2.5 * runs.step))))


def _attach_on_the_beat(draft: Draft, run: Ints, target: int) -> None:
    """The run took its time from the chord of `target`, which is written where the run starts."""
    near = np.arange(max(target - WIDEST_CHORD, 0), min(target + WIDEST_CHORD, len(draft.onset)))
    chord = near[(draft.onset[near] == draft.onset[target]) & (draft.part[near] == draft.part[target])]
    chord = chord[draft.end[chord] > draft.onset[chord]]
    if not len(chord) or draft.marks[run].any():
        return
    start, pitches = draft.onset[run].min(), draft.pitch[run]
    principal = chord[np.abs(draft.pitch[chord] - pitches[-1]).argmin()]
    written_pitch = int(draft.pitch[principal])
    if len(run) > 1 and written_pitch in pitches and np.abs(pitches - written_pitch).max() <= 2:
        draft.make_ornament(np.append(run, principal), written_pitch)
    else:
        draft.attach(run, start, Mark.GRACE)
        draft.onset[chord] = start
