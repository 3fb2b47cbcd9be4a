import numpy as np

from tests.formats.notelist.helpers import read


def test_overlapping_notes_off_any_grid_keep_their_length_as_their_value(tmp_path):
    starts_s = np.cumsum(np.random.default_rng(1).exponential(0.4, 60))

    notes = read(tmp_path, "".join(f"i1 {start_s:.4f} 0.5 900 8.04\n" for start_s in starts_s)).notes

    assert np.all(notes.sounding_end_quarters - notes.onset_quarters <= 1.2 * notes.duration_quarters + 1e-5)
