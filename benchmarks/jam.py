"""How promptly the partner answers and yields, and what it plays.

    python benchmarks/jam.py ../shared/jazz/dev.csv.gz

The solos of the table stand in for the player. Delays are measured on the whole engine with a clock that
skips its sleeps, so they count all thinking but not the operating system's or a port's own lateness.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from melodia import jam
from melodia.jam.expression import as_performance, key_messages, strokes_of
from melodia.jam.playing import Playing, as_played
from melodia.jam.solo import TICKS_PER_BEAT
from melodia.jam.work import finish
from melodia.live.held import is_release, is_strike
from melodia.live.streams import ListInput, ListOutput
from melodia.notes import Notes
from melodia.options import interpret
from melodia.score import Part, Score

PROGRESSIONS = (
    "blues",
    "jazz blues in Bb",
    "minor blues in G",
    "rhythm changes in Bb",
    "Cm7 | F7 | Bbmaj7 | Ebmaj7 | Am7b5 | D7b9 | Gm6 | Gm6",
    "Bmaj7 D7 | Gmaj7 Bb7 | Ebmaj7 | Am7 D7 | Gmaj7 Bb7 | Ebmaj7 F#7 | Bmaj7 | Fm7 Bb7",
    "Dm7",
)
ROUNDS = 40
FULL_MEMORY_S = 8 * 3600
CALL_KEY = bytes([0x90, 108, 64])


class SkippingClock:
    """Runs while the program works, and jumps over its sleeps."""

    def __init__(self, timer):
        self._timer = timer
        self._skipped_s = -timer()

    def now_s(self):
        return self._timer() + self._skipped_s

    def sleep_until(self, deadline_s):
        self._skipped_s += max(deadline_s - self.now_s(), 0)


def played(solo, tempo_bpm=None):
    solo = replace(solo, tempo_bpm=np.full(len(solo), tempo_bpm or solo.tempo_bpm[0]))
    solo = solo.take(np.diff(solo.tick, prepend=solo.tick[0] - 2) > 1)
    return as_played(solo, solo.tick[0] // TICKS_PER_BEAT * TICKS_PER_BEAT, 2, 80)


def new_partner(seed=0):
    return jam.Partner(jam.load_model().weights, jam.read_rewards(), interpret(seed=seed), jam.Remembered())


def messages_of(playing, start_s=0.0):
    return [(start_s + at_s, message) for at_s, message in key_messages(strokes_of(playing), (Part(),))]


def start_engine(partner, settings, timer):
    clock = SkippingClock(timer)
    source, output = ListInput([], clock), ListOutput(clock)
    return jam.Engine(partner, settings, clock, source, output), source, output


def gap_delays(partner, line, timer):
    """Each round is a phrase, a gap, and the player's return; then the same with a call and no gap."""
    engine, source, output = start_engine(partner, jam.Settings(split_pitch=0), timer)
    delays = {"answer after a gap": [], "answer to the call key, unprepared": [], "yield": []}
    origin_s = engine.clock.origin_s

    def first_after(time_s, is_kind):
        return next(at_s for at_s, message in output.sent if at_s >= time_s and is_kind(message)) - time_s

    for round_ in range(2 * ROUNDS):
        phrase = line.take(slice(20 * round_, 20 * round_ + 20)).entering_after(0)
        phrase = replace(phrase, gap_s=phrase.gap_s.clip(0, 0.8), held_s=phrase.held_s.clip(0, 0.8))
        messages = messages_of(phrase, origin_s + engine.clock.now_s() + 0.1)
        is_called = round_ % 2
        due_s = messages[-1][0] + (0.01 if is_called else 1)
        source.waiting.extend([*messages, *[(due_s, CALL_KEY)] * is_called])
        output.sent.clear()
        engine.run_until(due_s - origin_s + 0.3)
        delays[list(delays)[is_called]].append(first_after(due_s - 1e-6, is_strike))
        while not engine.duet.partner.down:
            engine.run_until(engine.clock.now_s() + 0.01)
        back_s = origin_s + engine.clock.now_s()
        source.waiting.extend([(back_s, bytes([0x90, 72, 80])), (back_s + 0.05, bytes([0x80, 72, 0]))])
        engine.run_until(back_s - origin_s + 0.04)
        assert not engine.duet.partner.down
        delays["yield"].append(first_after(back_s, is_release))
    return delays


