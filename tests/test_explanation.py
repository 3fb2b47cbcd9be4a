import json
from pathlib import Path

import pytest

from melodia import MelodiaError, interpret, perform, read_score
from melodia.explanation import explain_bars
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


def words(out):
    return [" ".join(line.split()) for line in out.splitlines()]


def test_a_line_for_each_note_names_the_largest_cause_of_each_change(run):
    code, out, _ = run("explain", "tune.melodia", "--bar", 2, "--fuzzy-rules", "mine.fuzzy")

    assert code == 0
    assert words(out)[:11] == [
        "tune.melodia, bar 2",
        "",
        "bar beat pedal timing note velocity loudness length onset",
        "2 1 +15% [1] C6 melody 71 +2.0 dB [2]",
        "C3 bass 64 -15% [3]",
        "2 3 rest",
        "2 4 G4 melody 71 +2.0 dB [2]",
        "",
        "[1] tune: if beat is first then timing is slower",
        "[2] tune: if role is melody then loudness is louder",
        "[3] left: if hand is left then articulation is slightly detached",
    ]


def test_all_lists_every_cause_with_its_amount(run):
    options = "--fuzzy-rules", "mine.fuzzy", "--rules", "melody=-0.2"

    lines = words(run("explain", "tune.melodia", "--bars", 2, "--all", *options)[1])

    assert lines[2:7] == [
        "Bar 2, beat 1: 1000 ms to the next, played in 1150",
        "timing +15.0% = +15.0 tune: if beat is first then timing is slower",
        "C6 melody, velocity 70",
        "loudness +1.85 dB = +2.00 tune: if role is melody then loudness is louder",
        "-0.15 melody",
    ]


def test_with_no_options_it_explains_what_render_plays(run):
    played = perform("tune.melodia").notes

    moments = json.loads(run("explain", "tune.melodia", "--bars", "1-", "--json")[1])["moments"]

    assert [note["velocity"] for each in moments for note in each["notes"][::-1]] == played.velocity.tolist()
    assert "A net gives no reasons" in run("explain", "tune.melodia")[1]


def test_a_net_is_one_cause_and_a_mood_is_told(run):
    _, out, _ = run("explain", "tune.melodia", "--mood", "sad", "--all")

    assert "sets the tempo to 76%" in out
    assert "  net\n" in out
    assert "mood: level and articulation" in out


@pytest.mark.parametrize(
    "names", ["A4 G#4 A4 C5 E5 D#5 E5 A4", "C5 B4 C5 Eb5 G5 Ab5 G5 C5", "Db5 F5 Ab5 Gb5 F5 Eb5 C5 Db5"]
)
def test_notes_are_spelled_to_suit_the_key(names):
    moments = explain_bars(parse_text_score(names.lower()), interpret(rules="leap"), "1-").moments

    assert [moment.notes[0].name for moment in moments] == names.split()


@pytest.mark.parametrize(
    "options", [{"preset": "romantic", "variation": 1}, {"fuzzy": True, "mood": "tender"}]
)
def test_the_causes_add_up_to_what_is_rendered(options):
    score, interpretation = read_score("chopin-prelude"), interpret(**options)
    played = interpretation.perform(score).notes
    in_bar = score.bar_at(score.notes.onset_quarters).astype(int) == 3

    moments = explain_bars(score, interpretation, "3").moments

    levels = [note.level_db.total for moment in moments for note in reversed(moment.notes)]
    assert levels == pytest.approx((played.level_db - score.notes.level_db)[in_bar], abs=1e-4)
    for moment in moments:
        assert moment.played_ms == pytest.approx(moment.written_ms * (1 + moment.timing_percent.total / 100))


@pytest.mark.parametrize(
    ("music", "bars", "places"),
    [
        ("rh: g4/4 | c5/1 | d5/1 |", "0", [(0, 4)]),
        ("rh: g4/4 | c5/1 | d5/1 |", None, [(0, 4), (1, 1)]),
        ("rh: r/1 | r/2 c5/2 | d5/1 |", None, [(2, 3)]),
        ("rh: c5/1~ | c5/1 | d5/1 |", "2", []),
        ("rh: c5/1~ | c5/1 | d5/1 |", "1-9", [(1, 1), (3, 1)]),
    ],
)
def test_an_upbeat_is_bar_zero_and_the_default_is_the_first_bar_with_a_note(music, bars, places):
    moments = explain_bars(parse_text_score(music), interpret(rules="leap"), bars).moments

    assert [(moment.bar, moment.beat) for moment in moments] == places


@pytest.mark.parametrize(
    ("score", "bars", "message"),
    [
        (parse_text_score(TUNE), "0", "no bar 0: .* 1-2"),
        (parse_text_score(TUNE), "3", "no bar 3: .* 1-2"),
        (Score(Notes.build()), "1", "no pitched notes"),
        (Score(Notes.build(range(10_001))), "1-", "limit of 10,000; choose fewer bars"),
    ],
)
def test_refusals(score, bars, message):
    with pytest.raises(MelodiaError, match=message):
        explain_bars(score, interpret(rules="leap"), bars)


def test_the_pedal_shown_is_the_one_played_although_the_score_asked_for_it():
    score = parse_text_score("!ped c4/4 e !ped d f | !up g/1 |")

    moments = explain_bars(score, interpret(pedal=False), "1-2").moments

    assert [moment.pedal for moment in moments] == ["change", "hold", "change", "hold", "up"]
