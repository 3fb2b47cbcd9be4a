"""The voices laid end to end as one table of events, with the articulation that bare notes suggest."""

import numpy as np

from melodia.analysis.harmony import MELODIC_CHARGE, Harmony
from melodia.analysis.line import SUBPHRASE, Line
from melodia.analysis.metre import MetricalPlaces
from melodia.analysis.phrases import Phrases
from melodia.analysis.timeline import Timeline
from melodia.notes import Mark
from melodia.runs import group_max, run_ends, run_starts
from melodia.table import Bools, Floats, Ints

LONGEST_INFERRED_STACCATO_MS = 260
LEAST_REST_S = 0.03


class Events:
    """Builds lines from a timeline's analysis."""

    def __init__(self, timeline: Timeline, metre: MetricalPlaces, harmony: Harmony, phrases: Phrases) -> None:
        self.timeline, self.metre, self.harmony, self.phrases = timeline, metre, harmony, phrases

    def of_voices(self, voice: Ints) -> tuple[Line, Ints, Ints]:
        """All voices one after another, the voice of each event, and the event of each main note."""
        main, tempo = self.timeline.main, self.timeline.score.tempo
        order = np.lexsort((main.pitch, self.timeline.first, voice))
        keys = voice[order], self.timeline.first[order]
        chord, top = np.cumsum(run_starts(*keys)) - 1, order[run_ends(*keys)]
        end = group_max(chord, main.end_quarters[order], len(top))
        onset, is_last = main.onset_quarters[top], run_ends(voice[top])
        following = np.where(is_last, end, np.roll(onset, -1))
        has_rest = tempo.to_seconds(following) - tempo.to_seconds(end) > LEAST_REST_S
        # Each chord becomes one event, or two where a rest follows it.
        source = np.repeat(np.arange(len(top)), 1 + has_rest)
        is_rest = ~run_starts(source)
        marks = np.bitwise_or.reduceat(main.marks[order], np.flatnonzero(run_starts(*keys)))
        line = self._line(
            voice[top][source],
            np.where(is_rest, end[source], onset[source]),
            np.where(has_rest[source] & ~is_rest, end[source], following[source]),
            is_rest,
            main.pitch[top][source],
            marks[source],
        )
        event = np.empty(len(main), np.int64)
        event[order] = np.flatnonzero(~is_rest)[chord]
        return line, voice[top][source], event

    def of_lead(self, is_melody: Bools) -> Line:
        """One event per step: its melody note, else its highest, or a rest where no note starts."""
        timeline, steps = self.timeline, self.timeline.step_count
        choice = group_max(
            timeline.first, (timeline.main.pitch + 128 * is_melody) << 32 | timeline.main.marks, steps
        )
        positions = timeline.score.positions_quarters
        is_rest = timeline.chord_size == 0
        return self._line(
            np.zeros(steps, np.int64),
            positions[:-1],
            positions[1:],
            is_rest,
            choice >> 32 & 127,
            choice & 2**32 - 1,
        )

    def _line(
        self, voice: Ints, onset: Floats, end: Floats, is_rest: Bools, pitch: Ints, marks: Ints
    ) -> Line:
        score, metre = self.timeline.score, self.metre
        step = np.clip(np.searchsorted(score.positions_quarters, onset, "right") - 1, 0, len(metre) - 1)
        into_step = onset - score.positions_quarters[step]
        onset_ms = 1000 * score.tempo.to_seconds(onset)
        nominal_ms = 1000 * score.tempo.to_seconds(end) - onset_ms
        pitch, sounding = np.where(is_rest, 0, pitch), np.flatnonzero(~is_rest)
        phrase_start, phrase_end = np.zeros((2, len(onset)), np.int64)
        for level, numbers in self.phrases.number.items():
            number = numbers[step[sounding]]
            phrase_start[sounding] |= (run_starts(voice[sounding], number) & (number >= 0)) << level
            phrase_end[sounding] |= (run_ends(voice[sounding], number) & (number >= 0)) << level
        root = self.harmony.chord_root[step]
        marks = np.where(is_rest, 0, marks)
        return Line(
            onset_quarters=onset,
            onset_ms=onset_ms,
            nominal_ms=nominal_ms,
            is_rest=is_rest,
            pitch=pitch,
            marks=marks | self._inferred_marks(voice, nominal_ms, is_rest, pitch, marks, phrase_end),
            position=step,
            phrase_start=phrase_start,
            phrase_end=phrase_end,
            chord_root=root,
            chord_start=run_starts(voice, np.cumsum(self.harmony.chord_start)[step]),
            melodic_charge=np.where(is_rest, 0, MELODIC_CHARGE[(pitch - root) % 12]),
            harmonic_charge=self.harmony.harmonic_charge[step],
            beats=metre.beats[step],
            beat_unit=metre.beat_unit[step],
            bar_offset_quarters=(metre.bar_offset_quarters[step] + into_step) % metre.bar_quarters[step],
            metre_offset_quarters=metre.metre_offset_quarters[step] + into_step,
            tempo_qpm=score.tempo.tempo_at(onset),
        )

    def _inferred_marks(
        self, voice: Ints, nominal_ms: Floats, is_rest: Bools, pitch: Ints, marks: Ints, phrase_end: Ints
    ) -> Ints:
        """Where a score has no staccato marks or no slurs at all, the ones that a player would assume."""
        written = self.timeline.main
        goes_on = ~is_rest & ~run_ends(voice)
        joins = goes_on & ~np.roll(is_rest, -1)
        leap = np.abs(np.roll(pitch, -1) - pitch)
        is_short = (marks & Mark.STACCATO) > 0
        if not written.has(Mark.STACCATO).any():
            is_free = (marks & (Mark.SLURRED | Mark.SLUR_END | Mark.TENUTO)) == 0
            stands_alone = np.where(joins, leap == 0, np.roll(is_rest, 1) | (np.roll(pitch, 1) == pitch))
            is_short = goes_on & is_free & stands_alone & (nominal_ms <= LONGEST_INFERRED_STACCATO_MS)
        inferred = is_short * Mark.STACCATO.value
        if not written.has(Mark.SLURRED).any():
            slurred = joins & ~is_short & (leap > 0) & (leap <= 12) & (phrase_end >> SUBPHRASE & 1 == 0)
            was_slurred = np.roll(slurred, 1)
            inferred |= slurred * Mark.SLURRED.value | (slurred & ~was_slurred) * Mark.SLUR_START.value
            inferred |= (was_slurred & ~slurred) * Mark.SLUR_END.value
        return np.asarray(inferred)
