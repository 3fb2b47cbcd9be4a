"""A player's unsteadiness: a drifting inner clock, and fingers that miss it slightly."""

from random import Random

import numpy as np

from melodia.analysis.line import Line
from melodia.table import Floats

MOTOR_MS = 6.78
# One-pole filters, as (feedback, gain), whose sum turns white noise into 1/f noise.
_POLES = (
    (0.99886, 0.0555179),
    (0.99332, 0.0750759),
    (0.969, 0.153852),
    (0.8665, 0.3104856),
    (0.55, 0.5329522),
    (-0.7616, -0.016898),
)
_MEMORY_EVENTS = 512
_LONGEST_MS = 2000


def timekeeper(line: Line, random: Random) -> Floats:
    """Duration: 1/f drift, about 9 ms on notes of 500 ms."""
    length = np.minimum(line.nominal_ms, _LONGEST_MS)
    width_ms = 4 * np.where(length <= 1300, 0.032 * length + 6.7398, 0.0975 * length - 75.976)
    feedback, gain = np.array(_POLES).T
    response = gain @ feedback[:, None] ** np.arange(_MEMORY_EVENTS)
    response[:2] += (0.5362, 0.115926)
    white = np.append(width_ms / 2 * _uniform(len(line), random), 0)
    return np.asarray(0.1 * (0.00143 * length + 0.57) * np.convolve(white, response)[: len(line)])


def motor(count: int, random: Random) -> Floats:
    """Independent bell-shaped errors with a standard deviation of 1, and never beyond 3."""
    return np.asarray(_uniform(3 * count, random).reshape(3, count).sum(axis=0))


def _uniform(count: int, random: Random) -> Floats:
    """From -1 to 1. The standard library's stream is the same with every numpy, and quicker to import."""
    return np.asarray(np.frombuffer(random.randbytes(4 * count), "<i4") / 2.0**31)
