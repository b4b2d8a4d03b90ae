import pytest

import nsr


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({}, "name a task"),
        ({"task": "Boolean"}, "did you mean boolean"),
        ({"task": "boolean", "solver": "stak"}, "did you mean stack"),
        ({"task": "boolean", "strategies": ["zzz"]}, "choose from ast-recursive, contrapose"),
        ({"task": "boolean", "solver": "adder"}, "serves plain, sums, not boolean"),
        ({"task": "plain", "solver": "transformer"}, "needs a task that is Tokenizable"),
        ({"task": "plain", "strategies": ["ast-recursive"]}, "needs a task that is Decomposable"),
        ({"task": "sums", "solver": "transformer"}, "nsr train --task sums"),
        ({"pipeline": "boolean-recursiv"}, "did you mean boolean-recursive"),
        ({"pipeline": "boolean-recursive", "solver": "stack"}, "a named pipeline fixes"),
    ],
)
def test_a_wrong_part_is_explained(toys, parts, message):
    with pytest.raises(nsr.NsrError, match=message):
        nsr.compose(**parts, registry=toys)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("depth", "3", "must be named COMPONENT.KEY"),
        ("bolean.depth", "3", "did you mean boolean"),
        ("boolean.dpeth", "3", "did you mean depth"),
        ("boolean.depth", "3.5", "boolean.depth cannot be '3.5'"),
        ("boolean.depth", "-1", "greater than or equal to 0"),
        ("boolean.sampler", "deep", "'paper' or 'deepest-leaf'"),
        ("transformer.temperature", "nan", "finite"),
        ("transformer.layers", "2", "applies only to training"),
        ("majority-vote.votes", "3", "majority-vote is not in use"),
    ],
)
def test_a_wrong_option_is_explained(option, value, message):
    with pytest.raises(nsr.NsrError, match=message):
        nsr.compose("boolean", solver="transformer", options={option: value})


def test_text_is_converted_by_the_declared_type_and_never_guessed(toys):
    options = {"adder.refuses": "1", "toys/adder.slip": "1", "adder.height": "null"}
    got = nsr.compose("sums", options=options, registry=toys).solver.inner.options
    assert (got.refuses, got.slip, got.height) == ("1", 1.0, None)


def test_only_a_trainable_solver_trains(tmp_path):
    with pytest.raises(nsr.NsrError, match="'stack' cannot be trained"):
        nsr.train("boolean", "stack", tmp_path / "out")


class Echo(nsr.SimpleSolver):
    class Options(nsr.Options):
        refuses: bool = False

    def answer(self, problem, rng):
        return None if self.options.refuses else problem


class Twice(nsr.Strategy):
    name = "twice"

    def solve(self, requests):
        self.inner.solve(requests)
        return self.inner.solve(requests)


def test_a_class_stands_in_for_a_name():
    pipeline = nsr.compose("boolean", solver=Echo, strategies=[Twice, "verified"])
    (record,) = pipeline.solve(["a | b"])
    assert (record.status, record.solver) == ("correct", "Echo")
    assert record.strategies == ("twice", "verified")
    refusing = nsr.compose("boolean", solver=Echo, options={"Echo.refuses": True})
    assert refusing.solve(["a"])[0].status == "unparsed"


def test_a_class_leaves_the_registry_as_it_was():
    registry = nsr.Registry()
    nsr.compose("boolean", solver=Echo, registry=registry)
    assert "Echo" not in [row["name"] for row in registry.list()]


def test_a_class_that_a_plugin_announces_keeps_its_name_and_defaults():
    announced = type(nsr.compose("boolean", solver="transformer").solver.inner)
    (record,) = nsr.compose("boolean", solver=announced).solve(["true & false"])
    assert (record.solver, record.status) == ("transformer", "correct")


@pytest.mark.parametrize("solver", [Echo(None), nsr.Task, len])
def test_what_is_neither_a_name_nor_a_class_is_refused(solver):
    with pytest.raises(nsr.NsrError, match=r"a name or as a subclass of nsr\.Solver"):
        nsr.compose("boolean", solver=solver)


def test_an_experiment_takes_a_class_but_cannot_send_it_to_workers(tmp_path):
    experiment = nsr.Experiment.of_pipeline("boolean", solver=Echo, n=3)
    with pytest.raises(nsr.NsrError, match="no plugin announces"):
        experiment.run(tmp_path, jobs=2)
    experiment.run(tmp_path)
    assert [record.solver for record in nsr.read_records(tmp_path)] == ["Echo"] * 3
