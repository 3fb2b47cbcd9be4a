"""Gradient boosting of scikit-learn's trees, with random splits, into arrays that numpy can run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import ExtraTreeRegressor

from melodia.nets.player.trees import DEPTH, Trees
from melodia.table import Floats

TOTAL_RATE = 13.0  # the learning rate times the number of trees
MOST_RATE = 0.15
LEAST_LEAF_ROWS = 20
COLUMNS_PER_TREE = 80
MOST_SURPRISE = 1.3  # in standard deviations; a player's whims and slips of alignment weigh no more


def boost(
    table: NDArray[Any], wanted: Floats, count: int, rows_per_tree: int, random: np.random.Generator
) -> Trees:
    """`count` trees whose sum comes near `wanted`. Each sees a sample of the table's rows and columns."""
    splits = 2**DEPTH - 1
    trees = Trees(
        np.zeros((count, splits), np.int32), *(np.zeros((count, n), np.float32) for n in (splits, splits + 1))
    )
    columns = np.ascontiguousarray(table.T, np.float32)
    varied = np.flatnonzero((columns != columns[:, :1]).any(axis=1))
    if len(wanted) < 4 * LEAST_LEAF_ROWS or not len(varied):
        return trees
    left, limit, rate = wanted.copy(), MOST_SURPRISE * wanted.std(), min(TOTAL_RATE / count, MOST_RATE)
    for number in range(count):
        chosen = random.permutation(varied)[:COLUMNS_PER_TREE]
        rows = np.sort(random.permutation(len(left))[: min(rows_per_tree, len(left) // 2)])
        learner = ExtraTreeRegressor(
            max_depth=DEPTH, min_samples_leaf=LEAST_LEAF_ROWS, random_state=int(random.integers(2**31))
        )
        seen = columns[chosen]
        learner.fit(seen.take(rows, axis=1).T, left[rows].clip(-limit, limit), check_input=False)
        left -= rate * learner.predict(seen.T, check_input=False)
        tree, nodes = learner.tree_, np.zeros(1, np.intp)
        for level in range(DEPTH):
            place = slice(2**level - 1, 2 ** (level + 1) - 1)
            trees.column[number, place] = chosen[np.maximum(tree.feature[nodes], 0)]
            trees.threshold[number, place] = tree.threshold[nodes]
            children = np.column_stack([tree.children_left[nodes], tree.children_right[nodes]])
            nodes = np.where(
                children < 0, nodes[:, None], children
            ).ravel()  # an early leaf is its own children
        trees.leaf[number] = rate * tree.value[nodes, 0, 0]
    return trees
