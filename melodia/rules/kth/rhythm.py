"""Rules that follow from note values and their place in the beat."""

import numpy as np

from melodia.analysis.line import Line
from melodia.rules.kth.neighbours import ahead, lengths_ms, taken_from_previous
from melodia.table import Bools, Floats


def shortness(line: Line) -> Floats:
    """How much a note counts as short: 11 at 200 ms, falling to 0 at 30 and at 600 ms."""
    return np.asarray(np.interp(line.nominal_ms, [30, 200, 400, 600], [0, 11, 7, 0]) * ~line.is_rest)


def duration_contrast(line: Line) -> tuple[Floats, Floats]:
    """Duration and level: short notes are shorter and softer, except in the pairs of `double_duration`."""
    is_half = _is_half_of_previous(line)
    amount = shortness(line) * ~(is_half | ahead(is_half))
    return -1.5 * amount, -0.075 * amount


def double_duration(line: Line) -> Floats:
    """Duration: a long-short pair in the ratio 2:1 is evened out."""
    return taken_from_previous(0.12 * line.nominal_ms * _is_half_of_previous(line))


def social_duration_care(line: Line) -> Floats:
    """Duration: a very short note between longer ones gets 10 ms from the one before."""
    length, sounds = lengths_ms(line), ~line.is_rest
    is_squeezed = (length < 100) & (length < ahead(length, -1)) & (length < ahead(length))
    return taken_from_previous(np.where(is_squeezed & sounds & ahead(sounds), 10.0, 0))


def inegales(line: Line) -> Floats:
    """Duration: offbeats come late, in the ratio 1.56 at any tempo."""
    delay_ms = 0.11 * _beat_ms(line)
    has_room = ahead(line.nominal_ms, -1) - delay_ms > 50
    return _delayed(line, delay_ms * (_is_offbeat(line) & has_room))


def swing(line: Line) -> Floats:
    """Duration: offbeat eighths come late, in a ratio that falls from 3:1 at 110 beats a minute to even."""
    beat_ms = _beat_ms(line)
    ratio = np.maximum(1, 4.1019 - 600 / beat_ms)
    quarters = line.nominal_ms * line.tempo_qpm / 60_000
    quarters[:-1] = np.diff(line.onset_quarters)  # exact even where the tempo changes within a note
    swings = _is_offbeat(line) & (quarters > 0.2501) & (ahead(quarters, -1) > 0.4999)
    return _delayed(line, swings * beat_ms / 2 * (ratio - 1) / (ratio + 1))


def _is_half_of_previous(line: Line) -> Bools:
    length, sounds = lengths_ms(line), ~line.is_rest
    is_half = np.abs(2 * length - ahead(length, -1)) < 0.5
    return np.asarray(
        is_half & (ahead(length) > length) & (length < 1000) & ahead(sounds, -1) & sounds & ahead(sounds)
    )


def _delayed(line: Line, delay_ms: Floats) -> Floats:
    """Durations that start some events late, but leave each two fifths of its time."""
    return -taken_from_previous(np.minimum(delay_ms, 0.6 * line.nominal_ms))


def _beat_quarters(line: Line) -> Floats:
    """In cut time, too, it is the eighths that swing."""
    return np.asarray(4 / np.maximum(line.beat_unit, 4))


def _beat_ms(line: Line) -> Floats:
    return 60_000 * _beat_quarters(line) / line.tempo_qpm


def _is_offbeat(line: Line) -> Bools:
    return np.asarray(np.abs(line.bar_offset_quarters / _beat_quarters(line) % 1 - 0.5) < 1e-4)
