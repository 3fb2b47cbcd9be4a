"""The computer's MIDI ports, through python-rtmidi.

mido's wrapper is bypassed: it drops the driver's time stamps and runs Python on the driver's thread.
"""

import importlib.util
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any, Literal, NamedTuple

from melodia.errors import MelodiaError
from melodia.formats.midi.codes import SYSEX
from melodia.live.clock import Clock, RealClock
from melodia.live.held import TrackedOutput, releasing
from melodia.live.jack import has_stranded_clients, watching_server
from melodia.live.signals import signals_noted
from melodia.live.streams import DisconnectedError, Timed

Direction = Literal["input", "output"]

_POLL_S = 0.001
_DRAIN_S = 0.1  # for a driver to pass on the last messages before its port is closed
_CHECK_EVERY_S = 2.0
_QUEUE_MESSAGES = 2**16


class Connection(NamedTuple):
    """An rtmidi client with its port open."""

    client: Any
    name: str
    is_virtual: bool = False
    has_server_stopped: Callable[[], bool] = lambda: False


class _Port:
    def __init__(self, connection: Connection) -> None:
        self._client, self.name, self._is_virtual, self._has_server_stopped = connection

    def is_connected(self) -> bool:
        """False once the device is unplugged, or the program or server behind the port has ended."""
        if self._has_server_stopped():
            return False
        # Windows ends each name with the port's index, which changes when some other device leaves.
        index = "0123456789" if sys.platform == "win32" else ""
        return self._is_virtual or self.name.rstrip(index) in (
            name.rstrip(index) for name in self._client.get_ports()
        )

    @property
    def disconnection(self) -> str:
        """What to tell the user once it is no longer connected."""
        cause = ": the JACK server has stopped" if self._has_server_stopped() else ""
        return f"port {self.name!r} was disconnected{cause}"


class OutputPort(_Port):
    """An open port to an instrument."""

    _checked_s = 0.0

    def send(self, message: bytes) -> None:
        if self._has_server_stopped():
            raise DisconnectedError(self.disconnection)
        try:
            self._client.send_message(message)
        except _rtmidi().RtMidiError as error:
            raise MelodiaError(f"port {self.name!r}: cannot send: {error}") from error
        if (now_s := time.monotonic()) > self._checked_s + _CHECK_EVERY_S:  # drivers send into the void
            self._checked_s = now_s
            if not self.is_connected():
                raise DisconnectedError(self.disconnection)


class InputPort(_Port):
    """An open port from an instrument. It delivers channel messages only."""

    def __init__(self, connection: Connection, clock: Clock) -> None:
        super().__init__(connection)
        self._clock = clock
        self._arrival_s = self._empty_s = self._clock.now_s()

    def receive(self, deadline_s: float) -> Timed | None:
        while True:
            asked_s = self._clock.now_s()
            if received := self._client.get_message():
                message, since_previous_s = received
                # The driver's intervals survive a stall here; the bounds keep them from drifting.
                arrival_s = max(self._arrival_s + since_previous_s, self._empty_s)
                self._arrival_s = min(arrival_s, self._clock.now_s())
                if _is_channel_message(message):
                    return self._arrival_s, bytes(message)
            else:
                self._empty_s = asked_s
                if asked_s >= deadline_s:
                    return None
                self._clock.sleep_until(min(deadline_s, asked_s + _POLL_S))


def port_names(direction: Direction) -> list[str]:
    """The ports of every MIDI system that is running, such as ALSA and JACK."""
    with _clients(direction) as clients:
        return [name for client in clients for name in client.get_ports()]


