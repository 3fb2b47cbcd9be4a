"""The real commands, in processes of their own, over real ports."""
# ruff: noqa: F811

import signal
import subprocess
import time

import mido
import numpy as np
import pytest

from melodia.formats.midi import midi_bytes
from melodia.live.held import is_strike
from melodia.live.ports import open_input, open_output, port_names
from melodia.live.streams import DisconnectedError
from tests.jack import jack, melodia, port, private_server, receive_through, wait_for  # noqa: F401
from tests.live.performances import assert_clean, played

pytestmark = pytest.mark.usefixtures("jack")
ENDING = [bytes([0xB0, controller, 0]) for controller in (64, 66, 67, 123)]
HELD_CHORD = [(0, bytes([0xB0, 64, 127])), (0, bytes([0x90, 60, 70])), (0, bytes([0x90, 64, 70]))]


def write_file(path, ticks_and_messages):
    track = [mido.Message.from_bytes(data, time=ticks) for ticks, data in ticks_and_messages]
    mido.MidiFile(tracks=[mido.MidiTrack(track)], ticks_per_beat=480).save(path)
    return path


def messages_in(path):
    return [bytes(message.bytes()) for message in mido.MidiFile(path) if not message.is_meta]


def start_recording(melodia, *arguments):
    recorder = melodia("record", *arguments)
    assert recorder.stderr.readline().startswith("Recording from")
    return recorder


