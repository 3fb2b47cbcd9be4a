"""Recording a take, so that however it ends no more than the last second is lost."""

from collections.abc import Callable

from melodia.live.clock import Clock
from melodia.live.signals import signals_noted
from melodia.live.streams import Input
from melodia.live.take import Take

SAVE_EVERY_S = 1.0
_LOOKS_PER_SAVE = 8  # for a signal


def record(source: Input, take: Take, clock: Clock, should_go_on: Callable[[], bool]) -> None:
    """Record until a signal, such as Ctrl-C's, or until `should_go_on`, asked at each save, says no."""
    with signals_noted() as signals:
        try:
            while not signals and should_go_on():
                for _ in range(_LOOKS_PER_SAVE):
                    if not signals:
                        _receive_until(clock.now_s() + SAVE_EVERY_S / _LOOKS_PER_SAVE, source, take)
                take.save(clock.now_s())
        finally:
            try:
                _receive_until(clock.now_s(), source, take)
            finally:
                take.close(clock.now_s())


def _receive_until(deadline_s: float, source: Input, take: Take) -> None:
    while received := source.receive(deadline_s):
        take.add(*received)
        if received[0] > deadline_s:  # an unbroken stream must not put off the save
            return
