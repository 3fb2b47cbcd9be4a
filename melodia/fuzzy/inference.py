"""Fuzzy inference on whole columns, through the curves that scikit-fuzzy gave."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from melodia.fuzzy.base import CONDITION_HEDGES, Condition, Effect, Rule, RuleBase, Term
from melodia.fuzzy.cache import curves_of
from melodia.table import Floats

Inputs = Callable[[str], Floats]  # a variable's column, with NaN where it has no value


class Controller(NamedTuple):
    """A rule base that is ready to run. Each rule is a Mamdani controller, and their outputs add."""

    base: RuleBase
    curves: Mapping[Term, Floats]

    @classmethod
    def of(cls, base: RuleBase) -> "Controller":
        """The controller of a base with at least one rule."""
        inputs, outputs = (
            sorted({base.shapes[term] for term in terms}) for terms in (base.input_terms, base.output_terms)
        )
        curves = curves_of(inputs, outputs)
        memberships = dict(zip(inputs, curves, strict=False))
        responses = dict(zip(outputs, curves[len(inputs) :], strict=True))
        return cls(
            base,
            {term: memberships[base.shapes[term]] for term in base.input_terms}
            | {term: responses[base.shapes[term]] for term in base.output_terms},
        )

    def truth(self, condition: Condition, inputs: Inputs) -> Floats:
        """How far a condition holds in each row, from 0 to 1. A missing value belongs to no word."""
        values, memberships = self.curves[condition.term]
        truth: Floats = np.fmax(np.interp(inputs(condition.term.variable), values, memberships), 0)
        if condition.hedge:
            truth **= CONDITION_HEDGES[condition.hedge]
        return 1 - truth if condition.is_negated else truth

    def strength(self, rule: Rule, inputs: Inputs) -> Floats:
        """How far a rule holds in each row: `and` takes the least and `or` the most."""
        cases = (reduce(np.minimum, (self.truth(each, inputs) for each in case)) for case in rule.cases)
        return reduce(np.maximum, cases)

    def response(self, rule: Rule, effect: Effect, strength: Floats) -> Floats:
        """What one effect of a rule adds to its output."""
        strengths, outputs = self.curves[effect.term]
        return np.asarray(np.interp(strength, strengths, rule.weight_of(effect) * outputs))

    def outputs(self, inputs: Inputs) -> dict[str, Floats]:
        """Each output that a rule names, summed over the rules."""
        totals: dict[str, Floats] = {}
        for rule in self.base.rules:
            strength = self.strength(rule, inputs)
            for effect in rule.effects:
                name = effect.term.variable
                totals[name] = totals.get(name, 0) + self.response(rule, effect, strength)
        return totals
