"""Finding an instrument's pitch and amplitude fields by nudging each field and seeing what follows it."""

import re

import numpy as np

from melodia.formats.csound.orchestra import may_read
from melodia.formats.csound.sketch import Signal, Sketch, Studio
from melodia.formats.notelist.fields import PITCH_UNITS, Field, Instrument, Reading, to_dbfs, to_keys
from melodia.formats.notelist.guessing import guess_from_values
from melodia.runs import distinct
from melodia.table import Bools, Floats

PROBE_NOTES = 6
LEAST_VOTES = 0.25  # a filter that follows the field in every note is just enough
MAX_COMPUTED_PITCHES = 1024
AUDIBLE_KEYS = (8, 135)
NOTES_AT_ONCE = 8192
MAX_TAIL_S = 60
_AMPLITUDE_NAME = re.compile(
    r"[ik]_?(?:amp(?:l|litude)?|vol(?:ume)?|db|loud(?:ness)?|(?:midi)?vel(?:oc|ocity)?)[0-9]?", re.I
)
_BASIS = "the orchestra"


def probe(studio: Studio, instrument: Instrument) -> Reading:
    """What the orchestra shows about an instrument that it defines."""
    trial = _Trial(studio, instrument)
    pitch, keys = trial.pitch()
    amplitude = trial.amplitude(pitch)
    is_silent = not np.any(trial.sketch.level) and not trial.sketch.velocities
    if is_silent and not (pitch and (amplitude or pitch.unit != "hz")):
        return Reading(basis=_BASIS, is_fixed=True)
    gain = trial.gain(amplitude) if amplitude else None
    basis, sent = _BASIS, trial.sketch.sent
    if not pitch and (pitch := _pitch_by_value(studio, instrument, amplitude)):
        basis = "the values and the orchestra"
    return Reading(
        pitch,
        amplitude,
        basis,
        keys=keys,
        gain=gain or 1.0,
        is_gain_known=bool(gain) and trial.sketch.is_peak_known,
        send_share=float(np.nan_to_num(np.divide(sent, sent + trial.sketch.peak)).max()),
        tail_s=trial.tail_s(),
        envelope_s=_envelope_s(studio, instrument) if trial.sketch.spans else 0.0,
    )


def _pitch_by_value(studio: Studio, instrument: Instrument, amplitude: Field | None) -> Field | None:
    """A pitch that an unknown opcode hides. Pitches are never rewritten, so a wrong guess costs little."""
    pitch = guess_from_values(instrument).pitch
    if not pitch or (amplitude and amplitude.number == pitch.number):
        return None
    varies = len(distinct(np.nan_to_num(pitch.column(instrument.values)))) > 2
    lines = studio.orchestra.instruments[instrument.name]
    return pitch if varies and may_read(lines, range(pitch.number, pitch.number + 1)) else None


def _envelope_s(studio: Studio, instrument: Instrument) -> Floats:
    """For each note, the length at which a segment such as `p3 - iattack - idecay` has shrunk to nothing."""
    needed_s = np.zeros(len(instrument.values))
    lengths_s = np.array([[100.0], [200.0]])
    for first in range(0, len(needed_s), NOTES_AT_ONCE):
        part = slice(first, first + NOTES_AT_ONCE)
        notes = instrument.values[part]
        for span in _sketch(studio, instrument.name, notes, np.array(True), lengths_s).spans:
            if np.ndim(span) == 2:  # it depends on the length
                growth = (span[1] - span[0]) / (lengths_s[1] - lengths_s[0])
                vanishes_s = (lengths_s[0] - span[0] / growth).round(6)
                needed_s[part] = np.fmax(needed_s[part], np.where(growth > 1e-6, vanishes_s, 0))
    return needed_s


def _sketch(studio: Studio, name: str, notes: Floats, for_peak: Bools, length_s: Signal = 1.0) -> Sketch:
    sketch = Sketch(studio, for_peak)
    sketch.play(name, [np.float64(1), np.float64(0), np.float64(length_s), *np.nan_to_num(notes).T[3:]])
    return sketch


def _follows(moves: Floats, keys: Floats) -> Bools:
    """Whether frequencies move by as many semitones as fields would in some unit, under every nudge."""
    expected = keys[:, 1:] - keys[:, :1]
    return np.asarray((np.abs(moves - expected) < 0.1 + 0.1 * np.abs(expected)).all(axis=2))


