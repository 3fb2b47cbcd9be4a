"""Finding rules worth adding: a cheap screening of all short sentences, then a proper trial of the best."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from melodia.fuzzy.base import Condition, Effect, Rule
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.tuning.regression import Column, Regression, output_of
from melodia.table import Floats

RULES_PER_ROUND = 5
LEAST_GAIN = 6.0  # the best of thousands of sentences gains several times 1 by luck
MOST_CONDITIONS = 3
SCREENED_ROWS = 60_000
TRIALS = {"timing": 36, "onset": 8, "loudness": 48, "articulation": 48}  # in each round
MOST_TRIALS_OF_A_VARIABLE = 5  # or all would be variants of one idea
RAREST, COMMONEST = 0.004, 0.85  # mean truth of a condition worth stating

Case = tuple[Condition, ...]


def add_rules(regression: Regression, controller: Controller, effects: dict[str, Effect]) -> None:
    """Add the few rules that gain most, if they gain enough. `effects` has a word for each output."""
    trials = [
        Rule((case,), (effects[output],), 0.0)
        for output in regression.outputs
        for case in _promising(regression, controller, output)
    ]
    if not trials:
        return
    columns = np.array([regression.column_of(rule, controller) for rule in trials])
    brevity = np.array([0.85 ** len(rule.cases[0]) for rule in trials])  # a longer sentence must earn more
    for _ in range(RULES_PER_ROUND):
        gains = regression.gains_of_adding(columns) * brevity
        best = int(gains.argmax())
        if gains[best] < LEAST_GAIN:
            return
        regression.add(trials[best], columns[best])
        brevity[best] = 0


def _promising(regression: Regression, controller: Controller, output: str) -> Iterator[Case]:
    """Cases, new or with one condition more than a rule has, that go with what is still unexplained."""
    rules = [rule for rule in regression.rules if output_of(rule) == output]
    truths, missing, weight = _sample(regression, controller, output)
    conditions = [each for each, truth in truths.items() if RAREST < truth.mean() < COMMONEST]
    stated = [case for rule in rules for case in rule.cases]
    stems = [(), *((each,) for each in conditions if not each.is_negated)]
    stems += [case for case in stated if 1 < len(case) < MOST_CONDITIONS and set(case) <= truths.keys()]
    if not conditions:
        return
    always = np.ones(len(weight), np.float32)
    left = np.array([np.min([always, *(truths[each] for each in stem)], axis=0) for stem in stems])
    right = np.array([truths[each] for each in conditions])
    # A product stands in for the minimum, which makes all the sums three matrix products.
    pull, total = (left * missing) @ right.T, (left * weight) @ right.T
    size = (left**2 * weight) @ (right**2).T - total**2 / (weight.sum() + 1e-9)
    promise = pull**2 / (np.maximum(size, 0) + 1e-3 * weight.sum() + 1e-9)
    promise[0] *= 2
    seen, uses, count = {frozenset(case) for case in stated}, Counter[str](), 0
    for place in np.argsort(-promise, axis=None, kind="stable").tolist():
        case = (*stems[place // len(conditions)], conditions[place % len(conditions)])
        variables = {each.term.variable for each in case}
        is_worn = any(uses[variable] >= MOST_TRIALS_OF_A_VARIABLE for variable in variables)
        if len(variables) == len(case) and frozenset(case) not in seen and not is_worn:
            yield case
            seen.add(frozenset(case))
            uses.update(variables)
            count += 1
            if count == TRIALS[output]:
                return


def _sample(
    regression: Regression, controller: Controller, output: str
) -> tuple[dict[Condition, Column], Column, Column]:
    """For some of an output's rows: each condition's truth, the weighted shortfall, and the row's weight."""
    rows, hint = regression.lesson.rows(output), regression.lesson.hints[output]
    drawn = np.zeros(len(rows.piece))
    for rule, rule_weight in zip(regression.rules, regression.timid_weights, strict=True):
        if output_of(rule) == output:
            drawn += rule_weight * regression.values(rule, controller)
    drawn = hint.scaled(drawn)
    missing: Floats = hint.played - drawn * (drawn @ hint.played) / (drawn @ drawn + 1e-9)
    if output == "timing":  # rubato is heard over several steps
        missing = missing + np.convolve(missing, np.full(5, 0.3))[2:-2]
    random = np.random.default_rng(len(regression.rules))
    chosen = np.sort(random.permutation(len(missing))[:SCREENED_ROWS])
    inputs = {name: column[chosen] for name, column in rows.inputs.items()}
    words = [term for term in controller.curves if term.variable in inputs and term.variable != "chance"]
    conditions = [Condition(term, "", is_negated) for term in words for is_negated in (False, True)]
    truths = {each: controller.truth(each, inputs.__getitem__).astype(np.float32) for each in conditions}
    weight = hint.weight[chosen]
    return truths, (missing[chosen] * weight).astype(np.float32), (weight**2).astype(np.float32)
