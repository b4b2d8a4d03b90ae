"""Comparing formulas, and the time limit on it."""

import itertools
from random import Random

import pytest

import nsr
from boolean_oracle import assignments, random_tree, typed, value_of
from nsr.plugins.boolean.language.parser import parse_formula
from nsr.plugins.boolean.logic import semantics
from nsr.plugins.boolean.logic.minimize.circuit import Circuit
from nsr.plugins.boolean.logic.semantics import Clauses, Deadline


@pytest.mark.parametrize("bits", [2**31, 64])
def test_tables_in_blocks_find_a_difference_just_where_there_is_one(monkeypatch, bits):
    monkeypatch.setattr(semantics, "_TABLE_BITS", bits)
    monkeypatch.setattr(semantics, "Clauses", None)
    rng, names = Random(0), tuple("abcdef")
    for _ in range(100):
        first, other = (random_tree(rng, rng.randint(1, 12), names) for _ in range(2))
        second = ("or", first, ("and", other, rng.choice([first, "a"])))
        formulas = (parse_formula(typed(tree, rng)) for tree in (first, second))
        found = semantics.counterexample(*formulas, Deadline(60))
        if found is None:
            assert all(value_of(first, row) == value_of(second, row) for row in assignments(names))
        else:
            assert value_of(first, found) != value_of(second, found)


@pytest.fixture
def deadline(monkeypatch):
    """A deadline that passes at the tenth look at the clock."""
    monkeypatch.setattr(
        semantics, "time", type("Clock", (), {"monotonic": itertools.count().__next__})
    )
    return Deadline(9)


LONG = parse_formula(" | ".join(f"a{i} & b{i}" for i in range(50)))


def test_encoding_watches_the_clock(deadline):
    with Clauses(deadline) as clauses, pytest.raises(nsr.LimitError, match="time_limit"):
        clauses.formula(LONG)


def test_making_gates_watches_the_clock(deadline):
    with pytest.raises(nsr.LimitError, match="time_limit"):
        Circuit(deadline).read(LONG)
