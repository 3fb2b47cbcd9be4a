"""Drawing candidate lines from the generator, many side by side."""

from typing import NamedTuple

import numpy as np

from melodia.jam.changes import Changes
from melodia.jam.generator import PITCHES, Generator
from melodia.jam.moments import PAST_NOTES, Moments, Singles
from melodia.jam.network import GAPS, State
from melodia.jam.solo import MAX_GAP_TICKS, TICKS_PER_BEAT, Solo
from melodia.jam.work import Work
from melodia.table import Bools, Ints

LEAD_IN_NOTES = 32
LONGEST_GAP_TICKS = 3 * TICKS_PER_BEAT
QUICKEST_GAP_S = 0.085
QUOTED_NOTES = (3, 6)  # least and most
EXACT_QUOTE_ODDS = 6
_NEARLY_NEVER = np.float32(1e-9)
_EVERY_PITCH = np.arange(PITCHES)

# The places in a beat that may follow each place: sixteenths, triplets and eighths, straight or swung.
_LATER_IN_BEAT = {0: (3, 4, 6, 8, 9), 3: (6, 9), 4: (8,), 6: (9,)}
_IN_NEW_BEAT = (0, 6, 8, 9)
_KEEPS_TO_GRID = np.array(
    [
        [
            place + gap in _LATER_IN_BEAT.get(place, ())
            or (place + gap >= TICKS_PER_BEAT and (place + gap) % TICKS_PER_BEAT in _IN_NEW_BEAT)
            for gap in GAPS.tolist()
        ]
        for place in range(TICKS_PER_BEAT)
    ]
)


class Opening(NamedTuple):
    """The room for an answer."""

    changes: Changes
    start_tick: int  # on a beat
    end_tick: int
    tempo_bpm: float
    lowest_pitch: int
    highest_pitch: int


class _Quotes(NamedTuple):
    """For each line, the notes of the player's phrase that it starts by imitating."""

    first: Ints
    notes: Ints  # 0 for a line that starts by itself


def draw_lines(
    generator: Generator,
    heard: Solo,
    phrase_notes: int,
    opening: Opening,
    count: int,
    random: np.random.Generator,
) -> Work[list[Solo]]:
    """Lines that follow on from what was heard. Half start with a motif from its last phrase."""
    heard = heard.take(slice(-LEAD_IN_NOTES - PAST_NOTES, None))
    quotes = _choose_quotes(heard, min(phrase_notes, len(heard)), count, random)
    quoted_pitch, quoted_gap = np.r_[heard.pitch, 0], np.r_[heard.gap_ticks, 1, 1]
    quoted_place = np.r_[heard.tick, 0] % TICKS_PER_BEAT
    entries = np.where(quoted_place[quotes.first] < 5, 0, 8)
    entries = np.where(quotes.notes > 0, entries, random.choice([0, 0, 8, 8, 12, 20], count))
    entries = (
        np.minimum(entries, 8) if opening.end_tick - opening.start_tick < 8 * TICKS_PER_BEAT else entries
    )
    state, moments = _lead_in(generator, heard, opening, opening.start_tick + entries)
    yield

    quickest_ticks = min(QUICKEST_GAP_S * opening.tempo_bpm / 60 * TICKS_PER_BEAT, TICKS_PER_BEAT)
    allowed_gaps = _KEEPS_TO_GRID & (quickest_ticks <= GAPS) & (GAPS <= LONGEST_GAP_TICKS)
    in_range = (opening.lowest_pitch <= _EVERY_PITCH) & (opening.highest_pitch >= _EVERY_PITCH)
    last_tick = opening.end_tick - TICKS_PER_BEAT // 2
    notes: list[tuple[Ints, Ints, Ints]] = []
    while moments.tick.min() < last_tick or not notes:
        step = len(notes)
        thought = generator.think(state, moments)
        pitch_odds = thought.pitch_odds() * in_range
        source = np.minimum(quotes.first + step, len(heard))
        if step < QUOTED_NOTES[1]:
            near = _near_quote(quoted_pitch[source], quoted_pitch[source - 1], moments.last_pitch, step)
            pitch_odds[step < quotes.notes] *= near[step < quotes.notes]
        pitch = draw(pitch_odds, random)
        rhythm = thought.rhythm(pitch)
        gap_odds = (thought.gap_odds(rhythm) + _NEARLY_NEVER) * allowed_gaps[moments.tick % TICKS_PER_BEAT]
        if step < QUOTED_NOTES[1]:
            miss = abs(GAPS - quoted_gap[source + 1, None])
            gap_odds[step + 1 < quotes.notes] *= np.maximum(0.03**miss, 1e-12)[step + 1 < quotes.notes]
        gap = GAPS[draw(gap_odds, random)]
        held = np.minimum(GAPS[draw(thought.held_odds(rhythm, gap), random)], gap)
        notes.append((moments.tick, held, pitch))
        state, moments = thought.state, moments.after(pitch, held, gap, opening.changes)
        yield

    lines = []
    for tick, held, pitch in np.transpose(notes, (2, 1, 0)):
        size = max(int(np.sum(tick < last_tick)), 1)
        held[size - 1] = np.clip(opening.end_tick - tick[size - 1], 1, max(held[size - 1], TICKS_PER_BEAT))
        lines.append(opening.changes.under(tick[:size], held[:size], pitch[:size], opening.tempo_bpm))
    return lines


