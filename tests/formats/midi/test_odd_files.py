"""The sample files of odd MIDI, through the command."""

import subprocess
import sys

import pytest

from tests.formats.midi.smf import heard, pedal, strokes


@pytest.fixture
def run(shared, tmp_path):
    def render(name, *options):
        out = tmp_path / "out.mid"
        command = [sys.executable, "-m", "melodia", "render", shared / "odd-midi" / f"{name}.mid", "-o", out]
        done = subprocess.run([*command, "--preset", "kth", *options], capture_output=True, text=True)
        return done, out.read_bytes() if out.exists() else None

    return render


@pytest.mark.parametrize(
    ("name", "count", "end_s", "warning"),
    [
        ("overlapping-same-pitch", 25, 9.6, ""),
        ("missing-note-off", 23, 9.6, "no note-off for 2"),
        ("type-0-with-drums", 39, 9.6, ""),
        ("smpte-division", 23, 9.6, ""),
        ("riff-wrapper", 23, 9.6, ""),
        ("bad-key-signature", 23, 9.6, "key signature"),
        ("data-byte-over-127", 23, 9.6, "over 127"),
        ("tempo-outside-first-track", 23, 12, ""),
    ],
)
def test_every_note_comes_out_in_time(run, name, count, end_s, warning):
    done, data = run(name, "--amount", "0")

    played = strokes(data)
    assert len(played) == count
    assert (played[0][0], max(stroke[1] for stroke in played)) == pytest.approx((0, end_s), abs=0.002)
    assert warning in done.stderr


def test_drums_stay_on_their_channel_and_with_the_piano(run):
    played = strokes(run("type-0-with-drums")[1])

    drums = [stroke[0] for stroke in played if stroke[3] == 9]
    piano = [stroke[0] for stroke in played if stroke[3] != 9]
    assert len(drums) == 16
    assert all(min(abs(hit - onset) for onset in piano) < 0.06 for hit in drums[::4])


def test_a_bad_key_signature_stays_out(run):
    assert not [
        message for _, message in heard(run("bad-key-signature")[1]) if message.type == "key_signature"
    ]


def test_a_written_pedal_changes_once_a_bar_with_time_to_damp(run):
    moves = pedal(run("existing-pedal")[1])

    assert [value >= 64 for _, value in moves] == [True, False] * 4
    assert all(press[0] - lift[0] >= 0.05 for lift, press in zip(moves[1::2], moves[2::2], strict=False))


def test_a_cut_file_is_refused_in_one_line(run):
    done, data = run("cut-short")

    assert (done.returncode, data) == (1, None)
    assert len(done.stderr.splitlines()) == 1
    assert "cut-short.mid: the file is incomplete" in done.stderr
