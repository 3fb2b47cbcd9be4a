"""The default performer's net in PyTorch, and its weights in the form that numpy plays."""

from typing import Any

import numpy as np
import torch

from melodia.nets.columns import Matrix
from melodia.nets.pianist.view import View
from melodia.nets.pianist.wiring import Tensor, hidden_layers
from melodia.table import Floats, Ints
from melodia.training.pianist.batches import PASSAGE_STEPS

WIDTHS = {  # of a teacher
    "read": 96,
    "embed": 64,
    "link": 64,
    "pool": 112,
    "lstm": 80,
    "step_hidden": 64,
    "note_own": 128,
    "note_start": 128,
    "note_end": 128,
    "note_hidden": 64,
}
DROPOUT, PASSAGE_DROPOUT = 0.08, 0.25
PASSAGE_NOISE = 0.18  # an offset on each input for a whole passage, in that input's standard deviations
PIECE_NOISE = 1.0  # whole-piece inputs would otherwise tell the net which piece it is, to learn by heart
OUTPUT_UNITS = {"step_out": (0.3, 1, 1), "note_out": (4, 0.5, 15)}  # typical sizes of a Prediction's values
ROW_MULTIPLE = 512  # the matrix library compiles code for each new shape
MASKS = 61  # drawing a dropout mask for every row would cost more than the layer


class Learner:
    """Each layer is made when it is first used, and so takes its size from the wiring."""

    def __init__(self, step_names: tuple[str, ...], breadth: float = 1.0) -> None:
        self.is_hindered = True  # by dropout and noise
        self._widths = {name: round(breadth * width) for name, width in WIDTHS.items()} | dict.fromkeys(
            OUTPUT_UNITS, 3
        )
        self.modules = torch.nn.ModuleDict()
        self._is_of_piece = torch.tensor([name.startswith("piece_") for name in step_names])

    def outputs(self, view: View) -> tuple[Tensor, Tensor]:
        """For each step and each note of a batch, the three values of a Prediction, the pedal's as logits."""
        notes, steps = (self.thinned(torch.from_numpy(each).float()) for each in (view.notes, view.steps))
        if self.is_hindered:
            passages = len(steps) // PASSAGE_STEPS
            noise = torch.randn(passages, notes.shape[1]) * notes.std(0) * PASSAGE_NOISE
            notes += self.pick(noise, view.note_step // PASSAGE_STEPS)
            sizes = torch.where(self._is_of_piece, PIECE_NOISE, steps.std(0) * PASSAGE_NOISE)
            steps += (torch.randn(passages, len(sizes)) * sizes).repeat_interleave(PASSAGE_STEPS, dim=0)
        with torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False)):
            hidden = hidden_layers(self, view._replace(notes=notes, steps=steps))
            of_steps, of_notes = (
                self.linear(head, each).float() * torch.tensor(units)
                for (head, units), each in zip(OUTPUT_UNITS.items(), hidden, strict=True)
            )
        return of_steps, of_notes

    def arrays(self) -> dict[str, Matrix]:
        """The weights, inputs first, with the heads in the units of a Prediction."""
        arrays: dict[str, Any] = {}
        for name in sorted(self._widths.keys() - {"lstm"}):
            units = np.array(OUTPUT_UNITS.get(name, 1))
            arrays[f"{name}.weight"] = self.modules[name].weight.detach().numpy().T * units
            arrays[f"{name}.bias"] = self.modules[name].bias.detach().numpy() * units
        weights = self.modules["lstm"].state_dict()

        def by_gate(name: str) -> Any:
            both = np.stack([weights[f"{name}_l0{way}"].numpy() for way in ("", "_reverse")])
            entering, forgetting, candidate, leaving = np.split(both, 4, axis=1)
            return np.moveaxis(
                np.concatenate([entering / 2, forgetting / 2, leaving / 2, candidate], axis=1), 1, -1
            )

        arrays["lstm.weight"], arrays["lstm.state_weight"] = by_gate("weight_ih"), by_gate("weight_hh")
        arrays["lstm.bias"] = by_gate("bias_ih") + by_gate("bias_hh")
        return {name: np.ascontiguousarray(each, np.float32) for name, each in arrays.items()}

    def linear(self, name: str, *inputs: Tensor) -> Tensor:
        joined = torch.cat([each.to(inputs[0].dtype) for each in inputs], dim=1)
        if name not in self.modules:
            self.modules[name] = torch.nn.Linear(joined.shape[1], self._widths[name])
            self.modules[name].weight.data *= 0.1 if name in OUTPUT_UNITS else 1
        padded = torch.nn.functional.pad(joined, (0, 0, 0, -len(joined) % ROW_MULTIPLE))
        return self.modules[name](padded)[: len(joined)]

    def rectified(self, values: Tensor) -> Tensor:
        return values.relu()

    def lstm(self, inputs: Tensor) -> Tensor:
        if "lstm" not in self.modules:
            width = self._widths["lstm"]
            made = self.modules["lstm"] = torch.nn.LSTM(
                inputs.shape[1], width, batch_first=True, bidirectional=True
            )
            for bias in (made.bias_ih_l0, made.bias_ih_l0_reverse):
                bias.data[width : 2 * width] = 1  # start out remembering
        return self.modules["lstm"](inputs.unflatten(0, (-1, PASSAGE_STEPS)))[0].flatten(0, 1)

    def pick(self, values: Tensor, rows: Ints) -> Tensor:
        return values.index_select(0, torch.from_numpy(rows))

    def weighted(self, values: Tensor, weights: Floats) -> Tensor:
        return values * torch.from_numpy(weights).to(values.dtype)[:, None]

    def sums(self, values: Tensor, first: Ints, stop: Ints) -> Tensor:
        group = torch.from_numpy(np.repeat(np.arange(len(first)), stop - first))
        return torch.zeros(len(first), values.shape[1]).index_add(0, group, values.float()).to(values.dtype)

    def thinned(self, values: Tensor, *, by_passage: bool = False) -> Tensor:
        if not self.is_hindered:
            return values

        def masks(count: int, share: float) -> Tensor:
            return (torch.rand(count, values.shape[1]) > share).to(values.dtype) / (1 - share)

        kept = masks(MASKS, DROPOUT).index_select(0, torch.randint(MASKS, (len(values),)))
        if by_passage:
            kept *= masks(len(values) // PASSAGE_STEPS, PASSAGE_DROPOUT).repeat_interleave(
                PASSAGE_STEPS, dim=0
            )
        return values * kept
