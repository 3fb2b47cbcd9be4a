"""A simple rhythm section: walking bass, comping chords and drums, a bar at a time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from melodia.formats.midi.codes import DRUM_CHANNEL
from melodia.jam.changes import Changes
from melodia.jam.harmony import NO_CHORD, root_of, tensions_of, tones_of
from melodia.jam.solo import TICKS_PER_BEAT
from melodia.level import velocity_to_db
from melodia.performance import PlayedNotes
from melodia.score import Part

# Channel 3 is passed over because older Disklaviers take their pedal from it.
BAND_PARTS = (
    Part("Bass", channel=3, program=32, is_piano=False),
    Part("Chords", channel=4, program=4, is_piano=False),
    Part("Drums", channel=DRUM_CHANNEL, is_piano=False),
)
_BASS, _CHORDS, _DRUMS = range(3)
_KICK, _STICKS, _HI_HAT, _RIDE, _CRASH = 36, 37, 44, 51, 49
_LOWEST_BASS, _HIGHEST_BASS, _LOWEST_CHORD_NOTE = 28, 50, 50
# Where a chord is struck, in beats from its start, and for how long.
_COMPING = (((0, 0.9), (1.5, 0.3)), ((0, 1.6),), ((0.5, 0.4), (2, 0.9)), ((0, 0.5), (2.5, 0.9)))

_Stroke = tuple[float, float, int, float, int]  # beat of the bar, beats held, pitch, velocity, part


class _Harmony(NamedTuple):
    """What sounds on one beat."""

    chord: int  # packed
    root: int
    bass: int


class Band:
    """Plays some changes, marking the start of each turn with a cymbal."""

    def __init__(self, changes: Changes, tempo_bpm: float, swing: float, turn_bars: int, seed: int) -> None:
        self._changes = changes
        self._beat_s = 60 / tempo_bpm
        self._off_beat = swing / (1 + swing)
        self._turn_bars = turn_bars
        self._random = np.random.default_rng(seed)
        self._bass_pitch = 38

    def bar(self, number: int) -> PlayedNotes:
        """The strokes of a bar, in seconds from its start. Bars before 0 count in."""
        beats = self._changes.beats_per_bar
        if number < 0:
            strokes: list[_Stroke] = [(beat, 0.2, _STICKS, 80, _DRUMS) for beat in range(beats)]
        else:
            tick = (number * beats + np.arange(beats + 1)) * TICKS_PER_BEAT
            chords = self._changes.chord_at(tick)
            columns = np.array([chords, root_of(chords), self._changes.bass_at(tick)])
            harmonies = [_Harmony(*each) for each in columns.T.tolist()]
            strokes = self._drums(number) + self._bass(harmonies) + self._comping(harmonies[:-1])
        beat, held, pitch, velocity, part = np.array(strokes).T
        onset_s = np.where(beat % 1 > 0, beat // 1 + self._off_beat, beat) * self._beat_s
        release_s = np.minimum(onset_s + held * self._beat_s, (beats - 0.02) * self._beat_s)
        level_db = velocity_to_db(velocity + self._random.normal(0, 2.5, len(velocity)))
        return PlayedNotes(onset_s, release_s, pitch.astype(np.int64), level_db, part.astype(np.int64))

    def _drums(self, number: int) -> list[_Stroke]:
        beats = range(self._changes.beats_per_bar)
        strokes: list[_Stroke] = [(beat, 0.15, _RIDE, 62 if beat % 2 else 54, _DRUMS) for beat in beats]
        for beat in beats[1::2]:
            strokes += [(beat, 0.15, _HI_HAT, 56, _DRUMS), (beat + 0.5, 0.15, _RIDE, 44, _DRUMS)]
        if number % self._turn_bars == 0:
            strokes += [(0, 0.15, _KICK, 56, _DRUMS), (0, 0.15, _CRASH, 42, _DRUMS)]
        return strokes

    def _bass(self, harmonies: list[_Harmony]) -> list[_Stroke]:
        """The bass note on each new chord and bar, led into by a semitone, and chord tones between."""
        strokes: list[_Stroke] = []
        for beat, (now, coming) in enumerate(pairwise(harmonies)):
            if now.chord == NO_CHORD:
                continue
            if not beat or now != harmonies[beat - 1]:
                classes = [now.bass]
            elif coming != now and coming.chord != NO_CHORD:
                classes = [coming.bass - 1, coming.bass + 1]
            elif now.bass != now.root:  # walking on the chord's tones would make it another chord
                classes = [now.bass]
            else:
                classes = [now.root + step for step in tones_of(now.chord)[1:]]
            reach = [
                pitch
                for pitch in range(_LOWEST_BASS, _HIGHEST_BASS)
                if any((pitch - each) % 12 == 0 for each in classes)
            ]
            just_played = {self._bass_pitch, *(stroke[2] for stroke in strokes[-2:])}
            self._bass_pitch = min(
                reach,
                key=lambda pitch: (
                    abs(pitch - self._bass_pitch) + 8 * (pitch in just_played) + 3 * self._random.random()
                ),
            )
            strokes.append((beat, 0.9, self._bass_pitch, 76, _BASS))
        return strokes

    def _comping(self, harmonies: list[_Harmony]) -> list[_Stroke]:
        """Voicings close together below the soloists, which leave the root to the bass if it has it."""
        strokes: list[_Stroke] = []
        starts = [beat for beat, now in enumerate(harmonies) if not beat or now != harmonies[beat - 1]]
        for start, stop in pairwise([*starts, len(harmonies)]):
            chord, root, bass = harmonies[start]
            tones = tones_of(chord)
            steps = [*tones[len(tones) > 3 and bass == root :], *tensions_of(chord)[:2]]
            pitches = [_LOWEST_CHORD_NOTE + (root + step - _LOWEST_CHORD_NOTE) % 12 for step in steps]
            for offset, held in _COMPING[self._random.integers(len(_COMPING))]:
                if (room := stop - start - offset - 0.35) > 0:
                    strokes += [(start + offset, min(held, room), pitch, 48, _CHORDS) for pitch in pitches]
        return strokes
