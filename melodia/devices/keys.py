"""What a keyboard's keys can do: their range, and how fast they go down and come up."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melodia.performance import PlayedNotes
from melodia.runs import run_ends, run_starts
from melodia.table import Floats, Ints

LONGEST_WAIT_S = 0.03  # a Disklavier's own strokes come up to this late (Goebl and Bresin, 2003)


class KeyTimes(NamedTuple):
    """How long a key stays down, and up before its next stroke: always, and where there is time."""

    least_note_s: float
    preferred_note_s: float
    least_release_s: float
    preferred_release_s: float


def fold_into_range(pitch: Ints, lowest: int, highest: int) -> Ints:
    """Pitches moved by the fewest octaves into a range at least an octave wide."""
    raised = np.where(pitch < lowest, lowest + (pitch - lowest) % 12, pitch)
    return np.where(raised > highest, highest - (highest - raised) % 12, raised)


def fit_strokes(notes: PlayedNotes, channel: Ints, times: KeyTimes) -> tuple[PlayedNotes, Ints]:
    """The strokes that the keys can make, and the rows they came from.

    A stroke that comes a little too soon waits for its key. One that comes sooner still joins the one
    before, which takes the greater level and the later release.
    """
    if not len(notes):
        return notes, np.arange(0)
    key = channel * 128 + notes.pitch
    order = np.lexsort((notes.onset_s, key))
    least_cycle_s = times.least_note_s + times.least_release_s
    onset_s = _playable_onsets(key[order], notes.onset_s[order], least_cycle_s)
    firsts = np.flatnonzero(~np.isnan(onset_s))
    rows, onset_s = order[firsts], onset_s[firsts]
    level_db = np.maximum.reduceat(notes.level_db[order], firsts)
    release_s = np.maximum.reduceat(notes.release_s[order], firsts)

    next_onset_s = np.where(run_ends(key[rows]), np.inf, np.roll(onset_s, -1))
    cycles_s = [least_cycle_s, times.preferred_note_s + times.preferred_release_s]
    gap_s = np.interp(next_onset_s - onset_s, cycles_s, [times.least_release_s, times.preferred_release_s])
    release_s = np.minimum(np.maximum(release_s, onset_s + times.preferred_note_s), next_onset_s - gap_s)

    as_scored = np.argsort(rows)
    fitted = replace(notes.take(rows), onset_s=onset_s, release_s=release_s, level_db=level_db)
    return fitted.take(as_scored), rows[as_scored]


def _playable_onsets(key: Ints, onset_s: Floats, least_cycle_s: float) -> Floats:
    """For strokes sorted by key and onset, when each can be made, or NaN if that would be too late."""
    longest_wait_s = min(LONGEST_WAIT_S, least_cycle_s / 2)  # so that a unison stays one stroke
    is_first, played_s = run_starts(key), onset_s.copy()
    is_near = ~is_first & (np.diff(onset_s, prepend=0) < least_cycle_s + longest_wait_s)
    ready_s = 0.0
    for row in np.flatnonzero(is_near).tolist():
        if not np.isnan(played_s[row - 1]):
            ready_s = played_s[row - 1] + least_cycle_s
        played_s[row] = max(ready_s, onset_s[row]) if ready_s - onset_s[row] <= longest_wait_s else np.nan
    return played_s
