from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPRegressor

from melodia.analysis import Attributes
from melodia.nets.net import PERCEPTRONS, load_net
from melodia.training.folds import step_folds
from melodia.training.patterns import take_patterns
from melodia.training.perceptrons import train_perceptrons
from melodia.training.teaching import split_patterns, with_rubato_of
from tests.takes.playing import music
from tests.training.player import correlation, habits, played_piece


@pytest.fixture(scope="module")
def split():
    return split_patterns([take_patterns(played_piece(Path(), seed)) for seed in range(5)])


@pytest.mark.parametrize("name", PERCEPTRONS)
def test_each_architecture_learns_a_players_habits(name, split):
    net, agreement = train_perceptrons(name, split.taught, split.held_out)
    score = music(16, 99)

    played, wanted = net.deviations(Attributes(score)), habits(score)

    assert agreement["level_db"] > 0.7
    assert correlation(played.level_db, wanted.level_db) > 0.7
    assert correlation(played.articulation, wanted.articulation) > 0.7
    assert correlation(played.stretch, wanted.stretch) > 0.8
    assert not played.pedal.any()


def test_ctrl_c_stops_training(split, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_perceptrons("feed-forward", split.taught, split.held_out)


def test_versions_of_a_work_share_a_fold():
    names = ["sonata", "waltz", "Sonata (no repeat)", "fugue"]

    folds = [int(fold[0]) for fold in step_folds(names, [np.array([60, 62])] * 4, 3)]

    assert folds[0] == folds[2]
    assert sorted(set(folds)) == [0, 1, 2]


def test_a_repeat_shares_the_fold_of_its_first_hearing_even_in_another_key():
    tune = np.random.default_rng(0).integers(60, 80, 90)

    (fold,) = step_folds(["alone"], [np.r_[tune, tune + 5]], 3)

    assert fold[[10, 45, 80]].tolist() == [0, 1, 2]
    assert fold[95:175].tolist() == fold[5:85].tolist()


@pytest.mark.parametrize(("amount", "gain"), [(1, 0.85), (2, 1.2), (0.1, 0.6)])
def test_timing_is_scaled_toward_the_takes_rubato_within_limits(amount, gain):
    net = load_net("feed-forward")
    piece = played_piece(
        Path(), 0, playing=lambda score: net.deviations(Attributes(score)).scaled(timing=amount)
    )

    before, after = (each.predict(Attributes(piece.score)) for each in (net, with_rubato_of(net, [piece])))

    assert_allclose(after.log_stretch, gain * before.log_stretch, rtol=0.03, atol=1e-5)
    assert_allclose(after.level_db, before.level_db)
