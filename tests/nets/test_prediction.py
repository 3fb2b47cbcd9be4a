"""The limits that keep any net to the score."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia.analysis import Attributes
from melodia.deviations import Pedalling
from melodia.formats.text import parse_text_score
from melodia.nets.prediction import Prediction, deviations_of
from melodia.score import Part


def played(text, *, pedal=True, parts=None, **outputs):
    """The deviations of a net whose outputs are zero, except those given."""
    score = parse_text_score(text)
    attributes = Attributes(replace(score, parts=parts or score.parts))
    sizes = [attributes.timeline.step_count] * 3 + [len(attributes.timeline.main)] * 3
    columns = [
        np.zeros(size) + outputs.get(name, 0) for name, size in zip(Prediction._fields, sizes, strict=True)
    ]
    return deviations_of(Prediction(*columns), attributes, pedal=pedal)


def test_a_net_cannot_swap_soft_and_loud():
    level_db = played("!pp c*16 !ff c*16", level_db=np.repeat([9, -9], 16)).level_db

    assert_allclose([level_db[0], level_db[-1]], [3.125, -3.125])  # halfway to the mean, 6.25 dB off


def test_the_softest_passage_is_lifted_by_four_decibels_at_most():
    assert played("!ppp c*16 !fff c*64").level_db[0] == pytest.approx(4)


def test_a_net_cannot_flatten_velocities_written_note_by_note():
    change_db = played("{!ff c !pp d}*16").level_db[8:24]

    assert (np.abs(np.diff(change_db)) < 12.5 * 2 / 3).all()  # a third of the written contrast stays


def test_a_staccato_stays_short_and_a_slur_joined():
    assert played("c' d").articulation[0] == pytest.approx(-0.4)
    assert played("(c d)", log_articulation=np.log(0.5)).articulation.tolist() == [0, -0.5]


def test_fingers_hold_what_the_pedal_would_have():
    outputs = {"log_articulation": np.log(0.2), "pedal_down": 1}

    assert_allclose(played("c d", **outputs).articulation, -0.8)
    assert_allclose(played("c d", pedal=False, **outputs).articulation, -0.2)
    assert_allclose(played("!ped c !up d", **outputs).articulation, [-0.8, -0.2])


def test_a_flute_gets_no_pedal_and_little_shortening():
    flute = played(
        "c d", parts=(Part(program=73, is_piano=False),), log_articulation=np.log(0.2), pedal_down=1
    )

    assert not flute.pedal.any()
    assert_allclose(flute.articulation, -0.2)


def test_an_even_slowing_leaves_the_written_tempo():
    assert_allclose(played("c*16", log_stretch=0.3).stretch, 0, atol=1e-9)


def test_the_pedal_changes_where_a_change_is_likely():
    pedal = played(
        "c*5", pedal_down=np.array([1, 1, 1, 1, 0]), pedal_change=np.array([0, 0, 0.9, 0, 0])
    ).pedal

    assert pedal.tolist() == [Pedalling.HOLD, Pedalling.HOLD, Pedalling.CHANGE, Pedalling.HOLD, Pedalling.UP]
