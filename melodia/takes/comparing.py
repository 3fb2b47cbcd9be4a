"""How close a performance comes to pianists' takes of the same score."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from melodia.pedalling import is_pedal_down
from melodia.performance import Performance
from melodia.runs import distinct
from melodia.score import Score
from melodia.table import Floats
from melodia.takes.alignment import Alignment, align
from melodia.takes.clock import TREND_REACH_BEATS, beat_grid, log_articulation, read_clock
from melodia.takes.piece import Piece
from melodia.takes.series import running_median

CURVES = ("rubato", "loudness", "articulation", "timing")
MEASURES = (*CURVES, "pedal")
LEAST_BEAT_S = 0.05
MAX_RUBATO = 0.7
MAX_TIMING_S = 0.06
FLAT = 2e-3  # a curve that varies less than this is rounding noise


class Comparison(NamedTuple):
    """Figures by measure. Those that need two takes, or variation in them, are NaN without."""

    agreement: dict[str, float]  # with the takes: correlation for CURVES, share of agreement for the pedal
    pianists: dict[str, float]  # the same between one take and another
    spread: dict[str, float]  # for CURVES: the performance's variation over the takes'
    found: float  # share of the score's main notes that the performance plays

    @property
    def mean_r(self) -> float:
        """The mean of the four correlations."""
        return _mean([self.agreement[name] for name in CURVES])

    @property
    def likeness(self) -> float:
        """`mean_r` as a share of the same between two takes: 1 is as close as another pianist."""
        return _ratio(self.mean_r, _mean([self.pianists[name] for name in CURVES]))

    def as_dict(self) -> dict[str, float]:
        """Every figure under a name of its own."""
        return {
            "found": self.found,
            **self.agreement,
            **{f"pianists_{name}": value for name, value in self.pianists.items()},
            **{f"spread_{name}": value for name, value in self.spread.items()},
            "mean_r": self.mean_r,
            "likeness": self.likeness,
        }


class Jury(NamedTuple):
    """What is needed of a piece's takes, whatever the performance."""

    beats: Floats
    curves: list[dict[str, Floats]]
    agreement: dict[str, float]
    variation: dict[str, float]


_juries: WeakKeyDictionary[Piece, Jury] = WeakKeyDictionary()


def compare(performance: Performance, piece: Piece, name: str = "the performance") -> Comparison:
    """Compare a performance with a piece's takes. A rendering of `piece.score` needs no aligning."""
    score = piece.score
    if _has_rows_of(performance.score, score):
        alignment = Alignment(np.arange(len(score.notes)), 1.0)
    else:
        alignment = align(score, performance, name)
    if piece not in _juries:
        _juries[piece] = convene(piece)
    jury = _juries[piece]
    ours = _curves(score, performance, alignment, jury.beats)
    return Comparison(
        {key: _mean([_agree(key, ours, theirs) for theirs in jury.curves]) for key in MEASURES},
        dict(jury.agreement),
        {key: _ratio(_variation(ours[key]), jury.variation[key]) for key in CURVES},
        float(alignment.is_matched[score.notes.is_main].mean()),
    )


def summarise(comparisons: Sequence[Comparison]) -> Comparison:
    """The figures over several pieces: means, and the median for spreads."""
    return Comparison(
        {name: _mean([each.agreement[name] for each in comparisons]) for name in MEASURES},
        {name: _mean([each.pianists[name] for each in comparisons]) for name in MEASURES},
        {name: _median([each.spread[name] for each in comparisons]) for name in CURVES},
        _mean([each.found for each in comparisons]),
    )


def _has_rows_of(a: Score, b: Score) -> bool:
    return np.array_equal(a.notes.pitch, b.notes.pitch) and np.array_equal(
        a.notes.onset_quarters, b.notes.onset_quarters
    )


def convene(piece: Piece) -> Jury:
    """Measure a piece's takes."""
    score = piece.score
    beats = beat_grid(score, (read_clock(score, take.performance, take.alignment) for take in piece.takes))
    curves = [_curves(score, take.performance, take.alignment, beats) for take in piece.takes]
    return Jury(
        beats,
        curves,
        {name: _mean([_agree(name, a, b) for a, b in combinations(curves, 2)]) for name in MEASURES},
        {name: _median([_variation(curve[name]) for curve in curves]) for name in CURVES},
    )


def _curves(score: Score, take: Performance, alignment: Alignment, beats: Floats) -> dict[str, Floats]:
    notes, clock = score.notes, read_clock(score, take, alignment)
    main_only = np.where(notes.is_main, 0, np.nan)
    log_beat = np.log(np.maximum(clock.seconds_between(beats[:-1], beats[1:]), LEAST_BEAT_S))
    on_grid_s = np.full(len(notes), np.nan)
    if len(beats):
        on_grid_s = np.interp(notes.onset_quarters, beats, clock.seconds_at(beats), np.nan, np.nan)
    off_grid_s = alignment.pick(take.notes.onset_s) - on_grid_s
    chords = distinct(notes.onset_quarters)
    gap_s = clock.seconds_at((chords[:-1] + chords[1:]) / 2)
    return {
        "rubato": np.clip(log_beat - running_median(log_beat, TREND_REACH_BEATS), -MAX_RUBATO, MAX_RUBATO),
        "loudness": alignment.pick(take.notes.velocity) + main_only,
        "articulation": log_articulation(score, take, alignment, clock),
        "timing": np.clip(off_grid_s, -MAX_TIMING_S, MAX_TIMING_S) + main_only,
        "pedal": np.where(np.isnan(gap_s), np.nan, is_pedal_down(take.pedal, gap_s)),
    }


def _agree(measure: str, first: dict[str, Floats], second: dict[str, Floats]) -> float:
    shared = np.isfinite(first[measure] + second[measure])
    a, b = first[measure][shared], second[measure][shared]
    if len(a) < 3:
        return np.nan
    if measure == "pedal":
        return float(np.mean(a == b))
    return float(np.corrcoef(a, b)[0, 1]) if min(a.std(), b.std()) >= FLAT else 0.0


def _variation(curve: Floats) -> float:
    return float(np.nanstd(curve)) if np.isfinite(curve).any() else np.nan


def _mean(values: list[float]) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def _median(values: list[float]) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole >= FLAT else np.nan
