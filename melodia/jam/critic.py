"""The critic: it learns by temporal differences what a line will earn, and by two keys what is liked."""

import numpy as np

from melodia.jam.harmony import NO_CHORD, degree_of, is_chord_tone
from melodia.jam.rewards import Unfolding
from melodia.jam.solo import TICKS_PER_BEAT
from melodia.table import Bools, Floats

DISCOUNT = 0.6  # γ, for each note
TRACE_DECAY = 0.7  # λ
TRACE_NOTES = 8  # by when a trace has faded to a thousandth
KEPT_EVIDENCE = 0.98  # for each batch of lines, so that it follows a change of chords or of player
RIDGE = 0.3
TASTE_STEP = 0.06
MAX_TASTE = 0.25
TRAITS = (
    "quick",
    "long",
    "off_beat",
    "step",
    "leap",
    "repeat",
    "rising",
    "high",
    "chord_tone",
    "in_scale",
    "echo",
)


def situations(lines: Unfolding, events: dict[str, Bools]) -> Floats:
    """What the critic sees at each note: what has just happened, and signs of what may come."""
    notes = lines.notes
    place_in_beat = notes.tick % TICKS_PER_BEAT
    is_tone = is_chord_tone(notes.pitch, notes.chord)
    could_lead_in = ~is_tone & (
        is_chord_tone(notes.pitch + 1, notes.chord) | is_chord_tone(notes.pitch - 1, notes.chord)
    )
    is_late = place_in_beat >= TICKS_PER_BEAT // 2
    degree = np.where(notes.chord == NO_CHORD, -1, degree_of(notes.pitch, notes.chord))
    columns = [
        np.ones(len(notes)),
        *events.values(),
        *(degree == step for step in range(12)),
        *(lines.notes_left == left for left in range(3)),
        lines.place == 0,
        place_in_beat == 0,
        is_tone,
        could_lead_in,
        could_lead_in & is_late,
        is_late & (notes.beat == notes.beat.max()),
        lines.move == 0,
        abs(lines.move) > 2,
    ]
    return np.array(columns, np.float64).T


def traits(lines: Unfolding, events: dict[str, Bools]) -> Floats:
    """For each line, how much more than its rivals it has of each of TRAITS, in standard deviations."""
    notes, step = lines.notes, abs(lines.move)
    columns = [
        -np.log1p(lines.gap_ticks),
        notes.held_ticks >= TICKS_PER_BEAT,
        notes.tick % TICKS_PER_BEAT > 0,
        (step == 1) | (step == 2),
        step > 4,
        step == 0,
        lines.move > 0,
        notes.pitch / 12,
        is_chord_tone(notes.pitch, notes.chord),
        events["scale_note"],
        events["echo"],
    ]
    means = lines.mean(np.array(columns, np.float64).T)
    return np.asarray((means - means.mean(axis=0)) / (means.std(axis=0) + 0.02))


class Critic:
    """A linear value function, learned by least-squares TD(λ), which needs no learning rate."""

    def __init__(self, taste: Floats) -> None:
        self.taste = taste  # what a standard deviation of each of TRAITS is worth
        self._weights: Floats | None = None
        self._evidence: Floats | float = 0.0
        self._returns: Floats | float = 0.0

    def learn(self, lines: Unfolding, seen: Floats, reward: Floats) -> None:
        """Bring V(now) nearer to r + γ V(next), along eligibility traces."""
        following = np.roll(seen, -1, axis=0) * (lines.notes_left > 0)[:, None]
        traces = seen.copy()
        for age in range(1, TRACE_NOTES):
            traces[age:] += (
                seen[:-age] * ((DISCOUNT * TRACE_DECAY) ** age * (lines.place[age:] >= age))[:, None]
            )
        self._evidence = KEPT_EVIDENCE * self._evidence + traces.T @ (seen - DISCOUNT * following)
        self._returns = KEPT_EVIDENCE * self._returns + traces.T @ reward
        steadied = self._evidence + RIDGE * np.eye(seen.shape[1])
        self._weights = np.asarray(np.linalg.solve(steadied, self._returns), np.float64)

    def values(self, seen: Floats) -> Floats:
        """The discounted reward that it expects from each note onward."""
        return np.zeros(len(seen)) if self._weights is None else seen @ self._weights

    def scores(self, lines: Unfolding, seen: Floats, line_traits: Floats) -> Floats:
        """Each line's expected reward for a note, and what the player's taste adds."""
        return (1 - DISCOUNT) * lines.mean(self.values(seen)) + line_traits @ self.taste

    def refine(self, answer_traits: Floats, is_good: bool) -> None:
        """Lean towards, or away from, whatever set an answer apart from its rivals."""
        direction = answer_traits / max(float(np.linalg.norm(answer_traits)), 1e-9)
        self.taste = np.clip(
            self.taste + (TASTE_STEP if is_good else -TASTE_STEP) * direction, -MAX_TASTE, MAX_TASTE
        )