def _lead_in(generator: Generator, heard: Solo, opening: Opening, entries: Ints) -> tuple[State, Moments]:
    """The network after the player's last bars, and the moment at which each line enters."""
    first = opening.changes.under([opening.start_tick], 1, 0, opening.tempo_bpm)
    moments, state = Moments.of(Solo.join([heard, first])), State.blank(1)
    if len(heard):
        state = generator.think(state, moments.take(slice(-LEAD_IN_NOTES - 1, -1))).state
    every = np.full(len(entries), -1)
    moments = moments.take(every)
    gaps = moments.gap_ticks.copy()
    gaps[:, -1] = np.minimum(gaps[:, -1] + entries - opening.start_tick, MAX_GAP_TICKS)
    chord, beat = opening.changes.chord_at(entries), opening.changes.beat_at(entries)
    return State(*(part[every] for part in state)), moments._replace(
        gap_ticks=gaps, tick=entries, chord=chord, beat=beat
    )


def _choose_quotes(heard: Solo, phrase_notes: int, lines: int, random: np.random.Generator) -> _Quotes:
    """A motif starts the phrase, follows a breath in it, or ends it."""
    count = np.minimum(random.integers(*QUOTED_NOTES, lines, endpoint=True), phrase_notes)
    count[::2] = 0
    start = len(heard) - phrase_notes
    starts = np.r_[start, len(heard), start + np.flatnonzero(heard.gap_ticks[start:] > TICKS_PER_BEAT)]
    return _Quotes(np.minimum(random.choice(starts, lines), len(heard) - count), count)


def _near_quote(quoted: Ints, quoted_before: Ints, last_pitch: Ints, step: int) -> Singles:
    """Odds that keep a motif's shape, yet leave the network a semitone or two to fit it to the chords."""
    if not step:
        miss = abs(_EVERY_PITCH - quoted[:, None])
        return np.where(miss == 0, EXACT_QUOTE_ODDS, np.where(miss <= 5, 1, _NEARLY_NEVER)).astype(np.float32)
    wanted, move = (quoted - quoted_before)[:, None], _EVERY_PITCH - last_pitch[:, None]
    is_near: Bools = (abs(move - wanted) <= 1) & (np.sign(move) == np.sign(wanted))
    return np.where(move == wanted, EXACT_QUOTE_ODDS, np.where(is_near, 1, _NEARLY_NEVER)).astype(np.float32)


def draw(odds: Singles, random: np.random.Generator) -> Ints:
    """One index from each row, in proportion to its odds."""
    total = odds.cumsum(axis=1, dtype=np.float64)
    return np.asarray((total > random.random((len(odds), 1)) * total[:, -1:]).argmax(axis=1))
