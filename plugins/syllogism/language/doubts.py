"""What a verdict owes to the way its sentences were read. Each doubt becomes a mark."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from nsr import shorten
from nsr.plugins.syllogism.language.readings import same_individual, two_ways
from nsr.plugins.syllogism.language.shapes import Spelling, are_one, spelling_in
from nsr.plugins.syllogism.language.writing import sentences_of
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.complements import decided_by_complements
from nsr.plugins.syllogism.logic.inference import ABOVE, APART, BELOW
from nsr.plugins.syllogism.logic.propositions import COMPACT_TERM, Citation, Proposition, Use
from nsr.plugins.syllogism.logic.query import Query, decide

ASSUMED_READING = "assumed-reading"
DOUBTFUL_MERGE = "doubtful-merge"
KEPT_APART = "kept-apart"
LONE_TERM = "lone-term"
NEEDS_COMPLEMENTS = "needs-complements"

_MOST_NAMED = 6
_MOST_SPELLINGS = 20


class Doubt(NamedTuple):
    mark: str
    terms: list[str]
    text: str


def doubts(query: Query) -> list[Doubt]:
    if query.citation is None:  # It was generated, not read.
        return []
    base, (relation, positions) = query.base, decide(query)
    if relation != "neutral":
        if not query.guessed:
            return []
        sentences = sentences_of(query, positions)
        if relation == "inconsistent":
            sentences.pop()
        return [*_assumed(sentences), *_merges(sentences)]
    found = list(_guesses(query) if query.guessed else _kept_apart(query))
    if query.guessed or not found:
        found += _lone_terms(query)
    if decided_by_complements(base, query.hypothesis):
        terms = [each.subject for each in base.definitions[:_MOST_NAMED]]
        text = f"it would be settled if {_listed(terms)} held all that is outside the opposite"
        found.append(Doubt(NEEDS_COMPLEMENTS, terms, text))
    return found


def _assumed(sentences: list[tuple[Proposition, Citation]]) -> Iterator[Doubt]:
    for claim, citation in sentences:
        if citation.assumption:
            text = f"'{shorten(citation.text)}' is {citation.assumption}"
            yield Doubt(ASSUMED_READING, [*claim[1:]], text)


def _guesses(query: Query) -> Iterator[Doubt]:
    """Another reading of any sentence might have given a proof."""
    base = query.base
    positions = (n for part in _parts(base) for n in two_ways(part) if base.citation(n).assumption)
    yield from _assumed(sentences_of(query, itertools.islice(positions, _MOST_NAMED)))
    if citation := same_individual(query):
        text = f"the hypothesis need not be about the one in '{shorten(citation.text)}'"
        yield Doubt(ASSUMED_READING, [query.hypothesis.subject], text)


def _kept_apart(query: Query) -> Iterator[Doubt]:
    """Find the spellings that would settle an open hypothesis if they were one term."""
    if not query.apart:
        return
    links = [Proposition("A", *each) for pair in query.apart for each in (pair, pair[::-1])]
    walks, hypothesis = query.base.extended(links, (), ()).walks, query.hypothesis
    for claim, result in ((hypothesis, "it"), (hypothesis.contradictory, "its contradictory")):
        if proof := walks.prove(claim):
            added = (n - len(query.base) - 1 for n in proof.premises if n > len(query.base))
            pairs = [list(query.apart[n // 2]) for n in added][:_MOST_NAMED]
            text = (
                f"{result} would follow if {', and '.join(map(_listed, pairs))} were one term; "
                "spell them alike, or set syllogism.guess=true"
            )
            yield Doubt(KEPT_APART, [term for pair in pairs for term in pair], text)
            return


def _merges(sentences: list[tuple[Proposition, Citation]]) -> Iterator[Doubt]:
    spellings: dict[str, dict[Spelling, None]] = defaultdict(dict)
    for claim, citation in sentences:
        for term, word, use in zip(claim[1:], citation.spellings, citation.uses, strict=False):
            spellings[term][spelling_in(citation.text, word, use)] = None
    for each in spellings.values():
        for first, second in itertools.combinations(list(each)[:_MOST_SPELLINGS], 2):
            if first.word != second.word and not are_one(first, second):
                words = [first.word, second.word]
                yield Doubt(DOUBTFUL_MERGE, words, f"{_listed(words)} are read as one term")
                break


class _Survey(NamedTuple):
    lone: dict[str, None]
    """The terms that stand in one premise."""
    inner: dict[str, None]
    """Those of them that are not the leaves of a taxonomy."""


@lru_cache(maxsize=4)
def _survey(base: Base) -> _Survey:
    """Look once through the premises that a base does not share."""
    survey = _Survey({}, {})
    for position in range(len(base.shared or ()) + 1, len(base) + 1):
        claim, citation = base.premise(position), base.citation(position)
        # An ontology's names are exact.
        for term in claim[1:] if citation.uses[0] != Use.CLASS else ():
            if base.terms[term] == 1 and not _is_symbol(term):
                survey.lone[term] = None
                if (claim.quantifier, claim.subject) != ("A", term):
                    survey.inner[term] = None
    return survey


def _parts(base: Base) -> list[Base]:
    return [base.shared, base] if base.shared else [base]


def _lone_terms(query: Query) -> Iterator[Doubt]:
    """Find the terms of one sentence alone at which a chain from the hypothesis's terms ends."""
    base, ends = query.base, dict.fromkeys(query.hypothesis[1:])
    paired = {term for each in base.definitions for term in each[1:]}
    lone = [term for term in ends if term not in base.terms and not _is_symbol(term)]
    for part in _parts(base):
        survey = _survey(part)
        if candidates := survey.inner if len(part) == query.background else survey.lone:
            reached = (term for end in ends for term in _reached(base, end, candidates))
            alone = (term for term in reached if base.terms[term] == 1 and term not in ends)
            lone += itertools.islice(
                (term for term in alone if term not in paired), 3 * _MOST_NAMED
            )
    if lone := [term for term in dict.fromkeys(lone) if term not in paired][:_MOST_NAMED]:
        verb = "stands" if len(lone) == 1 else "each stand"
        text = f"{_listed(lone)} {verb} in one sentence only; another wording may give a proof"
        yield Doubt(LONE_TERM, lone, text)


def _reached(base: Base, start: str, terms: dict[str, None]) -> Iterator[str]:
    tree = base.walks.tree((BELOW, start))
    if len(tree) < len(terms):
        return (term for _, term in tree if term in terms)
    return (term for term in terms if any((stage, term) in tree for stage in (ABOVE, APART)))


def _is_symbol(term: str) -> bool:
    return bool(COMPACT_TERM.fullmatch(term.lower()))


def _listed(terms: list[str]) -> str:
    *others, last = (f"'{shorten(term, 60)}'" for term in terms)
    return f"{', '.join(others)} and {last}" if others else last
