"""`melodia studio`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.file_options import AllowIncludes, DeviceName, Fields, Port, Soundfont
from melodia.cli.performer_options import takes_interpretation
from melodia.errors import MelodiaError

if TYPE_CHECKING:
    from melodia.interpretation import Interpretation


@takes_interpretation
def command(
    context: typer.Context,
    interpretation: "Interpretation",
    score: Annotated[
        Path | None,
        typer.Argument(help="A score, or an example's name. Default: choose one.", readable=False),
    ] = None,
    port: Port = None,
    device: DeviceName = None,
    soundfont: Soundfont = None,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Shape a performance by eye and ear, in the terminal."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise MelodiaError("the studio needs a terminal; in a script, use melodia render and melodia plot")
    from melodia.devices import load_device
    from melodia.studio.app import run_studio
    from melodia.studio.listening import Listening
    from melodia.studio.piece import Reading
    from melodia.studio.settings import Settings

    listening = Listening(port, None if device is None else load_device(device), soundfont)
    others = [Path(name) for name in (device, soundfont, fields) if name is not None]
    settings = Settings.of(interpretation, context.params)
    raise typer.Exit(run_studio(score, settings, listening, others, Reading(fields, allow_includes)))
