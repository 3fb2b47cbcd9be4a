"""From the options that the command line and the Python API share to an interpretation."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from melodia.deviations import Performer
from melodia.errors import MelodiaError, unknown_name
from melodia.formats import read_score
from melodia.interpretation import Amount, Interpretation
from melodia.performance import Performance
from melodia.performers import Divided, Layered
from melodia.score import Score

Listed = str | Sequence[str | float] | Mapping[str, float]


def interpret(
    *,
    net: str | Path | None = None,
    time_net: str | Path | None = None,
    loudness_net: str | Path | None = None,
    fuzzy: bool = False,
    fuzzy_rules: str | Path | None = None,
    preset: str | Path | None = None,
    rules: Listed | None = None,
    weights: Listed | None = None,
    mood: str | tuple[float, float] | None = None,
    amount: float | Listed = 1.0,
    tempo: float | None = None,
    seed: int = 0,
    variation: float = 0.0,
    keep_tempo: bool = False,
    pedal: bool = True,
) -> Interpretation:
    """The interpretation that the options of `melodia render` describe."""
    layers: list[Performer] = []
    has_rules = any(option is not None for option in (preset, rules, weights))
    has_net = any(option is not None for option in (net, time_net, loudness_net))
    if fuzzy or fuzzy_rules is not None:
        if has_net:
            raise MelodiaError("a net and a fuzzy rule base cannot both play; choose one of them")
        from melodia.fuzzy.performer import load_fuzzy

        layers.append(load_fuzzy(fuzzy_rules, pedal=pedal))
    elif has_net or not has_rules:
        layers.append(_choose_nets(net, time_net, loudness_net, pedal))
    if has_rules:
        from melodia.rules import choose_rules

        layers.append(
            choose_rules(*(None if each is None else _typed(each) for each in (rules, weights, preset)))
        )
    performer = Layered(*layers) if len(layers) > 1 else layers[0]
    if mood is not None:
        from melodia.fuzzy.mood import read_mood

        mood = read_mood(mood)
    return Interpretation(
        performer, read_amount(_typed(amount)), tempo, seed, variation, keep_tempo, pedal, mood
    )


def _typed(option: Listed | float | Path) -> str:
    """An option as it would be typed on the command line."""
    if isinstance(option, Mapping):
        return ",".join(f"{name}={number}" for name, number in option.items())
    if isinstance(option, Sequence) and not isinstance(option, str):
        return ",".join(map(str, option))
    return str(option)


def _choose_nets(
    net: str | Path | None, time_net: str | Path | None, loudness_net: str | Path | None, pedal: bool
) -> Performer:
    """`net`, or the default, plays whatever has no net of its own."""
    from melodia.nets.net import DEFAULT_NET, load_net

    main = DEFAULT_NET if net is None else net
    names = [main if name is None else name for name in (time_net, loudness_net, None)]
    nets = {name: replace(load_net(name), pedal=pedal) for name in dict.fromkeys(names)}
    return nets[main] if len(nets) == 1 else Divided(*(nets[name] for name in names))


def perform(score: Score | str | Path, **options: Any) -> Performance:
    """Play a score, or the file or shipped example of that name, with the options of `interpret`."""
    return interpret(**options).perform(score if isinstance(score, Score) else read_score(score))


def read_amount(typed: float | str) -> Amount:
    """One number for all dimensions, or numbers by name, or both: "0.8" or "0.8,timing=0.5"."""
    amounts: dict[str, float] = {}
    for item in re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", str(typed)).strip(",; ")):
        name, _, number = item.lower().rpartition("=")
        if name and name not in Amount._fields:
            raise unknown_name("dimension", name, Amount._fields)
        if name in amounts or not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", number):
            raise MelodiaError(f"amount {typed!r} is not understood; write 0.8, or timing=0.5,loudness=1.2")
        amounts[name] = float(number)
    return Amount(*(amounts.get(name, amounts.get("", 1.0)) for name in Amount._fields))
