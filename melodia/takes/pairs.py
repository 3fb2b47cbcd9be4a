"""An alignment as a table, and in words."""

import numpy as np
from numpy.typing import ArrayLike

from melodia.notes import Mark, Notes
from melodia.performance import Performance
from melodia.score import Score
from melodia.table import Floats
from melodia.takes.alignment import CUT_CHORDS, Alignment


def listed_onsets(notes: Notes) -> Floats:
    """Where a table lists each note: grace notes with their principal, ornaments where they sound."""
    return np.where(notes.has(Mark.ORNAMENT), notes.sounding_onset_quarters, notes.onset_quarters)


def pair_columns(score: Score, take: Performance, alignment: Alignment) -> dict[str, ArrayLike]:
    """One row for each written note, with how it was played or else NaN."""
    notes = score.notes
    return {
        "onset_quarters": listed_onsets(notes),
        "duration_quarters": notes.duration_quarters,
        "pitch": notes.pitch,
        "bar": score.bar_at(notes.onset_quarters).astype(np.int64),
        "kind": np.select([notes.is_main, notes.has(Mark.GRACE)], ["main", "grace"], "ornament"),
        "played_onset_s": alignment.pick(take.notes.onset_s),
        "played_release_s": alignment.pick(take.notes.release_s),
        "played_velocity": alignment.pick(take.notes.velocity),
    }


def describe(score: Score, take: Performance, alignment: Alignment) -> str:
    """One line on how many notes were matched, and which bars the take leaves out."""
    is_matched, onset = alignment.is_matched, score.notes.onset_quarters
    extra = len(take.notes) - len(set(alignment.played[is_matched].tolist()))
    line = f"{is_matched.sum():,} of {len(onset):,} written notes played, {extra:,} other notes"
    chords, chord = np.unique(onset, return_inverse=True)
    struck = np.r_[-1, chord[is_matched], len(chords)]
    cuts = np.flatnonzero(np.diff(struck) > CUT_CHORDS)
    first, last = (
        score.bar_at(chords[edge]).astype(int) for edge in (struck[cuts] + 1, struck[cuts + 1] - 1)
    )
    bars = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(first, last, strict=True))
    return f"{line}; bars left out: {bars}" if bars else line
