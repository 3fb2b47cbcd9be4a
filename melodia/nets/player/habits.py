"""A player's habits: corrections to a net's prediction, by trees that see the score and the prediction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.analysis import Attributes
from melodia.nets.columns import Matrix
from melodia.nets.perceptron.rows import NONE, Rows, row_notes, rows_of
from melodia.nets.player.trees import Trees
from melodia.nets.prediction import Prediction
from melodia.nets.weights import Weights
from melodia.table import Floats

STEP_OUTPUTS = Prediction._fields[:3]
PEDAL_OUTPUTS = STEP_OUTPUTS[1:]


class Blend(NamedTuple):
    """How one output is made of the net's own and the trees' sum."""

    net: float = 1.0
    trees: float = 0.0
    offset: float = 0.0

    def mix(self, name: str, own: Floats, of_trees: Floats) -> Floats:
        """The corrected output."""
        mixed = self.net * own + self.trees * of_trees + self.offset
        return mixed.clip(0, 1) if name in PEDAL_OUTPUTS else mixed


def tables_of(
    attributes: Attributes, rows: Rows, names: Sequence[str], prediction: Prediction
) -> tuple[Matrix, Matrix]:
    """What the trees see of each step, and of each main note."""
    timeline, values = attributes.timeline, rows.inputs.select(names)
    of_steps, of_notes = np.column_stack(prediction[:3]), np.column_stack(prediction[3:])
    main = np.flatnonzero(row_notes(attributes) != NONE)[timeline.main_rows]
    steps = np.hstack([rows.step_means(values), of_steps], dtype=np.float32)
    notes = np.hstack([values[main], of_steps[timeline.first], of_notes], dtype=np.float32)
    return steps, notes


def habit_arrays(
    layer: int, trees: Mapping[str, Trees], blends: Mapping[str, Blend]
) -> dict[str, NDArray[Any]]:
    """One layer of habits as a model file stores it."""
    return {
        f"habits.{layer}.{name}.{part}": values
        for name in Prediction._fields
        for part, values in (*trees[name]._asdict().items(), ("blend", np.array(blends[name])))
    }


def with_habits(prediction: Prediction, net: Weights, attributes: Attributes) -> Prediction:
    """A prediction corrected once for each time that the net was adapted."""
    rows = rows_of(attributes)
    for layer, names in enumerate(net.metadata["habits"]):
        (steps, notes), outputs = tables_of(attributes, rows, names, prediction), []
        for name, own in prediction._asdict().items():
            *parts, blend = (
                net.arrays[f"habits.{layer}.{name}.{part}"] for part in (*Trees._fields, "blend")
            )
            of_trees = Trees(*parts).sum(steps if name in STEP_OUTPUTS else notes, np.arange(len(own)))
            outputs.append(Blend(*blend).mix(name, own, of_trees))
        prediction = Prediction(*outputs)
    return prediction
