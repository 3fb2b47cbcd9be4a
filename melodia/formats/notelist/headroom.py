"""New amplitudes that stay under full scale, each alone and in their sum."""

from itertools import product

import numpy as np

from melodia.formats.notelist.fields import louder, to_dbfs
from melodia.formats.notelist.piece import Piece
from melodia.runs import range_max
from melodia.table import Floats, Ints

UNCHANGED_DB = 1e-6
SHARED_TRIM_QUANTILE, MAX_SHARED_TRIM_DB = 0.9, 2.0
MARGIN_DB = 0.001  # covers the rounding of the written numbers
UNSURE_MARGIN_DB = 1.0  # noise and reverb peak differently once the notes have moved
ECHO_GAINS = ((1.0,), (0.7, 0.5, 0.35))  # of each repeat: an echo is tried as a single one, and with feedback


def would_clip(piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats) -> bool:
    """Whether the notes, played so, would add up to more than there is room for."""
    return bool(np.any(_excess_db(piece, gain_db, onset_s, release_s, 0) > UNCHANGED_DB))


def performed_amplitudes(
    piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats
) -> tuple[list[int], list[str]]:
    """The number of each row's amplitude field, or 0 if that stays, and its new text.

    Where room is short all notes come down a little and the loud ones are squeezed, since cutting them off
    would flatten the phrases. A few peaks are lowered further on their own.
    """
    if not (np.any(np.abs(gain_db) > UNCHANGED_DB) or would_clip(piece, gain_db, onset_s, release_s)):
        return [0] * len(gain_db), [""] * len(gain_db)
    room_db = _room_db(piece)
    over_db = np.fmax(_excess_db(piece, gain_db, onset_s, release_s, UNSURE_MARGIN_DB), gain_db - room_db)
    ranked_db = np.sort(over_db[np.isfinite(room_db)])
    top_db = max(ranked_db[int(SHARED_TRIM_QUANTILE * len(ranked_db))] if len(ranked_db) else 0, 0)
    shared_db = min(top_db, MAX_SHARED_TRIM_DB)
    squeezed_db = np.maximum(over_db, 0) * (1 - shared_db / top_db) if top_db else 0
    trim_db = np.maximum(over_db, shared_db + squeezed_db)
    gain_db = gain_db - np.where(trim_db > UNCHANGED_DB, trim_db + MARGIN_DB, 0)
    numbers, amplitudes = np.zeros(len(gain_db), np.int64), np.zeros(len(gain_db))
    for instrument, rows, reading in piece.players:
        if (field := reading.amplitude) and not reading.is_fixed:
            old = field.column(instrument.values)
            amplitudes[rows] = louder(old, field.unit, gain_db[rows])
            numbers[rows] = field.number * (np.isfinite(room_db[rows]) & (amplitudes[rows] != old))
    return numbers.tolist(), [f"{amplitude:.6g}" for amplitude in amplitudes.tolist()]


def _room_db(piece: Piece) -> Floats:
    """How far each amplitude may rise; NaN unless it may change."""
    return np.asarray(np.maximum(-_sizes_dbfs(piece, at_output=False), 0))


def _sizes_dbfs(piece: Piece, *, at_output: bool) -> Floats:
    """Each row's written amplitude, at the output or on its field's own scale; NaN unless it may change."""
    sizes = np.full(len(piece.sounding_beats), np.nan)
    for instrument, rows, reading in piece.players:
        if (field := reading.amplitude) and not reading.is_fixed:
            values, full_scale = field.column(instrument.values), piece.full_scale
            if not at_output and field.unit == "linear" and not np.any(np.abs(values) > 1):
                full_scale = min(full_scale, 1)
            sizes[rows] = to_dbfs(values, field.unit, full_scale) + 20 * np.log10(reading.gain) * at_output
    return np.where((piece.sounding_beats > 0) & (np.abs(sizes) < 1000), sizes, np.nan)


