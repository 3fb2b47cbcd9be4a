"""The generator: the network and the live memory, which together give the odds of each next note."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError
from melodia.jam.contexts import ContextMemory, context_keys
from melodia.jam.moments import MOVES, Moments, Singles
from melodia.jam.network import (
    CELLS,
    Inputs,
    State,
    Weights,
    advance,
    chosen_inputs,
    gap_scores,
    held_scores,
    linear,
    move_scores,
    rectified,
    softmax,
)
from melodia.jam.solo import Solo
from melodia.table import Ints

PITCHES = 128
ANY_PITCH_SHARE = 2e-4  # kept for leaps of more than two octaves


class Thought(NamedTuple):
    """The network at some moments, ready to choose."""

    weights: Weights
    moments: Moments
    inputs: Inputs
    hidden: Singles
    state: State

    def pitch_odds(self) -> Singles:
        """(rows, 128): the probability of each MIDI pitch."""
        reached = self.moments.last_pitch[:, None] + MOVES
        odds = np.zeros(
            (len(reached), PITCHES + len(MOVES)), np.float32
        )  # the margin takes moves off the ends
        odds[np.arange(len(reached))[:, None], reached] = softmax(
            move_scores(self.weights, self.hidden, self.inputs)
        )
        odds = odds[:, :PITCHES] + np.float32(ANY_PITCH_SHARE / PITCHES)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def rhythm(self, pitch: Ints) -> Singles:
        """What the odds of the gap and of the held length are made from, once the pitch is chosen."""
        told = np.concatenate([self.hidden, chosen_inputs(self.moments, pitch)], axis=1)
        return rectified(self.weights["rhythm"], told)

    def gap_odds(self, rhythm: Singles) -> Singles:
        """The probability of each of network.GAPS before the next note."""
        return softmax(gap_scores(self.weights, rhythm, self.inputs))

    def held_odds(self, rhythm: Singles, gap_ticks: Ints) -> Singles:
        """The probability that the note is held for each of network.GAPS."""
        return softmax(held_scores(self.weights, rhythm, gap_ticks))


class Generator:
    """A network, and a memory that starts empty."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.memory = ContextMemory()

    def think(self, state: State, moments: Moments) -> Thought:
        """Go through moments that come one per row of `state`, step after step. Nothing is learned."""
        return self._think(state, moments, self.memory.recall(context_keys(moments)))

    def follow(self, state: State, moments: Moments, pitch: Ints) -> Thought:
        """Go through the moments of one line, learning each note only after its odds are settled."""
        return self._think(state, moments, self.memory.follow(moments, pitch))

    def _think(self, state: State, moments: Moments, counts: Singles) -> Thought:
        weights, inputs, outputs = self.weights, Inputs.of(moments, counts), []
        embedded = rectified(weights["embed"], inputs.line)
        for cell_input in linear(weights["cell_input"], embedded).reshape(-1, len(state.cell), 4 * CELLS):
            state = advance(weights, state, cell_input)
            outputs.append(state.output)
        joined = np.concatenate([np.concatenate(outputs), embedded, inputs.certainty], axis=1)
        return Thought(weights, moments, inputs, rectified(weights["hidden"], joined), state)


def surprise_bits(weights: Weights, solo: Solo) -> Singles:
    """How unexpected each pitch of a solo is to a generator that has heard only the notes before it."""
    generator, state, bits = Generator(weights), State.blank(1), []
    for rows, moments in Moments.of(solo).in_pieces():
        pitch = solo.pitch[rows]
        thought = generator.follow(state, moments, pitch)
        bits.append(-np.log2(thought.pitch_odds()[np.arange(len(pitch)), pitch]))
        state = thought.state
    return np.concatenate(bits)


def evaluate(weights: Weights, solos: Sequence[Solo]) -> dict[str, float]:
    """The next-pitch cross-entropy over every note that follows another in its solo."""
    bits = np.concatenate([surprise_bits(weights, solo)[1:] for solo in solos])
    if not len(bits):
        raise MelodiaError("there is nothing to score: no solo has a second note")
    return {
        "bits_per_note": round(float(bits.mean(dtype=np.float64)), 4),
        "notes": len(bits),
        "solos": len(solos),
    }
