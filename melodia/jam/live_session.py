"""Running a jam over live ports."""

import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.jam.engine import Engine
from melodia.jam.keeper import Keeper
from melodia.jam.partner import Partner
from melodia.jam.settings import Settings
from melodia.jam.work import finish
from melodia.live.clock import Clock, RealClock
from melodia.live.held import is_release, is_strike, key_of
from melodia.live.ports import open_input, open_output
from melodia.live.signals import signals_noted
from melodia.live.streams import DisconnectedError, Input, Output, Timed
from melodia.live.take import Take

SAVE_EVERY_S = 10.0
OWN_ECHO_S = 0.03
_CHECK_EVERY_S = 0.125
_THREAD_SWITCH_S = 0.0002  # by default, the thread that saves could hold up a note for 5 ms at a time


class PortNames(NamedTuple):
    """Where to listen and where to play. Virtual ports are created, for other programs to connect to."""

    keyboard: str
    instrument: str
    are_virtual: bool = False


def jam_over_ports(
    partner: Partner,
    settings: Settings,
    keeper: Keeper,
    ports: PortNames,
    out: Path,
    report: Callable[[str], None],
) -> Engine:
    """Jam until a signal, such as Ctrl-C's, or until a port goes. The duet goes to a new file."""
    if out.suffix.lower() not in (".mid", ".midi"):
        raise MelodiaError(f"{out}: a live duet is a MIDI file; end its name in .mid")
    Take(out).close(0)  # a path that is taken, or cannot be written, fails before the playing
    warm_up(partner, settings)
    with (
        open_input(ports.keyboard, virtual=ports.are_virtual) as source,
        open_output(ports.instrument, virtual=ports.are_virtual) as output,
    ):
        both = WithoutOwnEcho(source, output, RealClock())
        engine = Engine(partner, settings, RealClock(), both, both, report)
        advice = "You start, after a bar of clicks" if settings.changes else "Play, then leave a gap"
        try:
            with suppress(KeyboardInterrupt, SystemExit):
                report(f"Listening to {source.name}. {advice}. Ctrl-C ends the jam.")
                jam_live(engine, keeper, out, source.is_connected, report)
            if not source.is_connected():
                report(source.disconnection)
        except DisconnectedError as error:
            report(str(error))
    return engine


def jam_live(
    engine: Engine, keeper: Keeper, out: Path, is_connected: Callable[[], bool], report: Callable[[str], None]
) -> None:
    """Jam until a signal or an error, or until the port goes. Another thread saves meanwhile."""

    def tell(saved: Future[None], was_asked: bool) -> None:
        if error := saved.exception():
            report(f"Not saved yet: {error}")
        elif was_asked:
            report(f"Saved {out}")

    save_s, saved, saved_state = SAVE_EVERY_S, None, (0, 0)
    usual_switch_s = sys.getswitchinterval()
    sys.setswitchinterval(_THREAD_SWITCH_S)
    with signals_noted() as signals, ThreadPoolExecutor(1) as saver:
        try:
            while not signals and is_connected():
                engine.run_until((now_s := engine.clock.now_s()) + _CHECK_EVERY_S)
                state = engine.duet.size, engine.partner.events_heard
                is_due = engine.wants_saving or (now_s >= save_s and state != saved_state)
                if is_due and (saved is None or saved.done()):
                    if engine.wants_saving:
                        engine.turns.learn(now_s)
                    saved = saver.submit(keeper.saving(engine, out))
                    saved.add_done_callback(partial(tell, was_asked=engine.wants_saving))
                    save_s, saved_state, engine.wants_saving = now_s + SAVE_EVERY_S, state, False
        finally:
            sys.setswitchinterval(usual_switch_s)
            try:
                engine.finish()
            finally:
                saver.submit(keeper.saving(engine, out)).result()


def warm_up(partner: Partner, settings: Settings) -> None:
    """Think of one answer unheard, so that the first real one does not wait for imports and caches."""
    partner.express(finish(partner.answer_freely(0, settings.split_pitch, settings.swing)))


class WithoutOwnEcho:
    """An input and an output, for instruments that send back what they are sent."""

    def __init__(self, source: Input, output: Output, clock: Clock) -> None:
        self._source = source
        self._output = output
        self._clock = clock
        self._sent: deque[Timed] = deque(maxlen=64)
        self._echoing: set[tuple[int, int]] = set()  # keys whose stroke came back, so their release will

    def send(self, message: bytes) -> None:
        self._sent.append((self._clock.now_s(), message))
        self._output.send(message)

    def receive(self, deadline_s: float) -> Timed | None:
        while received := self._source.receive(deadline_s):
            if not self._is_echo(*received):
                return received
        return None

    def _is_echo(self, time_s: float, message: bytes) -> bool:
        if is_release(message):
            was_echoing = key_of(message) in self._echoing
            self._echoing.discard(key_of(message))
            return was_echoing
        is_echo = any(sent == message and time_s - sent_s < OWN_ECHO_S for sent_s, sent in self._sent)
        if is_echo and is_strike(message):
            self._echoing.add(key_of(message))
        return is_echo