def trading_delays(partner, line, timer):
    """How late each answer and each bass note is, and the thinking behind an answer."""
    settings = jam.Settings(jam.read_changes("blues"), tempo_bpm=160, swing=2, split_pitch=0)
    engine, source, _ = start_engine(partner, settings, timer)
    source.waiting.extend(messages_of(line.take(slice(40 * ROUNDS)), engine.clock.origin_s))
    turn_s = 16 * settings.beat_s
    engine.run_until(2 * ROUNDS * turn_s)
    due_s = np.array(
        [(2 * turn + 1) * turn_s + each.playing.gap_s[0] for turn, each in enumerate(engine.turns.answers)]
    )
    struck_s, bass_s = (track.strokes(0).onset_s for track in (engine.duet.partner, engine.duet.band[0]))
    thinking_s = []
    for _ in range(ROUNDS):
        started_s = timer()
        partner.express(finish(partner.answer_over(settings.changes, 0, 16 * TICKS_PER_BEAT, 160, 2, 20)), 4)
        thinking_s.append(timer() - started_s)
    return {
        "answer in trading": struck_s[np.searchsorted(struck_s, due_s - 1e-3)] - due_s,
        "band's bass": (bass_s + 1e-3) % settings.beat_s - 1e-3,
        "(thinking for four bars, done ahead)": thinking_s,
    }


def report_delays(solos):
    lines = Playing.join([played(solo).entering_after(2) for solo in solos])
    hours = Playing.join([lines] * int(FULL_MEMORY_S // lines.gap_s.sum() + 1))
    for name, memory_s in (("empty memory", 0), ("an hour in memory", 3600), ("full memory", FULL_MEMORY_S)):
        for timer in (time.process_time, time.perf_counter):
            partner = new_partner()
            partner.prime(strokes_of(hours.take(hours.onset_s < memory_s)), 0)
            jam.warm_up(partner, jam.Settings())
            print(
                f"\n{name} ({len(partner.repertoire.solo):,} notes), {timer.__name__}: median and worst, ms"
            )
            delays = gap_delays(partner, lines, timer) | trading_delays(partner, lines, timer)
            for what, delays_s in delays.items():
                print(f"  {what:40}{1000 * np.median(delays_s):7.2f}{1000 * np.max(delays_s):7.2f}")


def longest_copy(pitch, heard):
    """The longest run of pitches that the player has played too."""
    run, longest = np.zeros(len(heard) + 1), 0
    for each in pitch:
        run = np.r_[0, (run[:-1] + 1) * (heard == each)]
        longest = max(longest, run.max())
    return longest


def report_music(solos):
    print(
        "\nprogression: on-beat chord tones, reward chosen and unchosen, longest copy's share (median, worst)"
    )
    for typed in (*PROGRESSIONS, None):
        summaries, copied = [], []
        for seed, solo in enumerate(solos):
            tempo_bpm = int(np.clip(solo.tempo_bpm[0], 80, 260))
            playing = played(solo, tempo_bpm)
            settings = jam.Settings(
                typed and jam.read_changes(typed), tempo_bpm=tempo_bpm, swing=2, split_pitch=0
            )
            if typed is None:
                playing = replace(playing, gap_s=playing.gap_s + 9 * (playing.gap_s > 2 * settings.beat_s))
            partner = new_partner(seed)
            engine = jam.jam_with_take(
                partner, settings, as_performance(strokes_of(playing), Score(Notes.build()))
            )
            summaries.append(jam.summary(engine))
            heard = partner.repertoire.solo.pitch
            copied += [longest_copy(each.line.pitch, heard) / len(each.line) for each in engine.turns.answers]
        tones, chosen, unchosen = (
            np.array([each[name] for each in summaries], float)
            for name in ("on_beat_chord_tones", "chosen_reward", "unchosen_reward")
        )
        share = f"{tones.mean():.0%} ({tones.min():.0%} to {tones.max():.0%})" if typed else ""
        print(
            f"  {(typed or 'gaps, no chords')[:28]:30}{share:18}"
            f"{chosen.mean():7.2f}{unchosen.mean():6.2f}{np.median(copied):7.2f}{max(copied):6.2f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--solos", type=int, default=12, help="how many solos to jam with")
    parser.add_argument("--only", choices=["delays", "music"])
    arguments = parser.parse_args()
    solos = jam.read_solos(arguments.table)
    if arguments.only != "music":
        report_delays(solos[:60])
    if arguments.only != "delays":
        report_music(solos[:: max(len(solos) // arguments.solos, 1)][: arguments.solos])


if __name__ == "__main__":
    main()
