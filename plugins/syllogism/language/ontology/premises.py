"""An ontology as a knowledge base: its premises, and an account of what is left out."""

import itertools
import logging
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import networkx as nx

import nsr
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.classes import ClassNames
from nsr.plugins.syllogism.language.grammar import Statement
from nsr.plugins.syllogism.language.ontology.files import (
    NOTHING,
    THING,
    UNNAMED,
    Axioms,
    read_axioms,
)
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.consistency import empty_terms
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, Use

log = logging.getLogger(__name__)

_OBO_IRI = re.compile(r"http://purl\.obolibrary\.org/obo/([A-Za-z]\w*)_([^\W_]+)")
# Each takes a search.
_EMPTY_WARNED, _EMPTY_PROVED = 20, 1000
_CASES_A_PREMISE = 5

_Case = frozenset[tuple[bool, str]] | None
"""Being in or out of at most two named classes. None stands for any other case."""
_Cases = set[_Case]


def load_ontology(path: Path, most_premises: int, *, exact: bool) -> Background:
    axioms = read_axioms(path)
    relations = _Relations(path, axioms, most_premises)
    groups = (axioms.declared, *axioms.subclasses, *axioms.equivalent, *axioms.disjoint)
    classes = {key for group in groups for key in group if not key.startswith(UNNAMED)}
    classes.update(iri for each in relations.found for iri in each[1:])
    names, term_of = _named(axioms, classes)
    # They are sorted by IRI, so that every syntax gives the same base.
    whole = Base(
        Proposition(quantifier, term_of[subject], term_of[predicate])
        for quantifier, subject, predicate in sorted(relations.found)
        if axioms.obsolete.isdisjoint((subject, predicate))
    )
    if not whole:
        raise nsr.NsrError(f"{path} has no subclass, equivalence or disjointness of named classes")
    empty = sorted(empty_terms(whole.premises))
    for term in empty:
        names.left_out[term] = partial(_why_empty, whole, term)

    uses = (Use.CLASS, Use.CLASS)
    statements = [
        Statement(claim, Citation(claim.english, path.name, (), uses))
        for claim in whole.premises
        if claim.subject not in names.left_out and claim.predicate not in names.left_out
    ]
    background = Background(statements, Terms(statements, exact=exact, classes=names))
    counts = {
        "obsolete_terms": len(names.left_out) - len(empty),
        "obsolete_relations": len(axioms.obsolete - classes),
        "other_axioms": axioms.others + relations.incomplete + len(relations.found) - len(whole),
        "imports": axioms.imports,
        "empty_classes": len(empty),
    }
    summary = _summary(path, len(statements), counts)
    log.info("%s", summary)
    for term in empty[:_EMPTY_WARNED]:
        log.warning("%s: %s", path.name, _why_empty(whole, term))
    background.omissions = partial(_omissions, summary, counts, whole, empty)
    return background


class _Relations:
    """Finds the A and E propositions that each class axiom implies.

    An axiom says that two classes share no member: a subclass shares none with the complement of
    its parent. Multiplied out, that is a list of cases that nothing can be in. The case "in X and
    in Y" gives an E proposition, and "in X and not in Y" gives an A. Leaving a case out can only
    lose a premise, and never makes one.
    """

    def __init__(self, path: Path, axioms: Axioms, most_premises: int) -> None:
        self.found: set[tuple[str, str, str]] = set()
        self.incomplete = 0
        """How many axioms say more than was found."""
        self._path, self._most, self._work = path, most_premises, 0
        self._sides: dict[str, tuple[_Cases, _Cases]] = {
            THING: ({frozenset()}, set()),
            NOTHING: (set(), {frozenset()}),
        }
        self._check(sum(math.comb(len(x), 2) for x in axioms.disjoint) + len(axioms.subclasses))
        self._expand(axioms.expressions)
        for low, high in axioms.subclasses:
            self._deny(self._all(self._cases(low), self._cases(high, inside=False)))
        for group in axioms.disjoint:
            pairs = itertools.combinations(map(self._cases, group), 2)
            self._deny(itertools.chain.from_iterable(itertools.starmap(self._all, pairs)))
        for one, other in _equivalents(axioms):
            self._deny(
                self._all(self._cases(one), self._cases(other, inside=False))
                | self._all(self._cases(other), self._cases(one, inside=False))
            )

    def _expand(self, expressions: dict[str, tuple[str, list[str]]]) -> None:
        try:
            order = list(
                TopologicalSorter({k: v[1] for k, v in expressions.items()}).static_order()
            )
        except CycleError:
            raise nsr.NsrError(f"{self._path} has a class expression inside itself") from None
        for key in filter(expressions.__contains__, order):
            operator, operands = expressions[key]
            inside = [self._cases(each) for each in operands]
            outside = [self._cases(each, inside=False) for each in operands]
            if operator == "and":
                self._sides[key] = self._all(*inside), self._any(outside)
            elif operator == "or":
                self._sides[key] = self._any(inside), self._all(*outside)
            else:
                self._sides[key] = outside[0], inside[0]

    def _cases(self, key: str, *, inside: bool = True) -> _Cases:
        if key in self._sides:
            return self._sides[key][not inside]
        return {None if key.startswith(UNNAMED) else frozenset([(inside, key)])}

    def _any(self, choices: list[_Cases]) -> _Cases:
        self._spend(sum(map(len, choices)))
        return set().union(*choices)

    def _all(self, *factors: _Cases) -> _Cases:
        product, *others = factors or (self._cases(THING),)
        for factor in others:
            self._spend(len(product) * len(factor))
            joined = (None if a is None or b is None else a | b for a in product for b in factor)
            product = {None if case is None or len(case) > 2 else case for case in joined}
        return product

    def _deny(self, cases: Iterable[_Case]) -> None:
        is_whole = True
        for case in cases:
            match sorted(case or ()):
                case [(False, high), (True, low)]:
                    self.found.update([("A", low, high)] if low != high else [])
                case [(True, one), (True, other)]:
                    self.found.add(("E", one, other))
                case [(True, empty)]:
                    self.found.add(("E", empty, empty))
                case _:
                    is_whole = False
        self.incomplete += not is_whole
        self._check(len(self.found))

    def _spend(self, cases: int) -> None:
        self._work += cases
        if self._work > (most := _CASES_A_PREMISE * self._most):
            message = f"multiply out to more than {most:,} cases, which is the limit"
            raise nsr.NsrError(f"the class expressions of {self._path} {message}")

    def _check(self, premises: int) -> None:
        if premises > self._most:
            message = f"makes more than {self._most:,} premises, which is the limit"
            raise nsr.NsrError(f"{self._path} {message}")


