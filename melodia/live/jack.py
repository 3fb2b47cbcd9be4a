"""Noticing that the JACK server has stopped.

rtmidi never says so: it goes on listing the ports, and sends into a buffer until that is full and it hangs.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_NO_START_SERVER = 1
_stop_times: dict[int, ctypes.c_int64] = {}  # by watching client: 0 while its server runs


@contextmanager
def watching_server(rtmidi: Any) -> Iterator[Callable[[], bool]]:
    """Yields a test of whether the server has stopped, which is quick enough to make before each message.

    JACK makes a connection, and passes messages on, only at its next cycle, which a stalled program can put
    off for seconds. The watching client waits for one as it joins, and again as it leaves.
    """
    library = _library(rtmidi)
    client = library.jack_client_open(b"melodia-watch", _NO_START_SERVER, None)
    if not client:
        yield lambda: True
        return
    stop_time = _stop_times[client] = ctypes.c_int64(0)
    # The callback is C's time(&stop_time): JACK cancels its thread, which could deadlock Python code.
    library.jack_on_shutdown(ctypes.c_void_p(client), library.time, ctypes.byref(stop_time))
    try:
        # An inactive client would close at once, and one closed amid a notice deadlocks the others.
        library.jack_activate(ctypes.c_void_p(client))
        yield lambda: stop_time.value != 0
    finally:
        library.jack_client_close(ctypes.c_void_p(client))
        del _stop_times[client]


def has_stranded_clients() -> bool:
    """Whether ports of a stopped server are still open. A new client would free them under their owners."""
    return any(stop_time.value for stop_time in list(_stop_times.values()))


@cache
def _library(rtmidi: Any) -> ctypes.CDLL:
    """Through rtmidi's extension module, since its wheel brings a copy of JACK's library."""
    library = ctypes.CDLL(rtmidi._rtmidi.__file__)
    library.jack_client_open.restype = ctypes.c_void_p
    library.jack_set_error_function(library.strlen)  # takes each message, and prints nothing
    return library