def choose_port(wanted: str, names: list[str], direction: Direction) -> int:
    """The index of the port with this name, or else of the only one whose name contains it in any case."""
    if wanted in names:
        return names.index(wanted)
    part = wanted.strip().casefold()
    matches = [name for name in names if part == name.casefold()] or [
        name for name in names if part and part in name.casefold()
    ]
    if len(matches) == 1:
        return names.index(matches[0])
    if matches:
        raise MelodiaError(f"{wanted!r} fits several MIDI {direction}s: {', '.join(map(repr, matches))}")
    advice = f"choose from {', '.join(map(repr, names))}" if names else "none is connected"
    raise MelodiaError(f"no MIDI {direction} named {wanted!r}: {advice}")


@contextmanager
def open_input(name: str, *, virtual: bool = False) -> Iterator[InputPort]:
    """Open an input by part of its name or, if `virtual`, create one for other programs to send to."""
    with _opened("input", name, virtual) as connection:
        yield InputPort(connection, RealClock())


@contextmanager
def open_output(name: str, *, virtual: bool = False) -> Iterator[TrackedOutput]:
    """Open or create an output. However the block ends, every key and pedal is released."""
    with _opened("output", name, virtual) as connection:
        try:
            with releasing(OutputPort(connection)) as output:
                yield output
        finally:
            with signals_noted():
                time.sleep(_DRAIN_S)


@contextmanager
def _opened(direction: Direction, wanted: str, virtual: bool) -> Iterator[Connection]:
    with _clients(direction) as clients:
        try:
            if not virtual:
                ports = [(client, *port) for client in clients for port in enumerate(client.get_ports())]
                client, number, name = ports[choose_port(wanted, [port[2] for port in ports], direction)]
                client.open_port(number, direction)
            elif clients:
                client, name = clients[0], wanted
                client.open_virtual_port(name)
            else:
                raise MelodiaError(f"cannot create port {wanted!r}: no MIDI system (ALSA, JACK) is running")
        except (_rtmidi().RtMidiError, NotImplementedError) as error:
            raise MelodiaError(f"cannot open MIDI {direction} {wanted!r}: {error}") from error
        with _watching(client) as has_server_stopped:
            yield Connection(client, name, virtual, has_server_stopped)


def _watching(client: Any) -> AbstractContextManager[Callable[[], bool]]:
    rtmidi = _rtmidi()
    is_jack = client.get_current_api() == rtmidi.API_UNIX_JACK
    return watching_server(rtmidi) if is_jack else nullcontext(lambda: False)


@contextmanager
def _clients(direction: Direction) -> Iterator[list[Any]]:
    """A client of each MIDI system that answers."""
    rtmidi = _rtmidi()
    clients = []
    with ExitStack() as stack:
        with _drivers_quiet():
            for api in rtmidi.get_compiled_api():
                if api == rtmidi.API_UNIX_JACK and has_stranded_clients():
                    continue
                with suppress(rtmidi.RtMidiError):
                    if direction == "input":
                        client = rtmidi.MidiIn(api, "melodia", _QUEUE_MESSAGES)
                    else:
                        client = rtmidi.MidiOut(api, "melodia")
                    stack.callback(client.delete)
                    client.get_ports()  # JACK reports a missing server only now
                    clients.append(client)
        yield clients


@contextmanager
def _drivers_quiet() -> Iterator[None]:
    """ALSA and JACK each print several lines, from C, when they are not running."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _is_channel_message(message: list[int]) -> bool:
    has_one_data_byte = message[0] & 0xE0 == 0xC0  # program change and channel pressure
    return 0x80 <= message[0] < SYSEX and len(message) == (2 if has_one_data_byte else 3)


def _rtmidi() -> Any:
    try:
        import rtmidi
    except ModuleNotFoundError as error:
        raise MelodiaError(f"MIDI ports need python-rtmidi: {_install_command('python-rtmidi')}") from error
    except ImportError as error:
        raise MelodiaError(f"python-rtmidi is installed but lacks a system library: {error}") from error
    return rtmidi


def _install_command(package: str) -> str:
    """A command that installs into this very Python. uv makes its environments without pip."""
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
    if importlib.util.find_spec("pip"):
        return f"{python} -m pip install {package}"
    return f"uv pip install --python {python} {package}"
