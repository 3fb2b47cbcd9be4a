"""Written changes of dynamics are heard, whatever a performer adds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia import Attributes, perform
from melodia.formats.text import parse_text_score
from melodia.keeping import restored_contrast_db


def restored(music, level_db):
    """A quarter lasts a second."""
    return restored_contrast_db(
        np.array(level_db, float), Attributes(parse_text_score(f"tempo: 60\nrh: {music}"))
    )


@pytest.mark.parametrize(("marks", "way"), [(("!mp", "!ff"), 1), (("!ff", "!mp"), -1)])
def test_a_third_of_a_lost_change_is_restored_and_then_fades(marks, way):
    added_db = restored("{} c*8 {} c*12".format(*marks), [0] * 8 + [-7.5 * way] * 12)

    assert_allclose(added_db, way * 2.5 * np.r_[[0] * 8, [1] * 7, 0.75, 0.5, 0.25, 0, 0])


@pytest.mark.parametrize(
    ("music", "level_db"),
    [
        ("!mp c*4 !ff c*4", [2] * 4 + [-2] * 4),  # nearly half of it is left
        ("!mp c*4 !ff c*4", [-2] * 4 + [9] * 4),
        ("c*8", [6] * 4 + [-6] * 4),
    ],
)
def test_nothing_is_added_where_nothing_is_lost(music, level_db):
    assert not restored(music, level_db).any()


def test_restoring_makes_no_note_inaudible():
    added_db = restored("!p c*8 !pp c*8", [-12] * 8 + [0] * 8)

    assert_allclose(added_db[8:14], -8)  # from pp down to velocity 20


@pytest.mark.parametrize(
    "options",
    [{"preset": "piano"}, {"preset": "kth"}, {"preset": "romantic", "amount": 2}, {"fuzzy": True}, {}],
)
def test_a_low_mezzo_forte_sounds_louder_than_the_high_mezzo_piano_before_it(options):
    score = parse_text_score("tempo: 120\nrh: !mp {c6/8 e g e}*6 !mf {c2/8 e g e}*6")

    level_db = perform(score, **options).notes.level_db

    assert level_db[24:].mean() - level_db[:24].mean() > 0.8
