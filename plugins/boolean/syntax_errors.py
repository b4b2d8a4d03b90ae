"""Saying where and why a text is not a Boolean expression."""

import itertools
import re

from nsr import ParseError, shorten
from nsr.plugins.boolean.lexicon import TOKEN_OF, WORD

_CLOSERS = {"(": ")", "[": "]"}


def explain(text: str, index: int, *, wants_operand: bool) -> ParseError:
    """Explain why the grammar stopped at word number ``index``, or at the end of the text."""
    words = WORD.finditer(text)
    unclosed: list[re.Match[str]] = []
    previous = None
    for previous in itertools.islice(words, index):
        if previous[0] in _CLOSERS:
            unclosed.append(previous)
        elif previous[0] in _CLOSERS.values():
            unclosed.pop()

    if found := next(words, None):
        closer = _CLOSERS[unclosed[-1][0]] if unclosed else None
        before = previous[0] if previous else ""
        message = _misplaced(shorten(found[0], 30), before, closer, wants_operand)
        return ParseError(message, text, found.start())
    if previous is None:
        return ParseError("the expression is empty", text, 0)
    if wants_operand:
        return ParseError(f"expected an operand after '{previous[0]}'", text, previous.end())
    return ParseError(f"this '{unclosed[-1][0]}' is never closed", text, unclosed[-1].start())


def _misplaced(word: str, before: str, closer: str | None, wants_operand: bool) -> str:
    if word.lower() not in TOKEN_OF:
        if word[0].isalnum() or word[0] == "_":
            return f"unknown word '{word}'; the only operands are true and false"
        return f"unexpected character {word!r}; the operators are ~ & | (not, and, or)"
    if wants_operand:
        return f"expected an operand, found '{word}'"
    if before.lower() == "is":
        return f"nothing may follow 'is', found '{word}'"
    if word in _CLOSERS.values():
        return f"expected '{closer}', found '{word}'" if closer else f"this '{word}' closes nothing"
    return f"expected an operator{f' or {closer!r}' if closer else ''}, found '{word}'"
