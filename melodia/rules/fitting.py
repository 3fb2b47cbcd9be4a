"""The weights and amounts that best describe a player's takes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from melodia.analysis import Attributes
from melodia.errors import MelodiaError
from melodia.rendering import render
from melodia.rules.catalogue import RULES
from melodia.rules.evidence import Evidence, played_curves
from melodia.rules.preset import MAX_WEIGHT, Preset, rule_name
from melodia.rules.reading import Reading
from melodia.rules.rule import MAX_AMOUNT
from melodia.table import Bools, Floats
from melodia.takes import Comparison, Piece, compare, summarise

PRIOR_SPREAD = 0.5  # how far an amount is expected to lie from the starting preset's
POINTS_PER_WITNESS = 5  # neighbouring notes tell much the same
MOST_WITNESSES = 100  # so that a long piece counts no more than a short one
# Least squares plays only the share of a curve that it can explain, which sounds timid. These curves are
# scaled up to this share of the player's variation.
WANTED_SPREAD = {"rubato": 0.8, "timing": 0.55, "loudness": 0.75}
MOST_GAIN = 2.0
LEAST_WEIGHT = 0.02

_AMOUNTS = [
    (name, key) for name, rule in RULES.items() for key, each in rule.parameters.items() if each.is_amount
]


class _Pooled(NamedTuple):
    """The mean evidence of all pieces on one curve."""

    effect_products: Floats
    curve_products: Floats
    witnesses: float


def fit_rules(
    pieces: Sequence[Piece],
    start: Preset,
    keep: Collection[str] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Preset:
    """The preset that plays most like the takes, and stays near `start` where they say little.

    The rules in `keep`, `noise`, the pedal and all settings that are not amounts are taken from `start`.
    """
    kept = {"noise", *map(rule_name, keep)}
    curves = _pool(pieces, start, progress)
    prior = np.array([start.weights.get(name, 0) * _values(start, name)[key] for name, key in _AMOUNTS])
    is_free = np.array([name not in kept for name, _ in _AMOUNTS])
    if not is_free.any():
        return start
    plain = _solve(list(curves.values()), prior, np.array([name != "noise" for name, _ in _AMOUNTS]))
    amounts = _solve([_emboldened(name, curve, plain) for name, curve in curves.items()], prior, is_free)
    return _as_preset(
        amounts, np.sum([curve.effect_products for curve in curves.values()], axis=0), start, kept
    )


def agreement(pieces: Sequence[Piece], presets: Sequence[Preset]) -> list[Comparison]:
    """How close each preset comes to the takes."""
    by_piece = []
    for piece in pieces:
        attributes = Attributes(piece.score)
        by_piece.append(
            [compare(render(piece.score, each.deviations(attributes)), piece) for each in presets]
        )
    return [summarise(comparisons) for comparisons in zip(*by_piece, strict=True)]


def _values(preset: Preset, name: str) -> dict[str, float]:
    return RULES[name].values(preset.parameters.get(name, {}))


def _pool(
    pieces: Sequence[Piece], start: Preset, progress: Callable[[int, int], None] | None
) -> dict[str, _Pooled]:
    found: dict[str, list[Evidence]] = defaultdict(list)
    for done, piece in enumerate(pieces, 1):
        reading = Reading(Attributes(piece.score))
        by_rule = {
            name: rule.effects(reading, start.parameters.get(name, {})) for name, rule in RULES.items()
        }
        effects = [by_rule[name][key] for name, key in _AMOUNTS]
        for name, curve in played_curves(piece).items():
            if evidence := curve.evidence(effects):
                found[name].append(evidence)
        if progress:
            progress(done, len(pieces))
    if not found:
        raise MelodiaError("the takes are too short or too even to fit rules to")
    pooled = {}
    for name, each in found.items():
        witnesses = np.minimum([evidence.points / POINTS_PER_WITNESS for evidence in each], MOST_WITNESSES)
        pooled[name] = _Pooled(
            np.average([evidence.effect_products for evidence in each], axis=0, weights=witnesses),
            np.average([evidence.curve_products for evidence in each], axis=0, weights=witnesses),
            witnesses.sum(),
        )
    return pooled


def _emboldened(name: str, curve: _Pooled, plain: Floats) -> _Pooled:
    """The curve scaled up as far as a plain fit falls short of it, and trusted as far as that explains it."""
    variance = float(plain @ curve.effect_products @ plain)
    gain = np.clip(WANTED_SPREAD.get(name, 0) / np.sqrt(variance + 1e-9), 1, MOST_GAIN)
    unexplained = max(1 - 2 * float(plain @ curve.curve_products) + variance, 0.01)
    return _Pooled(curve.effect_products, gain * curve.curve_products, curve.witnesses / unexplained)


def _solve(curves: list[_Pooled], prior: Floats, is_free: Bools) -> Floats:
    """Ridge regression toward the prior, within each amount's range."""
    products = np.sum([curve.witnesses * curve.effect_products for curve in curves], axis=0)
    pull = np.sum([curve.witnesses * curve.curve_products for curve in curves], axis=0) - products @ prior
    root = np.linalg.cholesky(products[np.ix_(is_free, is_free)] + np.eye(is_free.sum()) / PRIOR_SPREAD**2)
    lowest = np.array([RULES[name].parameters[key].lowest for name, key in _AMOUNTS])
    bounds = (lowest - prior)[is_free], (MAX_AMOUNT - prior)[is_free]
    amounts = prior.copy()
    amounts[is_free] += lsq_linear(root.T, np.linalg.solve(root, pull[is_free]), bounds, "bvls").x
    return amounts


def _as_preset(amounts: Floats, products: Floats, start: Preset, kept: set[str]) -> Preset:
    """Split each rule into a weight, which is its size against the default rule's, and its proportions."""
    weights, parameters = dict(start.weights), dict(start.parameters)
    for name in RULES.keys() - kept:
        rows = [row for row, (owner, _) in enumerate(_AMOUNTS) if owner == name]
        keys, fitted, own = [_AMOUNTS[row][1] for row in rows], amounts[rows], products[np.ix_(rows, rows)]
        usual = np.array([RULES[name].parameters[key].default for key in keys])
        if usual @ own @ usual < 1e-12:
            continue  # the rule never acts in these pieces
        size = np.sqrt(max(fitted @ own @ fitted, 0) / (usual @ own @ usual))
        weight = round(float(np.clip(size, 1.5 * np.abs(fitted).max() / MAX_AMOUNT, MAX_WEIGHT)), 2)
        chosen = {key: value for key, value in _values(start, name).items() if key not in keys}
        if weight >= LEAST_WEIGHT:
            chosen |= {
                key: round(value / weight, 2) + 0.0 for key, value in zip(keys, fitted.tolist(), strict=True)
            }
        weights[name] = weight if weight >= LEAST_WEIGHT else 0.0
        parameters[name] = {
            key: value for key, value in chosen.items() if value != RULES[name].parameters[key].default
        }
    return replace(start, weights=weights, parameters=parameters)
