"""The user's own word on which fields hold what: typed inline, or kept in a TOML file."""

import re
from pathlib import Path
from typing import Any

from melodia.errors import MelodiaError, unknown_name
from melodia.formats.notelist.fields import (
    AMPLITUDE_UNITS,
    MAX_FIELD,
    PITCH_UNITS,
    Field,
    Instrument,
    Reading,
)

VERSION = 1
EVERY_INSTRUMENT = "all"
_EXAMPLE = "1: pitch=p5 pch, amp=p4 db; 99: fixed"
_KEYS = {"pitch": "pitch", "amp": "amplitude", "amplitude": "amplitude", "fixed": "is_fixed"}
_UNITS = {"pitch": PITCH_UNITS, "amplitude": AMPLITUDE_UNITS}
_UNIT_SPELLINGS = {"midi": "key", "cps": "hz", "vel": "velocity"}

Overrides = dict[str, dict[str, Any]]  # by instrument in lower case: the parts of its Reading to replace


def read_overrides(fields: str | None) -> Overrides:
    """Parse the text of the --fields option, or the TOML file that it names."""
    if not fields:
        return {}
    is_file = fields.lower().endswith(".toml")
    tables = _tables_in_file(Path(fields)) if is_file else _tables_inline(fields)
    overrides: Overrides = {}
    try:
        for names, table in tables:
            for name in names.lower().replace(",", " ").split():
                name = re.sub(r"^i?0*(?=[0-9]+$)", "", name.strip('"'))
                overrides.setdefault(name, {}).update(_setting(key, value) for key, value in table.items())
    except MelodiaError as error:
        raise MelodiaError(f"{fields if is_file else '--fields'}: {error}") from None
    return overrides


def overridden(reading: Reading, instrument: Instrument, overrides: Overrides) -> Reading:
    """A guess with the user's word on top. What is said of all instruments passes over the effects."""
    free_fields = range(instrument.first_free_field, instrument.values.shape[1] + 1)
    own = overrides.get(instrument.name.lower(), {})
    for field in own.values():
        if isinstance(field, Field) and field.number not in free_fields:
            raise MelodiaError(
                f"--fields: p{field.number} is not a free field of instrument {instrument.name}"
            )
    general = {} if reading.is_fixed else overrides.get(EVERY_INSTRUMENT, {})
    changes = {k: v for k, v in general.items() if not isinstance(v, Field) or v.number in free_fields} | own
    if not changes:
        return reading
    if "pitch" in changes:
        changes["keys"] = None
    if changes.get("amplitude", reading.amplitude) != reading.amplitude:
        changes |= {"gain": 1.0, "is_gain_known": False}
    changes = {"basis": "--fields", "is_fixed": False, **changes}
    new = reading._replace(**changes)
    if not (new.pitch and new.amplitude and new.pitch.number == new.amplitude.number):
        return new
    if "pitch" in changes and "amplitude" in changes:
        raise MelodiaError(f"--fields: p{new.pitch.number} cannot be both pitch and amplitude")
    return new._replace(amplitude=None) if "pitch" in changes else new._replace(pitch=None, keys=None)


def _tables_inline(text: str) -> list[tuple[str, dict[str, Any]]]:
    tables = []
    for clause in filter(str.strip, text.split(";")):
        names, colon, settings = clause.partition(":")
        if not colon or "=" in names:
            names, settings = EVERY_INSTRUMENT, clause
        pairs = [
            pair.partition("=") for pair in re.split(r",|(?<=\w)\s++(?=\w++\s*+=)", settings) if pair.strip()
        ]
        tables.append((names, {key: value if sign else True for key, sign, value in pairs}))
    return tables


def _tables_in_file(path: Path) -> list[tuple[str, dict[str, Any]]]:
    from melodia.toml_file import read_toml

    document = {key.lower(): value for key, value in read_toml(path).items()}
    if str(version := document.pop("version", VERSION)) != str(VERSION):
        raise MelodiaError(f"{path}: is version {version!r}, and this melodia reads version {VERSION}")
    tables = document.pop("instruments", None)
    if document or not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise MelodiaError(f"{path}: expected only a version and tables such as [instruments.1]")
    return list(tables.items())


def _setting(key: str, value: object) -> tuple[str, Field | bool | None]:
    if (name := _KEYS.get(key.strip().lower())) is None:
        raise MelodiaError(f"cannot read {key.strip()!r}: write pitch, amp or fixed, as in {_EXAMPLE!r}")
    text = str(value).strip().lower()
    if name == "is_fixed":
        if text not in ("true", "false"):
            raise MelodiaError(f"fixed must be true or false, not {text!r}")
        return name, text == "true"
    if text == "none":
        return name, None
    match = re.fullmatch(r"p?([0-9]{1,2})[\s:(]*+([a-z]++)\)?", text)
    if not match or int(match[1]) > MAX_FIELD:
        units = ", ".join(_UNITS[name])
        raise MelodiaError(
            f"{name} needs 'none', or a field up to p{MAX_FIELD} and a unit ({units}), not {text!r}"
        )
    unit = _UNIT_SPELLINGS.get(match[2], match[2])
    if unit not in _UNITS[name]:
        raise unknown_name(f"{name} unit", unit, _UNITS[name])
    return name, Field(int(match[1]), unit)
