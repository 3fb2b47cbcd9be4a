"""A note list as understood: its timeline, and what each instrument's fields mean."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from melodia.formats.notelist.fields import Field, Instrument, Reading, field_values
from melodia.formats.notelist.overrides import EVERY_INSTRUMENT, Overrides, overridden
from melodia.formats.notelist.timeline import Timeline
from melodia.table import Bools, Floats, Ints
from melodia.timemap import TimeMap

LONG_NOTE_S = 5.0
NOTES_UNDER_AN_EFFECT = 4


class Player(NamedTuple):
    """An instrument, its rows in the timeline, and how its fields are read."""

    instrument: Instrument
    rows: Ints
    reading: Reading


class Piece(NamedTuple):
    """Everything that performing a note list needs."""

    timeline: Timeline
    players: list[Player]
    full_scale: float  # the linear amplitude at which the output clips
    sounding_beats: Floats  # each row's length; for a held note, until it is stopped or taken over
    is_tied: Bools  # held notes, and the notes that take them over
    echoes_s: Sequence[float] = ()  # the delays of the effects


class NoteListSource(NamedTuple):
    """What a Score keeps of its note list."""

    piece: Piece
    tempo: TimeMap  # as read; the score's own may be scaled later
    text: object  # the format's own record of the file


def find_players(
    timeline: Timeline,
    fields: list[list[str]],
    rows_by_name: dict[str, list[int]],
    first_free_field: int,
    guess: Callable[[Instrument], Reading],
    overrides: Overrides,
) -> list[Player]:
    """Each instrument with the format's own guess, its lengths weighed, and the user's word on top."""
    players, starts_s = [], np.sort(timeline.start_s[timeline.length_beats != 0])
    for name, rows in rows_by_name.items():
        instrument = Instrument(
            name, field_values([fields[row] for row in rows], first_free_field), first_free_field
        )
        player = Player(instrument, np.array(rows, np.int64), guess(instrument))
        if not player.reading.is_fixed and _is_backdrop(player, timeline, starts_s):
            player = player._replace(reading=Reading(basis="its long notes", is_fixed=True))
        players.append(player)
    if players and all(player.reading.is_fixed for player in players):
        # Something makes the music, in a way that was not understood: most likely the busiest instrument.
        busiest = max(range(len(players)), key=lambda index: len(players[index].rows))
        if len(players[busiest].rows) > NOTES_UNDER_AN_EFFECT:
            players[busiest] = players[busiest]._replace(reading=Reading(basis="the orchestra"))
    return [p._replace(reading=overridden(p.reading, p.instrument, overrides)) for p in players]


def describe(players: list[Player], overrides: Overrides) -> list[str]:
    """A line for each different reading, naming the instruments that it applies to."""
    names: dict[str, list[str]] = {}
    for player in sorted(players, key=lambda player: player.instrument.name.zfill(9)):
        names.setdefault(str(player.reading), []).append(player.instrument.name)
    lines = [
        f"instrument{'s' * (len(group) > 1)} {', '.join(group)}: {text}" for text, group in names.items()
    ]
    known = {EVERY_INSTRUMENT, *(player.instrument.name.lower() for player in players)}
    widest = max((player.instrument.values.shape[1] for player in players), default=0)
    lines += [
        f"--fields names p{field.number}, which no note has"
        for field in overrides.get(EVERY_INSTRUMENT, {}).values()
        if isinstance(field, Field) and field.number > widest
    ]
    return lines + [
        f"--fields names instrument {name}, which has no notes" for name in overrides if name not in known
    ]


def _is_backdrop(player: Player, timeline: Timeline, starts_s: Floats) -> bool:
    """Whether an instrument without a sure pitch only plays long notes under the others, as a reverb does."""
    if player.reading.pitch and (player.reading.amplitude or player.reading.basis != "the values"):
        return False
    start_s, end_s = timeline.start_s[player.rows], timeline.end_s[player.rows]
    if len(player.rows) == 1 and timeline.length_beats[player.rows[0]] < 0:  # switched on and left on
        end_s = timeline.section_s[-1:]
    covered = np.searchsorted(starts_s, end_s) - np.searchsorted(starts_s, start_s) - len(player.rows)
    share = (end_s - start_s) / np.maximum(np.diff(timeline.section_s)[timeline.section[player.rows]], 1e-9)
    is_long = (share > 0.9) | ((share > 0.5) & (end_s - start_s >= LONG_NOTE_S))
    return bool(np.all(is_long & (covered >= NOTES_UNDER_AN_EFFECT - 1)))
