"""Dividing the words after a quantifier into a subject and what is said of it."""

from typing import NamedTuple

from nsr.plugins.syllogism.language.lexicon import (
    ARTICLES,
    AUXILIARIES,
    COMMON_VERBS,
    COPULAS,
    FUNCTION_WORDS,
    PAST_COPULAS,
    RELATIVES,
    RESERVED,
)
from nsr.plugins.syllogism.language.plurals import looks_plural, plain_verb
from nsr.plugins.syllogism.language.words import is_quoted, lowered

_CONTRACTIONS = {"cannot": "can", "can't": "can", "won't": "will"}
_HELPERS = COPULAS | AUXILIARIES | PAST_COPULAS.keys()
_DO = ("do", "does")
# "Must not" does not deny "must".
_UNDENIABLE = ("must", "may", "might", "should")
_MOST_PLACES = 6


class Clause(NamedTuple):
    subject: list[str]
    predicate: list[str]
    """For a verb, the words of a class such as "things that break"."""
    negated: bool
    plural: bool | None
    """The verb's number, if it shows."""
    has_copula: bool
    is_past: bool = False
    others: tuple["Clause", ...] = ()
    """The same words with the verb at other places."""


def expanded(words: list[str]) -> list[str]:
    """Write "isn't" and its like as two words, except in a term such as "things that can't fly"."""
    lower = list(map(lowered, words))
    has_copula = any(
        word in COPULAS and not _in_relative(words, at) for at, word in enumerate(lower)
    )
    result = []
    for at, word in enumerate(lower):
        verb = _CONTRACTIONS.get(word) or word.removesuffix("n't")
        is_main = verb in _HELPERS and not (has_copula or _in_relative(words, at))
        # These openings have a verb of their own.
        is_main = is_main or (verb in _HELPERS and lower[0] in ("there", "if", "it"))
        result += [verb, "not"] if verb != word and (verb in COPULAS or is_main) else [words[at]]
    return result


def _in_relative(words: list[str], at: int) -> bool:
    return at > 1 and words[at - 1] in RELATIVES and words[at - 2] not in FUNCTION_WORDS


def read_clause(words: list[str], *, plural: bool | None = None) -> Clause | None:
    """Find the main verb, if there is one. ``plural`` is what the quantifier says of its number."""
    lower = list(map(lowered, words))
    for verbs in (COPULAS, PAST_COPULAS, AUXILIARIES):
        for at, word in enumerate(lower):
            if word in verbs and not _in_relative(words, at) and (at or verbs is COPULAS):
                return clause_at(words, at)
    if not (places := _verb_places(words, lower, plural)):
        return None
    first, *others = (clause_at(words, at) for at in places[:_MOST_PLACES])
    return first._replace(others=tuple(others))


def clause_at(words: list[str], at: int) -> Clause:
    """Read the words with the main verb at a known place."""
    subject, verb, rest = words[:at], lowered(words[at]), words[at + 1 :]
    if subject[1:] and lowered(subject[-1]) == "also":
        subject = subject[:-1]
    if rest[1:] and lowered(rest[0]) == "also":
        rest = rest[1:]
    negated = verb in _HELPERS and verb not in _UNDENIABLE and [*map(lowered, rest[:1])] == ["not"]
    rest = rest[negated:]
    if (present := PAST_COPULAS.get(verb, verb)) in COPULAS:
        return Clause(subject, rest, negated, present == "are", True, present != verb)
    plural = None if verb in AUXILIARIES - {*_DO, "has", "have"} else plain_verb(verb) == verb
    if not (verb in _DO and negated and rest):
        rest = [plain_verb(verb), *rest]
    return Clause(subject, ["things", "that", *rest], negated, plural, False)


def _verb_places(words: list[str], lower: list[str], plural: bool | None) -> list[int]:
    """List where a verb could agree with the word before it, the likeliest place first."""
    places = [at for at in range(1, len(words)) if _could_be_verb(words, lower, at)]
    if places[:1] == [1] and (len(words) == 2 or is_quoted(words[0])):
        return [] if plural and looks_plural(lower[1]) else [1]

    def agrees(at: int) -> bool:
        noun = lower[at - 1 - (at > 1 and lower[at - 1] == "also")]
        if lower[at].endswith("ed") and lower[at] not in COMMON_VERBS:
            return plural is not True or looks_plural(noun)
        if plain_verb(lower[at]) != lower[at]:
            return plural is not True and (not looks_plural(noun) or words[at - 1].istitle())
        return plural is not False and looks_plural(noun)

    agreeing = list(filter(agrees, places))
    if common := [at for at in agreeing if plain_verb(lower[at]) in COMMON_VERBS]:
        return common
    return sorted(agreeing, key=lambda at: looks_plural(lower[at])) or [
        at for at in places if lower[at] in COMMON_VERBS and plural is not False
    ]


def _could_be_verb(words: list[str], lower: list[str], at: int) -> bool:
    word, before = lower[at], lower[at - 1]
    return (
        word.replace("-", "").isalpha()
        and not words[at].istitle()
        and (word == "like" or word not in FUNCTION_WORDS)
        and word not in RESERVED
        and RELATIVES.isdisjoint(words[at + 1 : at + 2])
        and before not in FUNCTION_WORDS | ARTICLES | COPULAS
        and not before.endswith(("'s", "s'"))
    )
