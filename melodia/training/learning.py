"""Training a performer from scratch, and judging it beside the default on music that it has not learnt."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from melodia.deviations import Performer
from melodia.errors import MelodiaError
from melodia.interpretation import Interpretation
from melodia.nets.net import DEFAULT_NET, Net, load_net
from melodia.takes import Comparison, Piece, compare, split_pieces, summarise
from melodia.training.folds import only_in
from melodia.training.patterns import Patterns, take_patterns
from melodia.training.perceptrons import Trained, train_perceptrons
from melodia.training.teaching import split_patterns, with_rubato_of

if TYPE_CHECKING:
    from melodia.fuzzy.base import RuleBase

FUZZY_HELD_OUT_SHARE = 0.1

Progress = Callable[[int, int], None]


class Figures(NamedTuple):
    """Agreement with the takes on held-out music."""

    before: Comparison  # of the default net
    after: Comparison


def learn_from_takes(
    architecture: str, pieces: Sequence[Piece], seed: int = 0, progress: Progress | None = None
) -> tuple[Net, Figures | None]:
    """A new net. There are no figures if there was too little music to hold any out."""
    if architecture == DEFAULT_NET:
        require_torch()
        from melodia.training.pianist.training import train_pianist

        net, held_out = train_pianist(pieces, seed, progress)
    else:
        split = split_patterns(list(map(take_patterns, pieces)))
        held_out = list(filter(None, map(only_in, pieces, split.held_steps)))
        trained = train_perceptrons(architecture, split.taught, split.held_out, seed, progress)
        net = with_rubato_of(trained.net, held_out)
    return net, _beside_default(net, held_out)


def learn_from_patterns(
    architecture: str, patterns: Sequence[Patterns], seed: int = 0, progress: Progress | None = None
) -> Trained:
    """A perceptron net from the patterns of tables or of the rules."""
    split = split_patterns(patterns)
    return train_perceptrons(architecture, split.taught, split.held_out, seed, progress)


def learn_rule_base(
    start: "RuleBase", pieces: Sequence[Piece], progress: Progress | None = None
) -> "tuple[RuleBase, Figures | None]":
    """A fuzzy rule base tuned on all the pieces, and the figures of a trial that left some out."""
    from melodia.fuzzy.inference import Controller
    from melodia.fuzzy.performer import FuzzyPerformer
    from melodia.fuzzy.tuning import tune_rule_base

    taught, held_out = split_pieces(pieces, FUZZY_HELD_OUT_SHARE)
    trial = tune_rule_base(taught, start, progress)
    figures = _beside_default(FuzzyPerformer(Controller.of(trial)), held_out)
    return tune_rule_base(pieces, start, progress) if held_out else trial, figures


def require_torch() -> None:
    """Raise unless `pianist` can be trained from scratch here."""
    if find_spec("torch") is None:
        raise MelodiaError(
            "--arch pianist needs PyTorch: install the `train` extra. To adapt pianist, leave out --arch"
        )


def _beside_default(performer: Performer, pieces: Sequence[Piece]) -> Figures | None:
    def judge(each: Performer) -> Comparison:
        return summarise([compare(Interpretation(each).perform(piece.score), piece) for piece in pieces])

    return Figures(judge(load_net(DEFAULT_NET)), judge(performer)) if pieces else None
