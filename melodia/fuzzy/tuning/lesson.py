"""Pieces and their takes laid end to end: the inputs of every rule, and the curves that rules should draw."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.errors import MelodiaError
from melodia.fuzzy.performer import OUTPUTS
from melodia.fuzzy.variables import INPUTS, Variables
from melodia.rules.evidence import LEAST_POINTS, Curve, played_curves
from melodia.rules.fitting import MOST_WITNESSES, POINTS_PER_WITNESS
from melodia.rules.pedal import pedalling
from melodia.runs import group_mean, run_starts
from melodia.table import Floats, Ints
from melodia.takes import Piece, targets
from melodia.takes.comparing import FLAT

SAMPLE_NOTES = 120_000  # of all pieces together, drawn chord by chord
# The share of each piece's mean that is set aside. Some of the articulation's stays, to fix the usual length.
CENTRING = {"rubato": 1.0, "timing": 1.0, "loudness": 1.0, "articulation": 0.85}
LONGEST_SHARE = 1.5  # keys held beyond this are finger pedalling, which no rule could place


class Rows(NamedTuple):
    """The steps of all pieces, or their sampled notes."""

    inputs: dict[str, Floats]
    piece: Ints


class Measure(NamedTuple):
    """One curve of all pieces. It is scaled so that a squared error of 1 is one witness's usual error."""

    played: Floats
    weight: Floats  # 0 where the takes do not tell
    piece: Ints
    centring: float

    def scaled(self, values: Floats) -> Floats:
        """Values in the curve's own unit, centred and weighted."""
        means = np.bincount(self.piece, values * self.weight) / (np.bincount(self.piece, self.weight) + 1e-12)
        return (values - self.centring * means[self.piece]) * self.weight


class _Study(NamedTuple):
    """What is kept of one piece."""

    curves: dict[str, Curve]
    sample: Ints  # rows of the score
    chord: Ints  # of each sampled note
    steps: dict[str, Floats]
    notes: dict[str, Floats]
    stretch: Floats
    shift_ms: Floats


class Lesson:
    """What the takes teach."""

    def __init__(self, pieces: Sequence[Piece], pedal: float, on_piece: Callable[[], None]) -> None:
        studies: list[_Study] = []
        for piece in pieces:
            studies.append(_study(piece, pedal, SAMPLE_NOTES // len(pieces)))
            on_piece()
        self._studies = studies
        self.steps, self.notes = _rows([s.steps for s in studies]), _rows([s.notes for s in studies])
        self._step_edges = np.flatnonzero(run_starts(self.steps.piece))[1:]
        self._chord = np.cumsum(run_starts(self.notes.piece, np.concatenate([s.chord for s in studies]))) - 1
        self.measures = {
            name: _measure([_played(study, name) for study in studies], centring)
            for name, centring in CENTRING.items()
        }
        if not any(measure.weight.any() for measure in self.measures.values()):
            raise MelodiaError("the takes are too short or too even to tune fuzzy rules to")
        # For each output, what the takes did in each of its rows.
        self.hints = {
            "timing": _measure([study.stretch for study in studies], 1),
            "onset": _measure([study.shift_ms for study in studies], 1),
            "loudness": self.measures["loudness"],
            "articulation": self.measures["articulation"],
        }

    def rows(self, output: str) -> Rows:
        """Where an output is worked out."""
        return self.steps if OUTPUTS[output].is_per_step else self.notes

    def movement(self, measure: str, output: str, values: Floats) -> Floats:
        """What an output's values do to a curve, scaled as that is."""
        values = values * OUTPUTS[output].per_unit
        if output == "timing":
            by_piece = zip(self._studies, np.split(values, self._step_edges), strict=True)
            values = np.concatenate([_stretched(study, measure, stretch) for study, stretch in by_piece])
        elif output == "onset":
            if measure != "timing":
                return np.zeros(len(self.measures[measure].played))
            values = (values - group_mean(self._chord, values, len(values))[self._chord]) / 1000
        return self.measures[measure].scaled(values)


def _study(piece: Piece, pedal: float, most_notes: int) -> _Study:
    attributes, played = Attributes(piece.score), targets(piece)
    variables, timeline = Variables(attributes, pedalling(attributes, pedal)), attributes.timeline
    is_drawn = np.random.default_rng(0).random(timeline.step_count) < most_notes / len(timeline.main)
    is_drawn[timeline.first[0]] = True
    sample = timeline.main_rows[is_drawn[timeline.first]]
    curves = played_curves(piece)
    curves["articulation"] = Curve(np.minimum(np.exp(played.log_articulation), LONGEST_SHARE) - 1, {})
    return _Study(
        curves,
        sample,
        attributes.step[sample],
        {name: variables.per_step(name).astype(np.float32) for name in INPUTS},
        {name: variables.per_note(name)[sample] for name in INPUTS},
        played.log_stretch,
        played.shift_ms[sample],
    )


def _rows(by_piece: list[dict[str, Floats]]) -> Rows:
    piece = _numbered(inputs["pitch"] for inputs in by_piece)
    return Rows({name: np.concatenate([inputs.pop(name) for inputs in by_piece]) for name in INPUTS}, piece)


def _numbered(columns: Iterable[Floats]) -> Ints:
    sizes = [len(column) for column in columns]
    return np.repeat(np.arange(len(sizes)), sizes)


def _played(study: _Study, name: str) -> Floats:
    """A piece without beats has no curves of time."""
    if name not in study.curves:
        return np.full(0 if name == "rubato" else len(study.sample), np.nan)
    played = study.curves[name].played
    return played if name == "rubato" else played[study.sample]


def _stretched(study: _Study, name: str, stretch: Floats) -> Floats:
    if name not in study.curves:
        return np.zeros(len(_played(study, name)))
    moved = study.curves[name].responses["stretch"](stretch)
    return moved if name == "rubato" else moved[study.sample]


def _measure(by_piece: list[Floats], centring: float) -> Measure:
    weights = []
    for played in by_piece:
        is_known = np.isfinite(played)
        points = int(is_known.sum())
        tells = points >= LEAST_POINTS and played[is_known].std() >= FLAT
        witnesses = min(points / POINTS_PER_WITNESS, MOST_WITNESSES)
        weights.append(is_known * (np.sqrt(witnesses / points) / played[is_known].std() if tells else 0.0))
    measure = Measure(
        np.nan_to_num(np.concatenate(by_piece)), np.concatenate(weights), _numbered(by_piece), centring
    )
    return measure._replace(played=measure.scaled(measure.played))
