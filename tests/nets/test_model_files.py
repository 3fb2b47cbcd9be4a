"""A damaged model file plays, or is refused in one line."""

import io
import struct
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from melodia import array_file
from melodia.analysis import Attributes
from melodia.array_file import save_arrays
from melodia.errors import MelodiaError
from melodia.nets.net import MAX_ADAPTATIONS, SHIPPED_NETS, find_net, load_net, save_net
from melodia.training import adapting
from tests.takes.playing import music
from tests.training.player import played_piece

DAMAGES = {
    "huge": lambda array: array.astype(float) * 1e300,
    "large": lambda array: array * 1e4,
    "empty": lambda array: array[..., :0],
    "one row": lambda array: array[:1],
    "column": lambda array: array[..., None],
    "row": lambda array: array[None],
    "turned": lambda array: array.T,
    "truth": lambda array: array > 0,
    "one number": lambda array: array.ravel()[0],
}


def zipped(members, packing=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", packing) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return bytearray(packed.getvalue())


@pytest.fixture(scope="module")
def adapted():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(adapting, "TREES", dict.fromkeys(adapting.TREES, 10))
        patch.setattr(adapting, "PEDAL_TREES", 2)
        net = adapting.adapt(load_net("pianist"), [played_piece(Path(), seed) for seed in range(3)]).net
    assert net.metadata["habits"]
    return net


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "mine.npz"


@pytest.mark.parametrize("name", SHIPPED_NETS)
def test_a_copy_of_a_shipped_net_is_within_the_limits(name, path):
    save_net(load_net(name), path)

    assert load_net(path).architecture == name


@given(data=st.data(), damage=st.sampled_from(list(DAMAGES)))
def test_a_damaged_array_plays_or_is_refused_by_name(adapted, path, data, damage):
    name, score = data.draw(st.sampled_from(list(adapted.arrays))), music(2)
    save_net(replace(adapted, arrays=adapted.arrays | {name: DAMAGES[damage](adapted.arrays[name])}), path)

    try:
        net = load_net(path)
    except MelodiaError as error:
        assert str(error).startswith(f"{path}: a damaged model")
    else:
        assert np.isfinite(net.deviations(Attributes(score)).level_db).sum() == len(score.notes)


@pytest.mark.parametrize(
    ("metadata", "arrays", "cause"),
    [
        ({}, {"habits.0.level_db.leaf": np.zeros((10**12, 0), np.float32)}, "too large"),
        ({}, {"lstm.state_weight": np.zeros((2, 5000, 1), np.float32)}, "too large"),
        ({"habits": [["pitch"] * 5000]}, {}, "too large"),
        ({"habits": [[]] * 21}, {}, "too large"),
        ({}, {"step_out.bias": np.zeros((3, 1))}, "do not fit"),
        ({"note_inputs": ["colour"]}, {}, "asks for 'colour'"),
    ],
)
def test_the_cause_is_named(adapted, path, metadata, arrays, cause):
    save_net(replace(adapted, metadata=adapted.metadata | metadata, arrays=adapted.arrays | arrays), path)

    with pytest.raises(MelodiaError, match=cause):
        load_net(path)


def test_a_file_cut_short_is_refused(adapted, path):
    save_net(adapted, path)
    path.write_bytes(path.read_bytes()[:-1000])

    with pytest.raises(MelodiaError, match="damaged"):
        load_net(path)


@given(data=st.data(), byte=st.sampled_from(b"\0\1\x08\x0c\xffL\\'(),-9O"))
def test_a_changed_byte_in_a_header_or_the_directory_plays_or_is_refused_by_name(path, data, byte):
    with zipfile.ZipFile(find_net("feed-forward")) as archive:
        members = {name: bytearray(archive.read(name)) for name in archive.namelist()}
    name = data.draw(st.sampled_from([None, *members]))
    if name:
        members[name][data.draw(st.integers(0, 200)) % len(members[name])] = byte
    packed = zipped(members)
    if not name:
        packed[-data.draw(st.integers(1, 700))] = byte
    path.write_bytes(packed)

    try:
        net = load_net(path)
    except MelodiaError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        assert np.isfinite(net.deviations(Attributes(music(2))).level_db).all()


@pytest.mark.parametrize("packing", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_member_that_lies_about_its_size_is_not_unpacked(path, packing):
    packed = zipped({"metadata.npy": bytes(2**23)}, packing)
    struct.pack_into("<I", packed, packed.rfind(b"PK\1\2") + 24, 100)
    path.write_bytes(packed)

    tracemalloc.start()
    with pytest.raises(MelodiaError, match="damaged"):
        load_net(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak_bytes < 2**21


@pytest.mark.parametrize(
    ("name", "cause"), [("a" * 300, "unknown net"), ("jazz", "unknown net"), ("baroque", "as --preset")]
)
def test_a_name_of_no_net_is_refused(name, cause):
    with pytest.raises(MelodiaError, match=cause):
        load_net(name)


@pytest.mark.parametrize("limit", ["MAX_ARRAYS", "MAX_METADATA_BYTES", "MAX_UNPACKED_BYTES"])
def test_an_archive_over_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(array_file, limit, 3)

    with pytest.raises(MelodiaError, match=r"damaged|more than the limit"):
        load_net("pianist")


def test_a_newer_file_is_refused(path):
    save_arrays(path, "net", 2, {}, {})

    with pytest.raises(MelodiaError, match="newer melodia"):
        load_net(path)


def test_adapting_stops_at_the_limit_of_what_can_be_loaded(adapted):
    worn = replace(adapted, metadata=adapted.metadata | {"habits": [[]] * MAX_ADAPTATIONS})

    with pytest.raises(MelodiaError, match="adapted 20 times"):
        adapting.adapt(worn, [])
