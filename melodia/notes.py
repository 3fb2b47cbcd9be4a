"""The written notes of a score."""

from dataclasses import dataclass
from enum import IntFlag, auto

import numpy as np
from numpy.typing import ArrayLike

from melodia.table import Bools, Floats, Ints, Table

POSITION_DECIMALS = 6  # so that three triplets and a quarter end at the same float


class Mark(IntFlag):
    """What a score says about one note."""

    STACCATO = auto()
    TENUTO = auto()
    ACCENT = auto()  # also marcato and sforzando; the written level already includes it
    FERMATA = auto()  # the written tempo already includes the hold
    SLURRED = auto()  # under a slur and joined to the next note, so not the slur's last
    SLUR_START = auto()
    SLUR_END = auto()
    ARPEGGIO = auto()  # in a rolled chord; the sounding onset already includes the roll
    GRACE = auto()  # a grace note, placed at its principal note's onset
    ORNAMENT = auto()  # an added note of a played-out ornament, placed at its principal note's onset
    ORNAMENTED = auto()  # the principal of a trill, turn, mordent or tremolo: its first note at written pitch


@dataclass(frozen=True, eq=False)
class Notes(Table):
    """One row per key stroke. Ties are merged.

    `onset` and `duration` are the notation: the place and value that a musician would read. `sounding_*`
    is how the source plays that, and what a rendering without expression gives back. They differ for
    grace notes, ornaments, rolled chords, notes that an export shortened, and unquantised files.
    """

    onset_quarters: Floats
    duration_quarters: Floats  # 0 for GRACE and ORNAMENT notes, otherwise positive
    sounding_onset_quarters: Floats
    sounding_end_quarters: Floats
    pitch: Ints  # MIDI number at sounding pitch: 60 is middle C
    level_db: Floats  # see melodia.level
    part: Ints  # index into Score.parts
    staff: Ints  # 1 upper or only, 2 lower; 0 leaves it to the analysis
    voice: Ints  # the written voice within its part; 0 leaves it to the analysis
    marks: Ints  # Mark flags
    source_index: Ints  # the reader's own number for the note, for writing it back

    @classmethod
    def build(
        cls,
        onset_quarters: ArrayLike = (),
        duration_quarters: ArrayLike = 1.0,
        pitch: ArrayLike = 60,
        *,
        sounding_onset_quarters: ArrayLike | None = None,
        sounding_end_quarters: ArrayLike | None = None,
        level_db: ArrayLike = 0.0,
        part: ArrayLike = 0,
        staff: ArrayLike = 0,
        voice: ArrayLike = 0,
        marks: ArrayLike = 0,
        source_index: ArrayLike | None = None,
    ) -> "Notes":
        """Notes from columns or single values, sorted by onset and then pitch."""
        onset = np.asarray(onset_quarters, np.float64)
        end = onset + np.asarray(duration_quarters, np.float64)

        def places(values: ArrayLike) -> Floats:
            return np.broadcast_to(np.asarray(values, np.float64), onset.shape).round(POSITION_DECIMALS)

        def whole(values: ArrayLike) -> Ints:
            return np.broadcast_to(np.asarray(values, np.int64), onset.shape)

        notes = cls(
            places(onset),
            places(end) - places(onset),
            places(onset if sounding_onset_quarters is None else sounding_onset_quarters),
            places(end if sounding_end_quarters is None else sounding_end_quarters),
            whole(pitch),
            np.broadcast_to(np.asarray(level_db, np.float64), onset.shape),
            whole(part),
            whole(staff),
            whole(voice),
            whole(marks),
            whole(np.arange(len(onset)) if source_index is None else source_index),
        )
        return notes.take(np.lexsort((notes.sounding_onset_quarters, notes.pitch, notes.onset_quarters)))

    @property
    def end_quarters(self) -> Floats:
        """Where each note's written value ends."""
        return (self.onset_quarters + self.duration_quarters).round(POSITION_DECIMALS)

    @property
    def is_main(self) -> Bools:
        """The notes that carry the rhythm: all but grace notes and the added notes of ornaments."""
        return ~self.has(Mark.GRACE | Mark.ORNAMENT)

    def has(self, marks: Mark) -> Bools:
        """Which notes carry any of these marks."""
        return np.asarray(self.marks & int(marks) != 0)
