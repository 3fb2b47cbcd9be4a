"""A net plays timidly where it is unsure, so its heads are scaled toward the spread of pianists' curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melodia.interpretation import Interpretation
from melodia.nets.heads import HEADS
from melodia.nets.net import Net
from melodia.takes import Piece, compare, summarise

USUAL_LOG_ARTICULATION = -0.5  # its gain works about this value, so that notes get no shorter on the whole


def with_spreads(
    net: Net, pieces: Sequence[Piece], wanted: dict[str, float], limits: tuple[float, float]
) -> Net:
    """The net with gains within `limits`, for wanted spreads of "rubato", "loudness" or "articulation"."""
    spread = summarise([compare(Interpretation(net).perform(piece.score), piece) for piece in pieces]).spread
    rubato, loudness, articulation = (
        np.clip(wanted[name] / spread[name], *limits) if name in wanted and spread[name] > 0 else 1
        for name in ("rubato", "loudness", "articulation")
    )
    arrays = dict(net.arrays)
    # Shifts are scaled with the stretch, to keep their balance.
    for head, gains in zip(HEADS, ([rubato, 1, 1], [loudness, articulation, rubato]), strict=True):
        arrays |= {
            name: arrays[name] * np.array(gains, np.float32) for name in (f"{head}.weight", f"{head}.bias")
        }
    arrays["note_out.bias"][1] -= (articulation - 1) * USUAL_LOG_ARTICULATION
    return replace(net, arrays=arrays)
