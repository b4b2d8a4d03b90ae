"""Cutting a text into sentences, less their numbering, bullets and linking words."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from nsr.plugins.syllogism.language import padding
from nsr.plugins.syllogism.language.lexicon import (
    AUXILIARIES,
    CONCLUDERS,
    COPULAS,
    QUANTIFIER_WORDS,
)
from nsr.plugins.syllogism.language.words import (
    ENDS,
    WORD,
    is_notation,
    is_plain,
    is_quoted,
    lowered,
)

_BULLET = re.compile(r"[-*+•·‣◦\N{EN DASH}\N{EM DASH}:()\[\]]|and|but")
_LABEL = re.compile(r"p?\d+|premises?|major|minor")
_COMMENT = re.compile(r"#(?:\s|$)")
_LETTERING = re.compile(r"(?:[a-z]|[ivx]+) [.)]")
# These conclude only where a sentence begins. Elsewhere they can be part of a term.
_OPENER = re.compile(
    r"(?:so|then|conclusion|hypothesis|(?:c|question|prove) :|prove that|true or false"
    r"|(?:does it follow|is it true|can we conclude) that"
    r"|is the following(?: statement)? true(?: or false| , false(?: ,)? or \w+)?) "
    rf"|{padding.CONCLUSION.pattern}"
)
_LINKS = {"and", "but", "so"}


class Sentence(NamedTuple):
    words: list[str]
    start: int
    end: int
    concludes: bool
    """Whether "therefore", or the like, comes before it, or a question mark after it."""


def split_sentences(text: str) -> Iterator[Sentence]:
    found = _without_asides(list(_words(text)))
    words = [match[0] for match in found]
    lower = [*map(lowered, words), "\n", "\n", "\n"]
    has_stops = any(b == "." and not a.isdecimal() for a, b in itertools.pairwise(lower[:-4]))
    last = max((at for at, word in enumerate(lower) if word not in ENDS), default=0)
    index, concludes, is_inferred, number = 0, False, False, None
    while index < len(words):
        word = lower[index]
        if word in ENDS or _BULLET.fullmatch(word):
            pass
        elif word in CONCLUDERS:
            concludes = True
        elif opener := _OPENER.match(ahead := _ahead(lower, index)):
            index, concludes = index + opener[0].count(" ") - 1, True
        elif opener := padding.OPENER.match(ahead):
            index, is_inferred = index + opener[0].count(" ") - 1, bool(opener["inferred"])
        elif _is_label(words, lower, index):
            number = word if word.isdecimal() else number
        else:
            end = _end(words, lower, index, number, has_stops)
            concludes = concludes or lower[end] == "?" or (is_inferred and end > last)
            yield Sentence(words[index:end], found[index].start(), found[end - 1].end(), concludes)
            index, concludes, is_inferred = end - 1, False, False
        index += 1
    if concludes:
        yield Sentence([], len(text), len(text), True)


def _ahead(lower: list[str], index: int) -> str:
    return " ".join(lower[index : index + padding.LONGEST])


def _without_asides(found: list[re.Match[str]]) -> list[re.Match[str]]:
    """Drop such as ", in fact," beside a verb, where its commas end no sentence."""
    lower, dropped = [lowered(match[0]) for match in found], set[int]()
    for at, word in enumerate(lower):
        if at and word == "," and (aside := padding.ASIDE.match(_ahead(lower, at))):
            end = at + aside[0].count(" ")
            if lower[at - 1] in COPULAS or lower[end] in COPULAS | AUXILIARIES:
                dropped.update(range(at, end))
    return [match for at, match in enumerate(found) if at not in dropped]


def _words(text: str) -> Iterator[re.Match[str]]:
    """Quotation marks with no word of a sentence beside them enclose sentences, not a name."""
    found = [match for match in WORD.finditer(text) if not _COMMENT.match(match[0])]
    for index, match in enumerate(found):
        if is_quoted(match[0]):
            before = found[index - 1][0].lower() if index else "."
            after = found[index + 1][0].lower() if index + 1 < len(found) else "."
            opens = before == "that" or _is_between(before) or _LABEL.fullmatch(before)
            if opens and _is_between(after):
                yield from WORD.finditer(text, match.start() + 1, match.end() - 1)
                continue
        yield match


def _is_between(word: str) -> bool:
    return (
        word in ENDS
        or word in CONCLUDERS
        or is_quoted(word)
        or bool(_BULLET.fullmatch(word) or _OPENER.match(f"{word} "))
    )


def _is_label(words: list[str], lower: list[str], index: int) -> bool:
    """In "Minor poets are vain" and "3 cats are pets", the first word is part of the sentence."""
    if not _LABEL.fullmatch(lower[index]):
        return bool(_LETTERING.fullmatch(f"{lower[index]} {lower[index + 1]}"))
    following = "".join(words[index + 1 : index + 2])
    if lower[index + 1] in COPULAS:
        return False
    is_tag = lower[index - 1] == "premise" or not following[:1].islower()
    return is_tag or not is_plain(following) or bool(_LABEL.fullmatch(lower[index + 1]))


def _end(
    words: list[str], lower: list[str], start: int, number: str | None, has_stops: bool
) -> int:
    """Find where a sentence stops. Without a full stop, that is where the next one begins.

    In a text that has full stops it must also have a capital, or it is a clause of this one.
    """
    if is_notation(words[start]) and not _goes_on(words, lower, start + 1):
        return start + 1
    following = str(int(number) + 1) if number and len(number) < 10 else None
    index, copula, has_predicate = start, False, False
    is_conditional, is_simple = lower[start] in ("if", "among"), _is_clause(lower, start)
    while (word := lower[index]) not in CONCLUDERS:
        if word in ENDS and not (word == "," and is_conditional):
            break
        is_conditional = is_conditional and word not in (",", "then")
        if has_predicate and (
            (_begins(lower, index) and (words[index][0].isupper() or not has_stops))
            or (word in _LINKS and _is_clause(lower, index + 1))
            or (word == following and lower[index + 1] in (".", ")") and lower[index + 2] != "\n")
        ):
            break
        has_predicate = has_predicate or (copula and word != "not")
        copula = copula or (word in COPULAS and is_simple)
        index += 1
    return index


def _goes_on(words: list[str], lower: list[str], index: int) -> bool:
    """Tell "One cat is", "Any cat is" and "Ann sings" from the compact form, such as Aab."""
    word = lower[index]
    if word in COPULAS or word in QUANTIFIER_WORDS or word == "also":
        return True
    following = "".join(words[index : index + 1])
    is_label = bool(following) and _is_label(words, lower, index)
    is_between = _OPENER.match(_ahead(lower, index))
    return is_plain(following) and not (is_notation(following) or is_label or is_between)


def _begins(lower: list[str], index: int) -> bool:
    return lower[index + (lower[index] == "not")] in QUANTIFIER_WORDS


def _is_clause(lower: list[str], index: int) -> bool:
    """Say whether a quantifier begins here, or a subject of one word."""
    is_bare = lower[index + 1] in COPULAS and lower[index] not in ("it", "there", *ENDS)
    return is_bare or _begins(lower, index)
