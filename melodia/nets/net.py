"""A trained net of any architecture: the performer, and its file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from melodia.analysis import Attributes
from melodia.array_file import load_arrays, save_arrays
from melodia.deviations import Deviations
from melodia.errors import MelodiaError, unknown_name
from melodia.files import shipped
from melodia.nets.heads import States, read_out
from melodia.nets.prediction import Prediction, deviations_of
from melodia.nets.weights import Weights
from melodia.notes import Notes
from melodia.performer_files import NET, locate_performer, refuse_performer
from melodia.score import Score

FORMAT_VERSION = 1
DEFAULT_NET = "pianist"
PERCEPTRONS = ("feed-forward", "ecological", "ecological-predictive")
SHIPPED_NETS = (DEFAULT_NET, *PERCEPTRONS)
ARCHITECTURES = {  # the module that runs each
    "pianist": "melodia.nets.pianist.network",
    **dict.fromkeys(PERCEPTRONS, "melodia.nets.perceptron.network"),
}
# Far beyond any net that melodia trains, so that a damaged file cannot take all the memory or time:
MAX_WIDTH = 2048  # of an array along any axis, and of a list of inputs
MAX_ADAPTATIONS = 20
MAX_MAGNITUDE = 1e6  # of a weight or a deviation
STORED_TYPES = (np.float32, np.float64, np.int32)


class Architecture(Protocol):
    """A module that runs one kind of net."""

    def states(self, net: Weights, attributes: Attributes) -> States:
        """What the net has understood of each step and main note."""


@dataclass(frozen=True, eq=False)
class Net(Weights):
    """Weights as a performer."""

    pedal: bool = True  # without it the fingers hold the notes that the pedal would have

    @property
    def is_taught_by_rules(self) -> bool:
        """Whether its outputs are the rules' deviations, and no Prediction of a pianist."""
        return self.metadata.get("teacher") == "rules"

    def credited(self, provenance: Mapping[str, str]) -> "Net":
        """The net with a "credit" or "terms" added to those that it already carries."""
        joined = {
            key: "; ".join(dict.fromkeys(filter(None, [str(self.metadata.get(key, "")), text])))
            for key, text in provenance.items()
        }
        return replace(self, metadata=self.metadata | joined)

    def predict(self, attributes: Attributes) -> Prediction:
        """The net's outputs, with the habits of any player that it was adapted to."""
        architecture = cast(Architecture, import_module(ARCHITECTURES[self.architecture]))
        prediction = read_out(self.arrays, architecture.states(self, attributes))
        if "habits" not in self.metadata:
            return prediction
        from melodia.nets.player.habits import with_habits

        return with_habits(prediction, self, attributes)

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        """How the net plays the score. It has no randomness of its own."""
        with np.errstate(all="ignore"):
            if self.is_taught_by_rules:
                from melodia.nets.perceptron.literal import literal_deviations

                played = literal_deviations(self, attributes, pedal=self.pedal)
            else:
                played = deviations_of(self.predict(attributes), attributes, pedal=self.pedal)
        if not all(map(_is_in_range, vars(played).values())):
            raise MelodiaError("a damaged model: its outputs are out of range")
        return played


def find_net(name: str | Path) -> Path:
    """A user's model file, or else the shipped one of that name."""
    path = Path(name)
    if not (os.path.lexists(path) or path.suffix or len(path.parts) > 1 or path.name.lower() in SHIPPED_NETS):
        refuse_performer(name, "a net")
        raise unknown_name("net", path.name, SHIPPED_NETS)  # not every shipped model is a net
    return locate_performer(name, NET)


def load_net(name: str | Path) -> Net:
    """A model file, or the shipped net of that name."""
    path = find_net(name)
    metadata, arrays = load_arrays(path, "net", FORMAT_VERSION)
    architecture = str(metadata.pop("architecture", ""))
    if architecture not in ARCHITECTURES:
        raise MelodiaError(f"{path}: unknown architecture {architecture!r:.40}; is it from a newer melodia?")
    net = Net(architecture, metadata, arrays)
    if path not in shipped(NET.folder, NET.suffix).values():
        _check(net, path)
    return net


def save_net(net: Net, path: Path) -> None:
    """Write a model file."""
    save_arrays(path, "net", FORMAT_VERSION, {**net.metadata, "architecture": net.architecture}, net.arrays)


def _check(net: Net, path: Path) -> None:
    """Play a few notes: that meets every missing array, wrong shape and unknown input at once."""
    try:
        if not _is_within_limits(net):
            raise MelodiaError("a damaged model: an array or list is empty, too large or out of range")
        for steps in (5, 7):  # a wrong shape can fit one length by chance
            net.deviations(Attributes(Score(Notes.build([0, *range(steps)], 1, range(60, 61 + steps)))))
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        cause = (
            f"it lacks or asks for {error!s:.40}" if isinstance(error, KeyError) else "its parts do not fit"
        )
        raise MelodiaError(f"{path}: a damaged model: {cause}") from error


def _is_within_limits(net: Net) -> bool:
    habits = net.metadata.get("habits", [])
    lists = (each for each in (*net.metadata.values(), *habits) if isinstance(each, list))
    return (
        len(habits) <= MAX_ADAPTATIONS
        and all(len(each) <= MAX_WIDTH for each in lists)
        and all(
            array.dtype in STORED_TYPES
            and array.size
            and 1 <= array.ndim <= (3 if name.startswith("lstm.") else 2)
            and max(array.shape) <= MAX_WIDTH
            and _is_in_range(array)
            for name, array in net.arrays.items()
        )
    )


def _is_in_range(values: NDArray[Any]) -> bool:
    """False for NaN too."""
    return bool(np.all(np.abs(values) <= MAX_MAGNITUDE))
