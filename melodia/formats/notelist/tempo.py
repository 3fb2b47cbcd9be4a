"""A section's tempo."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from melodia.errors import MelodiaError
from melodia.table import Floats

SLOWEST_BPM, FASTEST_BPM = 0.001, 10_000_000


class TempoCurve:
    """Tempos at given beats. Between them the length of a beat changes linearly, as in Csound."""

    def __init__(self, beats: Sequence[float] = (0,), bpm: Sequence[float] = (60,)) -> None:
        if not bpm or len(beats) != len(bpm):
            raise MelodiaError("it needs pairs of beat and tempo")
        if beats[0] != 0 or not all(earlier <= later < 1e15 for earlier, later in pairwise(beats)):
            raise MelodiaError("its beats must start at 0 and rise")
        if not all(SLOWEST_BPM <= tempo <= FASTEST_BPM for tempo in bpm):
            raise MelodiaError(f"a tempo must be from {SLOWEST_BPM} to {FASTEST_BPM:,}")
        self.first_beat_s = 60 / bpm[0]
        self.is_steady = len(set(bpm)) == 1
        if not self.is_steady:
            self._beats, self._beat_s = np.array(beats, np.float64), 60 / np.array(bpm, np.float64)
            spans = np.diff(self._beats)
            self._slopes = np.append(np.diff(self._beat_s) / np.where(spans > 0, spans, np.inf), 0)
            self._seconds = np.append(0, np.cumsum(spans * (self._beat_s[1:] + self._beat_s[:-1]) / 2))

    def to_seconds(self, beats: Floats) -> Floats:
        """When beats are reached."""
        if self.is_steady:
            return beats * self.first_beat_s
        knot = np.searchsorted(self._beats[1:], beats, "right")
        past = beats - self._beats[knot]
        mean_beat_s = self._beat_s[knot] + self._slopes[knot] * np.maximum(past, 0) / 2
        return np.asarray(self._seconds[knot] + past * mean_beat_s)

    def to_beats(self, seconds: Floats) -> Floats:
        """The beats reached at given times."""
        if self.is_steady:
            return seconds / self.first_beat_s
        knot = np.searchsorted(self._seconds[1:], seconds, "right")
        past_s, beat_s = seconds - self._seconds[knot], self._beat_s[knot]
        beat_then_s = np.sqrt(np.maximum(beat_s**2 + 2 * self._slopes[knot] * np.maximum(past_s, 0), 0))
        return np.asarray(self._beats[knot] + 2 * past_s / (beat_s + beat_then_s))
