"""From one sentence to one proposition, whose terms are still spelt as they were written."""

import contextlib
import re
from collections.abc import Collection
from functools import lru_cache, partial
from typing import NamedTuple

from nsr import ParseError, shorten
from nsr.plugins.syllogism.language import lexicon, padding
from nsr.plugins.syllogism.language.clauses import (
    FORMS,
    Clause,
    check_words,
    clause_at,
    expanded,
    predicate_of,
    read_clause,
    subject_of,
)
from nsr.plugins.syllogism.language.lexicon import looks_plural
from nsr.plugins.syllogism.language.sentences import Sentence
from nsr.plugins.syllogism.language.words import (
    APPLIED,
    COMPACT,
    checked_term,
    is_quoted,
    lowered,
    unquoted,
)
from nsr.plugins.syllogism.logic.propositions import (
    QUANTIFIERS,
    Citation,
    Proposition,
    Rival,
    RivalKind,
    Use,
)

ENGLISH, NOTATION = STYLES = ("English", "notation")


class Reading(NamedTuple):
    claim: Proposition
    uses: tuple[Use, Use] = (Use.UNKNOWN, Use.UNKNOWN)
    rivals: tuple[Rival, ...] = ()

    def beside(self, *rivals: Rival) -> "Reading":
        return self._replace(rivals=(*self.rivals, *rivals))

    def against(self, kind: RivalKind, other: "Reading") -> "Reading":
        first, second = self._worded(), other._worded()
        if kind == "literal":
            second += ", word for word"
        return self.beside(Rival(kind, first, second, other.claim))

    def _worded(self) -> str:
        (form, subject, predicate), text = self.claim, self.claim.english
        if Use.SINGULAR in self.uses[0] or Use.ARTICLE in self.uses[1]:
            opening = {"A": "Every ", "E": "No "}.get(form, "Some ")
            if Use.BARE in self.uses[0]:
                opening, form = "", form.replace("E", "O")
            if Use.ARTICLE in self.uses[1]:
                predicate = f"{'an' if predicate[0] in 'aeiou' else 'a'} {predicate}"
            elif predicate.startswith("things that "):
                predicate = f"one of the {predicate}"
            text = f"{opening}{subject} is {'not ' * (form == 'O')}{predicate}"
        return f"'{shorten(text, 120)}'"


class _Quantifier(NamedTuple):
    form: str
    negated: str | None
    """The form if the verb is negated. None where English leaves that open."""
    plural: bool | None = None


_QUANTIFIERS = {
    phrase: quantifier
    for phrases, quantifier in {
        "all": _Quantifier("A", None, True),
        "every, each, each and every": _Quantifier("A", "E", False),
        "any, the only": _Quantifier("A", "E"),
        "only, none but, nothing but": _Quantifier("A", None, True),
        "no, none, not any, not one, not a single": _Quantifier("E", "A"),
        "some, certain, one or more, at least one, at least some": _Quantifier("I", "O"),
        "one, a certain, a, an": _Quantifier("I", "O", False),
        "not all": _Quantifier("O", "I", True),
        "not every, not each": _Quantifier("O", "I", False),
    }.items()
    for phrase in phrases.split(", ")
}


_CONVERSE = ("only", "none but", "nothing but")


_NO_SUBJECT = {"other", "another", "such"}


_DENIAL = re.compile(
    r"(?:it is|it's) (?:(?:also|certainly|simply|definitely) )?"
    r"(?:(?:not|never) (?:the case|true)|false|untrue) that "
)


_THERE = re.compile(r"there (?:is|are|exists?) ")


_PRONOUN = re.compile(r"(?:(every|some|no|any)(thing|one|body)|(no) (one)|(?:what|who)ever) ")


_CONDITIONAL = re.compile(
    r"(if (?:some|any)(thing|one|body) )(.+?) (?:, then|,|then) (?:it|they|he|she) (.+)"
)


_PEOPLE = Rival("people", "about everything", "about people only")


_PAST = Rival("past", "true at all times", "true of the past only")


def read_english(words: list[str], *, is_question: bool = False) -> Reading:
    """Read a sentence, or raise ``ValueError`` with the cause."""
    words = expanded(words)
    reading = _whole(words, is_question)
    stress, predicate = padding.denied_stress(words), reading.claim.predicate
    if not stress or stress in predicate:
        return reading
    stressed = reading.claim._replace(predicate=f"{stress} {predicate}")
    return reading.against("literal", Reading(stressed, (reading.uses[0], Use.UNKNOWN)))