def _equivalents(axioms: Axioms) -> Iterator[tuple[str, str]]:
    """Pair one class of each group with the rest, as each syntax cuts a group up differently."""

    def rank(key: str) -> tuple[bool, bool, bool, str]:
        is_special = key == THING or key in axioms.obsolete
        return key != NOTHING, key.startswith(UNNAMED), is_special, key

    graph = nx.Graph(pair for group in axioms.equivalent for pair in itertools.pairwise(group))
    for group in nx.connected_components(graph):
        first, *others = ranked = sorted(group, key=rank)
        if first.startswith(UNNAMED):  # Then their order is chance.
            yield from itertools.combinations(ranked, 2)
        else:
            yield from ((first, other) for other in others)


def _named(axioms: Axioms, classes: set[str]) -> tuple[ClassNames, dict[str, str]]:
    # An id that was merged into another class is left behind as an obsolete class with no label.
    former = {each for ids in axioms.alt_ids.values() for each in ids}
    short = {iri: _short_id(iri, axioms) for iri in sorted(classes - {THING, NOTHING})}
    for iri in axioms.obsolete - axioms.labels.keys():
        if short.get(iri) in former:
            del short[iri]
    taken = Counter(short.values())
    labelled = {each[-1] for iri in short for each in axioms.labels.get(iri, ())}
    names, term_of = ClassNames(axioms.prefixes), {}
    for iri, own in short.items():
        labels = [each[-1] for each in sorted(axioms.labels.get(iri, ()))]
        ids = [own, iri] if taken[own] == 1 and (labels or own not in labelled) else [iri]
        last = iri.rpartition("/")[2]
        ends = filter(None, [last, last.rpartition("#")[2], *re.findall("#.+", last)])
        aliases = [[own, *axioms.ids.get(iri, ())], [*axioms.alt_ids.get(iri, ()), *ends]]
        term_of[iri] = names.add(labels or [own], [ids, *aliases], obsolete=iri in axioms.obsolete)
    return names, term_of


def _short_id(iri: str, axioms: Axioms) -> str:
    if parts := _OBO_IRI.fullmatch(iri):
        return f"{parts[1]}:{parts[2]}"
    return min(axioms.ids.get(iri, set()) - {iri}, default=re.split(r"[#/]", iri)[-1] or iri)


def _proof_of_emptiness(whole: Base, term: str) -> list[str]:
    inference = whole.walks.prove(Proposition("E", term, term))
    assert inference is not None
    positions = dict.fromkeys(move.position for move in inference.walk if move.position)
    return [whole.premise(position).english for position in positions]


def _why_empty(whole: Base, term: str) -> str:
    proof = nsr.shorten("; ".join(_proof_of_emptiness(whole, term)), 1000)
    return f"{term} cannot have members, and is left out: {proof}"


def _summary(path: Path, premises: int, counts: dict[str, int]) -> str:
    terms, relations, others, imports, empty = counts.values()
    obsolete = nsr.counted(terms + relations, "obsolete term")
    parts = {
        f"{obsolete} ({relations:,} of them relations)" if relations else obsolete: terms
        + relations,
        nsr.counted(others, "other axiom"): others,
        nsr.counted(imports, "import"): imports,
        f"{empty:,} {'class' if empty == 1 else 'classes'} that cannot have members": empty,
    }
    listed = ", ".join(text for text, count in parts.items() if count)
    left_out = f"left out {listed}; " if listed else ""
    read = f"{path.name}: read {nsr.counted(premises, 'premise')}"
    return f"{read}; {left_out}'does not follow' holds only for what was read"


def _omissions(
    summary: str, counts: dict[str, int], whole: Base, empty: list[str]
) -> nsr.Inspection:
    proofs = {term: _proof_of_emptiness(whole, term) for term in empty[:_EMPTY_PROVED]}
    steps = tuple(nsr.Step(t, tuple(map(nsr.Step, proofs.get(t, ())))) for t in empty)
    title = f"classes that cannot have members, left out: {len(empty) or 'none'}"
    details = {
        "left_out": counts,
        "empty_classes": [{"term": term, "proof": proofs.get(term)} for term in empty],
    }
    return nsr.Inspection(True, [nsr.Step(summary), nsr.Step(title, steps)], details)
