"""A device's limits, and fitting a performance to them."""

from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import numpy as np

from melodia.devices.keys import KeyTimes, fit_strokes, fold_into_range
from melodia.devices.pedals import fit_other_pedals, fit_sustain, one_pedal, other_pedals_as_one
from melodia.formats.midi import codes
from melodia.formats.midi.layout import lay_out
from melodia.level import velocity_to_db
from melodia.notes import Notes
from melodia.performance import Performance
from melodia.score import Event, Part

ROUNDING_MS = 1.0  # added to each limit: the longest tick of a fixed-tempo file
_EASED = b"\x7dmelodia eased "
# Text, copyright, lyric, marker, cue, and the end of a closing silence.
_KEPT_METAS = {bytes([codes.META, kind]) for kind in (1, 2, 5, 6, 7, codes.END_OF_TRACK)}


class Device(NamedTuple):
    """What a profile says. The defaults limit nothing."""

    name: str = "the device"
    single_track: bool = False
    fixed_tempo: bool = True
    piano_channel: int = 0  # from 1: all parts go to one piano there. 0 keeps the parts as they are
    lowest_key: int = 0
    highest_key: int = 127
    velocity_curve: tuple[tuple[float, float], ...] = ()  # (dB, velocity), level beyond both ends
    least_note_ms: float = 0
    preferred_note_ms: float = 0
    least_release_ms: float = 0
    preferred_release_ms: float = 0
    least_pedal_ms: float = 0
    input_delay_ms: float = 0

    def adapt(self, performance: Performance) -> Performance:
        """The performance within this device's limits. Changed or lost notes add to the score's notices."""
        is_eased = self._easing_mark(performance) in (event.data for event in performance.score.events)
        if self.piano_channel:
            performance = self._on_one_piano(performance)
        performance = self._within_key_times(self._within_range(performance))
        if self.velocity_curve:
            performance = self._marked(performance if is_eased else self._eased(performance))
        least_pedal_s = _with_rounding_s(self.least_pedal_ms)
        return fit_other_pedals(fit_sustain(performance, least_pedal_s), least_pedal_s)

    def _eased(self, performance: Performance) -> Performance:
        velocity = np.interp(performance.notes.level_db, *np.array(self.velocity_curve).T)
        return replace(performance, notes=replace(performance.notes, level_db=velocity_to_db(velocity)))

    def _easing_mark(self, performance: Performance) -> bytes:
        """It sums up the curve and the velocities, so it stops holding once either of them changes."""
        numbers = np.r_[np.ravel(self.velocity_curve), np.sort(performance.all_notes.velocity)]
        return codes.meta(
            codes.SEQUENCER_SPECIFIC, b"%s%08x" % (_EASED, crc32(numbers.astype("<f8").tobytes()))
        )

    def _marked(self, performance: Performance) -> Performance:
        """So that a file made for this device is not eased again when it is played."""
        others = (event for event in performance.score.events if not event.data[3:].startswith(_EASED))
        events = (Event(0.0, 0, self._easing_mark(performance)), *others)
        return replace(performance, score=replace(performance.score, events=events))

    def _on_one_piano(self, performance: Performance) -> Performance:
        score, notes, channel = performance.score, performance.notes, self.piano_channel - 1
        notices = []
        if others := np.count_nonzero(~score.is_piano):
            notices.append(f"notes of other instruments given to the piano: {others}")
        if len(score.fixed_notes):
            notices.append(f"drum notes and keyswitches left out: {len(score.fixed_notes)}")
        # Programs, volume and the like were meant for other instruments, and would mute or revoice this one.
        metas = [event._replace(track=0) for event in score.events if event.data[:2] in _KEPT_METAS]
        score = replace(
            score,
            notes=replace(score.notes, part=np.zeros_like(notes.part)),
            parts=(Part("Piano", channel=channel),),
            pedal=replace(score.pedal, part=np.zeros_like(score.pedal.part)),
            fixed_notes=Notes.build(),
            events=(*metas, *other_pedals_as_one(lay_out(score).events, channel)),
            source=None,
        )
        merged = Performance(
            score,
            performance.time_map,
            replace(notes, part=score.notes.part),
            performance.fixed_notes.take(slice(0)),
            one_pedal(performance.pedal, part=0),
        )
        return self._noting(merged, *notices)

    def _within_range(self, performance: Performance) -> Performance:
        pitch = fold_into_range(performance.notes.pitch, self.lowest_key, self.highest_key)
        if moved := np.count_nonzero(pitch != performance.notes.pitch):
            folded = replace(performance, notes=replace(performance.notes, pitch=pitch))
            keys = f"{self.lowest_key}-{self.highest_key}"
            return self._noting(folded, f"notes moved by octaves into keys {keys}: {moved}")
        return performance

    def _within_key_times(self, performance: Performance) -> Performance:
        score = performance.score
        times = KeyTimes(
            _with_rounding_s(self.least_note_ms),
            _with_rounding_s(max(self.preferred_note_ms, self.least_note_ms)),
            _with_rounding_s(self.least_release_ms),
            _with_rounding_s(max(self.preferred_release_ms, self.least_release_ms)),
        )
        channel = lay_out(score).part_channel[performance.notes.part]
        notes, rows = fit_strokes(performance.notes, channel, times)
        fitted = replace(performance, score=replace(score, notes=score.notes.take(rows)), notes=notes)
        if joined := len(score.notes) - len(rows):
            return self._noting(fitted, f"unisons and too-fast repeats joined to the note before: {joined}")
        return fitted

    def _noting(self, performance: Performance, *notices: str) -> Performance:
        score = performance.score
        added = tuple(f"for {self.name}, {notice}" for notice in notices)
        return replace(performance, score=replace(score, notices=score.notices + added))


def _with_rounding_s(limit_ms: float) -> float:
    return (limit_ms + ROUNDING_MS) / 1000
