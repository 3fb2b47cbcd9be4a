import json
from pathlib import Path

import pytest

from melodia import MelodiaError, interpret, read_score
from melodia.explanation import explain_bar
from melodia.formats.text import parse_text_score
from melodia.notes import Notes
from melodia.score import Score

TUNE = "tempo: 120\nrh: g4/4 a b c5 | c6/2 r/4 g4 |\nlh: c3/1 | c3/2 r/2 |"
RULES = """pedal 0
[tune]
if role is melody then loudness is louder
if beat is first then timing is slower
[left]
if hand is left then articulation is slightly detached
"""


@pytest.fixture
def run(run):
    Path("tune.melodia").write_text(TUNE)
    Path("mine.fuzzy").write_text(RULES)
    return run


def test_it_names_each_fuzzy_rule_with_its_amount(run):
    code, out, _ = run("explain", "tune.melodia", "--bar", 2, "--fuzzy-rules", "mine.fuzzy")

    assert code == 0
    assert [" ".join(line.split()) for line in out.splitlines()[2:10]] == [
        "Beat 1: 1000 ms to the next, played in 1150",
        "timing +15% = +15 tune: if beat is first then timing is slower",
        "C6 (melody), velocity 71",
        "loudness +2.0 dB = +2.0 tune: if role is melody then loudness is louder",
        "C3 (bass), velocity 64",
        "length -15% = -15 left: if hand is left then articulation is slightly detached",
        "",
        "Beat 3, a rest: 500 ms to the next, played in 500",
    ]


def test_with_no_performer_named_it_explains_the_piano_preset_and_says_so(run):
    _, out, err = run("explain", "tune.melodia", "--json")

    assert "--preset piano" in err
    assert json.loads(out) == json.loads(run("explain", "tune.melodia", "--json", "--preset", "piano")[1])
    assert "melody" in [
        cause["name"] for cause in json.loads(out)["moments"][0]["notes"][0]["level_db"]["causes"]
    ]


def test_a_net_is_one_cause_and_a_mood_is_told(run):
    _, out, _ = run("explain", "tune.melodia", "--net", "pianist", "--mood", "sad", "--all")

    assert "sets the tempo to 76%" in out
    assert "  net\n" in out
    assert "mood: level and articulation" in out


@pytest.mark.parametrize(
    "options", [{"preset": "romantic", "variation": 1}, {"fuzzy": True, "mood": "tender"}]
)
def test_the_causes_add_up_to_what_is_rendered(options):
    score, interpretation = read_score("chopin-prelude"), interpret(**options)
    played = interpretation.perform(score).notes
    in_bar = score.bar_at(score.notes.onset_quarters).astype(int) == 3

    moments = explain_bar(score, interpretation, 3)

    levels = [note.level_db.total for moment in moments for note in reversed(moment.notes)]
    assert levels == pytest.approx((played.level_db - score.notes.level_db)[in_bar], abs=1e-4)
    for moment in moments:
        assert moment.played_ms == pytest.approx(moment.written_ms * (1 + moment.timing_percent.total / 100))


def test_an_upbeat_is_bar_zero_and_a_long_note_leaves_a_bar_empty():
    rules = interpret(rules="leap")

    assert [moment.beat for moment in explain_bar(parse_text_score("rh: g4/4 | c5/1 |"), rules, 0)] == [4]
    assert explain_bar(parse_text_score("rh: c5/1~ | c5/1 | d5/1 |"), rules, 2) == []


@pytest.mark.parametrize("bar", [0, 3])
def test_a_bar_that_does_not_exist_is_refused_with_those_that_do(bar):
    with pytest.raises(MelodiaError, match=f"no bar {bar}: .* 1 to 2"):
        explain_bar(parse_text_score(TUNE), interpret(rules="leap"), bar)


def test_an_empty_score_is_refused():
    with pytest.raises(MelodiaError, match="no notes"):
        explain_bar(Score(Notes.build()), interpret(rules="leap"), 1)
