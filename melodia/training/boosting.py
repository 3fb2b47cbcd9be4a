"""Gradient boosting of scikit-learn's trees, with random splits, into arrays that numpy can run."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from melodia.nets.columns import Matrix
from melodia.nets.player.trees import DEPTH, Trees
from melodia.table import Floats, Ints

TOTAL_RATE = 13.0  # the learning rate times the number of trees
MOST_RATE = 0.2
LEAST_LEAF_ROWS = 20
COLUMNS_PER_TREE = 32
MOST_SURPRISE = 1.3  # in standard deviations; a player's whims and slips of alignment weigh no more


def boost(
    columns: Matrix, wanted: Floats, taught: Ints, count: int, rows_per_tree: int, random: np.random.Generator
) -> Trees:
    """`count` trees whose sum comes near `wanted`, less its mean, in the `taught` rows of a transposed table.

    Each tree sees a sample of the rows and of the columns. Few columns bear on any one habit, so each is
    drawn as often as it has been of use.
    """
    trees = Trees.empty(count)
    varied = np.flatnonzero((columns != columns[:, :1]).any(axis=1))
    if len(taught) < 4 * LEAST_LEAF_ROWS or not len(varied):
        return trees
    left, limit = wanted - wanted[taught].mean(), MOST_SURPRISE * wanted[taught].std()
    rate, sample_rows = min(TOTAL_RATE / count, MOST_RATE), min(rows_per_tree, len(taught) // 2)
    use, tries = np.full(len(columns), 1 / COLUMNS_PER_TREE), np.ones(len(columns))
    learner = ExtraTreeRegressor(
        max_depth=DEPTH,
        min_samples_leaf=LEAST_LEAF_ROWS,
        random_state=np.random.RandomState(random.integers(2**31)),
    )
    for number in range(count):
        odds = (use / tries)[varied]
        chosen = random.choice(varied, min(COLUMNS_PER_TREE, len(varied)), False, odds / odds.sum())
        rows, seen = np.sort(random.choice(taught, sample_rows, False)), columns[chosen]
        with config_context(skip_parameter_validation=True):
            learner.fit(seen.take(rows, axis=1).T, left[rows].clip(-limit, limit), check_input=False)
        left -= rate * learner.predict(seen.T, check_input=False)
        use[chosen] += learner.feature_importances_.clip(0)
        tries[chosen] += 1
        feature, trees.threshold[number], leaf = _filled_out(learner.tree_)
        trees.column[number], trees.leaf[number] = chosen[feature], rate * leaf
    return trees


def _filled_out(tree: Any) -> tuple[Ints, Floats, Floats]:
    """The columns, thresholds and leaves of a scikit-learn tree, level by level down to DEPTH."""
    children = np.column_stack([tree.children_left, tree.children_right])
    children = np.where(children < 0, np.arange(len(children))[:, None], children)  # a leaf leads to itself
    levels = [np.zeros(1, np.intp)]
    for _ in range(DEPTH):
        levels.append(children[levels[-1]].ravel())
    splits = np.concatenate(levels[:-1])
    return np.maximum(tree.feature[splits], 0), tree.threshold[splits], tree.value[levels[-1], 0, 0]
