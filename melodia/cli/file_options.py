"""The options for reading a score and for where its performance goes, declared once for every command."""

from pathlib import Path
from typing import Annotated

import typer

Fields = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT|FILE",
        help="Which fields of a note list hold pitch and amplitude, such as"
        " '1: pitch=p5 pch, amp=p4 db; 99: fixed', or a TOML file. Default: a guess, which is shown.",
    ),
]
AllowIncludes = Annotated[
    bool, typer.Option("--allow-includes", help="Read a Csound #include outside the score's folder.")
]
Port = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="MIDI output; part of its name is enough. Default: fluidsynth."),
]
DeviceName = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="Keep within an instrument's limits: disklavier.")
]
Soundfont = Annotated[Path | None, typer.Option(help="The soundfont for fluidsynth. Default: the system's.")]
