"""Consistent, non-redundant bases, after section 3 of the syllogism paper.

The A premises form trees, each rooted at its narrowest term. Three rules then leave every valid
hypothesis with exactly one minimal proof:

- E premises pair the trees off, one to a pair;
- an I premise joins trees of different pairs, one to any two trees;
- an O premise stays within a tree, and no subject of one lies above that of another.
"""

import bisect
import itertools
import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import nsr
from nsr.plugins.syllogism.data.options import SyllogismOptions
from nsr.plugins.syllogism.language.lexicon import RESERVED
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Proposition
from nsr.plugins.syllogism.logic.query import Query

TABLE_2 = (124, 334, 519, 1026, 157, 245, 622)
"""The paper's mean number of inferences of each type."""

# The base nearest to Table 2 is chosen from so many forests (fewer if they are large), each linked
# in so many ways.
_FORESTS, _FOREST_TERMS, _LINKINGS = 60, 4000, 40

# A large base has too many hypotheses to list, so only some subjects are taken.
_MOST_HYPOTHESES = 500_000
_FRUITLESS_BASES = 20
_TRIES = 200
"""For each redundant premise."""


def generate_base(
    rng: Random, names: Sequence[str], trees: int, premises: int, forests: int = _FORESTS
) -> list[Proposition]:
    """Needs at least two terms a tree, and from none to ``len(names) - trees`` premises but A."""
    candidates = max(1, min(forests, _FOREST_TERMS // len(names)))
    drafts = (_Draft(rng, len(names), trees, premises) for _ in range(candidates))
    best, name = min(drafts, key=lambda each: _distance(each.counts)), rng.sample(names, len(names))
    return [
        Proposition(q, name[s], name[p]) for q, s, p in sorted(best.premises, key=lambda p: p[0])
    ]


def _distance(counts: Counter[int]) -> float:
    scale = sum(TABLE_2) / counts.total()
    return sum(math.log((counts[n] * scale + 1) / mean) ** 2 for n, mean in enumerate(TABLE_2, 1))


_Premise = tuple[str, int, int]


@dataclass
class _Tree:
    """Its terms are numbered from the root, each after its parent."""

    terms: range
    leaves: list[int] = field(default_factory=list)


class _Draft:
    """A base over numbered terms, and its number of inferences of each type."""

    def __init__(self, rng: Random, terms: int, trees: int, premises: int) -> None:
        self._rng = rng
        self.premises: list[_Premise] = []
        self.counts = Counter[int]()
        self._parent = [-1] * terms
        self._lower = [1] * terms
        """How many terms are at or below each."""
        self._higher = [1] * terms

        spare = premises - (terms - trees)
        exclusions = min(trees // 2, math.ceil(spare / 3))
        overlaps = min(trees // 2 if trees > 2 else 0, math.ceil((spare - exclusions) / 2))
        denials = spare - exclusions - overlaps
        bounds = [terms * i // trees for i in range(trees + 1)]
        forest = [_Tree(range(*pair)) for pair in itertools.pairwise(bounds)]
        # The larger trees come first, so that no tree gets more O premises than it can have leaves.
        for rank, tree in enumerate(sorted(forest, key=lambda each: -len(each.terms))):
            own = (denials + trees - 1 - rank) // trees
            self._grow(tree, own)
            for leaf in rng.sample(tree.leaves, own):
                self._deny(tree, leaf)
        linkings = (self._link(forest, exclusions, overlaps) for _ in range(_LINKINGS))
        links, self.counts = min(linkings, key=lambda each: _distance(each[1]))
        self.premises += links

    def _grow(self, tree: _Tree, denials: int) -> None:
        """Grow a spine, and then branches from terms that already have a child."""
        rng, terms = self._rng, tree.terms
        leaves = min(max(denials, round(len(terms) * rng.uniform(0.2, 0.4)), 1), len(terms) - 1)
        spine = 1 + round((len(terms) - 1 - leaves) * rng.uniform(0.55, 0.9))
        starts = (
            set(rng.sample(terms[spine + 2 :], leaves - 2)) | {terms[spine + 1]}
            if leaves > 1
            else set()
        )
        inner: list[int] = []
        for term in terms[1:]:
            if term in starts:
                tree.leaves.append(term - 1)
            else:
                inner.append(term - 1)
            parent = self._parent[term] = rng.choice(inner) if term in starts else term - 1
            self._lower[term] += self._lower[parent]
            self.premises.append(("A", parent, term))
            self.counts[2] += self._lower[parent]
        tree.leaves.append(terms[-1])
        for term in reversed(terms[1:]):
            self._higher[self._parent[term]] += self._higher[term]
        self.counts[4] += len(terms) * (len(terms) - 1)

    def _deny(self, tree: _Tree, leaf: int) -> None:
        subject = leaf
        while (parent := self._parent[subject]) != tree.terms[0] and self._rng.random() < 0.7:
            if self._higher[parent] > self._higher[subject] + 1:
                break
            subject = parent
        # Up to the leaf the numbers are consecutive, and they are all that the subject implies.
        predicate = self._rng.choice(tree.terms[: len(tree.terms) - self._higher[subject]])
        predicate += self._higher[subject] * (predicate >= subject)
        self.premises.append(("O", subject, predicate))
        self.counts[1] += self._higher[subject] * self._lower[predicate]

    def _link(
        self, forest: list[_Tree], exclusions: int, overlaps: int
    ) -> tuple[list[_Premise], Counter[int]]:
        """Draw the E and I premises, and give them with the counts that they would lead to."""
        links, counts = [], self.counts.copy()
        choice, lower, higher = self._rng.choice, self._lower, self._higher
        excluded: dict[range, tuple[int, int]] = {}
        for pair in range(exclusions):
            first, second = forest[2 * pair : 2 * pair + 2]
            one, other = choice(first.leaves), choice(second.leaves)
            links.append(("E", one, other))
            excluded |= {first.terms: (one, other), second.terms: (other, one)}
            counts[6] += 2 * lower[one] * lower[other]
            counts[3] += len(first.terms) * lower[other] + len(second.terms) * lower[one]
        for pair in range(overlaps):
            first, second = forest[2 * pair + 1], forest[(2 * pair + 2) % len(forest)]
            one, other = (choice(t.terms[: len(t.terms) // 4 + 1]) for t in (first, second))
            links.append(("I", one, other))
            counts[7] += 2 * higher[one] * higher[other]
            for subject, middle, tree in ((one, other, second), (other, one, first)):
                near, far = excluded.get(tree.terms, (-1, -1))
                while near > middle:
                    near = self._parent[near]
                if near == middle:
                    counts[5] += higher[subject] * lower[far]
        return links, counts


class Series:
    """The problems of one seed."""

    def __init__(self, options: SyllogismOptions, background: Base | None, seed: int) -> None:
        self.seed = seed
        self._options, self._background = options, background
        self._ends = array("q", [0])
        """How many problems the bases up to each one hold."""
        self._current: tuple[int, Base, list[Proposition]] | None = None

    def problem(self, number: int) -> Query:
        while self._ends[-1] < number:
            self._ends.append(self._ends[-1] + len(self._round(len(self._ends))[1]))
            if (
                len(self._ends) > _FRUITLESS_BASES
                and self._ends[-1] == self._ends[-_FRUITLESS_BASES]
            ):
                raise nsr.NsrError(
                    "no hypothesis fits syllogism.hypotheses, syllogism.type and syllogism.length"
                )
        index = bisect.bisect_left(self._ends, number)
        base, hypotheses = self._round(index)
        return Query(
            base, hypotheses[number - self._ends[index - 1] - 1], len(self._background or ())
        )

    def _round(self, index: int) -> tuple[Base, list[Proposition]]:
        if self._current is None or self._current[0] != index:
            rng, options = Random(nsr.derive_seed(self.seed, "base", index)), self._options
            base = self._background or generated_base(rng, options)
            fitting = (
                each for each in _hypotheses(rng, list(base.terms)) if fits(options, base, each)
            )
            hypotheses = list(fitting)
            rng.shuffle(hypotheses)
            self._current = (index, base, hypotheses[: options.per_base])
        return self._current[1:]


def generated_base(rng: Random, options: SyllogismOptions) -> Base:
    names = _names(rng, options)
    base = Base(generate_base(rng, names, options.trees, options.premise_count))
    premises = dict.fromkeys(base.premises)
    for _ in range(_TRIES * options.redundant):
        claim = Proposition(rng.choice(QUANTIFIERS), *rng.sample(names, 2))
        if len(premises) < len(base) + options.redundant and base.walks.prove(claim):
            premises[claim] = None
    if len(premises) < len(base) + options.redundant:
        raise nsr.NsrError("too little follows from this base; lower syllogism.redundant")
    return Base(premises) if options.redundant else base


def fits(wanted: SyllogismOptions, base: Base, hypothesis: Proposition) -> bool:
    if (wanted.hypotheses, wanted.type, wanted.length) == ("all", None, None):
        return True
    if (inference := base.walks.prove(hypothesis)) is None:
        return wanted.hypotheses == "invalid"
    return (
        wanted.hypotheses != "invalid"
        and wanted.type in (None, inference.type)
        and wanted.length in (None, inference.length)
    )


def _hypotheses(rng: Random, terms: Sequence[str]) -> list[Proposition]:
    count = max(1, _MOST_HYPOTHESES // (len(QUANTIFIERS) * len(terms)))
    subjects = rng.sample(terms, min(count, len(terms)))
    triples = itertools.product(subjects, QUANTIFIERS, terms)
    return [Proposition(q, subject, other) for subject, q, other in triples if subject != other]


def _names(rng: Random, options: SyllogismOptions) -> list[str]:
    if not options.words:
        return [f"x{number + 1}" for number in range(options.term_count)]
    # No word ends in s or a vowel, so none is taken for the plural of another.
    names: dict[str, None] = {}
    while len(names) < options.term_count:
        syllables = (
            rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 3))
        )
        if (word := "".join(syllables) + rng.choice("bdgklprt")) not in RESERVED:
            names[word] = None
    return list(names)
