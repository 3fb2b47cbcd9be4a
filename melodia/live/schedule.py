"""What a player sends, and when."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from melodia.collector import collector_paused
from melodia.formats.midi import timed_messages
from melodia.formats.midi.layout import lay_out
from melodia.live.held import is_release, is_strike, key_of
from melodia.live.streams import Timed
from melodia.notes import Notes
from melodia.performance import Performance
from melodia.timemap import TimeMap


class WrittenNote(NamedTuple):
    """Names a note in every performance of its score."""

    onset_quarters: float
    name: Hashable


class Cue(NamedTuple):
    """One message. Those that strike or release a written note say which."""

    time_s: float
    message: bytes
    note: WrittenNote | None = None


class Schedule:
    """Cues in time order, and the map between their times and the score."""

    def __init__(self, cues: list[Cue], time_map: TimeMap) -> None:
        self.cues = cues
        self.time_map = time_map
        self.duration_s = cues[-1].time_s if cues else 0.0
        self.onsets_s = {cue.note: cue.time_s for cue in cues if cue.note and is_strike(cue.message)}

    @classmethod
    @collector_paused()
    def of_messages(cls, messages: Iterable[Timed]) -> "Schedule":
        """Finished messages, to be sent exactly as they are."""
        return cls([Cue(*message) for message in messages], TimeMap.from_tempos())

    @classmethod
    @collector_paused()
    def of_performance(cls, performance: Performance) -> "Schedule":
        """A performance that can be entered at any place in its score, or left for another of that score."""
        waiting = _notes_by_key(performance)
        cues = []
        for time_s, message in timed_messages(performance):
            if is_strike(message):
                cues.append(Cue(time_s, message, waiting[key_of(message)][0]))
            elif is_release(message):
                cues.append(Cue(time_s, message, waiting[key_of(message)].popleft()))
            else:
                cues.append(Cue(time_s, message))
        return cls(cues, performance.time_map)


def _notes_by_key(performance: Performance) -> dict[tuple[int, int], deque[WrittenNote]]:
    """The notes of each channel and pitch in the order of their strokes, which never overlap."""
    score, played = performance.score, performance.all_notes
    order = np.lexsort((played.release_s, played.onset_s))
    notes = Notes.join([score.notes, score.fixed_notes]).take(order)
    channels = lay_out(score).part_channel[played.part[order]].tolist()
    keys = zip(channels, played.pitch[order].clip(0, 127).tolist(), strict=True)
    # Not named by row, since a device leaves rows out, and which ones depends on the timing.
    naming = (notes.source_index, notes.sounding_onset_quarters, notes.pitch)
    names = zip(*(column.tolist() for column in naming), strict=True)
    by_key = defaultdict[tuple[int, int], deque[WrittenNote]](deque)
    for key, onset_quarters, name in zip(keys, notes.onset_quarters.tolist(), names, strict=True):
        by_key[key].append(WrittenNote(onset_quarters, name))
    return by_key
