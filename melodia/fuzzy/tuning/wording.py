"""From fitted weights back to sentences that read well, each under a fitting heading."""

from collections.abc import Sequence

import numpy as np

from melodia.fuzzy.base import MAX_WEIGHT, Effect, Rule, RuleBase, Term
from melodia.fuzzy.performer import OUTPUTS
from melodia.fuzzy.tuning.regression import output_of

NEW_GROUP = "learned"


def worded(rule: Rule, weight: float, base: RuleBase) -> Rule:
    """The rule at a weight. A negative one becomes the opposite word, where the base has its mirror image."""
    term = rule.effects[0].term
    if weight < 0 and (opposite := _opposite(term, base)):
        term, weight = opposite, -weight
    weight = float(np.clip(weight, -MAX_WEIGHT, MAX_WEIGHT))
    return rule._replace(effects=(Effect(term),), weight=round(float(f"{weight:.2g}"), 2))


def under_headings(rules: Sequence[Rule], known: Sequence[Rule]) -> tuple[Rule, ...]:
    """The rules in the order of the known headings. A new one joins the known rule that is most like it."""
    old = {(rule.cases, output_of(rule)) for rule in known}
    placed = [
        rule if (rule.cases, output_of(rule)) in old else rule._replace(group=_heading(rule, known))
        for rule in rules
    ]
    order = list(dict.fromkeys([*(rule.group for rule in known), NEW_GROUP]))
    return tuple(
        sorted(placed, key=lambda rule: (order.index(rule.group), list(OUTPUTS).index(output_of(rule))))
    )


def _opposite(term: Term, base: RuleBase) -> Term | None:
    kind, numbers = base.shapes[term]
    mirrored = (-numbers[0], numbers[1]) if kind == "bell" else tuple(-number for number in numbers[::-1])
    mirrors = (each for each, shape in base.shapes.items() if shape == (kind, mirrored))
    return next((each for each in mirrors if each.variable == term.variable), None)


def _heading(rule: Rule, known: Sequence[Rule]) -> str:
    variables = {each.term.variable for each in rule.conditions}
    kin = [
        other
        for other in known
        if other.weight and output_of(other) == output_of(rule)
        if {each.term.variable for each in other.conditions} <= variables
    ]
    return max(kin, key=lambda other: len(other.cases[0])).group if kin else NEW_GROUP
