"""Why the notes of some bars are played as they are: which rules acted, and by how much."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.interpretation import Interpretation
from melodia.notes import Mark
from melodia.pedalling import DOWN_FROM, is_pedal_down
from melodia.performance import PlayedPedal
from melodia.score import Score
from melodia.table import Floats, Ints
from melodia.views.bars import Bars

MAX_NOTES = 10_000
NEGLIGIBLE = 1e-6
ROLES = ("grace note", "ornament", "melody", "bass", "accompaniment")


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
    name: str  # spelled to suit the key; middle C is C4
    part: int  # from 1
    role: str  # one of ROLES
    velocity: int
    level_db: Change
    articulation_percent: Change  # added to its length
    shift_ms: Change  # negative is early


class Moment(NamedTuple):
    """One onset, or the start of a rest, and the time until the next."""

    bar: int
    beat: float  # from 1, in the metre's lower number
    onset_s: float
    written_ms: float  # at the chosen tempo
    played_ms: float
    pedal: str  # up, hold, or change if it goes down before the next moment
    timing_percent: Change  # added to the written time
    notes: list[ExplainedNote]  # from the top down


class Explanation(NamedTuple):
    """The moments that start in some bars."""

    bars: Bars
    has_rules: bool  # without them, as with a net, the performer is a single cause
    moments: list[Moment]


class _Played(NamedTuple):
    """Stands in for a performer that has played already."""

    played: Deviations

    def deviations(self, attributes: Attributes, seed: int = 0) -> Deviations:
        return self.played


def explain_bars(score: Score, interpretation: Interpretation, bars: str | None = None) -> Explanation:
    """Explain bars such as "3" or "5-8", or else the first with a note. Repeats are counted."""
    if not score.notes.is_main.any():
        raise MelodiaError("has no pitched notes to explain")
    attributes = interpretation.analyse(score)
    score, positions = attributes.score, attributes.score.positions_quarters
    bar = score.bar_at(positions[:-1] + 1e-7).astype(np.int64)
    chosen = Bars.of(score).choose(f"{bar[0]}-{max(bar[0], 1)}" if bars is None else bars)
    is_chosen = (bar >= chosen.first) & (bar <= chosen.last)
    steps, rows = np.flatnonzero(is_chosen), np.flatnonzero(is_chosen[attributes.step])[::-1]
    if len(rows) > MAX_NOTES:
        raise MelodiaError(f"more notes in {chosen} than the limit of {MAX_NOTES:,}; choose fewer bars")

    has_rules = hasattr(interpretation.performer, "shares")
    if not has_rules:  # or a net would run again, for its one share
        played = interpretation.performer.deviations(attributes, interpretation.seed)
        interpretation = replace(interpretation, performer=_Played(played))
    deviations = interpretation.deviations(attributes)
    performance = interpretation.render(attributes, deviations)
    timing, *of_notes = _changes(interpretation, attributes, steps, rows)

    velocity, position_s = performance.notes.velocity, performance.time_map.to_seconds(positions)
    roles = np.select(
        [score.notes.has(Mark.GRACE), ~score.notes.is_main, attributes.is_melody, attributes.is_bass],
        range(4),
        4,
    )
    notes: dict[int, list[ExplainedNote]] = {step: [] for step in steps.tolist()}
    for row, *changes in zip(rows.tolist(), *of_notes, strict=True):
        step, pitch, part = attributes.step[row], int(score.notes.pitch[row]), int(score.notes.part[row]) + 1
        name = _spelled(pitch, int(attributes.harmony.tonic[step]), bool(attributes.harmony.is_minor[step]))
        notes[step].append(ExplainedNote(pitch, name, part, ROLES[roles[row]], int(velocity[row]), *changes))
    pedal = _pedal_words(performance.pedal, position_s)
    beats = 1 + attributes.metre.bar_offset_quarters * attributes.metre.beat_unit / 4
    moments = [
        Moment(
            int(bar[step]),
            round(float(beats[step]), 3),
            float(position_s[step]),
            float(1000 * attributes.timeline.step_s[step]),
            float(1000 * (position_s[step + 1] - position_s[step])),
            pedal[step],
            change,
            notes[step],
        )
        for step, change in zip(steps.tolist(), timing, strict=True)
    ]
    return Explanation(chosen, has_rules, moments)


def _pedal_words(pedal: PlayedPedal, position_s: Floats) -> list[str]:
    """What the foot does in each step, whether the score or the performer asked for it."""
    is_press = np.diff((pedal.value >= DOWN_FROM).astype(np.int64), prepend=0) > 0
    has_press = np.diff(np.searchsorted(pedal.time_s[is_press], position_s - NEGLIGIBLE)) > 0
    is_down = is_pedal_down(pedal, (position_s[:-1] + position_s[1:]) / 2)
    return list(np.select([has_press, is_down], ["change", "hold"], "up").tolist())


def _changes(
    interpretation: Interpretation, attributes: Attributes, steps: Ints, rows: Ints
) -> list[list[Change]]:
    """The timing of the steps, and the level, articulation and shift of the rows."""
    columns: list[list[list[Cause]]] = [[[] for _ in places] for places in (steps, rows, rows, rows)]
    for name, own, detail in interpretation.each_share(attributes):
        amounts = (
            100 * own.stretch[steps],
            own.level_db[rows],
            100 * own.articulation[rows],
            own.shift_ms[rows],
        )
        for column, amount in zip(columns, amounts, strict=True):
            for place in np.flatnonzero(np.abs(amount) > NEGLIGIBLE).tolist():
                column[place].append(Cause(name, detail, float(amount[place])))
    return [[_summed(causes) for causes in column] for column in columns]


def _summed(causes: list[Cause]) -> Change:
    return Change(
        sum((each.amount for each in causes), 0.0), sorted(causes, key=lambda each: -abs(each.amount))
    )


def _spelled(pitch: int, tonic: int, is_minor: bool) -> str:
    """The name that lies near the key on the line of fifths: D#5 in A minor, Eb5 in C minor."""
    sharps = (7 * (tonic + 3 * is_minor) + 5) % 12 - 5
    flattest = sharps - (2 if is_minor else 4)  # in fifths above C
    accidentals, letter = divmod((7 * pitch - flattest) % 12 + flattest + 1, 7)
    return f"{'FCGDAEB'[letter]}{'#' * accidentals}{'b' * -accidentals}{(pitch - accidentals) // 12 - 1}"