def _excess_db(piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats, margin_db: float) -> Floats:
    """For each row, how far the sum passes full scale while it sounds, or the written peak if that is higher.

    Where a gain is unknown, only the written peaks are safe: each instrument's, and the whole piece's,
    both as estimated and as if all instruments were equally loud. `margin_db` is kept under those.
    """
    sizes_dbfs, timeline = _sizes_dbfs(piece, at_output=True), piece.timeline
    tail_s, effects_db, even_db = np.zeros((3, len(gain_db)))
    for _, rows, reading in piece.players:
        tail_s[rows], effects_db[rows] = reading.tail_s, 20 * np.log10(reading.effects_gain)
    written, played = (timeline.start_s, timeline.end_s + tail_s), (onset_s, release_s + tail_s)
    is_sized = np.isfinite(sizes_dbfs)
    is_known = all(reading.is_fixed or reading.is_gain_known for _, _, reading in piece.players)
    excess_db = np.full(len(gain_db), -np.inf)
    if not is_sized.any():
        return np.zeros(len(gain_db))

    def compare(rows: Ints, dbfs: Floats, echo_s: float = 0, gains: tuple[float, ...] = ()) -> float:
        """Note how far some rows pass their written peak, and return that peak."""
        peak_dbfs = float(_echoed_dbfs(rows, dbfs, *written, echo_s, gains).max())
        over_db = _echoed_dbfs(rows, dbfs + gain_db, *played, echo_s, gains) - peak_dbfs
        excess_db[rows] = np.maximum(excess_db[rows], over_db)
        return peak_dbfs

    sized = np.flatnonzero(is_sized)
    compare(sized, sizes_dbfs)
    for echo_s, gains in product(piece.echoes_s, ECHO_GAINS):
        compare(sized, sizes_dbfs, echo_s, gains)
    if not is_known and len(piece.players) > 1:
        for player in piece.players:
            if len(rows := player.rows[is_sized[player.rows]]):
                even_db[rows] = -compare(rows, sizes_dbfs)
        compare(sized, sizes_dbfs + even_db)
    is_sure = is_known and not any(player.reading.send_share for player in piece.players)
    if not is_sure:
        # In a resonance or a reverb, a note that is written soft may be the loudest, so none rises.
        has_risen = np.maximum(excess_db, gain_db)[sized].max() > UNCHANGED_DB
        excess_db = np.maximum(excess_db + margin_db * has_risen, gain_db)
    if is_known:
        over_full_db = _echoed_dbfs(sized, sizes_dbfs + effects_db + gain_db, *played, 0, ())
        excess_db[sized] = np.minimum(excess_db[sized], over_full_db)
    return np.asarray(np.maximum(excess_db, 0))


def _echoed_dbfs(
    rows: Ints,
    sizes_dbfs: Floats,
    onset_s: Floats,
    release_s: Floats,
    echo_s: float,
    gains: tuple[float, ...],
) -> Floats:
    """For some rows, the largest sum during each one or any of its echoes."""
    later_s, softer_db = echo_s * np.arange(len(gains) + 1)[:, None], 20 * np.log10([1, *gains])[:, None]
    copies = (sizes_dbfs[rows] + softer_db, onset_s[rows] + later_s, release_s[rows] + later_s)
    return np.asarray(peaks_dbfs(*map(np.ravel, copies)).reshape(-1, len(rows)).max(axis=0))


def peaks_dbfs(sizes_dbfs: Floats, onset_s: Floats, release_s: Floats) -> Floats:
    """For each note, the largest sum of the amplitudes that sound together during it."""
    sizes = 10 ** (sizes_dbfs / 20)
    order = np.argsort(np.append(onset_s, np.maximum(release_s - 1e-5, onset_s)), kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    sums = range_max(np.cumsum(np.append(sizes, -sizes)[order]), *np.split(places, 2))
    return np.asarray(20 * np.log10(np.maximum(sums, sizes)))
