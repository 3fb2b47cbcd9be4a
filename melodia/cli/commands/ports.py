"""`melodia ports`."""

import json
from typing import Annotated

import typer

from melodia.cli.output import say


def command(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the MIDI ports that can be played to and recorded from."""
    from melodia.live.ports import port_names

    outputs, inputs = port_names("output"), port_names("input")
    if as_json:
        say(json.dumps({"outputs": outputs, "inputs": inputs}))
        return
    for heading, names in (("Outputs, for play:", outputs), ("Inputs, for record:", inputs)):
        say(heading)
        for name in names or ["(none)"]:
            say(f"  {name}")
