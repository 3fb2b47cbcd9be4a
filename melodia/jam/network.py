"""The LSTM and its outputs, on numpy: first a note's pitch, then the gap after it, then how long it is held.

The network also sets a gate for each context of the live memory, and so decides note by note how far to
trust it.
"""

from typing import NamedTuple

import numpy as np

from melodia.jam.contexts import MOVE_CONTEXTS, OUTCOMES, ContextMemory, context_keys
from melodia.jam.harmony import NO_CHORD, degree_of, is_chord_tone
from melodia.jam.moments import FOLD_OCTAVES, MOVES, Moments, Singles, line_inputs, move_hints
from melodia.jam.solo import MAX_GAP_TICKS, TICKS_PER_BEAT, Solo
from melodia.table import Ints

Weights = dict[str, Singles]
GAPS = np.arange(1, MAX_GAP_TICKS + 1)  # the gaps, and the held lengths, that the network chooses from
FOLD_BEATS = np.eye(TICKS_PER_BEAT, dtype=np.float32)[GAPS % TICKS_PER_BEAT]
EMBEDDING, CELLS, HIDDEN, RHYTHM_HIDDEN = 128, 128, 192, 96


class Inputs(NamedTuple):
    """All that the network reads, one row per note."""

    line: Singles
    certainty: Singles  # how often each context of the memory was met, and how much it agrees with itself
    move_hints: Singles  # (rows, kinds, moves)
    gap_hints: Singles  # (rows, kinds, gaps)
    degree: Ints  # of the last pitch in the present chord
    place_in_beat: Ints
    has_chord: Singles

    @classmethod
    def of(cls, moments: Moments, counts: Singles) -> "Inputs":
        """The inputs at some moments, given what the memory recalls of them."""
        hints, total = move_hints(moments), counts.sum(axis=2)
        share = np.sqrt(counts / (total[:, :, None] + 1))
        return cls(
            line_inputs(moments, hints),
            np.concatenate([np.log1p(np.minimum(total, 50)) / 2, share.max(axis=2)], axis=1),
            np.concatenate([share[:, :MOVE_CONTEXTS], hints], axis=1),
            share[:, MOVE_CONTEXTS:],
            degree_of(moments.last_pitch, moments.chord),
            moments.tick % TICKS_PER_BEAT,
            (moments.chord != NO_CHORD)[:, None].astype(np.float32),
        )


_MOVE = np.c_[np.eye(15)[MOVES.clip(-7, 7) + 7], MOVES / 6]
_TWELVE = np.arange(12)


def chosen_inputs(moments: Moments, pitch: Ints) -> Singles:
    """What the rhythm outputs are told of the pitch just chosen."""
    degree = degree_of(pitch, moments.chord)[:, None] == _TWELVE
    columns = [_MOVE[moments.move_to(pitch)], degree, is_chord_tone(pitch, moments.chord)[:, None]]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def weight_shapes() -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs. A layer's last row is its bias."""
    moments = Moments.of(Solo.build([0]))
    inputs = Inputs.of(moments, ContextMemory().recall(context_keys(moments)))
    chosen = chosen_inputs(moments, moments.last_pitch)
    return {
        "embed": (inputs.line.shape[1] + 1, EMBEDDING),
        "cell_input": (EMBEDDING + 1, 4 * CELLS),
        "cell_loop": (CELLS, 4 * CELLS),
        "hidden": (CELLS + EMBEDDING + inputs.certainty.shape[1] + 1, HIDDEN),
        "move": (HIDDEN + 1, len(MOVES) + 12 + inputs.move_hints.shape[1]),
        "rhythm": (HIDDEN + chosen.shape[1] + 1, RHYTHM_HIDDEN),
        "gap": (RHYTHM_HIDDEN + 1, len(GAPS) + TICKS_PER_BEAT + inputs.gap_hints.shape[1]),
        "held": (RHYTHM_HIDDEN + 1, len(GAPS)),
        "held_in_gap": (len(GAPS), len(GAPS)),
    }


def linear(layer: Singles, inputs: Singles) -> Singles:
    """A layer's weighted sums."""
    sums = inputs @ layer[:-1]
    sums += layer[-1]
    return sums


def rectified(layer: Singles, inputs: Singles) -> Singles:
    """A layer's weighted sums, or zero where they are negative."""
    return np.maximum(linear(layer, inputs), 0)


class State(NamedTuple):
    """The LSTM after a note."""

    output: Singles
    cell: Singles
    gates: Singles  # input, forget and output gates, then the new content

    @classmethod
    def blank(cls, rows: int) -> "State":
        """Before any note."""
        return cls(*(np.zeros((rows, width * CELLS), np.float32) for width in (1, 1, 4)))


def advance(weights: Weights, state: State, cell_input: Singles) -> State:
    """One step of the LSTM, given the sums of its `cell_input` layer."""
    gates = np.tanh(cell_input + state.output @ weights["cell_loop"])
    gates[:, : 3 * CELLS] *= 0.5  # a sigmoid is a shifted tanh
    gates[:, : 3 * CELLS] += 0.5
    cell = gates[:, CELLS : 2 * CELLS] * state.cell + gates[:, :CELLS] * gates[:, 3 * CELLS :]
    return State(gates[:, 2 * CELLS : 3 * CELLS] * np.tanh(cell), cell, gates)


def rotate(values: Singles, steps: Ints) -> Singles:
    """Each row of twelve values, turned so that it starts at that row's step."""
    return values[np.arange(len(values))[:, None], (steps[:, None] + _TWELVE) % 12]


def move_scores(weights: Weights, hidden: Singles, inputs: Inputs) -> Singles:
    """Log-odds of each move: for its size, for the chord degree that it reaches, and from the hints."""
    sums, size = linear(weights["move"], hidden), len(MOVES)
    degrees = rotate(sums[:, size : size + 12], inputs.degree) * inputs.has_chord
    return sums[:, :size] + degrees @ FOLD_OCTAVES.T + (sums[:, None, size + 12 :] @ inputs.move_hints)[:, 0]


def gap_scores(weights: Weights, rhythm: Singles, inputs: Inputs) -> Singles:
    """Log-odds of each gap: for its length, for the place in the beat that it reaches, and from the hints."""
    sums, size = linear(weights["gap"], rhythm), len(GAPS)
    scores = sums[:, :size] + rotate(sums[:, size : size + 12], inputs.place_in_beat) @ FOLD_BEATS.T
    scores[:, :OUTCOMES] += (sums[:, None, size + 12 :] @ inputs.gap_hints)[:, 0]
    return scores


def held_scores(weights: Weights, rhythm: Singles, gap_ticks: Ints) -> Singles:
    """Log-odds of each held length, given the gap to the next note."""
    return linear(weights["held"], rhythm) + weights["held_in_gap"][gap_ticks - 1]


def softmax(scores: Singles) -> Singles:
    """Each row of log-odds as probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
