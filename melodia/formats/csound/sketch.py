"""A rough run of an instrument on many notes at once, with one number for each signal.

Nothing is executed: known opcodes are imitated by arithmetic. A note is run for its peak, where an
oscillator stands for its amplitude, or for its pitch, where it stands for its mean, so vibrato drops out.
"""

from collections import ChainMap
from functools import reduce
from typing import Any

import numpy as np

from melodia.formats.csound import opcodes
from melodia.formats.csound.orchestra import ELEMENT, Expression, Orchestra, Step, parse_line
from melodia.formats.notelist.fields import to_keys
from melodia.table import Bools, Floats

MAX_CALL_DEPTH = 4
MAX_STEPS = 100_000  # for a whole orchestra
_CONSTANTS = {"sr": 44100.0, "kr": 4410.0, "ksmps": 10.0, "0dbfs": 32768.0, "$M_PI": np.pi}
_UNNUMBERED = 1e6  # where the numbers of arrays, and of tables that ask for none, start
_ARGUMENTS, _RESULTS = "<arguments>", "<results>"  # of a user-defined opcode; no variable has such a name
_DELAY_LINE = "<delay line>"

Signal = Any  # a number, or an array with one for each note
Variables = ChainMap[str, Signal]


class Studio:
    """An orchestra after its header has run: its global variables, and its tables that are not scaled to 1.

    Only tables of plain values have their contents; the others are empty.
    """

    def __init__(self, orchestra: Orchestra, tables: dict[float, Floats], forced_full_scale: float) -> None:
        self.orchestra, self.tables = orchestra, tables
        self.steps_left = MAX_STEPS
        self.globals: dict[str, Signal] = dict(_CONSTANTS)
        header = Sketch(self, np.array(True))
        header.run(orchestra.header, ChainMap(self.globals))
        self.started = header.started
        for name, value in self.globals.items():
            if name.startswith(("gk", "gi")) and value == 0:  # some control instrument will set it
                self.globals[name] = 1.0
        self.globals["0dbfs"] = forced_full_scale or self.globals["0dbfs"]
        self.full_scale = float(self.globals["0dbfs"]) if 0 < self.globals["0dbfs"] < 1e15 else 32768.0


