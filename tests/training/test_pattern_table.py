import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from melodia import csv_table
from melodia.errors import MelodiaError
from melodia.training.pattern_table import MAX_LINE_LETTERS, MAX_TABLE_BYTES, read_patterns, write_patterns
from melodia.training.patterns import take_patterns
from tests.training.player import played_piece

PATTERNS = take_patterns(played_piece(Path(), 0, 2))


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    write_patterns([PATTERNS], path)
    return list(csv.reader(path.read_text().splitlines()))


def text(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue()


def read(folder, content):
    (folder / "t.csv").write_bytes(content.encode())
    return read_patterns(folder / "t.csv")


def changed(cells, name, value):
    rows = [list(row) for row in cells]
    rows[2][rows[0].index(name)] = value
    return rows


SAVINGS = {
    "as written": text,
    "title and mark": lambda rows: "\ufeffMy patterns\r\n\r\n" + text(rows) + ",,,\r\n",
    "semicolons and decimal commas": lambda rows: text(
        [rows[0], *(row[:3] + [cell.replace(".", ",") for cell in row[3:]] for row in rows[1:])],
        delimiter=";",
    ),
    "tabs": lambda rows: text(rows, delimiter="\t"),
    "capitals and spaces": lambda rows: text(
        [[f" {name.upper().replace('_', ' ')} " for name in rows[0]], *rows[1:]]
    ),
    "sorted backwards": lambda rows: text([row[::-1] for row in [rows[0], *rows[:0:-1]]]),
    "unknowns spelt out": lambda rows: text([[cell or "NA" for cell in row] for row in rows]),
    "a name with a stray space": lambda rows: text(changed(rows, "piece", "piece0\xa0")),
    "header repeated": lambda rows: text(rows[:5] + rows[:1] + rows[5:]),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_table_reads_back_however_it_was_saved(saving, cells, tmp_path):
    (patterns,), ignored = read(tmp_path, SAVINGS[saving](cells))

    assert (patterns.piece, patterns.teacher, ignored) == ("piece0", "takes", [])
    assert patterns.rows.inputs.names == PATTERNS.rows.inputs.names
    assert np.array_equal(patterns.rows.links(), PATTERNS.rows.links())
    assert_allclose(patterns.rows.inputs.values, PATTERNS.rows.inputs.values, atol=2e-4)
    assert_allclose(patterns.targets, PATTERNS.targets, atol=1e-4)


def test_inputs_may_be_left_out_and_remarks_added(cells, tmp_path):
    (patterns,), ignored = read(tmp_path, text([[*row[:15], "remark"] for row in cells]))

    assert patterns.rows.inputs.names == ("nominal_duration", "melodic_charge")
    assert ignored == ["remark"]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("pitch", "high", "t.csv:3: pitch must be a number from -4 to 4, not 'high'"),
        ("pitch", "", "t.csv:3: pitch must be a number"),
        ("level_db", "inf", "t.csv:3: level_db must be a number"),
        ("pedal_down", "127", "t.csv:3: pedal_down must be a number from 0 to 1"),
        ("step", "1.5", "t.csv:3: step must be a whole number from 0 to 10000000, not '1.5'"),
        pytest.param("piece", "x" * MAX_LINE_LETTERS, "longer than the limit", id="long line"),
        ("version", "2", "t.csv:3: saved by a newer melodia"),
    ],
)
def test_a_bad_cell_is_named(name, value, cause, cells, tmp_path):
    with pytest.raises(MelodiaError, match=cause):
        read(tmp_path, text(changed(cells, name, value)))


def test_a_bad_header_is_named(cells, tmp_path):
    for rows, cause in (
        ([row[:9] + row[10:] for row in cells], "t.csv:1: needs exactly one column named pedal_change"),
        ([row[:13] for row in cells], "no column of inputs"),
        (cells[:1], "has no rows"),
        (cells[1:], "has no header"),
    ):
        with pytest.raises(MelodiaError, match=cause):
            read(tmp_path, text(rows))


def test_a_table_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)

    with pytest.raises(MelodiaError, match="limit of 4 GB"):
        read_patterns(tmp_path / "t.csv")


def test_pieces_of_one_name_from_two_folders_stay_apart_whatever_the_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_table, "BLOCK_ROWS", 7)
    pieces = [played_piece(Path(folder), 0, 2) for folder in ("anna", "ben;\r=1")]

    write_patterns(map(take_patterns, pieces), tmp_path / "t.csv")

    assert [len(each.weight) for each in read_patterns(tmp_path / "t.csv").patterns] == [20, 20]


@given(st.integers(0, 3), st.integers(0, 14), st.text('019.,;"e-\n x', max_size=5))
def test_any_cell_gives_patterns_or_our_own_error(cells, tmp_path_factory, row, column, typed):
    rows = [each[:15] for each in cells[:4]]
    rows[row][column] = typed
    try:
        table = read(tmp_path_factory.getbasetemp(), "\n".join(map(",".join, rows)))
    except MelodiaError as error:
        assert "t.csv" in str(error)
    else:
        assert all(np.isfinite(each.rows.inputs.values).all() for each in table.patterns)
