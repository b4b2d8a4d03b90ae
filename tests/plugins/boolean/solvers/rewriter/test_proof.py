"""The checker, on symbolic solvers whose faults are known."""

import pytest

import nsr
from nsr.plugins.boolean.solvers.rewriter.proof import check_steps

PIPELINE = nsr.compose("boolean")
TASK, parse = PIPELINE.task, PIPELINE.parser.parse


class Spoiled(nsr.SimpleSolver):
    """The exact solver, but for some steps."""

    def __init__(self, replies, task=TASK):
        super().__init__(task)
        self.replies = {parse(step): reply and parse(reply) for step, reply in replies.items()}
        self.asked = set()

    def answer(self, problem, rng):
        self.asked.add(problem)
        return self.replies.get(problem, TASK.reference(problem))


def check(solver, variables=2):
    return check_steps(solver, variables, lambda *progress: None)


def test_it_asks_every_step_that_recursion_does():
    solver = Spoiled({})
    proof = check(solver)
    assert (proof.counterexamples, proof.undecided) == ([], None)
    assert proof.details["formulas"] == 16
    assert proof.checked == 6 + 16 + 5 * 16**2

    def visit(label, operands):
        step = TASK.from_tree(nsr.Tree.node(label, *operands))
        assert step in solver.asked
        return TASK.reference(step).tree

    parse("~((A ^ B) -> ~(B <-> ~A)) | (A & true ^ ~~B) & (false | B -> A)").tree.fold(visit)


@pytest.mark.parametrize("reply", ["A", "C", None], ids=["wrong", "other variable", "no answer"])
def test_one_spoiled_step_is_found(reply):
    step = "(A & B) | (A | B)"
    assert check(Spoiled({step: reply})).counterexamples == [parse(step)]


def test_a_fault_is_found_behind_an_unusual_spelling_and_only_there():
    fault = {"(B & A) | ~A": "true"}
    assert check(Spoiled(fault)).counterexamples == []
    proof = check(Spoiled(fault | {"(A & B) & true": "B & A"}))
    assert proof.counterexamples == [parse("(B & A) | ~A")]


def test_an_answer_that_is_not_shortest_proves_nothing():
    step = "(A & B) | (A & ~B)"
    assert check(Spoiled({step: "A & A"})).counterexamples == [parse(step)]
    lenient = nsr.compose("boolean", options={"boolean.criterion": "shorter"}).task
    proof = check(Spoiled({step: "A & A"}, lenient))
    assert proof.counterexamples == []
    assert "equivalent but not shortest" in proof.undecided


def test_too_many_spellings_leave_it_undecided(monkeypatch):
    monkeypatch.setattr("nsr.plugins.boolean.solvers.rewriter.proof._FORMULAS_PER_FUNCTION", 1)
    assert "more than 16 formulas" in check(Spoiled({"A & B": "B & A"})).undecided
