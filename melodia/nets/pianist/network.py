"""The default performer's net, run on numpy. `training` holds its twin in PyTorch.

Each note is embedded with its neighbours in the voice. Chords of embeddings feed two recurrent layers. A
step's outputs see its state, and a note's see its own embedding and the states where it starts and ends.
"""

from typing import TYPE_CHECKING

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Matrix
from melodia.nets.heads import States
from melodia.nets.pianist.lstm import lstm
from melodia.nets.pianist.view import View, view_of

if TYPE_CHECKING:
    from melodia.nets.net import Net

RECURRENT_LAYERS = ("first_lstm", "second_lstm")
BLOCK_STEPS, MARGIN_STEPS = 3072, 128  # a long score is played in blocks, to bound the memory


def states(net: "Net", attributes: Attributes) -> States:
    """What the net has understood of each step and note."""
    view = view_of(attributes, net.metadata["note_inputs"], net.metadata["step_inputs"])
    blocks = []
    for first in range(0, len(view.steps), BLOCK_STEPS):
        margin = min(first, MARGIN_STEPS)
        block = view.crop(first - margin, min(first + BLOCK_STEPS + MARGIN_STEPS, len(view.steps)))
        steps, notes = _run(net, block)
        blocks.append(
            (steps[margin : margin + BLOCK_STEPS], notes[block.notes_in(margin, margin + BLOCK_STEPS)])
        )
    return States(*map(np.concatenate, zip(*blocks, strict=True)))


def _run(net: "Net", view: View) -> States:
    notes = _layer(net, "embed", _layer(net, "read", view.notes))
    notes += _layer(net, "link", np.hstack([notes, notes[view.before], notes[view.after]]))
    steps = state = _layer(net, "pool", np.hstack([_chords(notes, view), view.steps]))
    for name in RECURRENT_LAYERS:
        state = lstm(state, *(net.arrays[f"{name}.{part}"] for part in ("weight", "state_weight", "bias")))
    context = np.hstack([state, steps])
    steps = _layer(net, "step_hidden", context)
    heard = _linear(net, "note_own", np.hstack([notes, view.notes]))
    heard += _linear(net, "note_start", context)[view.note_step]
    heard += _linear(net, "note_end", steps)[view.end_step]
    return States(steps, _layer(net, "note_hidden", np.maximum(heard, 0, out=heard)))


def _chords(notes: Matrix, view: View) -> Matrix:
    """For each step, the mean of its notes, its top note and its bottom note; zeros where none starts."""
    sizes = np.bincount(view.note_step, minlength=len(view.steps))
    struck = np.flatnonzero(sizes)
    sizes, stop = sizes[struck], np.cumsum(sizes)[struck]
    chords = np.zeros((len(view.steps), 3, notes.shape[1]), np.float32)
    chords[struck, 0] = np.add.reduceat(notes, stop - sizes) / sizes[:, None].astype(np.float32)
    chords[struck, 1], chords[struck, 2] = notes[stop - 1], notes[stop - sizes]
    return chords.reshape(len(chords), -1)


def _linear(net: "Net", name: str, inputs: Matrix) -> Matrix:
    outputs: Matrix = inputs @ net.arrays[f"{name}.weight"]
    outputs += net.arrays[f"{name}.bias"]
    return outputs


def _layer(net: "Net", name: str, inputs: Matrix) -> Matrix:
    outputs = _linear(net, name, inputs)
    return np.maximum(outputs, 0, out=outputs)
