"""Fitting finds again the rules that played the takes."""

import shutil

import pytest

from melodia.analysis import Attributes
from melodia.cli.commands.fit_rules import command
from melodia.errors import MelodiaError
from melodia.files import shipped
from melodia.formats import read_score
from melodia.formats.midi import midi_bytes
from melodia.rendering import render
from melodia.rules import Preset, load_preset
from melodia.rules.fitting import fit_rules
from melodia.takes import load_pieces

PLAYER = Preset({"phrase": 0.8, "high-loud": 0.5, "melody": 1.5, "repetition": 2, "harmonic-charge": 0.6})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for name in ("fur-elise", "chopin-prelude", "petzold-minuet", "bach-prelude"):
        (folder / name).mkdir()
        score = read_score(shutil.copy(shipped("scores", ".melodia")[name], folder / name / "score.melodia"))
        (folder / name / "take.mid").write_bytes(
            midi_bytes(render(score, PLAYER.deviations(Attributes(score))))
        )
    return folder


def test_the_command_recovers_the_weights_that_played_the_takes(folder, tmp_path, capsys):
    command([folder], tmp_path / "mine.toml", preset="kth")

    fitted = load_preset(tmp_path / "mine.toml").weights
    assert {name: fitted[name] for name in PLAYER.weights} == pytest.approx(PLAYER.weights, rel=0.15)
    assert max(fitted[name] for name in ("swing", "punctuation", "accent", "leap", "ritardando")) < 0.2
    assert "Fitted to 4 takes" in capsys.readouterr().out


def test_kept_rules_noise_and_pedal_stay_as_they_were(folder):
    start = load_preset("romantic")

    fitted = fit_rules(load_pieces(folder).pieces, start, keep=["phrase"])

    assert (fitted.weights["phrase"], fitted.parameters["phrase"]) == (1, start.parameters["phrase"])
    assert (fitted.weights["noise"], fitted.pedal) == (start.weights["noise"], start.pedal)
    assert fitted.weights["melody"] != start.weights["melody"]


def test_the_starting_preset_is_never_overwritten(folder, tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text("phrase = 1")
    with pytest.raises(MelodiaError, match="is an input"):
        command([folder], mine, preset=str(mine))
