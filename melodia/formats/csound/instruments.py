"""A small orchestra, so that a score without one plays at once."""

from melodia.formats.notelist.fields import Field
from melodia.formats.notelist.piece import Piece

_VOICES = """sr = 44100
ksmps = 16
nchnls = 2
0dbfs = 1

; A struck string, by frequency modulation: brighter when louder, and longer when lower.
opcode Strike, 0, ii
  iamp, ihz xin
  ihz limit ihz, 16, 8000
  iring limit 9 * sqrt(130 / ihz), 1.5, 12
  ibright = (0.6 + 2.5 * sqrt(iamp)) * limit(sqrt(260 / ihz), 0.3, 1.6)
  kindex transeg ibright, iring, -9, 0.3 * ibright
  adecay transeg 1, iring, -7, 0.02
  adamper linsegr 0, 0.003, 1, 0.15, 0
  amod poscil kindex * ihz, ihz
  aone poscil 0.6, ihz + amod
  atwo poscil 0.4, ihz * 1.0012 + 0.4 * amod
  asound dcblock2 (aone + atwo) * iamp * adecay * adamper
  aleft, aright pan2 asound, limit(0.5 + 0.08 * log2(ihz / 260), 0.2, 0.8)
  outs aleft, aright
endop

; A burst of noise, duller for a low key.
opcode Tap, 0, ii
  iamp, ihz xin
  anoise rand iamp
  adecay transeg 1, 0.2, -6, 0
  asound butterlp anoise * adecay, limit(ihz * ihz / 4, 200, 9000)
  outs asound * 0.7, asound * 0.7
endop
"""
_HZ = {"pch": "cpspch({})", "oct": "cpsoct({})", "key": "cpsmidinn({})", "hz": "{}"}
_AMPLITUDES = {
    "linear": "{} / {:g}",
    "db": "ampdb({}) / {:g}",
    "dbfs": "ampdb({})",
    "velocity": "0.25 * ({} / 127) ^ 2",
}


def _instrument(
    name: str, voice: str, pitch: Field | None, amplitude: Field | None, full_scale: float = 1
) -> str:
    hz = _HZ[pitch.unit].format(f"p{pitch.number}") if pitch and pitch.unit in _HZ else "261.6"
    level = _AMPLITUDES[amplitude.unit].format(f"p{amplitude.number}", full_scale) if amplitude else "0.1"
    return f"\ninstr {name}\n  {voice} abs({level}), {hz}\nendin\n"


def export_orchestra() -> str:
    """For exports: instrument 1 plays the notes and 2 the drums, with amplitude in p4 and key in p5."""
    fields = Field(5, "key"), Field(4, "linear")
    return _VOICES + _instrument("1", "Strike", *fields) + _instrument("2", "Tap", *fields)


def stand_in_orchestra(piece: Piece) -> str:
    """An instrument for each that a score plays, reading the fields as guessed. Effects are silent."""
    text = _VOICES
    for instrument, _, reading in piece.players:
        if not (instrument.name.isascii() and (instrument.name.isidentifier() or instrument.name.isdigit())):
            continue
        if reading.is_fixed:
            text += f"\ninstr {instrument.name}\nendin\n"
        else:
            text += _instrument(instrument.name, "Strike", reading.pitch, reading.amplitude, piece.full_scale)
    return text
