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
    base = (
        Preset()
        if preset is None and rules is not None
        else load_preset(DEFAULT_PRESET if preset is None else preset)
    )
    listed = {} if rules is None else _read_rules(_items(rules, "--rules"), "--rules")
    if rules is not None:
        given = {name: weight for name, weight in listed.items() if weight is not None}
        base = replace(base, weights={name: base.weights.get(name) or 1.0 for name in listed} | given)
    return base if weights is None else base.with_weights(_read_weights(_items(weights, "--weights"), listed))


def _items(text: str, option: str) -> list[str]:
    items = re.findall(r"[^,;\s]+", "=".join(side.strip() for side in text.split("=")))
    if not items:
        raise MelodiaError(f"{option} is empty; give something like {option} phrase=1.5,leap=0.8")
    return items


def _read_rules(items: list[str], option: str) -> dict[str, float | None]:
    """Rules in the order given, each with its weight if it has one."""
    every: dict[str, float | None] = {}
    named: dict[str, float | None] = {}
    for item in items:
        typed, equals, number = item.partition("=")
        weight = _number(number, item) if equals else None
        if typed.lower() == "all":
            every = dict.fromkeys(RULES, weight)
        elif (name := rule_name(typed)) in named:
            raise MelodiaError(f"{option} names {name} more than once")
        else:
            named[name] = weight
    return every | named


def _read_weights(items: list[str], listed: dict[str, float | None]) -> dict[str, float]:
    """Bare numbers go, in order, to all the listed rules or to those that have no weight yet."""
    pairs = _read_rules([item for item in items if "=" in item], "--weights")
    named = {name: weight for name, weight in pairs.items() if weight is not None}
    numbers = [_number(item, item) for item in items if "=" not in item]
    if not numbers:
        return named
    if not listed:
        raise MelodiaError("--weights without --rules must name each rule, as in --weights phrase=1.5")
    unweighted = [name for name, weight in listed.items() if weight is None and name not in named]
    for names in (unweighted, list(listed)):
        if len(names) == len(numbers):
            return dict(zip(names, numbers, strict=True)) | named
    raise MelodiaError(
        f"--weights needs a number for each rule: got {len(numbers)} for {len(listed)} ({', '.join(listed)})"
    )


def _number(text: str, item: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise MelodiaError(f"{item!r} is no weight; write a number such as 1.5, or phrase=1.5") from None
