"""The `melodia` command. Each module in `commands` is one subcommand, imported only when it is needed."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from melodia.cli.output import fail, say, warn
from melodia.errors import MelodiaError

INTERRUPTED = 128 + signal.SIGINT  # typer turns Ctrl-C into this exit status


def build_app(wanted: str = "") -> typer.Typer:
    """The application, with only the wanted command if there is one of that name."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_overview)
    modules = {
        path.stem.replace("_", "-"): path.stem
        for path in Path(__file__).with_name("commands").glob("[a-z]*.py")
    }
    for name in [wanted] if wanted in modules else sorted(modules, key=lambda name: (name != "render", name)):
        app.command(name)(import_module(f"{__name__}.commands.{modules[name]}").command)
    return app


def main() -> None:
    """Run the command line."""
    # The matrices are small: more threads only cost start-up time and compete with --jobs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that scratch files go
    try:
        build_app(*sys.argv[1:2])(prog_name="melodia")
    except MelodiaError as error:
        fail(str(error))
        sys.exit(1)
    except (KeyboardInterrupt, SystemExit) as stop:
        if getattr(stop, "code", INTERRUPTED) != INTERRUPTED:
            raise
        warn("Interrupted.")
        sys.exit(INTERRUPTED)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        say(f"melodia {version('melodia')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn a flat score into a performance that a pianist might have given.

    Try: melodia render fur-elise -o elise.mid
    """
