"""A bidirectional LSTM layer on numpy, run as many overlapping lanes at once."""

import numpy as np

from melodia.nets.columns import Matrix

LANE_STEPS = 96
WARM_UP_STEPS = 32  # a lane starts this much early, so that its state has settled


def lstm(inputs: Matrix, input_weight: Matrix, state_weight: Matrix, bias: Matrix) -> Matrix:
    """Both directions' states, side by side.

    Each weight's first axis is the direction, and its last the gates: input, forget, output, candidate.
    The first three are stored halved, because sigmoid(x) = (1 + tanh(x / 2)) / 2 lets one tanh serve all.
    """
    steps, size = len(inputs), state_weight.shape[1]
    length, lanes = min(steps, LANE_STEPS + WARM_UP_STEPS), max(-((WARM_UP_STEPS - steps) // LANE_STEPS), 1)
    ahead = np.minimum(np.arange(length)[:, None] + LANE_STEPS * np.arange(lanes), steps - 1)
    drive = inputs @ input_weight
    drive += bias[:, None]
    drive = drive.reshape(2 * steps, -1)
    rows = np.stack([ahead, 2 * steps - 1 - ahead], axis=1)
    states = np.zeros((length + 1, 2, lanes, size), np.float32)
    cell = np.zeros((2, lanes, size), np.float32)
    for now in range(length):
        gates = states[now] @ state_weight
        gates += drive[rows[now]]
        np.tanh(gates, out=gates)
        opened = gates * 0.5
        opened += 0.5
        cell *= opened[..., size : 2 * size]
        cell += opened[..., :size] * gates[..., 3 * size :]
        np.multiply(opened[..., 2 * size : 3 * size], np.tanh(cell), out=states[now + 1])
    step = np.arange(steps)
    lane = np.maximum(step - WARM_UP_STEPS, 0) // LANE_STEPS
    both = states[1 + step - LANE_STEPS * lane, :, lane]
    return np.hstack([both[:, 0], both[::-1, 1]])
