from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melodia.devices import Device, load_device
from melodia.devices.profile import PROFILES
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes
from tests.live.performances import played


def test_a_shipped_profile_is_found_in_any_case_and_a_slip_is_corrected():
    assert load_device("Disklavier").input_delay_ms == 500
    with pytest.raises(MelodiaError, match="did you mean 'disklavier'"):
        load_device("disclavier")


def test_a_profile_as_notepad_saves_it(tmp_path):
    text = "\ufeffVersion = 1\r\n\r\n  Lowest-Key = 36 \r\nvelocity_curve = [[10, 90], [-10, 30]]\r\n"
    (tmp_path / "mine.toml").write_bytes(text.encode())
    expected = Device("mine", lowest_key=36, velocity_curve=((-10, 30), (10, 90)))
    assert load_device(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nnew_thing = 1", "version 2 cannot be read"),
        ("", "no settings"),
        ("least_note = 30", "did you mean 'least_note_ms'"),
        ("least_note_ms = nan", "must be a number from 0 to 10000"),
        ("piano_channel = true", "must be a whole number, 1 to 16"),
        ("single_track = 'no'", "true or false"),
        ("lowest_key = 100\nhighest_key = 105", "at least 12 keys"),
        ("velocity_curve = [[0, 64]]", "two or more points"),
        ("velocity_curve = [[0, 64], [5, 128]]", r"\[5, 128\] is not"),
        ("velocity_curve = [[0, 64], [5, 60]]", "must rise"),
        ("fixed_tempo = false\nleast_note_ms = 30", "need fixed_tempo"),
        ("lowest_key = 1\nLOWEST_KEY = 2", "twice"),
        ("version = 1\nlowest_key: 21", "not TOML.*line 2"),
        ("# a remark\n" * 10_000, "limit of 100,000 characters"),
        ("version = 0x" + "f" * 900, "cannot be read"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_profile_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(MelodiaError, match=rf"mine\.toml: .*{message}"):
        load_device(tmp_path / "mine.toml")


SHIPPED_LINES = (PROFILES / "disklavier.toml").read_text().splitlines()
VALUES = ["0", "-1", "10000", "1e999", "nan", "false", "'x'", "[]", "[[1, 2], [3]]", "{a = 1}", "2027-01-01"]


@given(
    st.dictionaries(
        st.sampled_from(Device._fields), st.sampled_from(VALUES) | st.text(max_size=5), max_size=2
    )
)
def test_an_edited_profile_plays_or_is_refused(tmp_path_factory, edits):
    lines = [line for line in SHIPPED_LINES if line.partition(" ")[0] not in edits]
    path = tmp_path_factory.mktemp("profile") / "mine.toml"
    path.write_text("\n".join([*lines, *map(" = ".join, edits.items())]), "utf-8")
    with suppress(MelodiaError):
        assert midi_bytes(load_device(path).adapt(played([0, 0.1, 1], 0.1))).startswith(b"MThd")
