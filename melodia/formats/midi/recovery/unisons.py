"""Notes that two voices of a piano share."""

from dataclasses import replace

import numpy as np

from melodia.notes import Notes
from melodia.runs import group_max, run_starts
from melodia.score import Score

TOGETHER_QUARTERS = 1 / 200  # exports round the two voices' onsets differently


def merge_unisons(score: Score) -> Notes:
    """One stroke for each piano key that is struck twice at once: the longest, at the loudest's level."""
    notes = score.notes
    outlet = np.array([part.outlet for part in score.parts])[notes.part]
    order = np.lexsort((notes.onset_quarters, notes.pitch, outlet))
    is_new = run_starts(notes.pitch[order], outlet[order]) | ~score.is_piano[order]
    onset = notes.onset_quarters[order]
    is_new[1:] |= np.diff(onset) > TOGETHER_QUARTERS
    # Strokes that each follow closely, but together take longer than rounding explains, are repeats.
    span = (onset[np.roll(is_new, -1)] - onset[is_new])[np.cumsum(is_new) - 1]
    is_new |= (span > 2 * TOGETHER_QUARTERS) & run_starts(onset)
    if is_new.all():
        return notes
    stroke = np.empty(len(notes), np.int64)
    stroke[order] = np.cumsum(is_new) - 1
    longest = np.lexsort((-notes.end_quarters, stroke))[is_new]
    level_db = group_max(stroke, notes.level_db, len(longest), -np.inf)[stroke]
    return replace(notes, level_db=level_db).take(np.sort(longest))
