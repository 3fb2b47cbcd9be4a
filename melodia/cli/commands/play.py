"""`melodia play`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.file_options import AllowIncludes, DeviceName, Fields, Port, Soundfont
from melodia.cli.output import progress, say, warn
from melodia.cli.performer_options import is_steered, takes_interpretation
from melodia.errors import MelodiaError
from melodia.wording import minutes_and_seconds

if TYPE_CHECKING:
    from melodia.devices import Device
    from melodia.interpretation import Interpretation
    from melodia.live.schedule import Schedule
    from melodia.performance import Performance

SYNTHESISER_TAIL_S = 1.5  # for the last chord to die away


@takes_interpretation
def command(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(help="A score, an example's name, or a finished MIDI performance.", readable=False),
    ],
    interpretation: "Interpretation",
    port: Port = None,
    device: DeviceName = None,
    as_is: Annotated[
        bool, typer.Option("--as-is", help="Send a MIDI file as it is, even a flat one.")
    ] = False,
    soundfont: Soundfont = None,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Perform a score live, or play a finished performance as it is."""
    from melodia.devices import load_device
    from melodia.formats import find_score, is_midi_performance, read_score
    from melodia.live.clock import RealClock
    from melodia.live.playback import Playback
    from melodia.live.sound import open_sound

    if as_is and is_steered(context):
        raise MelodiaError("--as-is plays a file unchanged, so it takes no performer options")
    if port is not None and soundfont:
        raise MelodiaError("--soundfont is for the computer's own sound, so it does not go with --port")
    limits = None if device is None else load_device(device)
    path = find_score(file)
    score = None if as_is else read_score(path, fields=fields, allow_includes=allow_includes)
    if score and (is_steered(context) or not is_midi_performance(score)):
        schedule, manner = _schedule(path, interpretation.perform(score), limits, "with expression")
    else:
        schedule, manner = _schedule_as_it_is(path, limits)

    with open_sound(port, soundfont) as output:
        say(f"Playing {path.name} {manner} ({minutes_and_seconds(schedule.duration_s)}). Ctrl-C stops.")
        with progress(path.name) as advance:
            total_ms = round(1000 * schedule.duration_s)
            Playback(schedule, output, RealClock()).run(lambda at_s: advance(round(1000 * at_s), total_ms))
        output.release()
        time.sleep(SYNTHESISER_TAIL_S if port is None else limits.input_delay_ms / 1000 if limits else 0)


def _schedule_as_it_is(path: Path, device: "Device | None") -> "tuple[Schedule, str]":
    from melodia.formats import MIDI_SUFFIXES
    from melodia.formats.midi import file_messages, read_take
    from melodia.live.schedule import Schedule

    if path.suffix.lower() not in MIDI_SUFFIXES:
        raise MelodiaError(f"{path}: --as-is is for MIDI files; --amount 0 plays a score as written")
    if device:
        return _schedule(path, read_take(path), device, "as it is")
    return Schedule.of_messages(file_messages(path)), "as it is"


def _schedule(
    path: Path, performance: "Performance", device: "Device | None", manner: str
) -> "tuple[Schedule, str]":
    """What to send, and how it is played."""
    from melodia.live.schedule import Schedule

    if device:
        performance, manner = device.adapt(performance), f"{manner}, within the limits of {device.name}"
    for notice in performance.score.notices:
        warn(f"{path}: {notice}")
    return Schedule.of_performance(performance), manner
