import re
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import melodia
from melodia.formats.midi import midi_bytes
from melodia.formats.text import parse_text_score as parse
from melodia.formats.text import read_text_score
from melodia.level import ACCENT_DB, DYNAMICS_DB
from melodia.notes import Mark
from melodia.score import ChordSymbol, Key, Metre, Phrase
from tests.formats.midi.smf import load


@pytest.mark.parametrize(
    ("text", "pitches"),
    [
        ("c d e f g a b c", [60, 62, 64, 65, 67, 69, 71, 72]),
        ("c g c f", [60, 55, 60, 65]),
        ("lh: c b2", [48, 47]),
        ("b4 bb bbb b# cb5 f##4 fn", [71, 70, 69, 72, 71, 67, 65]),
        ("C4 EB F♯ B♭", [60, 63, 66, 70]),
        ("[c g e] d", [60, 67, 76, 62]),
        ("[c3, c] r c", [48, 60, 48]),
        ("{c e g}*2 a*2", [60, 64, 67, 60, 64, 67, 69, 69]),
        ("rh: c6/1\nlh: c2/1\nrh: d\nlh: d", [36, 84, 38, 86]),
    ],
)
def test_pitches(text, pitches):
    assert parse(text).notes.pitch.tolist() == pitches


@pytest.mark.parametrize(
    ("text", "onsets", "lengths"),
    [
        ("c d/8 e f/4. g/4..", [0, 1, 1.5, 2, 3.5], [1, 0.5, 0.5, 1.5, 1.75]),
        ("c r/2 d/4 | e _ | f", [0, 3, 4, 8], [1, 1, 1, 1]),
        ("3{c/8 d e} f", [0, 1 / 3, 2 / 3, 1], [1 / 3, 1 / 3, 1 / 3, 0.5]),
        ("5{c/1} 2{d/8} 7:8{e/4} f", [0, 3.2, 3.95, 3.95 + 8 / 7], [3.2, 0.75, 8 / 7, 1]),
        ("3{c/2 3{d/4}}", [0, 4 / 3], [4 / 3, 4 / 9]),
        ("c/1~ | c/2~ c/4 c", [0, 7], [7, 1]),
        ("[c~ e]/2 [c f]", [0, 0, 2], [4, 2, 2]),
        ("rh: c/1 | d |\nrh2: @2 g/2", [0, 4, 4], [4, 4, 2]),
        ("c/1\nd | e |", [0, 4, 8], [4, 4, 4]),
        ("rh: c4/2\nlh: c4/1", [0], [4]),
    ],
)
def test_rhythms(text, onsets, lengths):
    notes = parse(text).notes
    assert_allclose(notes.onset_quarters, onsets, atol=1e-5)
    assert_allclose(notes.duration_quarters, lengths, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("c/1 |: d | e :| f", "cdedef"),
        ("c/1 :|: d :|x3 e", "ccddde"),
        ("c/1 :|x3: d :| e", "cccdde"),
        ("|: c/1 |1 d | e :|2 f | g |]", "cdecfg"),
        ("c/1 |1,2 d :|3 e", "cdcdce"),
        ("c/1 :|\n|: d |\n|1 e :|\n|2 f", "ccdedf"),
        ("c/1 | d !fine | e !d.c.-al-fine |", "cdecd"),
        ("c/1 | d!fine | e |] !dc", "cdecd"),
        ("c/1 | !segno d !to-coda | e !ds | !coda f", "cdedf"),
        ("c/1~ |1 c | d :|2 c | e", "cdce"),
    ],
)
def test_repeats_and_jumps(text, played):
    assert "".join("c d ef g a b"[pitch % 12] for pitch in parse(text).notes.pitch) == played


def test_marks_follow_their_note_and_words_touch_or_precede_it():
    notes = parse("c' d> e= f^ !staccato g a!accent [b d]!arpeggio").notes
    marks = [Mark.STACCATO, Mark.ACCENT, Mark.TENUTO, Mark.FERMATA, Mark.STACCATO, Mark.ACCENT]
    assert notes.marks.tolist() == [*marks, Mark.ARPEGGIO, Mark.ARPEGGIO]


