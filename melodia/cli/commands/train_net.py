"""melodia train-net"""

import math
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli import teachers
from melodia.cli.output import progress, say, warn
from melodia.errors import MelodiaError, unknown_name

if TYPE_CHECKING:
    from melodia.deviations import Performer
    from melodia.nets.net import Net
    from melodia.nets.perceptron.patterns import Patterns
    from melodia.takes import Comparison, Piece

FUZZY = "fuzzy"


def command(
    sources: Annotated[
        list[Path],
        typer.Argument(
            help="Folders of scores with their takes, pattern tables or, with --from-rules, scores."
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model to write, such as player.npz.")],
    arch: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Train from scratch: feed-forward, ecological, ecological-predictive, fuzzy or pianist.",
        ),
    ] = None,
    net: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The net to adapt. The default is pianist.")
    ] = None,
    from_rules: teachers.FromRules = False,
    preset: teachers.PresetName = None,
    rules: teachers.RuleList = None,
    weights: teachers.WeightList = None,
    fuzzy_rules: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help="With --arch fuzzy: the rule base to tune. The default is kth."
        ),
    ] = None,
    score: teachers.ScoreName = None,
    credit: Annotated[str, typer.Option(help="Whose playing this is. It is kept in the model.")] = "",
    terms: Annotated[str, typer.Option(help="The terms of its use. They are kept in the model.")] = "",
    seed: Annotated[int, typer.Option(min=0, help="The same seed trains the same model.")] = 0,
) -> None:
    """Learn a player's style from takes, or train a net from scratch on takes, rules or tables."""
    from melodia.files import locate, refuse_overwrite
    from melodia.nets.net import DEFAULT_NET, PERCEPTRONS, SHIPPED_NETS, load_net, save_net
    from melodia.nets.perceptron.pattern_table import TABLE_SUFFIXES
    from melodia.nets.perceptron.patterns import take_patterns
    from melodia.rules.preset import plain_name

    teacher = teachers.rule_teacher(from_rules, rules, weights, preset)
    tables = [path for path in sources if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()]
    arch = plain_name(arch) if arch is not None else PERCEPTRONS[0] if teacher or tables else None
    if arch is not None and arch not in (*SHIPPED_NETS, FUZZY):
        raise unknown_name("architecture", arch, (*SHIPPED_NETS, FUZZY))
    suffix = ".fuzzy" if arch == FUZZY else ".npz"
    for is_wrong, cause in (
        (out.suffix.lower() != suffix, f"{out}: the name of this kind of model must end in {suffix}"),
        (out.is_dir(), f"{out}: is a folder"),
        (
            net and arch,
            "--net is adapted to folders of takes, so it goes with no --arch, table or --from-rules",
        ),
        (fuzzy_rules and arch != FUZZY, "--fuzzy-rules needs --arch fuzzy"),
        (arch not in PERCEPTRONS and (teacher or tables), f"--arch {arch} learns from folders of takes only"),
        (
            tables and (teacher or score or tables != sources),
            "tables hold their own targets: give no other input with them, nor --from-rules or --score",
        ),
    ):
        if is_wrong:
            raise MelodiaError(cause)

    provenance = {"credit": credit, "terms": terms}
    if arch == FUZZY:
        _tune_fuzzy(sources, score, fuzzy_rules, provenance, out)
        say(f"Wrote {out}. Play with: melodia render SCORE --fuzzy-rules {out}")
        return
    if arch is None:
        base = load_net(net or DEFAULT_NET)
        refuse_overwrite(out, locate(net or DEFAULT_NET, "net", "models", ".npz"))
        if base.is_taught_by_rules:
            raise MelodiaError(
                f"{net}: was taught by the rules, so it cannot be adapted; try melodia fit-rules"
            )
        learnt = _adapt(
            base, teachers.read_pieces(sources, score), "default" if net is None else "before", seed
        )
    elif arch == DEFAULT_NET:
        learnt = _train_pianist(sources, score, seed)
    elif tables:
        learnt = _train(arch, _read_tables(tables), seed)
    elif teacher:
        from melodia.nets.perceptron.teaching import patterns_of_rules, with_disguises

        scores = with_disguises(teachers.read_teaching_scores(sources, score), seed)
        learnt = _train(arch, list(patterns_of_rules(scores, teacher)), seed)
    else:
        pieces = teachers.read_pieces(sources, score)
        learnt = _train(arch, list(map(take_patterns, pieces)), seed, pieces)
    save_net(learnt.credited(provenance), out)
    say(f"Wrote {out}. Play with: melodia render SCORE --net {out}")


