"""Small performances, and what a stream of messages does to a keyboard."""

from dataclasses import replace

import numpy as np

from melodia.deviations import Deviations
from melodia.live.held import Held, is_release, is_strike, key_of
from melodia.notes import Notes
from melodia.rendering import render
from melodia.score import Score


def played(onsets, lengths=1.0, pitches=60, *, stretch=0.0, shift_ms=0.0, articulation=0.0, **score_fields):
    """Notes at 120 quarters a minute, unless `tempo` says otherwise."""
    columns = {name: score_fields.pop(name) for name in ("part", "level_db") if name in score_fields}
    score = Score(Notes.build(onsets, lengths, pitches, **columns), **score_fields)
    flat = Deviations.none(score)
    deviations = replace(
        flat,
        stretch=flat.stretch + stretch,
        shift_ms=flat.shift_ms + np.asarray(shift_ms),
        articulation=flat.articulation + articulation,
    )
    return render(score, deviations)


def strikes(sent):
    """The time, to a tenth of a millisecond, and the pitch of each stroke."""
    return [(round(time_s, 4), message[1]) for time_s, message in sent if is_strike(message)]


def assert_clean(sent):
    """No key is struck while down or released while up, and nothing stays down."""
    held = Held()
    for _, message in sent:
        if is_strike(message) or is_release(message):
            assert (key_of(message) in held.keys) == is_release(message)
        held.follow(message)
    assert held.releases() == []
