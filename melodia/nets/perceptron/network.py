"""The perceptrons, run on numpy. `melodia.training` fits their layers with scikit-learn.

A perceptron's own outputs, in standard deviations, are what it hears fed back. The heads `step_out` and
`note_out` read the same hidden layer, in the units of a Prediction and with the gains applied.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Matrix
from melodia.nets.heads import States
from melodia.nets.note_inputs import CLASSIC_INPUTS
from melodia.nets.perceptron.rows import NONE, Links, row_notes, rows_of
from melodia.nets.weights import Weights
from melodia.runs import run_starts
from melodia.table import Ints

CONTEXT_INPUTS = (
    *CLASSIC_INPUTS,
    "is_melody",
    "is_chord_tone",
    "hand_chord_size",
    "on_beat",
    "written_level",
)
OUTPUTS = 6
FEEDBACK = 2 * OUTPUTS  # from the note before in the voice, and from the step before
MAX_FEEDBACK = 4.0  # bounds the loop, whatever the weights
LANE_STEPS = 64


class Design(NamedTuple):
    """What sets an architecture apart."""

    is_ecological: bool  # hears its last outputs, and sees the next two notes
    roles: tuple[str, ...]  # its perceptrons; each hears what the one before expects of the next note


DESIGNS = {
    "feed-forward": Design(False, ("player",)),
    "ecological": Design(True, ("player",)),
    "ecological-predictive": Design(True, ("predictor", "player")),
}


class Perceptron(NamedTuple):
    """Two rectified hidden layers and a linear one. Feedback, if any, enters by the last inputs."""

    first_weight: Matrix
    first_bias: Matrix
    second_weight: Matrix
    second_bias: Matrix
    out_weight: Matrix
    out_bias: Matrix

    @classmethod
    def stored(cls, arrays: Mapping[str, Matrix], role: str) -> "Perceptron":
        """One of a model file's perceptrons."""
        return cls(*(arrays[f"{role}.{name}"] for name in cls._fields))

    def run(self, inputs: Sequence[Matrix], step: Ints, before: Ints | None) -> tuple[Matrix, Matrix]:
        """The last hidden layer and the outputs, for blocks of inputs that stand side by side.

        With links to the rows `before`, the outputs are fed back. The score is then cut into lanes that run
        at once, and twice over, so that each lane starts from what the one before it ended with.
        """
        drive, first = np.tile(self.first_bias, (len(step), 1)), 0
        for block in inputs:
            drive += block @ self.first_weight[first : first + block.shape[1]]
            first += block.shape[1]
        if before is None:
            return self._finish(drive)
        hidden = np.empty((len(step), len(self.second_bias)), np.float32)
        outputs = np.zeros((len(step) + 1, OUTPUTS), np.float32)  # the last row is what NONE links to
        order = np.argsort(step % LANE_STEPS, kind="stable")
        turns = np.split(order, np.flatnonzero(run_starts(step[order] % LANE_STEPS))[1:])
        for rows in turns * 2:
            heard = outputs[before[rows]].reshape(-1, FEEDBACK).clip(-MAX_FEEDBACK, MAX_FEEDBACK)
            hidden[rows], outputs[rows] = self._finish(drive[rows] + heard @ self.first_weight[first:])
        return hidden, outputs[:-1]

    def _finish(self, drive: Matrix) -> tuple[Matrix, Matrix]:
        hidden = np.maximum(drive, 0, out=drive) @ self.second_weight
        hidden += self.second_bias
        return np.maximum(hidden, 0, out=hidden), hidden @ self.out_weight + self.out_bias


def linked(values: Matrix, links: Ints) -> Matrix:
    """The values of each row's linked rows, side by side, as a perceptron hears them."""
    heard = values[links].clip(-MAX_FEEDBACK, MAX_FEEDBACK)
    heard[links == NONE] = 0
    return heard.reshape(len(links), -1)


def context(values: Matrix, columns: Sequence[int], links: Links) -> Matrix:
    """Some inputs of the next two notes in each row's voice."""
    following = links.after[:, 0]
    second = np.where(following == NONE, NONE, following[following])
    return linked(values[:, list(columns)], np.column_stack([following, second]))


def row_states(net: Weights, attributes: Attributes) -> States:
    """The player's last hidden layer: its mean over each step, and its value for every note of the score."""
    design, rows, names = DESIGNS[net.architecture], rows_of(attributes), net.metadata["inputs"]
    inputs, links = [rows.inputs.select(names)], rows.links()
    if design.is_ecological:
        inputs.append(context(inputs[0], [names.index(name) for name in net.metadata["context"]], links))
    expected: list[Matrix] = []
    for role in design.roles:
        before = links.before if design.is_ecological else None
        hidden, outputs = Perceptron.stored(net.arrays, role).run(inputs + expected, rows.step, before)
        expected = [linked(outputs, links.after)]
    return States(rows.step_means(hidden), hidden[row_notes(attributes) != NONE])


def states(net: Weights, attributes: Attributes) -> States:
    """What the net has understood of each step and main note."""
    steps, notes = row_states(net, attributes)
    return States(steps, notes[attributes.timeline.main_rows])
