import wave

import numpy as np
import pytest

from melodia.errors import MelodiaError
from melodia.formats import audio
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


def test_a_day_of_audio_is_refused(tmp_path):
    with pytest.raises(MelodiaError, match="limit of 3 hours"):
        audio.write_wav(played([172_800]), tmp_path / "out.wav")


def test_the_live_synthesiser_sounds_through_the_first_driver_that_works(soundfont, tmp_path):
    raw = tmp_path / "live.raw"
    with open_synthesiser(None, [["-a", "absent"], ["-a", "file", "-o", f"audio.file.name={raw}"]]) as output:
        output.send(bytes([0x90, 60, 100]))
        wait_for(lambda: np.fromfile(raw, np.int16).max(initial=0) > 500, "sound")


def test_the_live_synthesiser_says_when_there_is_no_sound_output(soundfont):
    with pytest.raises(MelodiaError, match="no sound output"), open_synthesiser(None, [["-a", "absent"]]):
        pass
