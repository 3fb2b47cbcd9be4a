"""The real command, in a process of its own, over real ports."""

import os
import signal
import subprocess
import sys
import time

from melodia import jam
from melodia.live.held import Held, is_strike
from melodia.live.ports import open_input, open_output
from tests.jack import jack  # noqa: F401
from tests.jam.players import ODE, phrase, tracks_in


def test_a_live_jam_answers_yields_and_saves(jack, tmp_path):  # noqa: F811
    name, duet, memory = f"jam{os.urandom(4).hex()}", tmp_path / "duet.mid", tmp_path / "memory.npz"
    command = [
        sys.executable,
        "-c",
        "from melodia.cli import main; main()",
        "jam",
        "--virtual",
        "--port",
        name,
    ]
    command += ["--memory", str(memory), "-o", str(duet), "--seed", "1"]
    held, answer = Held(), []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline().startswith("Listening to")
            with open_input(name) as source, open_output(name) as keyboard:

                def listen_until(is_enough):
                    while not is_enough():
                        received = source.receive(time.perf_counter() + 30)
                        assert received, "the partner fell silent"
                        held.follow(received[1])
                        answer.extend([received[1][1]] * is_strike(received[1]))

                for _, message in phrase(ODE):
                    keyboard.send(message)
                    time.sleep(0.04)
                listen_until(lambda: len(answer) >= 3)
                keyboard.send(bytes([0x90, 84, 80]))
                listen_until(lambda: not held.keys)
                while received := source.receive(time.perf_counter() + 0.3):
                    held.follow(received[1])
                    answer.extend([received[1][1]] * is_strike(received[1]))
                assert not held.keys
                process.send_signal(signal.SIGINT)
                output, _ = process.communicate(timeout=30)
        finally:
            process.kill()

    assert process.returncode == 0 and output.startswith("Wrote")
    assert tracks_in(duet) == {"Player": [*ODE, 84], "melodia": answer}
    assert len(answer) < 15  # a whole answer at this pace has twice as many notes
    assert jam.MemoryFile(memory).load()[0].repertoire.playing.pitch.tolist() == [*ODE, 84]
