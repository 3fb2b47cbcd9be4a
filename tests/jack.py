"""Real MIDI ports for tests, on JACK's dummy driver. Import the `jack` fixture and ask for it."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

# Under nohup a child would inherit the ignored SIGHUP.
_MELODIA = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); from melodia.cli import main; main()"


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
            with private_server():
                yield


@pytest.fixture
def port():
    return f"test{os.urandom(4).hex()}"


@pytest.fixture
def melodia():
    """Starts a command and returns its process, which does not outlive the test."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-c", _MELODIA, *map(str, arguments)]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def receive_through(source, last, player):
    """Timed messages up to and including `last`."""
    received, deadline_s = [], time.perf_counter() + 60
    while not received or received[-1][1] != last:
        received.append(source.receive(deadline_s))
        assert received[-1], f"{last.hex()} never came: {player.kill() or player.communicate()}"
    return received


def wait_for(condition, what, timeout_s=60):
    """Poll until the condition holds. The limit is only there to end a test that hangs."""
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
        time.sleep(0.02)


@contextmanager
def private_server(patience_s=10):
    """A synchronous server, which waits for a client that is late where the default one drops its messages.

    It waits as long for one that was killed, and may never recover, so a test that kills needs its own.
    """
    name = f"melodia-test-{os.urandom(4).hex()}"
    command = ["jackd", "-n", name, "--no-realtime", "--sync", "--timeout", str(round(100 * patience_s))]
    command += ["-d", "dummy", "-r", "48000", "-p", "256"]
    with (
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
    ):
        patch.setenv("JACK_DEFAULT_SERVER", name)
        try:
            wait_for(lambda: server.poll() is not None or _server_answers(), "jackd")
            assert server.poll() is None, f"failed: {' '.join(command)}"
            yield server
        finally:
            server.terminate()
            server.wait()
            for left in Path("/dev/shm").glob(f"jack_sem.*_{name}_*"):  # of clients that outlived it
                left.unlink()


def _server_answers():
    return subprocess.run(["jack_lsp"], capture_output=True).returncode == 0
