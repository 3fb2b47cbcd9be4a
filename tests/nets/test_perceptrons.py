import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia.analysis import Attributes
from melodia.formats import read_score
from melodia.formats.text import parse_text_score
from melodia.nets.net import PERCEPTRONS, load_net
from melodia.nets.perceptron.network import FEEDBACK, LANE_STEPS, Perceptron, context, linked
from melodia.nets.perceptron.rows import NONE, row_notes, rows_of
from melodia.notes import Notes
from melodia.score import Score

TWO_HANDS = Attributes(parse_text_score("rh: c5/4 d r e |\nlh: c3/2 r/4 g |"))


def test_there_is_a_row_for_each_note_and_for_each_silence():
    rows = rows_of(TWO_HANDS)

    assert row_notes(TWO_HANDS).tolist() == [0, 1, 2, NONE, 3, 4]
    assert rows.step.tolist() == [0, 0, 1, 2, 3, 3]
    assert rows.inputs.select(["is_silent"]).ravel().tolist() == [0, 0, 0, 1, 0, 0]
    assert len(set(rows.inputs.names)) == len(rows.inputs.names)


def test_a_note_is_linked_to_its_voice_and_to_the_top_of_the_neighbouring_steps():
    before, after = rows_of(TWO_HANDS).links()

    assert before.T.tolist() == [[NONE, NONE, 1, NONE, 0, 2], [NONE, NONE, 1, 2, 3, 3]]
    assert after.T.tolist() == [[4, 2, 5, NONE, NONE, NONE], [2, 2, 3, 5, NONE, NONE]]


def test_context_is_the_next_two_notes_of_the_voice():
    numbers = np.float32([[0.1], [1], [2], [0], [0.5], [3]])

    heard = context(numbers, [0], rows_of(TWO_HANDS).links())

    assert heard.tolist() == [[0.5, 0], [2, 3], [3, 0], [0, 0], [0, 0], [0, 0]]


@pytest.mark.parametrize(("name", "role"), [("ecological", "player"), ("ecological-predictive", "predictor")])
def test_lanes_give_what_playing_note_after_note_gives(name, role):
    net, rows = load_net(name), rows_of(Attributes(read_score("bach-prelude")))
    perceptron, links, names = Perceptron.stored(net.arrays, role), rows.links(), net.metadata["inputs"]
    inputs = rows.inputs.select(names)
    inputs = np.hstack(
        [inputs, context(inputs, [names.index(each) for each in net.metadata["context"]], links)]
    )
    in_turn = np.zeros((len(inputs), 6), np.float32)
    for row in range(len(inputs)):
        heard = [inputs[[row]], linked(in_turn, links.before[[row]])]
        in_turn[row] = perceptron.run(heard, rows.step[:1], None)[1]
    deaf = perceptron.run([inputs, np.zeros((len(inputs), FEEDBACK), np.float32)], rows.step, None)[1]

    assert rows.step[-1] > 3 * LANE_STEPS
    assert_allclose(perceptron.run([inputs], rows.step, links.before)[1], in_turn, atol=1e-3)
    assert np.abs(deaf - in_turn).mean() > 0.02


@pytest.mark.parametrize("name", PERCEPTRONS)
def test_shipped_nets_bring_out_the_tune_and_slow_down_at_the_end(name):
    net, attributes = load_net(name), Attributes(read_score("fur-elise"))

    played = net.deviations(attributes)

    assert played.level_db[attributes.is_melody].mean() > played.level_db[~attributes.is_melody].mean() + 1
    assert played.stretch[-4:-1].mean() > played.stretch.mean()
    assert (net.architecture, net.metadata["terms"]) == (name, "CC BY-NC-SA 4.0")


@pytest.mark.parametrize("name", PERCEPTRONS[1:])
def test_feedback_does_not_drift_over_a_long_ostinato(name):
    score = Score(Notes.build(np.arange(4000) / 4, 0.25, np.tile([60, 64, 67, 72], 1000)))

    played = load_net(name).predict(Attributes(score))

    assert np.ptp(played.level_db[400:-400].reshape(-1, 16).mean(axis=1)) < 3
    assert np.abs(played.log_stretch[400:-400]).max() < 0.3
