"""Moving the corners of each word's membership function to where the takes put them."""

from collections.abc import Iterator, Sequence

import numpy as np

from melodia.fuzzy.base import Shape, Term
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.parsing import LEAST_WIDTH
from melodia.fuzzy.surfaces import membership_curve
from melodia.fuzzy.tuning.regression import Regression, output_of
from melodia.runs import distinct
from melodia.table import Floats

STRIDE = 0.35  # of the way to the nearest corner
MOST_KINDS = 5  # a variable with no more values than this, such as the hand, has nothing to tune


def tune_word(
    term: Term, regressions: Sequence[Regression], controller: Controller, least_gain: float
) -> Controller:
    """The controller with the best of a few small changes to one word, if that gains enough."""
    users = {
        regression: [
            index
            for index, rule in enumerate(regression.rules)
            if any(each.term == term for each in rule.conditions)
        ]
        for regression in regressions
    }
    values = regressions[0].lesson.notes.inputs[term.variable]
    values = distinct(values[np.isfinite(values)])
    if len(values) <= MOST_KINDS or not any(users.values()):
        return controller
    now = {regression: _drawn(regression, used, controller) for regression, used in users.items()}
    best, best_gain = controller, least_gain
    for shape in _nearby(controller.base.shapes[term], values[0], values[-1]):
        trial = _with_shape(controller, term, shape)
        gain = sum(
            regression.gain_of_moving(regression.column(output, moved - now[regression][output]))
            for regression, used in users.items()
            for output, moved in _drawn(regression, used, trial).items()
        )
        if gain > best_gain:
            best, best_gain = trial, gain
    for regression, used in users.items() if best is not controller else ():
        for index in used:
            regression.change(index, regression.column_of(regression.rules[index], best))
    return best


def _drawn(regression: Regression, indices: list[int], controller: Controller) -> dict[str, Floats]:
    totals: dict[str, Floats] = {}
    for index in indices:
        rule = regression.rules[index]
        values = regression.weights[index] * regression.values(rule, controller)
        totals[output_of(rule)] = totals.get(output_of(rule), 0) + values
    return totals


def _nearby(shape: Shape, lowest: float, highest: float) -> Iterator[Shape]:
    """The shape with one number moved either way and rounded, within the values that occur."""
    for place, number in enumerate(shape.numbers):
        gaps = [abs(other - number) for other in shape.numbers if other != number]
        stride = STRIDE * (shape.numbers[1] if shape.kind == "bell" else min(gaps))
        for moved in (float(f"{number - stride:.2g}"), float(f"{number + stride:.2g}")):
            numbers = (*shape.numbers[:place], moved, *shape.numbers[place + 1 :])
            if shape.kind == "bell":
                is_sound = numbers[1] >= LEAST_WIDTH
            else:
                is_in_order = list(numbers) == sorted(numbers) and numbers[-1] - numbers[0] >= LEAST_WIDTH
                is_sound = is_in_order and lowest <= moved <= highest
            if is_sound and moved != number:
                yield shape._replace(numbers=numbers)


def _with_shape(controller: Controller, term: Term, shape: Shape) -> Controller:
    base = controller.base._replace(shapes={**controller.base.shapes, term: shape})
    return Controller(base, {**controller.curves, term: membership_curve(shape)})
