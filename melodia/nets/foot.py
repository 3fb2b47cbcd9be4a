"""From a net's pedal probabilities to movements that a foot can make."""

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Pedalling
from melodia.nets.columns import shifted
from melodia.table import Floats, Ints

LEAST_HOLD_S = 0.25
CHANGE_DUE = 0.55  # the summed probability at which a change falls due
NEW_CHORD_BONUS = 0.12


def choose_pedal(down: Floats, change: Floats, attributes: Attributes) -> Ints:
    """A Pedalling for each step.

    Pianists change in different places, so no single step may be likely. The probabilities are therefore
    summed, and the change comes at the next peak after they reach about one half.
    """
    timeline = attributes.timeline
    onset_s = timeline.onset_s
    is_down = down >= 0.5
    urge = change + NEW_CHORD_BONUS * attributes.harmony.chord_start
    is_peak = (urge >= shifted(urge, -1)) & (urge >= shifted(urge, 1)) & (urge > NEW_CHORD_BONUS)
    candidates = np.flatnonzero(is_down & (timeline.chord_size > 0) & (is_peak | (urge > 0.5)))
    total = np.cumsum(change)
    pressed = np.maximum.accumulate(np.where(is_down & ~shifted(is_down, -1), np.arange(len(down)), 0))
    pedalling, last = is_down * Pedalling.HOLD.value, 0
    for step in candidates.tolist():
        last = max(last, pressed[step])
        due = urge[step] + 0.5 * (total[step] - change[step] - total[last])
        if due >= CHANGE_DUE and onset_s[step] - onset_s[last] >= LEAST_HOLD_S:
            pedalling[step], last = Pedalling.CHANGE, step
    return pedalling
