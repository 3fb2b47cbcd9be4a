"""A list's timed statements, placed in beats and in seconds."""

from collections.abc import Callable

import numpy as np

from melodia.formats.notelist.tempo import TempoCurve
from melodia.runs import group_max
from melodia.table import Floats, Ints

ENDLESS_S = 1e6  # a time this large means "until stopped", and is left as it is


class Timeline:
    """One row per note or other timed statement, in the order of the sections, which follow one another."""

    def __init__(
        self, tempos: list[TempoCurve], section: Ints, starts: list[float], lengths: list[float]
    ) -> None:
        self.section = section
        self.start_beats: Floats = np.array(starts, np.float64)  # from the section's start
        self.length_beats: Floats = np.array(lengths, np.float64)  # negative for a held note
        self._tempos = tempos
        self.is_curved = np.array([not tempo.is_steady for tempo in tempos], bool)[self.section]
        self.beat_s = np.array([tempo.first_beat_s for tempo in tempos])[self.section]
        self.end_beats = self.start_beats + np.abs(self.length_beats)
        local_start_s, local_end_s = self.to_seconds(self.start_beats), self.to_seconds(self.end_beats)
        self.has_start = (local_start_s >= 0) & (local_start_s < ENDLESS_S)
        self.has_end = self.has_start & (local_end_s < ENDLESS_S)

        # A section lasts until its last event is over; a held note does not keep it open.
        self.closes = self.has_end & (self.length_beats > 0)
        self.section_beats = self._section_starts(self.start_beats, self.end_beats)
        self.section_s = self._section_starts(local_start_s, local_end_s)
        self.start_s = self.section_s[self.section] + local_start_s
        self.end_s = self.section_s[self.section] + local_end_s

    def to_seconds(self, beats: Floats) -> Floats:
        """For a beat in each row's section, the time from that section's start."""
        return self._follow_curves(beats, beats * self.beat_s, TempoCurve.to_seconds)

    def to_beats(self, seconds: Floats) -> Floats:
        """The inverse of `to_seconds`."""
        return self._follow_curves(seconds, seconds / self.beat_s, TempoCurve.to_beats)

    def _follow_curves(
        self, given: Floats, steady: Floats, convert: Callable[[TempoCurve, Floats], Floats]
    ) -> Floats:
        bounds = np.searchsorted(self.section, np.arange(len(self._tempos) + 1))
        for tempo, first, stop in zip(self._tempos, bounds, bounds[1:], strict=False):
            if not tempo.is_steady:
                steady[first:stop] = convert(tempo, given[first:stop])
        return steady

    def _section_starts(self, start: Floats, end: Floats) -> Floats:
        """Where each section starts, and then where the last one ends."""
        reach = np.where(self.closes, end, start * self.has_start)
        return np.append(0, np.cumsum(group_max(self.section, reach, len(self._tempos))))
