"""Finding the last notes of small melodic gestures."""

import numpy as np

from melodia.analysis.line import Line
from melodia.rules.kth.neighbours import LEAP_SEMITONES, ahead, intervals, is_step, lengths_ms
from melodia.table import Bools, Floats

# Appoggiaturas and their resolutions, in semitones above the chord's root.
_RISING = ((11, 0), (6, 7), (3, 4), (2, 4), (2, 3), (9, 10))
_FALLING = ((1, 0), (2, 0), (7, 0), (9, 7), (8, 7), (5, 3), (5, 4))
_RESOLVING_DIRECTION = np.zeros((12, 12))
_RESOLVING_DIRECTION[tuple(zip(*_RISING, strict=True))] = 1
_RESOLVING_DIRECTION[tuple(zip(*_FALLING, strict=True))] = -1


def punctuation(line: Line) -> tuple[Floats, Floats]:
    """Duration and off-time: a comma after each gesture that runs straight into the next."""
    is_comma = gesture_ends(line) & ahead(~line.is_rest)
    off_ms = is_comma * np.interp(line.nominal_ms, [160, 640], [20, 60])
    return 0.45 * off_ms, off_ms


def gesture_ends(line: Line) -> Bools:
    """Which notes gather enough evidence, from rests, leaps, lengths and resolutions, to end a gesture."""
    length, interval, sounds = lengths_ms(line), intervals(line), ~line.is_rest
    next_length, third_length = ahead(length), ahead(length, 2)
    next_sounds, third_sounds = ahead(sounds), ahead(sounds, 2)
    is_resolution = _resolutions(line, interval)
    is_passing = is_step(interval) & is_step(ahead(interval, -1))
    long_note = _long_note_weight(length, sounds)

    weight = np.where(sounds & ahead(line.is_rest), 10.0, np.nan)  # NaN is no weight, which differs from 0
    weight = _add(weight, np.where(is_resolution & ~is_passing, 2.0, np.nan))
    weight = _add(_add(weight, _leap_weight(length, interval)), long_note)
    weight[(sounds & next_sounds & ~third_sounds) | (length < 0.6 * length.sum() / max(len(line), 1))] = (
        np.nan
    )

    before_shorter = (
        sounds & next_sounds & third_sounds & (next_length < length) & (next_length <= third_length)
    )
    contrast = np.where(next_length < third_length, 6, 2.25 * np.interp(length / next_length, [1, 4], [0, 2]))
    contrast -= np.where(np.isnan(long_note), 0, np.minimum(contrast, long_note))
    weight = _add(weight, np.where(before_shorter, contrast, np.nan))
    weight = np.where(ahead(is_resolution), np.where(weight < 4, np.nan, weight - 4), weight)

    has_weight = ~np.isnan(weight)
    for event in np.flatnonzero((interval == 0) & has_weight & ahead(has_weight)).tolist():
        if has_weight[event]:  # its turn may have come with the note before
            has_weight[event + int(weight[event] > weight[event + 1])] = False
    threshold = 0.5 * weight[has_weight].sum() / max(has_weight.sum(), 1)
    return np.asarray(has_weight & (weight >= threshold) & (weight > 0))


def _add(weight: Floats, more: Floats) -> Floats:
    return np.where(np.isnan(weight), more, np.where(np.isnan(more), weight, weight + more))


def _resolutions(line: Line, interval: Floats) -> Bools:
    degree = (line.pitch - line.chord_root) % 12
    direction = _RESOLVING_DIRECTION[degree[:-1], degree[1:]]
    resolves = np.zeros(len(line), bool)
    resolves[1:] = (direction * interval[:-1] > 0) & ~line.chord_start[1:]
    return resolves


def _leap_weight(length: Floats, interval: Floats) -> Floats:
    """A leap parts two gestures, most of all when the line moves the other way on both sides of it."""
    size = np.abs(interval)
    before, after = np.sign(interval) * ahead(interval, -1), np.sign(interval) * ahead(interval)
    turns_back, steps_on = (after >= -2) & (after <= 0), (after > 0) & (after <= 2)
    shapes = (
        (10, (before < 0) & (after < 0) & (size > np.rint(-1.5 * np.minimum(before, after)))),
        (9, ((before >= -2) & (before < 0) & steps_on) | ((before <= 0) & turns_back)),
        (5, ((before >= -2) & (before <= 0) & (after <= 0)) | ((before < 0) & steps_on)),
        (4, (before > 0) & turns_back),
        (3, (before >= 0) & (before <= 2) & (after >= 0) & ((after <= 2) | (2 * after < size))),
    )
    shape = np.select([fits for _, fits in shapes], [weight for weight, _ in shapes], np.nan)
    around_ms = ahead(length, -2) + length + 2 * ahead(length) + ahead(length, 2)
    weight = np.rint(1.2 * shape * (0.3 + 0.175 * (size - 4)) * (4000 - around_ms) / 3000)
    return np.where(size >= LEAP_SEMITONES, weight, np.nan)


def _long_note_weight(length: Floats, sounds: Bools) -> Floats:
    """The longest of five notes ends a gesture, and so does a long note that opens one."""
    previous, following = ahead(length, -1), ahead(length)
    is_longest = (length >= np.maximum(previous, ahead(length, -2))) & (
        length > np.maximum(following, ahead(length, 2))
    )
    share = length / (previous + length + following)
    longest = 13.65 * (0.78 + 0.45 * (share - 0.5) / 0.17)
    follows_note = ahead(sounds, -1)
    weight = np.where(is_longest & follows_note & sounds & ahead(sounds), longest, np.nan)
    return np.where(sounds & ~follows_note & (length > following), 5.0, weight)
