"""A knowledge base: premises in order, with where each came from."""

import itertools
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import nsr
from nsr.plugins.syllogism.logic.inference import BY_DEFINITION, Inference, Walks
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, cited

# Up to this many premises are checked one by one against a shared base, a search for each.
_FEW = 16
_MOST_REFUTED = 100


class Base:
    """Positions count from 1. What is derived from the premises is worked out once, on demand.

    ``definitions`` are the E propositions that keep each "non-B" apart from its "B". They have no
    position. The premises of ``shared`` come first, and are not copied.
    """

    def __init__(
        self,
        premises: Iterable[Proposition],
        citations: Sequence[Citation] = (),
        definitions: Sequence[Proposition] = (),
        shared: "Base | None" = None,
    ) -> None:
        self._own, self._citations = tuple(premises), citations
        self._own_definitions, self.shared = tuple(definitions), shared
        self._offset = len(shared) if shared else 0

    def extended(
        self,
        premises: Sequence[Proposition],
        citations: Sequence[Citation],
        definitions: Sequence[Proposition],
    ) -> "Base":
        """Add premises. A base that shares nothing yet becomes the shared part of the new one."""
        if self and not self.shared:
            return Base(premises, citations, definitions, self)
        return Base(
            [*self._own, *premises],
            [*self._citations, *citations],
            [*self._own_definitions, *definitions],
            self.shared,
        )

    def __len__(self) -> int:
        return self._offset + len(self._own)

    @property
    def premises(self) -> tuple[Proposition, ...]:
        return self.shared.premises + self._own if self.shared else self._own

    @property
    def definitions(self) -> tuple[Proposition, ...]:
        return (self.shared.definitions if self.shared else ()) + self._own_definitions

    def premise(self, position: int) -> Proposition:
        if self.shared and position <= self._offset:
            return self.shared.premise(position)
        return self._own[position - self._offset - 1]

    def citation(self, position: int) -> Citation:
        if self.shared and position <= self._offset:
            return self.shared.citation(position)
        if self._citations:
            return self._citations[position - self._offset - 1]
        return Citation(str(self.premise(position)))

    def cite(self, position: int) -> str:
        return cited(position, *self.citation(position)[:2])

    @cached_property
    def terms(self) -> Mapping[str, int]:
        """In order of appearance, with the number of premises in which each stands."""
        own = dict(Counter(term for premise in self._own for term in dict.fromkeys(premise[1:])))
        if not self.shared:
            return own
        earlier = self.shared.terms
        totals = {term: count + earlier.get(term, 0) for term, count in own.items()}
        return ChainMap(totals, earlier)  # type: ignore[arg-type]

    @cached_property
    def term_count(self) -> int:
        if not self.shared:
            return len(self.terms)
        own = {term for premise in self._own for term in premise[1:]}
        return self.shared.term_count + sum(term not in self.shared.terms for term in own)

    @cached_property
    def walks(self) -> Walks:
        return Walks(self._numbered(), self.shared.walks if self.shared else None)

    def _numbered(self) -> Iterator[tuple[int, Proposition]]:
        yield from ((BY_DEFINITION, each) for each in self._own_definitions)
        yield from enumerate(self._own, self._offset + 1)

    @cached_property
    def contradicted(self) -> list[tuple[int, Proposition]]:
        """The definitions and the E and O premises that the others contradict, with positions."""
        if self._extends_consistently():
            return []
        claims, skipped = self.definitions + self.premises, len(self.definitions)
        if not any(each.quantifier in "EO" for each in claims):
            return []
        from nsr.plugins.syllogism.logic.consistency import contradicted  # It needs networkx.

        return [(max(n - skipped, BY_DEFINITION), claims[n - 1]) for n in contradicted(claims)]

    def _extends_consistently(self) -> bool:
        """The prover is complete, so a premise can be added unless its contradictory follows."""
        shared = self.shared
        if not shared or shared.clash or len(self._own + self._own_definitions) > _FEW:
            return False
        own = list(self._numbered())
        return not any(
            Walks(own[:index], shared.walks).prove(claim.contradictory)
            for index, (_, claim) in enumerate(own)
        )

    def refutations(self) -> Iterator[tuple[int, Proposition, Inference]]:
        """Give each of the first contradicted claims, with the inference of its contradictory."""
        for position, claim in itertools.islice(self.contradicted, _MOST_REFUTED):
            if inference := self.walks.prove(claim.contradictory):
                yield position, claim, inference

    @cached_property
    def refutation(self) -> tuple[int, Proposition, Inference] | None:
        """The one that gives ``clash``."""
        # A definition is free, so premises that break one could hide within any longer clash.
        broken = itertools.takewhile(lambda each: each[0] == BY_DEFINITION, self.refutations())
        shortest = min(broken, key=lambda each: len(each[2].premises), default=None)
        return shortest or next(self.refutations(), None)

    @cached_property
    def clash(self) -> tuple[int, ...]:
        """A minimal set of premises that cannot all be true, or nothing."""
        return clash_of(self.refutation) if self.refutation else ()

    @property
    def clash_text(self) -> str:
        return nsr.shorten("; ".join(map(self.cite, self.clash)), 400)

    def prove_from(self, positions: Iterable[int], hypothesis: Proposition) -> Inference | None:
        chosen = [(n, self.premise(n)) for n in positions]
        free = [(BY_DEFINITION, each) for each in self.definitions]
        return Walks(free + chosen).prove(hypothesis)


def clash_of(refutation: tuple[int, Proposition, Inference]) -> tuple[int, ...]:
    position, _, inference = refutation
    return tuple(sorted({position, *inference.premises} - {BY_DEFINITION}))
