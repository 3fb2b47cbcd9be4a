"""The weights of some rules as a ridge regression, and what a change to the rules would gain."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from melodia.fuzzy.base import Rule
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.tuning.lesson import Lesson
from melodia.rules.fitting import MOST_GAIN, PRIOR_SPREAD
from melodia.table import Floats

Column = NDArray[np.float32]
# Shares of the variation of the takes' mean, which is less than that of any one take.
WANTED_SPREAD = {"rubato": 1.0, "loudness": 0.8}
_STIFFNESS = 1 / PRIOR_SPREAD**2


def output_of(rule: Rule) -> str:
    """While they are tuned, rules have one effect each."""
    return rule.effects[0].term.variable


class Regression:
    """The rules that draw some curves. Each one's own weight is the prior that the takes must overcome.

    Gains and losses are in squared errors of one witness, so chance alone gains about 1.
    """

    def __init__(self, lesson: Lesson, measures: Sequence[str], outputs: Sequence[str]) -> None:
        self.lesson, self.measures, self.outputs = lesson, measures, outputs
        self.played = np.concatenate([lesson.measures[name].played for name in measures]).astype(np.float32)
        self.rules: list[Rule] = []
        self.boldness = 1.0  # how much more is played than least squares would
        self.columns = np.zeros((0, len(self.played)), np.float32)
        self._products = np.zeros((0, 0))
        self._solve()

    def values(self, rule: Rule, controller: Controller) -> Floats:
        """A rule's output at weight 1."""
        strength = controller.strength(rule, self.lesson.rows(output_of(rule)).inputs.__getitem__)
        return controller.response(rule._replace(weight=1), rule.effects[0], strength)

    def column(self, output: str, values: Floats) -> Column:
        """What an output's values do to the curves."""
        moves = [self.lesson.movement(measure, output, values) for measure in self.measures]
        return np.concatenate(moves, dtype=np.float32)

    def column_of(self, rule: Rule, controller: Controller) -> Column:
        """What a rule does to the curves at weight 1."""
        return self.column(output_of(rule), self.values(rule, controller))

    def add(self, rule: Rule, column: Column) -> None:
        """Take in one more rule."""
        self.rules.append(rule)
        self.columns, self._products = np.vstack([self.columns, column]), np.pad(self._products, (0, 1))
        self.change(len(self.rules) - 1, column)

    def change(self, index: int, column: Column) -> None:
        """Tell that a rule now does something else."""
        self.columns[index] = column
        self._products[index] = self._products[:, index] = self.columns @ column
        self._solve()

    def remove(self, index: int) -> None:
        """Leave a rule out."""
        del self.rules[index]
        self.columns = np.delete(self.columns, index, 0)
        self._products = np.delete(np.delete(self._products, index, 0), index, 1)
        self._solve()

    def embolden(self) -> None:
        """Least squares plays only what it can explain, which sounds timid: aim at the player's variation."""
        played = self.lesson.measures[self.measures[0]].played
        drawn = (self.played - self._residual)[: len(played)]
        spread = np.sqrt((drawn @ drawn + 1e-9) / (played @ played + 1e-9))
        self.boldness = float(np.clip(WANTED_SPREAD.get(self.measures[0], 0) / spread, 1, MOST_GAIN))
        self._solve()

    def gains_of_adding(self, columns: Column) -> Floats:
        """For each row of `columns`, the gain if a rule did that."""
        pull, size = self._unexplained(columns)
        return np.asarray(pull**2 / (size + _STIFFNESS * self.boldness**2))

    def gain_of_moving(self, change: Column) -> float:
        """The gain if the rules, at their `timid_weights`, moved the curves so, and were then refitted."""
        pull, size = self._unexplained(change[None])
        return float(2 * pull[0] - size[0])

    def losses_of_removing(self) -> Floats:
        """For each rule, the loss without it."""
        return np.asarray(self.timid_weights**2 / np.diag(self._inverse))

    def _unexplained(self, columns: Column) -> tuple[Floats, Floats]:
        """Each column's product with the residual, and the squared size of what the rules cannot do of it."""
        shared = (columns @ self.columns.T).astype(np.float64)
        size = np.einsum("ij,ij->i", columns, columns, dtype=np.float64)
        return columns @ self._residual, np.maximum(size - ((shared @ self._inverse) * shared).sum(axis=1), 0)

    def _solve(self) -> None:
        stiffness = _STIFFNESS * self.boldness**2
        # The closing ritardando is foreseen in full, so it is no timider than the player's.
        is_close = [any(each.term.variable == "ending" for each in rule.conditions) for rule in self.rules]
        boldness = np.where(is_close, 1, self.boldness)
        prior = np.array([rule.weight for rule in self.rules]) / boldness
        self._inverse = np.linalg.inv(self._products + stiffness * np.eye(len(self.rules)))
        self.timid_weights: Floats = self._inverse @ (self.columns @ self.played + stiffness * prior)
        self._residual = self.played - self.timid_weights.astype(np.float32) @ self.columns
        self.weights: Floats = boldness * self.timid_weights
