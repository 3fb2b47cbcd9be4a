import numpy as np
from numpy.testing import assert_allclose
from pytest import approx

from melodia.notes import Notes
from melodia.score import Score
from melodia.takes import targets
from tests.takes.playing import in_a_row, music, piece_of, steady, take_of

SCORE = music(16)
ONSET, PITCH = SCORE.notes.onset_quarters, SCORE.notes.pitch


def test_tempo_is_no_rubato_but_lingering_is():
    takes = [take_of(quarter_s * (ONSET + 0.25 * (ONSET > 20)), PITCH) for quarter_s in (0.4, 0.8)]

    found = targets(piece_of(SCORE, *takes))

    assert found.log_stretch[40] == approx(np.log(1.5))
    assert_allclose(np.delete(found.log_stretch[:-1], 40), 0, atol=1e-9)
    assert_allclose(found.log_pace[:-1], np.log(0.8 * 1.6) / 2)
    assert found.position_s[[0, 2, 42]] == approx([0, 0.6, 0.6 * 21.25])


def test_notes_are_averaged_over_takes():
    late_bass = np.where(PITCH < 60, 0.04, 0)
    takes = [take_of(ONSET / 2 + late_bass, PITCH, 0.125, 2), take_of(ONSET / 2, PITCH, 0.125, 6)]

    found = targets(piece_of(SCORE, *takes))

    assert_allclose(found.level_db, 4)
    assert found.shift_ms[:3] == approx([10, -10, 0])
    assert np.exp(found.log_articulation[[0, 2]]) == approx([1 / 8, 1 / 2])


def test_one_wild_take_weighs_little():
    takes = [steady(SCORE, level_db=level) for level in (0, 0, 0, 0, 18)]

    assert_allclose(targets(piece_of(SCORE, *takes)).level_db, 7 / 5)


def test_pedal_is_a_share_of_takes():
    score = Score(Notes.build(np.arange(4), 1, [60, 62, 64, 65]))
    legato = steady(score, pedal=[(1.1, 100), (2, 0), (2.1, 100), (4, 0)])

    found = targets(piece_of(score, legato, steady(score)))

    assert found.pedal_down.tolist() == [0.5, 0.5, 0.5, 0.5]
    assert found.pedal_change.tolist() == [0, 0, 0.5, 0]


def test_what_no_take_plays_is_unknown():
    a, b, c = (music(12, seed) for seed in (1, 2, 3))

    found = targets(piece_of(in_a_row(a, b, c), steady(in_a_row(a, c))))

    assert np.flatnonzero(np.isnan(found.level_db)).tolist() == list(range(120, 240))
    assert np.flatnonzero(np.isnan(found.log_stretch)).tolist() == [*range(95, 192), 287]
    assert np.isnan(found.pedal_down[95:192]).all()
    assert_allclose(np.diff(found.position_s), 0.25)


def test_one_note_has_only_a_level():
    score = Score(Notes.build([0]))

    found = targets(piece_of(score, steady(score, level_db=3)))

    assert found.level_db.tolist() == [3]
    assert np.isnan(found.log_stretch).all()
