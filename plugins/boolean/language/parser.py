"""The ``infix`` parser: Boolean expressions as people type them."""

import itertools
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Token
from pydantic import Field

import nsr
from nsr.plugins.boolean.language.lalr import Grammar, GrammarError, check_length, explain
from nsr.plugins.boolean.language.lexicon import read_words, tokenize
from nsr.plugins.boolean.language.lookalikes import beyond_doubt, refuse_doubtful
from nsr.plugins.boolean.language.notation import spell
from nsr.plugins.boolean.logic.formula import (
    AND,
    CLOSE,
    DONT_CARE,
    IFF,
    IMPLIES,
    MAX_LENGTH,
    NOT,
    OPEN,
    OR,
    XOR,
    Formula,
)

_TERMINALS = {"NAME", "_TRUE", "_FALSE", "_NOT", "_AND", "_XOR", "_OR", "_IMPLIES", "_IFF"}
_TERMINALS |= {"_LPAR", "_RPAR"}

# The waiting operators that each binary operator completes.
_COMPLETES = {
    AND: {NOT, AND},
    XOR: {NOT, AND, XOR},
    OR: {NOT, AND, XOR, OR},
    IMPLIES: {NOT, AND, XOR, OR},
    IFF: {NOT, AND, XOR, OR, IMPLIES, IFF},
}
_SYNTAX = {OPEN, CLOSE, NOT, *_COMPLETES}
_PREFIXES = {OPEN, NOT}
_LONGEST_CACHED = 40

# No solver has tokens for these, so a formula that uses one is given to solvers fully bracketed.
_REWRITTEN = {"BARRED", "_NAND", "_NOR", "_XNOR", "_SHIFT", "FUNCTION"}

# The operator between the arguments of each function of sympy and pyeda.
_JOINS = {"and": AND, "nand": AND, "or": OR, "nor": OR, "xor": XOR, "xnor": XOR, "ite": AND}
_JOINS |= {"implies": IMPLIES, "equivalent": IFF, "equal": IFF, "unequal": IFF}
_NEGATED = {"nand", "nor", "xnor", "unequal"}
_ARGUMENTS = {"implies": 2, "ite": 3}


def parse_quickly(text: str) -> Formula | None:
    """Give what the grammar would, or None to leave the text to it."""
    tokens = _tokens(text)
    postfix = tokens and _postfix(tokens)
    return Formula.from_postfix(postfix, tokens) if postfix else None


def _tokens(text: str) -> tuple[str, ...] | None:
    """Cut at spaces and round brackets, and give the lexer each distinct piece once."""
    if "\\" in text:  # A word of LaTeX can hold spaces and brackets.
        return None
    pieces = text.replace("(", " ( ").replace(")", " ) ").split()
    values = {}
    for piece in set(pieces):
        found = _cached_values(piece) if len(piece) <= _LONGEST_CACHED else _values(piece)
        if found is None:
            return None
        values[piece] = found
    if all(len(found) == 1 for found in values.values()):  # Spaced text, in half the time.
        return tuple(map({piece: found[0] for piece, found in values.items()}.__getitem__, pieces))
    return tuple(itertools.chain.from_iterable(map(values.__getitem__, pieces)))


def _values(piece: str) -> tuple[str, ...] | None:
    tokens = read_words(piece)
    is_common = all(token.type in _TERMINALS for token in tokens)
    return tuple(token.value for token in tokens) if is_common else None


_cached_values = lru_cache(maxsize=4096)(_values)


def _postfix(tokens: tuple[str, ...]) -> list[str] | None:
    """Run the shunting-yard algorithm."""
    labels: list[str] = []
    waiting = [OPEN]
    wants_operand = True
    try:
        for token in (*tokens, CLOSE):
            if wants_operand:
                if token not in _SYNTAX:
                    labels.append(token)
                    wants_operand = False
                elif token in _PREFIXES:
                    waiting.append(token)
                else:
                    return None
            elif token == CLOSE:
                while (operator := waiting.pop()) != OPEN:
                    labels.append(operator)
            else:
                completed = _COMPLETES[token]
                while waiting[-1] in completed:
                    labels.append(waiting.pop())
                waiting.append(token)
                wants_operand = True
    except LookupError:  # No operator where one belongs, or a bracket that closes nothing.
        return None
    return None if waiting else labels


