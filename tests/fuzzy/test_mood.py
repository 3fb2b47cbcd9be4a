from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia import MelodiaError, interpret, perform, read_score
from melodia.formats.text import parse_text_score
from melodia.fuzzy.mood import MOODS, Mood, manner_of, read_mood
from melodia.notes import Notes
from melodia.score import Score

PERFORMERS = [{}, {"preset": "piano"}, {"fuzzy": True}, {"rules": "leap"}]


@pytest.fixture(scope="module")
def minuet():
    return read_score("petzold-minuet")


@pytest.mark.parametrize("performer", PERFORMERS)
def test_moods_order_tempo_loudness_and_articulation_on_any_performer(minuet, performer):
    interpretation = interpret(**performer)
    notes = {name: replace(interpretation, mood=point).perform(minuet).notes for name, point in MOODS.items()}
    length = {name: each.onset_s.max() for name, each in notes.items()}
    loudness = {name: each.velocity.mean() for name, each in notes.items()}
    held = {name: (each.release_s - each.onset_s).sum() / length[name] for name, each in notes.items()}

    for quick in ("happy", "angry"):
        for slow in ("sad", "tender", "solemn"):
            assert 1.05 * length[quick] < length["neutral"] < length[slow] / 1.05
            assert held[quick] < held["neutral"] < held[slow]
    assert loudness["angry"] - 5 > loudness["happy"] > max(loudness["sad"], loudness["tender"]) + 10
    assert loudness["solemn"] > loudness["sad"] + 5


def test_the_plane_is_smooth_and_more_energy_is_never_slower_or_softer():
    axis = np.linspace(-1, 1, 21)
    manners = [[manner_of(Mood(energy, valence)) for valence in axis] for energy in axis]
    grid = np.array([[(*each[:3], *each.weights.values()) for each in row] for row in manners])

    assert (np.diff(grid[..., :2], axis=0) >= -1e-9).all()
    for direction in (0, 1):
        assert (np.abs(np.diff(grid, axis=direction)) <= 0.25 * np.ptp(grid, axis=(0, 1))).all()


def test_the_centre_changes_nothing_and_a_point_beside_it_almost_nothing(minuet):
    plain, centre, near = (perform(minuet, mood=mood).notes for mood in (None, "neutral", (0.001, -0.001)))

    assert centre.onset_s.tolist() == plain.onset_s.tolist()
    assert_allclose(near.release_s, plain.release_s, rtol=0.002, atol=0.002)
    assert_allclose(near.level_db, plain.level_db, atol=0.05)


def test_a_mood_works_through_rule_weights_even_on_a_net(minuet):
    sad = interpret(mood="sad")
    attributes = sad.analyse(minuet)
    phrase = interpret(rules="phrase").deviations(attributes).stretch

    added = sad.deviations(attributes).stretch - interpret().deviations(attributes).stretch

    assert np.corrcoef(added[:-4], phrase[:-4])[0, 1] > 0.7


@pytest.mark.parametrize("mood", ["sad", "angry"])
def test_keep_tempo_keeps_the_bar_lines_in_any_mood(minuet, mood):
    lines = minuet.bar_lines_quarters

    played = perform(minuet, mood=mood, keep_tempo=True)

    assert_allclose(played.time_map.to_seconds(lines), minuet.tempo.to_seconds(lines), atol=1e-6)
    assert abs(played.notes.level_db.mean() - minuet.notes.level_db.mean()) > 2


def test_at_amount_zero_only_tempo_level_and_touch_are_left():
    score = parse_text_score("tempo: 120\nrh: c5/4 d e f |")
    manner = manner_of(read_mood("happy"))

    notes = perform(score, mood="happy", amount=0).notes

    assert_allclose(np.diff(notes.onset_s), 0.5 / manner.tempo_factor)
    assert_allclose(notes.level_db - score.notes.level_db, manner.level_db)
    assert_allclose(notes.release_s - notes.onset_s, (1 + manner.articulation) * 0.5 / manner.tempo_factor)


def test_written_staccato_survives_sadness_and_a_slur_survives_joy():
    score = parse_text_score("tempo: 120\nrh: c5/4' (d e f) |")
    sad, happy = (interpret(mood=mood, amount=0) for mood in ("sad", "happy"))

    assert sad.deviations(sad.analyse(score)).articulation[0] == 0
    assert happy.deviations(happy.analyse(score)).articulation[1:3].tolist() == [0, 0]


@pytest.mark.parametrize(("mood", "level_db"), [("angry", [11, 14, 16]), ("sad", [-13.5, -12, -10])])
def test_extreme_levels_keep_their_order_within_the_instrument(mood, level_db):
    velocity = perform(Score(Notes.build([0, 1, 2], level_db=level_db)), mood=mood, amount=0).notes.velocity

    assert 15 <= velocity[0] < velocity[1] < velocity[2] <= 122


def test_an_empty_score_takes_a_mood():
    assert len(perform(Score(Notes.build()), mood="sad").notes) == 0


@pytest.mark.parametrize(
    "typed",
    ["0.5,-0.3", " (0.5; -0.3) ", "Energy = .5, valence: −0.3", "valence=-0.3 energy=0.5", (0.5, -0.3)],
)
def test_ways_to_write_a_point(typed):
    assert read_mood(typed) == (0.5, -0.3)


def test_a_name_in_any_case_and_one_axis_alone():
    assert (read_mood("SAD"), read_mood("valence=1")) == (MOODS["sad"], (0, 1))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("hapy", "did you mean 'happy'"),
        ("2,0", "energy must be from -1 to 1"),
        ("0,nan", "valence must be from -1 to 1"),
        *((typed, "not understood") for typed in ("", "0.5", "0,5 0,3", "joy=1", "energy=1,energy=0")),
    ],
)
def test_refusals(typed, message):
    with pytest.raises(MelodiaError, match=message):
        interpret(mood=typed)
