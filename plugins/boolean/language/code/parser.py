"""Reading a condition as a formula over opaque atoms, and writing answers that can replace it."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from nsr import LimitError, NsrError, Options, ParseError, Parser, shorten
from nsr.plugins.boolean.language.code.atoms import (
    DIRECTIVE,
    Atom,
    Span,
    Word,
    is_python,
    program_of,
    read_atom,
    read_words,
    style_of,
)
from nsr.plugins.boolean.language.code.terminals import CONSTANTS, condition_of, terminals
from nsr.plugins.boolean.language.lalr import Grammar, GrammarError, check_length, explain_at
from nsr.plugins.boolean.language.notation import in_order
from nsr.plugins.boolean.logic.formula import AND, NOT, OR, Formula
from nsr.plugins.boolean.logic.order import arranged, as_written
from nsr.plugins.boolean.logic.semantics import Deadline

log = logging.getLogger(__name__)

_ALL_BITS = "& | ^ work on bits, so all of it is one atom; the default parser reads them as logic"


class CodeOptions(Options):
    pure: bool = Field(
        default=False,
        description="Assume that no atom can fail or has an effect, and that only truth matters. "
        "Answers can then be shorter, and unsafe to paste",
    )


class CodeParser(Parser[Formula]):
    """Reads conditions from C, Java, JavaScript and Python, and answers in the same language."""

    Options = CodeOptions
    options: CodeOptions

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        # A record has two answers, and each is written in the style of the same text.
        self._read = lru_cache(maxsize=1)(partial(_read, pure=self.options.pure))

    def parse(self, text: str) -> Formula:
        formula, _, atoms, _ = self._read(text)
        if len(formula.tree) == 1 and any(atom.kind == "bitwise" for atom in atoms.values()):
            log.warning("%s: %s", shorten(text.strip(), 60), _ALL_BITS)
        return formula

    def format(self, problem: Formula) -> str:
        if problem.dont_care:
            log.warning("code has no don't-cares, so they are left out; an answer may be longer")
        atoms = {name: _atom_called(name, problem) for name in problem.variables}
        if not (problem.program and problem.program.values):
            return style_of([], atoms).write(problem, keep_grouping=True)
        style = style_of([] if problem.program.gives_bits else read_words("True"), atoms)
        return "return " + style.write(problem, keep_grouping=True)

    def dump_answer(self, answer: Formula, text: str) -> str:
        problem, words, atoms, _ = self._read(text)
        if problem.program:
            with suppress(LimitError):  # Then grading has failed as well, and says why.
                answer = arranged(problem, answer, Deadline(self.task.options.time_limit))
        else:
            answer = in_order(answer, {name: position for position, name in enumerate(atoms)})
        return style_of(words, atoms, alone=len(answer.tree) == 1).write(answer)

    def load_answer(self, value: Any, text: str) -> Formula:
        try:
            return as_written(_read(str(value), self._read(text)).formula)
        except ParseError as error:
            raise ValueError(error.message) from error


class _Condition(NamedTuple):
    formula: Formula
    words: list[Word]
    atoms: dict[str, Atom]
    """By the name of their variable, in the order of the text."""
    is_value: bool
    """Whether more than its truth matters, so that ``0`` is not ``false``."""


def _read(text: str, problem: _Condition | None = None, *, pure: bool = True) -> _Condition:
    """Read a condition or, given its problem, an answer in the same language."""
    check_length(text)
    words, keyword = condition_of(read_words(text))
    tokens = terminals(text, words, is_statement=keyword is not None)
    try:
        postfix = _GRAMMAR.postfix(tokens)
    except GrammarError as error:
        raise explain_at(text, tokens, error) from None
    labels: list[str] = []
    atoms: dict[str, Atom] = {}
    python = is_python(problem.words if problem else words)
    is_value = problem.is_value if problem else keyword == "return" and not pure
    for each in postfix:
        if not isinstance(each, Span):
            labels.append(each)
        elif each.kind == "constant" and not (is_value and words[each.start].kind == "literal"):
            labels.append(CONSTANTS[words[each.start].text])
        else:
            name, is_negated, atom = read_atom(words, each, python=python)
            labels += (name, NOT) if is_negated else (name,)
            atoms.setdefault(name, atom)
    formula = Formula.from_postfix(labels)
    if not pure:
        keyword = "#if" if DIRECTIVE.match(text) else keyword
        formula = replace(formula, program=program_of(atoms, labels[-1], keyword, python=python))
    return _Condition(formula, words, atoms, is_value)


def _atom_called(name: str, problem: Formula) -> Atom:
    if name in ("0", "1") and problem.program:  # Elsewhere, as in a PLA, it is a variable.
        return Atom(name, "term")
    try:
        return _read(name).atoms[name]
    except (ParseError, KeyError):
        raise NsrError(f"code cannot name '{shorten(name)}'; leave out --parser") from None


@dataclass(frozen=True, slots=True)
class _Node:
    span: Span
    written: int
    """How many labels had been written before its own."""


def _is_on_bits(children: list[Any]) -> bool:
    spans = (each.span for each in children if isinstance(each, _Node))
    return any(span.kind == "bitwise" or span.is_on_bits for span in spans)


class _CodeGrammar(Grammar):
    """Writes logic as labels and atoms as spans. An atom takes back what its parts have written."""

    def disjunction(self, children: list[Any]) -> _Node:
        return self._logic(children, OR)

    def conjunction(self, children: list[Any]) -> _Node:
        return self._logic(children, AND)

    def negation(self, children: list[Any]) -> _Node:
        return self._logic(children, NOT)

    def group(self, children: list[Any]) -> _Node:
        return self._node(children, "term")

    def constant(self, children: list[Any]) -> _Node:
        return self._atom(children, "constant")

    def term(self, children: list[Any]) -> _Node:
        return self._atom(children, "term")

    def operation(self, children: list[Any]) -> _Node:
        return self._atom(children, "operation")

    def bitwise(self, children: list[Any]) -> _Node:
        return self._atom(children, "bitwise")

    def order(self, children: list[Any]) -> _Node:
        return self._atom(children, "comparison", None, _is_on_bits(children))

    def choice(self, children: list[Any]) -> _Node:
        return self._atom(children, "choice")

    def equality(self, children: list[Any]) -> _Node:
        left, operator, _ = children
        # "a < b != c" is no negation of "a < b == c" in Python, where comparisons chain.
        if left.span.kind == "comparison":
            return self.order(children)
        return self._atom(children, "comparison", operator.value, _is_on_bits(children))

    def _logic(self, children: list[Any], label: str) -> _Node:
        node = self._node(children, "term")
        self.labels.append(label)
        return node

    def _atom(self, children: list[Any], kind: str, *equality: Any) -> _Node:
        node = self._node(children, kind, *equality)
        self.labels[node.written :] = [node.span]
        return node

    def _node(self, children: list[Any], kind: str, *equality: Any) -> _Node:
        first, last = (
            each.span if isinstance(each, _Node) else each.value
            for each in (children[0], children[-1])
        )
        written = (each.written for each in children if isinstance(each, _Node))
        return _Node(Span(first.start, last.stop, kind, *equality), next(written, len(self.labels)))


_GRAMMAR = _CodeGrammar(Path(__file__).with_name("grammar.lark"))
