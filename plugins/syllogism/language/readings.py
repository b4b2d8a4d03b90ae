"""Refusing a problem whose verdict depends on how a sentence is read.

Each rival reading belongs to a choice, which sentences share where one author would mean the same
by them. Only choices that a proof touches are tried, so the others cost nothing.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import nsr
from nsr.plugins.syllogism.language.individuals import names_individual
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.language.writing import cited_premises, sentences_of
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, Rival, Use
from nsr.plugins.syllogism.logic.query import Query, Relation, decide

_MOST_TRIED = 500
_SPECIFIC = re.compile(r"(?:one|a certain) ", re.I)
_VERDICTS = {
    "entailment": "the hypothesis follows",
    "contradiction": "its contradictory follows",
    "neutral": "the hypothesis is left open",
    "inconsistent": "the premises cannot all be true",
}
_REMEDY = "reword it, or take the first reading with -o syllogism.guess=true"

_Choice = tuple[str, object]
_Taken = Mapping[_Choice, bool]
"""For the choices that are settled, whether the rival reading is taken."""


class AmbiguityError(nsr.NsrError):
    def __init__(self, citation: Citation, readings: str) -> None:
        source = f" ({citation.source})" if citation.source else ""
        super().__init__(f"'{nsr.shorten(citation.text)}'{source} {readings}; {_REMEDY}")
        self.citation = citation


class _Sentence(NamedTuple):
    claim: Proposition
    citation: Citation
    rivals: dict[_Choice, Rival]


def check_premises(base: Base, positions: Iterable[int]) -> None:
    """Raise ``AmbiguityError`` if one of these premises has two readings."""
    for _, citation in cited_premises(base, positions):
        if citation.assumption:
            rival = citation.rivals[-1]
            raise AmbiguityError(citation, f"can be read as {rival.first} or as {rival.second}")


def check_verdict(query: Query, terms: Terms) -> None:
    """Raise ``AmbiguityError`` if another reading, which could be true, gives another verdict."""
    assert query.citation
    parts = filter(None, (query.base.shared, query.base))
    if query.citation.rivals or any(map(two_ways, parts)):
        relation, positions = decide(query)
        if relation == "neutral" or any(_varies(c) for _, c in sentences_of(query, positions)):
            _Search(query, terms).run()
    if (citation := same_individual(query)) and decide(query)[0] == "neutral":
        same = f"about the one in '{nsr.shorten(citation.text)}'"
        raise _differing(query.citation, "about any one", "neutral", same, "contradiction")


def same_individual(query: Query) -> Citation | None:
    """Find a premise that refutes the hypothesis if "a certain cat" is the same cat in both."""
    quantifier, subject, predicate = query.hypothesis
    if quantifier in "IO" and query.citation and _SPECIFIC.match(query.citation.text):
        denial = Proposition("O" if quantifier == "I" else "I", subject, predicate)
        inference = query.base.walks.prove(denial)
        for claim, citation in cited_premises(query.base, inference.premises if inference else ()):
            if claim.subject == subject and _SPECIFIC.match(citation.text):
                return citation
    return None


@lru_cache(maxsize=4)
def two_ways(base: Base) -> list[int]:
    """List the premises with rival readings, among those that a base does not share."""
    own = range(len(base.shared or ()) + 1, len(base) + 1)
    return [position for position in own if base.citation(position).rivals]


def _differing(citation: Citation, first: str, one: str, second: str, other: str) -> AmbiguityError:
    return AmbiguityError(
        citation,
        f"has two readings: as {first}, {_VERDICTS[one]}; as {second}, {_VERDICTS[other]}",
    )


def _varies(citation: Citation) -> bool:
    """The "the king" of "Tom is the king" goes with that of "The king is bald"."""
    return bool(citation.rivals) or "".join(citation.spellings[1:]).lower().startswith("the ")


@lru_cache(maxsize=2)
def _divided(base: Base) -> tuple[Base, list[int]]:
    """Give the premises that are the same in every reading, and the positions of the others."""
    varying = [n for n in range(1, len(base) + 1) if _varies(base.citation(n))]
    skipped = set(varying)
    fixed = (claim for n, claim in enumerate(base.premises, 1) if n not in skipped)
    return Base(fixed, (), base.definitions), varying


class _Search:
    def __init__(self, query: Query, terms: Terms) -> None:
        assert query.citation
        self._query, self._terms = query, Terms((), terms)
        base = query.base
        shared = base.shared or base
        self._fixed, varying = _divided(shared)
        self._definitions = base.definitions[len(shared.definitions) if self._fixed else 0 :]
        positions = [*varying, *range(len(shared) + 1, len(base) + 1)]
        self._premises = {
            n: self._sentence(n, base.premise(n), base.citation(n)) for n in positions
        }
        self._hypothesis = self._sentence(0, query.hypothesis, query.citation)
        sentences = (self._hypothesis, *self._premises.values())
        self._source = {choice: each for each in sentences for choice in each.rivals}

    def _sentence(self, position: int, claim: Proposition, citation: Citation) -> _Sentence:
        rivals: dict[_Choice, Rival] = {}
        for number, rival in enumerate(citation.rivals):
            if rival.claim:
                resolved = map(self._terms.term, rival.claim[1:])
                rival = rival._replace(claim=Proposition(rival.claim[0], *resolved))
            if rival.kind == "single" and not (rival.claim and self._is_used(rival.claim.subject)):
                continue
            scopes = {"form": position, "terms": (position, number), "definite": claim.subject}
            rivals[rival.kind, scopes.get(rival.kind)] = rival
        return _Sentence(claim, citation, rivals)

    def _is_used(self, term: str) -> bool:
        return term in self._query.base.terms or term in self._query.hypothesis[1:]

    def run(self) -> None:
        verdict, positions = decide(self._query)
        used = [self._premises[n] for n in positions if n in self._premises]
        pending: list[_Taken] = [{}]
        for tried, taken in enumerate(pending):
            relation = verdict
            if any(taken.values()):
                relation, used = self._decide(taken)
            if relation not in (verdict, "inconsistent"):
                choice = [each for each in taken if taken[each]][-1]
                _, citation, rivals = self._source[choice]
                rival = rivals[choice]
                raise _differing(citation, rival.first, verdict, rival.second, relation)
            asked = [*self._choices(self._hypothesis, taken)]
            if relation != "neutral":
                # The proof stands for as long as its sentences keep their readings.
                asked += (choice for each in used for choice in self._choices(each, taken))
                asked = list(dict.fromkeys(asked))
                pending += (
                    {**taken, **dict.fromkeys(asked[:at], False), choice: True}
                    for at, choice in enumerate(asked[:_MOST_TRIED])
                )
            elif asked := asked or self._could_decide(taken):
                pending += ({**taken, asked[0]: value} for value in (True, False))
            if tried == _MOST_TRIED:
                citation = self._source[next(iter(taken))].citation
                limit = f"they can be read in more than the limit of {_MOST_TRIED} ways"
                raise AmbiguityError(citation, f"is one of so many unclear sentences that {limit}")

    def _decide(self, taken: _Taken) -> tuple[Relation, list[_Sentence]]:
        base, owners = self._base((each, taken) for each in self._premises.values())
        hypothesis, *implied = self._read(self._hypothesis, taken)
        relation, positions = decide(Query(base.extended(implied, (), ()), hypothesis))
        return relation, [owners[n] for n in positions if n in owners]

    def _could_decide(self, taken: _Taken) -> list[_Choice]:
        """If all the open readings together prove nothing, no choice among them does."""
        base, owners = self._base(
            (each, {**taken, **dict(zip(choices, values, strict=True))} if choices else taken)
            for each in self._premises.values()
            for choices in [self._choices(each, taken)]
            for values in itertools.product((False, True), repeat=len(choices))
        )
        hypothesis, *implied = self._read(self._hypothesis, taken)
        walks = base.extended(implied, (), ()).walks
        proof = walks.prove(hypothesis) or walks.prove(hypothesis.contradictory)
        used = (owners[n] for n in (proof.premises if proof else ()) if n in owners)
        return [choice for each in used for choice in self._choices(each, taken)]

    def _base(
        self, readings: Iterable[tuple[_Sentence, _Taken]]
    ) -> tuple[Base, dict[int, _Sentence]]:
        pairs = [(claim, each) for each, taken in readings for claim in self._read(each, taken)]
        owners = dict(enumerate((each for _, each in pairs), len(self._fixed) + 1))
        return Base([claim for claim, _ in pairs], (), self._definitions, self._fixed), owners

    def _choices(self, sentence: _Sentence, taken: _Taken) -> Sequence[_Choice]:
        """List the choices of a sentence that are still open."""
        choices = dict.fromkeys([*sentence.rivals, *self._definite_predicate(sentence)])
        return [choice for choice in choices if choice not in taken]

    def _definite_predicate(self, sentence: _Sentence) -> Iterator[_Choice]:
        choice = ("definite", sentence.claim.predicate)
        if choice in self._source and sentence.citation.spellings[1].lower().startswith("the "):
            yield choice

    def _read(self, sentence: _Sentence, taken: _Taken) -> list[Proposition]:
        """Give a sentence's proposition, and then what its terms imply.

        No spelling has a line break, so one marks each term that exists only in a rival reading.
        """
        rivals = {c[0]: rival for c, rival in sentence.rivals.items() if taken.get(c)}
        claims = [each.claim for kind, each in rivals.items() if each.claim and kind != "form"]
        quantifier, subject, predicate = (claims or [sentence.claim])[0]
        if "form" in rivals and (claim := rivals["form"].claim):
            quantifier = claim.quantifier
        uses, implied = sentence.citation.uses, []

        def narrowed(term: str, kind: str) -> str:
            implied.append(Proposition("A", f"{term}\n{kind}", term))
            return f"{term}\n{kind}"

        if "definite" in rivals:
            subject = narrowed(subject, "definite")
        if any(map(taken.get, self._definite_predicate(sentence))):
            predicate = narrowed(predicate, "definite")
        if "people" in rivals:
            subject = narrowed(subject, "people")
            if quantifier in "AI" and sentence is not self._hypothesis:
                predicate = narrowed(predicate, "people")
        if "past" in rivals:
            is_named = Use.SINGULAR in uses[0] and names_individual(uses)
            subject, predicate = subject if is_named else f"{subject}\npast", f"{predicate}\npast"
        return [Proposition(quantifier, subject, predicate), *implied]
