"""When a pianist presses, changes and lifts the sustain pedal."""

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.voices import LEFT
from melodia.deviations import Pedalling
from melodia.notes import Mark
from melodia.rules.kth.neighbours import is_step
from melodia.rules.texture import Texture
from melodia.runs import covering_max, group_max, group_mean, run_starts
from melodia.table import Bools, Floats, Ints

MAX_PEDAL = 2.0
LEAST_PRESS_S = 0.22
SINGING_MS = 300  # a step after a note this long is heard as a clash, and leaves the foot time to change
LEAST_RUN_STEPS = 4
LONG_S = 0.9


def pedalling(attributes: Attributes, amount: float = 1.0) -> Ints:
    """A Pedalling for each step. `amount` 0 is no pedal, 1 the usual and 2 as much as stays clean."""
    score = attributes.score
    if not amount or not (score.is_piano & score.notes.is_main).any():
        return np.zeros(len(score.positions_quarters) - 1, np.int64)
    piano = _Piano(attributes)
    is_barred = piano.is_silent() | piano.is_staccato() | piano.is_running()
    starts = run_starts(is_barred) | piano.changes()
    press = np.cumsum(starts) - 1
    press_s = np.add.reduceat(attributes.timeline.step_s, np.flatnonzero(starts))
    is_wanted = piano.resonance(press, press_s) >= 1 - amount / 2
    is_down = (is_wanted & (press_s >= LEAST_PRESS_S))[press] & ~is_barred
    return np.where(is_down, np.where(starts, Pedalling.CHANGE, Pedalling.HOLD), Pedalling.UP)


class _Piano:
    """What the piano parts do in each step."""

    def __init__(self, attributes: Attributes) -> None:
        timeline = attributes.timeline
        is_piano = attributes.score.is_piano[timeline.main_rows]
        self.attributes, self.count = attributes, timeline.step_count
        self.rows, self.first, self.stop = (
            timeline.main_rows[is_piano],
            timeline.first[is_piano],
            timeline.stop[is_piano],
        )
        self.pitch = timeline.main.pitch[is_piano]
        self.bass = -covering_max(self.first, self.stop, -self.pitch, self.count, -128)
        self.leaves_by_step = is_step(attributes.leap_semitones[self.rows])

    def is_silent(self) -> Bools:
        return np.asarray(self.bass == 128)

    def is_staccato(self) -> Bools:
        """A written staccato in the tune, or in all notes struck. The pedal would undo it."""
        is_short = self.attributes.notes.has(Mark.STACCATO)[self.rows]
        in_tune = self._striking(is_short & self.attributes.is_melody[self.rows])
        return in_tune | (self._striking(is_short) & ~self._striking(~is_short))

    def is_running(self) -> Bools:
        """A quick scale in any voice."""
        events, attributes = self.attributes.events, self.attributes
        direction = np.zeros(len(events), np.int64)
        rows = self.rows[self.leaves_by_step & (attributes.nominal_ms[self.rows] < SINGING_MS)]
        direction[attributes.note_event[rows]] = np.sign(attributes.leap_semitones[rows])
        run = np.cumsum(run_starts(direction)) - 1
        in_run = (direction != 0) & (np.bincount(run)[run] >= LEAST_RUN_STEPS)
        return (
            covering_max(self.first, self.stop, 1 * in_run[attributes.note_event[self.rows]], self.count, 0)
            > 0
        )

    def changes(self) -> Bools:
        """A new chord, a bass note on the bar line, or a slow line or the bass moving by step."""
        attributes, is_bass = self.attributes, self.pitch == self.bass[self.first]
        clashes = self.leaves_by_step & (is_bass | (attributes.nominal_ms[self.rows] >= SINGING_MS))
        follows_clash = np.bincount(self.stop[clashes], minlength=self.count + 1)[:-1] > 0
        is_new_bar = (attributes.metre.weight == 1) & self._striking(is_bass)
        return np.asarray(attributes.harmony.chord_start | is_new_bar | follows_clash)

    def resonance(self, press: Ints, press_s: Floats) -> Floats:
        """For each press, about the share of pianists who would use it.

        Full and wide textures ask for pedal, and stepwise counterpoint does not. In any style it carries a
        broken chord in the left hand, a long note and the last one.
        """
        count, note_press = len(press_s), press[self.first]
        is_left = self.attributes.hand[self.rows] == LEFT
        left_steps = self._striking(self.leaves_by_step & is_left)
        bass = -group_max(press, -self.bass, count, -128)
        octaves = np.maximum(group_max(note_press, self.pitch, count) - bass, 0) / 12
        texture = group_mean(press, Texture(self.attributes).richness, count) + 0.05 * octaves - 0.1

        left_span = group_max(note_press, self.pitch * is_left, count) - bass
        is_broken = (np.bincount(press, self._striking(is_left)) >= 3) & (np.bincount(press, left_steps) == 0)
        is_held = (np.bincount(press) == 1) & (press_s >= LONG_S)
        is_carried = (is_broken & (left_span >= 12)) | is_held | (np.arange(count) == count - 1)
        return np.asarray(np.where(is_carried, np.maximum(texture, 0.6), texture))

    def _striking(self, chosen: Bools) -> Bools:
        return np.bincount(self.first[chosen], minlength=self.count) > 0
