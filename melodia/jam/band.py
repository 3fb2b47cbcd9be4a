"""A simple rhythm section: walking bass, comping chords and drums, a bar at a time."""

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
            chords = self._changes.chord_at((number * beats + np.arange(beats + 1)) * TICKS_PER_BEAT)
            chord_list, roots = chords.tolist(), root_of(chords).tolist()
            strokes = (
                self._drums(number) + self._bass(chord_list, roots) + self._comping(chord_list[:-1], roots)
            )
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

    def _bass(self, chords: list[int], roots: list[int]) -> list[_Stroke]:
        """The root on each new chord and bar, led into by a semitone, and chord tones between."""
        strokes: list[_Stroke] = []
        for beat, chord in enumerate(chords[:-1]):
            if chord == NO_CHORD:
                continue
            if not beat or chord != chords[beat - 1]:
                classes = [roots[beat]]
            elif chords[beat + 1] not in (chord, NO_CHORD):
                classes = [roots[beat + 1] - 1, roots[beat + 1] + 1]
            else:
                classes = [roots[beat] + step for step in tones_of(chord)[1:]]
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

    def _comping(self, chords: list[int], roots: list[int]) -> list[_Stroke]:
        """Rootless voicings, close together below the soloists."""
        strokes: list[_Stroke] = []
        starts = [beat for beat, chord in enumerate(chords) if not beat or chord != chords[beat - 1]]
        for start, stop in zip(starts, [*starts[1:], len(chords)], strict=True):
            tones = tones_of(chords[start])
            steps = [*tones[len(tones) > 3 :], *tensions_of(chords[start])[:2]]
            pitches = [_LOWEST_CHORD_NOTE + (roots[start] + step - _LOWEST_CHORD_NOTE) % 12 for step in steps]
            for offset, held in _COMPING[self._random.integers(len(_COMPING))]:
                if (room := stop - start - offset - 0.35) > 0:
                    strokes += [(start + offset, min(held, room), pitch, 48, _CHORDS) for pitch in pitches]
        return strokes
