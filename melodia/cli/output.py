"""Everything that commands print. Users' text is shown as text, never as markup or terminal escapes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from melodia.wording import plain

Progress = Callable[[int, int], None]  # called with the work done and the total


def say(line: str = "") -> None:
    """A line of results, on standard output."""
    typer.echo(plain(line))


def warn(line: str) -> None:
    """A remark, on standard error."""
    sys.stderr.write(plain(line) + "\n")  # looked up each time: a progress bar stands in for it


def fail(message: str) -> None:
    """An error, on standard error."""
    warn(f"error: {message}")


@contextmanager
def progress(description: str) -> Iterator[Progress]:
    """A progress bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import console, markup
    from rich import progress as bars

    with bars.Progress(console=console.Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(markup.escape(plain(description)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
