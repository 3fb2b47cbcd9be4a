"""Every net ends in two linear heads, which turn its last hidden layers into a Prediction."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from melodia.nets.columns import Matrix
from melodia.nets.prediction import Prediction
from melodia.table import Floats

HEADS = ("step_out", "note_out")  # three outputs each, in the order of a Prediction; the pedal's are logits


class States(NamedTuple):
    """A net's last hidden layers."""

    steps: Matrix
    notes: Matrix  # of the main notes


def read_out(arrays: Mapping[str, Matrix], states: States) -> Prediction:
    """What the heads among a net's arrays make of its states."""
    (log_stretch, down, change), of_notes = (
        (hidden @ arrays[f"{head}.weight"] + arrays[f"{head}.bias"]).T.astype(np.float64)
        for head, hidden in zip(HEADS, states, strict=True)
    )
    return Prediction(log_stretch, _probability(down), _probability(change), *of_notes)


def _probability(logit: Floats) -> Floats:
    """The logistic function."""
    return np.asarray(0.5 + 0.5 * np.tanh(logit / 2))
