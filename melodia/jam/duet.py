"""The record of a jam: what each player's messages amount to, and all of them as one performance."""

from array import array
from dataclasses import replace

import numpy as np

from melodia.formats.midi import codes
from melodia.jam.band import BAND_PARTS
from melodia.jam.expression import as_performance
from melodia.level import velocity_to_db
from melodia.live.held import Held, is_pedal, is_release, is_strike, key_of
from melodia.live.streams import Timed
from melodia.notes import Notes
from melodia.performance import Performance, PlayedNotes
from melodia.runs import distinct
from melodia.score import Event, Metre, Part, PedalMarks, Score
from melodia.timemap import TimeMap

_PARTNER = Part("melodia", channel=1)
_STILL_DOWN = np.inf
_FIELDS = 5  # onset, release, pitch, velocity, channel


class Track:
    """One player's key strokes, and the other messages that came with them."""

    def __init__(self) -> None:
        self._strokes = array("d")  # flat, so that a thread that saves it can copy it in one step
        self.down: dict[tuple[int, int], int] = {}  # the row of each channel and pitch that is down
        self.others: list[Timed] = []

    def __len__(self) -> int:
        return len(self._strokes) // _FIELDS

    def follow(self, time_s: float, message: bytes) -> None:
        """Take one more message into account."""
        if not (is_strike(message) or is_release(message)):
            self.others.append((time_s, message))
            return
        channel, pitch = key = key_of(message)
        if (row := self.down.pop(key, None)) is not None:
            self._strokes[row * _FIELDS + 1] = time_s
        if is_strike(message):
            self._strokes.extend(array("d", (time_s, _STILL_DOWN, pitch, message[2], channel)))
            self.down[key] = len(self) - 1

    def strokes(self, now_s: float, first: int = 0) -> PlayedNotes:
        """The strokes from the `first` on, with their channels as parts. Keys still down come up now."""
        onset_s, release_s, pitch, velocity, channel = (
            np.array(self._strokes[first * _FIELDS :]).reshape(-1, _FIELDS).T
        )
        release_s = np.asarray(np.where(release_s == _STILL_DOWN, np.maximum(now_s, onset_s), release_s))
        return PlayedNotes(
            onset_s, release_s, pitch.astype(np.int64), velocity_to_db(velocity), channel.astype(np.int64)
        )

    def others_until(self, now_s: float) -> list[Timed]:
        """The other messages. Pedals still down come up now."""
        others, held = self.others[:], Held()
        for _, message in others:
            held.follow(message)
        return others + [(max(now_s, others[-1][0]), message) for message in held.releases()]


class Duet:
    """A track each for the player, the partner and the band's three."""

    def __init__(self, tempo_bpm: float, beats_per_bar: int) -> None:
        self._tracks = [Track() for _ in range(2 + len(BAND_PARTS))]
        self.player, self.partner, *self.band = self._tracks
        self._tempo = TimeMap.from_tempos([0], [tempo_bpm])
        self._metre = Metre(0, beats_per_bar)

    @property
    def size(self) -> int:
        """A number that grows with every stroke, release and pedal movement."""
        return sum(2 * len(track) - len(track.down) + len(track.others) for track in self._tracks)

    def performance(self, now_s: float) -> Performance:
        """All that has been played, with a part for each channel that the player used."""
        played, *own = (track.strokes(now_s) for track in self._tracks[: None if any(self.band) else 2])
        others = self.player.others_until(now_s)
        pedalled = {key_of(message)[0] for _, message in others if is_pedal(message) and message[2]}
        channels = sorted(pedalled.union(distinct(played.part).tolist())) or [0]
        parts = _parts(channels, [_PARTNER, *BAND_PARTS][: len(own)])
        players = len(parts) - len(own)
        part_of = dict.fromkeys(channels, 0) | {parts[row].channel: row for row in range(players)}

        strokes = [replace(played, part=np.array([part_of[each] for each in played.part.tolist()], np.int64))]
        strokes += [replace(each, part=each.part * 0 + row) for row, each in enumerate(own, players)]
        places = self._tempo.to_quarters([time_s for time_s, _ in others]).tolist()
        pedal, events = [], []
        for place, (_, message) in zip(places, others, strict=True):
            channel, part = key_of(message)[0], part_of.get(key_of(message)[0], 0)
            if parts[part].channel != channel:  # silent, or without a part of its own
                continue
            if message[0] & 0xF0 == codes.CONTROLLER and message[1] == codes.SUSTAIN:
                pedal.append((place, part, message[2]))
            else:
                events.append(Event(place, part + 1, message))
        empty = Score(Notes.build(), parts, self._tempo, (self._metre,), is_performance=True)
        marks = PedalMarks.build(*np.reshape(pedal, (-1, 3)).T)
        return as_performance(PlayedNotes.join(strokes), replace(empty, pedal=marks, events=tuple(events)))


def _parts(player_channels: list[int], own: list[Part]) -> tuple[Part, ...]:
    """The player's parts on their own channels, as many as leave room for the others, which move aside."""
    drums = {codes.DRUM_CHANNEL}
    room = codes.CHANNELS - len(drums) - sum(part.channel not in drums for part in own)
    taken = [each for each in player_channels if each not in drums][:room]
    parts = [
        Part(f"Player {number}" if number > 1 else "Player", channel=channel)
        for number, channel in enumerate([*taken, *drums.intersection(player_channels)], 1)
    ]
    for part in own:
        if part.channel in taken:
            part = part._replace(channel=max(set(range(codes.CHANNELS)).difference(taken, drums)))
        parts.append(part)
        taken += [part.channel] * (part.channel not in drums)
    return tuple(part._replace(is_piano=False) for part in parts)  # pianos would share one pedal
