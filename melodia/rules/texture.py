"""Measures of a score's texture, which the rules and the pedal respond to."""

from functools import cached_property

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.line import Line
from melodia.analysis.voices import LEFT
from melodia.rules.kth.neighbours import is_step
from melodia.runs import group_max, range_sum, run_starts, window
from melodia.table import Bools, Floats, Ints

STYLE_REACH_S = 40


class Texture:
    """Columns with one value per step or per note, each worked out when it is first asked for."""

    def __init__(self, attributes: Attributes) -> None:
        self.attributes, self.score, self.notes = attributes, attributes.score, attributes.notes
        self._windows: dict[float, tuple[Ints, Ints]] = {}

    @property
    def lead(self) -> Line:
        """The line that sets the time: one event per step."""
        return self.attributes.lead

    @cached_property
    def log_step(self) -> Floats:
        """The length of each step in doublings: one more is twice as long."""
        return np.log2(np.clip(self.lead.nominal_ms, 40, 2000))

    @cached_property
    def quickness(self) -> Floats:
        """How much each note belongs to a run: 1 up to 100 ms, and 0 from 250 ms."""
        return np.interp(np.log(self.attributes.nominal_ms), np.log([100, 250]), [1, 0])

    @cached_property
    def key_strokes(self) -> tuple[Ints, Ints, Floats]:
        """Each note whose key is struck again, the note that does so, and the milliseconds between them."""
        main, timeline = np.flatnonzero(self.notes.is_main), self.attributes.timeline
        player = np.where(self.score.is_piano, -1, self.notes.part)
        key = (128 * player + self.notes.pitch)[main]
        order = np.argsort(key, kind="stable")
        apart_ms = 1000 * np.diff(timeline.onset_s[timeline.first[order]])
        is_again = ~run_starts(key[order])[1:] & (apart_ms > 0)
        return main[order[:-1]][is_again], main[order[1:]][is_again], apart_ms[is_again]

    @cached_property
    def richness(self) -> Floats:
        """For each step, the style around it: about 0 in lean counterpoint and 1 in full, chordal writing."""
        attributes, steps = self.attributes, len(self.lead)
        moves_by_step = is_step(attributes.leap_semitones) & self.notes.is_main
        stepwise = sum(
            np.bincount(attributes.step[chosen], minlength=steps) > 0
            for chosen in (moves_by_step, moves_by_step & (attributes.hand == LEFT))
        )
        fullness = np.log2(1 + attributes.timeline.chroma.sum(axis=1))
        return self.around(0.53 * fullness - 0.47 * stepwise - 0.14, STYLE_REACH_S)

    @cached_property
    def freedom(self) -> Floats:
        """How freely pianists treat the time in each step's style, around 1."""
        return np.interp(self.richness, [0.25, 0.75], [0.5, 1.3])

    @cached_property
    def log_rate(self) -> Floats:
        """For each step, how many notes a second are struck around it, in doublings."""
        log_notes = np.log2(self.around(self.attributes.timeline.chord_size, 1) + 0.1)
        return self.around(log_notes - np.log2(self.around(self.lead.nominal_ms, 1)), 4)

    @cached_property
    def hand_spread(self) -> Floats:
        """For each step, the octaves between the top and the bass around it."""
        timeline = self.attributes.timeline
        sounds = timeline.top_pitch >= 0
        octaves = sounds * (timeline.top_pitch - timeline.bass_pitch) / 12
        return self.around(octaves, 4) / np.maximum(self.around(sounds, 4), 0.1)

    @cached_property
    def novelty(self) -> Floats:
        """For each step, how far the next two seconds' pitch classes are from the last two's: 0 to 1."""
        timeline = self.attributes.timeline
        (first, stop), now = window(timeline.onset_s, 2, 2), np.arange(timeline.step_count)
        past, coming = range_sum(timeline.chroma_s, first, now), range_sum(timeline.chroma_s, now, stop)
        sizes = np.sqrt((past**2).sum(axis=1) * (coming**2).sum(axis=1))
        return np.asarray((sizes - (past * coming).sum(axis=1)) / (sizes + 1e-6))

    @cached_property
    def reach_semitones(self) -> Ints:
        """For each step, the widest leap that lands on it."""
        attributes = self.attributes
        landing = np.roll(attributes.events.position, -1)[attributes.note_event]
        return group_max(landing, np.abs(attributes.leap_semitones), len(self.lead))

    @cached_property
    def is_hand_top(self) -> Bools:
        """Whether a note is the highest that its hand strikes at that moment."""
        pitch, hand_chord = self.notes.pitch, 2 * self.attributes.step + self.attributes.hand - 1
        top = group_max(hand_chord, pitch * self.notes.is_main, 2 * len(self.lead))
        return np.asarray(pitch == top[hand_chord])

    @cached_property
    def is_doubled(self) -> Bools:
        """Whether a note is struck together with its octave."""
        stroke, is_main = 256 * self.attributes.step + self.notes.pitch, self.notes.is_main  # in rising order
        upper = np.minimum(np.searchsorted(stroke, stroke + 12), len(stroke) - 1)
        is_doubled = np.asarray((stroke[upper] == stroke + 12) & is_main & is_main[upper])
        is_doubled[upper[is_doubled]] = True
        return is_doubled

    def around(self, per_step: Floats | Ints | Bools, reach_s: float) -> Floats:
        """The mean over the steps within `reach_s`, in which the nearest count most."""
        if reach_s not in self._windows:
            self._windows[reach_s] = window(self.attributes.timeline.onset_s, reach_s / 2, reach_s / 2)
        first, stop = self._windows[reach_s]
        return range_sum(range_sum(per_step, first, stop) / (stop - first), first, stop) / (stop - first)
