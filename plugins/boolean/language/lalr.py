"""Running a lark grammar over ready-made tokens, for all three Boolean parsers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer

from nsr import ParseError
from nsr.plugins.boolean.logic.formula import (
    AND,
    FALSE,
    IFF,
    IMPLIES,
    MAX_LENGTH,
    NOT,
    OR,
    TRUE,
    XOR,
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
        self._lark = Lark.open(str(path), parser="lalr", lexer=_Tokens, transformer=self)

    def postfix(self, tokens: Sequence[Token]) -> tuple[Any, ...]:
        """Give what the rules write for these tokens, or raise ``GrammarError``."""
        unread = iter(tokens)
        try:
            self._lark.parse(unread)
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
