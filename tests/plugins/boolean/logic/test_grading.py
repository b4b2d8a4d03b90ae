import re
from random import Random

import pytest
from hypothesis import given

import nsr
from boolean_oracle import expressions, literals_in, read_plain, value_of, values_of
from nsr.plugins.boolean.language.parser import parse_formula
from nsr.plugins.boolean.logic.expansion import expand, size
from nsr.plugins.boolean.task import BooleanTask

TASK = BooleanTask(BooleanTask.Options(criterion="shorter"))
WIDE = " & ".join(f"x{i}" for i in range(40))


def grade(problem, answer):
    return TASK.grade(parse_formula(problem), parse_formula(answer))


@pytest.mark.parametrize(
    ("problem", "answer", "correct", "equivalent", "shorter", "minimal"),
    [
        ("a&b | a&c | a&b", "a & (c | b)", True, True, True, True),
        ("a&b | a&c | a&b", "a&b | a&c", True, True, True, False),
        ("a&b | a&c", "a&b | a&c", False, True, False, False),
        ("a & b", "b & a", True, True, False, True),
        ("a & b", "a", False, False, True, False),
        ("a & true", "a & true", False, True, False, False),
        ("~~a", "~~a", False, True, False, False),
        ("a ^ b", "b <-> ~a", True, True, False, True),
        ("a | a | a | a", "a & (z | ~z)", True, True, True, False),
        ("a | a", "A", False, False, True, False),
        ("1 & (0 | 1) & 1", "1 & 1", False, True, True, False),
        ("1 & 1", "true", True, True, True, True),
        (WIDE, WIDE, True, True, False, None),
        (f"{WIDE} & x1", f"{WIDE} & x2", False, True, False, False),
        (f"{WIDE} & y", WIDE, False, False, True, False),
    ],
)
def test_verdicts(problem, answer, correct, equivalent, shorter, minimal):
    verdict = grade(problem, answer)
    found = [verdict.details[key] for key in ("equivalent", "shorter", "minimal")]
    assert (verdict.correct, *found) == (correct, equivalent, shorter, minimal)
    assert (verdict.reason is None) == correct


def test_the_wrong_answer_in_the_papers_example_is_shown_to_be_wrong():
    verdict = grade("(~C | ~D) & ~C & (B | A) & D", r"(\neg C \& \neg D \& B) \mid (D \& \neg C)")
    assert verdict.details["counterexample"] == {"A": False, "B": True, "C": False, "D": False}
    assert "B=true, C=false, D=false the input is false and the answer true" in verdict.reason
    assert (verdict.details["input_literals"], verdict.details["answer_literals"]) == (6, 5)


@given(expressions("ABC", leaves=5), expressions("BCD", leaves=3))
def test_equivalence_and_counterexamples_agree_with_brute_force(first, second):
    details = grade(first[0], second[0]).details
    assert details["equivalent"] == (values_of(first[1], "ABCD") == values_of(second[1], "ABCD"))
    if not details["equivalent"]:
        values = details["counterexample"]
        assert value_of(first[1], values) != value_of(second[1], values)


@given(expressions("ABCD", leaves=10))
def test_an_answer_is_written_and_measured_over_not_and_or(case):
    formula = parse_formula(case[0])
    text = TASK.dump_answer(formula)
    assert values_of(read_plain(text), "ABCD") == values_of(case[1], "ABCD")
    assert size(formula) == (literals_in(text), len(expand(formula).tree))


def test_a_shorter_answer_is_correct_even_where_exact_is_past_its_limit():
    run = " ^ ".join(f"v{i}" for i in range(1000))
    verdict = grade(f"({run}) & (a | ~a)", run)
    assert (verdict.correct, verdict.details["minimal"]) == (True, None)
    with pytest.raises(nsr.LimitError):
        grade(run, run)


@pytest.mark.parametrize(
    ("problem", "answer", "reason"),
    [
        ("a&b | a&c | a&b", "a & (c | b)", None),
        ("a&b | a&c | a&b", "a&b | a&c", "it has 4 literals, and 3 suffice"),
        ("~a | ~b | ~a", "~(a & b)", None),
        ("~(a & b)", "~(a & b)", None),
        ("a & true & true", "a & true", "constant"),
        ("~~~~a", "~~a", "double negation"),
        ("a | ~a", "true", None),
        ("a & b dontcare a & ~b", "a & b", "it has 2 literals, and 1 suffice"),
        (WIDE, WIDE, None),
        (f"{WIDE} & x1 & x2", f"{WIDE} & x2", "it has 41 literals, and 40 suffice"),
    ],
)
def test_by_default_an_answer_is_a_shortest_one(problem, answer, reason):
    verdict = BooleanTask().grade(parse_formula(problem), parse_formula(answer))
    assert verdict.correct == (reason is None) == grade(problem, answer).details["shortest"]
    assert verdict.details["criterion"] == "shortest"
    assert reason is None or reason in verdict.reason


@pytest.mark.parametrize("variables", [4, 8, 20])
def test_deleting_one_constant_passes_only_the_papers_criterion(variables):
    task = BooleanTask(BooleanTask.Options(variables=variables, depth=8))
    pairs = []
    for seed in range(12):
        text = str(task.generate(Random(seed)))
        lazy = re.sub(r"\((~?\w+) (?:& true|\| false)\)", r"\1", text, count=1)
        if lazy != text:
            pairs.append((parse_formula(text), parse_formula(lazy)))
    assert len(pairs) > 3
    assert all(TASK.grade(*pair).correct for pair in pairs)
    assert not any(task.grade(*pair).correct for pair in pairs)


@pytest.mark.slow
def test_case_splits_that_pass_the_papers_criterion_pass_the_default():
    options = {"boolean.variables": 8, "boolean.depth": 7, "boolean.criterion": "shorter"}
    pipeline = nsr.compose("boolean", solver="stack", strategies=["ast-recursive"], options=options)
    problems = [str(pipeline.task.generate(Random(seed))) for seed in range(12)]
    records = [each for each in pipeline.solve(problems) if each.status == "correct"]
    assert any(each.details["minimal"] is not True for each in records)
    assert all(each.details["shortest"] for each in records)
