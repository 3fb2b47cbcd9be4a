import pytest

from melodia.errors import MelodiaError
from tests.formats.notelist.helpers import read

AMBIGUOUS = "i1 0 1 60 64\ni1 1 1 62 66\ni2 0 1 60 64\n"


def readings(score):
    return [(player.reading.pitch, player.reading.amplitude) for player in score.source.piece.players]


@pytest.mark.parametrize(
    ("fields", "pitch", "amplitude"),
    [
        ("9000 8.00, 8000 8.04", (5, "pch"), (4, "linear")),
        ("8.00 75, 8.11 80", (4, "pch"), (5, "db")),
        ("-12 8.25, -9 8.5833, -9 8.75", (5, "oct"), (4, "dbfs")),
        ("0.2 261.63, 0.2 329.63", (5, "hz"), (4, "linear")),
        ("60 80, 62 80, 64 100", (4, "key"), (5, "velocity")),
        ("0.2 60, 0.3 62", (5, "key"), (4, "linear")),
        ("5 8.00 900, 7 8.04 800", (5, "pch"), None),
        ("261.63 0.2, 329.63 0.3", (4, "hz"), (5, "linear")),
        ("261.63 0.2, 329.63 0.9", (4, "hz"), None),  # as likely a pan
        ("0.2 8.00 900, 0.4 8.04 800", (5, "pch"), None),  # a pan or a delay, then the amplitude
        ("0.2 8.00 -12, 0.4 8.04 -9", (5, "pch"), None),
        ("0 8.00, 0 8.04, 0.4 8.07", (5, "pch"), None),  # mostly silent, if it were the amplitude
        ("605.2 800, 431.7 900, 222.9 1000, 187.1 1100, 150.3 1200", (4, "hz"), None),
        ("60 64, 62 66", (5, "key"), None),
        ("1 2, 3 1", None, None),
    ],
)
def test_without_an_orchestra_the_values_decide(tmp_path, fields, pitch, amplitude):
    text = "".join(f"i1 {start} 1 {values}\n" for start, values in enumerate(fields.split(",")))

    assert readings(read(tmp_path, text)) == [(pitch, amplitude)]


@pytest.mark.parametrize("length", [9, -1])
def test_a_long_note_under_the_others_is_an_effect(tmp_path, length):
    score = read(tmp_path, f"i99 0 {length} 2.5\n" + "".join(f"i1 {n} 1 900 8.0{n}\n" for n in range(6)))

    assert len(score.notes) == 6
    assert "instrument 99: an effect" in score.notices[1]


@pytest.mark.parametrize("is_file", [False, True])
def test_the_user_overrides_the_guess(tmp_path, is_file):
    toml = 'version = 1\n[instruments.all]\npitch = "p4 key"\namp = "P5 dB"\n[instruments.2]\nfixed = true\n'
    (tmp_path / "fields.toml").write_text(toml, encoding="utf-8-sig", newline="\r\n")
    fields = str(tmp_path / "fields.toml") if is_file else "pitch=p4 key, AMP = p5:dB; i2: fixed"

    score = read(tmp_path, AMBIGUOUS, fields=fields)

    assert score.notes.pitch.tolist() == [60, 62]
    assert score.notices[0] == "instrument 1: pitch p4 (MIDI key), amplitude p5 (dB), from --fields"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("1: amp=p3 db", "p3 is not a free field"),
        ("1: amp=p9 db", "p9 is not a free field"),
        ("amp=p4", "and a unit"),
        ("amp=p4 linaer", "did you mean 'linear'"),
        ("volume=p4 db", "write pitch, amp or fixed"),
        ("pitch=p4 hz, amp=p4 db", "both pitch and amplitude"),
    ],
)
def test_wrong_overrides_are_explained(tmp_path, fields, message):
    with pytest.raises(MelodiaError, match=message):
        read(tmp_path, AMBIGUOUS, fields=fields)


def test_a_newer_fields_file_is_refused(tmp_path):
    (tmp_path / "fields.toml").write_text("version = 2")

    with pytest.raises(MelodiaError, match="version 2"):
        read(tmp_path, AMBIGUOUS, fields=str(tmp_path / "fields.toml"))