class Sketch:
    """What one run of an instrument showed. One that `is_fed` runs an effect, with sound at its inputs."""

    def __init__(self, studio: Studio, for_peak: Bools, *, is_fed: bool = False) -> None:
        self.level: Signal = 0.0  # all outputs and sends together, so panning leaves it alone
        self.peak: Signal = 0.0  # the loudest channel
        self.sent: Signal = 0.0  # the loudest send
        self.tone: Signal = 0.0  # the amplitudes of the pitched oscillators
        self.is_peak_known = all(map(len, studio.tables.values()))
        self.overshoot = 1.0  # the factor by which the true peak may pass `peak`
        self.tail_s: Signal = 0.0  # how long the note sounds after its end
        self.pitches: list[tuple[float, Signal]] = []  # how much each counts, and its MIDI number
        self.velocities: list[Signal] = []
        self.decibels: list[tuple[str, Signal]] = []  # the unit, and what was converted from it
        self.indices: list[Signal] = []
        self.spans: list[Signal] = []  # the lengths of envelope segments
        self.assigned: list[tuple[str, Signal]] = []
        self.echoes_s: list[Signal] = []
        self.started: list[tuple[str, list[Signal]]] = []  # other instruments, with their fields
        self.hears_output = False
        self._is_fed = is_fed
        self._swinging: set[str] = set()  # the control signals that go below zero as far as above
        self._studio, self._for_peak, self._depth = studio, for_peak, 0

    def play(self, instrument: str, fields: list[Signal]) -> None:
        """Run an instrument, given its fields from p1 on."""
        own = {f"p{number}": value for number, value in enumerate(fields, 1)}
        length_s = own.get("p3", 0.0)
        variables = self.run(
            self._studio.orchestra.instruments.get(instrument, []), ChainMap(own, self._studio.globals)
        )
        self.tail_s = self.tail_s + np.maximum(own.get("p3", 0.0) - length_s, 0)
        self._send(
            [value for name, value in variables.maps[0].items() if name.startswith("ga")], is_direct=False
        )

    def run(self, lines: list[str], variables: Variables) -> Variables:
        """Follow some lines once, from top to bottom; each note takes its own branches."""
        active: Signal = True
        branches: list[tuple[Signal, Signal]] = []  # who reached each open `if`, and who has not taken it yet
        jumped: dict[str, Signal] = {}
        passed: set[str] = set()
        self._depth += 1
        for step in (
            (step for line in lines for step in parse_line(line)) if self._depth <= MAX_CALL_DEPTH else ()
        ):
            self._studio.steps_left -= 1 + len(step.arguments) // 4
            if self._studio.steps_left < 0:
                break
            if step.opcode == "label":
                passed.add(step.results[0])
                active = active | jumped.get(step.results[0], False)
            elif step.opcode in ("if", "elseif", "else", "goto"):
                holds = self._value(step.arguments[0], variables) != 0 if step.arguments else True
                if step.opcode == "goto":
                    if (label := step.results[0]) not in passed:  # never back into a loop
                        jumped[label] = jumped.get(label, False) | (active & holds)
                        active = active & np.logical_not(holds)
                    continue
                outer, left = branches.pop() if branches and step.opcode != "if" else (active, active)
                active = left & holds
                branches.append((outer, left & np.logical_not(holds)))
            elif step.opcode == "endif":
                active = branches.pop()[0] if branches else active
            else:
                self._step(step, variables, active)
        self._depth -= 1
        return variables

    def _step(self, step: Step, variables: Variables, active: Signal) -> None:
        name, results = step.opcode, step.results
        if self._is_fed and name == "init" and all(_is_audio(r) and r in variables for r in results):
            return  # a feedback loop keeps its level from the round before
        if name == "xin":
            values = variables.get(_ARGUMENTS, [])
        elif name == "passign":
            first = step.arguments[0] if step.arguments and isinstance(step.arguments[0], float) else 1
            values = [self._value(f"p{first + index:.0f}", variables) for index in range(len(results))]
        elif name == "xout":
            variables[_RESULTS] = [self._value(argument, variables) for argument in step.arguments]
            return
        elif name == "=" and len(results) == 1 and step.arguments:
            values = [self._value(step.arguments[0], variables, results[0])]
        else:
            values = self._apply(name, step.arguments, variables, results[0] if results else "")
        for index, result in enumerate(results if values else ()):
            value = values[min(index, len(values) - 1)]
            if active is not True and result in variables:
                value = np.where(active, value, variables[result])
            variables[result] = value
            self.assigned.append((result, value))

    def _value(self, expression: Expression, variables: Variables, target: str = "") -> Signal:
        if isinstance(expression, float):
            return np.float64(expression)
        if isinstance(expression, str):
            is_unset = expression.startswith(("ga", "gf")) or (
                expression[0] == "p" and expression[1:].isdigit()
            )
            self.is_peak_known &= not expression.startswith("gk")  # another instrument sets it
            return variables.get(expression, np.float64(not is_unset))
        name, arguments = expression
        return self._apply("==" if name == "=" else name, arguments, variables, target)[0]

    def _apply(
        self, name: str, arguments: list[Expression], variables: Variables, target: str
    ) -> list[Signal]:
        values = [self._value(argument, variables, target) for argument in arguments]
        if name in self._studio.orchestra.opcodes:
            inner = self.run(self._studio.orchestra.opcodes[name], variables.new_child({_ARGUMENTS: values}))
            variables.update({key: value for key, value in inner.maps[0].items() if key.startswith("g")})
            return list(inner.maps[0].get(_RESULTS) or [1.0])
        try:
            self.spans += _spans(name, values, variables.get("p3", 1.0))
            if name in opcodes.ECHOES:
                self.echoes_s.append(values[opcodes.ECHOES[name][0]] * opcodes.ECHOES[name][1])
            if self._is_fed and (name == "delayw" or name in opcodes.TAPS):
                written = np.abs(values[0]) if name == "delayw" else 0.0
                variables[_DELAY_LINE] = np.maximum(variables.get(_DELAY_LINE, 0.0), written)
                return [variables[_DELAY_LINE]]
            if name in ("p", "pindex"):
                return [self._value(f"p{np.ravel(values[0])[0]:.0f}", variables)]
            is_mix = name in "+-" and (
                all(map(_is_audio, arguments))
                or any(isinstance(term, str) and term in self._swinging for term in arguments)
            )
            if name in opcodes.FUNCTIONS and not is_mix:
                return [self._compute(name, values)]
            if name in opcodes.SPAWNERS:
                place, left_out = opcodes.SPAWNERS[name]
                called = arguments[place]
                number = f"{np.ravel(values[place])[0]:.0f}"
                fields = [values[place], *[np.float64(1)] * left_out, *values[place + 1 :]]
                called = called.strip('"') if isinstance(called, str) and called[0] == '"' else number
                self.started.append((called, fields))
                self.play(called, fields)
                self.is_peak_known = False
                return [np.float64(0)]
            audio = [value for argument, value in zip(arguments, values, strict=True) if _is_audio(argument)]
            return [self._imitate(name, values, audio, target)]
        except (IndexError, TypeError, ValueError):  # too few or too many arguments
            return [np.float64(1)]

    def _compute(self, name: str, values: list[Signal]) -> Signal:
        if name in opcodes.PITCH_CONVERTERS:
            self.pitches.append((1, to_keys(values[0], opcodes.PITCH_CONVERTERS[name])))
        function = opcodes.FUNCTIONS[name]
        return 1.0 * function(*values[: getattr(function, "nin", 4)])

    def _imitate(self, name: str, values: list[Signal], audio: list[Signal], target: str) -> Signal:
        if name in opcodes.RELEASES:
            self.tail_s = np.maximum(self.tail_s, values[opcodes.RELEASES[name]])
        if name in opcodes.KEYED:
            key, velocity = (values[place] for place in opcodes.KEYED[name])
            self.pitches.append((1, key))
            self.velocities.append(velocity)
        if name in opcodes.GENERATORS or name.startswith("STK"):
            self._swinging |= {target} if target.startswith("k") else set()
            return self._generate(name, values, is_heard=not target.startswith(("k", "gk", "i")))
        if name in opcodes.ENVELOPES or name in opcodes.CURVED_ENVELOPES:
            points = values[:: 2 if name in opcodes.ENVELOPES else 3]
            top = reduce(lambda a, b: np.where(np.abs(b) > np.abs(a), b, a), points)
            return np.where(self._for_peak | (np.abs(points[0]) < np.abs(top) / 4), top, points[0])
        if name in ("ampdb", "db", "ampdbfs"):
            self.decibels.append(("dbfs" if name == "ampdbfs" else "db", values[0]))
            return 10 ** (values[0] / 20) * (self._studio.globals["0dbfs"] if name == "ampdbfs" else 1)
        if name == "ampmidid":
            self.velocities.append(values[0])
            return (values[0] / 127) ** 2
        if name in opcodes.TABLE_READERS:
            return self._look_up(values)
        if name == ELEMENT:  # an array that is no list of constants stands for what was last put in it
            is_filled = np.ravel(values[1])[0] >= _UNNUMBERED
            return self._look_up(values) if is_filled else values[1]
        if name == "ftgen":
            if np.all(values[3] < 0):
                return self._store(values[0], values[4:] if np.all(values[3] == -2) else [])
            return np.where(values[0] == 0, -1.0, values[0])  # -1 is Csound's own sine
        if name == "fillarray" and not any(map(np.ndim, values)):
            return self._store(0, values)
        if name in opcodes.PASSING:
            return values[0]
        if name in opcodes.RANGES:
            return np.where(self._for_peak, np.maximum(values[0], values[1]), (values[0] + values[1]) / 2)
        if name in ("balance", "balance2", "gain"):
            return values[1] * (values[0] != 0)
        if name in opcodes.OUTPUTS or name in opcodes.SENDS:
            self._send(audio, is_direct=name in opcodes.OUTPUTS)
            return np.float64(0)
        if name in opcodes.RECEIVERS:
            self.is_peak_known &= self._is_fed and _is_audio(target)
            self.hears_output |= name == "monitor"
            return np.float64(self._is_fed or not _is_audio(target))
        return self._process(name, values, audio, target)

    def _generate(self, name: str, values: list[Signal], *, is_heard: bool) -> Signal:
        amplitude_at, frequency_at = opcodes.GENERATORS.get(name, opcodes.PHYSICAL_MODEL)
        amplitude = np.abs(values[amplitude_at]) if amplitude_at is not None else np.float64(1)
        if is_heard and frequency_at is not None:
            keys = to_keys(values[frequency_at], "hz")
            self.pitches.append((1, keys))
            self.tone = self.tone + amplitude
        if is_heard and name not in opcodes.PLAIN_OSCILLATORS:
            self._doubt_peak(name)
        return amplitude * self._for_peak

    def _process(self, name: str, values: list[Signal], audio: list[Signal], target: str) -> Signal:
        """An opcode that is not known: a filter or a mixer if it takes sound, and otherwise a source."""
        if name in opcodes.RESONATORS:
            self.pitches.append((0.3, to_keys(values[1], "hz")))
        if name in ("+", "-"):
            return np.where(
                self._for_peak, np.abs(values[0]) + np.abs(values[1]), opcodes.FUNCTIONS[name](*values)
            )
        if self._is_fed and name in opcodes.REVERBS:
            return reduce(np.maximum, map(np.abs, audio)) * opcodes.REVERBS[name](values)
        if name not in opcodes.GENTLE and (audio or _is_audio(target)):
            self._doubt_peak(name)
        if name == "sum":
            return sum(audio)
        if name in opcodes.SHAPERS:
            return np.sqrt(np.abs(audio[0]) * self._studio.globals["0dbfs"])
        return audio[0] if audio else np.float64(1)

    def _doubt_peak(self, opcode: str) -> None:
        self.overshoot = opcodes.MILD_GAIN
        self.is_peak_known &= opcode in opcodes.MILD

    def _store(self, wanted: Signal, values: list[Signal]) -> Signal:
        """Keep a table, and return its number."""
        number = float(np.ravel(wanted)[0]) or _UNNUMBERED + len(self._studio.tables)
        self._studio.tables[number] = np.array([np.ravel(value)[0] for value in values])
        return np.float64(number)

    def _look_up(self, values: list[Signal]) -> Signal:
        self.indices.append(values[0])
        table = self._studio.tables.get(float(np.ravel(values[1])[0]))
        if table is None or not len(table) or (len(values) > 2 and np.any(values[2])):
            return np.float64(1)
        return table[np.clip(np.nan_to_num(values[0]), 0, len(table) - 1).astype(np.int64)]

    def _send(self, signals: list[Signal], *, is_direct: bool) -> None:
        sizes = [np.abs(signal) for signal in signals]
        self.level = self.level + sum(sizes)
        loudest = reduce(np.maximum, sizes, 0.0)
        self.peak, self.sent = self.peak + loudest * is_direct, self.sent + loudest * (not is_direct)


def _spans(opcode: str, values: list[Signal], length_s: Signal) -> list[Signal]:
    """The lengths of an envelope's segments; none for any other opcode."""
    if opcode in opcodes.ADSR:
        return [length_s - values[0] - values[1] - values[3]]
    if opcode in opcodes.ENVELOPES:
        return values[1::2]
    return values[1::3] if opcode in opcodes.CURVED_ENVELOPES else []


def _is_audio(expression: Expression) -> bool:
    if isinstance(expression, tuple):
        name, arguments = expression
        return name in opcodes.GENERATORS or any(map(_is_audio, arguments))
    return isinstance(expression, str) and expression.startswith(("a", "ga", "f", "gf"))
