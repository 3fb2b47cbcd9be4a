import subprocess
import sys
from functools import reduce
from operator import and_, or_

import numpy as np
import pytest
import skfuzzy
from numpy.testing import assert_allclose
from skfuzzy import control

from melodia.fuzzy import cache, surfaces
from melodia.fuzzy.base import Shape
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.performer import load_rule_base, read_rule_base

EVERY_SHAPE = """
variable leap
    small = falling 1 4
    some = triangle 1 5 7
    large = rising 3 12
variable pitch
    middle = trapezoid 40 55 70 90
    central = bell 64 9
variable timing
    slower = trapezoid 5 10 12 30
    faster = bell -8 4
variable loudness
    louder = triangle 1 1 6
if leap is large and pitch is not middle or leap is some then timing is slower with weight 1.5
if leap is small and pitch is central then timing is faster and loudness is much louder
"""


def memberships(shape, universe):
    far = 1e7
    corners = {"rising": (*shape.numbers, far, far), "falling": (-far, -far, *shape.numbers)}
    if shape.kind == "bell":
        return skfuzzy.gaussmf(universe, *shape.numbers)
    if shape.kind == "triangle":
        return skfuzzy.trimf(universe, shape.numbers)
    return skfuzzy.trapmf(universe, corners.get(shape.kind, shape.numbers))


def simulate(base, rule, effect, inputs):
    """One rule as docs/fuzzy.md defines it, built and run by scikit-fuzzy alone."""
    variables = {}
    for term in {each.term for each in rule.conditions}:
        if term.variable not in variables:
            corners = [n for each, shape in base.shapes.items() if each[0] == term[0] for n in shape.numbers]
            universe = np.unique([*corners, *inputs[term.variable]])
            variables[term.variable] = control.Antecedent(universe, term.variable)
        variables[term.variable][term.word] = memberships(
            base.shapes[term], variables[term.variable].universe
        )

    def stated(condition):
        term = variables[condition.term.variable][condition.term.word]
        return ~term if condition.is_negated else term

    holds = reduce(or_, (reduce(and_, map(stated, case)) for case in rule.cases))
    shape = base.shapes[effect.term]
    half = 2.5 * shape.numbers[1] if shape.kind == "bell" else (shape.numbers[-1] - shape.numbers[0]) / 2
    reach = max(*np.abs(shape.span), half)
    edges = [*shape.numbers, shape.numbers[0] - 1e-9, -half, 0, half]
    output = control.Consequent(np.unique([*np.linspace(-reach, reach, 201), *edges]), "output")
    output["word"] = memberships(shape, output.universe)
    output["unchanged"] = skfuzzy.trimf(output.universe, [-half, 0, half])
    rules = [control.Rule(holds, output["word"]), control.Rule(~holds, output["unchanged"])]
    simulation = control.ControlSystemSimulation(control.ControlSystem(rules))
    simulation.inputs({name: inputs[name] for name in variables})
    simulation.compute()
    return simulation.output["output"], reach


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("name", "rows"), [("every shape", 100), ("kth", 6), ("tuned", 6)])
def test_outputs_equal_those_of_scikit_fuzzy_s_control_system_on_random_inputs(name, rows):
    base = read_rule_base(EVERY_SHAPE) if name == "every shape" else load_rule_base(name)
    random, inputs, expected, tolerance = np.random.default_rng(1), {}, {}, {}
    for variable in dict.fromkeys(term.variable for term in base.input_terms):
        ends = [end for term in base.input_terms if term[0] == variable for end in base.shapes[term].span]
        inputs[variable] = min(ends) + np.ptp(ends) * random.uniform(-0.1, 1.1, rows)
    for rule in base.rules:
        for effect in rule.effects:
            (output, reach), variable = simulate(base, rule, effect, inputs), effect.term.variable
            expected[variable] = expected.get(variable, 0) + rule.weight_of(effect) * output
            tolerance[variable] = max(tolerance.get(variable, 0), 0.002 * reach * rule.weight_of(effect))

    outputs = Controller.of(base).outputs(inputs.__getitem__)

    assert outputs.keys() == expected.keys()
    for variable, values in outputs.items():
        assert np.ptp(values) > 50 * tolerance[variable]
        assert_allclose(values, expected[variable], rtol=0, atol=tolerance[variable])


@pytest.mark.parametrize(
    ("words", "strengths"),
    [
        ("large", [0, 0.25, 1, 0]),
        ("very large", [0, 0.0625, 1, 0]),
        ("somewhat large", [0, 0.5, 1, 0]),
        ("not very large", [1, 0.9375, 0, 1]),
    ],
)
def test_hedges_and_a_missing_value(words, strengths):
    controller = Controller.of(read_rule_base(f"if leap is {words} then timing is slower"))

    held = controller.strength(controller.base.rules[0], lambda _: np.array([2, 5.25, 20, np.nan]))

    assert_allclose(held, strengths, atol=1e-6)


def test_a_rule_gives_nothing_half_and_all_of_its_word_as_it_comes_to_hold():
    controller = Controller.of(read_rule_base("if leap is large then timing is slower"))

    assert_allclose(controller.outputs(lambda _: np.array([3, 7.5, 12]))["timing"], [0, 7.5, 15], atol=0.01)


LOW, LOUDER = [Shape("falling", (0.0, 1.0))], [Shape("triangle", (0.0, 2.0, 4.0))]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def curves(inputs=LOW):
    return np.hstack(cache.curves_of(inputs, LOUDER)).tolist()


def test_cached_curves_are_the_computed_ones(folder, monkeypatch):
    computed = curves()
    monkeypatch.delattr(surfaces, "response_curve")

    assert curves() == computed


def test_bases_that_share_a_file_do_not_share_curves(folder, monkeypatch):
    monkeypatch.setattr(cache, "SLOTS", 1)
    first = curves()

    assert curves([Shape("falling", (0.0, 2.0))]) != first == curves()


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:300] + b"\xff" * 8 + data[308:]])
def test_a_damaged_cache_is_rebuilt(folder, damage):
    computed = curves()
    (path,) = folder.iterdir()
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)

    assert curves() == computed
    assert path.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file, so no folder can be made here")

    assert curves()[1][-1] == pytest.approx(2)


def test_a_repeated_render_does_not_import_scikit_fuzzy(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Controller.of(load_rule_base())
    code = "import melodia, sys; melodia.perform('fur-elise', fuzzy=True); print(*sys.modules)"

    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert not {"skfuzzy", "scipy", "networkx"} & set(modules.split())
