"""Learning a player's habits on top of a net.

Trees learn what the net gets wrong about the takes. How far they are trusted is judged on music that they
have not seen: a few takes move the net a little, many move it far, and useless ones leave it alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.analysis import Attributes
from melodia.errors import MelodiaError
from melodia.nets.net import MAX_ADAPTATIONS, Net
from melodia.nets.perceptron.rows import rows_of
from melodia.nets.player.habits import PEDAL_OUTPUTS, STEP_OUTPUTS, Blend, habit_arrays, tables_of
from melodia.nets.player.trees import Trees
from melodia.nets.prediction import Prediction, deviations_of
from melodia.rendering import render
from melodia.table import Floats, Ints
from melodia.takes import Comparison, Piece, compare, summarise, work_name
from melodia.training.boosting import boost
from melodia.training.folds import LEAST_WORKS, step_folds
from melodia.training.gains import TIMING_OUTPUTS, lively_gain
from melodia.training.patterns import take_outputs

FOLDS = 3
NET_SHARE = 0.8  # the trees learn what is left after this much of the net, whose outputs are scaled up
TREES = {"log_stretch": 160, "level_db": 110, "log_articulation": 80, "shift_ms": 80}
PEDAL_TREES = 30
ROWS_PER_TREE, TRIAL_ROWS_PER_TREE = 6000, 3000  # a trial is a fit that leaves a fold out
MOST_ROWS = 60_000
TRUSTS = (0, 0.25, 0.5, 0.75, 1)
MOST_RUBATO_SPREAD = 0.95
DOUBT_ROWS = 100  # the evidence at which a player's mean is believed by half


class Adapted(NamedTuple):
    """A net for the player, and figures on music that was held out of the fit that played it."""

    net: Net  # the net that it started from, if that could not be bettered
    before: Comparison
    after: Comparison


class _Evidence(NamedTuple):
    """What one piece says about one output, for each step or main note."""

    table: NDArray[np.float16]
    own: Floats  # the net's output
    wanted: Floats  # NaN is unknown
    fold: Ints


def adapt(
    base: Net, pieces: Sequence[Piece], seed: int = 0, progress: Callable[[int, int], None] | None = None
) -> Adapted:
    """Adapt a net that was trained on takes to those of another player."""
    require_adaptable(base)
    analysed = [Attributes(piece.score) for piece in pieces]
    predictions = [base.predict(attributes) for attributes in analysed]
    names, evidence = _gather(pieces, analysed, predictions)
    random, fits = np.random.default_rng(seed), {}
    unseen = {name: [np.zeros(len(each.own)) for each in evidence[name]] for name in evidence}
    for number, name in enumerate(evidence):
        for fold, trees in enumerate(_fits(name, evidence[name], random)):
            fits[name] = trees
            for each, sums in zip(evidence[name], unseen[name], strict=True):
                held = np.flatnonzero(each.fold == fold)
                sums[held] = trees.sum(each.table, held)
            if progress:
                progress(number * (FOLDS + 1) + fold + 1, len(evidence) * (FOLDS + 1))
    # A passage is easier to foresee from the rest of its piece than another piece would be.
    trusts = np.array(TRUSTS) * min(len({work_name(piece.name) for piece in pieces}) / LEAST_WORKS + 0.1, 1)
    blends = {name: _blend(name, evidence[name], unseen[name], trusts) for name in evidence}
    before = summarise(list(map(_judge, pieces, analysed, predictions)))
    after = summarise(list(map(_judge, pieces, analysed, _mixed(predictions, unseen, blends))))
    # Much of a single step's stretch is chance, so the gain that suits steps can be too much for beats.
    if (excess := after.spread["rubato"] / MOST_RUBATO_SPREAD) > 1:
        blends |= {name: Blend(*(np.array(blends[name]) / excess)) for name in TIMING_OUTPUTS}
        after = summarise(list(map(_judge, pieces, analysed, _mixed(predictions, unseen, blends))))
    if not after.mean_r > before.mean_r:
        return Adapted(base, before, before)
    habits = base.metadata.get("habits", [])
    metadata = base.metadata | {"habits": [*habits, list(names)]}
    return Adapted(
        replace(base, metadata=metadata, arrays=base.arrays | habit_arrays(len(habits), fits, blends)),
        before,
        after,
    )


def require_adaptable(base: Net, name: str = "the net") -> None:
    """Raise, under `name`, for a net that `adapt` cannot start from."""
    if base.is_taught_by_rules:
        raise MelodiaError(f"{name}: was taught by the rules, so it cannot be adapted; try melodia fit-rules")
    if len(base.metadata.get("habits", [])) >= MAX_ADAPTATIONS:
        raise MelodiaError(
            f"{name}: was adapted {MAX_ADAPTATIONS} times, which is the limit; adapt afresh to all the takes"
        )


def _gather(
    pieces: Sequence[Piece], analysed: Sequence[Attributes], predictions: Sequence[Prediction]
) -> tuple[Sequence[str], dict[str, list[_Evidence]]]:
    """The names of the inputs, and for each output the evidence of each piece."""
    played = [take_outputs(piece) for piece in pieces]
    tunes = [
        np.where(np.isnan(each.log_stretch), -1, attributes.timeline.top_pitch)
        for each, attributes in zip(played, analysed, strict=True)
    ]
    folds = step_folds([piece.name for piece in pieces], tunes, FOLDS)
    evidence: dict[str, list[_Evidence]] = {name: [] for name in Prediction._fields}
    for attributes, prediction, outputs, fold in zip(analysed, predictions, played, folds, strict=True):
        rows, timeline = rows_of(attributes), attributes.timeline
        steps, notes = (
            table.astype(np.float16) for table in tables_of(attributes, rows, rows.inputs.names, prediction)
        )
        for name, own, wanted in zip(evidence, prediction, outputs, strict=True):
            evidence[name].append(
                _Evidence(steps, own, wanted, fold)
                if name in STEP_OUTPUTS
                else _Evidence(notes, own, wanted[timeline.main_rows], fold[timeline.first])
            )
    return rows.inputs.names, evidence


def _fits(name: str, evidence: Sequence[_Evidence], random: np.random.Generator) -> Iterator[Trees]:
    """Trees that leave out each fold in turn, and last the trees that leave out nothing."""
    share, sampled = MOST_ROWS / sum(len(each.own) for each in evidence), []
    for table, own, wanted, fold in evidence:
        rows = np.flatnonzero(np.isfinite(wanted) & (random.random(len(own)) < share))
        seen = table[rows]
        # The length of a step depends on the chord that ends it as much as on its own.
        if name in STEP_OUTPUTS:
            seen = np.hstack([seen, table.take(rows + 1, axis=0, mode="clip")])
        sampled.append((seen, (wanted - _net_share(name) * own)[rows], fold[rows]))
    table, surprise, fold = map(np.concatenate, zip(*sampled, strict=True))
    columns, count = np.ascontiguousarray(table.T, np.float32), TREES.get(name, PEDAL_TREES)
    for left_out in range(FOLDS + 1):
        rows_per_tree = TRIAL_ROWS_PER_TREE if left_out < FOLDS else ROWS_PER_TREE
        yield boost(columns, surprise, np.flatnonzero(fold != left_out), count, rows_per_tree, random)


def _net_share(name: str) -> float:
    return 1.0 if name in PEDAL_OUTPUTS else NET_SHARE


def _blend(name: str, evidence: Sequence[_Evidence], unseen: Sequence[Floats], trusts: Floats) -> Blend:
    """The trust in the trees that does best on unseen music, and the gain and mean that suit the player."""
    known = [
        np.array([each.own, sums, each.wanted])[:, np.isfinite(each.wanted)]
        for each, sums in zip(evidence, unseen, strict=True)
    ]
    known = [each for each in known if each.shape[1] > 1]
    if not known:
        return Blend()
    weights = [np.array([_net_share(name), trust]) for trust in trusts]
    products = [each.shape[1] * np.cov(each) for each in known]

    def agreement(weight: Floats) -> float:
        """Each piece's correlation with the takes, times its size."""
        return sum(
            len(piece[0])
            * (weight @ each[:2, 2])
            / np.sqrt(weight @ each[:2, :2] @ weight * each[2, 2] + 1e-12)
            for piece, each in zip(known, products, strict=True)
        )

    weight = max(weights, key=agreement)
    if name not in PEDAL_OUTPUTS:
        weight = weight * lively_gain(
            name, [weight @ each[:2] for each in known], [each[2] for each in known]
        )
    joined = np.hstack(known)
    own, of_trees, wanted = joined.mean(axis=1)
    mean = own + (wanted - own) * joined.shape[1] / (joined.shape[1] + DOUBT_ROWS)
    return Blend(weight[0], weight[1], mean - weight @ [own, of_trees])


def _mixed(
    predictions: Sequence[Prediction], sums: dict[str, list[Floats]], blends: dict[str, Blend]
) -> list[Prediction]:
    return [
        Prediction(*(blends[name].mix(name, own, sums[name][number]) for name, own in each._asdict().items()))
        for number, each in enumerate(predictions)
    ]


def _judge(piece: Piece, attributes: Attributes, prediction: Prediction) -> Comparison:
    return compare(render(piece.score, deviations_of(prediction, attributes)), piece)
