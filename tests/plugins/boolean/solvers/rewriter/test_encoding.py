import pytest
from hypothesis import given

import nsr
from boolean_oracle import expressions
from nsr.plugins.boolean.solvers.rewriter.network import RenamingEncoding

PIPELINE = nsr.compose("boolean")
ENCODING, parse = RenamingEncoding(PIPELINE.task), PIPELINE.parser.parse


@given(expressions(("rain", "x10", "x2", "a")))
def test_a_formula_is_read_back_with_its_own_names(case):
    problem = parse(case[0])
    tokens = ENCODING.encode_answer(problem, problem)
    assert set(tokens) <= set(ENCODING.vocabulary())
    assert len(tokens) == len(problem.tree)
    assert ENCODING.decode_answer(problem, tokens) == problem


def test_only_the_order_of_names_reaches_the_network():
    texts = ("(A -> ~C) ^ B", "(x2 -> ~x10) ^ x3", "(b -> ~d) ^ c")
    assert {" ".join(ENCODING.encode_problem(parse(text))) for text in texts} == {"b ~c a -> ^"}


@pytest.mark.parametrize("reply", ["", "&", "& a", "a b", "& a b a", "& a c", "= a", "[PAD]"])
def test_anything_but_one_formula_over_the_problems_variables_is_no_answer(reply):
    assert ENCODING.decode_answer(parse("p & q"), reply.split()) is None


def test_depth_is_no_obstacle():
    problem = parse("(A & " * 5000 + "B" + ")" * 5000)
    assert ENCODING.encode_problem(problem) == ["b", *["a", "&"] * 5000]