def _adapt(base: "Net", pieces: "Sequence[Piece]", label: str, seed: int) -> "Net":
    from melodia.nets.player.adapting import adapt

    with progress("Learning the player's habits") as advance:
        adapted = adapt(base, pieces, seed, advance)
    _report({label: adapted.before, "adapted": adapted.after})
    if adapted.net is base:
        warn("Nothing that these takes taught held on other music, so the model plays as before.")
    return adapted.net


def _train_pianist(folders: Sequence[Path], score: str | None, seed: int) -> "Net":
    if find_spec("torch") is None:
        raise MelodiaError(
            "--arch pianist needs PyTorch: pip install torch. To adapt pianist, leave out --arch"
        )
    from melodia.nets.pianist.training import train_pianist

    pieces = teachers.read_pieces(folders, score)
    with progress("Training") as advance:
        net, held_out = train_pianist(pieces, seed, advance)
    _report_beside_default("new", net, held_out)
    return net


def _read_tables(paths: Sequence[Path]) -> "list[Patterns]":
    from melodia.nets.perceptron.pattern_table import read_patterns

    patterns = []
    for path in paths:
        table = read_patterns(path)
        if table.ignored:
            warn(f"{path}: ignored the unknown columns {', '.join(table.ignored):.200}")
        patterns += table.patterns
    return patterns


def _train(arch: str, patterns: "Sequence[Patterns]", seed: int, pieces: "Sequence[Piece]" = ()) -> "Net":
    """`pieces` are those that gave the patterns, if any did."""
    from melodia.nets.folds import only_in
    from melodia.nets.perceptron.teaching import split_patterns, with_rubato_of
    from melodia.nets.perceptron.training import train_perceptrons

    split = split_patterns(patterns)
    warn(f"Training {arch} on {split.taught_rows:,} rows")
    with progress("Training") as advance:
        net, agreement = train_perceptrons(arch, split.taught, split.held_out, seed, advance)
    if pieces:
        held_out = list(filter(None, map(only_in, pieces, split.held_steps)))
        net = with_rubato_of(net, held_out)
        _report_beside_default(arch, net, held_out)
    else:
        say("correlation with the targets on held-out music")
        for name, value in agreement.items():
            say(f"{name:22}{_figure(value)}")
    return net


def _tune_fuzzy(
    folders: Sequence[Path], score: str | None, start: str | None, provenance: Mapping[str, str], out: Path
) -> None:
    from melodia.files import refuse_overwrite
    from melodia.fuzzy.inference import Controller
    from melodia.fuzzy.performer import RESTATED_BASE, FuzzyPerformer, find_rule_base, load_rule_base
    from melodia.fuzzy.tuning import tune_rule_base
    from melodia.fuzzy.writing import inherited_remarks, save_rule_base
    from melodia.takes import split_pieces

    name = RESTATED_BASE if start is None else start
    base = load_rule_base(name)
    refuse_overwrite(out, find_rule_base(name))
    pieces = teachers.read_pieces(folders, score, every_score=False)
    taught, held_out = split_pieces(pieces, 0.1)
    with progress("Tuning") as advance:
        tuned = tune_rule_base(taught, base, advance)
    _report_beside_default(FUZZY, FuzzyPerformer(Controller.of(tuned)), held_out)
    if held_out:
        with progress("Tuning on all the pieces") as advance:
            tuned = tune_rule_base(pieces, base, advance)
    remarks = [f"Tuned from {Path(name).name} on {teachers.describe(pieces)}."]
    remarks += [f"{key.title()}: {text}" for key, text in provenance.items() if text]
    save_rule_base(tuned, out, remarks + inherited_remarks(find_rule_base(name)))


def _report_beside_default(label: str, performer: "Performer", pieces: "Sequence[Piece]") -> None:
    from melodia.interpretation import Interpretation
    from melodia.nets.net import DEFAULT_NET, load_net
    from melodia.takes import compare, summarise

    if not pieces:
        warn("There was too little music to hold any out, so there are no figures.")
        return
    _report(
        {
            name: summarise([compare(Interpretation(each).perform(piece.score), piece) for piece in pieces])
            for name, each in (("default", load_net(DEFAULT_NET)), (label, performer))
        }
    )


def _report(comparisons: "Mapping[str, Comparison]") -> None:
    from melodia.takes.comparing import MEASURES

    say("agreement with the takes on held-out music")
    say(" " * 22 + "".join(f"{name:>13}" for name in (*MEASURES, "mean r")))
    for label, each in comparisons.items():
        say(f"{label:22}" + "".join(map(_figure, (*each.agreement.values(), each.mean_r))))
    say(f"{'  its spread':22}" + "".join(map(_figure, each.spread.values())))


def _figure(value: float) -> str:
    return ("-" if math.isnan(value) else f"{value:.3f}").rjust(13)
