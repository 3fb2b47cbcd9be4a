"""How the default performer's net is wired, written once for numpy, which plays, and PyTorch, which learns.

Each note is embedded with its neighbours in the voice. Chords of embeddings feed a bidirectional LSTM. A
step's outputs see its state, and a note's see its own embedding and the states where it starts and ends.
"""

from typing import Any, Protocol

import numpy as np

from melodia.nets.pianist.view import View
from melodia.table import Floats, Ints

Tensor = Any  # one row per note or step, in either library


class Layers(Protocol):
    """The weights, and the operations that the two libraries spell differently."""

    def linear(self, name: str, *inputs: Tensor) -> Tensor:
        """A linear layer over the inputs, side by side."""

    def rectified(self, values: Tensor) -> Tensor:
        """The values with the negative ones at zero."""

    def lstm(self, inputs: Tensor) -> Tensor:
        """The forward and backward states, side by side."""

    def pick(self, values: Tensor, rows: Ints) -> Tensor:
        """The chosen rows."""

    def weighted(self, values: Tensor, weights: Floats) -> Tensor:
        """Each row times its weight."""

    def sums(self, values: Tensor, first: Ints, stop: Ints) -> Tensor:
        """The sum of each range of rows. Together the ranges hold each row once, in order."""

    def thinned(self, values: Tensor, *, by_passage: bool = False) -> Tensor:
        """Dropout, while learning. An LSTM averages it out unless it is the same for a whole passage."""


def hidden_layers(layers: Layers, view: View) -> tuple[Tensor, Tensor]:
    """The last hidden layer for each step and for each note."""

    def dense(name: str, *inputs: Tensor) -> Tensor:
        return layers.rectified(layers.linear(name, *inputs))

    notes = dense("embed", dense("read", view.notes))
    notes = notes + dense("link", notes, layers.pick(notes, view.before), layers.pick(notes, view.after))
    chords = layers.thinned(dense("pool", *_chords(layers, notes, view), view.steps), by_passage=True)
    states = layers.thinned(layers.lstm(chords))
    steps = dense("step_hidden", states, chords)
    heard = layers.linear("note_own", notes, view.notes)
    heard += layers.pick(layers.linear("note_start", states, chords), view.note_step)
    heard += layers.pick(layers.linear("note_end", steps), view.end_step)
    return steps, dense("note_hidden", layers.thinned(layers.rectified(heard)))


def _chords(layers: Layers, notes: Tensor, view: View) -> tuple[Tensor, Tensor, Tensor]:
    """For each step the mean of its notes, its top note and its bottom note; zeros where none starts."""
    size = np.bincount(view.note_step, minlength=len(view.steps))
    stop, is_struck = np.cumsum(size), np.minimum(size, 1.0)
    top, bottom = (layers.pick(notes, rows.clip(0, len(view.notes) - 1)) for rows in (stop - 1, stop - size))
    mean = layers.weighted(layers.sums(notes, stop - size, stop), is_struck / np.maximum(size, 1))
    return mean, layers.weighted(top, is_struck), layers.weighted(bottom, is_struck)
