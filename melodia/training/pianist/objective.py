"""What the default performer is trained to get right: the curves on which pianists are compared."""

from collections.abc import Sequence

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from melodia.level import VELOCITY_PER_DB
from melodia.nets.pianist.wiring import Tensor
from melodia.takes.comparing import LEAST_BEAT_S, MAX_RUBATO, MAX_TIMING_S
from melodia.training.pianist.batches import PASSAGE_STEPS, PASSAGES, Batch, Columns

CORRELATION_SHARE = 0.7  # the rest is squared error, which keeps the outputs in their units
DETAIL_WEIGHT = 0.3  # of single steps and notes, which the beat curves alone would let stumble
STRETCH_UNIT, SHIFT_UNIT_MS = 0.2, 12.0
TEACHING_UNITS = ((0.12, 2.5, 2.5), (2.5, 0.4, 12))  # errors in a Prediction's values that matter equally
DRIFT_STEPS = 4


def distance_from_takes(of_steps: Tensor, of_notes: Tensor, batch: Batch) -> Tensor:
    """How far the outputs are from the takes, in units of each piece's own variation."""
    passages, steps, notes, beats = map(_tensors, batch[1:])
    log_stretch, pedal_down, pedal_change = of_steps.T
    level_db, log_articulation, shift_ms = of_notes.T
    step = torch.from_numpy(batch.view.note_step)
    shift_ms = shift_ms - _means(shift_ms, torch.ones_like(shift_ms), step, len(log_stretch))[step]

    # Play each passage, to measure it as a take is measured.
    length_s = steps["length_s"] * log_stretch.clamp(-1.5, 1.5).exp()
    onset_s = length_s.view(-1, PASSAGE_STEPS).cumsum(1).flatten() - length_s
    beat_s = torch.cat(
        [onset_s[beats["step"]] + length_s[beats["step"]] * beats["into_step"], torch.zeros(2)]
    )
    beat_length_s, beat = beat_s.diff(), notes["beat"]
    rubato = beat_length_s[:-1].clamp(min=LEAST_BEAT_S).log() - beats["trend"]
    timing_s = onset_s[step] + shift_ms / 1000 - beat_s[beat] - beat_length_s[beat] * notes["into_beat"]

    curves = {
        "rubato": (_limited(rubato, MAX_RUBATO), beats["rubato"], beats),
        "loudness": (level_db * VELOCITY_PER_DB, notes["level_db"] * VELOCITY_PER_DB, notes),
        "articulation": (log_articulation, notes["log_articulation"], notes),
        "timing": (_limited(timing_s, MAX_TIMING_S), notes["timing_s"], notes),
    }
    losses = []
    for name, (played, wanted, rows) in curves.items():
        unit = passages[name].nan_to_num(1).clamp(min=1e-3)[rows["passage"]]
        losses.append(_curve_loss(played / unit, wanted / unit, rows["passage"]))
    for weight, measure, played, wanted, rows in (
        (
            DETAIL_WEIGHT,
            smooth_l1_loss,
            log_stretch / STRETCH_UNIT,
            steps["log_stretch"] / STRETCH_UNIT,
            steps,
        ),
        (DETAIL_WEIGHT, smooth_l1_loss, shift_ms / SHIFT_UNIT_MS, notes["shift_ms"] / SHIFT_UNIT_MS, notes),
        (1, binary_cross_entropy_with_logits, pedal_down, steps["pedal_down"], steps),
        (1, binary_cross_entropy_with_logits, pedal_change, steps["pedal_change"], steps),
    ):
        errors = measure(played, wanted.nan_to_num(), reduction="none")
        losses.append(weight * _means(errors, wanted.isfinite().float(), rows["passage"]))
    return (torch.stack(losses).sum(0) * passages["reliability"]).mean()


def distance_from_teachers(outputs: Sequence[Tensor], taught: Sequence[Sequence[Tensor]]) -> Tensor:
    """The squared error from the teachers' mean, with the stretch judged over several steps too."""
    steps, notes = (
        (own - torch.stack(theirs).mean(0)) / torch.tensor(units)
        for own, theirs, units in zip(outputs, zip(*taught, strict=True), TEACHING_UNITS, strict=True)
    )
    drift = steps[:, 0].view(-1, DRIFT_STEPS).mean(1)
    return steps.square().mean(0).sum() + notes.square().mean(0).sum() + 2 * drift.square().mean()


def _curve_loss(played: Tensor, wanted: Tensor, passage: Tensor) -> Tensor:
    """For each passage, a blend of squared error and lack of correlation."""
    is_known, wanted = wanted.isfinite().float(), wanted.nan_to_num()

    def mean(values: Tensor) -> Tensor:
        return _means(values, is_known, passage)

    ours, theirs = played - mean(played)[passage], wanted - mean(wanted)[passage]
    correlation = mean(ours * theirs) / ((mean(ours**2) + 0.01) * (mean(theirs**2) + 0.01)).sqrt()
    return (1 - CORRELATION_SHARE) * mean((played - wanted) ** 2) + CORRELATION_SHARE * (1 - correlation)


def _means(values: Tensor, is_known: Tensor, group: Tensor, count: int = PASSAGES) -> Tensor:
    totals, sizes = (torch.zeros(count).index_add(0, group, each) for each in (values * is_known, is_known))
    return totals / sizes.clamp(min=1)


def _limited(values: Tensor, limit: float) -> Tensor:
    """Clipped as the takes' curves are, but with a little slope left to learn from."""
    return 0.9 * values.clamp(-limit, limit) + 0.1 * values.clamp(-4 * limit, 4 * limit)


def _tensors(columns: Columns) -> dict[str, Tensor]:
    tensors = {name: torch.from_numpy(column) for name, column in columns.items()}
    return {name: each.float() if each.is_floating_point() else each for name, each in tensors.items()}
