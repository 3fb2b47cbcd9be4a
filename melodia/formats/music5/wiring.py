"""Finding an instrument's pitch and amplitude fields by following its unit generators to OUT."""

from typing import NamedTuple

import numpy as np

from melodia.formats.music5.cards import Card
from melodia.formats.notelist.fields import Field, Instrument, Reading, to_keys
from melodia.formats.notelist.guessing import could_be_db

TABLE_STEPS = 511
LEAST_HZ = 50  # as an increment this would be a shriek


class _Signal(NamedTuple):
    """The fields that a signal depends on."""

    scales: tuple[int, ...] = ()  # it is in proportion to these
    centres: tuple[int, ...] = ()  # it is these plus a wobble
    pitches: tuple[int, ...] = ()


def read_wiring(units: list[Card], instrument: Instrument, converted: set[int], rate_hz: float) -> Reading:
    """`converted` holds the fields that CONVT is told to turn from Hz into increments."""
    outputs = _outputs(units)
    free = range(instrument.first_free_field, instrument.values.shape[1] + 1)
    pitch = next((number for output in outputs for number in output.pitches if number in free), None)
    shared = [
        n for n in (outputs[0].scales if outputs else ()) if all(n in output.scales for output in outputs)
    ]
    amplitude = min((number for number in shared if number in free and number != pitch), default=None)
    if amplitude and could_be_db(instrument.values[:, amplitude - 1]):
        amplitude = None  # faint, or decibels that the site's CONVT converts
    reading = Reading(amplitude=Field(amplitude, "linear") if amplitude else None, basis="the instrument")
    if pitch is None:
        return reading
    values = instrument.values[:, pitch - 1]
    if pitch in converted or np.mean(values >= LEAST_HZ) >= 0.5:
        return reading._replace(pitch=Field(pitch, "hz"))
    keys = to_keys(values * rate_hz / TABLE_STEPS, "hz")
    return reading._replace(pitch=Field(pitch, f"increment at {rate_hz:g} Hz"), keys=keys)


def _outputs(units: list[Card]) -> list[_Signal]:
    blocks: dict[str, _Signal] = {}
    outputs = []
    for unit in units:
        names = [name.upper() for name in unit.fields[1:]] + [""] * 5
        inputs = [_field(name) or blocks.get(name, _Signal()) for name in names[:4]]
        first, second = inputs[:2]
        if unit.code in ("OSC", "IOS"):
            blocks[names[2]] = _Signal(
                first.scales or first.centres, (), (second.centres + second.scales + first.pitches)[:8]
            )
        elif unit.code in ("RAN", "RAH", "ENV"):
            blocks[names[2]] = _Signal(first.scales, (), first.pitches)
        elif unit.code == "MLT":
            scales = (first.scales or first.centres) + (second.scales or second.centres)
            blocks[names[2]] = _Signal(scales[:8], (), (first.pitches + second.pitches)[:8])
        elif unit.code in ("AD2", "AD3", "AD4"):
            terms = inputs[: int(unit.code[2])]
            scales = tuple(n for n in first.scales if all(n in term.scales for term in terms))
            centres = [n for term in terms for n in term.centres]
            pitches = [n for term in terms for n in term.pitches]
            blocks[names[len(terms)]] = _Signal(scales, tuple(centres[:8]), tuple(pitches[:8]))
        elif unit.code == "FLT":
            blocks[names[1]] = first
        elif unit.code in ("OUT", "STR"):
            outputs += [signal for signal in inputs[: 1 + (unit.code == "STR")] if any(signal)]
    return outputs


def _field(name: str) -> _Signal | None:
    is_field = name[:1] == "P" and name[1:].isdecimal() and len(name) < 5
    return _Signal((int(name[1:]),), (int(name[1:]),)) if is_field else None
