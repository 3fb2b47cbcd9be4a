"""What a keyboard's keys can do: their range, and how fast they go down and come up."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melodia.performance import PlayedNotes
from melodia.runs import run_ends, run_starts
from melodia.table import Bools, Floats, Ints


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
    """The strokes that the keys can make, and the rows they came from. No onset moves.

    A stroke that comes too soon joins the one before, which takes the greater level and the later release.
    """
    if not len(notes):
        return notes, np.arange(0)
    key = channel * 128 + notes.pitch
    order = np.lexsort((notes.onset_s, key))
    least_cycle_s = times.least_note_s + times.least_release_s
    firsts = np.flatnonzero(_is_playable(key[order], notes.onset_s[order], least_cycle_s))
    rows = order[firsts]
    onset_s = notes.onset_s[rows]
    level_db = np.maximum.reduceat(notes.level_db[order], firsts)
    release_s = np.maximum.reduceat(notes.release_s[order], firsts)

    next_onset_s = np.where(run_ends(key[rows]), np.inf, np.roll(onset_s, -1))
    cycles_s = [least_cycle_s, times.preferred_note_s + times.preferred_release_s]
    gap_s = np.interp(next_onset_s - onset_s, cycles_s, [times.least_release_s, times.preferred_release_s])
    release_s = np.minimum(np.maximum(release_s, onset_s + times.preferred_note_s), next_onset_s - gap_s)

    as_scored = np.argsort(rows)
    fitted = replace(notes.take(rows), release_s=release_s, level_db=level_db)
    return fitted.take(as_scored), rows[as_scored]


def _is_playable(key: Ints, onset_s: Floats, least_cycle_s: float) -> Bools:
    """Of strokes sorted by key and onset, those that come long enough after the last one played."""
    is_playable = run_starts(key) | (np.diff(onset_s, prepend=0) >= least_cycle_s)
    played_s = 0.0
    for row in np.flatnonzero(~is_playable).tolist():
        if is_playable[row - 1]:
            played_s = onset_s[row - 1]
        is_playable[row] = onset_s[row] - played_s >= least_cycle_s
    return is_playable
