"""Training the perceptrons with scikit-learn.

A feedback net never hears its teacher's outputs. Before each round it plays every piece by itself. It then
learns from what it heard of its own playing, which is all that it will hear when it performs.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor

from melodia.nets.columns import Matrix
from melodia.nets.heads import HEADS
from melodia.nets.net import Net
from melodia.nets.perceptron.network import (
    CONTEXT_INPUTS,
    DESIGNS,
    OUTPUTS,
    Perceptron,
    context,
    linked,
)
from melodia.nets.prediction import Prediction
from melodia.table import Floats, Ints
from melodia.training.gains import MAX_GAINS, lively_gain
from melodia.training.patterns import TARGETS, Patterns

ROUNDS = 8
CHUNK_ROWS = 20_000  # drawn at a time from all pieces
AVERAGED_SHARE = 0.15  # the result is a running mean of the weights over about this share of the training
LEAST_LEARNT_ROWS = 50_000  # however few there are, the weights need this many steps to settle
NEVER_LOGIT = -10
IMPORTANCE = np.array([1.2, 0.6, 0.5, 1.2, 1, 0.8], np.float32)  # scales each output's error


class Recipe(NamedTuple):
    """How to learn from one kind of teacher."""

    layers: tuple[int, int]
    passes: int  # over the rows
    most_rows: int  # learnt from in all
    dropout: float  # the share of inputs that is hidden
    decay: float  # of the weights, for each million rows


RECIPES = {
    "takes": Recipe((192, 96), 20, 4_000_000, 0.08, 1.0),
    "rules": Recipe((192, 96), 200, 3_000_000, 0.0, 0.5),
}


class Trained(NamedTuple):
    """A net, and its mean correlation with each target on the held-out patterns; NaN if they do not tell."""

    net: Net
    agreement: dict[str, float]


class _Pupil:
    """One piece, and what the perceptron in training hears and plays in it."""

    def __init__(self, patterns: Patterns, context_columns: Sequence[int] | None) -> None:
        self.patterns, self.links = patterns, patterns.rows.links()
        self.inputs = [patterns.rows.inputs.values]
        self.before = None if context_columns is None else self.links.before
        if context_columns:
            self.inputs.append(context(self.inputs[0], context_columns, self.links))
        self.usable = np.flatnonzero(patterns.weight > 0)
        self.outputs = np.zeros((len(patterns.weight), OUTPUTS), np.float32)

    def play(self, perceptron: Perceptron) -> None:
        inputs = [block.astype(np.float32) for block in self.inputs]
        self.outputs = perceptron.run(inputs, self.patterns.rows.step, self.before)[1]

    def known(self, column: int) -> tuple[Floats, Floats]:
        """One output and its target, where that is known."""
        is_known = np.isfinite(self.patterns.targets[:, column])
        return self.outputs[is_known, column].astype(float), self.patterns.targets[is_known, column].astype(
            float
        )

    def heard(self, rows: Ints) -> Matrix:
        feedback = [] if self.before is None else [linked(self.outputs, self.before[rows])]
        return np.hstack([block[rows] for block in self.inputs] + feedback, dtype=np.float32)


def train_perceptrons(
    architecture: str,
    taught: Sequence[Patterns],
    held_out: Sequence[Patterns],
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Trained:
    """A net learnt from patterns that share their teacher and inputs. Those `held_out` set its gains."""
    design, teacher, names = DESIGNS[architecture], taught[0].teacher, taught[0].rows.inputs.names
    context_names = [name for name in CONTEXT_INPUTS if name in names and design.is_ecological]
    columns = [names.index(name) for name in context_names] if design.is_ecological else None
    pupils, judges = ([_Pupil(each, columns) for each in group] for group in (taught, held_out))
    known = np.ma.masked_invalid(np.concatenate([each.targets for each in taught]))
    mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0) / IMPORTANCE
    random = np.random.default_rng(seed)
    arrays: dict[str, Matrix] = {}
    for number, role in enumerate(design.roles):
        for pupil in pupils + judges if number else ():
            pupil.inputs.append(linked(pupil.outputs, pupil.links.after))
        for done, perceptron in enumerate(_rounds(pupils, mean, spread, RECIPES[teacher], random), 1):
            for pupil in pupils:
                pupil.play(perceptron)
            if progress:
                progress(number * ROUNDS + done, len(design.roles) * ROUNDS)
        for judge in judges:
            judge.play(perceptron)
        arrays |= {f"{role}.{name}": values for name, values in perceptron._asdict().items()}
    arrays |= _heads(perceptron, mean, spread, pupils, judges)
    net = Net(architecture, {"teacher": teacher, "inputs": list(names), "context": context_names}, arrays)
    return Trained(net, {name: _agreement(judges, column) for column, name in enumerate(TARGETS[teacher])})


def _rounds(
    pupils: Sequence[_Pupil], mean: Floats, spread: Floats, recipe: Recipe, random: np.random.Generator
) -> Iterator[Perceptron]:
    """The perceptron after each round."""
    sizes = np.array([len(pupil.usable) for pupil in pupils])
    round_rows = min(max(recipe.passes * int(sizes.sum()), LEAST_LEARNT_ROWS), recipe.most_rows) / ROUNDS
    chunks = int(np.ceil(round_rows / CHUNK_ROWS))
    chunk_rows = int(np.ceil(round_rows / chunks))
    usual = sum(pupil.heard(pupil.usable).sum(axis=0, dtype=float) for pupil in pupils)
    usual = np.asarray(usual / sizes.sum(), np.float32)
    ever_varies = np.zeros(len(usual), bool)
    learner = MLPRegressor(
        hidden_layer_sizes=recipe.layers, alpha=0, shuffle=False, random_state=int(random.integers(2**31))
    )
    average: list[Matrix] = []
    for number in range(ROUNDS):
        learner.set_params(batch_size=min(256 if number < ROUNDS / 2 else 512, chunk_rows))
        for _ in range(chunks):
            inputs, wanted, weight, played = _draw(
                pupils, random.multinomial(chunk_rows, sizes / sizes.sum()), random
            )
            inputs -= usual
            ever_varies |= np.abs(inputs).max(axis=0) > 1e-4
            if recipe.dropout:
                inputs *= random.integers(0, 256, inputs.shape, np.uint8) >= 256 * recipe.dropout
                inputs /= 1 - recipe.dropout
            # An unknown target is what the net played there, so that it teaches nothing.
            wanted = np.where(np.isnan(wanted), played, (wanted - mean) / np.maximum(spread, 1e-9))
            _learn(learner, inputs, wanted.astype(np.float32), weight.astype(np.float32))
            for layer in learner.coefs_:
                layer *= 1 - recipe.decay * chunk_rows / 1e6
            now = [each for layer in zip(learner.coefs_, learner.intercepts_, strict=True) for each in layer]
            share = min(1 / (AVERAGED_SHARE * (number + 1) * chunks), 1)
            average = [old + share * (new - old) for old, new in zip(average or now, now, strict=True)]
        first_weight = average[0] * ever_varies[:, None]  # the others are still as random as they began
        yield Perceptron(first_weight, average[1] - usual @ first_weight, *average[2:])


def _draw(pupils: Sequence[_Pupil], counts: Ints, random: np.random.Generator) -> list[Matrix]:
    """Inputs, targets, weights and the net's last outputs for so many rows of each piece, shuffled."""
    drawn = []
    for pupil, count in zip(pupils, counts, strict=True):
        if count:
            rows, patterns = pupil.usable[random.integers(len(pupil.usable), size=count)], pupil.patterns
            drawn.append(
                (pupil.heard(rows), patterns.targets[rows], patterns.weight[rows], pupil.outputs[rows])
            )
    order = random.permutation(counts.sum())
    return [np.concatenate(blocks)[order] for blocks in zip(*drawn, strict=True)]


