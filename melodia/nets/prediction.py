"""What any net predicts, and how that becomes deviations that respect what the score says."""

from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.nets.foot import choose_pedal
from melodia.notes import Mark
from melodia.pedalling import pedalled_steps
from melodia.runs import group_mean, window_mean
from melodia.table import Bools, Floats

MAX_LOG_STRETCH = 0.9
MAX_SHIFT_MS = 45.0
MAX_SHIFT_SHARE = 0.3  # of the time to the chord before or after, so that runs keep their order
SOFTEST_DB, LOUDEST_DB = -13.0, 16.0  # velocities 20 and 119
PASSAGE_REACH_S = 1.5
PASSAGE_FREEDOM_DB = 3.0  # about one dynamic mark
MAX_COMPRESSION = 0.5  # notation programs export about twice the range of dynamics that pianists play
MAX_LIFT_DB = 4.0  # so that a written pianissimo stays soft, however loud the rest is
FAINT_DETAIL_DB = 1.0
LEAST_ACCENT_DB = 1.5
DECORATION_DB = -1.5
# Key-down time as a share of the written value:
SHORTEST, LONGEST = 0.1, 2.0
LONGEST_STACCATO = 0.6
SHORTEST_JOINED = 1.0  # under a slur or tenuto, unless the pedal joins the notes
OTHER_INSTRUMENT_SHARE = 0.25  # of a pianist's shortening, which relies on the pedal and on strings that ring
MAX_OVERLAP_S = 0.25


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
    timeline, is_main = attributes.timeline, attributes.notes.is_main
    is_piano = attributes.score.is_piano[timeline.main_rows]
    pedalling = choose_pedal(prediction.pedal_down, prediction.pedal_change, attributes)
    counts_on_pedal = pedalling[timeline.first] > 0
    pedalling *= pedal and is_piano.any()
    is_pedalled = is_piano & pedalled_steps(attributes.score, pedalling)[timeline.first]
    touch = _articulation(prediction, attributes, is_pedalled | (is_piano & ~counts_on_pedal), is_pedalled)
    return Deviations(
        np.expm1(_log_stretch(prediction, attributes)),
        pedalling,
        _shift_ms(prediction, attributes)[attributes.principal],
        _level_db(prediction, attributes)[attributes.principal] + DECORATION_DB * ~is_main,
        touch[attributes.principal] * is_main,
    )


def _log_stretch(prediction: Prediction, attributes: Attributes) -> Floats:
    """The piece keeps its length up to its ending, and a written slowing may be softened but not undone."""
    timeline = attributes.timeline
    log_stretch = prediction.log_stretch.clip(-MAX_LOG_STRETCH, MAX_LOG_STRETCH)
    before_end_s = timeline.step_s * (
        timeline.onset_s <= timeline.position_s[0] + 0.9 * timeline.step_s.sum()
    )
    log_stretch -= np.log((before_end_s @ np.exp(log_stretch) + 1e-9) / (before_end_s.sum() + 1e-9))
    held_back = timeline.slowness - window_mean(timeline.onset_s, timeline.slowness, 6, 0)
    return np.where(held_back > 0.15, np.maximum(log_stretch, -held_back / 2), log_stretch)


def _shift_ms(prediction: Prediction, attributes: Attributes) -> Floats:
    timeline = attributes.timeline
    step = timeline.first
    shift_ms = prediction.shift_ms - group_mean(step, prediction.shift_ms, timeline.step_count)[step]
    room_s = np.minimum(timeline.step_s, np.append(np.inf, timeline.step_s[:-1]))
    limit_ms = np.minimum(1000 * MAX_SHIFT_SHARE * room_s[step], MAX_SHIFT_MS)
    return np.asarray(shift_ms.clip(-limit_ms, limit_ms))


def _level_db(prediction: Prediction, attributes: Attributes) -> Floats:
    """Where dynamics are written, each passage stays close to them and accents stand out."""
    timeline = attributes.timeline
    written, onset_s = timeline.main.level_db, timeline.onset_s[timeline.first]
    change = prediction.level_db - prediction.level_db.mean() - (written - written.mean())

    def nearby(values: Floats) -> Floats:
        return window_mean(onset_s, values, PASSAGE_REACH_S, PASSAGE_REACH_S)

    if np.ptp(written) > 0:
        detail = written - nearby(written)  # what is written note by note, as a piano roll's velocities are
        undone = -nearby((change - nearby(change)) * detail) / (nearby(detail**2) + FAINT_DETAIL_DB**2)
        change += np.maximum(undone - MAX_COMPRESSION, 0) * detail
        passage, inward = nearby(change), -MAX_COMPRESSION * nearby(written - written.mean())
        lowest, highest = (
            np.minimum(inward, -PASSAGE_FREEDOM_DB),
            inward.clip(PASSAGE_FREEDOM_DB, MAX_LIFT_DB),
        )
        change -= passage - passage.clip(lowest, highest)
    level = written + change
    level = np.where(
        timeline.main.has(Mark.ACCENT), np.maximum(level, nearby(level) + LEAST_ACCENT_DB), level
    )
    return np.asarray(level.clip(np.minimum(written, SOFTEST_DB), np.maximum(written, LOUDEST_DB)) - written)


def _articulation(
    prediction: Prediction, attributes: Attributes, is_free: Bools, is_pedalled: Bools
) -> Floats:
    """`is_free` notes may be let go as early as a pianist would; the others must sound for their value."""
    main, length_s = attributes.timeline.main, attributes.timeline.length_s
    is_staccato = main.has(Mark.STACCATO)
    share = np.exp(prediction.log_articulation).clip(SHORTEST, LONGEST)
    share = np.where(is_free | is_staccato, share, 1 + OTHER_INSTRUMENT_SHARE * np.minimum(share - 1, 0))
    is_joined = main.has(Mark.SLURRED | Mark.TENUTO) & ~is_pedalled & (length_s > 0.15)
    share = np.where(is_joined, np.maximum(share, SHORTEST_JOINED), share)
    share = np.minimum(
        share, np.where(is_staccato, LONGEST_STACCATO, 1 + MAX_OVERLAP_S / np.maximum(length_s, 1e-6))
    )
    keeps_length = main.has(Mark.ORNAMENTED) | attributes.score.is_performance
    return np.where(keeps_length, 0, share / np.maximum(attributes.timeline.sounding_share, 0.05) - 1)