def _whole(words: list[str], is_question: bool) -> Reading:
    if not (denial := _DENIAL.match(_opening(words))):
        reading = _unpadded(words)
        if is_question and lowered(words[0]) in ("any", "anything", "anyone", "anybody"):
            return reading.against("form", _unpadded(padding.after_denial(words)))
        return reading
    claim, uses, rivals = _unpadded(padding.after_denial(words[denial[0].count(" ") :]))
    if Use.BARE in uses[0] and Use.SINGULAR not in uses[0]:
        raise ValueError("the denial of a sentence with no quantifier is ambiguous")

    def denied(claim: Proposition) -> Proposition:
        if Use.BARE in uses[0]:
            return claim._replace(quantifier="E" if claim.quantifier == "A" else "A")
        return claim.contradictory

    reading = Reading(denied(claim), uses)
    for rival in rivals:
        other = rival.claim and Reading(denied(rival.claim), uses)
        reading = reading.against(rival.kind, other) if other else reading.beside(rival)
    return reading


def _unpadded(words: list[str]) -> Reading:
    words = padding.plain(words)
    literal = padding.without_single(words)
    loose = padding.loosely(literal)
    reading = _affirmed(loose)
    steps: dict[RivalKind, tuple[list[str], list[str]]]
    steps = {"literal": (literal, loose), "single": (words, literal)}
    for kind, (other, taken) in steps.items():
        if other != taken:
            with contextlib.suppress(ValueError):
                reading = reading.against(kind, _affirmed(other))
    return reading


def _opening(words: list[str]) -> str:
    return "".join(f"{lowered(word)} " for word in words[:8])


def _affirmed(words: list[str]) -> Reading:
    if there := _THERE.match(_opening(words)):
        return _existential(words[there[0].count(" ") :])
    words, of_people = _without_pronoun(words)
    phrase, rest = _quantifier(words)
    number = _QUANTIFIERS[phrase].plural if phrase else None
    if (clause := read_clause(rest, plural=number)) is None:
        check_words(rest, has_verb=False)
        raise ValueError(_without_verb(words, phrase))
    read = partial(_quantified, phrase) if phrase else _bare
    reading = read(clause)
    for other in clause.others:
        with contextlib.suppress(ValueError):
            reading = reading.against("terms", read(other))
    # "Anyone who is a doctor" names its class, and "anyone who is kind" does not.
    if of_people and not padding.unpadded(reading.claim.subject)[0].endswith((" a ", " an ")):
        reading = reading.beside(_PEOPLE)
    return reading.beside(_PAST) if clause.is_past else reading


def _quantifier(words: list[str]) -> tuple[str, list[str]]:
    lower = list(map(lowered, words[:5]))
    if lower[:3] in (["every", "one", "of"], ["each", "one", "of"], ["no", "one", "of"]):
        return lower[0], words[2:]
    for size in (3, 2, 1):
        phrase = " ".join(lower[:size])
        is_letter = phrase == "a" and lexicon.COPULAS.intersection(lower[1:2])
        if phrase in _QUANTIFIERS and not is_letter:
            return phrase, words[size:]
    return "", words


def _without_pronoun(words: list[str]) -> tuple[list[str], bool]:
    """Reword "Whatever is red" as "Every thing that is red", and say if it was about people."""
    opening = _opening(words)
    if opening.startswith("if ") and (
        parts := _CONDITIONAL.fullmatch(" ".join(map(lowered, words[:200])))
    ):
        condition, result = words[2 : 3 + parts[3].count(" ")], words[-1 - parts[4].count(" ") :]
        return ["every", "thing", "that", *condition, *result], parts[2] != "thing"
    if not (pronoun := _PRONOUN.match(opening)) or opening.startswith("no one of "):
        return words, False
    quantifier, rest = pronoun[1] or pronoun[3], words[pronoun[0].count(" ") :]
    people = pronoun[2] != "thing" and not opening.startswith("what")
    if quantifier is None:
        return ["every", "thing", "that", *rest], people
    if rest[1:] and lowered(rest[0]) in lexicon.RELATIVES:
        return [quantifier, "thing", "that", *rest[1:]], people
    if lexicon.COPULAS.intersection(rest[1:]) and rest[0] not in lexicon.COPULAS:
        if pronoun[3]:  # As in "No one horse is".
            return words, False
        return [quantifier, "thing", "that", "is", *rest], people
    raise ValueError(f"'{pronoun[0].strip()}' names no class; name one, as in {FORMS}")


