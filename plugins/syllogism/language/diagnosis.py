"""Saying why a sentence is outside the fragment, and how to reword it."""

import re

from nsr import shorten
from nsr.plugins.syllogism.language.words import (
    CONNECTIVES,
    COPULAS,
    HEDGES,
    QUANTIFIER_WORDS,
    lowered,
    terminals,
)

FORMS = "'All X are Y', 'No X are Y', 'Some X are Y' or 'Some X are not Y'"
_VAGUE = {"most", "many", "few", "several", "half", "almost", "nearly", "at", "more", "exactly"}
_PRONOUN = re.compile(r"(every|some|no|any)(one|body|thing)|no")


def diagnose(words: list[str]) -> str:
    words = [shorten(word, 40) for word in words]
    lower = [lowered(word) for word in words]
    if not words:
        return "a hypothesis is missing at the end"
    if "".join(words[1:2]) == "(" and words[0].upper() in "AEIO":
        return "this notation takes two terms, as in A(cats, animals)"
    if stray := next((w for w in words if terminals(w) == ("OTHER",) and not w.isalpha()), None):
        return f"unexpected '{stray}'; a sentence is {FORMS}"
    first = next((i for i, word in enumerate(lower) if word in QUANTIFIER_WORDS), 0)
    if first > (lower[0] == "not"):
        opening = shorten(" ".join(words[:first]))
        return f"'{opening}' cannot come before the quantifier; a sentence is {FORMS}"
    copulas = [i for i, word in enumerate(lower) if word in COPULAS]
    if not copulas:
        return _without_copula(words, lower)
    at, skip = copulas[0], 1 + (lower[0] == "not")
    negated = lower[at].endswith("n't") or lower[at + 1 : at + 2] == ["not"]
    rest = words[at + 1 + (lower[at + 1 : at + 2] == ["not"]) :]
    predicate = shorten(" ".join(rest[1:] if rest[1:] and rest[0] in ("a", "an") else rest)) or "Y"
    if lower[:skip][-1] not in QUANTIFIER_WORDS or lower[:2] == ["no", "one"]:
        return _without_quantifier(words[:at], lower[at], predicate, negated)
    subject = shorten(" ".join(words[skip:at]))
    if not subject or not rest:
        return f"a term is missing; a sentence is {FORMS}"
    return _inside_terms(lower[skip:], len(copulas)) or _negation(
        lower[:skip], subject, predicate, lower[at]
    )


def _without_copula(words: list[str], lower: list[str]) -> str:
    if lower[0] in QUANTIFIER_WORDS and words[2:]:
        example = shorten(f"{words[0]} {words[1]} are things that {' '.join(words[2:])}")
        return f"'is' or 'are' is missing; name both classes, as in '{example}'"
    if len(words) == 1 and lower[0] != "all" and lower[0][0] in "aeio":
        hint = (
            "a capital A, E, I or O and two terms, each one lower-case letter with optional digits"
        )
        return f"this is not a sentence, and the compact form is {hint}, as in Aab or Ex1x2"
    return f"this is not a whole sentence; write {FORMS}, or Aab or A(cats, animals)"


def _without_quantifier(before: list[str], copula: str, predicate: str, negated: bool) -> str:
    first, subject = lowered(before[0]) if before else "", shorten(" ".join(before))
    rest = shorten(" ".join(before[1:])) or "X"
    if first == "only":
        return (
            f"'only' is outside the syllogistic; if you mean it, write 'All {predicate} are {rest}'"
        )
    if first in _VAGUE:
        some = f"Some {before[-1]} are {'not ' * negated}{predicate}"
        return (
            f"'{before[0]}' is outside the syllogistic, which cannot count; the nearest is '{some}'"
        )
    if _PRONOUN.fullmatch(first):
        return f"'{subject}' names no class; name one, such as 'people' or 'things', in {FORMS}"
    if first in CONNECTIVES or not before:
        return f"a sentence must begin with its quantifier: {FORMS}"
    universal = "No" if negated else "Every" if copula == "is" else "All"
    if copula.startswith("is") and first not in ("a", "an", "any"):
        return (
            f"'{subject}' is an individual, and the syllogistic has only classes; make a class of "
            f"it, as in '{universal} {subject} is a {predicate}'"
        )
    subject, verb = rest if first in ("a", "an", "any") else subject, copula.removesuffix("n't")
    return (
        f"the quantifier is missing; write '{universal} {subject} {verb} {predicate}' or "
        f"'Some {subject} {verb} {'not ' * negated}{predicate}'"
    )


def _inside_terms(lower: list[str], copulas: int) -> str | None:
    hyphens = "if it is part of a name, join the name with hyphens"
    for index, word in enumerate(lower):
        if word in CONNECTIVES:
            return f"'{word}' is outside the syllogistic; write separate sentences or, {hyphens}"
        if word in HEDGES:
            return f"'{word}' is outside the syllogistic; leave it out or, {hyphens}"
        if word in QUANTIFIER_WORDS or (word == "not" and lower[index - 1] not in COPULAS):
            return f"'{word}' cannot stand inside a term; write {FORMS} or, {hyphens}"
    if copulas > 1:
        return (
            "there is more than one 'is' or 'are'; end each sentence with a full stop, and write "
            "'red things' for 'things that are red'"
        )
    return None


def _negation(quantifier: list[str], subject: str, predicate: str, copula: str) -> str:
    every, verb = ("Every", "is a") if copula.startswith("is") else ("All", "are")
    if quantifier[0] in ("all", "every", "each"):
        return (
            f"'{quantifier[0]} ... not' is ambiguous; write 'No {subject} {verb} {predicate}' or "
            f"'Not {every.lower()} {subject} {verb} {predicate}'"
        )
    if quantifier[0] in ("no", "none"):
        return f"this is a double negative; write '{every} {subject} {verb} {predicate}'"
    return f"this negation is outside the syllogistic; write {FORMS}"
