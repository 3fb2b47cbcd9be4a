"""The real command, in a process of its own, over real ports. Either side may stall for seconds."""
# ruff: noqa: F811

import signal
import time

import pytest

from melodia import jam
from melodia.formats.midi import read_take
from melodia.jam.stage import LONGEST_HOLD_S
from melodia.live.held import is_strike
from melodia.live.ports import open_input, open_output, port_names
from tests.jack import jack, melodia, port, private_server, receive_through, wait_for  # noqa: F401
from tests.jam.players import ODE, tracks_in
from tests.live.performances import assert_clean

pytestmark = pytest.mark.usefixtures("jack")
ALL_NOTES_OFF = bytes([0xB0, 123, 0])
RETURN = 84


def start_jam(melodia, folder, *options):
    process = melodia("jam", "--memory", folder / "memory.npz", "-o", folder / "duet.mid", *options)
    assert process.stderr.readline().startswith("Listening to")
    return process


def wait_for_delivery():
    """The JACK client that lists the ports waits for the server's next cycles."""
    port_names("output")


def play_legato(keyboard, pitches):
    """Keys overlap and each waits for the one before, so that no stall makes a gap or a chord of them."""
    for before, pitch in zip([None, *pitches], [*pitches, None], strict=True):
        if pitch:
            keyboard.send(bytes([0x90, pitch, 80]))
        if before:
            keyboard.send(bytes([0x80, before, 0]))
        wait_for_delivery()
        time.sleep(0.05)


def test_a_live_jam_answers_yields_and_saves(melodia, port, tmp_path):
    tune = [pitch for place, pitch in enumerate(ODE) if pitch != ODE[place - 1]]
    process, received = start_jam(melodia, tmp_path, "--virtual", "--port", port, "--seed", 1), []

    def has_answered():
        while message := source.receive(time.perf_counter()):
            received.append(message)
        return sum(is_strike(message) for _, message in received) >= 3

    with open_input(port) as source, open_output(port) as keyboard:
        play_legato(keyboard, tune)
        wait_for(has_answered, "an answer")
        keyboard.send(bytes([0x90, RETURN, 80]))
        wait_for_delivery()
        time.sleep(1)  # in which a partner that did not yield would go on
        process.send_signal(signal.SIGINT)
        received += receive_through(source, ALL_NOTES_OFF, process)
        assert process.wait(60) == 0 and process.stdout.read().startswith("Wrote")

    assert_clean(received)
    answer = [message[1] for _, message in received if is_strike(message)]
    assert tracks_in(tmp_path / "duet.mid") == {"Player": [*tune, RETURN], "melodia": answer}
    assert jam.MemoryFile(tmp_path / "memory.npz").load()[0].repertoire.playing.pitch.tolist() == [
        *tune,
        RETURN,
    ]
    notes = read_take(tmp_path / "duet.mid").notes
    own, since_return_s = notes.part == 1, notes.onset_s - notes.onset_s[notes.pitch == RETURN][0]
    assert notes.onset_s[own][0] >= notes.release_s[~own][-2] + 0.99
    assert sum(own & (since_return_s > 0) & (since_return_s < LONGEST_HOLD_S)) <= 1  # it may be on its way


def test_unplugging_the_instrument_ends_the_jam_and_says_where_it_is(melodia, port, tmp_path):
    with open_output(port, virtual=True) as keyboard:
        with open_input(port, virtual=True):
            process = start_jam(melodia, tmp_path, "--port", port, "--trade", 4)
            play_legato(keyboard, [60, 62])
        assert process.wait(60) == 0
    assert "was disconnected" in process.stderr.read() and "duet.mid" in process.stdout.read()
    assert tracks_in(tmp_path / "duet.mid")["Player"] == [60, 62]


@pytest.mark.parametrize("options", [(), ("--trade", 4)])
def test_a_jack_server_that_stops_ends_the_jam_with_one_line_and_all_is_kept(
    melodia, port, tmp_path, options
):
    with private_server() as server:
        process = start_jam(melodia, tmp_path, "--virtual", "--port", port, *options)
        with open_output(port) as keyboard:
            play_legato(keyboard, [60, 62])
        server.terminate()
        assert process.wait(60) == 0
    assert process.stderr.read() == f"port {port!r} was disconnected: the JACK server has stopped\n"
    assert tracks_in(tmp_path / "duet.mid")["Player"] == [60, 62]
    assert jam.MemoryFile(tmp_path / "memory.npz").load()[0].repertoire.playing.pitch.tolist() == [60, 62]
