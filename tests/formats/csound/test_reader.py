import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia.errors import MelodiaError
from tests.formats.notelist.helpers import csd, played, read, statements

TUNE = "i1 0 1 9000 8.00\ni1 + . . 8.04\ni1 + . 18000 8.07\n"


def onsets_s(score):
    return score.tempo.to_seconds(score.notes.sounding_onset_quarters)


def test_a_tempo_curve_is_linear_in_the_length_of_the_beat(tmp_path):
    score = read(tmp_path, "t 0 60 4 120\ni1 1 3 1 8.00\ni1 4 1 1 8.02\ns\ni1 1 1 1 8.04\n")

    assert_allclose(onsets_s(score), [0.9375, 3, 4.5], atol=1e-5)


def test_a_tempo_flag_overrides_the_score(tmp_path):
    score = read(tmp_path, csd("", "t 0 30\n" + TUNE, "-odac -t 120"), "piece.csd")

    assert_allclose(onsets_s(score), [0, 0.5, 1])


def test_notes_get_pitches_and_levels_but_no_metre_or_pedal(tmp_path):
    score = read(tmp_path, TUNE)

    assert score.notes.pitch.tolist() == [60, 64, 67]
    assert_allclose(np.diff(score.notes.level_db), [0, 6.02], atol=0.01)
    assert not score.metres
    assert not score.is_piano.any()


def test_rounded_seconds_become_plain_note_values(tmp_path):
    eighth_s = 60 / 132 / 2
    text = "".join(f"i1 {n * eighth_s:.4f} {0.9 * eighth_s:.4f} 0.2 {60 + n % 5}\n" for n in range(40))

    notes = read(tmp_path, text).notes

    assert_allclose(notes.onset_quarters, np.arange(40) / 2)
    assert_allclose(notes.duration_quarters, 0.5)


def test_a_held_note_lasts_until_it_is_stopped_or_taken_over(tmp_path):
    score = read(tmp_path, "i1.1 0 -1 1 8.00\ni1.2 0 -1 1 8.04\ni-1.1 3 0\ni1.2 2 2 1 8.05\n")

    assert_allclose(score.tempo.to_seconds(score.notes.sounding_end_quarters), [3, 2, 4])


def test_named_instruments_carry_only_from_their_own_notes(tmp_path):
    score = read(tmp_path, 'i"A" 0 1 1 8.00\ni"B" 0 5 1 7.00\ni"A" + . . 8.02\n')

    assert_allclose(onsets_s(score), [0, 0, 1])


def test_ignored_text_is_reported_and_kept_as_a_comment(tmp_path):
    score = read(tmp_path, "Little piece\n" + TUNE)

    assert "line 1 of piece.sco: Csound ignores 'Little piece'" in score.notices[0]
    assert played(score, tmp_path / "out.sco").startswith("; Little piece\n")


@pytest.mark.parametrize(
    "saved",
    [b"\xef\xbb\xbf" + TUNE.encode(), b"; caf\xe9\n\n" + TUNE.encode(), TUNE.replace(" ", "\t").rstrip()],
)
def test_files_as_people_save_them(tmp_path, saved):
    written = played(read(tmp_path, saved), tmp_path / "out.sco")

    assert statements(written) == [[1, 0, 1, 9000, 8], [1, 1, 1, 9000, 8.04], [1, 2, 1, 18000, 8.07]]


def test_a_field_that_no_note_has_is_remarked_on(tmp_path):
    assert read(tmp_path, TUNE, fields="amp=p9 db").notices[-1] == "--fields names p9, which no note has"


def test_includes_outside_the_folder_need_the_option(tmp_path):
    (folder := tmp_path / "piece").mkdir()
    (tmp_path / "tune.inc").write_text(TUNE)
    (folder / "link.inc").symlink_to(tmp_path / "tune.inc")

    for name in ("../tune.inc", "link.inc"):
        with pytest.raises(MelodiaError, match="--allow-includes"):
            read(folder, f'#include "{name}"\n')
        assert len(read(folder, f'#include "{name}"\n', allow_includes=True).notes) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#define A #$A#\n$A", "nest deeper"),
        ('#include "piece.sco"', "nest deeper"),
        ('\n#include "gone.sco"', "piece.sco:2: cannot find"),
        ("{ 99999 A\n{ 99999 B\ni1 0 1\n}\n}", "loops expand past"),
        ("r 999999999\ni1 0 1\ns", "loops expand past"),
        ("{ 1\n" * 60 + "}\n" * 60, "loops nest deeper"),
        ("{ 2 A\ni1 0 1", "no closing"),
        ("m a\ni1 0 1\nb 0\nn a\ns", "replayed inside"),
        ("/* one\ntwo */\ni1 0 1 $AMP", r"piece.sco:3: the macro \$AMP is not defined"),
        ("#define A(x'y) #1#\ni1 0 1 $A(1)", "needs its arguments"),
        ("i1 0 1 [1/0]", "no finite value"),
        ("i1, 0, 1, 440", "not commas"),
        ("i1 0 1" + " 1" * 2000, "at most 2,000 fields"),
        ('#include "empty.inc"\n' * 2001, "more includes than"),
        ("i1 0", "a start and a length"),
        ("i1 0 1e999", "too large"),
        ("", "is empty"),
        ("i1 0 1\ns 1e999", "too large"),
        ("Dear reader", "not a Csound score"),
        ("i1 0 1".encode("utf-16"), "UTF-16"),
        ('<CsoundSynthesizer>\n<CsScore bin="python">\n</CsScore>', "never runs"),
        ("<CsoundSynthesizer>\n<CsScore>\ni1 0 1", "never closed"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_refusals_name_the_cause(tmp_path, text, message):
    (tmp_path / "empty.inc").touch()

    with pytest.raises(MelodiaError, match=message):
        read(tmp_path, text)


def test_macros_that_multiply_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("melodia.formats.csound.macros.MAX_MACRO_USES", 1000)
    doubling = "".join(f"#define M{n + 1} #$M{n}$M{n}#\n" for n in range(40))

    with pytest.raises(MelodiaError, match="expand past the limit"):
        read(tmp_path, f"#define M0 ##\n{doubling}$M40")
