import csv
import io

import numpy as np
import pytest

from melodia.array_file import NewerVersionError, load_arrays, save_arrays
from melodia.csv_table import csv_bytes
from melodia.errors import MelodiaError
from melodia.files import replacing


def test_an_interrupted_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "out.mid"
    path.write_text("old")

    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt

    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.mid", "old")]


def test_a_table_keeps_text_from_acting_as_a_formula():
    table = csv_bytes({"name": ["=1+1", "a,b"], "ms": [-0.00001, np.nan], "pitch": [60, -1]}).decode()

    assert list(csv.reader(io.StringIO(table)))[1:] == [["'=1+1", "0.0", "60"], ["a,b", "", "-1"]]


def test_arrays_and_metadata_come_back(tmp_path):
    save_arrays(tmp_path / "a.npz", "net", 1, {"inputs": ["pitch"]}, {"weight": np.eye(2)})

    metadata, arrays = load_arrays(tmp_path / "a.npz", "net", 1)

    assert (metadata["inputs"], arrays["weight"].tolist()) == (["pitch"], [[1, 0], [0, 1]])


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    save_arrays(tmp_path / "a.npz", "net", 2, {}, {})

    with pytest.raises(NewerVersionError, match="newer melodia"):
        load_arrays(tmp_path / "a.npz", "net", 1)


def test_a_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", metadata=np.array([{"format": "melodia net"}], object))

    with pytest.raises(MelodiaError, match="damaged"):
        load_arrays(tmp_path / "a.npz", "net", 1)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    path = tmp_path / "a.npz"
    save_arrays(path, "net", 1, {}, {"weight": np.eye(2)})
    whole = path.read_bytes()

    for size in range(0, len(whole), 13):
        path.write_bytes(whole[:size])
        with pytest.raises(MelodiaError, match="damaged"):
            load_arrays(path, "net", 1)
