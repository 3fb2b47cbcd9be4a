"""melodia train-net"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli import teachers
from melodia.cli.output import Progress, progress, say, warn
from melodia.errors import MelodiaError, unknown_name
from melodia.files import is_folder, refuse_overwrite, refuse_unwritable

if TYPE_CHECKING:
    from melodia.nets.net import Net
    from melodia.rules import Preset
    from melodia.takes import Comparison

FUZZY = "fuzzy"
FAR_BEHIND = 0.8  # of the default's agreement


def command(
    sources: Annotated[
        list[Path],
        typer.Argument(
            help="Scores and takes, as files or folders; pattern tables or, with --from-rules, scores."
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model to write, such as player.npz.")],
    arch: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Train from scratch instead of adapting: feed-forward, ecological, ecological-predictive,"
            " fuzzy, or pianist (which needs the train extra).",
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
    """Learn a player's style from takes, or train a net from scratch on takes, rules or tables.

    Give each piece a folder with its score and takes: takes/waltz/score.mxl, takes/waltz/monday.mid.
    Or name the takes after their score: takes/waltz.mxl, takes/waltz-1.mid. One piece is enough.
    Files work too: melodia train-net waltz.mxl monday.mid -o player.npz

    Try: melodia train-net takes/ -o player.npz
    """
    from melodia.nets.net import PERCEPTRONS, SHIPPED_NETS, save_net
    from melodia.rules.preset import plain_name
    from melodia.training.pattern_table import TABLE_SUFFIXES

    teacher = teachers.rule_teacher(from_rules, rules, weights, preset)
    tables = [path for path in sources if path.suffix.lower() in TABLE_SUFFIXES and not is_folder(path)]
    arch = plain_name(arch) if arch is not None else PERCEPTRONS[0] if teacher or tables else None
    if arch is not None and arch not in (*SHIPPED_NETS, FUZZY):
        raise unknown_name("architecture", arch, (*SHIPPED_NETS, FUZZY))
    suffix = ".fuzzy" if arch == FUZZY else ".npz"
    for is_wrong, cause in (
        (out.suffix.lower() != suffix, f"{out}: the name of this kind of model must end in {suffix}"),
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
    refuse_unwritable(out)

    provenance = {"credit": credit, "terms": terms}
    if arch == FUZZY:
        _tune_fuzzy(sources, score, fuzzy_rules, provenance, out)
        say(f"Wrote {out}. Play with: melodia render SCORE --fuzzy-rules {out}")
        return
    if arch is None:
        learnt = _adapt(net, sources, score, seed, out)
    elif tables or teacher:
        learnt = _from_patterns(arch, sources, score, seed, teacher)
    else:
        learnt = _from_takes(arch, sources, score, seed)
    save_net(learnt.credited(provenance), out)
    say(f"Wrote {out}. Play with: melodia render SCORE --net {out}")


def _adapt(name: str | None, folders: Sequence[Path], score: str | None, seed: int, out: Path) -> "Net":
    from melodia.nets.net import DEFAULT_NET, find_net, load_net
    from melodia.training.adapting import adapt, require_adaptable

    base = load_net(name or DEFAULT_NET)
    refuse_overwrite(out, find_net(name or DEFAULT_NET))
    require_adaptable(base, name or DEFAULT_NET)
    pieces = teachers.read_pieces(folders, score)
    with progress("Learning the player's habits") as advance:
        adapted = adapt(base, pieces, seed, advance)
    _report((adapted.before, adapted.after), "adapted", "before" if name else "default")
    if adapted.net is base:
        warn("Nothing that these takes taught held on other music, so the model plays as before.")
    return adapted.net


def _from_takes(arch: str, folders: Sequence[Path], score: str | None, seed: int) -> "Net":
    from melodia.nets.net import DEFAULT_NET
    from melodia.training.learning import learn_from_takes, require_torch

    if arch == DEFAULT_NET:
        require_torch()  # before the aligning, which takes minutes
    pieces = teachers.read_pieces(folders, score)
    with _training(arch) as advance:
        net, figures = learn_from_takes(arch, pieces, seed, advance)
    _report(figures, arch)
    if figures and figures.after.mean_r < FAR_BEHIND * figures.before.mean_r:
        warn("From scratch a net needs dozens of pieces. To adapt the default instead, leave out --arch.")
    return net


def _from_patterns(
    arch: str, sources: Sequence[Path], score: str | None, seed: int, teacher: "Preset | None"
) -> "Net":
    from melodia.takes.figures import figure_lines
    from melodia.training.learning import learn_from_patterns
    from melodia.training.teaching import patterns_of_rules, with_disguises

    if teacher:
        scores = with_disguises(teachers.read_teaching_scores(sources, score), seed)
        patterns = list(patterns_of_rules(scores, teacher))
    else:
        patterns = teachers.read_tables(sources)
    with _training(arch) as advance:
        net, agreement = learn_from_patterns(arch, patterns, seed, advance)
    say("correlation with the targets on held-out music")
    for line in figure_lines(["r"], {name: [value] for name, value in agreement.items()}):
        say(line)
    return net


def _tune_fuzzy(
    folders: Sequence[Path], score: str | None, start: str | None, provenance: Mapping[str, str], out: Path
) -> None:
    from melodia.fuzzy.performer import RESTATED_BASE, find_rule_base, load_rule_base
    from melodia.fuzzy.writing import inherited_remarks, save_rule_base
    from melodia.training.learning import learn_rule_base

    name = RESTATED_BASE if start is None else start
    base = load_rule_base(name)
    refuse_overwrite(out, find_rule_base(name))
    pieces = teachers.read_pieces(folders, score, every_score=False)
    with _training(FUZZY) as advance:
        tuned, figures = learn_rule_base(base, pieces, advance)
    _report(figures, FUZZY)
    remarks = [f"Tuned from {Path(name).name} on {teachers.describe(pieces)}."]
    remarks += [f"{key.title()}: {text}" for key, text in provenance.items() if text]
    save_rule_base(tuned, out, remarks + inherited_remarks(find_rule_base(name)))


def _training(arch: str) -> AbstractContextManager[Progress]:
    warn(f"Training {arch}")  # the bar shows on a terminal only
    return progress("Training")


def _report(
    figures: "tuple[Comparison, Comparison] | None", label: str, label_before: str = "default"
) -> None:
    from melodia.takes.comparing import MEASURES
    from melodia.takes.figures import figure_lines

    if figures is None:
        warn("There was too little music to hold any out, so there are no figures.")
        return
    rows = {
        name: [*each.agreement.values(), each.mean_r]
        for name, each in zip((label_before, label), figures, strict=True)
    }
    rows["  its spread"] = list(figures[1].spread.values())
    say("agreement with the takes on held-out music")
    for line in figure_lines((*MEASURES, "mean r"), rows):
        say(line)
