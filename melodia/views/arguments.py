"""From options back to the words of a command line, so that a picture or a session can be made again."""

import inspect
from collections.abc import Mapping
from typing import Any

from melodia.options import interpret

DEFAULTS = {name: each.default for name, each in inspect.signature(interpret).parameters.items()}
BASE_OPTIONS = ("net", "time_net", "loudness_net", "fuzzy", "fuzzy_rules")
RULE_OPTIONS = ("preset", "rules", "weights")


def as_arguments(options: Mapping[str, Any]) -> list[str]:
    """The words for those options of `interpret` that are not at their defaults."""
    words = []
    for name, default in DEFAULTS.items():
        value, flag = options.get(name, default), name.replace("_", "-")
        if _typed(value) != _typed(default):
            words += (
                [f"--no-{flag}"] if value is False else [f"--{flag}", *[_typed(value)] * (value is not True)]
            )
    return words


def _typed(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
