"""The network's loss on a batch of passages, and its gradients by back-propagation through time."""

from typing import NamedTuple

import numpy as np

from melodia.jam.contexts import OUTCOMES
from melodia.jam.moments import FOLD_OCTAVES, Singles
from melodia.jam.network import (
    CELLS,
    EMBEDDING,
    FOLD_BEATS,
    HIDDEN,
    Inputs,
    State,
    Weights,
    advance,
    gap_scores,
    held_scores,
    linear,
    move_scores,
    rectified,
    rotate,
    softmax,
)
from melodia.table import Ints

GAP_WEIGHT, HELD_WEIGHT = 0.5, 0.15  # beside 1 for the pitch


class Targets(NamedTuple):
    """What was played, one row per note."""

    chosen: Singles  # network.chosen_inputs
    move: Ints
    next_gap_ticks: Ints
    held_ticks: Ints


def learn_from(
    weights: Weights,
    inputs: Inputs,
    targets: Targets,
    passages: int,
    dropout: float,
    random: np.random.Generator,
) -> tuple[float, Weights]:
    """The loss per note and its gradients. The rows are every passage's first note, second, and so on."""
    gradients: Weights = {}

    def keep(width: int) -> Singles:
        return (random.random((len(targets.move), width), np.float32) >= dropout) * np.float32(
            1 / (1 - dropout)
        )

    def back(name: str, layer_inputs: Singles, error: Singles) -> Singles:
        gradients[name] = np.vstack([layer_inputs.T @ error, error.sum(axis=0)])
        return error @ weights[name][:-1].T

    keep_embedded, keep_output, keep_hidden = keep(EMBEDDING), keep(CELLS), keep(HIDDEN)
    embedded = rectified(weights["embed"], inputs.line) * keep_embedded
    states = [State.blank(passages)]
    for cell_input in linear(weights["cell_input"], embedded).reshape(-1, passages, 4 * CELLS):
        states.append(advance(weights, states[-1], cell_input))
    outputs = np.concatenate([state.output for state in states])
    joined = np.hstack([outputs[passages:] * keep_output, embedded, inputs.certainty])
    hidden = rectified(weights["hidden"], joined) * keep_hidden
    told = np.hstack([hidden, targets.chosen])
    rhythm = rectified(weights["rhythm"], told)

    move_loss, move_error = _cross_entropy(move_scores(weights, hidden, inputs), targets.move, 1)
    gaps = targets.next_gap_ticks
    gap_loss, gap_error = _cross_entropy(gap_scores(weights, rhythm, inputs), gaps - 1, GAP_WEIGHT)
    held_loss, held_error = _cross_entropy(
        held_scores(weights, rhythm, gaps), targets.held_ticks - 1, HELD_WEIGHT
    )

    gradients["held_in_gap"] = np.eye(held_error.shape[1], dtype=np.float32)[gaps - 1].T @ held_error
    places = rotate(gap_error @ FOLD_BEATS, -inputs.place_in_beat)
    gap_gates = (inputs.gap_hints @ gap_error[:, :OUTCOMES, None])[:, :, 0]
    error = back("gap", rhythm, np.hstack([gap_error, places, gap_gates])) + back("held", rhythm, held_error)
    error = back("rhythm", told, error * (rhythm > 0))[:, :HIDDEN]
    degrees = rotate(move_error @ FOLD_OCTAVES, -inputs.degree) * inputs.has_chord
    move_gates = (inputs.move_hints @ move_error[:, :, None])[:, :, 0]
    error += back("move", hidden, np.hstack([move_error, degrees, move_gates]))
    error = back("hidden", joined, error * keep_hidden * (hidden > 0))
    gate_error = _through_time(weights, states, error[:, :CELLS] * keep_output)
    gradients["cell_loop"] = outputs[:-passages].T @ gate_error
    error = back("cell_input", embedded, gate_error) + error[:, CELLS : CELLS + EMBEDDING]
    back("embed", inputs.line, error * keep_embedded * (embedded > 0))
    return move_loss + gap_loss + held_loss, gradients


def _cross_entropy(scores: Singles, truth: Ints, weight: float) -> tuple[float, Singles]:
    """The weighted mean loss, and its gradient for the scores."""
    error, rows = softmax(scores), np.arange(len(truth))
    loss = -np.log(error[rows, truth] + 1e-12).mean()
    error[rows, truth] -= 1
    error[abs(error) < 1e-9] = 0  # subnormal numbers slow the matrix products down many times
    return weight * float(loss), error * np.float32(weight / len(truth))


def _through_time(weights: Weights, states: list[State], output_error: Singles) -> Singles:
    """The gradient for the gates' sums, from that for the LSTM's outputs."""
    passages = len(states[0].output)
    by_step = output_error.reshape(-1, passages, CELLS)
    gate_error = np.empty((len(by_step), passages, 4 * CELLS), output_error.dtype)
    loop = np.ascontiguousarray(weights["cell_loop"].T)
    from_later, cell_error = np.zeros((2, passages, CELLS), output_error.dtype)
    for step in reversed(range(len(by_step))):
        state = states[step + 1]
        let_in, forget, let_out, content = state.gates.reshape(passages, 4, CELLS).swapaxes(0, 1)
        error, squashed = by_step[step] + from_later, np.tanh(state.cell)
        cell_error = cell_error + error * let_out * (1 - squashed**2)
        parts = [
            2 * cell_error * content * let_in * (1 - let_in),
            2 * cell_error * states[step].cell * forget * (1 - forget),
            2 * error * state.output * (1 - let_out),
            cell_error * let_in * (1 - content**2),
        ]
        np.concatenate(parts, axis=1, out=gate_error[step])
        from_later, cell_error = gate_error[step] @ loop, cell_error * forget
    return gate_error.reshape(-1, 4 * CELLS)
