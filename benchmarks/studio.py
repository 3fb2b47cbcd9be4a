"""How soon the studio redraws after a key, in the real app, and how the cost of a plot grows with the notes.

python benchmarks/studio.py [SCORE]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from textual import events
from textual.geometry import Region
from textual.strip import Strip
from timing import cpu_s, peak_mb

from melodia import interpret, write
from melodia.studio.app import Studio
from melodia.studio.listening import Listening
from melodia.studio.settings import Settings
from melodia.views.chart import chart_performance
from melodia.views.figure import write_figure
from melodia.views.terminal import draw
from rules import two_hands

PRESSES = 30
CASES = ({"preset": "piano"}, {"net": "pianist", "rules": "phrase"}, {"preset": "piano", "mood": "sad"})


async def redraw_ms(
    score: Path, options: dict[str, str], size: tuple[int, int]
) -> tuple[list[float], list[float]]:
    """Wall and processor time from each key until the new curves are painted, with every bar in view."""
    studio, painted = Studio(score, Settings.of(interpret(**options), options), Listening()), asyncio.Event()
    paint = studio.chart_view.render_lines

    def paint_and_tell(crop: Region) -> list[Strip]:
        strips = paint(crop)
        if studio.piece and studio.piece.result.wish.settings is not before:
            painted.set()
        return strips

    before, wall_ms, processor_ms = None, [], []
    async with studio.run_test(size=size) as pilot:
        await studio.workers.wait_for_complete()
        await pilot.press("tab", *["minus"] * 10)
        studio.chart_view.render_lines = paint_and_tell
        for _ in range(PRESSES):
            await pilot.pause(0.05)
            before, start = studio.settings, (time.perf_counter(), time.process_time())
            painted.clear()
            studio.post_message(events.Key("right", None))
            await painted.wait()
            wall_ms.append(1000 * (time.perf_counter() - start[0]))
            processor_ms.append(1000 * (time.process_time() - start[1]))
    return wall_ms, processor_ms


def time_studio(score: Path) -> None:
    for size in ((80, 24), (200, 60)):
        for options in CASES:
            wall_ms, processor_ms = asyncio.run(redraw_ms(score, options, size))
            print(
                f"{size[0]}x{size[1]} {options}: median {statistics.median(wall_ms):.0f} ms, "
                f"worst {max(wall_ms):.0f} ms; processor {statistics.median(processor_ms):.0f} ms"
            )


def time_plot(count: int, folder: Path) -> None:
    score, interpretation = two_hands(count), interpret(preset="piano")
    perform_s = cpu_s(lambda: interpretation.perform(score), 2)
    attributes = interpretation.analyse(score)
    performance = interpretation.render(attributes, interpretation.deviations(attributes))
    chart = chart_performance(attributes, performance, score.tempo)
    steps = {
        "curves": lambda: chart_performance(attributes, performance, score.tempo),
        "terminal": lambda: draw(chart, 120, 42),
        "PNG": lambda: write_figure(chart, folder / "plot.png"),
    }
    memory_mb = peak_mb(steps["curves"])
    times = ", ".join(f"{name} {1000 * cpu_s(work, 2):.0f} ms" for name, work in steps.items())
    print(f"{count:7} notes: performing {1000 * perform_s:.0f} ms, {times}, {memory_mb:.1f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        usual = Path(name) / "usual.mid"
        write(interpret(amount=0).perform(two_hands(2_500)), usual)
        time_studio(Path(sys.argv[1]) if sys.argv[1:] else usual)
        for count in (2_500, 25_000, 250_000):
            time_plot(count, Path(name))


if __name__ == "__main__":
    main()
