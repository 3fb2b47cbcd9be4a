"""Least squares plays timidly, so a learner's outputs are scaled up toward its teacher's spread."""

from collections.abc import Sequence

import numpy as np

from melodia.table import Floats

WANTED_SPREAD = 0.85
MAX_GAINS = {"log_stretch": 1.45, "level_db": 1.5, "log_articulation": 1.25, "shift_ms": 1.45}
TIMING_OUTPUTS = ("log_stretch", "shift_ms")  # scaled together, to keep their balance


def lively_gain(name: str, played: Sequence[Floats], wanted: Sequence[Floats]) -> float:
    """The gain for an output, from what it played in each held-out piece and what the teacher did."""
    ratios = [b.std() / a.std() for a, b in zip(played, wanted, strict=True) if len(a) > 1 and a.std() > 0]
    return min(WANTED_SPREAD * float(np.median(ratios)), MAX_GAINS[name]) if ratios else 1.0
