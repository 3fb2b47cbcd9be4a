"""The jazz rules: what happens at each note of a line, and what a user's file says that is worth."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError, unknown_name
from melodia.jam.harmony import NO_CHORD, degree_of, is_chord_tone, is_dominant, is_in_scale
from melodia.jam.playing import written_beats
from melodia.jam.solo import TICKS_PER_BEAT, Solo
from melodia.table import Bools, Floats, Ints
from melodia.toml_file import read_toml

VERSION = 1
MAX_REWARD = 100
DEFAULT_REWARDS_FILE = Path(__file__).with_name("rewards.toml")
USUAL_CHORD_TONE_SHARE = (0.52, 0.56)  # of the notes on the beat
_IS_COLOUR = np.array([degree in (1, 2, 3, 6, 8, 9) for degree in range(12)])
_KEY_NOTES = 48

Rewards = dict[str, float]


def read_rewards(path: Path | None = None) -> Rewards:
    """The reward for each rule: the shipped ones, changed by those in a file."""
    rewards = _read(DEFAULT_REWARDS_FILE)
    for name, reward in _read(path).items() if path else ():
        if name not in rewards:
            raise MelodiaError(f"{path}: {unknown_name('rule', name, rewards)}")
        rewards[name] = reward
    return rewards


def _read(path: Path) -> Rewards:
    written = read_toml(path)
    rewards = {name.strip().lower().replace("-", "_"): value for name, value in written.items()}
    if len(rewards) < len(written):
        raise MelodiaError(f"{path}: a rule is given twice, in different spellings")
    for name, value in rewards.items():
        if type(value) not in (int, float) or not abs(value) <= MAX_REWARD:
            raise MelodiaError(f"{path}: {name} must be a number from {-MAX_REWARD} to {MAX_REWARD}")
    if rewards.pop("version", VERSION) > VERSION:
        raise MelodiaError(f"{path}: written for a newer melodia; upgrade to open it")
    return rewards


class Unfolding(NamedTuple):
    """Several lines end to end, with what the rules and the critic both need of each note."""

    notes: Solo
    line: Ints
    place: Ints  # in its line, from 0
    notes_left: Ints
    move: Ints  # 0 for a line's first note
    gap_ticks: Ints  # as written; 0 for a line's first note

    @classmethod
    def of(cls, lines: Sequence[Solo]) -> "Unfolding":
        """The notes of lines that are not empty."""
        sizes = np.array([len(line) for line in lines])
        notes, line = Solo.join(lines), np.repeat(np.arange(len(lines)), sizes)
        place = np.arange(len(notes)) - (np.cumsum(sizes) - sizes)[line]
        # Lines are set far apart, so that none shares a beat with the next.
        tick = np.rint(written_beats(notes.tick + line * TICKS_PER_BEAT * 2**20) * TICKS_PER_BEAT).astype(
            np.int64
        )
        move, gap = (np.diff(column, prepend=0) * (place > 0) for column in (notes.pitch, tick))
        return cls(notes, line, place, sizes[line] - 1 - place, move, gap)

    def before(self, flags: Bools, notes: int = 1) -> Bools:
        """Each note's flag from so many notes earlier in its line."""
        return np.asarray(np.roll(flags, notes) & (self.place >= notes))

    def count_before(self, flags: Bools) -> Ints:
        """How many earlier notes of each note's line have a flag."""
        total: Ints = np.cumsum(flags) - flags
        return np.asarray(total - total[np.arange(len(total)) - self.place])

    def mean(self, values: Floats) -> Floats:
        """Each line's mean of one value, or one row of values, per note."""
        starts = np.flatnonzero(self.place == 0)
        return np.asarray((np.add.reduceat(values, starts).T / (self.notes_left[starts] + 1)).T)

    def figures(self, values: Ints, size: int) -> Ints:
        """A number for the last few values up to each note, or -1 where its line has too few."""
        code = sum(np.roll(values.clip(-127, 127) + 128, age) << 8 * age for age in range(size))
        return np.asarray(np.where(self.place >= size, code, -1))


def on_beat_chord_tones(notes: Solo) -> Bools:
    """For each note that falls on a beat over a chord, whether it is a chord tone."""
    on_beat = notes.take((notes.tick % TICKS_PER_BEAT == 0) & (notes.chord != NO_CHORD))
    return is_chord_tone(on_beat.pitch, on_beat.chord)


