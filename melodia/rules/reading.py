"""A score as the rules read it, and the way from their milliseconds and decibels to deviations."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from melodia.analysis.line import Line
from melodia.analysis.voices import LEFT
from melodia.notes import Mark
from melodia.rules.kth.neighbours import is_step
from melodia.runs import run_ends, run_starts, window_mean
from melodia.table import Bools, Floats, Ints

if TYPE_CHECKING:
    from melodia.analysis import Attributes

SHORTEST_STEP_MS = 60  # in quicker runs a fixed delay would be heard as a stumble, so it shrinks with them
EASING_S = 0.5
STYLE_REACH_S = 40
MAX_OFF_SHARE = 0.5
MAX_PASSAGE_DB = 1.5

Column = Literal["stretch", "shift_ms", "level_db", "articulation"]


class Effect(NamedTuple):
    """Values for one column of Deviations."""

    column: Column
    values: Floats
    articulation: Floats | None = None  # what keeps the releases in place when onsets are shifted


class Reading:
    """What the rules share while they play one score."""

    def __init__(self, attributes: "Attributes", seed: int = 0) -> None:
        self.attributes, self.seed = attributes, seed
        self.score, self.notes = attributes.score, attributes.notes

    @property
    def lead(self) -> Line:
        """The line that sets the time: one event per step."""
        return self.attributes.lead

    @cached_property
    def voices(self) -> Line:
        """All voices as one line, with a rest after each so that no interval reaches into the next."""
        rows = np.repeat(np.arange(len(self.attributes.events)), 1 + run_ends(self.attributes.event_voice))
        line, is_own = self.attributes.events.take(rows), run_starts(rows)
        return replace(line, is_rest=line.is_rest | ~is_own, marks=line.marks * is_own)

    @cached_property
    def note_event(self) -> Ints:
        """Each note's row in `voices`."""
        voices_before = np.cumsum(run_starts(self.attributes.event_voice)) - 1
        return np.asarray(self.attributes.note_event + voices_before[self.attributes.note_event])

    @cached_property
    def is_staccato(self) -> Bools:
        """Which notes are staccato, by a mark or by inference."""
        return np.asarray(self.attributes.marks & Mark.STACCATO > 0)

    @cached_property
    def is_plain(self) -> Bools:
        """The notes whose release is open to every rule: staccato, tenuto and ornaments have their own."""
        return self.notes.is_main & ~self.is_staccato & ~self.notes.has(Mark.TENUTO | Mark.ORNAMENTED)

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

    def around(self, per_step: Floats | Ints | Bools, reach_s: float) -> Floats:
        """The mean over the steps within `reach_s`, in which the nearest count most."""
        onset_s, half_s = self.attributes.timeline.onset_s, reach_s / 2
        return window_mean(onset_s, window_mean(onset_s, per_step, half_s, half_s), half_s, half_s)

    def of_steps(self, values: Floats) -> Floats:
        """For each note, the value of the step in which it starts."""
        return values[self.attributes.step]

    def of_voices(self, values: Floats) -> Floats:
        """For each note, the value of its event in `voices`."""
        return values[self.note_event]

    def slowing(self, share: Floats) -> Effect:
        """Each step slowed by a share of its time, all then quickened so that the piece keeps its length."""
        step_ms = self.lead.nominal_ms
        return Effect("stretch", share - share @ step_ms / step_ms.sum())

    def lengthening(self, duration_ms: Floats) -> Effect:
        """The same for milliseconds added to each step."""
        return self.slowing(duration_ms / np.maximum(self.lead.nominal_ms, SHORTEST_STEP_MS))

    def rubato(self, share: Floats) -> Effect:
        """Slowing that follows the style. Half is shared with the neighbours, so that runs do not stumble."""
        share = share * self.freedom
        return self.slowing((share + self.around(share, EASING_S)) / 2)

    def waiting(self, emphasis: Floats) -> Effect:
        """Rubato that delays each step: at emphasis 1, by 20 ms after a step of 200 ms and by 40 at most."""
        wait_ms = np.minimum(0.1 * np.sqrt(200 * self.lead.nominal_ms), 40)
        return self.rubato(
            np.append(emphasis[1:], 0) * wait_ms / np.maximum(self.lead.nominal_ms, SHORTEST_STEP_MS)
        )

    def loudness(self, level_db: Floats | Bools) -> Effect:
        """Decibels for each note, less their mean so that the piece stays at its written level."""
        return Effect("level_db", level_db - level_db.mean())

    def dynamics(self, level_db: Floats) -> Effect:
        """Decibels for whole passages, one value per step. They give way where the score has its own."""
        freedom = np.interp(self.notes.level_db.std(), [0, 3], [1, 0.3])
        level_db = self.of_steps(level_db)
        return self.loudness(freedom * np.clip(level_db - level_db.mean(), -MAX_PASSAGE_DB, MAX_PASSAGE_DB))

    def gaps(self, off_ms: Floats) -> Effect:
        """For each plain note, milliseconds by which it is released early; negative ones overlap."""
        share = np.minimum(off_ms / self.attributes.nominal_ms, MAX_OFF_SHARE)
        return Effect("articulation", -share * self.is_plain)

    def holding(self, share: Floats | Bools) -> Effect:
        """For each plain note, a share added to its length."""
        return Effect("articulation", 1.0 * share * self.is_plain)
