"""The real command in a pseudo-terminal, playing to a real port."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from melodia.live.clock import RealClock
from melodia.live.held import is_strike
from melodia.live.ports import open_input
from tests.jack import jack, wait_for  # noqa: F401
from tests.live.performances import assert_clean

pty = pytest.importorskip("pty", reason="needs a pseudo-terminal")


@pytest.mark.usefixtures("jack")
def test_a_studio_that_is_terminated_releases_its_keys_and_restores_the_terminal(tmp_path):
    (tmp_path / "chord.melodia").write_text("tempo: 10\nrh: !ped [c4 e g]/1 |")
    port, (ours, theirs), shown, heard = f"studio{os.getpid()}", pty.openpty(), bytearray(), []

    def read_screen():
        with suppress(OSError):
            while text := os.read(ours, 2**16):
                shown.extend(text)

    def has_heard(is_wanted):
        while received := piano.receive(RealClock().now_s()):
            heard.append(received)
        return is_wanted([message for _, message in heard])

    command = [
        sys.executable,
        "-m",
        "melodia",
        "studio",
        str(tmp_path / "chord.melodia"),
        "--rules",
        "phrase",
        "--port",
        port,
    ]
    with (
        open_input(port, virtual=True) as piano,
        subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as studio,
    ):
        try:
            os.close(theirs)
            (reader := threading.Thread(target=read_screen, daemon=True)).start()
            wait_for(lambda: b"Opened" in shown, "the score")
            os.write(ours, b" ")
            wait_for(lambda: has_heard(lambda messages: sum(map(is_strike, messages)) == 3), "the chord")
            studio.terminate()
            wait_for(lambda: has_heard(lambda messages: bytes([0xB0, 123, 0]) in messages), "silence")
            assert studio.wait(60) == 128 + signal.SIGTERM
        finally:
            studio.kill()
    reader.join()
    os.close(ours)

    assert_clean(heard)
    assert b"\x1b[?1049l" in shown  # back from the alternate screen
    assert b"Traceback" not in shown