def test_one_process_plays_and_another_records_every_message_in_order(melodia, port, tmp_path):
    playing = []
    for chord in range(20):
        pitches = range(30 + chord, 90, 6)
        playing += [(0, bytes([0x90, pitch, 20 + chord + pitch // 2])) for pitch in pitches]
        playing += [(7, bytes([0xB0, 64, 127 - 6 * chord])), (5, bytes([0xB0, 67, chord % 2 * 127]))]
        playing += [(3, bytes([0x80, pitch, chord])) for pitch in pitches]
    playing += [(0, bytes([0xB0, 64, 0])), (0, bytes([0xB0, 67, 0]))]
    take = tmp_path / "take.mid"
    recorder = start_recording(melodia, "--port", port, "--virtual", "-o", take)

    player = melodia("play", write_file(tmp_path / "in.mid", playing), "--as-is", "--port", port[2:].upper())
    assert player.wait(60) == 0, player.stderr.read()
    recorder.send_signal(signal.SIGINT)

    assert recorder.wait(60) == 0
    assert messages_in(take) == [message for _, message in playing] + ENDING
    assert f"{sum(is_strike(message) for _, message in playing)} notes" in recorder.stdout.read()


def test_a_score_is_performed_within_a_devices_limits(melodia, port, tmp_path):
    notes = [
        (120 * (kind == 0x83), bytes([kind, pitch, 127])) for pitch in (20, 24, 120) for kind in (0x93, 0x83)
    ]
    with open_input(port, virtual=True) as source:
        options = ("--port", port, "--amount", "0", "--device", "disklavier")
        player = melodia("play", write_file(tmp_path / "in.mid", notes), *options)
        received = receive_through(source, ENDING[-1], player)
        assert player.wait(60) == 0
    assert [message for _, message in received if is_strike(message)] == [
        bytes([0x90, pitch, 100]) for pitch in (32, 24, 108)
    ]
    assert_clean(received)


def test_a_file_that_melodia_rendered_is_not_performed_twice(melodia, port, tmp_path):
    path = tmp_path / "performed.mid"
    path.write_bytes(midi_bytes(played(np.arange(4) / 4, 0.25, [60, 62, 64, 65], stretch=0.1)))
    with open_input(port, virtual=True) as source:
        player = melodia("play", path, "--port", port)
        received = receive_through(source, ENDING[-1], player)
        assert player.wait(60) == 0
    assert [message for _, message in received] == messages_in(path) + ENDING
    assert "as it is" in player.stdout.read()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_releases_every_key_and_pedal(melodia, port, tmp_path, name):
    long_chord = write_file(tmp_path / "in.mid", [*HELD_CHORD, (480_000, bytes([0x80, 60, 0]))])
    with open_input(port, virtual=True) as source:
        player = melodia("play", long_chord, "--as-is", "--port", port)
        received = receive_through(source, HELD_CHORD[-1][1], player)
        player.send_signal(signal.Signals[name])
        received += receive_through(source, ENDING[-1], player)
        assert player.wait(60) == 128 + signal.Signals[name]
    assert "Traceback" not in player.stderr.read()
    assert_clean(received)


def test_the_last_releases_arrive_although_another_program_stalls_the_server(melodia, port, tmp_path):
    with private_server(), open_input(port, virtual=True) as source:
        other = start_recording(melodia, "--port", "other", "--virtual", "-o", tmp_path / "other.mid")
        with open_output(port) as output:
            output.send(HELD_CHORD[1][1])
            received = receive_through(source, HELD_CHORD[1][1], other)
            other.send_signal(signal.SIGSTOP)
            # rtmidi itself waits for 1 s, and no thread of ours can run meanwhile.
            waker = subprocess.Popen(["sh", "-c", f"sleep 1.3; kill -CONT {other.pid}"])
            time.sleep(0.05)
        assert_clean(received + receive_through(source, ENDING[-1], other))
        waker.wait()
        other.terminate()
        other.wait(60)


def test_a_killed_recorder_leaves_a_whole_file(melodia, port, tmp_path):
    take = tmp_path / "take.mid"
    with private_server(patience_s=2):
        recorder = start_recording(melodia, "--port", port, "--virtual", "-o", take)
        with open_output(port) as output:
            for _, message in HELD_CHORD:
                output.send(message)
            wait_for(lambda: len(messages_in(take)) == 6, "a save")
            recorder.kill()
            recorder.wait()
    assert messages_in(take)[:3] == [message for _, message in HELD_CHORD]
    assert_clean((0, message) for message in messages_in(take))


def test_unplugging_the_instrument_ends_the_take_and_keeps_it(melodia, port, tmp_path):
    with open_output(port, virtual=True) as output:
        assert f"melodia:{port}" in melodia("ports").stdout.read().partition("Inputs")[2]
        recorder = start_recording(melodia, "--port", port, "-o", tmp_path / "take.mid")
        wait_for(lambda: output.send(HELD_CHORD[1][1]) or messages_in(tmp_path / "take.mid"), "a save")
    assert recorder.wait(60) == 0
    assert "was disconnected" in recorder.stderr.read()
    assert messages_in(tmp_path / "take.mid")[-1] == ENDING[-1]


def test_when_the_server_stops_the_take_is_kept_and_both_commands_say_why(melodia, port, tmp_path):
    take = tmp_path / "take.mid"
    with private_server() as server:
        recorder = start_recording(melodia, "--port", port, "--virtual", "-o", take)
        player = melodia("play", "fur-elise", "--port", port)
        wait_for(lambda: any(map(is_strike, messages_in(take))), "a save")
        server.terminate()
        assert (recorder.wait(60), player.wait(60)) == (0, 1)
    cause = "was disconnected: the JACK server has stopped\n"
    assert recorder.stderr.read() == f"port '{port}' {cause}"
    assert player.stderr.read() == f"error: port 'melodia:{port}' {cause}"
    assert next(filter(is_strike, messages_in(take)))[1] == 76  # E5
    assert_clean((0, message) for message in messages_in(take))


def test_ports_can_be_listed_while_a_stopped_servers_is_open_and_opened_on_the_next_server(port):
    with private_server() as server, open_output(port, virtual=True) as output:
        with open_input(port) as source:
            server.terminate()
            wait_for(lambda: not source.is_connected(), "the server's end")
        assert f"melodia:{port}" not in port_names("input")
        with pytest.raises(DisconnectedError):
            output.send(HELD_CHORD[1][1])
    with open_input(port, virtual=True) as source:
        assert source.is_connected()
