"""The Boolean task."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

from pydantic import Field, model_validator

import nsr
from nsr.plugins.boolean.data.formulas import (
    MAX_DEPTHS,
    MAX_VARIABLES,
    RULES,
    SAMPLERS,
    count_formulas,
    list_formulas,
    variable_names,
)
from nsr.plugins.boolean.language.notation import Notation, readable_tokens, spell
from nsr.plugins.boolean.language.parser import InfixParser, parse_formula
from nsr.plugins.boolean.logic.cases import Assignment, assignments, from_cases, substitute
from nsr.plugins.boolean.logic.expansion import expand, size
from nsr.plugins.boolean.logic.formula import (
    ARITIES,
    DERIVED,
    DONT_CARE,
    MAX_LENGTH,
    TOKENS,
    Formula,
    Program,
)
from nsr.plugins.boolean.logic.grading import Criterion, grade, saving
from nsr.plugins.boolean.logic.minimize import Shortest, shortest
from nsr.plugins.boolean.logic.order import arranged, as_written, hazard, shortest_safe
from nsr.plugins.boolean.logic.semantics import Deadline, counterexample

log = logging.getLogger(__name__)

_PROMPT = nsr.read_template(Path(__file__).parent / "prompts" / "full.txt")
_ANSWERS = {constant.tokens: constant for constant in map(Formula.constant, (True, False))}

_SHORTER_IF_PURE = "shorter-if-pure"
_PURE_NOTE = "a shorter form exists, but it may not be safe to paste; code.pure=true gives it"


class BooleanOptions(nsr.Options):
    added_later = frozenset({"criterion"})
    generating = frozenset({"sampler"})

    depth: int | nsr.Range = Field(
        default=6, ge=0, description="Bracket nesting of generated expressions, as in 6 or 1-4"
    )
    variables: int = Field(
        default=0,
        ge=0,
        le=MAX_VARIABLES,
        description="Variables that generated expressions draw on; the depth paper has 4",
    )
    sampler: Literal["paper", "deepest-leaf"] = Field(
        default="paper",
        description="The depth paper's bushy trees, or a spine whose deepest leaf decides",
    )
    negation: bool | None = Field(
        default=None,
        description="Whether ~ occurs other than on a variable. Unset: not in generated "
        "expressions, as in the paper, but in the domain that is trained on and certified",
    )
    notation: Notation = Field(
        default="plain", description="How answers and generated expressions are written"
    )
    criterion: Criterion = Field(
        default="shortest",
        description="How short a correct answer is: no longer than the reference or, as in the "
        "depth paper, only smaller than the input",
    )
    time_limit: float = Field(
        default=60, gt=0, description="Seconds allowed for simplifying or checking one formula"
    )

    @model_validator(mode="after")
    def _within_size_limit(self) -> Self:
        if nsr.Range.of(self.depth).high > (most := MAX_DEPTHS[self.sampler]):
            hint = " (sampler=deepest-leaf goes deeper)" if self.sampler == "paper" else ""
            raise ValueError(
                f"depth {self.depth} would pass the limit of {MAX_LENGTH:,} characters a problem; "
                f"the {self.sampler} sampler goes to depth {most}{hint}"
            )
        return self


class BooleanTask(
    nsr.Task[Formula, Formula],
    nsr.Decomposable,
    nsr.Splittable,
    nsr.Expandable,
    nsr.Enumerable,
    nsr.Tokenizable,
    nsr.Grammatical,
    nsr.Promptable,
    nsr.ReadsFiles,
):
    """A problem is a formula, and its answer is a smaller one that means the same."""

    Options = BooleanOptions
    options: BooleanOptions
    record_fields = (
        *("depth", "height", "variables", "equivalent", "minimal", "safe", "counterexample"),
        *("input_literals", "answer_literals", "note"),
    )
    check_options = (
        {"depth": 1},
        {"depth": 3, "negation": True},
        {"depth": 2, "variables": 3},
        {"depth": 5},
    )

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self._names = variable_names(self.options.variables)
        # Solving, labelling and grading all want this, so it is kept while the problem lives.
        self._simplified: WeakKeyDictionary[Formula, Shortest | tuple[str, str]]
        self._simplified = WeakKeyDictionary()

    def generate(self, rng: Random) -> Formula:
        sample, options = SAMPLERS[self.options.sampler], self.options
        depth = nsr.Range.of(options.depth).draw(rng)
        return Formula.from_postfix(sample(rng, depth, bool(options.negation), self._names))

    def simplify(self, problem: Formula) -> Shortest:
        """Give the ``exact`` solver's answer, or raise ``LimitError``."""
        if (result := self._simplified.get(problem)) is None:
            try:
                deadline = self._deadline()
                if problem.program:
                    result = shortest_safe(problem, self.simplify(problem.pure), deadline)
                else:
                    result = shortest(problem, deadline)
            except nsr.LimitError as error:
                result = (error.code, error.message)
            self._simplified[problem] = result
        if not isinstance(result, Shortest):
            raise nsr.LimitError(*result)
        return result

    def reference(self, problem: Formula) -> Formula:
        return self.simplify(problem).formula

    def grade(self, problem: Formula, answer: Formula) -> nsr.Grade:
        verdict = self._grade(problem, answer, self.options.criterion)
        with contextlib.suppress(nsr.LimitError):
            if problem.program and verdict.correct and self._is_shorter_if_pure(problem, answer):
                details = {**verdict.details, "note": _PURE_NOTE}
                return replace(verdict, details=details, marks=frozenset({_SHORTER_IF_PURE}))
        return verdict

    def present(self, record: nsr.Record) -> nsr.Step | None:
        """Keep standard output to what can be pasted."""
        if _SHORTER_IF_PURE in record.marks:
            log.warning("%s: %s", nsr.shorten(record.input, 60), _PURE_NOTE)
        is_unsafe = record.details.get("safe") is False
        return nsr.Step(f"not safe to paste: {record.answer}") if is_unsafe else None

    def reward(self, problem: Formula, answer: Formula) -> float:
        """Pay for every part of the possible saving, whatever the criterion."""
        verdict = self._grade(problem, answer, "shorter")
        return saving(problem, answer, self.reference(problem)) if verdict.correct else 0.0

    def same_answer(self, problem: Formula, first: Formula, second: Formula) -> bool:
        if problem.program and self._is_safe(problem, first) != self._is_safe(problem, second):
            return False
        if _checked(first) == _checked(second):
            return True
        first = replace(first, dont_care=problem.dont_care)
        return counterexample(first, second, self._deadline()) is None

    def best_answer(self, problem: Formula, answers: Sequence[Formula]) -> int:
        return min(range(len(answers)), key=lambda index: size(answers[index]))

    def describe(self, problem: Formula) -> dict[str, Any]:
        height, variables = problem.tree.height, len(problem.variables)
        return {"depth": problem.depth, "height": height, "variables": variables}

    def dump_answer(self, answer: Formula) -> str:
        with contextlib.suppress(nsr.LimitError):  # Then it can only be shown as it was given.
            answer = expand(answer)
        return spell(readable_tokens(answer), self.options.notation)

    def load_answer(self, value: Any) -> Formula:
        try:
            return parse_formula(str(value))
        except nsr.ParseError as error:
            raise ValueError(error.message) from error

    def to_tree(self, problem: Formula) -> nsr.Tree:
        """Put any don't-cares beside the formula, so that the last subtree still has them."""
        if problem.dont_care is None or problem.is_closed:
            return problem.tree
        return nsr.Tree.node(DONT_CARE, problem.tree, problem.dont_care.tree)

    def from_tree(self, tree: nsr.Tree) -> Formula:
        if tuple(map(ARITIES.get, tree.labels)) == tree.arities:  # It has no literals to join.
            return Formula(tree)
        if (tree.labels[-1], tree.arities[-1]) != (DONT_CARE, 2):
            return Formula.from_postfix(tree.labels)
        split = len(tree) - 1 - tree.fold(_last_operand_size)[1]
        dont_care = Formula.from_postfix(tree.labels[split:-1])
        return replace(Formula.from_postfix(tree.labels[:split]), dont_care=dont_care)

    def answer_tree(self, answer: Formula) -> nsr.Tree:
        return _checked(answer).tree

    def conditions(self, problem: Formula) -> list[Assignment]:
        return assignments(problem)

    def case(self, problem: Formula, condition: Assignment) -> Formula:
        return substitute(problem, condition)

    def combine(self, conditions: Sequence[Assignment], answers: Sequence[Formula]) -> Formula:
        return from_cases(conditions, answers, self._deadline())

    def derived_operators(self) -> frozenset[str]:
        return frozenset(DERIVED)

    def expand(self, problem: Formula) -> Formula:
        return expand(problem)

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

    def answer_length(self, problem: Formula) -> int:
        return 1  # The tokens can write no answer but a constant.

    def grammar(self) -> Sequence[nsr.Rule]:
        return RULES

    def written_tokens(self, problem: Formula) -> Sequence[str]:
        return problem.tokens

    def read_tokens(self, tokens: Sequence[str]) -> Formula:
        return parse_formula(" ".join(tokens))

    def file_readers(self) -> Mapping[str, Callable[[Iterable[str], str], Iterable[nsr.Item]]]:
        from nsr.plugins.boolean.language.files import read_dimacs, read_pla

        return {"pla": read_pla, "cnf": read_dimacs}

    def file_parser(self) -> InfixParser:
        return InfixParser(self)

    def prompt_template(self) -> str:
        return _PROMPT

    def prompt_fields(self, problem: Formula) -> dict[str, str]:
        if problem.program:
            return {"problem": f"{problem}, {_rules(problem.program)}"}
        if problem.dont_care is None:
            return {"problem": str(problem)}
        formula = replace(problem, dont_care=None)
        return {"problem": f"{formula}, whose value does not matter where {problem.dont_care}"}

    def write_answer(self, problem: Formula, answer: Formula) -> str:
        return spell(readable_tokens(answer), "plain")

    def read_answer(self, problem: Formula, text: str, form: str) -> Formula | None:
        from nsr.plugins.boolean.language.replies import read_formula  # With all three parsers.

        answer = read_formula(problem, text, form)
        return as_written(answer) if answer and problem.program else answer

    def _grade(self, problem: Formula, answer: Formula, criterion: Criterion) -> nsr.Grade:
        deadline = self._deadline()
        answer = arranged(problem, _checked(answer), deadline)
        return grade(problem, answer, criterion, self.simplify, deadline)

    def _is_safe(self, problem: Formula, answer: Formula) -> bool:
        deadline = self._deadline()
        return hazard(problem, arranged(problem, _checked(answer), deadline), deadline) is None

    def _is_shorter_if_pure(self, problem: Formula, answer: Formula) -> bool:
        least = min(size(answer), size(self.reference(problem)))
        return size(self.reference(problem.pure)) < least

    def _deadline(self) -> Deadline:
        return Deadline(self.options.time_limit)


def _rules(program: Program) -> str:
    """Tell a language model what its answer will be held to."""
    rules = (
        (program.calls, "the result must call these just as often, in the same order"),
        (
            program.fallible,
            "these can fail or be changed by a call, so the result may evaluate them only where "
            "the expression does",
        ),
        (program.values, "where the value is one of these itself, the result must give it too"),
    )
    lists = (f"{rule}: ⟨{'⟩, ⟨'.join(sorted(names))}⟩" for names, rule in rules if names)
    return f"which runs from left to right and stops once its value is known ({'; '.join(lists)})"


def _last_operand_size(label: str, operands: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Count the nodes of a subtree, and those of its last operand."""
    return 1 + sum(nodes for nodes, _ in operands), operands[-1][0] if operands else 0


def _checked(answer: object) -> Formula:
    if not isinstance(answer, Formula):
        raise TypeError(
            f"a Boolean answer is a Formula, such as Formula.constant(True), "
            f"not a {type(answer).__name__}"
        )
    return answer
