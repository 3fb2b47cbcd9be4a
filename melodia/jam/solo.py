"""A solo: one line of notes on a grid of twelve ticks a beat, with its chords."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from melodia.jam.harmony import NO_CHORD
from melodia.table import Ints, Table

TICKS_PER_BEAT = 12  # holds both triplets and sixteenths
MAX_GAP_TICKS = 8 * TICKS_PER_BEAT  # longer waits and lengths count as this
NO_METRE = -1
MAX_SOLO_NOTES = 1_000_000  # in a table, or in all that one training learns from


@dataclass(frozen=True, eq=False)
class Solo(Table):
    """One row per note, in time order. Ticks are as played, so a swung eighth may lie at 8 of the 12."""

    tick: Ints  # a multiple of twelve is on a beat
    held_ticks: Ints
    pitch: Ints
    chord: Ints  # packed: see melodia.jam.harmony
    beat: Ints  # of the bar, from 0, or NO_METRE
    tempo_bpm: Ints

    @classmethod
    def build(
        cls,
        tick: ArrayLike = (),
        held_ticks: ArrayLike = TICKS_PER_BEAT // 2,
        pitch: ArrayLike = 60,
        chord: ArrayLike = NO_CHORD,
        beat: ArrayLike = NO_METRE,
        tempo_bpm: ArrayLike = 120,
    ) -> "Solo":
        """A solo from columns or single values, each rounded to a whole number."""
        columns = (tick, np.maximum(held_ticks, 1), pitch, chord, beat, tempo_bpm)
        return cls(*(np.full(np.shape(tick), np.rint(column), np.int64) for column in columns))

    @property
    def gap_ticks(self) -> Ints:
        """The wait from the onset before to each note's. Where the count starts afresh, it is the longest."""
        gaps = np.diff(self.tick, prepend=self.tick[:1] + 1)
        return np.where(gaps < 0, MAX_GAP_TICKS, gaps.clip(1, MAX_GAP_TICKS))
