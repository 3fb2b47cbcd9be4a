from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia.analysis import Attributes
from melodia.nets.net import load_net, save_net
from melodia.training import adapting
from melodia.training.adapting import adapt
from melodia.training.boosting import boost
from tests.takes.playing import music
from tests.training.player import correlation, habits, played_piece


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(adapting, "TREES", dict.fromkeys(adapting.TREES, 40))
    monkeypatch.setattr(adapting, "PEDAL_TREES", 5)


def test_trees_learn_a_threshold_and_can_look_at_the_next_row():
    random, rows = np.random.default_rng(0), np.arange(2000)
    table = random.integers(0, 2, (2001, 3)).astype(np.float32)
    wanted = 2 * table[:-1, 0] - table[1:, 2]

    trees = boost(np.hstack([table[:-1], table[1:]]).T, wanted.astype(float), rows, 80, 1000, random)

    assert_allclose(trees.sum(table, rows), wanted - wanted.mean(), atol=0.01)


def test_trees_keep_to_the_one_column_in_hundreds_that_matters_and_never_see_rows_left_out():
    random, rows = np.random.default_rng(0), np.arange(1000)
    table = random.integers(0, 2, (1000, 320)).astype(np.float32)
    wanted = np.where(rows < 800, table[:, 7], 100)

    trees = boost(table.T, wanted, rows[:800], 60, 400, random)

    assert np.count_nonzero(trees.column[:, 0] == 7) > 15  # an even draw would give 6
    assert np.abs(trees.sum(table, rows[800:]) - (table[800:, 7] - 0.5)).mean() < 0.1


def test_an_adapted_net_has_the_players_habits_in_new_music_and_survives_saving(tmp_path):
    base, score = load_net("pianist"), music(16, 99)
    adapted = adapt(base, [played_piece(tmp_path, seed, 24) for seed in range(3)])
    save_net(adapted.net, tmp_path / "player.npz")

    before, after = (net.deviations(Attributes(score)) for net in (base, load_net(tmp_path / "player.npz")))

    assert adapted.after.mean_r > adapted.before.mean_r + 0.2
    for column in ("stretch", "level_db", "articulation"):
        old, new = (
            correlation(getattr(each, column), getattr(habits(score), column)) for each in (before, after)
        )
        assert new > max(old, 0.7)


def test_one_piece_is_enough_and_an_adapted_net_can_be_adapted_again():
    once = adapt(load_net("feed-forward"), [played_piece(Path(), 0, 40)])
    twice = adapt(once.net, [played_piece(Path(), 1, 40)])

    assert len(twice.net.metadata["habits"]) == 2
    assert twice.after.mean_r > twice.before.mean_r > once.before.mean_r


def test_a_player_who_plays_like_the_net_leaves_it_as_it_was():
    base = load_net("pianist")
    pieces = [
        played_piece(Path(), seed, playing=lambda score: base.deviations(Attributes(score)))
        for seed in range(3)
    ]

    adapted = adapt(base, pieces)

    assert adapted.net is base
    assert adapted.after.mean_r == adapted.before.mean_r > 0.95
