"""Rolled chords: long notes struck in quick succession, off the grid."""

import numpy as np

from melodia.formats.midi.recovery.draft import SIXTY_FOURTH, Draft
from melodia.notes import Mark
from melodia.runs import run_ends, run_starts
from melodia.table import Bools, Ints

TIGHT_GAP_QUARTERS, LOOSE_GAP_QUARTERS = 0.14, 0.27


def find_rolls(draft: Draft) -> None:
    """Give the notes of each rolled chord one written onset. A roll may cross from hand to hand."""
    player = np.where(draft.score.is_piano, -1, draft.part)
    rows = np.flatnonzero(draft.length > SIXTY_FOURTH + draft.slack)
    rows = rows[np.argsort(draft.end[rows], kind="stable")]
    ending = np.cumsum(np.diff(draft.end[rows], prepend=0) > draft.slack)
    order = np.lexsort((draft.onset[rows], player[rows], ending))
    # Most programs release a rolled chord at once. Where the ends differ, only a tight roll is certain.
    _gather(draft, rows[order], run_starts(ending[order], player[rows][order]), LOOSE_GAP_QUARTERS)
    rows = rows[np.lexsort((draft.onset[rows], player[rows]))]
    rows = rows[draft.length[rows] > 0.4]
    _gather(draft, rows, run_starts(player[rows]), TIGHT_GAP_QUARTERS)


def _gather(draft: Draft, rows: Ints, starts: Bools, widest_gap: float) -> None:
    if not len(rows):
        return
    onset = draft.onset[rows]
    division, gap = draft.division(onset), np.diff(onset, prepend=0)
    is_quintuplet = np.abs(draft.nearest(onset, 5) - onset) <= draft.rounding
    is_odd = (division > 12) & ~is_quintuplet
    is_link = (gap == 0) | (is_odd & (gap <= widest_gap)) | (np.roll(is_odd, 1) & (gap < TIGHT_GAP_QUARTERS))
    chord = np.cumsum(starts | ~is_link) - 1
    first, last = np.flatnonzero(run_starts(chord)), np.flatnonzero(run_ends(chord))

    ends_on_the_beat = division[last] < np.minimum(division[first], 5)
    anchor = np.where(ends_on_the_beat, last, first)
    spread = onset[last] - onset[first]
    is_held = np.minimum.reduceat(draft.end[rows], first) > onset[last] + 1.2 * gap[last].clip(0)
    is_rolled = ((spread > 0) & (spread <= 1) & (division[anchor] <= 8) & is_held)[chord]
    draft.onset[rows[is_rolled]] = onset[anchor][chord][is_rolled]
    draft.marks[rows[is_rolled]] |= Mark.ARPEGGIO
