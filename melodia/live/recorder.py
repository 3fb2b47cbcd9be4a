"""Recording a take, so that however it ends no more than the last second is lost."""

from collections.abc import Callable

from melodia.errors import MelodiaError
from melodia.live.clock import Clock
from melodia.live.signals import signals_noted
from melodia.live.streams import Input
from melodia.live.take import Take

SAVE_EVERY_S = 1.0
_LOOKS_PER_SAVE = 8  # for a signal


def record(
    source: Input,
    take: Take,
    clock: Clock,
    should_go_on: Callable[[], bool],
    report: Callable[[str], None] = lambda _trouble: None,
) -> None:
    """Record until a signal, such as Ctrl-C's, or until `should_go_on`, asked at each save, says no.

    A save that fails is reported and tried again, since a pianist cannot watch the screen or play it twice.
    """
    is_saved = True
    with signals_noted() as signals:
        try:
            while not signals and should_go_on():
                for _ in range(_LOOKS_PER_SAVE):
                    if not signals:
                        _receive_until(clock.now_s() + SAVE_EVERY_S / _LOOKS_PER_SAVE, source, take)
                try:
                    take.save(clock.now_s())
                    is_saved = True
                except MelodiaError as error:
                    if is_saved:
                        report(f"{error}. Recording goes on: mend this before you end the take.")
                    is_saved = False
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
