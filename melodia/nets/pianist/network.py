"""The default performer on numpy."""

from collections.abc import Iterator

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Matrix
from melodia.nets.heads import States
from melodia.nets.pianist.lstm import lstm
from melodia.nets.pianist.view import view_of
from melodia.nets.pianist.wiring import hidden_layers
from melodia.nets.weights import Weights
from melodia.table import Floats, Ints

BLOCK_STEPS, MARGIN_STEPS = 2048, 48  # a long score is played in blocks, to bound the memory


def states(net: Weights, attributes: Attributes) -> States:
    """What the net has understood of each step and main note."""
    return States(*map(np.concatenate, zip(*_blocks(net, attributes), strict=True)))


def _blocks(net: Weights, attributes: Attributes) -> Iterator[States]:
    """The states block by block. The inputs are freed before these are joined."""
    view = view_of(attributes, net.metadata["note_inputs"], net.metadata["step_inputs"])
    layers = _Layers(net.arrays)
    for first in range(0, len(view.steps), BLOCK_STEPS):
        margin = min(first, MARGIN_STEPS)
        block = view.crop(first - margin, min(first + BLOCK_STEPS + MARGIN_STEPS, len(view.steps)))
        of_steps, of_notes = hidden_layers(layers, block)
        stop = margin + BLOCK_STEPS
        yield States(of_steps[margin:stop], of_notes[block.notes_in(margin, stop)])


class _Layers:
    """The wiring's operations, in place where they can be."""

    def __init__(self, arrays: dict[str, Matrix]) -> None:
        self.arrays = arrays

    def linear(self, name: str, *inputs: Matrix) -> Matrix:
        edges = np.cumsum([each.shape[-1] for each in inputs[:-1]], dtype=np.int64)
        weights = np.split(self.arrays[f"{name}.weight"], edges)
        outputs: Matrix = inputs[0] @ weights[0]
        for each, weight in zip(inputs[1:], weights[1:], strict=True):
            outputs += each @ weight
        outputs += self.arrays[f"{name}.bias"]
        return outputs

    def rectified(self, values: Matrix) -> Matrix:
        return np.maximum(values, 0, out=values)

    def lstm(self, inputs: Matrix) -> Matrix:
        return lstm(inputs, *(self.arrays[f"lstm.{part}"] for part in ("weight", "state_weight", "bias")))

    def pick(self, values: Matrix, rows: Ints) -> Matrix:
        return values.take(rows, axis=0)

    def weighted(self, values: Matrix, weights: Floats) -> Matrix:
        values *= weights[:, None].astype(np.float32)
        return values

    def sums(self, values: Matrix, first: Ints, stop: Ints) -> Matrix:
        totals = np.zeros((len(first), values.shape[1]), np.float32)
        chords = np.arange(len(first))
        for place in range(int((stop - first).max())):  # chords are small, so this beats a running sum
            chords = chords[first[chords] + place < stop[chords]]
            totals[chords] += values[first[chords] + place]
        return totals

    def thinned(self, values: Matrix, *, by_passage: bool = False) -> Matrix:
        return values