def _existential(words: list[str]) -> Reading:
    """Read what comes after "There is"."""
    phrase, rest = _quantifier(_without_pronoun(words)[0])
    phrase = "some" if phrase in ("", *lexicon.ARTICLES) else phrase
    if _QUANTIFIERS[phrase].form not in "EI":
        raise ValueError(f"'there is {phrase}' is outside the syllogistic")
    _refuse_amounts(rest[:1])
    for at, word in enumerate(rest[:-1]):
        if at and word in lexicon.RELATIVES:
            clause = clause_at([*rest[:at], *rest[at + 1 :]], at)
            # Negations in two clauses always cancel.
            reading = _quantified(phrase, clause)._replace(rivals=())
            return reading.beside(_PAST) if clause.is_past else reading
    for at, word in enumerate(rest[:-1]):
        if at and word in lexicon.PREPOSITIONS - {"of"}:
            return _quantified(phrase, Clause(rest[:at], rest[at:], False, None, True))
    if len(rest) == 2:
        reading = _quantified(phrase, Clause(rest[1:], rest[:1], False, None, True))
        # A toy gun is no gun.
        whole = " ".join(reading.claim[:0:-1])
        first, second = f"'{shorten(reading.claim.english)}'", f"about the term '{shorten(whole)}'"
        return reading.beside(Rival("terms", first, second, Proposition("I", whole, whole)))
    raise ValueError("'there is' needs two terms, as in 'There is a cat that is black'")


def _quantified(phrase: str, clause: Clause) -> Reading:
    quantifier = _QUANTIFIERS[phrase]
    first = "".join(map(lowered, clause.subject[:1]))
    _check_number(phrase, clause, first)
    (subject, of_subject), (predicate, of_predicate) = subject_of(clause), predicate_of(clause)
    if phrase in _CONVERSE:
        if clause.negated or clause.plural is False or first in lexicon.ARTICLES:
            raise ValueError(f"'{phrase}' is read only in the form 'Only X are Y'")
        return Reading(Proposition("A", predicate, subject), (of_predicate, of_subject))
    form = quantifier.negated if clause.negated else quantifier.form
    if form is None:
        subject, predicate = shorten(subject), shorten(predicate)
        readings = f"'No {subject} are {predicate}' or 'Not all {subject} are {predicate}'"
        if first in lexicon.RELATIVES:
            rest = f"thing {subject} is {predicate}"
            readings = f"'No {rest}' or 'Not every {rest}'"
        raise ValueError(f"'{phrase} ... not' is ambiguous; write {readings}")
    if phrase == "all" and Use.SINGULAR in of_subject:
        of_subject |= Use.COMMON
    other = None
    if clause.negated and quantifier.form in "EO":
        # In many languages, and in sets translated from them, two negations make one.
        other = quantifier.form
    elif phrase in lexicon.ARTICLES:
        other = "E" if clause.negated else "A"
    uses = (of_subject, of_predicate)
    reading = Reading(Proposition(form, subject, predicate), uses)
    if other is None:
        return reading
    return reading.against("form", Reading(Proposition(other, subject, predicate), uses))


def _check_number(phrase: str, clause: Clause, first: str) -> None:
    if phrase in _CONVERSE or phrase in ("a", "an", "any", "one", "not one", "at least one"):
        _refuse_amounts(clause.subject[:1])
        if clause.plural and phrase in ("a", "an", "one") and first != "of":
            raise ValueError(f"'{phrase}' does not go with a plural verb; a sentence is {FORMS}")
    elif [*map(lowered, clause.subject[1:2])] == ["than"]:
        _refuse_amounts(clause.subject[:1])


def _bare(clause: Clause) -> Reading:
    """Read "Dogs are mammals" and "Max is not sour". Both speak of the whole of their subject."""
    lower = list(map(lowered, clause.subject))
    form = "E" if clause.negated else "A"
    if clause.plural is not False:
        _refuse_amounts(clause.subject)
    elif clause.subject[1:] and not clause.subject[-1].istitle():
        _refuse_amounts(clause.subject[:-1])
    if not lower or lower[0] in lexicon.PREPOSITIONS | lexicon.ADVERBS | _NO_SUBJECT:
        raise ValueError(f"a sentence must begin with its quantifier or subject: {FORMS}")
    if lower[0] in lexicon.MEASURES and lower[1:2] == ["of"]:
        raise ValueError(f"'{lower[0]} of' names no class or individual; write {FORMS}")
    if lower[0] in lexicon.PRONOUNS and (not lower[1:] or not lower[0].startswith("th")):
        raise ValueError(f"'{clause.subject[0]}' names no class or individual")
    if hedges := lexicon.ADVERBS.intersection(map(lowered, clause.subject + clause.predicate)):
        raise ValueError(f"'{min(hedges)}' is outside the syllogistic")
    if clause.plural and clause.predicate[1:] and lowered(clause.predicate[0]) == "all":
        form, clause = (
            "O" if clause.negated else "A",
            clause._replace(predicate=clause.predicate[1:]),
        )
    (subject, of_subject), (predicate, of_predicate) = subject_of(clause), predicate_of(clause)
    if clause.plural and not clause.has_copula and not _has_plural(clause.subject):
        raise ValueError(_without_verb(clause.subject + clause.predicate, ""))
    of_subject = of_subject | Use.COMMON if lower[0] == "the" else of_subject & ~Use.CAPITAL
    uses = (of_subject | Use.BARE, of_predicate)
    return Reading(Proposition(form, subject, predicate), uses, _definite(clause, subject))


