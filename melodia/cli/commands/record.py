"""`melodia record`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.output import say, warn
from melodia.errors import MelodiaError
from melodia.wording import counted, minutes_and_seconds

if TYPE_CHECKING:
    from melodia.live.take import Take


def command(
    port: Annotated[str, typer.Option(help="MIDI input; part of its name is enough.", metavar="NAME")],
    out: Annotated[Path, typer.Option("--out", "-o", help="New MIDI file for the take.")],
    virtual: Annotated[
        bool, typer.Option("--virtual", help="Create the port, for another program to send to.")
    ] = False,
) -> None:
    """Record a take, with its pedals, until Ctrl-C. It is saved every second."""
    from melodia.live.clock import RealClock
    from melodia.live.ports import open_input
    from melodia.live.recorder import record
    from melodia.live.signals import signals_as_exceptions
    from melodia.live.take import Take

    if out.suffix.lower() not in (".mid", ".midi"):
        raise MelodiaError(f"{out}: a take is a MIDI file; end its name in .mid")
    with open_input(port, virtual=virtual) as source:

        def should_go_on() -> bool:
            if sys.stderr.isatty():
                print(f"\r{_summary(take)} ", end="", file=sys.stderr, flush=True)  # noqa: T201
            return source.is_connected()

        take = Take(out)
        with suppress(KeyboardInterrupt, SystemExit), signals_as_exceptions():
            warn(f"Recording from {source.name}. Ctrl-C ends the take.")
            record(source, take, RealClock(), should_go_on, warn)
        if sys.stderr.isatty():
            warn("")
        loss = "" if source.is_connected() else source.disconnection
    if not take.note_count:
        raise MelodiaError(f"{loss or f'no notes came from {source.name}'}, so {out} was not written")
    if loss:
        warn(loss)
    say(f"Wrote {out}: {_summary(take)}")


def _summary(take: "Take") -> str:
    return f"{counted(take.note_count, 'note')}, {minutes_and_seconds(take.duration_s)}"
