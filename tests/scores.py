"""Generated scores, and what must hold of every performance."""

import numpy as np
from hypothesis import strategies as st

from melodia.notes import Mark, Notes
from melodia.score import Metre, Part, Score
from melodia.timemap import TimeMap

_MARKS = [0, 0, 0, Mark.STACCATO, Mark.ACCENT, Mark.SLURRED, Mark.FERMATA, Mark.GRACE]


@st.composite
def scores(draw):
    """Up to 40 notes for a piano and a flute, with chords, overlaps, rests and grace notes."""
    note = st.tuples(
        st.integers(0, 96),
        st.integers(1, 24),
        st.integers(21, 108),
        st.integers(0, 1),
        st.sampled_from(_MARKS),
    )
    rows = draw(st.lists(note, min_size=1, max_size=40, unique_by=lambda row: (row[0], row[2], row[3])))
    sixths, length, pitch, part, marks = np.array(rows).T
    onset, is_grace = 1 + sixths / 6, marks == Mark.GRACE
    notes = Notes.build(
        onset,
        length / 6 * ~is_grace,
        pitch,
        sounding_onset_quarters=onset - is_grace / 8,
        sounding_end_quarters=onset + length / 6 * ~is_grace,
        part=part,
        marks=marks,
    )
    return Score(
        notes,
        (Part(), Part("Flute", 1, 1, 73, is_piano=False)),
        TimeMap.from_tempos([0, 8], [draw(st.integers(20, 300)), draw(st.integers(20, 300))]),
        draw(st.sampled_from([(), (Metre(0, 3, 4),), (Metre(0, 6, 8), Metre(6, 5, 4))])),
    )


def assert_playable(performance):
    notes, pedal = performance.notes, performance.pedal
    assert len(notes) == len(performance.score.notes)
    assert np.isfinite([notes.onset_s, notes.release_s, notes.level_db]).all()
    assert (notes.onset_s >= 0).all()
    assert (notes.release_s > notes.onset_s).all()
    assert (np.diff(performance.time_map.seconds) > 0).all()
    order = np.lexsort((notes.onset_s, notes.pitch, notes.part))
    same_key = (np.diff(notes.pitch[order]) == 0) & (np.diff(notes.part[order]) == 0)
    assert (notes.release_s[order][:-1] <= notes.onset_s[order][1:] + 1e-3)[same_key].all()
    assert not len(pedal) or pedal.value[-1] == 0
