import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from melodia.deviations import Pedalling
from melodia.notes import Notes
from melodia.rendering import render
from melodia.score import Score
from melodia.takes import Alignment, align, measure
from tests.takes.playing import in_a_row, music, steady, take_of


def test_each_deviation_is_what_the_pianist_did():
    score = Score(Notes.build([0, 1, 1, 2, 3], 1, [60, 55, 62, 64, 65]))  # half a second to the quarter
    take = take_of(
        [3, 3.51, 3.49, 4.25, 4.75],
        score.notes.pitch,
        held_s=0.25,
        level_db=[0, -3, 2, 0, 0],
        pedal=[(3.6, 127), (4.25, 0), (4.35, 127), (5.5, 0)],
    )

    deviations = measure(score, take, align(score, take))

    assert_allclose(deviations.stretch, [0, 0.5, 0, 0], atol=1e-9)
    assert_allclose(deviations.shift_ms, [0, 10, -10, 0, 0], atol=1e-6)
    assert_allclose(deviations.level_db, [0, -3, 2, 0, 0])
    assert_allclose(deviations.articulation, [-1 / 2, -2 / 3, -2 / 3, -1 / 2, -1 / 2])
    assert deviations.pedal.tolist() == [Pedalling.UP, Pedalling.HOLD, Pedalling.CHANGE, Pedalling.HOLD]


@given(st.integers(0, 999), st.sampled_from([0.08, 0.3, 1.2]))
def test_rendering_the_measured_deviations_gives_the_take_back(seed, quarter_s):
    written, random = music(8).notes, np.random.default_rng(seed)
    # No key comes twice: rendering also strikes the notes left out, which could cut a matched one short.
    score = Score(Notes.build(written.onset_quarters, written.duration_quarters, 21 + np.arange(80)))
    position_s = 2 + np.cumsum(quarter_s * random.uniform(0.4, 0.7, len(score.positions_quarters)))
    kept = random.random(80) > 0.05
    onset_s = position_s[score.note_positions] + random.uniform(-0.002, 0.002, 80)
    take = take_of(onset_s[kept], score.notes.pitch[kept], 0.026, random.normal(0, 3, kept.sum()))
    alignment = Alignment(np.where(kept, np.cumsum(kept) - 1, -1), 1.0)

    again = render(score, measure(score, take, alignment)).notes.take(alignment.is_matched)

    original = take.notes.take(alignment.played[alignment.is_matched])
    lead_s = original.onset_s[0] - again.onset_s[0]
    assert_allclose(again.onset_s + lead_s, original.onset_s, atol=1e-6)
    assert_allclose(again.release_s + lead_s, original.release_s, atol=1e-6)
    assert_allclose(again.level_db, original.level_db)


def test_a_passage_left_out_keeps_the_tempo_of_the_take():
    a, b, c = (music(12, seed) for seed in (1, 2, 3))
    score, take = in_a_row(a, b, c), steady(in_a_row(a, c), quarter_s=0.75)

    deviations = measure(score, take, align(score, take))

    assert_allclose(deviations.stretch, 0.5)
    assert_allclose(deviations.shift_ms, 0, atol=1e-6)
