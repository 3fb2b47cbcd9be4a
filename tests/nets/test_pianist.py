"""The default performer: how it plays, how it runs, and what it is taught."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import melodia
from melodia.formats.text import parse_text_score
from melodia.nets.net import load_net
from melodia.nets.note_inputs import note_inputs
from melodia.nets.pianist import network
from melodia.nets.pianist.lstm import lstm
from melodia.nets.step_inputs import step_inputs
from melodia.takes import Piece, Take, align
from melodia.training.pianist.batches import PASSAGE_STEPS, PASSAGES, batches
from melodia.training.pianist.lessons import lesson_of

NET = load_net("pianist")


def bare(name):
    """An example as a piano roll gives it: no dynamics, marks, pedal or changes of tempo."""
    score = melodia.read_score(name)
    notes = score.notes.take(score.notes.is_main)
    plain = type(notes).build(notes.onset_quarters, notes.duration_quarters, notes.pitch, staff=notes.staff)
    tempo = score.tempo.from_tempos([0], [score.tempo.tempo_at(0)])
    return melodia.Score(plain, tempo=tempo, metres=score.metres, upbeat_quarters=score.upbeat_quarters)


def test_the_melody_stands_above_its_accompaniment():
    score = bare("chopin-prelude")
    velocity, is_melody = melodia.perform(score).notes.velocity, score.notes.staff == 1

    assert velocity[is_melody].mean() > velocity[~is_melody].mean() + 10


def test_a_piece_slows_at_its_end_and_keeps_its_tempo_before():
    score = bare("bach-prelude")
    played_s, written_s = (
        np.diff(each.to_seconds(score.bar_lines_quarters[:35]))
        for each in (melodia.perform(score).time_map, score.tempo)
    )

    assert played_s[:30].sum() == pytest.approx(written_s[:30].sum(), rel=0.03)
    assert played_s[-1] > 1.1 * written_s[-1]


def test_a_written_pianissimo_stays_soft():
    bars = "[c4 e g c5]/4 [d4 f a d5] [e4 g b e5] [d4 f g b] | " * 4

    velocity = melodia.perform(parse_text_score(f"!ff {bars} !pp {bars}")).notes.velocity

    assert velocity[64:].mean() < 60
    assert velocity[:64].mean() > velocity[64:].mean() + 20


def test_a_run_does_not_stumble():
    onset_s = melodia.perform(
        parse_text_score("tempo: 120\n{c5/16 d e f g a b c d c b a g f e d}*8")
    ).notes.onset_s

    assert_allclose(np.diff(onset_s)[4:-16], 0.125, rtol=0.25)


def test_blocks_join_without_a_seam(monkeypatch):
    attributes = melodia.Attributes(bare("bach-prelude"))
    whole = NET.predict(attributes).level_db
    monkeypatch.setattr(network, "BLOCK_STEPS", 100)

    assert np.corrcoef(NET.predict(attributes).level_db, whole)[0, 1] > 0.98


def test_a_model_names_its_inputs_so_their_order_does_not_matter():
    attributes = melodia.Attributes(bare("fur-elise"))
    count = len(NET.metadata["step_inputs"])
    weight = NET.arrays["pool.weight"]
    turned = replace(
        NET,
        metadata=NET.metadata | {"step_inputs": NET.metadata["step_inputs"][::-1]},
        arrays=NET.arrays | {"pool.weight": np.vstack([weight[:-count], weight[-count:][::-1]])},
    )

    assert_allclose(turned.predict(attributes).level_db, NET.predict(attributes).level_db, atol=1e-3)


@given(st.integers(1, 400))
def test_lanes_give_what_a_plain_lstm_does(steps):
    random = np.random.default_rng(steps)
    inputs, *weights = (
        (0.3 * random.normal(size=shape)).astype(np.float32)
        for shape in ((steps, 3), (2, 3, 8), (2, 2, 8), (2, 8))
    )

    def plain(rows, input_weight, state_weight, bias):
        state = cell = np.zeros(2)
        for row in rows:
            drive = (row @ input_weight + state @ state_weight + bias).reshape(4, 2)
            entering, forgetting, leaving = 1 / (1 + np.exp(-2 * drive[:3]))
            cell = forgetting * cell + entering * np.tanh(drive[3])
            yield (state := leaving * np.tanh(cell))

    forward, backward = (
        list(plain(inputs[::way], *(each[side] for each in weights))) for side, way in enumerate((1, -1))
    )
    assert_allclose(lstm(inputs, *weights), np.hstack([forward, backward[::-1]]), atol=0.01)


def test_batches_teach_what_the_take_did():
    score = bare("petzold-minuet")
    take = melodia.perform(score, rules="high-loud", preset="kth")
    piece = Piece("minuet", Path("score"), score, (Take(Path("take"), take, align(score, take, "take")),))
    attributes = melodia.Attributes(score)
    names = note_inputs(attributes).names, step_inputs(attributes).names

    batch = next(batches([lesson_of(piece)], *names, np.random.default_rng(0), 0))

    assert len(batch.view.steps) == PASSAGES * PASSAGE_STEPS
    assert_allclose(batch.beats["rubato"][np.isfinite(batch.beats["rubato"])], 0, atol=1e-6)
    assert (batch.notes["passage"] == batch.view.note_step // PASSAGE_STEPS).all()
    assert (batch.notes["passage"] == batch.notes["passage"][batch.view.after]).all()
    is_right = batch.view.notes[:, names[0].index("is_melody")] > 0
    pitch = batch.view.notes[is_right, names[0].index("pitch")]
    assert np.corrcoef(pitch, batch.notes["level_db"][is_right])[0, 1] > 0.9
