"""One piece as a linear problem: four curves of a player's expression, and what each effect does to them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from melodia.rules.reading import Column, Effect
from melodia.runs import window_mean
from melodia.score import Score
from melodia.table import Floats
from melodia.takes import Piece, Targets, targets
from melodia.takes.clock import TREND_REACH_BEATS, beat_grid, read_clock
from melodia.takes.comparing import FLAT, MAX_RUBATO, MAX_TIMING_S

LEAST_POINTS = 8


class Evidence(NamedTuple):
    """Mean products of one centred curve and the effects on it, with the curve scaled to a variance of 1."""

    effect_products: Floats  # effects by effects
    curve_products: Floats  # the curve by each effect
    points: int


class Curve(NamedTuple):
    """What the takes did, with NaN where they do not tell, and how each column of Deviations moves it."""

    played: Floats
    responses: dict[Column, Callable[[Floats], Floats]]

    def evidence(self, effects: Sequence[Effect]) -> Evidence | None:
        """None if the curve is too short or too flat to learn from."""
        known = np.isfinite(self.played)
        if known.sum() < LEAST_POINTS or self.played[known].std() < FLAT:
            return None
        acting = [index for index, effect in enumerate(effects) if effect.column in self.responses]
        moves = [self.responses[effects[index].column](effects[index].values) for index in acting]
        rows = np.array([*moves, self.played])[:, known]
        products = np.atleast_2d(np.cov(rows, bias=True)) / rows[-1].var()
        effect_products, curve_products = np.zeros((len(effects), len(effects))), np.zeros(len(effects))
        effect_products[np.ix_(acting, acting)], curve_products[acting] = (
            products[:-1, :-1],
            products[-1, :-1],
        )
        return Evidence(effect_products, curve_products, int(known.sum()))


def played_curves(piece: Piece) -> dict[str, Curve]:
    """The curves that `melodia compare` reports, averaged over the takes, less what the score itself does."""
    score, notes, played = piece.score, piece.score.notes, targets(piece)
    beats = beat_grid(score, (read_clock(score, take.performance, take.alignment) for take in piece.takes))
    sounding = notes.sounding_end_quarters - notes.sounding_onset_quarters
    written_share = sounding / np.where(notes.is_main, notes.duration_quarters, np.nan)
    curves = {
        "loudness": Curve(played.level_db - notes.level_db, {"level_db": lambda level_db: level_db}),
        "articulation": Curve(
            np.exp(played.log_articulation) - written_share,
            {"articulation": lambda share: share * written_share},
        ),
    }
    if len(beats) > 1:
        curves |= {"rubato": _rubato(score, played, beats), "timing": _timing(score, played, beats)}
    return curves


def _rubato(score: Score, played: Targets, beats: Floats) -> Curve:
    """How much longer each beat is than those around it."""
    positions = score.positions_quarters
    step_s = np.diff(score.tempo.to_seconds(positions))

    def per_beat(per_step: Floats) -> Floats:
        elapsed_s = np.append(0, np.cumsum(per_step * step_s))
        return np.asarray(np.diff(np.interp(beats, positions, elapsed_s)))

    beat_s, count = per_beat(np.ones(len(step_s))), np.arange(len(beats) - 1.0)

    def against_trend(values: Floats) -> Floats:
        return np.asarray(values - window_mean(count, values, TREND_REACH_BEATS, TREND_REACH_BEATS))

    stretch = per_beat(np.nan_to_num(np.exp(played.log_stretch), nan=1)) / beat_s - 1
    unknown = np.where(per_beat(1.0 * np.isnan(played.log_stretch)) > 1e-9, np.nan, 0)
    return Curve(
        against_trend(np.clip(stretch, -MAX_RUBATO, MAX_RUBATO)) + unknown,
        {"stretch": lambda stretch: against_trend(per_beat(stretch) / beat_s)},
    )


def _timing(score: Score, played: Targets, beats: Floats) -> Curve:
    """How many seconds each note is off an even division of its beat."""
    positions, notes = score.positions_quarters, score.notes
    written_s = score.tempo.to_seconds(positions)

    def off_grid_s(position_s: Floats) -> Floats:
        even_s = np.interp(positions, beats, np.interp(beats, positions, position_s))
        is_inside = (positions >= beats[0]) & (positions <= beats[-1])
        return np.asarray(((position_s - even_s) * is_inside)[score.note_positions])

    roll_s = score.tempo.to_seconds(notes.sounding_onset_quarters) - written_s[score.note_positions]
    off_s = off_grid_s(played.position_s) - off_grid_s(written_s) + played.shift_ms / 1000
    return Curve(
        np.clip(off_s, -MAX_TIMING_S, MAX_TIMING_S) + np.where(np.abs(roll_s) > MAX_TIMING_S / 2, np.nan, 0),
        {
            "stretch": lambda stretch: off_grid_s(np.append(0, np.cumsum(stretch * np.diff(written_s)))),
            "shift_ms": lambda shift_ms: shift_ms / 1000,
        },
    )