class _Trial:
    """A few of an instrument's notes, each as written and with each field nudged in three ways."""

    def __init__(self, studio: Studio, instrument: Instrument) -> None:
        self._studio, self._instrument = studio, instrument
        values = instrument.values
        self._numbers = [n for n in range(4, values.shape[1] + 1) if np.isfinite(values[:, n - 1]).any()]
        chosen = np.nan_to_num(
            values[distinct(np.linspace(0, len(values) - 1, PROBE_NOTES).astype(np.int64))]
        )
        # Axes: for peak or pitch, field nudged, nudge (the first is none), note, field.
        self._notes = np.tile(chosen, (2, max(len(self._numbers), 1), 4, 1, 1))
        for index, number in enumerate(self._numbers):
            value = chosen[:, number - 1]
            self._notes[:, index, 1:, :, number - 1] = value / 2, value - 1, value + 0.01
        flat = self._notes.reshape(-1, values.shape[1])
        self.sketch = _sketch(studio, instrument.name, flat, np.arange(len(flat)) < len(flat) // 2)

    def _shaped(self, signal: Signal) -> Floats:
        shape = self._notes.shape[:-1]
        return np.reshape(signal, shape) if np.ndim(signal) else np.full(shape, signal, np.float64)

    def _nudged(self, number: int) -> Floats:
        """A field's values, by nudge and note."""
        return self._notes[0, self._numbers.index(number), :, :, number - 1]

    def pitch(self) -> tuple[Field | None, Floats | None]:
        """The field that most audible frequencies follow, and the notes' keys if no unit gives them."""
        if not self._numbers or not self.sketch.pitches:
            return None, None
        # Axes from here on: frequency, field, (nudge,) note.
        weights = np.array([weight for weight, _ in self.sketch.pitches])[:, None]
        keys = np.array([self._shaped(keys)[1] for _, keys in self.sketch.pitches])
        is_audible = (keys[:, :, 0] > AUDIBLE_KEYS[0]) & (keys[:, :, 0] < AUDIBLE_KEYS[1])
        moves = keys[:, :, 1:] - keys[:, :, :1]
        nudged = np.array([self._nudged(number) for number in self._numbers])
        follows = {unit: _follows(moves, to_keys(nudged, unit)) & is_audible for unit in PITCH_UNITS}
        if not any(notes.any() for notes in follows.values()):  # an index into a scale, perhaps
            varies = np.ptp(nudged[:, 0], axis=1)[:, None] > 0
            follows = {"computed": (np.abs(moves[:, :, :2]) > 0.9).any(axis=2) & is_audible & varies}
        votes = {unit: notes.mean(axis=2) * weights for unit, notes in follows.items()}
        unit = max(votes, key=lambda unit: votes[unit].sum(axis=0).max())
        index = int(votes[unit].sum(axis=0).round(6).argmax())
        if votes[unit][:, index].sum() < LEAST_VOTES:
            return None, None
        field = Field(self._numbers[index], unit)
        sink = int(
            ((votes[unit][:, index] > 0) * is_audible[:, index].sum(axis=1) + votes[unit][:, index]).argmax()
        )
        heard = is_audible[sink, index]
        transposition = np.abs(keys[sink, index, 0] - to_keys(nudged[index, 0], unit))[heard]
        if unit in PITCH_UNITS and follows[unit][sink, index][heard].all() and transposition.max() < 37:
            return field, None
        return Field(field.number, "computed"), self._computed_keys(field, sink)

    def _computed_keys(self, field: Field, sink: int) -> Floats:
        column = np.nan_to_num(field.column(self._instrument.values))
        order = np.argsort(column)
        rows = order[np.searchsorted(column[order], distinct(column))]
        rows = rows[:: 1 + len(rows) // MAX_COMPUTED_PITCHES]
        notes = self._instrument.values[rows]
        pitches = _sketch(self._studio, self._instrument.name, notes, np.zeros(len(rows), bool)).pitches
        keys = pitches[sink][1] if sink < len(pitches) else np.nan
        return np.asarray(np.interp(column, column[rows], np.broadcast_to(keys, len(rows))))

    def amplitude(self, pitch: Field | None) -> Field | None:
        """The field that the output follows as an amplitude, or that is plainly meant as one."""
        ranked = []
        for number in self._numbers:
            if (pitch and number == pitch.number) or self._bends_pitch(number):
                continue
            names = [
                name.lower()
                for name, value in self.sketch.assigned
                if _AMPLITUDE_NAME.fullmatch(name) and self._law(value, number)
            ]
            unit, is_traced = self._unit(number, names)
            if unit:
                ranked.append(((is_traced, bool(names), unit != "linear", -number), Field(number, unit)))
        return max(ranked)[1] if ranked else None

    def _unit(self, number: int, names: list[str]) -> tuple[str | None, bool]:
        """The field's unit if it is an amplitude, and whether the whole output was seen to follow it."""
        sketch, column = self.sketch, self._instrument.values[:, number - 1]
        law, slope = self._law(sketch.level, number), self._slope(sketch.level, number)
        is_traced = law is not None
        converted = [unit for unit, value in sketch.decibels if self._is_offset(value, number)]
        if np.nanmin(column) >= 0 and 1 < np.nanmax(column) <= 127 and not converted:
            if any(self._law(velocity, number) for velocity in sketch.velocities):
                return "velocity", True
            lines = self._studio.orchestra.instruments[self._instrument.name]
            is_divided = slope > 0.5 and any(re.search(r"/\s*12[78]\b(?!\.[1-9])", line) for line in lines)
            if slope >= 0 and (is_divided or any("vel" in name for name in names)):
                return "velocity", slope > 0.5
        if law is None and slope > 0.01:
            law = self._law(sketch.tone, number)
        is_index = any(self._slope(index, number) for index in sketch.indices)
        is_depth = slope == 0 and any(self._slope(keys, number) for _, keys in sketch.pitches)
        if law is None and names and slope >= 0 and not (is_index or is_depth):
            is_linear = (slope == 0 or 0.3 < slope < 1.2) and not any("db" in name for name in names)
            law = "db" if converted else "linear" if is_linear else None
        return (converted[0] if law == "db" and converted else law), is_traced

    def _changes_db(self, signal: Signal, number: int) -> Floats:
        """How a signal's peak changes, by nudge and note."""
        sizes = np.abs(self._shaped(signal)[0, self._numbers.index(number)])
        return np.asarray(20 * np.log10(sizes[1:] / sizes[0]))

    def _law(self, signal: Signal, number: int) -> str | None:
        """Whether a signal is in proportion to a field, or follows it in dB, in all notes that sound."""
        changes, nudged = self._changes_db(signal, number), self._nudged(number)
        laws = {"linear": 20 * np.log10(np.abs(nudged[1:] / nudged[0])), "db": nudged[1:] - nudged[0]}
        for law, expected in laws.items():
            sounds = np.isfinite(changes[2]) & np.isfinite(expected[2])
            errors = np.abs(changes - expected)[::2, sounds]
            if sounds.any() and np.all(errors <= 0.2 * np.abs(expected[::2, sounds]) + 1e-9):
                return law
        return None

    def _slope(self, signal: Signal, number: int) -> float:
        """The mean fall of a signal when the field is halved: 1 if it halves too."""
        changes = self._changes_db(signal, number)[0]
        return float(np.mean(changes[np.isfinite(changes)]) / -6.02) if np.isfinite(changes).any() else 0.0

    def _is_offset(self, signal: Signal, number: int) -> bool:
        values = self._shaped(signal)[0, self._numbers.index(number)]
        return bool(np.allclose(values[0] - values[2], 1))

    def _bends_pitch(self, number: int) -> bool:
        index = self._numbers.index(number)
        keys = [self._shaped(keys)[1, index] for weight, keys in self.sketch.pitches if weight == 1]
        moved = sum(bool(np.any((np.abs(k[1] - k[0]) > 0.3) & (k[0] > AUDIBLE_KEYS[0]))) for k in keys)
        return 2 * moved >= max(len(keys), 1)  # a converter and its oscillator count as two

    def tail_s(self) -> float:
        """The longest that a note sounds after its end."""
        return float(np.nan_to_num(self._shaped(self.sketch.tail_s)[0, 0, 0]).clip(0, MAX_TAIL_S).max())

    def gain(self, field: Field) -> float | None:
        """The most that the output's peak exceeds the field's face value, as a factor."""
        face = 10 ** (to_dbfs(self._nudged(field.number)[0], field.unit, self._studio.full_scale) / 20)
        gains = self._shaped(self.sketch.peak + self.sketch.sent)[0, 0, 0] / self._studio.full_scale / face
        gains = gains[np.isfinite(gains) & (gains > 1e-12) & (gains < 1e12)]
        return float(gains.max()) * self.sketch.overshoot if len(gains) else None
