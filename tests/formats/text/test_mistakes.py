import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melodia.errors import MelodiaError
from melodia.formats.text import parse_text_score


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("c d\n e h", "2:4", "cannot read 'h'"),
        ("mf c", "1:1", "as in !mf"),
        ("rh: c lh: d", "1:7", "a line of its own"),
        ("c4.", "1:1", "a length follows a slash"),
        ("c/3", "1:1", "triplet"),
        ("[c e | g]", "1:1", "close the chord"),
        ("[c x]", "1:1", "'x' is no pitch"),
        ("a9", "1:1", "outside MIDI's range"),
        ("c d e f g | a", "1:11", "bar 1 holds 5 quarter notes, but 4/4 needs 4"),
        ("c/2 d e f | g", "1:11", "holds 8 quarter notes"),
        ("c/1 | d/2 | e/1", "1:11", "bar 2 holds 2 quarter notes"),
        ("c | d e f | g", "1:11", "bar 1 holds 3"),
        ("rh: c/1 | d/2 |\nlh: c/1 | d |", "1:15", "bar 2 holds 2"),
        ("rh: c | d/1\nlh: c/2 | d/1", "2:9", "another voice has 1"),
        ("rh: c/1 | d\nlh: c/4 | d/1", "2:9", "holds 1 quarter note,"),
        ("c/1 | | d", "1:7", "write _"),
        ("c~ d", "1:1", "same pitch"),
        ("c d~", "1:3", "same pitch"),
        ("c (d e", "1:3", "never closed"),
        ("c d)", "1:4", "closes no slur"),
        ("3{c d", "1:1", "never closed"),
        ("c }", "1:3", "closes nothing"),
        ("0{c}", "1:1", "no tuplet"),
        ("c grace{d}", "1:9", "main note"),
        ("r'", "1:2", "on a rest"),
        ("> c", "1:1", "hairpin is !>"),
        ("c !trill", "1:3", "needs a note"),
        ("!stacato c", "1:1", "did you mean '!staccato'"),
        ('c "H7" d', "1:3", "root from A to G"),
        ("tmepo: 90\nc", "1:1", "did you mean 'tempo'"),
        ("tempo: 0\nc", "1:1", "from 4 to 1200"),
        ("tempo: -60\nc", "1:1", "no tempo"),
        ("tempo: half note 60\nc", "1:1", "3/8 = 60"),
        ("tempo: Allegro 60-72\nc", "1:1", "no tempo"),
        ("tempo 60\nc", "1:1", "takes a colon"),
        ("c d; e f", "1:4", "a bar line is |"),
        ("key: AM\nc", "1:1", "major or minor"),
        ("key: H\nc", "1:1", "no key"),
        ("key: G# major\nc", "1:1", "more than seven"),
        ("metre: 3/5\nc", "1:1", "no metre"),
        ("c !metre=3/4 d", "1:3", "start of a bar"),
        ("rh: c/1 | d\nlh: c/1 | !metre=3/4 d", "2:11", "another voice has passed bar 2"),
        ("c\ntempo: 90", "2:1", "before the music"),
        ("c/1 | d | @1 e", "1:11", "in bar 3 already"),
        ("c/1 |2 d", "1:5", "write endings like"),
        ("c/1 |1 d |", "1:5", "needs a :|"),
        (":| c", "1:1", "music before it"),
        ("melodia 2\nc", "1:9", "reads version 1"),
        ("{" * 9, "1:9", "limit of 8"),
        ("(" * 9, "1:1", "8 more open"),
        ("{c*2000}*2000", "1:9", "limit of 1,000,000 notes"),
        ("{r*2000}*2000", "1:9", "3,000,000 signs"),
        ("{r*2000}*1499 c" + "'" * 3000, "1:2011", "3,000,000 signs"),
        ("@999999 c", "1:1", "limit of 200,000"),
        ("99:1{c/128}", "1:6", "limit of 1/256"),
    ],
)
def test_errors_give_the_place_and_what_to_do(text, place, advice):
    with pytest.raises(MelodiaError, match=f"^tune:{place}: .*{re.escape(advice)}"):
        parse_text_score(text, "tune")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no notes"), ("r/1 // c", "no notes"), ("c :|x9999", "1,000 times"), (" " * 2**24, "16,000,000")],
    ids=["empty", "silent", "repeats", "size"],
)
def test_errors_of_the_whole_text_name_the_file(text, cause):
    with pytest.raises(MelodiaError, match=f"^tune: .*{cause}"):
        parse_text_score(text, "tune")


def test_a_users_text_cannot_drive_the_terminal():
    assert parse_text_score("title: a\x1b[2Jb\nc").title == "a [2Jb"
    with pytest.raises(MelodiaError) as error:
        parse_text_score("\x1b[2J" * 99)
    assert str(error.value).isprintable()
    assert len(str(error.value)) < 200


PIECES = r"""c d/8 e/1 g/2. bb2 [c,e,g] r _ _| _| _|| _:| _|: _|1 _:|2 | (c e) (c,d) c~,c ' > ^ 3{c,d,e}
    grace{d},c { } *3 @3 !p !< !> !! !sfz !ped !up !rit !phrase !section !trill !turn !tremolo !arpeggio
    !fine !dc !ds
    !segno !coda !to-coda !metre=3/8 !key=Gm !tempo=900 "C7" \nlh: \nrh2: \nrh: \n é"""


def spelled(piece):
    return piece.replace(",", " ").replace(r"\n", "\n")


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split()).map(spelled), max_size=10).map(" ".join) | st.text())
def test_any_text_is_a_score_or_one_clear_line(text):
    try:
        notes = parse_text_score(text, "tune").notes
    except MelodiaError as error:
        assert re.fullmatch(r"tune(:\d+:\d+)?: .+", str(error))
    else:
        assert np.all(notes.sounding_end_quarters > notes.sounding_onset_quarters)
        assert np.all(notes.sounding_onset_quarters >= 0)
