import pytest

import nsr
from nsr.plugins.boolean import Formula

FALSE = Formula.constant(False)


def test_a_right_solver_is_certified_at_its_trusted_height(toys):
    certificate = nsr.certify(nsr.compose("sums", registry=toys))
    assert (certificate.height, certificate.problems, certificate.holds) == (1, 39, True)


def test_one_failure_breaks_the_certificate(toys):
    pipeline = nsr.compose("sums", options={"adder.refuses": "[2 1 0]"}, registry=toys)
    certificate = nsr.certify(pipeline)
    assert (certificate.errors, certificate.holds) == (1, False)
    assert [record.input for record in certificate.examples] == ["[2 1 0]"]


def test_a_lucky_sampler_is_not_certified(toys):
    certificate = nsr.certify(nsr.compose("sums", options={"adder.slip": 1e-9}, registry=toys))
    assert (certificate.errors, certificate.holds) == (0, False)


def test_an_impossible_certificate_is_refused_at_once(toys):
    with pytest.raises(nsr.NsrError, match="use --height 3 or less"):
        nsr.certify(nsr.compose("boolean"), height=10**9)
    with pytest.raises(nsr.NsrError, match="cannot list its problems"):
        nsr.certify(nsr.compose("plain", registry=toys))


def with_proof(**fields):
    """A solver that always says true, with a proof that holds for no strategy."""

    class Yes(nsr.SimpleSolver):
        deterministic = True

        def answer(self, problem, rng):
            return Formula.constant(True)

        def prove(self, strategies, on_progress):
            proof = nsr.Proof(scope="all", covers="everything", checked=7, **fields)
            return None if strategies else proof

    return Yes


def test_a_solver_brings_its_own_proof():
    found = nsr.certify(nsr.compose("boolean", solver=with_proof())).to_dict()
    expected = {"scope": "all", "height": None, "problems": 7, "holds": True}
    assert (expected | {"counterexample": None}).items() <= found.items()


def test_an_undecided_proof_does_not_hold():
    certificate = nsr.certify(nsr.compose("boolean", solver=with_proof(undecided="too large")))
    assert (certificate.errors, certificate.holds) == (0, False)


def test_a_counterexample_is_confirmed_by_solving_it():
    wrong, right = (with_proof(counterexamples=[Formula.constant(each)]) for each in (False, True))
    certificate = nsr.certify(nsr.compose("boolean", solver=wrong))
    assert (certificate.counterexample, certificate.holds) == ("false", False)
    with pytest.raises(nsr.NsrError, match="is faulty"):
        nsr.certify(nsr.compose("boolean", solver=right))


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        ({"counterexamples": [FALSE]}, "errors: at least 1 (the check stopped there)"),
        ({"counterexamples": [FALSE], "lists_all": True}, "errors: 1"),
        ({"undecided": "too large"}, "errors: none found"),
        ({}, "errors: 0"),
    ],
)
def test_a_check_that_stopped_gives_no_count_of_errors(cli, monkeypatch, fields, line):
    pipeline = nsr.compose("boolean", solver=with_proof(**fields))
    monkeypatch.setattr(nsr, "compose", lambda **_: pipeline)
    assert line in cli("certify", "--task", "boolean").stdout.splitlines()
    assert nsr.certify(pipeline).to_dict()["stopped_early"] == ("at least" in line)


def test_a_height_or_a_strategy_outside_the_proof_means_exhaustion():
    solver = with_proof()
    solver.trusted_height = 1
    alone = nsr.certify(nsr.compose("boolean", solver=solver), height=1)
    wrapped = nsr.certify(nsr.compose("boolean", solver=solver, strategies=["majority-vote"]))
    for certificate in (alone, wrapped):
        assert (certificate.scope, certificate.problems, certificate.errors) == ("height", 12, 6)


def test_the_command_says_what_a_height_covers(cli):
    result = cli("certify", "--task", "boolean", "--solver", "transformer", "--height", 1)
    assert result.stdout.splitlines()[-3:] == [
        "certified: right on every problem up to height 1",
        "This covers every depth only if a recursion cuts at height 1 or less.",
        "By default it cuts at 3, this solver's trusted height.",
    ]
