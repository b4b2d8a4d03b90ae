"""The Boolean task."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, Literal, Self

from pydantic import Field, model_validator

import nsr
from nsr.plugins.boolean.domain import count_formulas, list_formulas
from nsr.plugins.boolean.evaluation import evaluate
from nsr.plugins.boolean.formula import MAX_LENGTH, TOKENS, Formula
from nsr.plugins.boolean.parser import parse_formula
from nsr.plugins.boolean.samplers import MAX_DEPTHS, SAMPLERS

_CONSTANTS = {value: Formula.constant(value) for value in (True, False)}
_ANSWERS = {constant.tokens: constant for constant in _CONSTANTS.values()}


class BooleanOptions(nsr.Options):
    depth: int = Field(default=6, ge=0, description="Bracket nesting of generated expressions")
    sampler: Literal["paper", "deepest-leaf"] = Field(
        default="paper",
        description="The depth paper's bushy trees, or a spine whose deepest leaf decides",
    )
    negation: bool | None = Field(
        default=None,
        description="Whether ~ occurs. Unset: not in generated expressions, as in the paper, "
        "but in the domain that is trained on and certified",
    )

    @model_validator(mode="after")
    def _within_size_limit(self) -> Self:
        if self.depth > (most := MAX_DEPTHS[self.sampler]):
            hint = " (sampler=deepest-leaf goes deeper)" if self.sampler == "paper" else ""
            raise ValueError(
                f"depth {self.depth} would pass the limit of {MAX_LENGTH:,} characters a problem; "
                f"the {self.sampler} sampler goes to depth {most}{hint}"
            )
        return self


class BooleanTask(nsr.Task[Formula, Formula], nsr.Decomposable, nsr.Enumerable, nsr.Tokenizable):
    """A problem is a closed formula, and its answer is the constant that it equals."""

    Options = BooleanOptions
    options: BooleanOptions

    def generate(self, rng: Random) -> Formula:
        sample = SAMPLERS[self.options.sampler]
        return Formula.from_postfix(sample(rng, self.options.depth, bool(self.options.negation)))

    def reference(self, problem: Formula) -> Formula:
        return _CONSTANTS[evaluate(problem.tree.labels)]

    def grade(self, problem: Formula, answer: Formula) -> nsr.Grade:
        return super().grade(problem, _checked(answer))

    def describe(self, problem: Formula) -> dict[str, Any]:
        return {"depth": problem.depth, "height": problem.tree.height}

    def dump_answer(self, answer: Formula) -> str:
        return str(answer)

    def load_answer(self, value: Any) -> Formula:
        try:
            return parse_formula(str(value))
        except nsr.ParseError as error:
            raise ValueError(error.message) from error

    def to_tree(self, problem: Formula) -> nsr.Tree:
        return problem.tree

    def from_tree(self, tree: nsr.Tree) -> Formula:
        return Formula(tree)

    def answer_tree(self, answer: Formula) -> nsr.Tree:
        return _checked(answer).tree

    def domain(self, height: int) -> Iterator[Formula]:
        return map(Formula.from_postfix, list_formulas(height, self.options.negation is not False))

    def domain_size(self, height: int) -> int:
        return count_formulas(height, self.options.negation is not False)

    def vocabulary(self) -> Sequence[str]:
        return TOKENS

    def encode_problem(self, problem: Formula) -> Sequence[str]:
        return problem.bracketed

    def encode_answer(self, answer: Formula) -> Sequence[str]:
        return answer.bracketed

    def decode_answer(self, tokens: Sequence[str]) -> Formula | None:
        return _ANSWERS.get(tuple(tokens))


def _checked(answer: object) -> Formula:
    if not isinstance(answer, Formula):
        raise TypeError(
            f"a Boolean answer is a Formula, such as Formula.constant(True), "
            f"not a {type(answer).__name__}"
        )
    return answer
