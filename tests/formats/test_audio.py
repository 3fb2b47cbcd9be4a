import os
import resource
import signal
import subprocess
import sys
import wave
from functools import partial

import numpy as np
import pytest

from melodia.errors import MelodiaError
from melodia.formats import audio
from melodia.formats.midi import midi_bytes
from melodia.live.synthesiser import open_synthesiser
from melodia.score import PedalMarks
from tests.jack import wait_for
from tests.live.performances import played


@pytest.fixture(scope="module")
def soundfont():
    try:
        return audio.find_soundfont()
    except MelodiaError as error:
        pytest.skip(str(error))


def sound_of(performance, path, soundfont=None):
    audio.write_wav(performance, path, soundfont)
    with wave.open(str(path)) as file:
        assert file.getparams()[:3] == (2, 2, 44_100)
        return np.frombuffer(file.readframes(file.getnframes()), np.int16).reshape(-1, 2) / 32767


def stretch(sound, start_s, end_s):
    return sound[round(start_s * 44_100) : round(end_s * 44_100), 0]


def test_an_a_sounds_at_440_hz_on_time_normalised_and_for_the_right_length(soundfont, tmp_path):
    sound = sound_of(played([1], 2, 69, level_db=-10), tmp_path / "a.wav")
    assert len(sound) == 44_100 * (1.5 + audio.TAIL_S)
    assert np.abs(sound).max() == pytest.approx(0.89, abs=0.001)
    assert np.argmax(np.abs(sound[:, 0]) > 0.01) / 44_100 == pytest.approx(0.5, abs=0.03)
    assert np.argmax(np.abs(np.fft.rfft(stretch(sound, 0.5, 1.5)))) == pytest.approx(440, abs=3)


def test_the_pedal_keeps_a_short_note_ringing(soundfont, tmp_path):
    dry = sound_of(played([0], 0.25, 48), tmp_path / "dry.wav")
    wet = sound_of(played([0], 0.25, 48, pedal=PedalMarks.build([0, 4], 0, [127, 0])), tmp_path / "wet.wav")
    assert stretch(wet, 1.5, 2).std() > 10 * stretch(dry, 1.5, 2).std()


def test_odd_file_names_are_only_names(soundfont, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    font = tmp_path / "-F $(x); é.sf2"
    font.write_bytes(soundfont.read_bytes())
    assert sound_of(played([0]), tmp_path / "-o 'a b'.wav", font.relative_to(tmp_path)).any()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(("size", "message"), [(0, "not a soundfont"), (5000, "cannot load this soundfont")])
def test_a_bad_soundfont_is_an_error_and_leaves_the_earlier_file(soundfont, tmp_path, size, message):
    (tmp_path / "cut.sf2").write_bytes(soundfont.read_bytes()[:size])
    (tmp_path / "out.wav").write_bytes(b"earlier")
    with pytest.raises(MelodiaError, match=message):
        audio.write_wav(played([0]), tmp_path / "out.wav", tmp_path / "cut.sf2")
    assert (tmp_path / "out.wav").read_bytes() == b"earlier"


def test_a_missing_program_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MelodiaError, match="install fluid"):
        audio.write_wav(played([0]), tmp_path / "out.wav")


def test_a_missing_soundfont_says_how_to_get_one(soundfont, tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "soundfont_folders", lambda: [tmp_path])
    with pytest.raises(MelodiaError, match=r"no soundfont found: .*--soundfont"):
        audio.write_wav(played([0]), tmp_path / "out.wav")


def test_over_three_hours_are_refused_before_fluidsynth_is_looked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MelodiaError, match="181 minutes is over the limit of 3 hours"):
        audio.write_wav(played([21_600], 0.1), tmp_path / "out.wav")
    with pytest.raises(MelodiaError, match="install fluid"):
        audio.write_wav(played([21_599]), tmp_path / "out.wav")


@pytest.fixture
def render_an_hour(soundfont, tmp_path):
    """Starts the command, with its output over an earlier one and its temporary files in the same folder."""
    (tmp_path / "in.mid").write_bytes(midi_bytes(played([0, 7200])))
    (tmp_path / "out.wav").write_bytes(b"earlier")
    command = [sys.executable, "-m", "melodia", "render", "in.mid", "--amount", "0", "-o", "out.wav"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    return partial(
        subprocess.Popen, command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    )


def assert_untouched(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["in.mid", "out.wav"]
    assert (folder / "out.wav").read_bytes() == b"earlier"


def test_running_out_of_room_is_one_line_and_leaves_nothing(render_an_hour, tmp_path):
    room = (2**26, 2**26)  # fluidsynth's sound libraries take this much shared memory as they start
    with render_an_hour(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room)) as run:
        assert run.communicate()[1] == "error: out.wav: cannot write it: File too large\n"
    assert run.returncode == 1
    assert_untouched(tmp_path)


def test_ctrl_c_leaves_nothing(render_an_hour, tmp_path):
    with render_an_hour() as run:
        wait_for(lambda: list(tmp_path.glob("melodia-*/in.mid")), "the synthesis")
        run.send_signal(signal.SIGINT)
        assert run.communicate()[1].strip() == "Interrupted."
    assert run.returncode == 130
    assert_untouched(tmp_path)


def test_a_fluidsynth_that_dies_is_quoted_and_leaves_no_file(soundfont, tmp_path, monkeypatch):
    (tmp_path / "fluidsynth").write_text("#!/bin/sh\nprintf 123456; echo out of memory >&2\n")
    (tmp_path / "fluidsynth").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MelodiaError, match="fluidsynth stopped early: out of memory"):
        audio.write_wav(played([0]), tmp_path / "out.wav")
    assert len(list(tmp_path.iterdir())) == 1


def test_the_live_synthesiser_sounds_through_the_first_driver_that_works(soundfont, tmp_path):
    raw = tmp_path / "live.raw"
    with open_synthesiser(None, [["-a", "absent"], ["-a", "file", "-o", f"audio.file.name={raw}"]]) as output:
        output.send(bytes([0x90, 60, 100]))
        wait_for(lambda: np.fromfile(raw, np.int16).max(initial=0) > 500, "sound")


def test_the_live_synthesiser_says_when_there_is_no_sound_output(soundfont):
    with pytest.raises(MelodiaError, match="no sound output"), open_synthesiser(None, [["-a", "absent"]]):
        pass
