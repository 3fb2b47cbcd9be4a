import pytest
from numpy.testing import assert_allclose

from melodia.errors import MelodiaError
from melodia.formats import read_score
from melodia.notes import Notes
from melodia.score import Part, Score
from tests.formats.notelist.helpers import played, read

HEAD = """ COMMENT a tune, NOT long;
 SIA 0 4 20000;
 INS 0 1;
 OSC P5 P7 B2 F1 P30;
 OSC B2 P6 B2 F2 P29;
 OUT B2 B1;
 END;
 GEN 0 2 2 1 1;
"""
LIST = (
    HEAD + " NOT 0 1 1 1000 6.70 .02;\n NOT,1,*,*,*,\n 11.24,*;\n SEC 2;\n NOT 0 1 2 500 8.44 .01;\n TER 3;\n"
)


def test_increments_become_pitches_and_sections_follow_each_other(tmp_path):
    score = read(tmp_path, LIST, "piece.m5")

    assert score.notes.pitch.tolist() == [60, 69, 64]
    assert_allclose(score.tempo.to_seconds(score.notes.onset_quarters), [0, 1, 2])
    assert "amplitude p5 (linear), from the instrument" in score.notices[0]


def test_only_times_and_amplitudes_change(tmp_path):
    score = read(tmp_path, LIST)

    text = played(score, tmp_path / "out.sco", stretch=[0.5, 0, 0], level_db=[0, -6.0206, 0])

    notes = (
        " NOT 0 1 1.5 1000 6.70 .02;\n NOT,1.5,1,1,500,\n 11.24,.02;\n SEC 2.5;\n NOT 0 1 2 500 8.44 .01;\n"
    )
    assert text == f"{HEAD}{notes} TER 3;\n"


@pytest.mark.parametrize("saved", [LIST.lower(), LIST.replace("\n", "\r"), "\ufeff" + LIST.replace("\n", "")])
def test_lists_as_people_save_them(tmp_path, saved):
    assert read(tmp_path, saved).notes.pitch.tolist() == [60, 69, 64]


def test_converted_fields_are_hertz_and_a_tempo_table_makes_times_beats(tmp_path):
    settings = " SV2 0 10 1 6; SV2 0 2 50; SV2 0 50 0 120 100 120;"
    score = read(tmp_path, HEAD + settings + " NOT 0 1 1 9 27.5 1; NOT 4 1 1 9 41.2 1; TER 5;", "piece.m5")

    assert score.notes.pitch.tolist() == [21, 28]
    assert_allclose(score.tempo.to_seconds(score.notes.onset_quarters), [0, 2])


def test_amplitudes_that_may_be_decibels_for_convt_are_left_alone(tmp_path):
    score = read(tmp_path, HEAD + " NOT 0 1 1 60 262; NOT 1 1 1 54 440; TER 2;", "piece.m5")

    assert " 60 262; NOT 1 1 1 54 440;" in played(score, tmp_path / "out.m5", level_db=3)
    assert "amplitude unsure" in score.notices[0]


def test_any_score_is_exported_with_an_instrument(tmp_path):
    played(Score(Notes.build([0, 1], 1, [60, 69]), title="a; NOT 0 1 1"), tmp_path / "out.m5")

    score = read_score(tmp_path / "out.m5")

    assert score.notes.pitch.tolist() == [60, 69]
    assert_allclose(score.tempo.to_seconds(score.notes.end_quarters), [0.5, 1])


def test_drums_are_exported_as_noise(tmp_path):
    text = played(Score(Notes.build([0, 1], 1, [36, 38]), (Part("kit", channel=9),)), tmp_path / "out.m5")

    assert [line.split()[2] for line in text.splitlines() if line.startswith(" NOT")] == ["2", "2"]
    assert len(read_score(tmp_path / "out.m5").notes) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n NOT 0 1 1 1e3;", "piece.m5:2: '1e3' is not a plain decimal"),
        ("NOT 0 1 1\nNOT 1 1 1;", "semicolon missing"),
        ("My tune\nNOT 0 1 1;", "start comments with COM"),
        ("NOT 0 1;", "needs a start"),
        ("NOT 0 1 1", "no semicolon"),
        ("hello", "not a MUSIC V list"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, message):
    with pytest.raises(MelodiaError, match=message):
        read(tmp_path, text, "piece.m5")
