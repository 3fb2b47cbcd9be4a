"""Real MIDI ports for tests, on JACK's dummy driver. Import the `jack` fixture and ask for it."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

from melodia.live.ports import port_names

# A synchronous server waits for a client that is late, where the default one drops its messages.
# It waits ten times the timeout, also for a client that was killed.
SERVER_OPTIONS = ["--no-realtime", "--sync", "--timeout", "200", "-d", "dummy", "-r", "48000", "-p", "256"]


@pytest.fixture(scope="module")
def jack():
    """The server that JACK_DEFAULT_SERVER names, or else a private one. Child processes share it."""
    pytest.importorskip("rtmidi", reason="needs python-rtmidi")
    if not shutil.which("jackd"):
        pytest.skip("needs jackd (Debian: jackd2)")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JACK_NO_START_SERVER", "1")
        patch.setenv("JACK_NO_AUDIO_RESERVATION", "1")
        if "JACK_DEFAULT_SERVER" in os.environ and _server_answers():
            yield
        else:
            patch.setenv("JACK_DEFAULT_SERVER", f"melodia-test-{os.getpid()}")
            with _server(os.environ["JACK_DEFAULT_SERVER"]):
                yield


def wait_for(condition, what, timeout_s=60):
    """Poll until the condition holds. The limit is only there to end a test that hangs."""
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
        time.sleep(0.02)


def wait_for_port(name, direction):
    """Wait until another process has made a port that this one can open as `direction`."""
    wait_for(lambda: any(name in port for port in port_names(direction)), f"port {name}")


@contextmanager
def _server(name):
    command = ["jackd", "-n", name, *SERVER_OPTIONS]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: server.poll() is not None or _server_answers(), "jackd")
            assert server.poll() is None, f"failed: {' '.join(command)}"
            yield
        finally:
            server.terminate()


def _server_answers():
    return subprocess.run(["jack_lsp"], capture_output=True).returncode == 0
