"""Bracket arithmetic modulo 5, from the Chomsky hierarchy suite (arXiv 2207.02098)."""

from random import Random
from typing import Self

from pydantic import Field, model_validator

import nsr

_MODULUS = 5
_DEFAULT_DEPTH = 3

# The suite's shortest expressions, by their length from 1 to 4, and the sign of each. As leaves
# they keep their spelling, so a network reads the tokens that the suite would give it.
_SHORTEST = (("{}", 1), ("-{}", -1), ("({})", 1), ("(-{})", -1))


class ArithmeticTask(nsr.TreeTask):
    """A problem such as ``((1+2)*(-4))`` has an answer from 0 to 4."""

    class Options(nsr.Options):
        length: int | nsr.Range | None = Field(
            default=None,
            ge=1,
            le=1_000_000,
            description="Characters in a generated expression, as in the Chomsky hierarchy suite",
        )
        depth: int | nsr.Range | None = Field(
            default=None,
            ge=0,
            le=10_000,
            description=f"Levels of operators in one. If length is unset too: {_DEFAULT_DEPTH}",
        )

        @model_validator(mode="after")
        def _has_one_measure(self) -> Self:
            if self.length is not None and self.depth is not None:
                raise ValueError(
                    "expressions are drawn by length or by depth; set only one, "
                    "or set the other to null where it should not apply"
                )
            return self

    options: Options
    check_options = ({"depth": 1}, {"depth": 4}, {"length": "1-40"})

    leaves = {  # noqa: RUF012
        form.format(digit): sign * digit % _MODULUS
        for form, sign in _SHORTEST
        for digit in range(_MODULUS)
    }
    operators = (
        nsr.Operator("+", lambda a, b: (a + b) % _MODULUS),
        nsr.Operator("-", lambda a, b: (a - b) % _MODULUS, implicit_left="0"),
        nsr.Operator("*", lambda a, b: a * b % _MODULUS, precedence=1),
    )
    rules = "Calculate modulo 5, so that every result is 0, 1, 2, 3 or 4. For example, -2 is 3."
    value_noun = "digit"

    def generate(self, rng: Random) -> nsr.Expression:
        length, depth = self.options.length, self.options.depth
        if length is not None:
            return self.from_tree(draw_by_length(rng, nsr.Range.of(length).draw(rng), "+-*"))
        depths = nsr.Range.of(_DEFAULT_DEPTH if depth is None else depth)
        return self.from_tree(self.draw_tree(rng, depths.draw(rng)))


def draw_by_length(rng: Random, length: int, operators: str) -> nsr.Tree:
    """An operator and its brackets take three characters. The rest is split uniformly."""
    backwards: list[tuple[str, int]] = []
    lengths = [length]
    while lengths:
        if (length := lengths.pop()) <= len(_SHORTEST):
            form, _ = _SHORTEST[length - 1]
            backwards.append((form.format(rng.randrange(_MODULUS)), 0))
        else:
            left = rng.randint(1, length - 4)
            backwards.append((rng.choice(operators), 2))
            lengths += (left, length - 3 - left)
    return nsr.Tree(*zip(*reversed(backwards), strict=True))