class InfixOptions(nsr.Options):
    guess: bool = Field(
        default=False, description="Read as logic even a text that looks like code or algebra"
    )


class InfixParser(nsr.Parser[Formula]):
    """Reads symbols, words, Unicode and LaTeX, and refuses text that may mean something else."""

    Options = InfixOptions
    options: InfixOptions

    def parse(self, text: str) -> Formula:
        formula = parse_formula(text)
        if not self.options.guess:
            refuse_doubtful(text, formula.variables)
        return formula

    def format(self, problem: Formula) -> str:
        parts = filter(None, (problem, problem.dont_care))
        notation = self.task.options.notation
        text = f" {DONT_CARE} ".join(spell(part.tokens, notation) for part in parts)
        return beyond_doubt(text, problem.variables)


def parse_formula(text: str) -> Formula:
    """Read a formula in the default syntax, or raise ``ParseError``."""
    check_length(text)
    return parse_quickly(text) or parse_by_grammar(text)


def parse_by_grammar(text: str) -> Formula:
    tokens = tokenize(text)
    try:
        postfix = _GRAMMAR.postfix(tokens)
    except GrammarError as error:
        raise explain(text, error.index, wants_operand=error.wants_operand) from None
    except _CallError as error:
        raise nsr.ParseError(error.args[0], text, error.args[1].start_pos) from None
    if None not in postfix:
        return _formula(postfix, tokens)
    end, word = postfix.index(None), [token.type for token in tokens].index("_DONT_CARE")
    dont_care = _formula(postfix[end + 1 :], tokens[word + 1 :])
    return replace(_formula(postfix[:end], tokens[:word]), dont_care=dont_care)


def _formula(postfix: tuple[str, ...], tokens: list[Token]) -> Formula:
    is_standard = _REWRITTEN.isdisjoint(token.type for token in tokens)
    written = tuple(token.value for token in tokens) if is_standard else None
    return Formula.from_postfix(postfix, written)


class _CallError(Exception):
    """A message, and the token of the function that it is about."""


class _Call(NamedTuple):
    """A function, and where in the labels each of its arguments starts and ends."""

    token: Token
    starts: list[int]
    ends: list[int]


class _InfixGrammar(Grammar):
    def barred(self, children: list[Token]) -> None:
        self.labels += (children[0].value, NOT)

    def function(self, children: list[Token]) -> _Call:
        return _Call(children[0], [len(self.labels)], [])

    def argument(self, children: list[Any]) -> _Call:
        """Join the argument that was just written to those before it."""
        call: _Call = children[0]
        name = call.token.lower()
        call.ends.append(len(self.labels))
        if len(call.ends) > 2 and _JOINS[name] == IFF:  # All are equal, which no chain of <-> says.
            self._repeat(call, -2, IFF, AND)
        elif len(call.ends) == 3 and name == "ite":
            self._repeat(call, 0, NOT, AND, OR)
        elif len(call.ends) > 1:
            self.labels.append(_JOINS[name])
        call.starts.append(len(self.labels))
        return call

    def call(self, children: list[_Call]) -> None:
        token, _, ends = children[0]
        name, count = token.lower(), len(ends)
        # "a or and (b)" is a slip, but sympy takes And(b).
        takes_one = token.istitle() and _JOINS[name] != IFF
        if count != _ARGUMENTS.get(name, count if takes_one else max(count, 2)):
            wanted = _ARGUMENTS.get(name, "at least 2")
            raise _CallError(f"{token} takes {wanted} arguments, not {count}", token)
        if name in _NEGATED:
            self.labels.append(NOT)

    def _repeat(self, call: _Call, place: int, *operators: str) -> None:
        place %= len(call.ends)
        self.labels += (*self.labels[call.starts[place] : call.ends[place]], *operators)
        if len(self.labels) > MAX_LENGTH:
            message = f"written out, this {call.token} has more than {MAX_LENGTH:,} symbols"
            raise _CallError(message, call.token)


_GRAMMAR = _InfixGrammar(Path(__file__).with_name("grammar.lark"))
