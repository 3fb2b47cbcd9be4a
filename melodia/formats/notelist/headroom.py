"""New amplitudes that stay under full scale, each alone and in their sum."""

import numpy as np

from melodia.formats.notelist.fields import louder, to_dbfs
from melodia.formats.notelist.piece import Piece
from melodia.runs import range_max
from melodia.table import Floats, Ints

UNCHANGED_DB = 1e-9
SHARED_TRIM_QUANTILE, MAX_SHARED_TRIM_DB = 0.9, 6.0
MARGIN_DB = 0.001  # covers the rounding of the written numbers
UNKNOWN_MARGIN_DB = 1.0  # noise and echoes peak differently once the notes have moved


def would_clip(piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats) -> bool:
    """Whether the notes, played so, would add up to more than there is room for."""
    return bool(np.any(_excess_db(piece, gain_db, onset_s, release_s) > UNCHANGED_DB))


def performed_amplitudes(
    piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats
) -> list[tuple[int, int, str]]:
    """The changed amplitudes as (row, field number, text).

    Where room is short all notes come down together, since cutting off the loudest would flatten the phrases.
    A few peaks are lowered further on their own, so that they do not make the whole piece faint.
    """
    if not np.any(np.abs(gain_db) > UNCHANGED_DB):
        return []
    room_db = _room_db(piece)
    over_db = np.fmax(_excess_db(piece, gain_db, onset_s, release_s), gain_db - room_db)
    ranked_db = np.sort(over_db[np.isfinite(room_db)])
    shared_db = (
        min(ranked_db[int(SHARED_TRIM_QUANTILE * len(ranked_db))], MAX_SHARED_TRIM_DB)
        if len(ranked_db)
        else 0
    )
    trim_db = np.maximum(over_db, shared_db)
    margin_db = UNKNOWN_MARGIN_DB if _of_unknown_gain(piece) else MARGIN_DB
    gain_db = gain_db - np.where(trim_db > UNCHANGED_DB, trim_db + margin_db, 0)
    changes = []
    for instrument, rows, reading in piece.players:
        if (field := reading.amplitude) and not reading.is_fixed:
            old = field.column(instrument.values)
            new = louder(old, field.unit, gain_db[rows])
            is_changed = np.isfinite(room_db[rows]) & (new != old)
            pairs = zip(rows[is_changed].tolist(), new[is_changed].tolist(), strict=True)
            changes += [(row, field.number, _decimal(value)) for row, value in pairs]
    return changes


def _decimal(value: float) -> str:
    return (
        f"{value:.6g}"
        if 1e-4 <= abs(value) < 999_999
        else np.format_float_positional(value, 6, fractional=False, trim="-")
    )


def _room_db(piece: Piece) -> Floats:
    """How far each amplitude may rise; NaN unless it may change.

    Beside an unknown gain none may, since the output could be at full scale during any note.
    """
    room_db = np.maximum(-_sizes_dbfs(piece, at_output=False), 0)
    return np.asarray(room_db * (not _of_unknown_gain(piece)))


def _of_unknown_gain(piece: Piece) -> list[Ints]:
    """The rows of each such instrument."""
    return [p.rows for p in piece.players if not (p.reading.is_fixed or p.reading.is_gain_known)]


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


def _excess_db(piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats) -> Floats:
    """For each row, how far the sum passes full scale while it sounds, or the written peak if that is higher.

    Where a gain is unknown, only the written peaks are safe: that instrument's, and the whole piece's.
    """
    sizes_dbfs, timeline = _sizes_dbfs(piece, at_output=True), piece.timeline
    unknown = _of_unknown_gain(piece)
    excess_db, tail_s = np.zeros((2, len(gain_db)))
    for player in piece.players:
        tail_s[player.rows] = player.reading.tail_s
    end_s, release_s = timeline.end_s + tail_s, release_s + tail_s
    for group in [np.arange(len(gain_db)), *unknown]:
        rows = group[np.isfinite(sizes_dbfs[group])]
        if len(rows):
            written = peaks_dbfs(sizes_dbfs[rows], timeline.start_s[rows], end_s[rows]).max()
            played = peaks_dbfs(sizes_dbfs[rows] + gain_db[rows], onset_s[rows], release_s[rows])
            excess_db[rows] = np.maximum(excess_db[rows], played - (written if unknown else max(written, 0)))
    return excess_db


def peaks_dbfs(sizes_dbfs: Floats, onset_s: Floats, release_s: Floats) -> Floats:
    """For each note, the largest sum of the amplitudes that sound together during it."""
    sizes = 10 ** (sizes_dbfs / 20)
    order = np.argsort(np.append(onset_s, np.maximum(release_s - 1e-5, onset_s)), kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    sums = range_max(np.cumsum(np.append(sizes, -sizes)[order]), *np.split(places, 2))
    return np.asarray(20 * np.log10(np.maximum(sums, sizes)))
