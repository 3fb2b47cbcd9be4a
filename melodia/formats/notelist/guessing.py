"""Guessing an instrument's fields from their values alone."""

import numpy as np

from melodia.formats.notelist.fields import Field, Instrument, Reading, to_dbfs, to_keys
from melodia.formats.notelist.piece import Player
from melodia.runs import distinct
from melodia.table import Floats

SURE = 2.0
IN_TUNE = 2.5  # the evidence that frequencies give only when they are those of a scale
MOST_RESTS = 1 / 3


def guess_from_values(instrument: Instrument) -> Reading:
    """Pitch may be in any field. Amplitude is trusted only beside it, in the first two free fields."""
    first = instrument.first_free_field
    columns = {
        number: _known(instrument.values[:, number - 1])
        for number in range(first, instrument.values.shape[1] + 1)
    }
    columns = {number: values for number, values in columns.items() if len(values)}
    candidates = [
        (evidence + 0.5 * (number == first + 1) + 0.25 * (number == first), Field(number, unit))
        for number, values in columns.items()
        for unit, evidence in _pitch_evidence(values).items()
    ]
    if not candidates:
        return Reading()
    evidence, pitch = max(candidates, key=lambda candidate: candidate[0])
    rival = max((other for other, field in candidates if field.number != pitch.number), default=0)
    beside = {first: first + 1, first + 1: first}.get(pitch.number)
    if beside not in columns or evidence < SURE or evidence - rival < 0.75:
        return Reading(pitch if evidence >= 1 else None)
    values, is_usual_place = columns[beside], beside == first
    unit = _amplitude_unit(values, pitch.unit, is_usual_place=is_usual_place, is_alone=len(columns) == 2)
    has_pitch = np.nan_to_num(pitch.column(instrument.values)) != 0
    if (
        np.mean(instrument.values[has_pitch, beside - 1] == 0) > MOST_RESTS
        or (0 < values[-1] <= 1 and _is_plainly_a_level(columns.get(first + 2)))
        or (not is_usual_place and pitch.unit == "hz" and values[-1] > 127 and evidence < IN_TUNE)
    ):
        return Reading(pitch)
    return Reading(pitch, Field(beside, unit) if unit else None, is_gain_known=bool(unit))


def guess_full_scale(players: list[Player], usual: float) -> float:
    """Full scale where no orchestra states it: 1 if no amplitude needs more, and otherwise the usual one."""
    for instrument, _, reading in players:
        field = reading.amplitude
        if field and np.any(to_dbfs(field.column(instrument.values), field.unit, 1) > 0):
            return usual
    return 1.0


def _known(values: Floats) -> Floats:
    """The different values, without the zeros that mark rests."""
    return distinct(values[np.isfinite(values) & (values != 0)])


def _share_whole(values: Floats, tolerance: float = 1e-6) -> float:
    return float(np.mean(np.abs(values - np.rint(values)) <= tolerance))


def _pitch_evidence(values: Floats) -> dict[str, float]:
    """How much some sorted, different values look like pitches in each unit that could hold them."""
    low, high, is_whole = values[0], values[-1], _share_whole(values) == 1
    variety = min(len(values) - 1, 4) / 4
    if low >= 2 and high < 15:
        if is_whole:
            return {"pch": 0.5} if low >= 5 else {}
        if np.mean(values % 1 < 0.125) >= 0.9:
            return {"pch": 3 + variety}
        return {"oct": 2 + variety if _share_whole(values * 12, 0.02) >= 0.9 and len(values) > 2 else variety}
    if low < 16 or high > 13_000:
        return {}
    is_round = _share_whole(values / 5) == 1
    evidence = {"hz": 0.5 + variety * (0.5 if is_round else 1.5)} if high > 127 else {}
    if _share_whole(to_keys(values, "hz"), 0.05) >= 0.9 and (high > 127 or not is_whole):
        evidence["hz"] = 2 + 1.5 * variety
    if low >= 21 and high <= 108 and _share_whole(values * 2) == 1:
        # Dynamics come in a few steps, mostly round or even, where a tune moves by small ones.
        is_stepwise = len(values) > 1 and np.diff(values).min() <= 4
        evidence["key"] = 0.6 + (1 + variety) * is_stepwise
    return evidence


def _is_plainly_a_level(values: Floats | None) -> bool:
    """Whether a field could be a 16-bit amplitude or dBFS, which would make a fraction before it a pan."""
    return values is not None and (127 < values[-1] <= 32768 or -100 <= values[0] <= values[-1] < -1)


def _amplitude_unit(values: Floats, pitch_unit: str, *, is_usual_place: bool, is_alone: bool) -> str | None:
    low, high = values[0], values[-1]
    if low >= -100 and high < -1:
        return "dbfs"
    if low < 0:
        return None
    if high <= 1 or 127 < high <= 32768:
        # After the pitch, such numbers are as likely to be a pan or a filter's frequency.
        is_no_pan = high <= 1 and (len(values) == 1 or (is_alone and high <= 0.5))
        return "linear" if is_usual_place or is_no_pan or high > 1000 else None
    if 20 <= high <= 127 and _share_whole(values) == 1 and (pitch_unit == "key" or high > 96):
        return "velocity"
    return "db" if could_be_db(values) else None


def could_be_db(values: Floats) -> bool:
    """Whether some amplitudes lie where decibels over 1 do."""
    levels = _known(values)
    return bool(len(levels) and levels[0] >= 30 and levels[-1] <= 96)
