"""A performer's changes of level, made fit for synthesis."""

import numpy as np

from melodia.table import Floats

FREE_DB, MOST_DB = 6.0, 9.0  # from the usual change
MOST_FLATTENING = 0.2  # the share of the written dynamics that a performer may take away
MOST_RESTORED = 3.0  # any more means that the written levels hardly differ


def tempered(gain_db: Floats, written_db: Floats) -> Floats:
    """Changes that keep the written dynamics, which are a composer's mix, and stay near one another.

    A net replaces levels with a pianist's, and a sustained tone shows a jump that a piano would hide.
    """
    if not len(gain_db):
        return gain_db
    written_db = written_db - written_db.mean()
    squares = max(written_db @ written_db, 1e-6)
    flattening, by_chance = -(gain_db @ written_db) / squares, 2 * gain_db.std() / np.sqrt(squares)
    if flattening > by_chance:
        gain_db = gain_db + np.clip(flattening - MOST_FLATTENING, 0, MOST_RESTORED) * written_db
    apart_db = gain_db - np.sort(gain_db)[len(gain_db) // 2]
    over_db, knee_db = np.maximum(np.abs(apart_db) - FREE_DB, 0), MOST_DB - FREE_DB
    return np.asarray(gain_db - np.sign(apart_db) * (over_db - knee_db * np.tanh(over_db / knee_db)))
