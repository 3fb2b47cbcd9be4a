"""The options that choose and steer the performer, declared once for every command that plays."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

from melodia.cli.output import warn


def _option(
    name: str, kind: Any, default: object, help: str, metavar: str | None = None
) -> inspect.Parameter:
    flag = "--" + name.replace("_", "-")
    flags = f"{flag}/--no-{flag[2:]}" if default is True else flag
    option = typer.Option(flags, help=help, metavar=metavar, rich_help_panel="Performer", show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_OPTIONS = [
    _option(
        "net",
        str | None,
        None,
        "Play by a net: pianist (the default), feed-forward, ecological, ecological-predictive.",
        "NAME|FILE",
    ),
    _option("time_net", str | None, None, "Another net for timing alone.", "NAME|FILE"),
    _option("loudness_net", str | None, None, "Another net for loudness alone.", "NAME|FILE"),
    _option("fuzzy", bool, False, "Play by the best shipped fuzzy rule base."),
    _option("fuzzy_rules", str | None, None, "Play by this fuzzy rule base: tuned, kth.", "NAME|FILE"),
    _option("preset", str | None, None, "Play by rules: piano, baroque, romantic, swing, kth.", "NAME|FILE"),
    _option(
        "rules",
        str | None,
        None,
        "Play these rules, alone or on top of --net pianist or --fuzzy: phrase=1.5,leap. See melodia rules.",
        "LIST",
    ),
    _option(
        "weights",
        str | None,
        None,
        "Change the rules of --preset (default: piano), as in phrase=1.5; or weigh each of --rules: 1.5,0.8.",
        "LIST",
    ),
    _option(
        "mood",
        str | None,
        None,
        "happy, sad, angry, tender, solemn; or a point such as energy=0.5,valence=-0.3, each from -1 to 1.",
        "MOOD",
    ),
    _option(
        "amount",
        str,
        "1",
        "How much expression: 0 is none, 1 usual. Or timing=0.5,loudness=1.2,articulation=1.",
        "AMOUNT",
    ),
    _option(
        "tempo", float | None, None, "Opening quarters a minute, or a factor such as 0.9, before any mood."
    ),
    _option(
        "variation", float, 0.0, "How much --seed changes the phrasing: 0 (the default) is none, 1 usual."
    ),
    _option("seed", int, 0, "Chooses the --variation and the rules' noise. The same seed plays the same."),
    _option("keep_tempo", bool, False, "Keep bar lines at their written times, in sync with other tracks."),
    _option("pedal", bool, True, "Add sustain pedal to piano parts. A score's own is always kept."),
]


_PERFORMERS = ("net", "time_net", "loudness_net", "fuzzy", "fuzzy_rules", "preset", "rules", "weights")


def is_steered(context: typer.Context) -> bool:
    """Whether any performer option was typed."""
    sources = (context.get_parameter_source(option.name) for option in _OPTIONS)
    return any(source and source.name == "COMMANDLINE" for source in sources)


def _surprises(options: dict[str, Any]) -> Iterator[str]:
    """Remarks on options that do not do what they may seem to."""
    chosen = {name for name in _PERFORMERS if options.get(name)}
    advice = "To add to the default net instead, write --net pianist --rules"
    if chosen == {"weights"}:
        yield f"--weights alone plays --preset piano. {advice} {options['weights']}"
    if chosen == {"rules"} and re.fullmatch(r"(?!all=)[\w-]+=[\d.]+", options["rules"]):
        yield f"--rules alone plays nothing but that rule. {advice} {options['rules']}"
    if options.get("seed") and options.get("variation") == 0 and all("net" in name for name in chosen):
        yield "--seed changes nothing that a net plays; add --variation 1"


def takes_interpretation(command: Callable[..., None], without: Sequence[str] = ()) -> Callable[..., None]:
    """Replace a command's `interpretation` parameter by the performer options, less its own and `without`.

    Annotate that parameter as `Any` or with a string: the type needs numpy, which `--help` must not import.
    """
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "interpretation"]
    left_out = {*without, *(each.name for each in own)}
    shared = [option for option in _OPTIONS if option.name not in left_out]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        from melodia.options import interpret

        options = {option.name: arguments.pop(option.name) for option in shared}
        for remark in _surprises(options):
            warn(remark)
        command(interpretation=interpret(**options), **arguments)

    parameters = [*own, *shared]
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
