"""Named individuals.

An individual is a term with exactly one member. While it is only the subject of A and E
propositions, treating it as any other term changes no verdict: in a model, all its members but one
can be taken out of it. So "Some man is Socrates" is turned round, and identity is refused.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nsr import shorten
from nsr.plugins.syllogism.language.classes import TermError
from nsr.plugins.syllogism.language.grammar import Statement
from nsr.plugins.syllogism.logic.propositions import Proposition, Use


@dataclass(frozen=True)
class Names:
    """The spellings that a knowledge base has used in each way."""

    individuals: frozenset[str] = frozenset()
    classes: frozenset[str] = frozenset()
    unsettled: frozenset[str] = frozenset()
    """Taken for classes, as "German" is, where an individual would have been read differently."""


def with_individuals(
    statements: Sequence[Statement], earlier: Names
) -> tuple[list[Statement], Names]:
    """Put each individual first in its proposition, or raise ``TermError``."""
    classes = frozenset(word for each in statements for word in _classes(each))
    subjects = {each.written.subject for each in statements if names_individual(each.citation.uses)}
    own = frozenset(word for word in subjects - classes if word not in earlier.classes)
    for word in sorted(own & earlier.unsettled):
        raise TermError(
            word,
            f"the knowledge base has '{shorten(word)}' as a class; if it is an individual, "
            "make it the subject of its sentences there",
        )
    result, unsettled = [], set()
    for statement in statements:
        quantifier, subject, predicate = statement.written
        if quantifier != "E" and subject != predicate and _may_be_name(statement.citation.uses[1]):
            if predicate in own or predicate in earlier.individuals:
                statement = _turned_round(statement)
            else:
                unsettled.add(predicate)
        result.append(statement)
    return result, Names(own, classes, frozenset(unsettled))


def names_individual(uses: tuple[Use, Use]) -> bool:
    return Use.BARE in uses[0] and Use.PLURAL not in uses[0]


def _may_be_name(use: Use) -> bool:
    return Use.BARE | Use.CAPITAL in use


def _classes(statement: Statement) -> Iterator[str]:
    (_, subject, predicate), uses = statement.written, statement.citation.uses
    if subject[0].isupper() and (len(subject) == 1 or not names_individual(uses)):
        yield subject
    if predicate[0].isupper() and not _may_be_name(uses[1]):
        yield predicate


def _turned_round(statement: Statement) -> Statement:
    (quantifier, subject, name), citation = statement
    if quantifier != "I":
        raise TermError(
            name,
            f"'{shorten(citation.text)}' says who is or is not the individual {shorten(name)}, "
            "and identity is outside the syllogistic",
        )
    uses = (Use.BARE | Use.SINGULAR, citation.uses[0])
    return Statement(Proposition("A", name, subject), citation._replace(uses=uses))
