"""The problems and answers of the syllogism task."""

import operator
from dataclasses import dataclass, field
from typing import Literal

from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition

Relation = Literal["entailment", "contradiction", "neutral", "inconsistent"]


@dataclass(frozen=True)
class Query:
    """Does the hypothesis follow, and from which premises?

    Attributes:
        base: Internal. Queries that share it share its searches.
        hypothesis: What is to be proved.
        background: How many of the premises come from the knowledge base file. They are first.
        merged: Each spelling that was taken to mean another term, with that term.
        written: The hypothesis with its terms as they were spelt.
        citation: Internal. The hypothesis's sentence, if it was read from text.
        apart: Internal. The pairs of terms that may be spellings of one.
        guessed: Internal. Whether the text was read under ``syllogism.guess``.

    Examples:
        >>> query = nsr.compose("syllogism").parser.parse("Aab, Abc |- Aac")
        >>> len(query.premises), str(query.hypothesis)
        (2, 'Aac')
    """

    base: Base
    hypothesis: Proposition
    background: int = 0
    merged: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    written: Proposition | None = field(default=None, compare=False)
    citation: Citation | None = field(default=None, compare=False, repr=False)
    apart: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    guessed: bool = field(default=False, compare=False, repr=False)

    @property
    def premises(self) -> tuple[Proposition, ...]:
        """All the premises in order. An answer's position 1 is the first."""
        return self.base.premises

    def __str__(self) -> str:
        own = ", ".join(map(str, self.premises[self.background :]))
        return f"{own} |- {self.hypothesis}" if own else str(self.hypothesis)


@dataclass(frozen=True)
class Selection:
    """Whether a hypothesis follows and, if so, the positions of its premises, from 1.

    Attributes:
        follows: The verdict.
        premises: The positions of the premises that prove it, in ascending order.
        relation: How the premises bear on the hypothesis, if the solver says.

    Examples:
        >>> Selection(True, (4, 2, 4)).premises
        (2, 4)
    """

    follows: bool
    premises: tuple[int, ...] = ()
    relation: Relation | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "follows", bool(self.follows))
        object.__setattr__(self, "premises", tuple(sorted(set(map(operator.index, self.premises)))))


def decide(query: Query) -> tuple[Relation, tuple[int, ...]]:
    """Give the relation, and the premises of the proof or clash that shows it."""
    base = query.base
    if base.clash:
        return "inconsistent", base.clash
    if inference := base.walks.prove(query.hypothesis):
        return "entailment", inference.premises
    if inference := base.walks.prove(query.hypothesis.contradictory):
        return "contradiction", inference.premises
    return "neutral", ()
