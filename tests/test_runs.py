import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from melodia.runs import covering_max, range_max, run_ends, run_starts, window_mean

ranges = st.lists(st.tuples(st.integers(0, 29), st.integers(1, 30), st.integers(-50, 50)), min_size=1)


def test_runs_start_and_end_where_any_key_changes():
    voice, bar = np.array([1, 1, 1, 2]), np.array([1, 1, 2, 2])

    assert run_starts(voice, bar).tolist() == [True, False, True, True]
    assert run_ends(voice, bar).tolist() == [False, True, True, True]


@given(ranges)
def test_covering_max_is_the_largest_value_that_covers_each_row(rows):
    first, length, value = np.array(rows).T
    stop = np.minimum(first + length, 30)

    expected = [value[(first <= row) & (row < stop)].max(initial=-99) for row in range(30)]

    assert covering_max(first, stop, value, 30, -99).tolist() == expected


@given(ranges, st.lists(st.integers(-50, 50), min_size=30, max_size=30))
def test_range_max_is_the_largest_value_of_each_range(rows, values):
    first, length, _ = np.array(rows).T
    stop = np.minimum(first + length, 30)

    expected = [max(values[a:b]) for a, b in zip(first, stop, strict=True)]

    assert range_max(np.array(values), first, stop).tolist() == expected


def test_a_window_holds_the_rows_on_its_edges():
    assert window_mean(np.array([0.0, 1, 2, 9]), np.array([3, 6, 9, 1]), 1, 1).tolist() == [4.5, 6, 7.5, 1]