def test_a_slur_joins_all_but_its_last_note():
    marks = parse("(c d e) f").notes.marks.tolist()
    assert marks == [Mark.SLUR_START | Mark.SLURRED, Mark.SLURRED, Mark.SLUR_END, 0]


def test_a_slur_may_lead_into_both_endings():
    notes = parse("(c/1 |1 d) :|2 e) |").notes
    assert notes.has(Mark.SLUR_END).tolist() == [False, True, False, True]


def test_grace_notes_take_no_written_time_and_sound_before_the_beat():
    notes = parse("c/2 grace{d/16 e} f").notes
    assert notes.has(Mark.GRACE).tolist() == [False, True, True, False]
    assert notes.duration_quarters.tolist() == [2, 0, 0, 2]
    assert 1.5 < notes.sounding_onset_quarters[1] < notes.sounding_onset_quarters[2] < 2


def test_an_ornament_takes_its_neighbour_from_the_key():
    notes = parse("key: G\n!mordent g").notes
    assert notes.pitch[notes.sounding_onset_quarters.argsort()].tolist() == [67, 66, 67]


def test_dynamics_and_hairpins_apply_to_both_hands():
    notes = parse("rh: !p !< c/2 d | e!f f> |\nlh: c/1 | c |").notes
    p, f = DYNAMICS_DB["p"], DYNAMICS_DB["f"]
    assert_allclose(notes.level_db, [p, p, (p + f) / 2, f, f, f + ACCENT_DB])


def test_each_hand_may_have_its_own_dynamic():
    notes = parse("rh: !f c\nlh: !p c").notes
    assert notes.level_db.tolist() == [DYNAMICS_DB["p"], DYNAMICS_DB["f"]]
    assert notes.staff.tolist() == [2, 1]


def test_pedal_is_changed_and_lifted():
    pedal = parse("!ped c d !ped e !up f").pedal
    assert (pedal.onset_quarters.tolist(), pedal.value.tolist()) == ([0, 2, 2, 3], [127, 0, 127, 0])


@pytest.mark.parametrize(
    ("tempo", "qpm"),
    [
        ("96", 96),
        ("3/8 = 60", 90),
        ("♩.=60", 90),
        ("1/2=40", 80),
        ("Allegro (4 = 130)", 130),
        ("72.5 BPM", 72.5),
    ],
)
def test_tempo_spellings(tempo, qpm):
    assert parse(f"tempo: {tempo}\nc").tempo.tempo_at(0) == pytest.approx(qpm)


def test_tempo_words_and_changes():
    assert parse("tempo: Adagio\nc").tempo.tempo_at(0) < 70 < parse("tempo: Presto\nc").tempo.tempo_at(0)
    tempo = parse("tempo: 60\nc/1 | !rit d | !a-tempo e | f/2 !tempo=120 g").tempo
    assert_allclose(tempo.tempo_at([0, 7.9, 8, 14]), [60, 45, 60, 120])


def test_a_fermata_holds_a_rest():
    assert parse("tempo: 60\nc r^ d").tempo.to_seconds(2) == pytest.approx(3)


@pytest.mark.parametrize(
    ("key", "sharps", "is_minor"),
    [("G", 1, False), ("F# minor", 3, True), ("bbm", -5, True), ("E flat Major", -3, False), ("Bm", 2, True)],
)
def test_keys(key, sharps, is_minor):
    assert parse(f"key: {key}\nr c").keys == (Key(0, sharps, is_minor),)


def test_upbeat_and_changes_of_metre():
    score = parse("time: 3/4\nrh: g | c/2. | !metre=6/8 d | e/4 |\nlh: _ | _ | c/2. | c/4 |")
    assert score.upbeat_quarters == 1
    assert score.metres == (Metre(0, 3, 4), Metre(4, 6, 8))


