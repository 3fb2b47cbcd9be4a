"""The piano roll and the phrases over it."""

from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.line import PHRASE, SECTION
from melodia.performance import Performance
from melodia.runs import covering_max, run_ends
from melodia.table import Bools, Floats, Ints
from melodia.views.bars import Bars
from melodia.views.curves import Spans


class Roll(NamedTuple):
    """Each key stroke from press to release, on the bar axis."""

    start: Floats
    end: Floats
    pitch: Ints
    velocity: Ints
    is_melody: Bools

    @classmethod
    def of(cls, attributes: Attributes, performance: Performance) -> "Roll":
        """The strokes of a rendering of the analysed score."""
        notes, time_map = performance.notes, performance.time_map
        start, end = (
            performance.score.bar_at(time_map.to_quarters(s)) for s in (notes.onset_s, notes.release_s)
        )
        return cls(start, end, notes.pitch, notes.velocity, attributes.is_melody)

    def within(self, bars: Bars) -> "Roll":
        """The strokes that sound in some bars."""
        is_seen = (self.end > bars.first) & (self.start < bars.last + 1)
        return Roll(*(column[is_seen] for column in self))  # type: ignore[arg-type]

    @property
    def pitch_range(self) -> tuple[int, int]:
        """The lowest and highest pitch, widened to an octave."""
        low, high = (int(self.pitch.min()), int(self.pitch.max())) if len(self.pitch) else (60, 72)
        room = max(12 - (high - low), 0)
        return low - room // 2, high + room - room // 2

    def image(self, values: Ints, bars: Bars, width: int, height: int) -> Ints:
        """In each pixel the largest value of a stroke that covers it, or 0. The top row is the highest."""
        low, high = self.pitch_range
        row = width * np.rint((high - self.pitch) * (height - 1) / (high - low)).astype(np.int64)
        first = bars.columns(self.start, width)
        stop = np.maximum(bars.columns(self.end, width), first + 1)
        return covering_max(row + first, row + stop, values, width * height, 0).reshape(height, width)


def phrase_spans(attributes: Attributes) -> tuple[Spans, ...]:
    """The phrases, and then the sections for when phrases are too many to draw."""
    edges, phrases = attributes.score.bar_at(attributes.score.positions_quarters), attributes.phrases
    return tuple(
        Spans(edges[phrases.first_steps(level)], edges[1:][run_ends(number) & (number >= 0)])
        for level in (PHRASE, SECTION)
        for number in [phrases.number[level]]
    )


def pitch_name(pitch: int) -> str:
    """Middle C is C4."""
    return f"{['C', 'C#', 'D', 'Eb', 'E', 'F', 'F#', 'G', 'Ab', 'A', 'Bb', 'B'][pitch % 12]}{pitch // 12 - 1}"
