"""Moving the corners of each word's membership function to where the takes put them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from melodia.fuzzy.base import Shape, Term
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.parsing import LEAST_WIDTH
from melodia.fuzzy.surfaces import membership_curve
from melodia.fuzzy.tuning.regression import Regression, output_of
from melodia.runs import distinct
from melodia.table import Floats

STRIDE = 0.3  # of the way to the nearest corner
MOST_MOVES = 2  # of one word in one sweep
LEAST_GAIN = 3.0
MOST_KINDS = 5  # a variable with no more values than this, such as the hand, has nothing to tune
NEUTRAL_VALUES = (0, 1)  # of a difference and of a ratio


def tune_words(
    regressions: Sequence[Regression], controller: Controller, first_shapes: Mapping[Term, Shape]
) -> Controller:
    """One sweep over the words that the rules use. The regressions follow each change."""
    rules = [rule for regression in regressions for rule in regression.rules]
    for term in dict.fromkeys(each.term for rule in rules for each in rule.conditions):
        values = regressions[0].lesson.notes.inputs[term.variable]
        values = distinct(values[np.isfinite(values)])
        for _ in range(MOST_MOVES if len(values) > MOST_KINDS else 0):
            shapes = _nearby(controller.base.shapes[term], *_bounds(first_shapes[term], values))
            moved = _best_move(term, shapes, regressions, controller)
            if moved is None:
                break
            controller = moved
    return controller


def _bounds(first: Shape, values: Floats) -> tuple[float, float]:
    """Corners stay among the values that occur, and "shorter" must not come to cover what is longer."""
    low, high = first.span
    return (
        low if first.kind == "rising" and low in NEUTRAL_VALUES else values[0],
        high if first.kind == "falling" and high in NEUTRAL_VALUES else values[-1],
    )


def _nearby(shape: Shape, lowest: float, highest: float) -> Iterator[Shape]:
    """The shape with one number moved either way, and rounded."""
    for place, number in enumerate(shape.numbers):
        gaps = [abs(other - number) for other in shape.numbers if other != number]
        stride = STRIDE * (shape.numbers[1] if shape.kind == "bell" else min(gaps))
        for moved in (round(float(f"{number + way * stride:.2g}"), 2) for way in (-1, 1)):
            numbers = (*shape.numbers[:place], moved, *shape.numbers[place + 1 :])
            if shape.kind == "bell":
                is_sound = numbers[1] >= LEAST_WIDTH
            else:
                is_in_order = list(numbers) == sorted(numbers) and numbers[-1] - numbers[0] >= LEAST_WIDTH
                is_sound = is_in_order and lowest <= moved <= highest
            if is_sound and moved != number:
                yield shape._replace(numbers=numbers)


def _best_move(
    term: Term, shapes: Iterator[Shape], regressions: Sequence[Regression], controller: Controller
) -> Controller | None:
    """The controller with the best of the shapes for the word, if any gains enough."""
    users = {
        regression: [
            index
            for index, rule in enumerate(regression.rules)
            if any(each.term == term for each in rule.conditions)
        ]
        for regression in regressions
    }
    now = {regression: _drawn(regression, used, controller) for regression, used in users.items()}
    best, best_gain = None, LEAST_GAIN
    for shape in shapes:
        base = controller.base._replace(shapes={**controller.base.shapes, term: shape})
        trial = Controller(base, {**controller.curves, term: membership_curve(shape)})
        gain = sum(
            regression.gain_of_moving(regression.column(output, moved - now[regression][output]))
            for regression, used in users.items()
            for output, moved in _drawn(regression, used, trial).items()
        )
        if gain > best_gain:
            best, best_gain = trial, gain
    if best is not None:
        for regression, used in users.items():
            for index in used:
                regression.change(index, regression.column_of(regression.rules[index], best))
    return best


def _drawn(regression: Regression, indices: list[int], controller: Controller) -> dict[str, Floats]:
    totals: dict[str, Floats] = {}
    for index in indices:
        rule = regression.rules[index]
        values = regression.timid_weights[index] * regression.values(rule, controller)
        totals[output_of(rule)] = totals.get(output_of(rule), 0) + values
    return totals
