"""The live variable-order memory: what the player did next, counted in contexts of many lengths."""

import numpy as np

from melodia.jam.harmony import degree_of, quality_of
from melodia.jam.moments import MOVES, PAST_GAPS, Moments, Singles
from melodia.jam.solo import TICKS_PER_BEAT
from melodia.table import Ints

_PAST_MOVES = 8
# move1 is the latest move, and gap1 the wait for the note being chosen.
_FACTS = (
    *(f"move{age}" for age in range(_PAST_MOVES, 0, -1)),
    *(f"gap{age}" for age in range(PAST_GAPS, 0, -1)),
    *("pitch", "pitch_class", "chord", "degree", "quality", "place_in_beat"),
)


def _latest(fact: str, count: int) -> tuple[str, ...]:
    return tuple(f"{fact}{age}" for age in range(1, count + 1))


_MOVE_CONTEXTS = (
    *(("pitch", *_latest("move", count)) for count in (0, 1, 2, 3, 5, 8)),
    *(_latest("move", count) for count in (1, 2, 3, 4, 6)),
    ("pitch_class", "chord"),
    ("pitch_class", "chord", "move1"),
    ("degree", "quality", "move1"),
    ("pitch", "move1", "gap1"),
    ("move1", "move2", "gap1", "gap2"),
)
_GAP_CONTEXTS = tuple(("place_in_beat", *_latest("gap", count)) for count in (0, 1, 2, 5))
MOVE_CONTEXTS, GAP_CONTEXTS = len(_MOVE_CONTEXTS), len(_GAP_CONTEXTS)
OUTCOMES = len(MOVES)  # moves, or gaps from one tick up

# A context's key is a random linear hash of its facts; with 62 bits, collisions can be ignored.
_IS_USED = np.array([[fact in context for context in _MOVE_CONTEXTS + _GAP_CONTEXTS] for fact in _FACTS])
_RANDOM = np.random.default_rng(0).integers(2**62, size=(len(_FACTS) + 1, MOVE_CONTEXTS + GAP_CONTEXTS))
_MULTIPLIERS, _SALTS = _RANDOM[1:] * _IS_USED, _RANDOM[0]


def context_keys(moments: Moments) -> Ints:
    """(rows, contexts): the contexts for the move, then those for the gap after it."""
    past, last, chord = moments.past_pitch, moments.last_pitch, moments.chord
    moves = past[:, -_PAST_MOVES:] - past[:, -_PAST_MOVES - 1 : -1]
    others = [
        last,
        last % 12,
        chord,
        degree_of(last, chord),
        quality_of(chord),
        moments.tick % TICKS_PER_BEAT,
    ]
    facts = np.concatenate([moves, moments.gap_ticks, np.array(others).T], axis=1)
    return np.asarray(facts @ _MULTIPLIERS + _SALTS)


class ContextMemory:
    """Counts of the moves and gaps that followed each context. Look-ups do not slow as it fills."""

    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._counts = np.zeros((1024, OUTCOMES), np.uint16)  # row 0 stays empty, for contexts never met
        self._awaiting_gap = np.zeros((0, GAP_CONTEXTS), np.int64)

    def recall(self, keys: Ints) -> Singles:
        """(rows, contexts, outcomes): how often each outcome followed."""
        rows = [self._rows.get(key, 0) for key in keys.ravel().tolist()]
        return self._counts[rows].reshape(*keys.shape, OUTCOMES).astype(np.float32)

    def learn(self, moments: Moments, pitch: Ints) -> None:
        """Count the next notes of the line, given the moments before them."""
        self._count(self._enter(context_keys(moments)), moments.move_to(pitch), moments.gap_ticks[:, -1])

    def follow(self, moments: Moments, pitch: Ints) -> Singles:
        """Learn note by note, and return what `recall` gave just before each."""
        rows, moves, gaps = (
            self._enter(context_keys(moments)),
            moments.move_to(pitch),
            moments.gap_ticks[:, -1],
        )
        recalled = np.empty((*rows.shape, OUTCOMES), np.float32)
        for note in range(len(rows)):
            recalled[note] = self._counts[rows[note]]
            self._count(rows[note : note + 1], moves[note : note + 1], gaps[note : note + 1])
        return recalled

    def _enter(self, keys: Ints) -> Ints:
        """The contexts' rows of counts, which are made where they are new."""
        known = self._rows
        rows = [known.setdefault(key, len(known) + 1) for key in keys.ravel().tolist()]
        if len(known) >= len(self._counts):
            grown = np.zeros((4 * len(known), OUTCOMES), np.uint16)
            grown[: len(self._counts)] = self._counts
            self._counts = grown
        return np.array(rows).reshape(keys.shape)

    def _count(self, rows: Ints, moves: Ints, gap_ticks: Ints) -> None:
        once = np.uint16(1)
        np.add.at(self._counts, (rows[:, :MOVE_CONTEXTS], moves[:, None]), once)
        # The gap after a note is known only when the next one comes.
        before = np.concatenate([self._awaiting_gap, rows[:, MOVE_CONTEXTS:]])
        gaps = gap_ticks[len(rows) + 1 - len(before) :, None]
        np.add.at(self._counts, (before[:-1], np.minimum(gaps, OUTCOMES) - 1), once)
        self._awaiting_gap = before[-1:]
