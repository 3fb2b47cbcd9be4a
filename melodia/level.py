"""Sound level in decibels and MIDI velocity. 0 dB is mezzo-piano, velocity 64."""

import numpy as np
from numpy.typing import ArrayLike

from melodia.table import Floats, Ints

VELOCITY_AT_0_DB = 64
VELOCITY_PER_DB = 3.4084  # KTH's measurement of a Disklavier upright
ACCENT_DB = 4.0
DYNAMICS_DB = {"ppp": -7.5, "pp": -5.0, "p": -2.5, "mp": 0.0, "mf": 2.5, "f": 5.0, "ff": 7.5, "fff": 10.0}


def velocity_to_db(velocity: ArrayLike) -> Floats:
    """The level at which MIDI velocities sound."""
    return (np.asarray(velocity, np.float64) - VELOCITY_AT_0_DB) / VELOCITY_PER_DB


def db_to_velocity(level_db: ArrayLike) -> Ints:
    """The nearest MIDI velocities, from 1 to 127."""
    velocity = VELOCITY_AT_0_DB + VELOCITY_PER_DB * np.asarray(level_db, np.float64)
    return np.clip(np.rint(velocity), 1, 127).astype(np.int64)
