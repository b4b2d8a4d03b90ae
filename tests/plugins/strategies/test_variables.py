"""Recursion and voting on problems whose answers are more than a leaf."""

import weakref

import pytest
from hypothesis import given, settings

import nsr
from boolean_oracle import expressions, read_plain, values_of
from nsr.plugins.strategies import ast_recursive, waves

DEEP = {"boolean.depth": 9, "boolean.variables": 4}


def asked(pipeline):
    solver = pipeline.solver
    while isinstance(solver, nsr.Strategy):
        solver = solver.inner
    return solver.asked


def test_the_main_job_splits_into_cases_and_says_so(cli):
    result = cli("solve", "--pipeline", "boolean-recursive", "(A & ~A) | (B & true)")
    assert (result.exit_code, result.stdout) == (0, "B\n")
    assert "1 marked case-split" in result.stderr


def test_the_network_evaluates_every_case_with_its_negations(main_job):
    (record,) = main_job.solve("A & ~A", trace=True)
    (split,) = record.trace
    assert split.text.startswith("case split")
    questions = [case.steps[0].steps[0].text for case in split.steps]
    assert questions == ["(false & ~false) => false", "(true & ~true) => false"]
    assert (record.calls, record.details["cases"], record.solver) == (2, 2, "transformer")


@settings(max_examples=40)
@given(expressions("ABCD", leaves=10))
def test_a_case_split_gives_a_minimal_formula(main_job, case):
    (record,) = main_job.solve(case[0])
    assert values_of(read_plain(record.answer), "ABCD") == values_of(case[1], "ABCD")
    assert (record.status, record.details["minimal"]) == ("correct", True)


def test_twelve_variables_are_split_and_thirteen_refused(main_job):
    twelve = "a&b&c | a&b&d | (e | f) & g & (h | i&j) | k & ~l | a&b&c&k"
    done, refused, other = main_job.solve([twelve, f"{twelve} | m", "a"])
    assert (done.status, done.details["cases"], done.details["answer_literals"]) == (
        "correct",
        4096,
        12,
    )
    assert (refused.status, refused.code) == ("unsupported", "too-many-cases")
    assert other.answer == "a"


@pytest.mark.parametrize("text", ["a^b^c^d^e", "a^b^c^d^e^f^g", "(a & b) ^ (c | d) <-> e & ~f"])
def test_xors_are_found_in_the_truth_table(main_job, text):
    assert main_job.solve(text)[0].status == "correct"


def test_a_plain_closed_expression_is_not_split(main_job):
    assert "case-split" not in main_job.solve("1 & ~0")[0].marks


def test_the_formula_comes_from_the_solvers_answers():
    pipeline = nsr.compose("boolean", solver="stack", strategies=["ast-recursive"])
    pipeline.solver.inner.inner.inner.network.write_weights.zero_()
    (record,) = pipeline.solve("A & B")
    assert (record.answer, record.status) == ("true", "wrong")


def test_grouping_the_cases_changes_nothing(monkeypatch):
    pipeline = nsr.compose("boolean", solver="stack", strategies=["ast-recursive"], options=DEEP)
    together = pipeline.solve(pipeline.generate(3))
    monkeypatch.setattr(ast_recursive, "_GROUP_NODES", 500)
    monkeypatch.setattr(waves, "_MOST_REMEMBERED", 0)
    assert pipeline.solve(pipeline.generate(3)) == together


def test_a_solver_that_takes_variables_gets_subtrees_of_height_4(scripted):
    pipeline = scripted("ast-recursive", options=DEEP)
    (record,) = pipeline.solve(pipeline.generate(1), trace=True)
    first_wave = asked(pipeline)[: len(record.trace[0].steps)]
    assert max(problem.tree.height for problem in first_wave) == 4
    assert (record.status, record.marks, record.details["waves"]) == ("correct", (), 3)


def test_it_ends_in_linear_work_when_nothing_shrinks(scripted):
    pipeline = scripted("ast-recursive", echo=True)
    text = " & ".join(f"x{i}" for i in range(3000))
    assert pipeline.solve(text)[0].answer == text
    assert sum(len(problem.tree) for problem in asked(pipeline)) < 12_000


@pytest.mark.parametrize(
    ("split_root", "questions"),
    [(False, ["((a | a) & ~(b & b))"]), (True, ["(a | a)", "~(b & b)", "(a & ~b)"])],
)
def test_splitting_the_root_first(scripted, split_root, questions):
    pipeline = scripted("ast-recursive", options={"ast-recursive.split_root": split_root})
    assert pipeline.solve("(a | a) & ~(b & b)")[0].answer == "a & ~b"
    assert list(map(str, asked(pipeline))) == questions


def test_votes_group_by_equivalence_and_the_shortest_wins(scripted):
    replies = ["b", "a | a & b", "b", "a", "", "a & (c | ~c)"]
    pipeline = scripted("majority-vote", replies=replies, options={"majority-vote.votes": 6})
    (record,) = pipeline.solve("a & (a | b)")
    assert (record.answer, record.details["votes"]) == ("a", [3, 2])


@pytest.mark.parametrize("operator", ["^", "<->"])
def test_xors_nest_to_any_depth_for_a_few_calls(main_job, operator):
    text = "((" * 501 + "x" + f" & true) {operator} false)" * 501
    (record,) = main_job.solve(text)
    assert (record.status, record.answer) == ("correct", "x" if operator == "^" else "~x")
    assert record.calls <= 4


def test_an_xor_is_expanded_over_constants_and_within_the_height():
    options = {"ast-recursive.height": 1}
    pipeline = nsr.compose(pipeline="boolean-recursive", options=options)
    (record,) = pipeline.solve("(1 & 1) ^ 0", trace=True)
    (xor,) = record.trace[0].steps[0].steps[1].steps
    assert (xor.text, len(xor.steps)) == ("(true ^ false) => true", 3)
    assert (record.marks, record.calls) == (("case-split",), pipeline.calls)


def test_only_a_problem_asked_whole_was_seen_in_training(main_job):
    whole, in_parts = main_job.solve(["1 & 0", "1 & 0 & 1 & 0 & 1 & 0"])
    assert (whole.marks, in_parts.marks) == (("seen-in-training",), ())


def test_failing_in_the_first_wave_does_not_make_a_problem_seen():
    class Mute(nsr.Solver):
        trusted_height = 1

        def solve(self, requests):
            failure, marks = nsr.Failure("truncated", "no-end", "?"), {"seen-in-training"}
            return [nsr.Attempt(failure=failure, marks=frozenset(marks)) for _ in requests]

    pipeline = nsr.compose("boolean", solver=Mute, strategies=["ast-recursive"])
    whole, in_parts = pipeline.solve(["1 & 0", "1 & 0 & 1"])
    assert (whole.marks, in_parts.marks) == (("seen-in-training",), ())


def test_a_problems_cases_are_let_go_before_the_last_problem_is_split(monkeypatch):
    pipeline = nsr.compose("boolean", solver="stack", strategies=["ast-recursive"])
    split, made, alive = pipeline.task.conditions, [], []

    def conditions(problem):
        alive.append(sum(each() is not None for each in made))
        made.append(weakref.ref((rows := split(problem))[0]))
        return rows

    monkeypatch.setattr(pipeline.task, "conditions", conditions)
    monkeypatch.setattr(ast_recursive, "_GROUP_NODES", 1000)
    assert {record.answer for record in pipeline.solve(["a & b | c | 1"] * 40)} == {"true"}
    assert max(alive) <= 4
