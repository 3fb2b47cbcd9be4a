"""What any net predicts, and how that becomes deviations that respect what the score says."""

from typing import NamedTuple

import numpy as np

from melodia import keeping
from melodia.analysis import Attributes
from melodia.analysis.timeline import Timeline
from melodia.deviations import Deviations
from melodia.nets.foot import choose_pedal
from melodia.table import Floats

MAX_LOG_STRETCH = 0.9
CLOSE_SHARE = 0.1  # of the piece
# About one dynamic mark. Notation programs export about twice the range of dynamics that pianists play.
LEEWAY = keeping.Leeway(passage_db=3.0, compression=0.5)
DECORATION_DB = -1.5


class Prediction(NamedTuple):
    """A pianist's playing, in the terms of `melodia.takes.Targets`."""

    # One value for each step:
    log_stretch: Floats
    pedal_down: Floats  # probabilities
    pedal_change: Floats
    # One value for each note of `timeline.main`:
    level_db: Floats  # about the piece's mean level, written dynamics included
    log_articulation: Floats
    shift_ms: Floats


def deviations_of(prediction: Prediction, attributes: Attributes, *, pedal: bool = True) -> Deviations:
    """A prediction made playable. Where the net's pedal is not used, fingers hold what it would have."""
    timeline, principal, is_main = attributes.timeline, attributes.principal, attributes.notes.is_main
    wanted_pedal = choose_pedal(prediction.pedal_down, prediction.pedal_change, attributes)
    pedalling = wanted_pedal * (pedal and attributes.score.is_piano[timeline.main_rows].any())
    share = np.exp(prediction.log_articulation)
    return Deviations(
        _stretch(prediction.log_stretch, timeline),
        pedalling,
        keeping.kept_shift_ms(prediction.shift_ms, timeline)[principal],
        keeping.kept_level_db(prediction.level_db, timeline, LEEWAY)[principal] + DECORATION_DB * ~is_main,
        keeping.kept_articulation(share, wanted_pedal, pedalling, attributes)[principal] * is_main,
    )


def _stretch(log_stretch: Floats, timeline: Timeline) -> Floats:
    log_stretch = log_stretch.clip(-MAX_LOG_STRETCH, MAX_LOG_STRETCH)
    close_from_s = timeline.position_s[0] + (1 - CLOSE_SHARE) * timeline.step_s.sum()
    log_stretch -= np.log(keeping.mean_before_close(np.exp(log_stretch), timeline, close_from_s))
    return np.asarray(np.expm1(np.maximum(log_stretch, keeping.least_log_stretch(timeline))))