def _definite(clause: Clause, term: str) -> tuple[Rival, ...]:
    """Both "the dog" and "Ann's dog" can be one dog, or stand for them all."""
    lower, name = list(map(lowered, clause.subject)), shorten(term)
    is_owned = clause.plural is False and any(word.endswith(("'s", "s'")) for word in lower[:-1])
    if not (lower[1:] and (lower[0] == "the" or is_owned)):
        return ()
    whole, part = ("all", "certain") if clause.plural else ("every", "one")
    return (Rival("definite", f"about {whole} {name}", f"about {part} {name}"),)


def _has_plural(subject: list[str]) -> bool:
    """With a plain verb, only a plural or a name in quotes tells a sentence from a heading."""
    return any(
        looks_plural(word) or word in lexicon.UNCHANGED_PLURALS or is_quoted(word)
        for word in map(lowered, subject)
    )


def _refuse_amounts(words: list[str]) -> None:
    for at, word in enumerate(words):
        is_number = at == 0 and re.fullmatch(r"[\d./]+%?", word)
        if is_number or lexicon.AMOUNTS.issuperset(lowered(word).split("-")):
            raise ValueError(
                f"'{shorten(word, 40)}' is outside the syllogistic, which cannot count; "
                "if it is part of a name, quote the name"
            )


def _without_verb(words: list[str], phrase: str) -> str:
    if phrase and words[2:]:
        return "no verb was found; use 'is' or 'are', or put the subject in quotation marks"
    if len(words) == 1 and not phrase and words[0][0] in "AEIOaeio":
        hint = (
            "a capital A, E, I or O and two terms, each one lower-case letter with optional digits"
        )
        return f"this is not a sentence, and the compact form is {hint}, as in Aab or Ex1x2"
    return f"this is not a whole sentence; write {FORMS}, or Aab or A(cats, animals)"


class Statement(NamedTuple):
    written: Proposition
    citation: Citation

    @property
    def could_be_heading(self) -> bool:
        """It has no quantifier and no "is" or "are", as with "Dogs bark" and "Pets list"."""
        subject, predicate = self.citation.uses
        return Use.BARE in subject and not predicate and self.written[2].startswith("things that ")


def read_sentence(
    text: str, sentence: Sentence, styles: Collection[str], source: str | None = None
) -> Statement:
    try:
        (written, uses, rivals), style = _read(
            tuple(sentence.words), text.startswith("?", sentence.end)
        )
        if style not in styles:
            raise ValueError(f"this parser does not read {style}; the parser 'mixed' does")
    except ValueError as error:
        raise ParseError(str(error), text, sentence.start) from None
    own = text[sentence.start : sentence.end]
    return Statement(written, Citation(own, source, written[1:], uses, rivals))


@lru_cache(maxsize=4096)  # Generated problems repeat their premises.
def _read(words: tuple[str, ...], is_question: bool) -> tuple[Reading, str]:
    if not words:
        raise ValueError("a hypothesis is missing at the end")
    if len(words) == 1 and (parts := COMPACT.fullmatch(words[0]) or APPLIED.fullmatch(words[0])):
        terms = [checked_term(unquoted(term.strip())) for term in parts.group(2, 3)]
        first, second = (Use.CAPITAL if term[0].isupper() else Use.UNKNOWN for term in terms)
        return Reading(Proposition(parts[1].upper(), *terms), (first, second)), NOTATION
    if words[1:2] == ("(",) and words[0].upper() in QUANTIFIERS:
        raise ValueError(
            'this notation takes two terms, as in A(cats, animals) or A("1,4-dioxane", ethers)'
        )
    return read_english(list(words), is_question=is_question), ENGLISH
