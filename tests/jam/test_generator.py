from dataclasses import replace

import numpy as np
import pytest

from melodia import jam
from melodia.array_file import load_arrays, save_arrays
from melodia.errors import MelodiaError
from melodia.jam import training
from melodia.jam.contexts import MOVE_CONTEXTS, ContextMemory, context_keys
from melodia.jam.generator import Generator, surprise_bits
from melodia.jam.gradients import learn_from
from melodia.jam.model import find_model
from melodia.jam.moments import MOVES, Moments
from melodia.jam.network import State
from melodia.jam.solo import Solo
from tests.jam.players import LICKS

BLUES = jam.read_changes("blues")
ODD_LICK = [60, 66, 61, 72, 63, 69, 58, 71]


def solo_of(pitches):
    return BLUES.under(np.cumsum(np.resize([4, 8, 4, 8, 12], len(pitches))), 4, pitches, 140)


def test_the_memory_counts_what_followed():
    solo = Solo.build(np.arange(8) * 6, pitch=[60, 62, 60, 62, 60, 65, 60, 0])
    moments, memory = Moments.of(solo), ContextMemory()
    memory.learn(moments.take(slice(7)), solo.pitch[:7])
    counts = memory.recall(context_keys(moments))[-1]
    assert {int(move): count for move, count in zip(MOVES, counts[0], strict=True) if count} == {2: 2, 5: 1}
    assert np.flatnonzero(counts[MOVE_CONTEXTS]).tolist() == [6 - 1]


def test_the_score_is_that_of_the_generator_playing_note_by_note(weights):
    solo = solo_of(np.ravel(LICKS * 2))
    generator, state, bits = Generator(weights), State.blank(1), []
    moments = Moments.of(solo.take(slice(1)))
    for row in range(len(solo)):
        thought, pitch = generator.think(state, moments), solo.pitch[row : row + 1]
        odds = thought.pitch_odds()[0]
        assert odds.shape == (128,) and odds.min() > 0 and odds.sum() == pytest.approx(1, abs=1e-5)
        bits.append(-np.log2(odds[pitch[0]]))
        generator.memory.learn(moments, pitch)
        state, moments = (
            thought.state,
            moments.after(pitch, np.array([4]), np.roll(solo.gap_ticks, -1)[[row]], BLUES),
        )
    assert surprise_bits(weights, solo) == pytest.approx(bits, abs=1e-3)


def test_no_later_note_is_seen_and_nor_is_the_note_itself(weights):
    solo = solo_of(np.ravel(LICKS))
    assert surprise_bits(weights, solo.take(slice(20))) == pytest.approx(
        surprise_bits(weights, solo)[:20], abs=1e-4
    )
    # If the note leaked into its own odds, the odds of its 128 alternatives would not add up to one.
    start = solo.take(slice(6))
    others = (
        replace(start, pitch=np.r_[start.pitch[:5], pitch], held_ticks=np.r_[start.held_ticks[:5], 1 + pitch])
        for pitch in range(128)
    )
    assert sum(2 ** -surprise_bits(weights, each)[-1] for each in others) == pytest.approx(1, abs=1e-4)


def test_the_live_memory_learns_an_odd_lick(weights):
    solo = solo_of([*ODD_LICK, *np.ravel(LICKS), *ODD_LICK, *np.ravel(LICKS[::-1]), *ODD_LICK, 60])
    bits = surprise_bits(weights, solo)
    without_memory = Generator(weights).think(State.blank(1), Moments.of(solo)).pitch_odds()
    forgetful_bits = -np.log2(without_memory[np.arange(len(solo)), solo.pitch])
    assert bits[-7:-1].mean() < forgetful_bits[-7:-1].mean() - 2


def test_the_shipped_model_predicts_unheard_solos(weights, shared):
    result = jam.evaluate(weights, jam.read_solos(shared / "jazz" / "dev.csv.gz"))
    assert result["notes"] == 20_285
    assert result["bits_per_note"] < 2.9


def test_the_gradients_match_finite_differences():
    weights = {name: layer.astype(np.float64) for name, layer in training.random_weights().items()}
    batch = training.Examples([solo_of(np.ravel(LICKS * 2))]).batch(np.arange(60, 84))

    def lesson(weights):
        return learn_from(weights, *batch, 3, 0.2, np.random.default_rng(0))

    for name, gradient in lesson(weights)[1].items():
        step = np.random.default_rng(1).normal(0, 1e-7, gradient.shape)
        more, less = (lesson(weights | {name: weights[name] + sign * step})[0] for sign in (1, -1))
        assert (more - less) / 2 == pytest.approx(np.sum(gradient * step), rel=1e-3, abs=0), name


def test_retraining_learns_a_users_habit(weights):
    own = [solo_of(np.resize(np.roll(ODD_LICK, turn), 24) + turn) for turn in range(8)]
    unheard = solo_of(np.array(ODD_LICK) - 3)
    retrained = training.train(weights, training.Examples(own), training.ONWARD)
    assert surprise_bits(retrained, unheard)[1:].mean() < surprise_bits(weights, unheard)[1:].mean() - 2


@pytest.mark.parametrize(
    "change",
    [
        {"embed": np.zeros((3, 3))},
        {"extra": np.zeros(1)},
        {"cue": np.ones(6, int)},
        {"cue": np.zeros(6, int), "changes": np.zeros((2, 1), int)},
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change):
    save_arrays(
        tmp_path / "m.npz", "jam model", 1, {}, load_arrays(find_model(), "jam model", 1).arrays | change
    )
    with pytest.raises(MelodiaError, match="damaged"):
        jam.load_model(tmp_path / "m.npz")
