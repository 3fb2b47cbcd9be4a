"""Each rule on music whose answer can be worked out, and what holds for their sum."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from melodia.analysis import Attributes
from melodia.files import shipped
from melodia.formats import read_score
from melodia.formats.text import parse_text_score
from melodia.level import velocity_to_db
from melodia.notes import Mark, Notes
from melodia.rendering import render
from melodia.rules import RULES, Preset, load_preset, shipped_presets
from melodia.rules.reading import Reading
from melodia.score import Score
from melodia.timemap import TimeMap

COLUMNS = ("stretch", "shift_ms", "level_db", "articulation")


def play(music, rule, **parameters):
    """The deviations and the notes as played; a quarter lasts 500 ms unless the text sets a tempo."""
    score = (
        music
        if isinstance(music, Score)
        else parse_text_score(music if ":" in music else f"tempo: 120\nrh: {music}")
    )
    deviations = Preset({rule: 1}, {rule: parameters}, pedal=0).deviations(Attributes(score))
    return deviations, render(score, deviations).notes


def example(name):
    return Attributes(read_score(shipped("scores", ".melodia")[name]))


def test_high_loud_adds_three_decibels_an_octave_even_within_a_chord():
    deviations, _ = play("c4/4 c5 [c4 c5]/2 |", "high-loud")
    assert_allclose(deviations.level_db, [-1.5, 1.5, -1.5, 1.5])


def test_repetition_leaves_35_ms_only_before_the_same_pitch():
    _, played = play("c4/4 c d e |", "repetition")
    assert_allclose(played.onset_s[1:] - played.release_s[:-1], [0.035, 0, 0], atol=1e-9)


def test_no_interval_reaches_from_the_end_of_one_hand_to_the_start_of_the_other():
    deviations, _ = play("rh: e4/2 c4 |\nlh: c4/2 d3 |", "repetition")
    assert not deviations.articulation.any()


def test_legato_overlaps_under_a_slur_but_not_after_it():
    _, played = play("(c4/4 d e) f |", "legato")
    assert_allclose(played.release_s[:-1] - played.onset_s[1:], [0.0586, 0.0586, 0], atol=1e-4)


@pytest.mark.parametrize(("sounding_quarters", "held_s"), [(1, 0.1675), (0.5, 0.1675), (0.25, 0.125)])
def test_staccato_that_an_export_shortened_is_not_shortened_twice(sounding_quarters, held_s):
    onsets = np.arange(4.0)
    notes = Notes.build(
        onsets, 1, 60 + onsets, sounding_end_quarters=onsets + sounding_quarters, marks=Mark.STACCATO
    )
    _, played = play(Score(notes), "staccato")
    assert_allclose(played.release_s - played.onset_s, held_s)


@pytest.mark.parametrize("metre", ["4/4", "2/2"])
def test_swing_delays_offbeat_eighths_and_leaves_the_beats(metre):
    _, played = play(f"metre: {metre}\ntempo: 110.19\nrh: c4/8 d e f g a b c5 |", "swing")
    assert_allclose(played.onset_s * 110.19 / 60, [0, 0.75, 1, 1.75, 2, 2.75, 3, 3.75], atol=1e-4)


def test_swing_leaves_a_triplet_on_the_offbeat_some_of_its_time():
    deviations, _ = play(Score(Notes.build([0, 0.5, 0.76], [0.5, 0.26, 0.24], [60, 62, 64])), "swing")
    assert_allclose(deviations.stretch[1], -0.6)


@pytest.mark.parametrize(
    ("piano", "hits", "played"),
    [
        ([0, 1, 2], [0, 0.5, 1, 1.5, 2], [0, 0.75, 1, 1.75, 2]),  # the drums swing by themselves
        ([0, 1.5, 2], [0, 1, 1.5, 2], [0, 1, 1.75, 2]),  # a beat under a dotted note stays
        ([0, 0.5, 1.5, 2], [0, 1, 2], [0, 1, 2]),  # and one under a syncopation
        ([0, 1, 2], [0, 2 / 3, 1, 2], [0, 2 / 3, 1, 2]),  # written swing is not swung again
        ([0, 0.5, 1], [0, 0.25, 0.5, 0.75, 1], [0, 0.375, 0.75, 0.875, 1]),
        ([1, 2], [0, 0.5, 1, 4, 4.5], [0, 0.75, 1, 4, 4.75]),  # before and after the piano
    ],
)
def test_drums_swing_with_the_piano_and_keep_their_beats(piano, hits, played):
    score = Score(
        Notes.build(piano, np.diff(piano, append=piano[-1] + 1)),
        tempo=TimeMap.from_tempos([0], [110.19]),
        fixed_notes=Notes.build(hits, 0.1, 42),
    )

    performance = render(score, Preset({"swing": 1}).deviations(Attributes(score)))

    assert_allclose(performance.fixed_notes.onset_s * 110.19 / 60, played, atol=1e-4)
    assert_allclose(performance.notes.onset_s * 110.19 / 60, piano + np.mod(piano, 1) / 2, atol=1e-4)


def test_melody_is_louder_and_earlier_than_the_bass_struck_with_it():
    deviations, _ = play("rh: e5/1 |\nlh: c3/1 |", "melody")
    assert_allclose([np.diff(deviations.level_db), np.diff(deviations.shift_ms)], [[3], [-15]])


def test_rest_is_lengthened_and_the_note_before_it_is_short_and_soft():
    deviations, _ = play("c4/4 d r e |", "rest", approach=0)
    assert_allclose(deviations.stretch - deviations.stretch[0], [0, 0, 0.1, 0], atol=1e-9)
    assert_allclose(deviations.articulation, [0, -0.15, 0])
    assert_allclose(deviations.level_db - deviations.level_db[0], [0, -1, 0])


def test_grace_note_starts_on_the_beat_in_slow_music_and_takes_its_time_from_the_main_note():
    _, played = play("tempo: 60\nrh: c4/4 grace{e} d/4 c/2 |", "grace", room=0)
    grace, main = np.flatnonzero(played.pitch == 64)[0], np.flatnonzero(played.pitch == 62)[0]
    assert_allclose([played.onset_s[grace], played.release_s[main]], [1, 2], atol=1e-5)
    assert played.onset_s[main] > 1.03


def test_grace_note_starts_55_ms_before_the_beat_in_quick_music():
    notes = Notes.build(
        [0, 1, 1], [1, 1, 0], [60, 62, 64],
        sounding_onset_quarters=[0, 1, 0.9375], sounding_end_quarters=[1, 2, 1], marks=[0, 0, Mark.GRACE],
    )  # fmt: skip
    deviations, played = play(Score(notes), "grace", room=0)
    assert_allclose([played.onset_s[2], played.release_s[2], played.onset_s[1]], [0.445, 0.5, 0.5])
    assert deviations.level_db[2] == -2


def test_ritardando_slows_more_and_more_over_its_span_only():
    deviations, _ = play(
        "c4/4 d e f | g f e d | c d e f | g f e c |", "ritardando", span_ms=2000, end_tempo=0.5
    )
    assert not deviations.stretch[:11].any()
    assert (np.diff(deviations.stretch[10:]) > 0).all()
    assert deviations.stretch[-1] <= 1


def test_phrase_is_slowest_and_softest_at_its_end():
    deviations, _ = play("c4/4 d e f | g f e c |", "phrase", subphrase_timing=0, subphrase_loudness=0)
    assert (deviations.stretch.argmin(), deviations.stretch.argmax()) == (2, 7)
    assert (deviations.level_db.argmax(), deviations.level_db.argmin()) == (2, 7)


def test_noise_repeats_with_its_seed_and_has_the_documented_size():
    attributes, noise = Attributes(Score(Notes.build(np.arange(1500)))), Preset({"noise": 1})
    first, again, other = (noise.deviations(attributes, seed) for seed in (1, 1, 2))
    assert_array_equal(first.shift_ms, again.shift_ms)
    assert not np.allclose(first.shift_ms, other.shift_ms)
    assert_allclose(
        [first.shift_ms.std(), first.level_db.std(), 500 * first.stretch.std()], [6.8, 1, 8.7], rtol=0.15
    )


@pytest.mark.parametrize("name", RULES)
def test_every_rule_acts_on_bare_notes_and_gives_an_effect_for_each_amount(name):
    tune = "c4/8 d e f g/4 g/8 g | r/4 grace{d5} c5/4 a4/8 f#/4. | g/2 e/4 c/4 | d/2 r | c/1 |"
    attributes = Attributes(parse_text_score(f"tempo: 120\nrh: {tune}\nlh: c3/1 | d3 | g2 | g2/2 r | c3/1 |"))
    deviations = Preset({name: 1}).deviations(attributes)
    assert any(np.abs(getattr(deviations, column)).max() > 1e-3 for column in COLUMNS)
    amounts = {key for key, parameter in RULES[name].parameters.items() if parameter.is_amount}
    assert RULES[name].effects(Reading(attributes), {}).keys() == amounts


@given(st.dictionaries(st.sampled_from(list(RULES)), st.floats(-3, 3), max_size=5))
def test_the_performance_is_the_weighted_sum_of_the_rules(weights):
    attributes = Attributes(parse_text_score("rh: c5/8 d e e g/4 r | a/2 c |\nlh: c3/1 | f2 |"))
    units, played = Preset().unit_deviations(attributes, 3), Preset(weights).deviations(attributes, 3)
    for column in COLUMNS:
        expected = sum(weight * getattr(units[name], column) for name, weight in weights.items())
        assert_allclose(getattr(played, column), expected, atol=1e-9)


@given(
    st.lists(
        st.tuples(st.integers(0, 48), st.sampled_from([0, 0.01, 0.25, 1, 4, 400]), st.integers(0, 127)),
        max_size=12,
    )
)
def test_any_few_notes_give_finite_deviations(rows):
    onset, length, pitch = np.array(rows, float).reshape(-1, 3).T
    notes = Notes.build(
        onset / 6,
        length,
        pitch,
        sounding_end_quarters=onset / 6 + length + 0.01,
        marks=(length == 0) * Mark.GRACE,
    )
    everything = {
        name: {key: 1 for key, each in rule.parameters.items() if each.is_amount}
        for name, rule in RULES.items()
    }
    deviations = Preset(dict.fromkeys(RULES, 1), everything).deviations(Attributes(Score(notes)))
    assert all(np.isfinite(getattr(deviations, column)).all() for column in COLUMNS)


@pytest.mark.parametrize("name", shipped_presets())
def test_preset_keeps_the_length_and_level_brings_out_the_tune_and_ends_slowly(name):
    attributes = example("chopin-prelude")
    deviations = pickle.loads(pickle.dumps(load_preset(name))).deviations(attributes)
    step_s, level_db = attributes.timeline.step_s, deviations.level_db
    assert 0 < np.average(deviations.stretch, weights=step_s) < 0.06
    assert abs(level_db.mean()) < 0.2
    assert level_db[attributes.is_melody].mean() > level_db[~attributes.is_melody].mean() + 1
    assert deviations.stretch[-2] > 0.1


def test_written_dynamics_leave_less_room_for_the_rules_own():
    score = example("petzold-minuet").score
    flat, marked = (
        replace(
            score, notes=replace(score.notes, level_db=size * (-1.0) ** (score.notes.onset_quarters // 12))
        )
        for size in (0, 5)
    )
    free, bound = (play(each, "high-loud", loudness=0, spread=1)[0].level_db for each in (flat, marked))
    assert free.std() > 0.05
    assert_allclose(bound, 0.3 * free)


def test_very_soft_notes_change_in_proportion_to_their_velocity():
    _, played = play(Score(Notes.build([0, 1], 1, [36, 84], level_db=velocity_to_db(16))), "high-loud")
    assert played.velocity.tolist() == [9, 23]  # 6 dB are 20 steps, and 16 is about a third of pp's 47


def test_leap_moves_15_ms_for_an_octave_but_only_a_tenth_of_a_quick_note():
    slow, _ = play("c4/4 c4 c5 d5 e5", "leap")
    quick, _ = play("c2/32 c2 c7 d7 e7", "leap")
    assert_allclose(500 * slow.stretch, [0, -14.55, 14.55, 0, 0], atol=0.01)
    assert_allclose(quick.stretch, [0, -0.1, 0.1, 0, 0], atol=1e-6)


@pytest.mark.parametrize("name", [name for name in RULES if name != "swing"])
def test_no_rule_but_swing_takes_a_fifth_of_a_quick_step(name):
    deviations, _ = play("{c7/32 b6 c1 d1 e1/16 c7/32 c7/64 g3 a3/8 c7}*4", name)
    assert deviations.stretch.min() > -0.2
