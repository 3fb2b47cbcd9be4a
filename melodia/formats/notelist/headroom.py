"""New amplitudes that stay under full scale, each alone and in their sum."""

import numpy as np

from melodia.formats.notelist.fields import louder, to_dbfs
from melodia.formats.notelist.piece import Piece
from melodia.table import Floats

UNCHANGED_DB = 1e-9
MARGIN_DB = 0.001  # covers the rounding of the written numbers


def would_clip(piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats) -> bool:
    """Whether the notes, played so, would add up to more than there is room for."""
    return _excess_db(piece, gain_db, onset_s, release_s) > UNCHANGED_DB


def performed_amplitudes(
    piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats
) -> list[tuple[int, int, str]]:
    """The changed amplitudes as (row, field number, text).

    Where room is short all notes come down together, since cutting off the loudest would flatten the phrases.
    """
    if not np.any(np.abs(gain_db) > UNCHANGED_DB):
        return []
    room_db = np.maximum(-_sizes_dbfs(piece, with_gain=False), 0)
    trim_db = max(_excess_db(piece, gain_db, onset_s, release_s), np.nanmax(gain_db - room_db, initial=0))
    gain_db = gain_db - (trim_db + MARGIN_DB if trim_db > UNCHANGED_DB else 0)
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


def _sizes_dbfs(piece: Piece, *, with_gain: bool) -> Floats:
    """Each row's written amplitude; NaN unless it may change."""
    sizes = np.full(len(piece.sounding_beats), np.nan)
    for instrument, rows, reading in piece.players:
        if (field := reading.amplitude) and not reading.is_fixed:
            gain_db = 20 * np.log10(reading.gain or 1) * with_gain
            sizes[rows] = to_dbfs(field.column(instrument.values), field.unit, piece.full_scale) + gain_db
    return np.where((piece.sounding_beats > 0) & (np.abs(sizes) < 1000), sizes, np.nan)


def _excess_db(piece: Piece, gain_db: Floats, onset_s: Floats, release_s: Floats) -> float:
    """How far the loudest moment passes full scale, or the written peak if some gain is unknown."""
    sizes_dbfs = _sizes_dbfs(piece, with_gain=True)
    rows = np.isfinite(sizes_dbfs)
    if not rows.any():
        return 0.0
    timeline = piece.timeline
    written = peak_dbfs(sizes_dbfs[rows], timeline.start_s[rows], timeline.end_s[rows])
    is_known = all(
        player.reading.is_fixed or (player.reading.amplitude and player.reading.gain)
        for player in piece.players
    )
    ceiling = max(written, 0) if is_known else written
    return peak_dbfs((sizes_dbfs + gain_db)[rows], onset_s[rows], release_s[rows]) - ceiling


def peak_dbfs(sizes_dbfs: Floats, onset_s: Floats, release_s: Floats) -> float:
    """The largest sum of the amplitudes that sound at one time."""
    sizes = 10 ** (sizes_dbfs / 20)
    order = np.argsort(np.append(onset_s, np.maximum(release_s - 1e-5, onset_s)), kind="stable")
    return float(20 * np.log10(max(np.cumsum(np.append(sizes, -sizes)[order]).max(), sizes.max())))