def rule_events(lines: Unfolding, heard: Solo, phrase_notes: int, answered: Solo) -> dict[str, Bools]:
    """For each rule, the notes at which it applies.

    `heard` ends with the phrase being answered, and `answered` with the partner's latest answers.
    """
    notes, before, step = lines.notes, lines.before, abs(lines.move)
    has_chord, on_beat = notes.chord != NO_CHORD, notes.tick % TICKS_PER_BEAT == 0
    in_key, is_dwelt_on = _key(heard.take(slice(-_KEY_NOTES, None)))
    is_tone = is_chord_tone(notes.pitch, notes.chord)
    in_scale = np.where(has_chord, is_in_scale(notes.pitch, notes.chord), in_key[notes.pitch % 12])
    degree, over_dominant = degree_of(notes.pitch, notes.chord), is_dominant(notes.chord)
    is_colour = over_dominant & _IS_COLOUR[degree] & ~is_tone
    is_blue = over_dominant & (degree == 3)
    is_outside = ~in_scale & ~is_blue
    is_new_chord = (notes.chord != np.roll(notes.chord, 1)) | (lines.place == 0)
    is_repeat, is_return = (step == 0) & (lines.place > 0), lines.move == -np.roll(lines.move, 1)
    is_uneven = lines.gap_ticks != np.roll(lines.gap_ticks, 1)
    is_weighed, earlier = on_beat & has_chord, on_beat_chord_tones(answered)
    # A few imagined notes of a usual soloist keep the share steady at the start.
    tones = earlier.sum() + lines.count_before(is_weighed & is_tone) + 4 * np.mean(USUAL_CHORD_TONE_SHARE)
    tone_share = tones / (len(earlier) + lines.count_before(is_weighed) + 4)
    is_echo = is_rhythm_echo = is_rushing = np.zeros(len(notes), bool)
    if phrase_notes >= 3:
        phrase = Unfolding.of([heard.take(slice(-min(phrase_notes, 2 * _KEY_NOTES), None))])
        is_echo = _is_among(lines.figures(lines.move, 2), phrase.figures(phrase.move, 2))
        is_rhythm_echo = _is_among(lines.figures(lines.gap_ticks, 3), phrase.figures(phrase.gap_ticks, 3))
        quick_beats = np.sort((phrase.gap_ticks / phrase.notes.tempo_bpm)[1:])[len(phrase.place) // 5]
        is_rushing = (lines.gap_ticks / notes.tempo_bpm < 0.6 * quick_beats) & (lines.place > 0)
    return {
        "scale_note": in_scale,
        "chromatic_lead_in": is_tone & on_beat & (step == 1) & before(~is_tone),
        "chord_tone_at_change": is_tone & is_new_chord,
        "colour_tone": is_colour & ~(before(is_colour) & before(is_colour, 2)),
        "echo": is_echo,
        "rhythm_echo": is_rhythm_echo & (is_uneven | before(is_uneven)),
        "good_ending": (lines.notes_left == 0) & np.where(has_chord, is_tone, is_dwelt_on[notes.pitch % 12]),
        "fourth_over_dominant": over_dominant & (degree == 5) & on_beat,
        "unresolved": (before(is_outside) & (step > 2)) | (is_outside & (notes.held_ticks >= TICKS_PER_BEAT)),
        "wide_leap": step >= 9,
        "stutter": (is_repeat & before(is_repeat)) | (is_return & before(is_return) & before(is_return, 2)),
        "long_rest": lines.gap_ticks - np.roll(notes.held_ticks, 1) > 1.5 * TICKS_PER_BEAT,
        "too_plain": is_weighed & is_tone & (tone_share > USUAL_CHORD_TONE_SHARE[1]),
        "too_far_out": is_weighed & ~is_tone & (tone_share < USUAL_CHORD_TONE_SHARE[0]),
        "rushing": is_rushing,
    }


def earned(events: dict[str, Bools], rewards: Rewards) -> Floats:
    """The reward at each note."""
    return np.asarray(sum(rewards[name] * happens for name, happens in events.items()), np.float64)


def _key(heard: Solo) -> tuple[Bools, Bools]:
    """The seven pitch classes that have sounded most of late, and the three most."""
    fading = 0.96 ** np.arange(len(heard))[::-1]
    weight = np.bincount(heard.pitch % 12, fading * np.sqrt(heard.held_ticks), minlength=12)
    ranked = np.sort(weight)
    return (weight >= ranked[-7]) & (weight > 0), (weight >= ranked[-3]) & (weight > 0)


def _is_among(figures: Ints, known: Ints) -> Bools:
    return np.asarray((figures[:, None] == known).any(axis=1) & (figures >= 0))
