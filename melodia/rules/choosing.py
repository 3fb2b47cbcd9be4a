"""From `--rules`, `--weights` and `--preset` to one preset."""

import re
from dataclasses import replace

from melodia.errors import MelodiaError
from melodia.rules.catalogue import RULES
from melodia.rules.preset import Preset, rule_name
from melodia.rules.preset_file import load_preset

DEFAULT_PRESET = "piano"


def choose_rules(rules: str | None = None, weights: str | None = None, preset: str | None = None) -> Preset:
    """The preset that the three options describe.

    `rules` ("phrase,leap", "phrase=1.5,leap" or "all") plays only those rules, with the weights and
    parameters of `preset` if one is named, and otherwise at weight 1 with default parameters. `weights`
    lists one number for each of `rules` ("1.5,0.8"), or sets rules by name ("phrase=1.5").
    """
    if rules is None:
        chosen, listed = load_preset(DEFAULT_PRESET if preset is None else preset), []
    else:
        base = Preset() if preset is None else load_preset(preset)
        pairs = [pair for item in _items(rules, "--rules") for pair in _read_rule(item)]
        listed = [name for name, _ in pairs]
        _refuse_repeats(listed, "--rules")
        usual = {name: base.weights.get(name) or 1.0 for name in listed}
        chosen = replace(base, weights=usual | {name: weight for name, weight in pairs if weight is not None})
    return chosen if weights is None else chosen.with_weights(_read_weights(weights, listed))


def _items(text: str, option: str) -> list[str]:
    items = re.findall(r"[^,;\s]+", "=".join(side.strip() for side in text.split("=")))
    if not items:
        raise MelodiaError(f"{option} is empty; give something like {option} phrase=1.5,leap=0.8")
    return items


def _read_rule(item: str) -> list[tuple[str, float | None]]:
    typed, equals, number = item.partition("=")
    names = list(RULES) if typed.lower() == "all" else [rule_name(typed)]
    return [(name, _number(number, item) if equals else None) for name in names]


def _read_weights(text: str, listed: list[str]) -> dict[str, float]:
    items = _items(text, "--weights")
    numbers = [_number(item, item) for item in items if "=" not in item]
    if numbers and not listed:
        raise MelodiaError("--weights without --rules must name each rule, as in --weights phrase=1.5")
    named = [(name, weight or 0.0) for item in items if "=" in item for name, weight in _read_rule(item)]
    unnamed = [name for name in listed if name not in dict(named)]
    if numbers and len(numbers) != len(unnamed):
        raise MelodiaError(
            f"--weights needs one number for each rule: got {len(numbers)} for {len(unnamed)} "
            f"({', '.join(unnamed)})"
        )
    return dict([*zip(unnamed, numbers, strict=False), *named])


def _number(text: str, item: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise MelodiaError(f"{item!r} is no weight; write a number such as 1.5, or phrase=1.5") from None


def _refuse_repeats(names: list[str], option: str) -> None:
    for name in RULES:
        if names.count(name) > 1:
            raise MelodiaError(f"{option} names {name} more than once")
