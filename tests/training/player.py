"""A made-up player with plain habits, and folders of that player's takes."""

import numpy as np
import typer
from typer.testing import CliRunner

from melodia.cli.commands import patterns, train_net
from melodia.deviations import Deviations
from melodia.formats.midi import midi_bytes
from melodia.rendering import render
from melodia.takes import Piece, Take, align
from tests.takes.playing import music

APP = typer.Typer()
APP.command("train-net")(train_net.command)
APP.command("patterns")(patterns.command)


def run(*words):
    result = CliRunner().invoke(APP, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def is_black(score):
    return np.isin(score.notes.pitch % 12, (1, 3, 6, 8, 10))


def habits(score):
    """Black keys are loud and short, and the last eighth of each bar is drawn out."""
    starts = score.positions_quarters[:-1]
    return Deviations(
        0.3 * (starts % 4 == 3.5),
        np.zeros(len(starts), int),
        np.zeros(len(score.notes)),
        6.0 * is_black(score),
        -0.1 - 0.5 * is_black(score),
    )


def played_piece(folder, seed, bars=16, playing=habits):
    score = music(bars, seed)
    take = render(score, playing(score))
    name = f"piece{seed}"
    return Piece(
        name,
        folder / name / "score.mid",
        score,
        (Take(folder / name / "take.mid", take, align(score, take)),),
    )


def write_takes(folder, count, bars=16):
    for piece in (played_piece(folder, seed, bars) for seed in range(count)):
        piece.score_path.parent.mkdir(parents=True)
        piece.score_path.write_bytes(midi_bytes(render(piece.score, Deviations.none(piece.score))))
        piece.takes[0].path.write_bytes(midi_bytes(piece.takes[0].performance))
    return folder


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1]
