"""A performance as new starts, lengths and amplitudes for the rows of a note list."""

from typing import NamedTuple

import numpy as np

from melodia.formats.notelist.headroom import performed_amplitudes, would_clip
from melodia.formats.notelist.loudness import tempered
from melodia.formats.notelist.piece import NoteListSource, Piece
from melodia.formats.notelist.text import numbers_text
from melodia.performance import Performance
from melodia.runs import distinct, group_max
from melodia.table import Bools, Floats

MAX_ARTICULATION_S = 0.5  # a share of a drone's length would be many seconds
LEAST_LENGTH_SHARE, MOST_LENGTH_SHARE = 0.5, 1.5  # a tone must not become a click, nor a grain a tone
CLEARANCE_S = 1e-4
UNMOVED_S = 1e-7
SAME_TIME_DECIMALS = 6


class Changes(NamedTuple):
    """The text of each row's start, length and amplitude."""

    starts: list[str]
    lengths: list[str]
    amplitude_fields: list[int]  # 0 where the amplitude stays as it is
    amplitudes: list[str]


def perform_rows(source: NoteListSource, performance: Performance) -> Changes:
    """Notes take their own timing and level. All else follows the time map. What stays put stays exact."""
    piece, tempo = source.piece, source.tempo
    timeline, notes = piece.timeline, performance.score.notes
    section_s, start_s, end_s = (
        performance.time_map.to_seconds(tempo.to_quarters(seconds))
        for seconds in (timeline.section_s, timeline.start_s, timeline.end_s)
    )
    is_note = np.zeros(len(start_s), bool)
    is_note[notes.source_index] = True
    shift_s, overhang_s, gain_db = np.zeros((3, len(start_s)))
    time_map, played = performance.time_map, performance.notes
    shift_s[notes.source_index] = played.onset_s - time_map.to_seconds(notes.sounding_onset_quarters)
    overhang_s[notes.source_index] = played.release_s - time_map.to_seconds(notes.sounding_end_quarters)
    is_scaled = _has_amplitude(piece)[notes.source_index]
    gain_db[notes.source_index[is_scaled]] = tempered(
        (played.level_db - notes.level_db)[is_scaled], notes.level_db[is_scaled]
    )

    is_free = is_note & ~piece.is_tied  # a tie breaks if its notes change order
    least_s = np.maximum(LEAST_LENGTH_SHARE * (end_s - start_s), _envelopes_s(piece))
    barriers_s = np.concatenate([start_s[~is_free], end_s[~is_note & timeline.closes], section_s])
    onset_s = _within_barriers(_in_order(piece, start_s + shift_s * is_free, start_s), start_s, barriers_s)
    articulation_s = is_free * np.clip(overhang_s - shift_s, -MAX_ARTICULATION_S, MAX_ARTICULATION_S)
    release_s = onset_s + np.minimum(end_s - start_s + articulation_s, MOST_LENGTH_SHARE * (end_s - start_s))
    if would_clip(piece, gain_db, onset_s, release_s):
        release_s = np.where(is_free, _without_new_overlaps(piece, is_note, onset_s, release_s), release_s)
    release_s = _fit_sections(piece, is_note, np.maximum(release_s, onset_s + least_s), end_s, section_s)
    amplitudes = performed_amplitudes(piece, gain_db, onset_s, release_s)

    origin_s, old_origin_s = section_s[timeline.section], timeline.section_s[timeline.section]
    onset_s, release_s = onset_s - origin_s, release_s - origin_s
    is_moved = timeline.has_start & (np.abs(onset_s - (timeline.start_s - old_origin_s)) > UNMOVED_S)
    is_resized = is_moved | (np.abs(release_s - (timeline.end_s - old_origin_s)) > UNMOVED_S)
    starts = np.where(is_moved, timeline.to_beats(onset_s).round(6), timeline.start_beats)
    lengths = np.sign(timeline.length_beats) * np.maximum(
        (timeline.to_beats(release_s).round(6) - starts).round(6), 1e-6
    )
    lengths = np.where(is_resized & timeline.has_end, lengths, timeline.length_beats)
    return Changes(numbers_text(starts), numbers_text(lengths), *amplitudes)


