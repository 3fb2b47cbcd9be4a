"""When a pianist presses, changes and lifts the sustain pedal."""

from typing import TYPE_CHECKING

import numpy as np

from melodia.deviations import Pedalling
from melodia.table import Ints

if TYPE_CHECKING:
    from melodia.analysis import Attributes

MAX_PEDAL = 2.0


def pedalling(attributes: "Attributes", amount: float = 1.0) -> Ints:
    """A Pedalling for each step. `amount` 0 is no pedal, 1 the usual and 2 the most."""
    if not amount or not attributes.score.is_piano.any():
        return np.zeros(len(attributes.score.positions_quarters) - 1, np.int64)
    is_down = ~attributes.lead.is_rest
    return np.where(is_down, np.where(attributes.harmony.chord_start, Pedalling.CHANGE, Pedalling.HOLD), 0)
