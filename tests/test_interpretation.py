from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import melodia
from melodia.formats.text import parse_text_score
from melodia.notes import Notes
from melodia.options import read_amount
from tests.scores import assert_playable, scores

MINUET = melodia.read_score("petzold-minuet")
WITHOUT_DYNAMICS = replace(MINUET, notes=replace(MINUET.notes, level_db=np.zeros(len(MINUET.notes))))


def deviations(**options):
    interpretation = melodia.interpret(**options)
    return interpretation.deviations(interpretation.analyse(WITHOUT_DYNAMICS))


def test_amount_zero_is_the_score_as_written():
    performance = melodia.perform(MINUET, amount=0)

    assert_allclose(performance.notes.onset_s, MINUET.tempo.to_seconds(MINUET.notes.sounding_onset_quarters))
    assert_allclose(performance.notes.level_db, MINUET.notes.level_db)
    assert len(performance.pedal) == 0


def test_playing_a_performance_again_is_remarked_on_if_anything_is_added():
    take = replace(MINUET, is_performance=True)

    assert "already a performance" in melodia.perform(take).score.notices[0]
    assert melodia.perform(take, amount=0).score.notices == melodia.perform(MINUET).score.notices == ()


def test_amount_scales_each_dimension_alone():
    usual, changed = deviations(), deviations(amount="timing=0.5,loudness=2")

    assert_allclose(changed.stretch, usual.stretch / 2)
    assert_allclose(changed.level_db, usual.level_db * 2)
    assert_allclose(changed.articulation, usual.articulation)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [(0.5, (0.5, 0.5, 0.5)), ("2; Timing = 0", (0, 2, 2)), ("articulation=.5", (1, 1, 0.5))],
)
def test_amounts_as_people_type_them(typed, expected):
    assert read_amount(typed) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"amount": "0,5"}, "not understood"),
        ({"amount": "nan"}, "not understood"),
        ({"amount": "timming=1"}, "did you mean 'timing'"),
        ({"tempo": 0}, "tempo must be from"),
        ({"seed": -1}, "seed must be from"),
        ({"net": "pianst"}, "did you mean 'pianist'"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(melodia.MelodiaError, match=message):
        melodia.interpret(**options)


@pytest.mark.parametrize(("tempo", "quarter_s"), [(60, 1), (2, 0.25)])
def test_tempo_is_quarters_a_minute_or_a_factor(tempo, quarter_s):
    score = melodia.Score(Notes.build([0, 1]))

    assert melodia.perform(score, tempo=tempo, amount=0).notes.onset_s[1] == pytest.approx(quarter_s)


def test_an_opening_fermata_does_not_set_the_tempo():
    onset_s = melodia.perform(parse_text_score("c^ d e"), tempo=60, amount=0).notes.onset_s

    assert onset_s[2] - onset_s[1] == pytest.approx(1)


def test_options_may_be_lists_and_dicts():
    typed = deviations(rules="melody,high-loud", weights="high-loud=2", amount="loudness=0.5")

    given = deviations(rules=["melody", "high-loud"], weights={"high-loud": 2}, amount={"loudness": 0.5})

    assert_allclose(given.level_db, typed.level_db)


def test_rules_given_with_a_net_are_added_on_top():
    net, rule = deviations(net="pianist"), deviations(rules="high-loud")

    assert_allclose(deviations(net="pianist", rules="high-loud").level_db, net.level_db + rule.level_db)


def test_a_third_of_a_written_change_of_dynamics_survives_any_rule():
    score = parse_text_score("!f c3/4 c c c | !p c6 c c c |")  # 7.5 dB down, where high-loud goes 9 dB up

    level_db = melodia.perform(score, rules="high-loud", preset="kth").notes.level_db

    assert level_db[:4].mean() - level_db[4:].mean() == pytest.approx(7.5 / 3, abs=0.1)


def test_variation_follows_the_seed_and_moves_by_phrase():
    plain = deviations(rules="high-loud=0")
    first, again, other = (deviations(rules="high-loud=0", variation=1, seed=seed) for seed in (1, 1, 2))

    assert not plain.stretch.any()
    assert_allclose(first.stretch, again.stretch)
    assert not np.allclose(first.stretch, other.stretch)
    assert np.corrcoef(first.stretch[:-1], first.stretch[1:])[0, 1] > 0.95


def test_an_empty_score_gives_an_empty_performance():
    assert melodia.perform(melodia.Score(Notes.build())).duration_s == 0


@given(scores(), st.sampled_from([{}, {"preset": "romantic"}, {"variation": 3, "amount": 4}, {"amount": -2}]))
def test_every_score_gets_a_playable_performance(score, options):
    performance = melodia.perform(score, **options)

    assert_playable(performance)
    assert set(performance.pedal.part) <= {0}
