"""Cutting a text into sentences, less their numbering, bullets and linking words."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from nsr.plugins.syllogism.language.words import (
    CONCLUDERS,
    COPULAS,
    ENDS,
    QUANTIFIER_WORDS,
    WORD,
    is_notation,
    lowered,
)

_LABEL = re.compile(r"[-*+•·‣◦\N{EN DASH}\N{EM DASH}:()\[\]]|p?\d+|premises?|major|minor|and|but")
_COMMENT = re.compile(r"#(?:\s|$)")
_LETTERING = re.compile(r"(?:[a-z]|[ivx]+) [.)]")
# These conclude only where a sentence begins. Elsewhere they can be part of a term.
_OPENERS = {"so", "then", "conclusion", "hypothesis", "c :"}
_LINKS = {"and", "but", "so"}


class Sentence(NamedTuple):
    words: list[str]
    start: int
    end: int
    concludes: bool
    """Whether "therefore", or the like, comes before it, or a question mark after it."""


def split_sentences(text: str) -> Iterator[Sentence]:
    found = [match for match in WORD.finditer(text) if not _COMMENT.match(match[0])]
    words = [match[0] for match in found]
    lower = [*map(lowered, words), "\n", "\n"]
    has_stops = any(b == "." and not a.isdecimal() for a, b in itertools.pairwise(lower[:-3]))
    index, concludes, number = 0, False, None
    while index < len(words):
        word, pair = lower[index], " ".join(lower[index : index + 2])
        if word in CONCLUDERS or word in _OPENERS or pair in _OPENERS:
            concludes = True
        elif word.isdecimal():
            number = word
        elif not (word in ENDS or _LABEL.fullmatch(word) or _LETTERING.fullmatch(pair)):
            end = _end(words, lower, index, number, has_stops)
            concludes = concludes or lower[end] == "?"
            yield Sentence(words[index:end], found[index].start(), found[end - 1].end(), concludes)
            index, concludes = end - 1, False
        index += 1
    if concludes:
        yield Sentence([], len(text), len(text), True)


def _end(
    words: list[str], lower: list[str], start: int, number: str | None, has_stops: bool
) -> int:
    """Find where a sentence stops. Without a full stop, that is where the next one begins.

    In a text that has full stops it must also have a capital, or it is a clause of this one.
    """
    if is_notation(words[start]) and lower[start + 1] not in (*COPULAS, *QUANTIFIER_WORDS):
        return start + 1
    following = str(int(number) + 1) if number and len(number) < 10 else None
    index, copula, has_predicate = start, False, False
    while (word := lower[index]) not in ENDS and word not in CONCLUDERS:
        if has_predicate and (
            (_begins(lower, index) and (words[index][0].isupper() or not has_stops))
            or (word in _LINKS and _begins(lower, index + 1))
            or (word == following and lower[index + 1] in (".", ")") and lower[index + 2] != "\n")
        ):
            break
        has_predicate = has_predicate or (copula and word != "not")
        copula = copula or (word in COPULAS and _begins(lower, start))
        index += 1
    return index


def _begins(lower: list[str], index: int) -> bool:
    return lower[index + (lower[index] == "not")] in QUANTIFIER_WORDS
