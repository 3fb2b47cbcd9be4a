"""A score as the rules read it, and the way from their milliseconds and decibels to deviations."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.line import Line
from melodia.level import DYNAMICS_DB, velocity_to_db
from melodia.notes import Mark
from melodia.rules.texture import Texture
from melodia.runs import run_ends, run_starts
from melodia.table import Bools, Floats, Ints

SHORTEST_STEP_MS = 60  # in quicker runs a fixed delay would be heard as a stumble, so it shrinks with them
EASING_S = 0.5
MAX_OFF_SHARE = 0.5
MAX_PASSAGE_DB = 1.5

Column = Literal["stretch", "shift_ms", "level_db", "articulation"]


class Effect(NamedTuple):
    """Values for one column of Deviations."""

    column: Column
    values: Floats
    articulation: Floats | None = None  # what keeps the releases in place when onsets are shifted
    drum_stretch: Floats | None = None  # what makes the drums follow a stretch


class Reading(Texture):
    """What the rules share while they play one score."""

    def __init__(self, attributes: Attributes, seed: int = 0) -> None:
        super().__init__(attributes)
        self.seed = seed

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
    def level_room(self) -> Floats:
        """The share of a change in level that each note takes: less below pp, so that it still sounds."""
        return np.interp(self.notes.level_db, [float(velocity_to_db(0)), DYNAMICS_DB["pp"]], [0, 1])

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
