"""Pairing note-ons with note-offs."""

from typing import NamedTuple

import numpy as np

from melodia.formats.midi import codes
from melodia.formats.midi.messages import Decoded, Messages
from melodia.runs import run_starts
from melodia.table import Bools, Floats, Ints


class Strokes(NamedTuple):
    """One row per note-on."""

    row: Ints  # in the file's messages
    end_tick: Ints
    release_velocity: Ints


def pair_strokes(decoded: Decoded, notices: list[str]) -> Strokes:
    """End each note. Of two strokes that overlap on one key, the first struck is first released."""
    messages = decoded.messages
    rows = np.flatnonzero(messages.kind <= codes.NOTE_ON)
    key = ((messages.track * codes.CHANNELS + messages.channel) * codes.KEYS + messages.number)[rows]
    order = np.argsort(key, kind="stable")
    rows, key = rows[order], np.cumsum(run_starts(key[order])) - 1
    is_on = (messages.kind[rows] == codes.NOTE_ON) & (messages.value[rows] > 0)
    is_stray = _stray_offs(key, is_on)
    is_off = ~is_on & ~is_stray

    unended = np.bincount(key, is_on.astype(np.int64) - is_off) > 0
    # One lost note-off would hand every later note of that key the release of the next.
    in_doubt = unended[key]
    sure, doubtful = rows[is_on & ~in_doubt], rows[is_on & in_doubt]
    ends = rows[is_off & ~in_doubt]
    end_tick, velocity = messages.tick[ends], np.full(np.count_nonzero(is_on), codes.RELEASE_VELOCITY)
    is_sensed = messages.kind[ends] == codes.NOTE_OFF
    velocity[: len(ends)][is_sensed] = messages.value[ends[is_sensed]]
    if len(doubtful):
        releases = rows[is_stray | (is_off & in_doubt)]
        end_tick = np.r_[end_tick, _first_release(decoded, doubtful, releases, rows[is_stray], notices)]
    struck = np.r_[sure, doubtful]
    order = np.argsort(struck)
    return Strokes(struck[order], end_tick[order], velocity[order])


def _stray_offs(key: Ints, is_on: Bools) -> Bools:
    """The note-offs that come while their key is up: each takes the count of held notes to a new low."""
    step = np.where(is_on, 1, -1)
    held = np.cumsum(step)
    before_key = (held - step)[np.searchsorted(key, key)]
    floor = -key * (len(key) + 1)  # lower for each key, so that one running minimum serves all
    depth = held - before_key + floor
    lowest_before = np.minimum(np.r_[0, np.minimum.accumulate(depth)][:-1], floor)
    return np.asarray(depth < lowest_before)


def _first_release(decoded: Decoded, struck: Ints, releases: Ints, strays: Ints, notices: list[str]) -> Ints:
    """End notes as a synthesiser does: at the next thing on their channel, in any track, that stops them."""
    messages = decoded.messages
    tick, key = messages.tick, messages.channel * codes.KEYS + messages.number
    silences = np.flatnonzero(
        (messages.kind == codes.CONTROLLER)
        & ((messages.number == codes.ALL_NOTES_OFF) | (messages.number == codes.ALL_SOUND_OFF))
    )
    released = np.minimum(
        _next(messages, key, struck, releases), _next(messages, messages.channel, struck, silences)
    )
    # A program that sorts note-offs first writes a note of no length as its off and then its on.
    is_instant = _next(messages, key, struck, strays, after_ticks=-1) == tick[struck]
    released = np.where(is_instant, tick[struck], released)
    end = np.minimum(released, _next(messages, key, struck, struck))
    missing = (end < released) | np.isinf(end)
    if count := np.count_nonzero(missing & (messages.channel[struck] != codes.DRUM_CHANNEL)):
        notices.append(
            f"no note-off for {count} of the notes; ended each at its key's next stroke or its track's end"
        )
    return np.where(np.isinf(end), decoded.track_end_ticks[messages.track[struck]], end).astype(np.int64)


def _next(messages: Messages, group: Ints, rows: Ints, among: Ints, after_ticks: int = 0) -> Floats:
    """For each of `rows`, the first later tick `among` other rows of its group; infinity if there is none."""
    span = int(messages.tick.max()) + 2
    stamps = np.r_[np.sort(group[among] * span + messages.tick[among]), np.iinfo(np.int64).max]
    found = stamps[np.searchsorted(stamps, group[rows] * span + messages.tick[rows] + after_ticks, "right")]
    return np.where(found // span == group[rows], found % span, np.inf)