def _has_amplitude(piece: Piece) -> Bools:
    has_amplitude = np.zeros(len(piece.is_tied), bool)
    for player in piece.players:
        has_amplitude[player.rows] = player.reading.amplitude is not None
    return has_amplitude


def _envelopes_s(piece: Piece) -> Floats:
    """The length that each row's envelope needs, where it was given that: a shorter note ends in a click."""
    needed_s, written_s = np.zeros(len(piece.is_tied)), piece.timeline.end_s - piece.timeline.start_s
    for player in piece.players:
        needed_s[player.rows] = player.reading.envelope_s
    is_met = (needed_s > 0) & (needed_s < written_s + UNMOVED_S)
    return np.where(is_met, np.minimum(needed_s + CLEARANCE_S, written_s), 0)


def _in_order(piece: Piece, onset_s: Floats, start_s: Floats) -> Floats:
    """Onsets that do not pass their instrument's neighbours, so a strum or a stream of grains stays one."""
    for player in piece.players:
        own_s = start_s[player.rows]
        starts_s = distinct(own_s.round(SAME_TIME_DECIMALS))
        at, room_s = np.searchsorted(starts_s, own_s.round(SAME_TIME_DECIMALS)), 0.45 * np.diff(starts_s)
        earliest_s, latest_s = own_s - np.append(np.inf, room_s)[at], own_s + np.append(room_s, np.inf)[at]
        onset_s[player.rows] = np.clip(onset_s[player.rows], earliest_s, latest_s)
    return onset_s


def _within_barriers(onset_s: Floats, start_s: Floats, barriers_s: Floats) -> Floats:
    """Onsets kept on their own side of each table, control, skip and section start."""
    barriers_s = np.sort(np.append(barriers_s, [-np.inf, np.inf]))
    after = np.searchsorted(barriers_s, start_s + UNMOVED_S)
    earliest_s = np.minimum(start_s, barriers_s[after - 1] + CLEARANCE_S)
    latest_s = np.maximum(start_s, barriers_s[after] - CLEARANCE_S)
    return np.asarray(np.clip(onset_s, earliest_s, latest_s))


def _without_new_overlaps(piece: Piece, is_note: Bools, onset_s: Floats, release_s: Floats) -> Floats:
    timeline = piece.timeline
    order = np.flatnonzero(is_note)[np.argsort(timeline.start_s[is_note])]
    next_onset_s = np.append(np.minimum.accumulate(onset_s[order][::-1])[::-1], np.inf)
    following = np.searchsorted(timeline.start_s[order], timeline.end_s - UNMOVED_S)
    return np.asarray(np.minimum(release_s, next_onset_s[following]))


def _fit_sections(
    piece: Piece, is_note: Bools, release_s: Floats, end_s: Floats, section_s: Floats
) -> Floats:
    """A section ends with its last event, so that must fall where the next section is due."""
    timeline, last = piece.timeline, len(section_s) - 2
    due_s = section_s[timeline.section + 1]
    is_inner = timeline.closes & (due_s < section_s[last + 1] - UNMOVED_S)
    release_s = np.where(is_inner, np.minimum(release_s, due_s), release_s)
    reach_s = group_max(timeline.section, np.where(timeline.closes, release_s, 0), last + 1)[timeline.section]
    is_closing = timeline.closes & (end_s > due_s - UNMOVED_S)
    release_s = np.where(is_closing & is_inner & (reach_s < due_s - UNMOVED_S), due_s, release_s)
    return np.where(
        is_closing & ~is_note, np.maximum(release_s, reach_s), release_s
    )  # a reverb outlasts the notes
