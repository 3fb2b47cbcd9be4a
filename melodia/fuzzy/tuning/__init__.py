"""Neuro-fuzzy learning: a rule base's weights, membership functions and rules, tuned to a player's takes."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from melodia.errors import MelodiaError
from melodia.fuzzy.base import Effect, Rule, RuleBase
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.performer import OUTPUTS, RESTATED_BASE, load_rule_base, usual_words
from melodia.fuzzy.surfaces import membership_curve, response_curve
from melodia.fuzzy.tuning.lesson import Lesson
from melodia.fuzzy.tuning.memberships import tune_words
from melodia.fuzzy.tuning.proposing import add_rules
from melodia.fuzzy.tuning.regression import Regression, output_of
from melodia.fuzzy.tuning.wording import under_headings, worded
from melodia.takes import Piece

MOST_RULES = 100
ROUNDS = 10
ROUNDS_PER_SWEEP = 3  # of the membership functions
LEAST_WEIGHT = 0.02
LEAST_EVIDENCE = 0.05  # a rule that moves the curves less than this was never put to the test

# Which outputs draw which curves. The first curve sets the boldness.
_REGRESSIONS = (
    (("rubato", "timing"), ("timing", "onset")),
    (("loudness",), ("loudness",)),
    (("articulation",), ("articulation",)),
)


def tune_rule_base(
    pieces: Sequence[Piece],
    start: RuleBase | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    rounds: int = ROUNDS,
) -> RuleBase:
    """A base that plays like the takes, and stays near `start` (the kth base) where they say little.

    Rules that are off, that speak of chance, or that never act in these pieces stay as they are. With no
    `rounds`, only the weights change.
    """
    if not pieces:
        raise MelodiaError("there are no takes to tune fuzzy rules to")
    start = start or load_rule_base(RESTATED_BASE)
    known = [
        rule._replace(effects=(Effect(effect.term),), weight=rule.weight_of(effect))
        for rule in start.rules
        for effect in rule.effects
    ]
    ticks = count(1)

    def tick() -> None:
        if progress:
            progress(next(ticks), len(pieces) * (1 + rounds))

    lesson, controller = Lesson(pieces, start.pedal, tick), _with_all_words(start)
    regressions = [Regression(lesson, *each) for each in _REGRESSIONS]
    untouched = [rule for rule in known if not _enter(rule, regressions, controller)]
    effects = {term.variable: Effect(term) for term in usual_words() if term.variable in OUTPUTS}
    first_shapes = controller.base.shapes
    for done in range(rounds):
        for regression in regressions:
            regression.embolden()
        if done % ROUNDS_PER_SWEEP == 0:  # first, or new rules would only patch up ill-fitting words
            controller = tune_words(regressions, controller, first_shapes)
        for regression in regressions:
            add_rules(regression, controller, effects)
        _prune(regressions, MOST_RULES - len(untouched))
        for _ in pieces:
            tick()
    rules = []
    for regression in regressions:
        regression.embolden()
        fitted = zip(regression.rules, regression.weights.tolist(), strict=True)
        rules += [
            worded(rule, weight, controller.base) for rule, weight in fitted if abs(weight) >= LEAST_WEIGHT
        ]
    tuned = controller.base._replace(rules=under_headings([*rules, *untouched], known))
    used = {*tuned.input_terms, *tuned.output_terms}
    return tuned._replace(shapes={term: shape for term, shape in tuned.shapes.items() if term in used})


def _with_all_words(start: RuleBase) -> Controller:
    """New rules may use any word of the starting base or of the kth base."""
    shapes = {**usual_words(), **start.shapes}
    curves = {
        term: (response_curve if term.variable in OUTPUTS else membership_curve)(shape)
        for term, shape in shapes.items()
    }
    return Controller(start._replace(shapes=shapes), curves)


def _enter(rule: Rule, regressions: Sequence[Regression], controller: Controller) -> bool:
    """Put a rule into its regression, unless the takes can say nothing about it."""
    if not rule.weight or any(each.term.variable == "chance" for each in rule.conditions):
        return False
    regression = next(each for each in regressions if output_of(rule) in each.outputs)
    column = regression.column_of(rule, controller)
    is_tested = bool(column @ column >= LEAST_EVIDENCE)
    if is_tested:
        regression.add(rule, column)
    return is_tested


def _prune(regressions: Sequence[Regression], most: int) -> None:
    """Drop the rules that would be missed least, until `most` are left."""
    while sum(len(each.rules) for each in regressions) > max(most, 0):
        weakest = min(regressions, key=lambda each: each.losses_of_removing().min(initial=np.inf))
        weakest.remove(int(weakest.losses_of_removing().argmin()))
