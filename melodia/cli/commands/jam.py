"""`melodia jam`."""

import json
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import progress, say, warn
from melodia.cli.performer_options import takes_interpretation
from melodia.errors import MelodiaError
from melodia.files import read_text, refuse_overwrite, refuse_unwritable
from melodia.wording import counted

if TYPE_CHECKING:
    from melodia.performance import Performance

_turns = partial(typer.Option, rich_help_panel="Taking turns")
_mind = partial(typer.Option, rich_help_panel="Memory and taste")
_GOES_WITH = {
    "--out": ("--port", "--from", "--recite"),
    "--prime": ("--port", "--from", "--prime"),
    "--out-port": ("--port",),
    "--virtual": ("--port",),
    "--no-memory": ("--port", "--from", "--recite", "--evaluate", "--show-rewards"),
}


@partial(takes_interpretation, without=("keep_tempo", "pedal"))
def command(
    interpretation: Any,
    port: Annotated[
        str | None, typer.Option(help="Jam live: the keyboard's MIDI port.", metavar="NAME")
    ] = None,
    out_port: Annotated[
        str | None, typer.Option(help="Where to play, if not to --port.", metavar="NAME")
    ] = None,
    virtual: Annotated[bool, typer.Option("--virtual", help="Create the ports, for other programs.")] = False,
    channel: Annotated[int, typer.Option(help="MIDI channel of the answers on the port.")] = 1,
    take: Annotated[
        Path | None, typer.Option("--from", help="Jam with a MIDI recording or any score instead.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="File for both players' notes.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print counts and measures of the jam.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="With the same memory, the same answers.")] = None,
    mode: Annotated[str, _turns(help="gaps (improvise in your pauses), echo or mirror.")] = "gaps",
    wait: Annotated[float, _turns(help="Silent beats before it enters.")] = 2,
    manual: Annotated[bool, _turns("--manual", help="Enter only when the top key calls.")] = False,
    split: Annotated[
        str | None,
        _turns(help="Keys below this are comping.", metavar="KEY", show_default="C4; none in trading"),
    ] = None,
    keyboard: Annotated[
        str, _turns(help="Its end keys are the controls; or none.", metavar="LOW-HIGH")
    ] = "A0-C8",
    trade: Annotated[int | None, _turns(help="Trade this many bars over a band.", metavar="BARS")] = None,
    chords: Annotated[
        str | None,
        _turns(help="blues, 'minor blues in F', 'Dm7 G7 | Cmaj7' or a text file.", metavar="CHORDS"),
    ] = None,
    beats: Annotated[int, _turns(help="Beats in a bar of --chords.")] = 4,
    tempo: Annotated[float | None, _turns(help="Beats a minute.", show_default="120, or the file's")] = None,
    swing: Annotated[
        float | None, _turns(help="Eighths: 1 is straight, 2 a triplet feel.", show_default="2 in trading")
    ] = None,
    memory: Annotated[Path | None, _mind(help="Memory file.", show_default="in your data folder")] = None,
    no_memory: Annotated[
        bool, _mind("--no-memory", help="Start with an empty memory and keep nothing.")
    ] = False,
    prime: Annotated[
        list[Path] | None, _mind(help="Learn a take, score or MIDI folder first. Can be repeated.")
    ] = None,
    rewards: Annotated[
        Path | None, _mind(help="Your own rewards for the jazz rules.", metavar="FILE")
    ] = None,
    show_rewards: Annotated[
        bool, _mind("--show-rewards", help="Print the rules, as a file to edit.")
    ] = False,
    improviser: Annotated[str, _mind(help="A model from train-jam.", metavar="FILE")] = "jazz",
    recite: Annotated[
        bool, _mind("--recite", help="Write the tune that --improviser learned to --out.")
    ] = False,
    evaluate: Annotated[
        Path | None, _mind(help="Score the generator on a table of solos.", metavar="CSV")
    ] = None,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Improvise with a partner that learns your style as you play."""
    from secrets import randbits

    from melodia import jam
    from melodia.formats import check_output, write

    tasks = {
        "--port": port is not None,
        "--from": take,
        "--recite": recite,
        "--evaluate": evaluate,
        "--show-rewards": show_rewards,
    }
    task = _one_task([name for name, is_given in tasks.items() if is_given] or ["--prime"] * bool(prime))
    extras = {
        "--out": out,
        "--prime": prime,
        "--out-port": out_port,
        "--virtual": virtual,
        "--no-memory": no_memory,
    }
    _refuse_stray_options(task, [name for name, is_given in extras.items() if is_given])
    if memory and no_memory:
        raise MelodiaError("--no-memory keeps nothing, so it does not go with --memory")
    if show_rewards:
        for line in read_text(jam.DEFAULT_REWARDS_FILE).splitlines():
            say(line)
        return
    model = jam.load_model(improviser)
    if evaluate:
        say(json.dumps(jam.evaluate(model.weights, jam.read_solos(evaluate, report=warn))))
        return

    primers = jam.files_in(prime or [])
    memory_file = None if no_memory else jam.MemoryFile(memory or jam.data_folder() / "memory.npz")
    if out:
        check_output(out)
        refuse_unwritable(out)
        refuse_overwrite(out, *filter(None, [take, memory, *primers]))
        if memory and out.resolve() == memory.resolve():
            raise MelodiaError(f"{out}: the duet and the memory need a file each")
    elif take or recite:
        raise MelodiaError("say where to write the result, as in -o duet.mid")
    interpretation = replace(interpretation, seed=(randbits(32) if port else 0) if seed is None else seed)
    recording = _read_take(take, fields, allow_includes) if take else None
    if recording and not len(recording.notes):
        raise MelodiaError(f"{take}: has no notes to answer")
    is_trading = trade is not None or chords is not None
    if beats != 4 and not is_trading:
        raise MelodiaError("--beats needs --trade or --chords")
    settings = jam.Settings(
        changes=jam.read_changes("blues" if chords is None else chords, beats) if is_trading else None,
        trade_bars=4 if trade is None else trade,
        count_in_bars=0 if take else 1,
        mode=mode.strip().lower(),
        tempo_bpm=jam.stated_tempo_bpm(recording, model.cue if recite else None) if tempo is None else tempo,
        swing=(2 if is_trading and not recite else 1) if swing is None else swing,
        wait_beats=wait,
        is_manual=manual,
        split_pitch=jam.read_pitch(("0" if is_trading else "C4") if split is None else split),
        keys=jam.read_control_keys(keyboard),
        channel=channel,
        seed=interpretation.seed,
    )
    if recite and out:
        write(jam.recital(model, settings, interpretation), out)
        say(f"Wrote {out}")
        return

    if memory_file:
        refuse_unwritable(memory_file.path)
    remembered, notices = memory_file.load() if memory_file else (jam.Remembered(), [])
    for notice in notices:
        warn(notice)
    partner = jam.Partner(model.weights, jam.read_rewards(rewards), interpretation, remembered)
    keeper = jam.Keeper(partner, memory_file)
    for path in primers:
        learned = partner.prime(_read_take(path, fields, allow_includes).notes, settings.split_pitch)
        warn(f"{path}: learned {learned:,} notes" if learned else f"{path}: has nothing new above the split")
    if port is not None:
        out = out or jam.data_folder() / "duets" / f"{datetime.now():%Y-%m-%d-%H%M%S}.mid"
        ports = jam.PortNames(port, out_port or port, virtual)
        engine = jam.jam_over_ports(partner, settings, keeper, ports, out, warn)
    elif recording:
        with progress("Jamming") as report:
            engine = jam.jam_with_take(partner, settings, recording, report)
        keeper.saving(engine, out)()
        if engine.orders:
            warn(f"{take}: control keys were obeyed ({engine.orders}); --keyboard none makes them notes")
    else:
        keeper.saving(None, None)()
        notes = len(partner.repertoire.solo)
        say(json.dumps({"remembered_notes": notes}) if as_json else f"The memory holds {notes:,} notes")
        return
    _sum_up(jam.summary(engine), out, as_json)


def _read_take(path: Path, fields: str | None, allow_includes: bool) -> "Performance":
    """A MIDI file as it was played, or any other score as it is written."""
    from melodia.deviations import Deviations
    from melodia.formats import MIDI_SUFFIXES, read_score
    from melodia.formats.midi import read_take
    from melodia.rendering import render

    if path.suffix.lower() in MIDI_SUFFIXES:
        take = read_take(path)
    else:
        score = read_score(path, fields=fields, allow_includes=allow_includes)
        take = render(score, Deviations.none(score))
    for notice in take.score.notices:
        warn(f"{path}: {notice}")
    return take


def _one_task(tasks: list[str]) -> str:
    if len(tasks) != 1:
        raise MelodiaError(
            "choose one of --port NAME, --from take.mid, --recite, --evaluate and --show-rewards"
        )
    return tasks[0]


def _refuse_stray_options(task: str, options: list[str]) -> None:
    for option in options:
        if task not in _GOES_WITH[option]:
            raise MelodiaError(f"{option} does not go with {task}")


def _sum_up(summary: dict[str, float | None], out: Path | None, as_json: bool) -> None:
    yours, answers = (int(summary[name] or 0) for name in ("player_notes", "answers"))
    if as_json:
        say(json.dumps(summary))
    elif yours or answers:
        answered = f"{summary['partner_notes']:,} in {counted(answers, 'answer')}"
        say(f"Wrote {out}: your {counted(yours, 'note')}, and {answered}")
    else:
        say("Nothing was played, so no duet was written")
    if yours and not summary["learned_notes"]:
        warn("Every note lay below the split, so all counted as comping; try a lower --split.")
