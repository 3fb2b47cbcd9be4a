from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia import Deviations, Interpretation, interpret, read_score, write
from melodia.errors import MelodiaError
from melodia.formats.midi import read_take
from melodia.formats.text import parse_text_score
from melodia.views.bars import Bars
from melodia.views.chart import MAX_SHARES, MEASURES, Panel, Role, chart_of
from melodia.views.trace import Trace

FOUR_QUARTERS = parse_text_score("tempo: 120\nrh: c5/4 d e f |\nlh: !ped c3/2 !up g2/2 |")


class Fixed(NamedTuple):
    """Lengthens the second beat by a fifth, and plays the first melody note louder, shorter and early."""

    def deviations(self, attributes, seed=0):
        is_first = (attributes.notes.pitch == 72) * 1.0
        nothing = Deviations.none(attributes.score)
        return replace(
            nothing, stretch=np.array([0, 0.2, 0, 0]), level_db=3 * is_first, articulation=-0.5 * is_first
        )


def traces(chart, name):
    return next(panel for panel in chart.panels if panel.measure.name == name).traces


def test_the_curves_are_what_a_musician_would_work_out():
    chart = chart_of(FOUR_QUARTERS, Interpretation(Fixed()))

    assert_allclose(traces(chart, "Time")[Role.PLAYED].bar, [1, 1.25, 1.5])
    assert_allclose(traces(chart, "Time")[Role.PLAYED].value, [0, 100, 0])
    assert_allclose(traces(chart, "Tempo")[Role.PLAYED].value, [120, 100, 120])
    assert_allclose(traces(chart, "Tempo")[Role.WRITTEN].value, [120] * 3)
    assert_allclose(traces(chart, "Loudness")[Role.PLAYED].value, [3, 0, 0, 0])
    assert_allclose(traces(chart, "Loudness")[Role.ACCOMPANIMENT].value, [0, 0])
    assert_allclose(traces(chart, "Articulation")[Role.PLAYED].value, [50, 100, 100, 100])
    assert_allclose(chart.pedals[Role.PLAYED], [[1], [1.5]])


def test_a_melody_that_leads_shows_as_chord_spread():
    class Leading:
        def deviations(self, attributes, seed=0):
            return replace(Deviations.none(attributes.score), shift_ms=-20.0 * (attributes.notes.pitch == 76))

    spread = traces(chart_of(FOUR_QUARTERS, Interpretation(Leading())), "Chord spread")

    assert_allclose(spread[Role.PLAYED].value, [0, -10])
    assert_allclose(spread[Role.ACCOMPANIMENT].value, [0, 10])


def test_swing_is_no_change_of_tempo():
    chart = chart_of(parse_text_score("tempo: 120\nrh: c5/8 d e f g f e d |"), interpret(rules="swing"))

    assert_allclose(traces(chart, "Tempo")[Role.PLAYED].value, [120] * 3, rtol=1e-4)
    assert list(np.sign(traces(chart, "Time")[Role.PLAYED].value)) == [1, -1, 1, -1, 1, -1, 1]


@pytest.mark.parametrize(
    "options", [{"preset": "piano"}, {"fuzzy_rules": "kth"}, {"rules": "phrase", "net": "pianist"}]
)
def test_the_shares_add_up_to_the_curves(options):
    chart = chart_of(read_score("petzold-minuet"), interpret(**options), by_rule=True)
    _, time, loudness, *_ = chart.panels

    assert len(time.shares) > 1
    # The renderer keeps the first notes from starting before zero.
    assert_allclose(
        sum(s.value for s in time.shares.values())[1:], time.traces[Role.PLAYED].value[1:], atol=0.01
    )
    assert sum(s.value.sum() for s in loudness.shares.values()) == pytest.approx(
        sum(trace.value.sum() for trace in loudness.traces.values()), abs=0.01
    )


def test_the_smallest_of_many_shares_are_summed():
    shares = {str(size): Trace(np.array([1.0]), np.array([size])) for size in range(1, MAX_SHARES + 3)}

    listed = Panel(MEASURES[1], {}, shares).largest_shares(Bars(1, 1))

    assert [share[:2] for share in (listed[0], listed[-1])] == [
        (str(MAX_SHARES + 2), MAX_SHARES + 2),
        ("3 others", 6),
    ]


def test_an_earlier_rendering_lies_on_the_same_curves(tmp_path):
    score, interpretation = read_score("bach-prelude"), interpret(preset="piano")
    write(interpretation.perform(score), tmp_path / "earlier.mid")

    chart = chart_of(score, interpretation, against=read_take(tmp_path / "earlier.mid"))

    for name, tolerance in (("Tempo", 0.5), ("Time", 4), ("Loudness", 0.15), ("Articulation", 2)):
        ours, theirs = (traces(chart, name)[role] for role in (Role.PLAYED, Role.OTHER))
        assert len(theirs.bar) > 0.97 * len(ours.bar)
        assert_allclose(theirs.value[:100], ours.value[:100], atol=tolerance, err_msg=name)


def test_a_slower_take_differs_in_tempo_but_not_in_time_deviations():
    score = read_score("petzold-minuet")
    slower = interpret(amount=0, tempo=0.5).perform(score)

    chart = chart_of(score, interpret(amount=0), against=slower)

    tempo = traces(chart, "Tempo")
    assert_allclose(tempo[Role.OTHER].value[:20], tempo[Role.PLAYED].value[:20] / 2, rtol=1e-4)
    assert_allclose(traces(chart, "Time")[Role.OTHER].value, 0, atol=0.01)


def test_a_take_of_other_music_is_refused_by_name():
    other = interpret(amount=0).perform(read_score("entertainer"))
    with pytest.raises(MelodiaError, match=r"rag\.mid: not a take"):
        chart_of(read_score("bach-prelude"), interpret(amount=0), against=other, against_name="rag.mid")


def test_thinning_keeps_the_mean_and_the_extremes_and_breaks_at_silences():
    trace = Trace(np.array([1, 1.25, 1.5, 1.75, 20]), np.array([0.0, 4, 2, 2, 7]))

    assert_allclose(trace.line(Bars(1, 20), 20).mean, [0, 4, 2, 2, np.nan, 7])
    assert_allclose(trace.line(Bars(1, 20), 2)[1:], [[2, 7], [0, 7], [4, 7]])


def test_tempos_are_averaged_by_their_times():
    assert Trace(np.array([1, 1.5]), np.array([60.0, 120]), is_rate=True).line(Bars(1, 1), 1).mean == [80]


def test_one_fermata_does_not_flatten_the_scale():
    values = np.append(np.tile([-20.0, 30], 20), 900)

    assert Panel(MEASURES[1], {}, {}).limits([values]) == (-20, 30)


def test_one_chord_has_no_tempo_or_time_to_show():
    chart = chart_of(parse_text_score("rh: [c4 e g]/1 |"), interpret(amount=0))

    assert [panel.measure.name for panel in chart.panels] == ["Loudness", "Articulation"]


def test_a_tempo_scale_never_goes_below_zero():
    assert Panel(MEASURES[0], {}, {}).limits([np.array([3.0, 4.0])]) == (0, 9)


def test_many_held_notes_do_not_flatten_the_articulation_scale():
    panel = Panel(MEASURES[3], {}, {})

    assert panel.limits([np.array([20.0, 50, 90, 110, 400, 1200])]) == (20, 200)
    assert panel.limits([np.array([100.0, 300, 400, 400])]) == (100, 400)
