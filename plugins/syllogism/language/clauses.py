"""Dividing the words after a quantifier into a subject and what is said of it."""

from typing import NamedTuple

from nsr import shorten
from nsr.plugins.syllogism.language import lexicon
from nsr.plugins.syllogism.language.lexicon import (
    ARTICLES,
    AUXILIARIES,
    COMMON_VERBS,
    COPULAS,
    FUNCTION_WORDS,
    PAST_COPULAS,
    RELATIVES,
    RESERVED,
    looks_plural,
    plain_verb,
)
from nsr.plugins.syllogism.language.words import (
    checked_term,
    is_plain,
    is_quoted,
    lowered,
    unquoted,
)
from nsr.plugins.syllogism.logic.propositions import Use

_CONTRACTIONS = {"cannot": "can", "can't": "can", "won't": "will"}
_HELPERS = COPULAS | AUXILIARIES | PAST_COPULAS.keys()
_DO = ("do", "does")
# "Must not" does not deny "must".
_UNDENIABLE = ("must", "may", "might", "should")
_MOST_PLACES = 6

FORMS = "'All X are Y', 'No X are Y', 'Some X are Y' or 'Some X are not Y'"
_QUOTE = "if it is part of a name, put the name in quotation marks"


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


def subject_of(clause: Clause) -> tuple[str, Use]:
    number = {True: Use.PLURAL, False: Use.SINGULAR, None: Use.UNKNOWN}[clause.plural]
    if number == Use.SINGULAR and [*map(lowered, clause.subject[:1])] == ["of"]:
        number = Use.UNKNOWN  # In "one of the cats is", the verb agrees with "one".
    return _term(_without(clause.subject, "of the", "of", "the"), number)


def predicate_of(clause: Clause) -> tuple[str, Use]:
    words = clause.predicate
    if not clause.has_copula:
        if "any" in words:
            raise ValueError("'any' cannot stand after a verb; a sentence has one quantifier")
        return _term(words, Use.UNKNOWN)
    if clause.plural is not False:
        return _term(words, Use.BARE)
    if (noun := _without(words, "a", "an")) is not words:
        return _term(noun, Use.SINGULAR | Use.ARTICLE)
    if (nouns := _without(words, "one of the", "one of")) is not words:
        return _term(nouns, Use.UNKNOWN)
    return _term(words, Use.SINGULAR | Use.BARE)


def check_words(words: list[str], *, has_verb: bool = True) -> None:
    """Refuse what would be a logical word, or no word at all, inside a term.

    No rewording is offered, because none would mean the same.
    """
    for at, word in enumerate(words):
        lower = lowered(word)
        if is_plain(word) or (
            lower in lexicon.COPULAS and at and words[at - 1] in lexicon.RELATIVES
        ):
            continue
        if lower not in lexicon.RESERVED:
            raise ValueError(f"unexpected '{shorten(word, 40)}'; {_QUOTE}")
        if not has_verb and at == 0:
            continue
        if lower in lexicon.COPULAS:
            raise ValueError(
                "there is more than one 'is' or 'are'; end each sentence with a full stop"
            )
        if lower == "not" or lower in lexicon.QUANTIFIER_WORDS:
            raise ValueError(f"'{lower}' cannot stand inside a term; write {FORMS} or, {_QUOTE}")
        raise ValueError(f"'{lower}' is outside the syllogistic; {_QUOTE}")


def _term(words: list[str], use: Use) -> tuple[str, Use]:
    check_words(words)
    term = checked_term(" ".join(map(unquoted, words)))
    return term, use | Use.CAPITAL if term[0].isupper() else use


def _without(words: list[str], *openings: str) -> list[str]:
    for opening in map(str.split, openings):
        if words[len(opening) :] and [*map(str.lower, words[: len(opening)])] == opening:
            return words[len(opening) :]
    return words
