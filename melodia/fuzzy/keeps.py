"""What a rule base may ask to keep, however its rules add up. Each gives the correction to add."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from melodia import keeping
from melodia.analysis import Attributes
from melodia.analysis.timeline import Timeline
from melodia.deviations import Deviations
from melodia.notes import Mark
from melodia.rules.pedal import pedalling
from melodia.table import Floats

# Under half a dynamic mark, so that no two marks change places.
LEEWAY = keeping.Leeway(passage_db=1.2, compression=0, is_terraced=True)
CLOSE_S = 5.0
LEAST_STRETCH, MOST_STRETCH, MOST_FERMATA_STRETCH = -0.5, 1.5, 0.15
MOST_ADDED_S = 1.0


def keep_speed(played: Deviations, attributes: Attributes) -> Deviations:
    """The mean tempo before the close is the written one."""
    onset_s = attributes.timeline.onset_s
    close_from_s = onset_s[-1] - min(CLOSE_S, (onset_s[-1] - onset_s[0]) / 3)
    mean = keeping.mean_before_close(played.stretch, attributes.timeline, close_from_s)
    return replace(Deviations.none(attributes.score), stretch=np.full(len(onset_s), -mean))


def keep_level(played: Deviations, attributes: Attributes) -> Deviations:
    """The mean level is the written one."""
    level_db = played.level_db
    return replace(Deviations.none(attributes.score), level_db=np.full(len(level_db), -level_db.mean()))


def keep_marks(played: Deviations, attributes: Attributes) -> Deviations:
    """Written dynamics, accents, staccato, slurs and ritardandi stay."""
    timeline, principal = attributes.timeline, attributes.principal
    shift_ms, level_db = played.shift_ms[timeline.main_rows], played.level_db[timeline.main_rows]
    kept_db = keeping.kept_level_db(timeline.main.level_db + level_db, timeline, LEEWAY) + level_db.mean()
    wanted_pedal = played.pedal if played.pedal.any() else pedalling(attributes)
    share = 1 + played.articulation[timeline.main_rows]
    articulation = keeping.kept_articulation(share, wanted_pedal, played.pedal, attributes)
    return Deviations(
        _kept_stretch(played.stretch, timeline) - played.stretch,
        np.zeros_like(played.pedal),
        (keeping.kept_shift_ms(shift_ms, timeline) - shift_ms)[principal],
        (kept_db - level_db)[principal],
        articulation[principal] * attributes.notes.is_main - played.articulation,
    )


def _kept_stretch(stretch: Floats, timeline: Timeline) -> Floats:
    """A written slowing is not undone, a fermata already includes its hold, and no chord lasts for ever."""
    has_fermata = np.bincount(timeline.first, timeline.main.has(Mark.FERMATA), timeline.step_count) > 0
    most = np.where(has_fermata, MOST_FERMATA_STRETCH, MOST_STRETCH)
    return stretch.clip(
        np.maximum(np.expm1(keeping.least_log_stretch(timeline)), LEAST_STRETCH),
        np.minimum(MOST_ADDED_S / np.maximum(timeline.step_s, 1e-9), most),
    )


# In the order in which they are applied.
KEEPS: dict[str, Callable[[Deviations, Attributes], Deviations]] = {
    "speed": keep_speed,
    "marks": keep_marks,
    "level": keep_level,
}
