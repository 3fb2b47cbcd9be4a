"""The local key, the chord in force, and the tonal charges of KTH's rules."""

from dataclasses import dataclass

import numpy as np

from melodia.analysis.metre import MetricalPlaces
from melodia.analysis.timeline import Timeline
from melodia.runs import range_sum, run_starts, window
from melodia.table import Bools, Floats, Ints, Table

MELODIC_CHARGE = np.array([0, 6.5, 2, 4.5, 4, 2.5, 6, 1, 5.5, 3, 3.5, 5])  # by semitones above the root
MAJOR_TRIAD_CHARGE = np.array([0, 7, 4, 3.5, 6, 3, 7.5, 1.5, 4, 6, 3.5, 7])  # by the root above the tonic
MINOR_TRIAD_CHARGE = np.array([0.3, 8, 2.5, 7, 3, 3.5, 7, 2, 6.5, 1.5, 6, 5.5])
DIMINISHED_TRIAD_CHARGE = 5.0
# Temperley's shares of segments in which each scale degree occurs, for major and minor keys.
KEY_PROFILES = np.array(
    [
        [0.748, 0.06, 0.488, 0.082, 0.67, 0.46, 0.096, 0.715, 0.104, 0.366, 0.057, 0.4],
        [0.712, 0.084, 0.474, 0.618, 0.049, 0.46, 0.105, 0.747, 0.404, 0.067, 0.133, 0.33],
    ]
)
KEY_REACH_S = 6.0
CHORD_SHAPES = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 6), (0, 3, 6, 9))
LEAST_CHORD_S = 0.35


@dataclass(frozen=True, eq=False)
class Harmony(Table):
    """One row per step."""

    tonic: Ints  # pitch class
    is_minor: Bools
    chord_root: Ints  # pitch class
    chord_tones: Ints  # bit n is set where pitch class n belongs to the chord
    chord_start: Bools
    harmonic_charge: Floats


def find_harmony(timeline: Timeline, metre: MetricalPlaces) -> Harmony:
    """Written chord symbols where they hold, and otherwise the chords that the notes suggest."""
    tonic, is_minor = _local_keys(timeline)
    root, shape = _guess_chords(timeline, metre, tonic, is_minor)
    shapes: list[tuple[int, ...]] = list(CHORD_SHAPES)
    if symbols := timeline.score.chords:
        onsets = [symbol.onset_quarters for symbol in symbols]
        symbol = np.searchsorted(onsets, timeline.score.positions_quarters[:-1] + 1e-6, "right") - 1
        is_written = (symbol >= 0) & np.array([bool(chord.intervals) for chord in symbols])[symbol]
        root = np.where(is_written, np.array([chord.root for chord in symbols])[symbol], root)
        shape = np.where(is_written, len(shapes) + symbol, shape)
        shapes += [chord.intervals for chord in symbols]
    third, fifth = np.array([(*tones, 7, 7, 7)[1:3] for tones in shapes])[shape].T
    tones = np.array([sum({1 << tone % 12 for tone in tones}) for tones in shapes])[shape] << root
    tones = (tones | tones >> 12) & 0xFFF
    charge = harmonic_charge((root - tonic) % 12, third, fifth)
    return Harmony(tonic, is_minor, root, tones, run_starts(root, third, fifth), charge)


def harmonic_charge(degree: Ints, third: Ints, fifth: Ints) -> Floats:
    """The charge of chords, given as the root above the tonic and two tones above the root, in semitones."""
    tones = MELODIC_CHARGE[np.array([degree, degree + third, degree + fifth]) % 12]
    return np.select(
        [(third == 4) & (fifth == 7), (third == 3) & (fifth == 7), (third == 3) & (fifth == 6)],
        [MAJOR_TRIAD_CHARGE[degree], MINOR_TRIAD_CHARGE[degree], DIMINISHED_TRIAD_CHARGE],
        np.maximum(np.array([1, 2 / 3, 1 / 3]) @ tones - 3, 0),
    )


def _transpositions(profiles: Floats) -> Floats:
    """Each profile on each of the twelve pitch classes: row 12 * profile + pitch class."""
    return profiles[:, (np.arange(12) - np.arange(12)[:, None]) % 12].reshape(-1, 12)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt((rows**2).sum(axis=1, keepdims=True) + 1e-12))


def _local_keys(timeline: Timeline) -> tuple[Ints, Bools]:
    near, far = (
        _unit(range_sum(timeline.chroma_s, *window(timeline.onset_s, reach_s, reach_s)))
        for reach_s in (KEY_REACH_S, 4 * KEY_REACH_S)
    )
    fit = (near + 0.5 * far) @ _transpositions(
        _unit(KEY_PROFILES - KEY_PROFILES.mean(axis=1, keepdims=True))
    ).T
    if keys := timeline.score.keys:
        onsets = [key.onset_quarters for key in keys]
        written = np.maximum(np.searchsorted(onsets, timeline.score.positions_quarters[:-1], "right") - 1, 0)
        major_tonic, steps = np.array([7 * key.sharps % 12 for key in keys])[written], np.arange(len(fit))
        # Signatures seldom state their mode truly, so both relatives gain.
        fit[steps, major_tonic] += 0.06
        fit[steps, 12 + (major_tonic + 9) % 12] += 0.06
    best = fit.argmax(axis=1)
    return best % 12, best >= 12


def _guess_chords(
    timeline: Timeline, metre: MetricalPlaces, tonic: Ints, is_minor: Bools
) -> tuple[Ints, Ints]:
    """A root and shape for each beat, pulled towards what suits its half bar and bar so that they last."""
    quarter_s = 60 / timeline.score.tempo.tempo_at(timeline.score.positions_quarters[:-1])
    half_bar = np.where(np.rint(metre.bar_quarters / metre.pulse_quarters) % 2, 1, 0.5) * metre.bar_quarters
    beat = np.where(metre.pulse_quarters * quarter_s < LEAST_CHORD_S, half_bar, metre.pulse_quarters)
    beat = np.where(beat * quarter_s > 4 * LEAST_CHORD_S, np.where(beat % 0.75, beat / 2, beat / 3), beat)
    shapes = np.array([[tone in shape for tone in range(12)] for shape in CHORD_SHAPES], np.float64)
    templates = _transpositions(_unit(shapes + 0.15 * np.eye(12)[0]) * [[1], [1], [0.96], [0.94], [0.94]])
    heard = timeline.chroma_s.copy()
    heard[np.arange(len(heard)), timeline.bass_pitch % 12] *= 1.5
    beat_starts = run_starts(metre.bar, (metre.bar_offset_quarters + 0.01) // beat)
    blend = np.zeros((beat_starts.sum(), 12))
    for span, weight in ((beat, 1.0), (half_bar, 0.45), (metre.bar_quarters, 0.25)):
        starts = run_starts(metre.bar, (metre.bar_offset_quarters + 0.01) // span)
        blend += (
            weight * _unit(np.add.reduceat(heard, np.flatnonzero(starts)))[np.cumsum(starts)[beat_starts] - 1]
        )
    blend += 0.12 * _transpositions(KEY_PROFILES)[(12 * is_minor + tonic)[beat_starts]]
    best = (blend @ templates.T).argmax(axis=1)[np.cumsum(beat_starts) - 1]
    last_sounding = np.maximum.accumulate(np.where(timeline.chord_size > 0, np.arange(len(best)), 0))
    return best[last_sounding] % 12, best[last_sounding] // 12
