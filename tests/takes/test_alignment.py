import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from melodia.errors import MelodiaError
from melodia.notes import Mark, Notes
from melodia.score import Score
from melodia.takes import align, match_notes, route
from tests.takes.playing import in_a_row, music, steady, take_of

A, B, C = (music(12, seed) for seed in (1, 2, 3))  # 120 notes each
SCALE = Score(Notes.build(np.arange(8), 1, [60, 62, 64, 65, 67, 69, 71, 72]))


def test_wrong_missing_and_extra_notes_match_nothing():
    take = take_of([0, 0.5, 1, 2, 2.02, 2.5, 3, 3.5], [60, 62, 63, 67, 68, 69, 71, 72])

    assert align(SCALE, take).played.tolist() == [0, 1, -1, -1, 3, 5, 6, 7]


def test_timing_tells_which_repeated_note_is_missing():
    score = Score(Notes.build(np.arange(7), 1, [60, 67, 67, 67, 67, 64, 60]))
    take = take_of([0, 0.5, 1.5, 2, 2.5, 3], [60, 67, 67, 67, 64, 60])

    assert align(score, take).played.tolist() == [0, 1, -1, 2, 3, 4, 5]


def test_a_chord_may_be_rolled_slowly():
    score = Score(Notes.build([0, 1, 1, 1, 1, 1, 5], [1, 4, 4, 4, 4, 4, 1], [67, 48, 55, 64, 67, 72, 71]))
    take = take_of([0, 0.5, 0.7, 0.9, 1.1, 1.4, 3.2], [67, 48, 55, 64, 67, 72, 71])

    assert align(score, take).played.tolist() == list(range(7))


def test_a_trilled_note_is_the_first_stroke_at_its_pitch():
    score = Score(Notes.build([0, 1, 2, 2, 4, 4], [1, 1, 2, 2, 1, 1], [67, 76, 55, 74, 48, 72]))
    trill_s = 1 + np.arange(10) / 10
    take = take_of([0, 0.5, 1, *trill_s, 2, 2], [67, 76, 55, *[74, 76] * 5, 48, 72])

    assert align(score, take).played.tolist() == [0, 1, 2, 3, 13, 14]


def test_an_ornament_played_out_in_the_score_may_be_left_out():
    sounding = np.array([0, 1, 1.125, 1.25, 2, 3])
    notes = Notes.build(
        [0, 1, 1, 1, 2, 3],
        [1, 1, 0, 0, 1, 1],
        [60, 62, 64, 62, 64, 65],
        sounding_onset_quarters=sounding,
        sounding_end_quarters=sounding + 0.125,
        marks=[0, Mark.ORNAMENTED, Mark.ORNAMENT, Mark.ORNAMENT, 0, 0],
    )

    played = align(Score(notes), take_of([0, 0.5, 1, 1.5], [60, 62, 64, 65])).played

    assert played[notes.is_main].tolist() == [0, 1, 2, 3]
    assert played[~notes.is_main].tolist() == [-1, -1]


def test_two_voices_in_unison_share_a_stroke():
    score = Score(Notes.build([0, 0, 1, 2], [1, 3, 1, 1], [60, 60, 62, 64]))

    assert align(score, take_of([0, 1, 2], [60, 62, 64])).played.tolist() == [0, 0, 1, 2]


def test_the_tempo_may_change_tenfold_and_stop_for_a_minute():
    score = in_a_row(A, B, C)
    onset_s = np.interp(score.notes.onset_quarters, [0, 48, 96, 96.5, 144], [0, 96, 105.6, 165, 190])

    assert_array_equal(align(score, take_of(onset_s, score.notes.pitch)).played, np.arange(360))


def test_with_repeats_skipped_one_whole_pass_of_each_is_played():
    played = align(in_a_row(A, A, B, B, C), steady(in_a_row(A, B, C))).played.reshape(5, 120)

    assert_array_equal(played[[0, 3, 4]].ravel(), np.arange(360))
    assert (played[[1, 2]] == -1).all()


def test_of_a_repeat_that_the_score_lacks_one_whole_pass_counts():
    played = align(in_a_row(A, B), steady(in_a_row(A, A, B))).played

    assert_array_equal(played, np.arange(120, 360))


def test_a_take_may_be_only_a_part_of_the_piece():
    played = align(in_a_row(A, B, C), steady(B)).played

    assert_array_equal(played, np.r_[np.full(120, -1), np.arange(120), np.full(120, -1)])


@pytest.mark.parametrize("first", [0, 150, 340])
def test_two_bars_are_found_anywhere_in_the_piece(first):
    score, rows = in_a_row(A, B, C), slice(first, first + 20)
    take = take_of(0.5 * score.notes.onset_quarters[rows], score.notes.pitch[rows])

    assert align(score, take).played[rows].tolist() == list(range(20))


def test_a_take_may_hold_other_music_too():
    take = steady(in_a_row(music(4, 8), A, music(8, 9), B))

    played = align(in_a_row(A, B), take).played

    assert np.mean(played == np.r_[40:160, 240:360]) > 0.98


@pytest.mark.parametrize("take", [steady(B), take_of(A.notes.onset_quarters, A.notes.pitch + 1)])
def test_other_music_is_refused_by_name(take):
    with pytest.raises(MelodiaError, match=r"^other\.mid: not a take of this score"):
        align(A, take, "other.mid")


def test_an_empty_take_is_refused():
    with pytest.raises(MelodiaError, match="has no notes"):
        align(A, take_of([], []))


@given(st.integers(0, 999), st.floats(0.2, 1.5))
def test_careless_playing_is_followed(seed, quarter_s):
    score, random = music(20, seed), np.random.default_rng(seed)
    kept = np.flatnonzero(random.random(200) > 0.05)
    onset_s = quarter_s * score.notes.onset_quarters[kept] + random.normal(0, 0.01, len(kept))
    take = take_of([*onset_s, *random.choice(onset_s, 8)], [*score.notes.pitch[kept], *range(90, 98)])

    assert np.mean(align(score, take).played[kept] == np.arange(len(kept))) > 0.98


NOTES = st.lists(st.tuples(st.integers(0, 30), st.integers(60, 64)), max_size=60, unique=True)


@given(NOTES, NOTES)
def test_pairs_always_share_their_pitch_and_use_a_stroke_once(written, played):
    onset, pitch = np.reshape(written, (-1, 2)).T
    score, take = Score(Notes.build(onset, 1, pitch)), take_of(*np.reshape(played, (-1, 2)).T)

    alignment = match_notes(score, take)

    strokes = alignment.played[alignment.is_matched]
    assert_array_equal(take.notes.pitch[strokes], score.notes.pitch[alignment.is_matched])
    assert len(set(strokes)) == len(strokes)
    assert 0 <= alignment.agreement <= 1


def test_the_first_and_last_bars_are_found_when_the_blocks_are_large(monkeypatch):
    monkeypatch.setattr(route, "MAX_CELLS", 150)
    monkeypatch.setattr(route, "MAX_CELLS_PER_NOTE", 0)
    score = music(100)

    assert align(score, steady(score)).is_matched.all()


def test_a_score_without_notes_is_blamed_and_not_its_take():
    with pytest.raises(MelodiaError, match="the score: has no notes"):
        align(Score(Notes.build()), steady(music(1)))
