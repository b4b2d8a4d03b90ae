"""From the words on either side of a verb to a term."""

from nsr import shorten
from nsr.plugins.syllogism.language import lexicon
from nsr.plugins.syllogism.language.clauses import Clause
from nsr.plugins.syllogism.language.words import checked_term, is_plain, lowered, unquoted
from nsr.plugins.syllogism.logic.citations import Use

FORMS = "'All X are Y', 'No X are Y', 'Some X are Y' or 'Some X are not Y'"
_QUOTE = "if it is part of a name, put the name in quotation marks"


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
