"""`melodia rules`."""

import json
import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.output import say

if TYPE_CHECKING:
    from melodia.rules import Preset


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[RULE]...", help="Explain these, with their parameters.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Show this preset's weights and values.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of rules as JSON.")] = False,
) -> None:
    """Explain the 19 performance rules and their parameters."""
    from melodia.rules import RULES, Preset, load_preset, shipped_presets
    from melodia.rules.preset import rule_name

    shown = Preset(dict.fromkeys(RULES, 1.0)) if preset is None else load_preset(preset)
    chosen = [rule_name(name) for typed in names or () for name in typed.split(",") if name]
    if as_json:
        typer.echo(json.dumps([_describe(name, shown) for name in chosen or RULES], indent=2))
    elif chosen:
        for name in chosen:
            _explain(name, shown)
    else:
        for name, rule in RULES.items():
            weight = "" if preset is None else f"{shown.weights.get(name, 0):5g}  "
            _say_wrapped(f"{name:19}{weight}", rule.summary)
        say()
        say(f"Presets: {', '.join(shipped_presets())}. For a rule's parameters: melodia rules NAME")


def _describe(name: str, preset: "Preset") -> dict[str, object]:
    from melodia.rules import RULES

    rule = RULES[name]
    values = rule.values(preset.parameters.get(name, {}))
    parameters = [
        {"name": key, "value": values[key], **each._asdict()} for key, each in rule.parameters.items()
    ]
    return {
        "name": name,
        "summary": rule.summary,
        "weight": preset.weights.get(name, 0),
        "parameters": parameters,
    }


def _explain(name: str, preset: "Preset") -> None:
    from melodia.rules import RULES

    rule = RULES[name]
    _say_wrapped(f"{name} (weight {preset.weights.get(name, 0):g}): ", rule.summary)
    for key, value in rule.values(preset.parameters.get(name, {})).items():
        parameter = rule.parameters[key]
        limits = f"({parameter.lowest:g} to {parameter.highest:g})"
        _say_wrapped(f"  {f'{key} = {value:g}':27}", f"{parameter.meaning} {limits}")
    say()


def _say_wrapped(label: str, text: str) -> None:
    width = max(shutil.get_terminal_size((120, 24)).columns, len(label) + 30)
    for line in textwrap.wrap(text, width, initial_indent=label, subsequent_indent=" " * len(label)):
        say(line)
