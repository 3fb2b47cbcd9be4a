"""Why the notes of one bar are played as they are: which rules acted, and by how much."""

from typing import NamedTuple

import numpy as np

from melodia.deviations import Deviations, Pedalling
from melodia.errors import MelodiaError
from melodia.interpretation import Interpretation
from melodia.notes import Mark
from melodia.performers import Share
from melodia.score import Score

NEGLIGIBLE = 1e-6


class Cause(NamedTuple):
    """What one rule adds to one dimension."""

    name: str
    detail: str  # a fuzzy rule's sentence, or empty
    amount: float


class Change(NamedTuple):
    """How far one dimension is from the score. The causes add up to the total, and the largest is first."""

    total: float
    causes: list[Cause]


class ExplainedNote(NamedTuple):
    """One key stroke."""

    pitch: int
    part: int  # from 1
    role: str  # melody, bass, accompaniment, grace note or ornament
    velocity: int
    level_db: Change
    articulation_percent: Change  # added to its length
    shift_ms: Change  # negative is early


class Moment(NamedTuple):
    """One onset, or the start of a rest, and the time until the next."""

    beat: float  # from 1, in the metre's lower number
    onset_s: float
    written_ms: float  # at the chosen tempo
    played_ms: float
    pedal: str  # up, hold or change, as the performer adds it
    timing_percent: Change  # added to the written time
    notes: list[ExplainedNote]


def explain_bar(score: Score, interpretation: Interpretation, bar: int) -> list[Moment]:
    """The moments that start in a bar. Bars count as played, from 1; an upbeat is bar 0."""
    if not score.notes.is_main.any():
        raise MelodiaError("the score has no notes to explain")
    attributes = interpretation.analyse(score)
    score, positions = attributes.score, attributes.score.positions_quarters
    first, last = int(score.upbeat_quarters == 0), int(score.bar_at(positions[-1] - 1e-6))
    if not first <= bar <= last:
        raise MelodiaError(f"there is no bar {bar}: with repeats played out, the bars are {first} to {last}")
    steps = np.flatnonzero(score.bar_at(positions[:-1] + 1e-7).astype(np.int64) == bar)
    rows = np.flatnonzero(score.bar_at(positions[attributes.step] + 1e-7).astype(np.int64) == bar)

    def in_bar(whole: Deviations) -> Deviations:
        shift_ms, level_db, articulation = whole.shift_ms, whole.level_db, whole.articulation
        return Deviations(
            whole.stretch[steps], whole.pedal[steps], shift_ms[rows], level_db[rows], articulation[rows]
        )

    deviations = interpretation.deviations(attributes)
    performance = interpretation.render(attributes, deviations)
    shares = [
        each._replace(deviations=in_bar(each.deviations)) for each in interpretation.each_share(attributes)
    ]
    velocity, position_s = performance.notes.velocity, performance.time_map.to_seconds(positions)
    roles = np.select(
        [score.notes.has(Mark.GRACE), ~score.notes.is_main, attributes.is_melody, attributes.is_bass],
        [0, 1, 2, 3],
        4,
    )
    notes: dict[int, list[ExplainedNote]] = {step: [] for step in steps.tolist()}
    for place, row in reversed(list(enumerate(rows.tolist()))):  # from the top down
        notes[attributes.step[row]].append(
            ExplainedNote(
                int(score.notes.pitch[row]),
                int(score.notes.part[row]) + 1,
                ("grace note", "ornament", "melody", "bass", "accompaniment")[roles[row]],
                int(velocity[row]),
                _change(shares, "level_db", place),
                _change(shares, "articulation", place, 100),
                _change(shares, "shift_ms", place),
            )
        )
    beats = 1 + attributes.metre.bar_offset_quarters * attributes.metre.beat_unit / 4
    return [
        Moment(
            round(float(beats[step]), 3),
            float(position_s[step]),
            float(1000 * attributes.timeline.step_s[step]),
            float(1000 * (position_s[step + 1] - position_s[step])),
            Pedalling(deviations.pedal[step]).name.lower(),
            _change(shares, "stretch", place, 100),
            notes[step],
        )
        for place, step in enumerate(steps.tolist())
    ]


def _change(shares: list[Share], column: str, place: int, scale: float = 1) -> Change:
    causes = [
        Cause(share.name, share.detail, scale * float(getattr(share.deviations, column)[place]))
        for share in shares
    ]
    acting = [cause for cause in causes if abs(cause.amount) > NEGLIGIBLE]
    return Change(sum((cause.amount for cause in acting), 0.0), sorted(acting, key=lambda c: -abs(c.amount)))
