"""Problems whose value does not matter everywhere."""

import pytest

import nsr
from nsr.plugins.boolean.language.parser import parse_formula

TEXT = "a & b & ~c | a & ~b & c dontcare a & (b <-> c)"


@pytest.fixture(scope="module")
def pipeline():
    return nsr.compose("boolean")


def test_the_text_form_reads_back(pipeline):
    problem = parse_formula(TEXT)
    assert problem.dont_care == parse_formula("a & (b <-> c)")
    assert problem != parse_formula(TEXT.partition("dontcare")[0])
    assert parse_formula(pipeline.parser.format(problem)) == parse_formula(str(problem)) == problem
    assert pipeline.task.from_tree(pipeline.task.to_tree(problem)) == problem


@pytest.mark.parametrize("padding", ["", " & (" + " | ".join(f"x{i}" for i in range(20)) + " | 1)"])
def test_an_answer_is_held_only_to_the_rows_that_matter(pipeline, padding):
    problem = parse_formula(TEXT + padding)  # The padding takes it past truth tables, to SAT.
    assert pipeline.task.grade(problem, parse_formula("a")).correct
    assert pipeline.task.grade(problem, parse_formula("a & (b | c)")).details["equivalent"]
    wrong = pipeline.task.grade(problem, parse_formula("a & b"))
    assert not wrong.correct
    assert [wrong.details["counterexample"][name] for name in "abc"] == [True, False, True]


def test_votes_count_answers_as_one_if_they_differ_only_there(pipeline):
    problem, first, second, other = map(parse_formula, (TEXT, "a", "a & (b | c)", "b"))
    assert pipeline.task.same_answer(problem, first, second)
    assert not pipeline.task.same_answer(problem, first, other)


@pytest.mark.parametrize("strategies", [[], ["ast-recursive"]])
def test_exact_uses_them(strategies):
    assert nsr.compose("boolean", strategies=strategies).solve(TEXT)[0].answer == "a"


def test_a_case_split_skips_them(main_job):
    some, closed, every = main_job.solve([TEXT, "1 & 0 dontcare a", "a dontcare 1"])
    assert (some.answer, some.details["cases"]) == ("a", 6)
    assert [record.status for record in (some, closed, every)] == ["correct"] * 3


def test_a_prompt_explains_them(pipeline):
    prompt = nsr.write_prompt(pipeline.task, parse_formula("a & b dontcare ~b"))
    assert "a & b, whose value does not matter where ~b" in prompt
