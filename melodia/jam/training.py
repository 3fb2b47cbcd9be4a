"""Training the network on solos, from nothing or onward from other weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.errors import MelodiaError
from melodia.jam.contexts import ContextMemory
from melodia.jam.gradients import Targets, learn_from
from melodia.jam.harmony import NO_CHORD
from melodia.jam.moments import Moments
from melodia.jam.network import CELLS, Inputs, Weights, chosen_inputs, weight_shapes
from melodia.jam.solo import MAX_GAP_TICKS, MAX_SOLO_NOTES, NO_METRE, Solo
from melodia.table import Ints

PASSAGES_PER_BATCH = 32
CHORDLESS_COPY_EVERY = 6  # solos: so that the network also plays where there is no band
_HINT_STEPS = np.float32(255)  # hints are kept as bytes, a quarter of the memory


class Recipe(NamedTuple):
    """How to train."""

    epochs: int
    learning_rate: float
    dropout: float
    weight_decay: float
    passage_notes: int = 48


FROM_NOTHING = Recipe(epochs=44, learning_rate=6e-3, dropout=0.33, weight_decay=0.3)
ONWARD = Recipe(epochs=30, learning_rate=6e-4, dropout=0.3, weight_decay=0)


def random_weights(seed: int = 0) -> Weights:
    """An untrained network."""
    random = np.random.default_rng(seed)
    weights = {
        name: random.normal(0, 0.7 / np.sqrt(shape[0]), shape).astype(np.float32)
        for name, shape in weight_shapes().items()
    }
    weights["cell_input"][-1, CELLS : 2 * CELLS] = 0.5  # start by forgetting little
    return weights


class Examples:
    """Every note of some solos, each with what the live memory held when it was played."""

    def __init__(self, solos: Sequence[Solo]) -> None:
        if not 1 <= (notes := sum(map(len, solos))) <= MAX_SOLO_NOTES:
            raise MelodiaError(f"training takes from 1 to {MAX_SOLO_NOTES:,} notes, not {notes:,}")
        copies = [
            replace(solo, chord=np.full(len(solo), NO_CHORD), beat=np.full(len(solo), NO_METRE))
            for solo in solos[CHORDLESS_COPY_EVERY - 1 :: CHORDLESS_COPY_EVERY]
            if solo.chord.any()
        ]
        notes += sum(map(len, copies))
        first = 0
        columns: list[NDArray[Any]] = []
        # Filled in place: joining the pieces afterwards would need twice the memory.
        for inputs, targets in (piece for solo in [*solos, *copies] for piece in _examples(solo)):
            parts: list[NDArray[Any]] = [*inputs, *targets]
            columns = columns or [np.empty((notes, *part.shape[1:]), part.dtype) for part in parts]
            for column, part in zip(columns, parts, strict=True):
                column[first : first + len(part)] = part
            first += len(targets.move)
        self._inputs = Inputs._make(columns[: len(Inputs._fields)])
        self._targets = Targets._make(columns[len(Inputs._fields) :])

    def __len__(self) -> int:
        return len(self._targets.move)

    def batch(self, rows: Ints) -> tuple[Inputs, Targets]:
        """The chosen rows."""
        inputs = Inputs._make(column[rows] for column in self._inputs)
        inputs = inputs._replace(
            move_hints=inputs.move_hints / _HINT_STEPS, gap_hints=inputs.gap_hints / _HINT_STEPS
        )
        return inputs, Targets._make(column[rows] for column in self._targets)


def _examples(solo: Solo) -> Iterator[tuple[Inputs, Targets]]:
    memory, next_gap = ContextMemory(), np.r_[solo.gap_ticks[1:], MAX_GAP_TICKS]
    held = np.minimum(solo.held_ticks, next_gap)
    for rows, moments in Moments.of(solo).in_pieces():
        pitch = solo.pitch[rows]
        inputs = Inputs.of(moments, memory.follow(moments, pitch))
        inputs = inputs._replace(
            move_hints=np.rint(inputs.move_hints * _HINT_STEPS).astype(np.uint8),
            gap_hints=np.rint(inputs.gap_hints * _HINT_STEPS).astype(np.uint8),
        )
        yield (
            inputs,
            Targets(chosen_inputs(moments, pitch), moments.move_to(pitch), next_gap[rows], held[rows]),
        )


def train(
    start: Weights,
    examples: Examples,
    recipe: Recipe,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Weights:
    """New weights, by AdamW with a short warm-up and a rate that then falls to zero."""
    random = np.random.default_rng(seed)
    weights = {name: layer.copy() for name, layer in start.items()}
    mean, square = ({name: np.zeros_like(layer) for name, layer in weights.items()} for _ in range(2))
    length = min(recipe.passage_notes, len(examples))
    passages = len(examples) // length
    batches = -(-passages // PASSAGES_PER_BATCH)
    steps, step = recipe.epochs * batches, 0
    for _ in range(recipe.epochs):
        offset = random.integers(len(examples) - passages * length + 1)
        for starts in np.array_split(random.permutation(passages) * length + offset, batches):
            inputs, targets = examples.batch((np.arange(length)[:, None] + starts).ravel())
            _, gradients = learn_from(weights, inputs, targets, len(starts), recipe.dropout, random)
            rate = recipe.learning_rate * min((step + 1) / (1 + steps / 30), 1 - step / steps)
            step += 1
            for name, gradient in gradients.items():
                mean[name] += 0.1 * (gradient - mean[name])
                square[name] += 0.01 * (gradient**2 + 1e-16 - square[name])
                spread = np.sqrt(square[name] / (1 - 0.99**step))
                weights[name] -= rate * (mean[name] / spread + recipe.weight_decay * weights[name])
            progress(step, steps)
    return weights
