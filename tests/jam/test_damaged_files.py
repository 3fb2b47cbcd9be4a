"""Whatever is done to a file, it gives something that can be played, or our own error."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from melodia import jam
from melodia.array_file import load_arrays, save_arrays
from melodia.errors import MelodiaError
from melodia.jam.band import Band
from melodia.jam.model import Model, save_model
from melodia.jam.solo import Solo
from melodia.jam.tunes import as_learnable, recite
from melodia.jam.work import finish
from tests.jam.players import ODE, new_partner, phrase, run
from tests.jam.test_solo_table import TABLE

pytestmark = pytest.mark.filterwarnings("error")
PIECES = st.sampled_from([*'|:%/(),;#"=[-.\n\t\0 097', "", "N.C.", "/E", "nan", "1e999", ":|", "true"])
CHANGES = {
    "as halves": lambda array: array.clip(-999, 999).astype(np.float16),
    "as flags": lambda array: array.astype(bool),
    "one number": lambda array: np.array(array.flat[0]),
    "empty": lambda array: array[:0],
    "reversed": np.flip,
    "zeros": np.zeros_like,
    "ones": np.ones_like,
    "negative": lambda array: -np.ones_like(array),
    "large": lambda array: np.full_like(array, 999),
}


@st.composite
def edited(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        place = draw(st.integers(0, len(text)))
        text = text[:place] + draw(PIECES) + text[place + draw(st.integers(0, 3)) :]
    return text


@pytest.fixture(scope="module")
def folder(tmp_path_factory, weights):
    """With a sound model and a sound memory in it."""
    folder, partner = tmp_path_factory.mktemp("files"), new_partner()
    save_model(folder / "jam model", Model(weights, as_learnable(Solo.build([0, 6, 12], pitch=ODE[:3]))[1]))
    keeper = jam.Keeper(partner, jam.MemoryFile(folder / "jam memory"))
    run(phrase(ODE), 4, partner)
    keeper.saving(None, None)()
    return folder


def changed(folder, kind, name, change):
    arrays = load_arrays(folder / kind, kind, 1).arrays
    save_arrays(folder / "changed.npz", kind, 1, {}, arrays | {name: CHANGES[change](arrays[name])})
    return folder / "changed.npz"


@given(edited("A: |: Dm7 G7/B | N.C. | % :| C6 / / A7"))
def test_a_chord_chart(typed):
    with suppress(MelodiaError):
        strokes = Band(jam.read_changes(typed), 120, 2, 4, 0).bar(1)
        assert (strokes.onset_s < strokes.release_s).all() and strokes.release_s.max() < 2


@given(text=edited("version = 1\necho = 0.5\nwide_leap = -1 # a sixth\n"))
def test_a_rewards_file(folder, text):
    (folder / "rewards.toml").write_text(text)
    with suppress(MelodiaError):
        rewards = jam.read_rewards(folder / "rewards.toml")
        assert rewards.keys() == jam.read_rewards().keys() and max(map(abs, rewards.values())) <= 100


@given(text=edited(TABLE))
def test_a_table_of_solos(folder, weights, text):
    (folder / "solos.csv").write_text(text)
    with suppress(MelodiaError):
        assert 0 < jam.evaluate(weights, jam.read_solos(folder / "solos.csv"))["bits_per_note"] < 20


@given(
    name=st.sampled_from(["cue", "changes", "embed", "cell_loop", "gap"]), change=st.sampled_from([*CHANGES])
)
@example(name="changes", change="one number")
def test_a_model(folder, name, change):
    with suppress(MelodiaError):
        weights, cue = jam.load_model(changed(folder, "jam model", name, change))
        assert len(recite(weights, cue)) == cue.notes


@given(name=st.sampled_from(["taste", "gap_s", *Solo.build().columns()]), change=st.sampled_from([*CHANGES]))
@example(name="tick", change="as halves")
def test_a_memory(folder, name, change):
    with suppress(MelodiaError):
        remembered, _ = jam.MemoryFile(changed(folder, "jam memory", name, change)).load()
        playing = finish(new_partner(remembered=remembered).answer_freely(8, 60, 1)).playing
        assert len(playing) and np.isfinite(playing.onset_s).all()
