"""The coarse stage of alignment: which passages of the score a take plays, and in what order.

Blocks of notes are compared by the keys they use. Counting in notes, not seconds, makes tempo irrelevant.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.table import Ints

HOP_NOTES = 3
HOPS_PER_BLOCK = 4
# Longer music gets larger blocks, so that time and memory stay near linear. But they widen the next stage's
# search, so the longest may have more cells.
MAX_CELLS, MAX_CELLS_PER_NOTE = 16_000_000, 256
# The cost of advancing 0, 1, 2 ... hops in the score during one block; a wholly wrong block costs 1.
ADVANCE_COSTS = np.array([0.25, 0.2, 0.12, 0.04, 0, 0.04, 0.12, 0.2, 0.3, 0.4], np.float32)
SKIP_COST = 2.5
RETURN_COST = 3.5
LATE_START_COST_PER_BLOCK = 0.1  # up to SKIP_COST, which a take of a few bars could never earn back
LATENESS_COST = 1e-3  # of two identical passages, the first is taken


class Route(NamedTuple):
    """The score's notes in the order played, with a margin around each passage."""

    rows: Ints  # score notes
    passage: Ints  # for each of `rows`: counts the jumps before it
    place: Ints  # for each played note: roughly where in `rows` it lies
    block_notes: int  # how rough that is


def find_route(written_pitch: Ints, played_pitch: Ints) -> Route:
    """Follow a take through a score. Both are pitches in time order."""
    cells = len(written_pitch) * len(played_pitch) / HOPS_PER_BLOCK
    most_cells = max(MAX_CELLS, MAX_CELLS_PER_NOTE * len(played_pitch))
    hop = max(HOP_NOTES, int(np.ceil(np.sqrt(cells / most_cells))))
    block = hop * HOPS_PER_BLOCK
    starts = hop * _best_path(_keys_used(written_pitch, block, hop), _keys_used(played_pitch, block, block))
    advance = np.diff(starts)
    passages = np.split(starts, np.flatnonzero((advance < 0) | (advance >= hop * len(ADVANCE_COSTS))) + 1)
    rows: list[Ints] = []
    places, length = [], 0
    for passage in passages:
        first, stop = max(passage[0] - 3 * block, 0), min(passage[-1] + 4 * block, len(written_pitch))
        rows.append(np.arange(first, stop))
        places.append(passage - first + length + block // 2)
        length += stop - first
    place = np.repeat(np.concatenate(places), block)[: len(played_pitch)]
    numbers = np.repeat(np.arange(len(rows)), [len(part) for part in rows])
    return Route(np.concatenate(rows), numbers, np.minimum(place, length - 1), block)


def _keys_used(pitch: Ints, block: int, hop: int) -> NDArray[np.float32]:
    """A unit vector over the keys for the block of notes at each hop."""
    hops, reach = -(-len(pitch) // hop), block // hop
    counts = np.zeros((hops + reach, 128), np.float32)
    np.add.at(counts, (np.arange(len(pitch)) // hop, pitch), 1)
    blocks = np.sum([counts[offset : offset + hops] for offset in range(reach)], axis=0)
    return np.asarray(np.sqrt(blocks / blocks.sum(axis=1, keepdims=True)), np.float32)


def _best_path(written: NDArray[np.float32], played: NDArray[np.float32]) -> Ints:
    """For each played block, the hop at which it starts in the score."""
    size, reach = len(written), len(ADVANCE_COSTS) - 1
    totals = played @ written.T
    np.subtract(np.linspace(1, 1 + LATENESS_COST, size, dtype=np.float32), totals, out=totals)
    totals[0, HOPS_PER_BLOCK:] += min(LATE_START_COST_PER_BLOCK * len(played), SKIP_COST)
    padded = np.full(size + reach, np.inf, np.float32)
    behind = np.lib.stride_tricks.sliding_window_view(padded, size)[::-1]
    for row in range(1, len(played)):
        padded[reach:] = before = totals[row - 1] - totals[row - 1].min()
        jumped = np.minimum(np.minimum.accumulate(before) + SKIP_COST, RETURN_COST)
        totals[row] += np.minimum((behind + ADVANCE_COSTS[:, None]).min(axis=0), jumped)
    path = [int(totals[-1].argmin())]
    for before in totals[-2::-1]:
        here = path[-1]
        arrival = np.where(np.arange(size) <= here, SKIP_COST, RETURN_COST)
        arrival[max(here - reach, 0) : here + 1] = ADVANCE_COSTS[: here + 1][::-1]
        path.append(int((before + arrival).argmin()))
    return np.array(path[::-1])
