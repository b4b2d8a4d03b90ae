"""Turning statements into a base."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import nsr
from nsr.plugins.syllogism.language.grammar import Statement
from nsr.plugins.syllogism.language.individuals import Names
from nsr.plugins.syllogism.language.readings import check_verdict
from nsr.plugins.syllogism.language.shapes import spelling_in
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Use
from nsr.plugins.syllogism.logic.query import Query


class Background:
    """The knowledge base that a run's problems share. It may be empty."""

    def __init__(
        self,
        statements: Sequence[Statement] = (),
        terms: Terms | None = None,
        names: Names | None = None,
    ) -> None:
        """``terms`` must be those of the statements."""
        self.terms = terms or Terms(statements)
        self.names = names or Names()
        self.merged = tuple(self.terms.merged)
        self.base = Base(
            self.terms.propositions,
            list(map(self.terms.citation, statements)),
            self.terms.definitions,
        )
        self.omissions: Callable[[], nsr.Inspection] | None = None
        """Reports what was left out of an ontology."""
        # Problems that repeat their own premises share one base.
        self.extended = lru_cache(maxsize=4)(self._extend)

    def _extend(
        self, statements: tuple[Statement, ...], capitals: tuple[str, ...] = ()
    ) -> tuple[Terms, Base]:
        if not statements:
            return self.terms, self.base
        terms = Terms(statements, self.terms, capitals=capitals)
        citations = list(map(terms.citation, statements))
        return terms, self.base.extended(terms.propositions, citations, terms.definitions)

    def query(self, statements: Sequence[Statement]) -> Query:
        """Pose the last statement, with the others as further premises.

        Unless guessing is allowed, raise ``AmbiguityError`` if the verdict would rest on a guess.
        """
        *premises, (written, citation) = statements
        capitals = tuple(
            word
            for word, use in zip(written[1:], citation.uses, strict=True)
            if Use.CAPITAL in spelling_in(citation.text, word, use).use
            and any(each.written.subject == word for each in premises)
        )
        known, base = self.extended(tuple(premises), capitals)
        own = Terms(statements[-1:], known)
        if own.definitions:
            base = base.extended([], [], own.definitions)
        merged = (*(() if known is self.terms else known.merged), *own.merged)
        query = Query(
            base,
            own.propositions[0],
            len(self.base),
            self.merged + merged,
            written,
            own.citation(statements[-1]),
            own.apart,
            own.guess,
        )
        if not own.guess:
            check_verdict(query, own)
        return query
