"""What `commands.py` times: each command, the same work in Python, and the generated music that they get."""

import re
from pathlib import Path
from typing import NamedTuple

TAKE = "takes/piece/take.mid"
PRELUDE = f"""
from pathlib import Path
from melodia import *
S, T, P = Path("score.mid"), Path("{TAKE}"), lambda: takes.load_pieces(Path("takes")).pieces
"""
NAMES = {
    "melodia": "explanation jam takes",
    "melodia.formats.midi": "file_messages read_take",
    "melodia.jam": "training varying",
    "melodia.live": "schedule take",
    "melodia.nets.net": "load_net",
    "melodia.rules": "fitting load_preset",
    "melodia.studio": "piece settings",
    "melodia.training": "adapting pattern_table patterns",
    "melodia.views": "chart figure terminal",
}


class Case(NamedTuple):
    """A command's arguments and its Python call. One that needs a terminal or real time has only the call."""

    arguments: str
    call: str
    most_notes: int = 10**6
    ends_with: str = ""  # the error that stops it once its work is done

    @property
    def imports(self) -> str:
        """Only what the call uses, so that its peak memory is its own."""
        words = re.findall(r"(?<![.\w])\w+", self.call.replace("P()", "takes"))
        used = ((home, name) for home, names in NAMES.items() for name in names.split() if name in words)
        return PRELUDE + "\n".join(f"from {home} import {name}" for home, name in used)


def render(score: str = "score.mid", out: str = "out.mid", **options: str) -> Case:
    flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in options.items())
    return Case(f"render {score} -o {out}{flags}", f"write(perform({score!r}, **{options}), {out!r})")


CASES = {
    "render": render(),
    "render rules": render(preset="piano"),
    "render fuzzy": render(fuzzy_rules="tuned"),
    "render ecological": render(net="ecological"),
    "render musicxml": render("score.musicxml"),
    "render mei": render("score.mei"),
    "render kern": render("score.krn"),
    "render text": render("score.melodia"),
    "render csound": render("score.sco", "out.sco"),
    "render music5": render("score.m5", "out.m5"),
    "render device": Case(
        "render score.mid --device disklavier -o out.mid", "write(perform(S), 'out.mid', device='disklavier')"
    ),
    "render audio": render(out="out.wav")._replace(most_notes=25_000),  # more would pass the limit on length
    "explain": Case(
        "explain score.mid --bars 1", "explanation.explain_bars(read_score(S), interpret(), '1')"
    ),
    "plot": Case("plot score.mid", "terminal.draw(chart.chart_of(read_score(S), interpret()), 120, 42)"),
    "plot png": Case(
        "plot score.mid -o out.png",
        "figure.write_figure(chart.chart_of(read_score(S), interpret()), Path('out.png'))",
    ),
    "studio": Case(
        "", "terminal.draw(piece.Piece(S, settings.Settings.of(interpret(), {})).result.chart, 120, 42)"
    ),
    "play": Case(
        "play score.mid --port no-such-port", "schedule.Schedule.of_performance(perform(S))", ends_with="port"
    ),
    "record": Case(
        "",
        "Path('new.mid').unlink(missing_ok=True)\nnew = take.Take(Path('new.mid'))\n"
        "for each in file_messages(T): new.add(*each)\nnew.close(0)",
    ),
    "align": Case(f"align score.mid {TAKE} -o out.csv", "takes.align(read_score(S), read_take(T), 'take')"),
    "compare": Case(
        f"compare played.mid {TAKE} --score score.mid", "takes.compare(read_take(Path('played.mid')), P()[0])"
    ),
    "fit-rules": Case("fit-rules takes -o out.toml", "fitting.fit_rules(P(), load_preset('piano'))"),
    "patterns": Case(
        "patterns takes -o out.csv",
        "pattern_table.write_patterns(map(patterns.take_patterns, P()), Path('out.csv'), lambda done: None)",
    ),
    "train-net": Case("train-net takes -o out.npz", "adapting.adapt(load_net('pianist'), P())"),
    "vary": Case("vary score.mid -o out.mid", "varying.vary_rhythm(read_score(S), 0.5, 0)"),
    "jam": Case(
        f"jam --from {TAKE} --no-memory -o out.mid",
        "partner = jam.Partner(jam.load_model().weights, jam.read_rewards(), interpret(), jam.Remembered())\n"
        "jam.jam_with_take(partner, jam.Settings(), read_take(T))",
    ),
    "train-jam": Case(
        f"train-jam {TAKE} --epochs 1 -o out.npz",
        "solos = training.Examples(jam.read_solos(T))\n"
        "training.train(jam.load_model().weights, solos, training.ONWARD._replace(epochs=1))",
    ),
}
WITHOUT_INPUT = ("--help", "rules", "ports")


def prepare(folder: Path, notes: int) -> Path:
    """A folder with music of so many notes in every format, and two performances of it."""
    import notation
    import text_scores
    from csound import music5_text, save_score

    import melodia
    from rules import two_hands

    folder, score = folder / str(notes), two_hands(notes)
    flat = melodia.perform(score, amount=0)
    for name in ("score.mid", "takes/piece/score.mid"):
        melodia.write(flat, folder / name)
    for name, preset in ((TAKE, "romantic"), ("played.mid", "piano")):
        melodia.write(melodia.perform(score, preset=preset, variation=1), folder / name, fixed_tempo=True)
    for suffix, text in (
        (".musicxml", notation.score_text),
        (".mei", notation.mei_text),
        (".krn", notation.kern_text),
        (".melodia", text_scores.score_text),
        (".m5", music5_text),
    ):
        (folder / f"score{suffix}").write_text(text(notes))
    save_score(folder / "score.sco", notes, 0)
    return folder
