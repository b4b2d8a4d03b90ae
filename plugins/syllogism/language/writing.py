"""Writing propositions as English."""

from collections.abc import Iterable
from functools import lru_cache

import nsr
from nsr.plugins.syllogism.language.grammar import ENGLISH, read_sentence
from nsr.plugins.syllogism.language.individuals import names_individual
from nsr.plugins.syllogism.language.lexicon import looks_plural, singulars
from nsr.plugins.syllogism.language.sentences import split_sentences
from nsr.plugins.syllogism.language.shapes import key_of
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, Use, quoted
from nsr.plugins.syllogism.logic.query import Query


def in_english(claim: Proposition) -> str:
    """Write a sentence that reads back as this proposition, with quotation marks where needed."""
    terms = (term if _reads_back(term) else quoted(term) for term in claim[1:])
    return Proposition(claim.quantifier, *terms).english


@lru_cache(maxsize=4096)
def _reads_back(term: str) -> bool:
    claim = Proposition("I", term, term)
    try:
        read = [read_sentence(claim.english, s, (ENGLISH,)) for s in split_sentences(claim.english)]
    except nsr.ParseError:
        return False
    return [each.written for each in read] == [claim]


def as_posed(claim: Proposition, citation: Citation | None) -> str:
    """Write a sentence for a prompt. One about an individual stays as its author wrote it."""
    if citation and Use.SINGULAR in citation.uses[0] and names_individual(citation.uses):
        return citation.text
    return claim.english


def sentences_of(query: Query, positions: Iterable[int]) -> list[tuple[Proposition, Citation]]:
    """Give these premises and then the hypothesis, each with how it was written."""
    hypothesis = [(query.hypothesis, query.citation)] if query.citation else []
    return [*cited_premises(query.base, positions), *hypothesis]


def cited_premises(base: Base, positions: Iterable[int]) -> list[tuple[Proposition, Citation]]:
    return [(base.premise(n), base.citation(n)) for n in positions]


class Wording:
    """Words a derived proposition with the forms that its terms have in some sentences."""

    def __init__(self, sentences: Iterable[tuple[Proposition, Citation]]) -> None:
        self._individuals: set[str] = set()
        self._adjectives: set[str] = set()
        self._plurals: dict[str, str] = {}
        self._singulars: dict[str, str] = {}
        """What a term is after "is"."""
        for claim, citation in sentences:
            if Use.SINGULAR in citation.uses[0] and names_individual(citation.uses):
                self._individuals.add(claim.subject)
            for term, word, use in zip(claim[1:], citation.spellings, citation.uses, strict=False):
                if word != term and key_of(term) in singulars(key_of(word)):
                    self._plurals[term] = word
                if use & ~Use.CAPITAL == Use.BARE and not any(map(looks_plural, term.split())):
                    self._adjectives.add(term)
                if Use.ARTICLE in use or use & (Use.SINGULAR | Use.BARE) == Use.SINGULAR:
                    self._singulars[term] = f"{'an' if word[0] in 'aeiouAEIOU' else 'a'} {word}"

    def __call__(self, claim: Proposition) -> str:
        quantifier, subject, predicate = claim
        if predicate in self._individuals and quantifier in "EI":
            subject, predicate = predicate, subject
        if subject not in self._individuals:
            terms = [self._plurals.get(term, term) for term in claim[1:]]
            if terms[0] in self._adjectives and len(subject) > 2 and " " not in subject:
                terms[0] += " things"
            return str(Proposition(quantifier, *terms))
        if predicate in self._singulars:
            predicate = self._singulars[predicate]
        elif predicate not in self._individuals and any(map(looks_plural, predicate.split())):
            predicate = f"one of the {predicate}"
        return f"{subject} is {'not ' * (quantifier in 'EO')}{predicate}"
