"""Presets as TOML files."""

from pathlib import Path
from typing import Any

from melodia.errors import MelodiaError, unknown_name
from melodia.files import shipped, write_bytes
from melodia.performer_files import PRESET, locate_performer
from melodia.rules.catalogue import RULES
from melodia.rules.preset import Preset, plain_name
from melodia.toml_file import read_toml

VERSION = 1
_HEADING_KEYS = ("version", "description", "pedal")


def shipped_presets() -> dict[str, Path]:
    """The presets that come with melodia, by name."""
    return shipped(PRESET.folder, PRESET.suffix)


def preset_path(name_or_path: str | Path) -> Path:
    """The user's file, or else the shipped preset of that name."""
    return locate_performer(name_or_path, PRESET)


def load_preset(name_or_path: str | Path) -> Preset:
    """A shipped preset by name, or any preset file."""
    path = preset_path(name_or_path)
    table = read_toml(path)
    try:
        return _from_table(table)
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error


def save_preset(preset: Preset, path: str | Path) -> None:
    """Write a preset that `load_preset` reads back unchanged."""
    import tomli_w

    table: dict[str, Any] = {"version": VERSION, "description": preset.description, "pedal": preset.pedal}
    for name in RULES:
        if name in preset.weights or name in preset.parameters:
            table[name] = {"weight": preset.weights.get(name, 0.0), **preset.parameters.get(name, {})}
    write_bytes(Path(path), tomli_w.dumps(table).encode(errors="replace"))


def _from_table(table: dict[str, Any]) -> Preset:
    table = _with_plain_keys(table)
    version = table.get("version", VERSION)
    if not isinstance(version, int | float):
        raise MelodiaError(f"version must be a number without quotes, not {version!r:.20}")
    if version != VERSION:
        raise MelodiaError(f"is a preset of version {version}; this melodia reads version {VERSION}")
    weights, parameters = {}, {}
    for key, entry in table.items():
        if key in RULES:
            parameters[key] = _with_plain_keys(entry) if isinstance(entry, dict) else {"weight": entry}
            weights[key] = parameters[key].pop("weight", 1.0)
        elif key not in _HEADING_KEYS:
            raise unknown_name("rule", key, [*RULES, *_HEADING_KEYS])
    if not weights and "pedal" not in table:
        raise MelodiaError("names no rules; a preset has a table such as [phrase] for each rule it plays")
    description = table.get("description", "")
    if not isinstance(description, str):
        raise MelodiaError("description must be text in quotes")
    return Preset(weights, parameters, table.get("pedal", 1.0), description)


def _with_plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain = {}
    for key, value in table.items():
        if plain_name(key) in plain:
            raise MelodiaError(f"{key!r} is given twice")
        plain[plain_name(key)] = value
    return plain
