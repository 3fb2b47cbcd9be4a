import numpy as np
from pytest import approx

from melodia.deviations import Deviations
from melodia.rendering import render
from melodia.takes import compare, summarise
from tests.takes.playing import expression, music, piece_of, take_of

SCORE = music(24)


def recorded(deviations, rows=slice(None), **options):
    notes = render(SCORE, deviations).notes.take(rows)
    return take_of(notes.onset_s + 5, notes.pitch, notes.release_s - notes.onset_s, notes.level_db, **options)


def test_a_take_agrees_wholly_with_itself_and_one_take_gives_no_likeness():
    result = compare(render(SCORE, expression(SCORE, 0)), piece_of(SCORE, recorded(expression(SCORE, 0))))

    assert list(result.agreement.values()) == approx([1] * 5)
    assert list(result.spread.values()) == approx([1] * 4)
    assert np.isnan(result.likeness)


def test_timid_playing_shows_in_the_spread_and_contrary_playing_in_r():
    piece = piece_of(SCORE, recorded(expression(SCORE, 0)))

    result = compare(render(SCORE, expression(SCORE, 0).scaled(timing=0.5, loudness=-1)), piece)

    assert result.agreement["rubato"] == approx(1, abs=0.01)
    assert result.spread["rubato"] == approx(0.5, abs=0.02)
    assert result.agreement["loudness"] == approx(-1)


def test_one_more_pianist_has_a_likeness_of_one_and_a_flat_score_of_none():
    first, second, third = (
        recorded(expression(SCORE, 0) + 0.5 * expression(SCORE, seed)) for seed in (1, 2, 3)
    )
    piece = piece_of(SCORE, first, second)

    human, flat = compare(third, piece), compare(render(SCORE, Deviations.none(SCORE)), piece)

    assert human.likeness == approx(1, abs=0.08)
    assert flat.likeness == 0
    assert summarise([human, flat]).likeness == approx(human.likeness / 2)


def test_only_the_passages_that_both_play_count():
    half = recorded(expression(SCORE, 0), slice(120), pedal=[(0, 127)])

    result = compare(half, piece_of(SCORE, recorded(expression(SCORE, 0), pedal=[(0, 127)])))

    assert result.found == 0.5
    assert list(result.agreement.values()) == approx([1] * 5, abs=0.02)
