"""The fast path may give up, but whatever it answers is what the grammar answers."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nsr
from boolean_oracle import expressions
from nsr.plugins.boolean.language.parser import parse_by_grammar, parse_quickly

OPERANDS = ["a", "x_1", "x₁", "größe", "1", "False", "ack[0]", "ack[ 0 ]", "nand", "is", "⟨p⟩"]
OPERANDS += ["X\u0305", "X\u0305\u0305", "dontcare", "⟨a (b)⟩", "$a$"]
OPERATORS = ["&", "&&", "|", " or ", "^", "->", ">", "<->", "∧", " xor ", " nand ", " dontcare "]
OPERATORS += [">>"]
NOISE = [*"()[]{}~!$ \n\u00a0?", "not ", " is", r"\(", r"\neg ", "And(", ","]


def agree(text):
    if (quick := parse_quickly(text)) is None:
        return False
    defined = parse_by_grammar(text)
    assert (quick, quick.written) == (defined, defined.written)
    return True


def near_expression(rng):
    """Write an expression and then, half of the time, damage it."""
    parts, depth = [], 0
    for _ in range(rng.randint(1, 6)):
        opened = rng.choices(["(", "~", "not ", " "], k=rng.randint(0, 2))
        depth += opened.count("(") - (closed := rng.randint(0, depth + opened.count("(")))
        parts += [*opened, rng.choice(OPERANDS), ")" * closed, rng.choice(OPERATORS)]
    parts[-1] = ")" * depth
    for _ in range(rng.choice([0, 0, 1, 2])):
        place = rng.randrange(len(parts))
        parts[place : place + rng.randint(0, 1)] = [rng.choice(OPERANDS + OPERATORS + NOISE)]
    return "".join(parts)


def test_they_agree_on_expressions_and_on_damaged_ones():
    rng = Random(0)
    assert sum(agree(near_expression(rng)) for _ in range(5000)) > 700


@given(expressions(("a", "b", "rain"), leaves=6))
def test_they_agree_on_every_spelling(case):
    agree(case[0])


@settings(max_examples=300)
@given(st.lists(st.sampled_from(OPERANDS + OPERATORS + NOISE), max_size=6).map("".join))
def test_they_agree_on_any_text(text):
    agree(text)


@pytest.mark.parametrize("notation", ["plain", "words", "unicode"])
def test_generated_problems_take_the_fast_path(notation):
    options = {"boolean.variables": 4, "boolean.negation": True, "boolean.notation": notation}
    assert all(agree(item.text) for item in nsr.generate("boolean", 20, options=options))