def _learn(learner: MLPRegressor, inputs: Matrix, wanted: Matrix, weight: Matrix) -> None:
    with warnings.catch_warnings():
        # scikit-learn swallows Ctrl-C with a warning, and would let training go on.
        warnings.filterwarnings("error", "Training interrupted", UserWarning)
        try:
            learner.partial_fit(inputs, wanted, sample_weight=weight)
        except UserWarning:
            raise KeyboardInterrupt from None


def _heads(
    perceptron: Perceptron, mean: Floats, spread: Floats, pupils: Sequence[_Pupil], judges: Sequence[_Pupil]
) -> dict[str, Matrix]:
    """The perceptron's outputs in the teacher's units, with lively gains and the pedal as odds."""
    scale, offset = spread.copy(), mean.copy()
    for column, name in enumerate(Prediction._fields):
        if name not in MAX_GAINS:
            played, wanted = zip(*(pupil.known(column) for pupil in pupils), strict=True)
            scale[column], offset[column] = _odds(np.concatenate(played), np.concatenate(wanted))
        elif pupils[0].patterns.teacher == "takes":
            known = [judge.known(column) for judge in judges]
            scale[column] *= lively_gain(name, [spread[column] * a for a, _ in known], [b for _, b in known])
    parts = {"weight": perceptron.out_weight * scale, "bias": perceptron.out_bias * scale + offset}
    return {
        f"{head}.{part}": half.astype(np.float32)
        for part, values in parts.items()
        for head, half in zip(HEADS, np.split(values, 2, axis=-1), strict=True)
    }


def _odds(played: Floats, shares: Floats) -> tuple[float, float]:
    """The slope and offset that turn an output into the logit of a share from 0 to 1."""
    if not shares.any():
        return 0, NEVER_LOGIT
    stride = len(shares) // CHUNK_ROWS + 1
    played, shares = np.append(played[::stride], 0), np.append(shares[::stride].clip(0, 1), 0.5)
    fitted = LogisticRegression().fit(
        np.tile(played, 2)[:, None], np.repeat([1, 0], len(played)), np.append(shares, 1 - shares)
    )
    return fitted.coef_.item(), fitted.intercept_.item()


def _agreement(judges: Sequence[_Pupil], column: int) -> float:
    pairs = [judge.known(column) for judge in judges]
    found = [np.corrcoef(a, b)[0, 1] for a, b in pairs if len(a) > 2 and min(np.ptp(a), np.ptp(b)) > 0]
    return float(np.mean(found)) if found else np.nan
