import numpy as np
from numpy.testing import assert_allclose

from melodia.formats.notelist.loudness import tempered

FLAT = np.zeros(5)


def test_ordinary_shaping_and_a_common_change_pass_untouched():
    gain_db = np.array([-6.0, -2, 0, 3, 6]) - 8

    assert_allclose(tempered(gain_db, FLAT), gain_db)


def test_wild_changes_stay_within_nine_decibels_and_keep_their_order():
    gain_db = tempered(np.array([-40.0, -8, 0, 8, 15]), FLAT)

    assert_allclose(gain_db, [-9, -7.75, 0, 7.75, 8.99], atol=0.01)


def test_a_performer_that_levels_the_written_dynamics_takes_only_a_fifth_of_them():
    written_db, shaping_db = np.tile([-10.0, 10], 10), np.repeat([-2.0, 2], 10)

    gain_db = tempered(shaping_db - written_db, written_db)

    assert_allclose(written_db + gain_db, 0.8 * written_db + shaping_db, atol=1e-9)


def test_one_soft_loud_note_is_no_levelling():
    assert_allclose(tempered(np.array([0, -6.0, 0]), np.array([0, 0, -6.0])), [0, -6, 0])
