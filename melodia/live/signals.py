"""Turning the signals that end a process into exceptions or notes, so that clean-up code runs."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# Ctrl-Z is among them because a suspended player would leave its keys down.
_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")


@contextmanager
def signals_as_exceptions() -> Iterator[None]:
    """The first ending signal raises KeyboardInterrupt (Ctrl-C) or SystemExit; later ones are ignored."""
    is_ending = False

    def end(number: int, _frame: object) -> None:
        nonlocal is_ending
        if not is_ending:
            is_ending = True
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    with _handled_by(end):
        yield


@contextmanager
def signals_noted() -> Iterator[list[int]]:
    """Ending signals only join a list, so that work which an exception would leave half done can finish."""
    noted: list[int] = []
    with _handled_by(lambda number, _frame: noted.append(number)):
        yield noted


def handle_ending_signals(handler: Callable[[int, object], object]) -> dict[signal.Signals, Any]:
    """Give the ending signals to a handler, and return their earlier ones."""
    is_main = threading.current_thread() is threading.main_thread()  # only it ever gets signals
    numbers = [
        number
        for number in signal.Signals
        if is_main
        and number.name in _ENDING
        and not (number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN)  # nohup
    ]
    return {number: signal.signal(number, handler) for number in numbers}


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    earlier = handle_ending_signals(handler)
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