def test_a_repeat_sign_may_split_a_bar():
    score = parse("metre: 3/4\ng | c/2. | d/2 :|: e/4 | f/2. | g/2 :|")
    assert score.metres == (Metre(0, 3, 4),)
    assert score.bar_lines_quarters[:6].tolist() == [0, 1, 4, 7, 10, 13]


def test_phrases_end_with_their_last_note_and_nest():
    phrases = parse("r c d r | !subphrase e f g a | !phrase b/1").phrases
    assert set(phrases) == {
        Phrase(1, 8, 5),
        Phrase(8, 12, 5),
        Phrase(1, 3, 6),
        Phrase(4, 8, 6),
        Phrase(8, 12, 6),
    }


def test_phrases_follow_repeats_and_jumps():
    phrases = parse("!phrase c/1 !fine :| !phrase d !dc |").phrases
    assert phrases == tuple(Phrase(start, start + 4) for start in (0, 4, 8, 12))


def test_chord_symbols():
    chords = parse('"Am7" a/2 “F♯ø” c').chords
    assert chords == (ChordSymbol(0, 9, (0, 3, 7, 10)), ChordSymbol(2, 6, (0, 3, 6, 10)))


def test_no_chord_ends_the_chord_before_it():
    assert parse('"G" g/2 "N.C." a').chords == (ChordSymbol(0, 7, (0, 4, 7)), ChordSymbol(2, 0, ()))


@pytest.mark.parametrize(("text", "onsets"), [("c/1 | @3 :|", [0, 8]), ("c @4 !dc", [0, 12])])
def test_a_repeat_may_follow_bars_of_rest(text, onsets):
    assert parse(text).notes.onset_quarters.tolist() == onsets


def test_semicolons_at_line_ends_and_wide_spaces_are_passed_over():
    score = parse("title: Air;\ntempo: 90; // brisk\nc\u2009d;\ne\u2003f ;; // end")
    assert (score.title, score.tempo.tempo_at(0)) == ("Air", pytest.approx(90))
    assert score.notes.pitch.tolist() == [60, 62, 64, 65]


def test_a_last_rest_is_part_of_the_midi_file():
    played = melodia.perform(parse("tempo: 60\nc d r r"), amount=0)
    assert load(midi_bytes(played)).length == pytest.approx(4)


def test_notices():
    assert "'d8' at line 1, column 4 is off the piano" in parse("c8 d8 e8").notices[0]
    assert "type f#" in parse("key: G\ng f g").notices[0]
    assert parse("key: G\ng f# f").notices == ()
    assert parse("rh: c/1 | d |\nlh: c/1 |").notices == ("rh ends in bar 2 but lh in bar 1",)


CLEAN = (
    'melodia 1\ntitle: 12\nkey: Bb major\nmetre: 3/4\nrh: !mf "Bb" (bb4/8 c) d/4\' r |\nlh: [bb2 f]/2. |\n'
)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.replace(" ", " \t\u00a0").replace("\n", "  \n\n  "),
        CLEAN.replace('"Bb"', "“B♭”").replace("'", "’"),
        "# a remark\n" + CLEAN.replace("\n", " // c d [\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, typed):
    path = tmp_path / "tune.txt"
    path.write_bytes(typed.encode())
    score, clean = read_text_score(path), parse(CLEAN)
    assert (score.title, score.keys, score.metres, score.chords) == (
        "12",
        clean.keys,
        clean.metres,
        clean.chords,
    )
    for name, column in clean.notes.columns().items():
        assert score.notes.columns()[name].tolist() == column.tolist()


def test_the_examples_in_the_manual_read():
    manual = (Path(__file__).parents[3] / "docs/text-scores.md").read_text(encoding="utf-8")
    examples = re.findall(r"```melodia\n(.*?)```", manual, re.DOTALL)
    assert [parse(example).notices for example in examples] == [(), ()]


def test_reading_text_imports_no_xml_reader():
    code = (
        "import sys, melodia.formats.text; print([m for m in sys.modules if 'xml' in m or 'partitura' in m])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
