"""What a rule base may ask to keep, however its rules add up. Each gives the correction to add."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Pedalling
from melodia.nets.prediction import PASSAGE_REACH_S, Prediction, deviations_of
from melodia.notes import Mark
from melodia.rules.pedal import pedalling
from melodia.runs import group_mean, run_starts, window_mean
from melodia.table import Floats, Ints

PASSAGE_FREEDOM_DB = 1.2  # under half a dynamic mark, so that no two marks change places
LEAST_CHANGE_DB = 2.0
MOST_ADDED_S = 1.0
CLOSE_S = 5.0
LEAST_FACTOR = 0.05


def keep_speed(played: Deviations, attributes: Attributes) -> Deviations:
    """The mean tempo is the written one. The close is left out, or a ritardando would hurry a short piece."""
    onset_s = attributes.timeline.onset_s
    close_s = min(CLOSE_S, (onset_s[-1] - onset_s[0]) / 3)
    step_s = attributes.timeline.step_s * (onset_s <= onset_s[-1] - close_s)
    mean = played.stretch @ step_s / step_s.sum()
    return replace(Deviations.none(attributes.score), stretch=np.full(len(step_s), -mean))


def keep_level(played: Deviations, attributes: Attributes) -> Deviations:
    """The mean level is the written one."""
    level_db = played.level_db
    return replace(Deviations.none(attributes.score), level_db=np.full(len(level_db), -level_db.mean()))


def keep_marks(played: Deviations, attributes: Attributes) -> Deviations:
    """Written dynamics, accents, staccato, slurs and ritardandi stay. Notes have the limits of a net's."""
    rows, is_main = attributes.timeline.main_rows, attributes.notes.is_main
    level_db, has_pedal = played.level_db[rows], bool(played.pedal.any())
    pedal = played.pedal if has_pedal else pedalling(attributes)  # fingers then hold what it would have
    prediction = Prediction(
        np.zeros(len(pedal)),
        (pedal > Pedalling.UP).astype(np.float64),
        np.zeros(len(pedal)),
        attributes.timeline.main.level_db + level_db - _beyond_dynamics(level_db, attributes),
        np.log(np.maximum(1 + played.articulation[rows], LEAST_FACTOR)),
        played.shift_ms[rows],
    )
    limited = deviations_of(prediction, attributes, pedal=has_pedal)
    return Deviations(
        played.stretch.clip(*_stretch_limits(attributes)) - played.stretch,
        np.zeros_like(played.pedal),
        (limited.shift_ms - played.shift_ms)[rows][attributes.principal],
        (limited.level_db[rows] + level_db.mean() - level_db)[attributes.principal],
        np.where(is_main, limited.articulation, 0) - played.articulation,
    )


def _stretch_limits(attributes: Attributes) -> tuple[Floats, Floats]:
    """A written slowing is not undone, a fermata already includes its hold, and no chord lasts for ever."""
    timeline, tempo_qpm = attributes.timeline, attributes.lead.tempo_qpm
    is_held_back = tempo_qpm < 0.85 * window_mean(timeline.onset_s, tempo_qpm, 6, 0)
    has_fermata = np.bincount(timeline.first, timeline.main.has(Mark.FERMATA), timeline.step_count) > 0
    most = np.minimum(MOST_ADDED_S / np.maximum(timeline.step_s, 1e-9), np.where(has_fermata, 0.15, 1.5))
    return np.where(is_held_back, -0.07, -0.5), most


def _beyond_dynamics(level_db: Floats, attributes: Attributes) -> Floats:
    """How much too far each main note's passage strays, in a score that has dynamics of its own."""
    timeline = attributes.timeline
    if np.ptp(timeline.main.level_db) == 0:
        return np.zeros(len(level_db))
    apart_s = timeline.onset_s[timeline.first] + 2 * PASSAGE_REACH_S * _dynamics_so_far(attributes)
    passage_db = window_mean(apart_s, level_db - level_db.mean(), PASSAGE_REACH_S, PASSAGE_REACH_S)
    return np.asarray(passage_db - passage_db.clip(-PASSAGE_FREEDOM_DB, PASSAGE_FREEDOM_DB))


def _dynamics_so_far(attributes: Attributes) -> Ints:
    """For each main note, the count of sudden and lasting changes of written level. No passage spans one."""
    timeline = attributes.timeline
    is_new = run_starts(timeline.first)
    onset_s, chord = timeline.onset_s[timeline.first[is_new]], np.cumsum(is_new) - 1
    chord_db = group_mean(chord, timeline.main.level_db, len(onset_s))
    before = np.roll(window_mean(onset_s, chord_db, PASSAGE_REACH_S, 0), 1)
    after = window_mean(onset_s, chord_db, 0, PASSAGE_REACH_S)
    change_db = np.minimum(np.abs(after - before), np.abs(chord_db - np.roll(chord_db, 1)))
    return np.asarray(np.cumsum(change_db >= LEAST_CHANGE_DB)[chord])


# In the order in which they are applied.
KEEPS: dict[str, Callable[[Deviations, Attributes], Deviations]] = {
    "speed": keep_speed,
    "marks": keep_marks,
    "level": keep_level,
}
