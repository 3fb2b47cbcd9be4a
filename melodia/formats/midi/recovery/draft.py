"""The notation of a MIDI file while it is being worked out."""

import numpy as np

from melodia.notes import Mark, Notes
from melodia.runs import distinct
from melodia.score import Score
from melodia.table import Bools, Floats, Ints

GRID = 48  # divisions of a quarter note that hold 64ths and their triplets
OFF_GRID = 1000
SIXTY_FOURTH, THIRTY_SECOND = 1 / 16, 1 / 8
FLICK_S = 0.075  # the longest that a note can be for its speed to suggest an ornament
_DENOMINATORS = GRID // np.gcd(np.arange(GRID), GRID)


class Draft:
    """Columns that start as the notes sound and are edited in place. Rows stay in order of sounding onset."""

    def __init__(self, score: Score, ticks_per_quarter: int) -> None:
        tick = 1 / max(ticks_per_quarter, 96)
        self.score, self.sounding = score, score.notes
        self.onset = score.notes.onset_quarters.copy()
        self.end = score.notes.end_quarters.copy()
        self.marks = np.zeros(len(self.onset), np.int64)
        self.part, self.pitch = score.notes.part, score.notes.pitch
        self.quarter_s = 60 / score.tempo.tempo_at(self.onset)
        # Exporters round a place by up to a tick, and then cut a note's end by another.
        self.rounding = max(0.6 * tick, 1.2 / 480)  # how far an onset may lie from its place
        self.cut = max(1.2 * tick, 1.6 / 480)  # how far an end may
        self.slack = max(1.2 * tick, 2.4 / 480)  # how far apart two things at one place may
        self._origins = np.array([0.0, *(metre.onset_quarters for metre in score.metres)])
        self._span = float(self.end.max()) + 16
        # Notation programs shorten every note; a piano roll's notes end on the grid.
        self.is_export = bool(np.mean(self.division(self.end, 1e-4) > 12) > 0.5)

    @property
    def is_main(self) -> Bools:
        """The rows that carry the rhythm."""
        return np.asarray(self.marks & int(Mark.GRACE | Mark.ORNAMENT) == 0)

    @property
    def length(self) -> Floats:
        """In quarter notes."""
        return self.end - self.onset

    def is_flick(self, length: Floats | float, rows: Ints | int) -> Bools:
        """Whether notes of some length pass as fast as an ornament's at the tempo of these rows."""
        return np.asarray(length * self.quarter_s[rows] <= FLICK_S)

    def is_quick(self, *, longest_quarters: float) -> Bools:
        """The notes that are 32nds or shorter, or else as fast as an ornament's and not over a length."""
        is_fast = self.is_flick(self.length, np.arange(len(self.onset))) & (self.length < longest_quarters)
        return np.asarray((self.length <= THIRTY_SECOND + self.slack) | is_fast)

    def nearest(self, places: Floats, divisions: int | Floats = GRID) -> Floats:
        """The nearest places on a grid, which starts anew at each time signature."""
        origin = self._origin(places)
        return np.asarray(origin + np.rint((places - origin) * divisions) / divisions)

    def division(self, places: Floats, within: float = 0) -> Ints:
        """The division of the quarter that each place needs: 1 on a beat, 3 on a triplet, or OFF_GRID."""
        steps = (places - self._origin(places)) * GRID
        whole = np.rint(steps)
        is_on_grid = np.abs(steps - whole) <= (within or self.rounding) * GRID
        return np.where(is_on_grid, _DENOMINATORS[whole.astype(np.int64) % GRID], OFF_GRID)

    def first_from(self, among: Ints, places: Floats, group: Ints, wanted_group: Ints) -> Ints:
        """For each place, the first row `among` its wanted group to start there or later, or -1."""
        stamps = group[among] * self._span + self.onset[among]
        order = np.argsort(stamps, kind="stable")
        found = np.append(among[order], -1)[
            np.searchsorted(stamps[order], wanted_group * self._span + places)
        ]
        return np.where(group[found] == wanted_group, found, -1)

    def align_onsets(self) -> None:
        """Undo the rounding to ticks."""
        onset = np.where(self.division(self.onset) <= 24, self.nearest(self.onset), self.onset)
        starts = np.diff(onset, prepend=-1) > self.slack
        leader = onset[starts][np.cumsum(starts) - 1]
        self.onset = np.where(onset - leader <= 2 * self.slack, leader, onset)
        self.end = np.maximum(self.end, self.onset + self.rounding)

    def attach(self, rows: Ints, onset: Floats | float, mark: Mark) -> None:
        """Make rows the grace or ornament notes of whatever is written at `onset`."""
        self.onset[rows] = self.end[rows] = onset
        self.marks[rows] = mark

    def make_ornament(self, rows: Ints, written_pitch: int) -> None:
        """Make rows one written note, which is the first of them at its pitch."""
        onset, end = self.onset[rows].min(), self.end[rows].max()
        principal = rows[self.pitch[rows] == written_pitch][0]
        self.attach(rows, onset, Mark.ORNAMENT)
        self.end[principal], self.marks[principal] = end, Mark.ORNAMENTED

    def notes(self) -> Notes:
        """The finished notes."""
        sounding, is_main = self.sounding, self.is_main
        # A principal may have moved since its grace notes were attached to it.
        places = distinct(self.onset[is_main])
        nearest = places[np.searchsorted((places[:-1] + places[1:]) / 2, self.onset)]
        return Notes.build(
            nearest,
            self.length,
            self.pitch,
            sounding_onset_quarters=sounding.sounding_onset_quarters,
            sounding_end_quarters=sounding.sounding_end_quarters,
            level_db=sounding.level_db,
            part=self.part,
            staff=sounding.staff,
            marks=self.marks,
            source_index=sounding.source_index,
        )

    def _origin(self, places: Floats) -> Floats:
        return self._origins[np.searchsorted(self._origins[1:], places + self.slack, "right")]
