"""What scikit-fuzzy works out: the membership curve of each input word, and the response of each output word.

Importing it takes over a second, so only a miss in the cache comes here.
"""

import warnings
from functools import cache

import numpy as np
import skfuzzy
from skfuzzy import control

from melodia.fuzzy.base import Shape
from melodia.runs import distinct
from melodia.table import Floats

BELL_POINTS = 201
OUTPUT_POINTS = 61
STRENGTH_POINTS = 41


def membership_curve(shape: Shape) -> Floats:
    """Two rows: values, and how far each belongs to the word. Straight lines join them."""
    low, high = shape.span
    if shape.kind == "bell":
        universe = np.linspace(low, high, BELL_POINTS)
    else:  # the points just outside let an upright side be upright
        universe = distinct(np.array([low - 1e-6, *shape.numbers, high + 1e-6]))
    return np.array([universe, _memberships(shape, universe)])


@cache
def response_curve(shape: Shape) -> Floats:
    """Two rows: how strongly a rule holds, and the output that it then gives.

    This is the control surface of "if it holds then output is WORD; if not, output is unchanged", by
    Mamdani's inference and the centroid. `unchanged` is a triangle around 0, as wide as the word.
    """
    low, high = shape.span
    half = (high - low) / 2 if shape.kind != "bell" else 2.5 * shape.numbers[1]
    universe = distinct(np.r_[np.linspace([low, -half], [high, half], OUTPUT_POINTS).ravel(), shape.span])
    if shape.kind != "bell":
        universe = distinct(np.r_[universe, membership_curve(shape)[0]])
    strength, output = (
        control.Antecedent(np.array([0.0, 1.0]), "rule"),
        control.Consequent(universe, "output"),
    )
    strength["holds"] = skfuzzy.trimf(strength.universe, [0, 1, 1])
    output["word"] = _memberships(shape, universe)
    output["unchanged"] = skfuzzy.trimf(universe, [-half, 0, half])
    system = control.ControlSystem(
        [
            control.Rule(strength["holds"], output["word"]),
            control.Rule(~strength["holds"], output["unchanged"]),
        ]
    )
    strengths = (1 - np.cos(np.linspace(0, np.pi, STRENGTH_POINTS))) / 2  # it bends most near 0 and 1
    simulation = control.ControlSystemSimulation(system)
    simulation.input["rule"] = strengths
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of how it calls numpy
        simulation.compute()
    return np.array([strengths, np.append(0, simulation.output["output"][1:])])


def _memberships(shape: Shape, universe: Floats) -> Floats:
    if shape.kind == "bell":
        return np.asarray(skfuzzy.gaussmf(universe, *shape.numbers))
    if shape.kind == "triangle":
        return np.asarray(skfuzzy.trimf(universe, shape.numbers))
    below = [universe[0]] * 2 if shape.kind == "falling" else []
    above = [universe[-1]] * 2 if shape.kind == "rising" else []
    return np.asarray(skfuzzy.trapmf(universe, [*below, *shape.numbers, *above]))
