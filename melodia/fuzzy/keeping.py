"""What a rule base may ask to keep, however its rules add up. Each gives the correction to add."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Pedalling
from melodia.nets.prediction import PASSAGE_REACH_S, Prediction, deviations_of
from melodia.runs import window_mean
from melodia.table import Floats

PASSAGE_FREEDOM_DB = 1.2  # under half a dynamic mark, so that no two marks change places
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
    """Written dynamics, accents, staccato, slurs and ritardandi stay, by the limits that hold for a net."""
    rows, is_main = attributes.timeline.main_rows, attributes.notes.is_main
    level_db = played.level_db[rows]
    prediction = Prediction(
        np.log(np.maximum(1 + played.stretch, LEAST_FACTOR)),
        1.0 * (played.pedal > Pedalling.UP),
        np.zeros(len(played.pedal)),
        attributes.timeline.main.level_db + level_db - _beyond_dynamics(level_db, attributes),
        np.log(np.maximum(1 + played.articulation[rows], LEAST_FACTOR)),
        played.shift_ms[rows],
    )
    limited = deviations_of(prediction, attributes)
    return Deviations(
        limited.stretch - played.stretch,
        np.zeros_like(played.pedal),
        (limited.shift_ms - played.shift_ms)[rows][attributes.principal],
        (limited.level_db[rows] + level_db.mean() - level_db)[attributes.principal],
        np.where(is_main, limited.articulation, 0) - played.articulation,
    )


def _beyond_dynamics(level_db: Floats, attributes: Attributes) -> Floats:
    """How much too far each main note's passage strays, in a score that has dynamics of its own."""
    timeline = attributes.timeline
    if np.ptp(timeline.main.level_db) == 0:
        return np.zeros(len(level_db))
    onset_s = timeline.onset_s[timeline.first]
    passage_db = window_mean(onset_s, level_db - level_db.mean(), PASSAGE_REACH_S, PASSAGE_REACH_S)
    return np.asarray(passage_db - passage_db.clip(-PASSAGE_FREEDOM_DB, PASSAGE_FREEDOM_DB))


# In the order in which they are applied.
KEEPS: dict[str, Callable[[Deviations, Attributes], Deviations]] = {
    "marks": keep_marks,
    "speed": keep_speed,
    "level": keep_level,
}
