"""Judy Franklin's input codes for pitches, chords and lengths."""

import numpy as np
from numpy.typing import ArrayLike

from melodia.table import Bools, Floats

DURATION_BITS_96THS = (384, 288, 192, 144, 96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 2, 1)


def circles_of_thirds(pitch: ArrayLike) -> Floats:
    """Seven bits for each pitch: which circle of major thirds it lies on, then which of minor thirds."""
    pitches = np.asarray(pitch, np.int64)
    return np.concatenate([np.eye(4)[pitches % 4], np.eye(3)[pitches % 3]], axis=-1)


_PITCH_CLASS_CIRCLES = circles_of_thirds(np.arange(12))


def chord_circles(has_pitch_class: Bools) -> Floats:
    """The mean Circles of Thirds code of each chord's tones, given as twelve flags."""
    return np.asarray(
        has_pitch_class @ _PITCH_CLASS_CIRCLES / np.maximum(has_pitch_class.sum(-1, keepdims=True), 1)
    )


def duration_code(length_96ths: ArrayLike) -> Floats:
    """Sixteen bits for each length in 96ths of a beat: every note value that still fits, largest first."""
    left = np.array(length_96ths, np.int64)
    bits = np.zeros((*left.shape, len(DURATION_BITS_96THS)))
    for bit, value in enumerate(DURATION_BITS_96THS):
        bits[..., bit] = fits = left >= value
        left -= value * fits
    return bits
