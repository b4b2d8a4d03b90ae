"""Running a lark grammar over ready-made tokens, and saying where and why it fails."""

import itertools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer

from nsr import ParseError, shorten
from nsr.plugins.boolean.language.lexicon import OVERLINE, UNKNOWN, read_word, words
from nsr.plugins.boolean.language.lookalikes import advice
from nsr.plugins.boolean.logic.formula import (
    AND,
    CLOSE,
    FALSE,
    IFF,
    IMPLIES,
    MAX_LENGTH,
    NOT,
    OPEN,
    OR,
    TRUE,
    XOR,
    is_name,
)

_LABELS = {
    "true": (TRUE,),
    "false": (FALSE,),
    "negation": (NOT,),
    "conjunction": (AND,),
    "nand": (AND, NOT),
    "disjunction": (OR,),
    "nor": (OR, NOT),
    "difference": (XOR,),
    "equivalence": (IFF,),
    "implication": (IMPLIES,),
}

_CLOSERS = str.maketrans("([{", ")]}")


class GrammarError(Exception):
    """The grammar cannot take the token at ``index``, which is past the last if they ran out."""

    def __init__(self, index: int, *, wants_operand: bool) -> None:
        self.index = index
        self.wants_operand = wants_operand


class Grammar(threading.local):
    """An LALR parser reduces in post-order, so its callbacks write the flat tree directly.

    A rule that is named after an operator writes that operator. A subclass adds a method for any
    other rule. Each thread has its own parser.
    """

    def __init__(self, path: Path) -> None:
        self.labels: list[Any] = []
        for rule, labels in _LABELS.items():
            if not hasattr(self, rule):
                setattr(self, rule, self._writer(labels))
        # Building it takes longer than most problems, which the fast path reads without it.
        self._lark = cache(
            lambda: Lark.open(str(path), parser="lalr", lexer=_Tokens, transformer=self)
        )

    def postfix(self, tokens: Sequence[Token]) -> tuple[Any, ...]:
        """Give what the rules write for these tokens, or raise ``GrammarError``."""
        unread = iter(tokens)
        try:
            self._lark().parse(unread)
            return tuple(self.labels)
        except UnexpectedToken as error:
            index = len(tokens) - sum(1 for _ in unread) - (error.token.type != "$END")
            raise GrammarError(index, wants_operand="NAME" in error.expected) from None
        finally:
            self.labels.clear()

    def variable(self, children: list[Token]) -> Any:
        self.labels.append(children[0].value)

    def problem(self, children: object) -> None:
        """Mark where the don't-cares begin."""
        self.labels.append(None)

    def _writer(self, labels: tuple[str, ...]) -> Callable[[object], None]:
        write = self.labels.extend
        return lambda children: write(labels)


def placed(terminal: str, value: Any, start: int, end: int) -> Token:
    """Make a token that has any value, and knows its place in the text."""
    token = Token(terminal, "", start, end_pos=end)
    token.value = value
    return token


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        message = f"the problem has {len(text):,} characters, and the limit is {MAX_LENGTH:,}"
        raise ParseError(message, text, MAX_LENGTH)


class _Tokens(Lexer):
    """Hands lark the tokens that are already found."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, tokens: Iterator[Token]) -> Iterator[Token]:  # type: ignore[override]
        return tokens


def explain(text: str, index: int, *, wants_operand: bool) -> ParseError:
    """Explain why the grammar stopped at word number ``index``, or at the end of the text."""
    unread = words(text)
    unclosed: list[re.Match[str]] = []
    previous = None
    for previous in itertools.islice(unread, index):
        if (token := read_word(previous[0]).value) == OPEN:
            unclosed.append(previous)
        elif token == CLOSE:
            unclosed.pop()

    if found := next(unread, None):
        if read_word(found[0]) is UNKNOWN:
            message, offset = _unknown(found[0])
            return ParseError(message + advice(text), text, found.start() + offset)
        closer = unclosed[-1][0].translate(_CLOSERS) if unclosed else None
        message = _misplaced(found[0], closer, wants_operand)
        return ParseError(message + advice(text), text, found.start())
    if previous is None:
        return ParseError("the expression is empty", text, 0)
    if wants_operand:
        return ParseError(f"expected an operand after '{previous[0]}'", text, previous.end())
    return ParseError(f"this '{unclosed[-1][0]}' is never closed", text, unclosed[-1].start())


def explain_at(text: str, tokens: Sequence[Token], error: GrammarError) -> ParseError:
    """Explain why a grammar stopped, given tokens with places and with paired brackets."""
    if not tokens:
        return ParseError("the expression is empty", text, 0)
    token = tokens[min(error.index, len(tokens) - 1)]
    word = shorten(text[token.start_pos : token.end_pos], 30)
    wanted = "an operand" if error.wants_operand else "an operator"
    if error.index < len(tokens):
        return ParseError(f"expected {wanted}, found '{word}'", text, token.start_pos or 0)
    return ParseError(f"expected {wanted} after '{word}'", text, token.end_pos or 0)


def pair_brackets(text: str, found: Iterable[tuple[str, int]]) -> dict[int, int]:
    """Given words and their offsets, map each opening bracket's index to its closing one's."""
    pairs = {}
    unclosed: list[tuple[int, str, int]] = []
    for index, (word, offset) in enumerate(found):
        if word in ("(", "[", "{"):
            unclosed.append((index, word, offset))
        elif word in (")", "]", "}"):
            if not unclosed:
                raise ParseError(f"this '{word}' closes nothing", text, offset)
            if word != (closer := unclosed[-1][1].translate(_CLOSERS)):
                raise ParseError(f"expected '{closer}', found '{word}'", text, offset)
            pairs[unclosed.pop()[0]] = index
    if unclosed:
        raise ParseError(f"this '{unclosed[-1][1]}' is never closed", text, unclosed[-1][2])
    return pairs


def _unknown(word: str) -> tuple[str, int]:
    shown = shorten(word, 30)
    if word == "^{":
        return "a superscript has no meaning here; write ~A to negate, or A ^ (B) for xor", 0
    if word[0] == "\\":
        return f"unknown LaTeX '{shown}'", 0
    if word[0] == OVERLINE:
        return "a bar can stand only on a name; to negate more, write ~(A | B)", 0
    if word[0].isdecimal():
        return f"'{shown}' is neither 0, 1 nor a name, which cannot start with a digit", 0
    offset = next((i for i, each in enumerate(word) if not is_name(f"_{each}")), 0)
    return f"unexpected character {word[offset]!r}; the operators are ~ & ^ | -> <->", offset


def _misplaced(word: str, closer: str | None, wants_operand: bool) -> str:
    shown = shorten(word, 30)
    if wants_operand:
        return f"expected an operand, found '{shown}'"
    if read_word(word).value == CLOSE:
        return f"expected '{closer}', found '{word}'" if closer else f"this '{word}' closes nothing"
    alternative = f" or '{closer}'" if closer else ""
    return f"expected an operator{alternative}, found '{shown}'"
