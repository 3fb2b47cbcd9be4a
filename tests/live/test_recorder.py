import errno
import os
import signal

import mido
import pytest

from melodia.errors import MelodiaError
from melodia.formats.midi import read_midi, read_take
from melodia.live.clock import SimulatedClock
from melodia.live.recorder import record
from melodia.live.streams import ListInput
from melodia.live.take import Take

PLAYING = [
    (3.0, bytes([0x90, 60, 70])),
    (3.1, bytes([0xB0, 64, 100])),
    (3.2, bytes([0xB0, 67, 127])),
    (3.5, bytes([0x80, 60, 31])),
    (4.25, bytes([0x90, 64, 50])),
]


def run(path, messages, should_go_on):
    """Returns what was reported."""
    clock, said = SimulatedClock(), []
    record(ListInput(messages, clock), Take(path), clock, lambda: should_go_on(clock.now_s()), said.append)
    return said


def no_space(_file):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_ctrl_c_keeps_every_message_and_lets_up_what_was_down(tmp_path):
    def interrupt(now_s):
        if now_s >= 6:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "take.mid", PLAYING, interrupt)

    messages = [
        bytes(message.bytes()) for message in mido.MidiFile(tmp_path / "take.mid") if not message.is_meta
    ]
    assert messages[:5] == [message for _, message in PLAYING]
    take = read_take(tmp_path / "take.mid")
    assert take.notes.onset_s == pytest.approx([0, 1.25])
    assert take.notes.release_s == pytest.approx([0.5, 3])
    assert take.pedal.value.tolist() == [100, 0]
    assert read_midi(tmp_path / "take.mid").is_performance


def test_a_signal_between_reading_a_message_and_keeping_it_loses_nothing(tmp_path):
    class Interrupted(ListInput):
        def receive(self, deadline_s):
            if received := super().receive(deadline_s):
                signal.raise_signal(signal.SIGINT)
            return received

    clock, chord = SimulatedClock(), [(0, bytes([0x90, pitch, 70])) for pitch in (60, 64, 67)]
    record(Interrupted(chord, clock), Take(tmp_path / "take.mid"), clock, lambda: True)
    assert read_take(tmp_path / "take.mid").notes.pitch.tolist() == [60, 64, 67]


def test_the_file_is_whole_at_every_second(tmp_path):
    counts = []

    def count_notes(now_s):
        counts.append(sum(message.type == "note_on" for message in mido.MidiFile(tmp_path / "take.mid")))
        return now_s < 5

    run(tmp_path / "take.mid", PLAYING, count_notes)
    assert counts == [0, 0, 0, 1, 1, 2]


def test_rounding_to_ticks_does_not_drift(tmp_path):
    messages = [(index * 0.1002, bytes([0x90, 60, 64 * (index % 2 == 0)])) for index in range(500)]
    run(tmp_path / "take.mid", messages, lambda now_s: now_s < 51)
    assert read_take(tmp_path / "take.mid").duration_s == pytest.approx(499 * 0.1002, abs=0.0003)


def test_a_key_down_when_the_cable_is_pulled_does_not_last_for_ever(tmp_path):
    run(tmp_path / "take.mid", PLAYING[:1], lambda now_s: now_s < 600)
    assert read_take(tmp_path / "take.mid").duration_s == pytest.approx(10)


def test_an_earlier_take_is_never_replaced(tmp_path):
    for name in ("take.mid", "take-2.mid"):
        (tmp_path / name).write_bytes(b"earlier")
    with pytest.raises(MelodiaError, match=r"take-3\.mid is free"):
        Take(tmp_path / "take.mid")
    assert (tmp_path / "take.mid").read_bytes() == b"earlier"


def test_a_take_without_notes_leaves_no_file(tmp_path):
    run(tmp_path / "take.mid", PLAYING[1:3], lambda now_s: now_s < 5)
    assert list(tmp_path.iterdir()) == []


def test_a_disk_that_is_full_for_a_while_is_reported_once_and_loses_nothing(tmp_path, monkeypatch):
    def full_until_the_end(now_s):
        monkeypatch.undo() if now_s >= 6 else monkeypatch.setattr(os, "fsync", no_space)
        return now_s < 6

    (report,) = run(tmp_path / "take.mid", PLAYING, full_until_the_end)
    assert "No space left on device. Recording goes on" in report
    assert read_take(tmp_path / "take.mid").notes.pitch.tolist() == [60, 64]


def test_a_disk_that_stays_full_keeps_the_last_save_and_says_how_much_that_is(tmp_path, monkeypatch):
    def full_after_one_note(now_s):
        if now_s >= 4:
            monkeypatch.setattr(os, "fsync", no_space)
        return now_s < 6

    with pytest.raises(MelodiaError, match="No space left on device; 1 of 2 notes saved"):
        run(tmp_path / "take.mid", PLAYING, full_after_one_note)
    assert read_take(tmp_path / "take.mid").notes.pitch.tolist() == [60]
    assert len(list(tmp_path.iterdir())) == 1


def test_a_disk_that_is_full_from_the_start_fails_before_the_playing(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(MelodiaError, match="No space left"):
        Take(tmp_path / "take.mid")
    assert list(tmp_path.iterdir()) == []
