from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from melodia.deviations import Deviations, Pedalling
from melodia.level import VELOCITY_PER_DB, velocity_to_db
from melodia.notes import Notes
from melodia.rendering import render
from melodia.score import Event, Part, PedalMarks, Score
from tests.scores import assert_playable, scores

SCALE = Score(Notes.build(range(8), 1, [60, 62, 64, 65, 67, 69, 71, 72]))  # quarters at 120: half a second


def deviate(score, **columns):
    return replace(Deviations.none(score), **{name: np.array(values) for name, values in columns.items()})


def test_no_deviations_play_the_score_as_written():
    notes = render(SCALE, Deviations.none(SCALE)).notes

    assert_allclose(notes.onset_s, np.arange(8) / 2)
    assert_allclose(notes.release_s, np.arange(1, 9) / 2)
    assert set(notes.velocity) == {64}


def test_a_stretch_delays_everything_after_it_in_both_hands():
    score = Score(Notes.build([0, 0, 1, 2, 2], [2, 1, 1, 1, 1], [48, 72, 74, 55, 76]))

    notes = render(score, deviate(score, stretch=[0.2, 0, 0])).notes

    assert_allclose(notes.onset_s, [0, 0, 0.6, 1.1, 1.1])
    assert notes.release_s[0] == pytest.approx(1.1)


def test_shift_level_and_articulation_change_one_note():
    second = np.eye(8)[1]

    notes = render(
        SCALE, deviate(SCALE, shift_ms=-20 * second, level_db=3 * second, articulation=-second / 2)
    ).notes

    assert_allclose([notes.onset_s[1], notes.release_s[1], notes.onset_s[2]], [0.48, 0.73, 1])
    assert notes.velocity[:3].tolist() == [64, 74, 64]


def test_keep_tempo_leaves_bar_lines_in_place_and_the_rubato_between_them():
    notes = render(SCALE, deviate(SCALE, stretch=[1.0, 0, 0, 0, 0, 0, 0, 0.5]), keep_tempo=True).notes

    assert_allclose(notes.onset_s[:5], [0, 0.8, 1.2, 1.6, 2])
    assert notes.release_s[-1] == pytest.approx(4)


def test_legato_stops_short_of_a_repeated_key():
    score = Score(Notes.build([0, 1], 1, 60))

    assert render(score, deviate(score, articulation=[0.3, 0])).notes.release_s[0] == pytest.approx(0.48)


def test_an_instrument_without_keys_may_overlap_one_pitch():
    score = Score(Notes.build([0, 1], 4, 60), (Part(is_piano=False, has_keys=False),))

    assert_allclose(render(score, Deviations.none(score)).notes.release_s, [2, 2.5])


def test_the_pedal_goes_down_after_the_keys_and_clears_at_a_change():
    hold, change = Pedalling.HOLD, Pedalling.CHANGE

    pedal = render(SCALE, deviate(SCALE, pedal=[hold, hold, change, hold, 0, 0, 0, 0])).pedal

    assert_allclose(pedal.time_s, [0.13, 1, 1.13, 2])
    assert pedal.value.tolist() == [127, 0, 127, 0]


def test_written_pedal_is_kept_with_time_for_the_dampers_and_a_last_lift():
    score = replace(SCALE, pedal=PedalMarks.build([0, 4, 4], 0, [127, 0, 127]))

    pedal = render(score, deviate(score, pedal=[Pedalling.CHANGE] * 8)).pedal

    assert_allclose(pedal.time_s, [0, 2, 2.06, 4])
    assert pedal.value.tolist() == [127, 0, 127, 0]


def test_other_instruments_get_no_pedal():
    score = replace(SCALE, parts=(Part(program=40, is_piano=False),))

    assert len(render(score, deviate(score, pedal=[Pedalling.HOLD] * 8)).pedal) == 0


@given(scores(), st.integers(0, 99), st.booleans())
def test_any_deviations_give_a_playable_performance(score, seed, keep_tempo):
    random, steps = np.random.default_rng(seed), len(score.positions_quarters) - 1
    wild = random.normal(size=(3, len(score.notes))) * [[100], [20], [1]]

    performance = render(
        score,
        Deviations(random.normal(size=steps), random.integers(0, 3, steps), *wild),
        keep_tempo=keep_tempo,
    )

    assert_playable(performance)
    assert (np.diff(performance.pedal.time_s)[1::2] >= 0.05).all()


def test_a_fortissimo_keeps_its_melody_above_its_chords():
    score = Score(
        Notes.build([0, 0, 0, 40], 1, [48, 60, 72, 60], level_db=velocity_to_db([80, 127, 127, 127]))
    )

    notes = render(score, deviate(score, level_db=np.array([0, 15.5, 31, 0]) / VELOCITY_PER_DB)).notes

    assert notes.velocity.tolist() == [80, 119, 127, 127]  # all above 96 is halved, but only near the peak


def with_drums(onsets, drum_quarters):
    drums = Notes.build(np.arange(2 * drum_quarters) / 2, 0.25, 42, part=1)
    return Score(Notes.build(onsets), (Part(), Part(channel=9, is_piano=False)), fixed_notes=drums)


def beats_s(score):
    slower = deviate(score, stretch=np.full(len(score.positions_quarters) - 1, 0.2))
    return np.diff(render(score, slower).fixed_notes.onset_s[::2])


def test_a_drum_solo_keeps_the_written_tempo():
    played_s = beats_s(with_drums([*range(4), *range(20, 24)], 24))

    assert_allclose(played_s[[0, 2, 20, 22]], 0.6)
    assert_allclose(played_s[3:19], 0.5)


def test_a_band_does_not_slow_down_before_the_drummer_ends_the_piece():
    played_s = beats_s(with_drums(range(48), 64))

    assert_allclose(played_s[:15], 0.6)
    assert_allclose(played_s[15:], 0.5)


def test_the_sostenuto_pedal_catches_a_staccato_bass_and_not_the_legato_before_it():
    pedal = (Event(1.1, 1, bytes([0xB0, 66, 127])), Event(4, 1, bytes([0xB0, 66, 0])))  # down at 0.55 s
    score = Score(Notes.build([0, 1, 2], 1, [47, 36, 60]), events=pedal)

    notes = render(score, deviate(score, articulation=[0.4, -0.95, -0.5])).notes

    assert_allclose(notes.release_s, [0.525, 0.575, 1.25])
