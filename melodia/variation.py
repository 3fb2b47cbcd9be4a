"""Another evening's performance: each phrase is shaped a little differently, and no note jitters."""

import math

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.line import PHRASE, SECTION
from melodia.deviations import Deviations
from melodia.runs import run_starts
from melodia.table import Floats

# Standard deviations at variation 1:
DEPTH = 0.2  # of the log of the factor on the performer's own shaping
TEMPO = 0.025
LEVEL_DB = 0.8
ARTICULATION = 0.05


def vary(deviations: Deviations, attributes: Attributes, variation: float, seed: int) -> Deviations:
    """The deviations, made deeper or shallower, faster or slower and louder or softer by phrase."""
    random = np.random.default_rng([seed, 1])
    step, level_db = attributes.step, deviations.level_db

    def wander() -> Floats:
        sections, phrases = (_by_phrase(attributes, level, random) for level in (SECTION, PHRASE))
        return (sections + phrases) * (variation * math.sqrt(0.5))

    rubato_depth, level_depth = (np.exp(np.clip(DEPTH * wander(), -1, 1)) for _ in range(2))
    energy = wander()  # players tend to grow louder as they press on
    tempo, level = (0.6 * energy + 0.8 * wander() for _ in range(2))
    return Deviations(
        deviations.stretch * rubato_depth - TEMPO * tempo,
        deviations.pedal,
        deviations.shift_ms * rubato_depth[step],
        level_db.mean() + (level_db - level_db.mean()) * level_depth[step] + LEVEL_DB * level[step],
        deviations.articulation + (1 + deviations.articulation) * ARTICULATION * wander()[step],
        deviations.drum_stretch,
    )


def _by_phrase(attributes: Attributes, level: int, random: "np.random.Generator") -> Floats:
    """For each step, a line through one random value in the middle of each phrase."""
    timeline = attributes.timeline
    edges_s = np.append(
        timeline.onset_s[run_starts(attributes.phrases.number[level])], timeline.position_s[-1]
    )
    middles_s = (edges_s[:-1] + edges_s[1:]) / 2
    return np.interp(timeline.onset_s, middles_s, np.clip(random.standard_normal(len(middles_s)), -2, 2))
