"""How late the player sends, over five minutes: python benchmarks/playback.py [--port NAME] [--seconds N]."""

import argparse
from contextlib import nullcontext

import numpy as np

from melodia.deviations import Deviations
from melodia.live.clock import RealClock
from melodia.live.playback import Playback
from melodia.live.ports import open_output
from melodia.live.schedule import Schedule
from melodia.live.streams import ListOutput, Output
from melodia.notes import Notes
from melodia.rendering import render
from melodia.score import Score


class Stopwatch(ListOutput):
    """Notes the time once the port, if there is one, has taken each message."""

    port: Output | None = None

    def send(self, message: bytes) -> None:
        if self.port:
            self.port.send(message)
        super().send(message)


def busy_piece(seconds: float) -> Schedule:
    """Sixteenths at 120 with a three-note chord on each beat: 14 notes a second."""
    sixteenths, beats = np.arange(0, 2 * seconds, 0.25), np.arange(0, 2 * seconds)
    pitch = np.r_[60 + np.arange(len(sixteenths)) * 5 % 24, np.tile([36, 43, 52], len(beats))]
    score = Score(Notes.build(np.r_[sixteenths, beats.repeat(3)], 0.2, pitch))
    return Schedule.of_performance(render(score, Deviations.none(score)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", help="also send to this MIDI output")
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    schedule, clock = busy_piece(options.seconds), RealClock()
    stopwatch = Stopwatch(clock)
    with open_output(options.port) if options.port else nullcontext() as stopwatch.port:
        playback = Playback(schedule, stopwatch, clock)
        start_s = clock.now_s() - playback.position_s
        playback.run()

    due_s = np.array([cue.time_s for cue in schedule.cues])
    late_ms = 1000 * (np.array([time_s for time_s, _ in stopwatch.sent]) - start_s - due_s)
    fifths_ms = [float(np.median(fifth)) for fifth in np.array_split(late_ms, 5)]
    median, high, worst = np.percentile(late_ms, [50, 99, 100])
    print(f"{len(late_ms)} messages in {due_s[-1]:.0f} s")
    print(f"lateness: median {median:.3f} ms, 99th percentile {high:.3f} ms, worst {worst:.3f} ms")
    print("median of each fifth:", ", ".join(f"{fifth:.3f}" for fifth in fifths_ms), "ms")
    print(f"drift, last fifth less first: {fifths_ms[-1] - fifths_ms[0]:+.3f} ms")


if __name__ == "__main__":
    main()
