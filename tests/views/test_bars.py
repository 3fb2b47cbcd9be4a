import pytest

from melodia.errors import MelodiaError
from melodia.formats.text import parse_text_score
from melodia.views.bars import Bars


def test_a_piece_that_ends_on_a_bar_line_has_no_empty_last_bar():
    assert Bars.of(parse_text_score("rh: c4/1 | d |")) == (1, 2)


def test_an_upbeat_is_bar_zero():
    assert Bars.of(parse_text_score("rh: g4/4 | c5/1 |")) == (0, 1)


@pytest.mark.parametrize(
    ("typed", "bars"),
    [
        ("1-16", (1, 16)),
        (" 5 – 8 ", (5, 8)),
        ("5:8", (5, 8)),
        ("5", (5, 5)),
        ("17-", (17, 40)),
        ("-4", (0, 4)),
        ("33-99", (33, 40)),
    ],
)
def test_ranges_as_people_type_them(typed, bars):
    assert Bars(0, 40).choose(typed) == bars


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "not understood"),
        ("a-b", "not understood"),
        ("1 6", "not understood"),
        ("9-3", "write 3-9"),
        ("41-", "no bar 41: the score has bars 0-40"),
    ],
)
def test_bad_ranges_name_their_cause(typed, cause):
    with pytest.raises(MelodiaError, match=cause):
        Bars(0, 40).choose(typed)


def test_ticks_start_groups_of_bars_until_those_get_too_long():
    assert list(Bars(0, 16).ticks(5)) == [1, 5, 9, 13]
    assert list(Bars(1, 260).ticks(6)) == [50, 100, 150, 200, 250]
