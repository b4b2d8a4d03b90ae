"""Everything that follows from a base, and every minimal proof of a hypothesis."""

import heapq
import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator

from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.inference import (
    ABOVE,
    APART,
    BELOW,
    STAGES,
    Inference,
    Move,
    Node,
    SearchTree,
    inference_along,
    walk_in,
)
from nsr.plugins.syllogism.logic.propositions import Proposition

_MOST_VISITS = 2_000_000

Consequence = tuple[Proposition, tuple[int, ...]]
"""A proposition about two different terms, and the fewest premises that prove it."""


# All the minimal proofs of a hypothesis, shortest first.
#
# The minimal proofs are the walks that come to no term twice. Yen's algorithm lists them: each next
# one leaves an earlier one at some step, and goes on by the shortest way that avoids the terms
# already passed. So the work between one proof and the next is polynomial.


def minimal_proofs(base: Base, hypothesis: Proposition, limit: int) -> tuple[list[Inference], bool]:
    """Give up to ``limit`` proofs, and whether they are known to be all."""
    found: dict[tuple[int, ...], Inference] = {}
    search = _Deviations(base, hypothesis)
    for walk in search:
        inference = inference_along(walk, hypothesis)
        # A definition can make part of a walk needless.
        if base.definitions:
            inference = base.prove_from(inference.premises, hypothesis) or inference
        if inference.premises not in found and len(found) == limit:
            return list(found.values()), False
        found.setdefault(inference.premises, inference)
    return list(found.values()), search.visits <= _MOST_VISITS


def shortest_walks(
    start: Node, moves: Callable[[Node], Iterable[Move]], goal: Node | None = None
) -> SearchTree:
    """Search by any moves, counting only those that use a premise."""
    tree: SearchTree = {}
    queue: deque[tuple[Node, Node, int | None]] = deque([(start, start, None)])
    while queue and goal not in tree:
        node, before, position = queue.popleft()
        if node not in tree:
            tree[node] = (before, position)
            for target, step in moves(node):
                (queue.append if step else queue.appendleft)((target, node, step))
    return tree


class _Deviations:
    def __init__(self, base: Base, hypothesis: Proposition) -> None:
        first, last = STAGES[hypothesis.quantifier]
        self._start, self._goal = (first, hypothesis.subject), (last, hypothesis.predicate)
        self._moves = base.walks.moves
        self.visits = 0

    def __iter__(self) -> Iterator[list[Move]]:
        # Each candidate is the best walk that shares so many steps with it, and then avoids moves.
        candidates: list[tuple[int, int, list[Move], int, frozenset[Move]]] = []
        order = itertools.count()

        def offer(walk: list[Move], shared: int, passed: set[str], taken: frozenset[Move]) -> None:
            node = walk[shared - 1].node if shared else self._start
            if (rest := self._onwards(node, passed, taken)) is not None:
                whole = walk[:shared] + rest
                self.visits += len(whole)
                cost = sum(bool(move.position) for move in whole)
                heapq.heappush(candidates, (cost, next(order), whole, shared, taken))

        offer([], 0, {self._start[1]}, frozenset())
        while candidates:
            *_, walk, shared, taken = heapq.heappop(candidates)
            yield walk
            passed = {self._start[1], *(move.node[1] for move in walk[:shared])}
            for index, move in enumerate(walk[shared:], shared):
                if self.visits > _MOST_VISITS:
                    return
                offer(walk, index, passed, taken | {move} if index == shared else frozenset({move}))
                passed.add(move.node[1])

    def _onwards(self, start: Node, passed: set[str], taken: frozenset[Move]) -> list[Move] | None:
        def allowed(node: Node) -> Iterator[Move]:
            for move in self._moves(node):
                self.visits += 1
                is_new = move.position is None or move.node[1] not in passed
                if is_new and not (node == start and move in taken):
                    yield move

        return walk_in(shortest_walks(start, allowed, self._goal), self._goal)


def about_subject(base: Base, subject: str) -> Iterator[Consequence]:
    for quantifier, (first, last) in STAGES.items():
        for term, premises in _ends(base.walks.tree((first, subject)), last, subject):
            yield Proposition(quantifier, subject, term), premises


def about_predicate(base: Base, predicate: str) -> Iterator[Consequence]:
    """Search backwards, which saves a search from every possible subject."""
    arriving: dict[Node, list[Move]] = defaultdict(list)
    for term in all_terms(base):
        for stage in (BELOW, ABOVE, APART):
            for target, position in base.walks.moves((stage, term)):
                arriving[target].append(Move((stage, term), position))
    trees = {end: shortest_walks((end, predicate), arriving.__getitem__) for end in (ABOVE, APART)}
    for quantifier, (first, last) in STAGES.items():
        for term, premises in _ends(trees[last], first, predicate):
            yield Proposition(quantifier, term, predicate), premises


def all_terms(base: Base) -> list[str]:
    return list(dict.fromkeys([*base.terms, *(each.predicate for each in base.definitions)]))


def _ends(tree: SearchTree, stage: int, origin: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    for node in tree:
        if node[0] == stage and node[1] != origin:
            positions = (move.position for move in walk_in(tree, node) or ())
            yield node[1], tuple(sorted(set(filter(None, positions))))
