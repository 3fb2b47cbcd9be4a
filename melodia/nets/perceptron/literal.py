"""Nets taught by the rules. Their six outputs are deviations as they stand, and pass through no guard."""

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Pedalling
from melodia.nets.heads import read_out
from melodia.nets.perceptron.network import row_states
from melodia.nets.weights import Weights
from melodia.table import Floats

ENDING_S = 3.5
SHORT_PIECE_S = 30.0  # in less, the phrasing of the ending is too large a part of the balance


def literal_outputs(deviations: Deviations) -> tuple[Floats, ...]:
    """Deviations as the outputs that a net should give: three for each step, three for each note."""
    is_down, is_changed = (
        1.0 * (deviations.pedal != Pedalling.UP),
        1.0 * (deviations.pedal == Pedalling.CHANGE),
    )
    return (
        deviations.stretch,
        is_down,
        is_changed,
        deviations.level_db,
        deviations.articulation,
        deviations.shift_ms,
    )


def literal_deviations(net: Weights, attributes: Attributes, *, pedal: bool) -> Deviations:
    """The inverse of `literal_outputs`, for what the net gives."""
    stretch, down, change, level_db, articulation, shift_ms = read_out(
        net.arrays, row_states(net, attributes)
    )
    # The rules keep a piece's length up to its final ritardando. A small bias would add up to seconds.
    timeline = attributes.timeline
    body_s = timeline.step_s * (timeline.onset_s < timeline.onset_s[-1] - ENDING_S)
    stretch -= stretch @ body_s / (body_s.sum() + SHORT_PIECE_S)
    pedalling = np.where(change > down / 2, Pedalling.CHANGE, Pedalling.HOLD)
    is_down = (down > 0.5) & (pedal and attributes.score.is_piano.any())
    return Deviations(stretch, pedalling * is_down, shift_ms, level_db, articulation)
