"""Searching a task's grammar for an input that a solver gets wrong.

A ``Searchable`` solver names suspects itself. Any other is a black box, of which only the answers
and their margins are known.
"""

import heapq
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, count, islice
from random import Random
from typing import Any

from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.shrinking import Tokens, Trials
from nsr.core.specs.abilities import Rule
from nsr.core.specs.solver import OnProgress, Searched
from nsr.core.values.errors import NsrError, StoppedError
from nsr.core.values.hashes import derive_seed

_LONGEST, _SHORTEST_RUN = 50_000, 16
_SHORT_SHARE, _MOST_SHORT, _MOST_PATTERNS = 0.15, 20_000, 256


class Search(Trials):
    """One search, which ends with a shrunk ``failure`` or with its budget.

    Attributes:
        steps: How many tokens the solver read before the shrinking.
        covered: What each method has tried, in words.
    """

    def __init__(
        self, pipeline: Pipeline, budget: int | None, seed: int, on_progress: OnProgress
    ) -> None:
        super().__init__(pipeline, budget, seed, on_progress=on_progress)
        task: Any = pipeline.task
        self._rules, self._rng = task.grammar(), Random(derive_seed(seed, "search"))
        self._lengths: dict[str, list[int]] = {}
        self.steps = 0
        self.covered: dict[str, str] = {}

    def run(self, own: Iterable[Searched]) -> None:
        """Follow the solver's own search, if it has one, or else treat it as a black box."""
        try:
            self._follow(own)
            if not self.covered:
                self._try_black_box()
            self.steps = self.spent
            # Where calls cost money the budget is all there is. Otherwise shrinking gets its own.
            self.spent *= self.is_metered
            if self.failure and not self.shrink():
                self.covered["shrinking"] = "stopped at the budget"
        except StoppedError as error:
            self.steps = self.steps or self.spent
            self.covered["stopped"] = str(error)
        if self.unanswered:
            self.covered["not_answered"] = f"{len(self.unanswered):,} ({self.unanswered[0]})"

    def _follow(self, own: Iterable[Searched]) -> None:
        for searched in own:
            self.covered[searched.method] = searched.extent
            self.spend(searched.steps)
            if any(map(self.fails, searched.suspects)):
                return

    def _try_black_box(self) -> None:
        rules, rng, size = self._rules, self._rng, 1 if self.is_metered else 256
        short = self.within(islice(shortest_first(rules), _MOST_SHORT), _SHORT_SHARE * self.budget)
        if not short:
            raise NsrError(f"a --budget of {self.budget:,} is too small for one input")
        for start in range(0, len(short), size):
            if self._try("shortest_inputs", short[start : start + size]):
                return
        few = list(islice(shortest_first(rules), 1000))
        patterns = list(islice(self._patterns(few), _MOST_PATTERNS))
        longest = self._longest(min(_LONGEST, max(_SHORTEST_RUN, self.budget // 16)))
        lengths = [longest >> n for n in reversed(range(max(1, longest.bit_length() - 4)))]
        for number, length in enumerate(lengths):
            share = (self.budget - self.spent) / (len(lengths) - number)
            methods = {
                "repeated_patterns": (_repeated(each, length, rng) for each in patterns),
                "long_runs": (
                    _random_input(rules, length - rng.randrange(2), rng) for _ in count()
                ),
                "low_margins": self._near_misses(length),
            }
            for (method, inputs), part in zip(methods.items(), (2, 4, 4), strict=True):
                if self._try(method, self.within(inputs, share / part)):
                    return
        if not self.answered:
            raise NsrError(f"the solver answered no input of the search: {self.unanswered[0]}")

    def _try(self, method: str, inputs: Sequence[Tokens]) -> bool:
        """Only what was answered counts as covered."""
        lengths, before = self._lengths.setdefault(method, []), len(self.answered)
        try:
            return self.any_fails(inputs)
        finally:
            lengths += self.answered[before : before + len(inputs)]
            if lengths:
                self.covered[method] = f"{len(lengths):,}, up to length {max(lengths):,}"

    def _longest(self, most: int) -> int:
        """Find how long an input the solver takes, without calling it."""
        task: Any = self._pipeline.task

        def is_refused(length: int) -> bool:
            problem = task.read_tokens(_random_input(self._rules, length, Random(0)))
            return self._pipeline.solver.refusal(problem) is not None

        if not is_refused(most):
            return most
        return max(_SHORTEST_RUN, bisect_left(range(1, most), True, key=is_refused))

    def _patterns(self, short: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
        """Split short inputs into five parts, of which the second and the fourth can repeat."""
        seen: set[Tokens] = set()
        for tokens in [*short[:14], *self._rng.sample(short, min(len(short), 20))]:
            for i, j, k, n in combinations_with_replacement(range(min(len(tokens), 9) + 1), 4):
                parts = tokens[:i], tokens[i:j], tokens[j:k], tokens[k:n], tokens[n:]
                if i < j and (thrice := _pumped(parts, 3)) not in seen:
                    seen.add(thrice)
                    if self.text(thrice) is not None:
                        yield parts

    def _near_misses(self, length: int) -> Iterator[Tokens]:
        """Repeat the inputs whose margins were smallest, whole and then in part."""
        yield from (each * (length // len(each)) for _, each in self.closest if len(each) < length)
        for _, tokens in self.closest * 8:
            start = self._rng.randrange(len(tokens))
            part = tokens[start : start + self._rng.choice((1, 2, 3, 4, len(tokens)))]
            if (times := (length - len(tokens)) // len(part)) > 0:
                yield tokens[:start] + part * times + tokens[start:]


def shortest_first(rules: Sequence[Rule]) -> Iterator[Tokens]:
    """List a grammar's expressions, each once."""
    heads, order = _by_head(rules), count()
    queue = [(1, 0, (rules[0].head,))]
    seen: set[Tokens] = set()
    while queue:
        form: Tokens = heapq.heappop(queue)[2]
        if (at := next((n for n, symbol in enumerate(form) if symbol in heads), None)) is None:
            yield form
            continue
        for body in reversed(heads[form[at]]):
            if (longer := form[:at] + body + form[at + 1 :]) not in seen:
                seen.add(longer)
                heapq.heappush(queue, (len(longer), -next(order), longer))  # type: ignore[misc]


def _by_head(rules: Sequence[Rule]) -> dict[str, list[Tokens]]:
    heads: dict[str, list[Tokens]] = {}
    for rule in rules:
        heads.setdefault(rule.head, []).append(rule.body)
    return heads


def _random_input(rules: Sequence[Rule], length: int, rng: Random) -> Tokens:
    """Expand symbols at random until there are so many, with a bias of this input's own."""
    heads, skew = _by_head(rules), rng.choice((0, 1, 4))
    weights = {rule.body: (1 - rng.random()) ** skew for rule in rules}
    growing = {h: [b for b in own if heads.keys() & b] or own for h, own in heads.items()}
    ending: dict[str, list[Tokens]] = {}
    for _ in heads:  # Each head ends through those that end before it.
        ready = {h: [b for b in heads[h] if heads.keys() & b <= ending.keys()] for h in heads}
        ending = {head: bodies for head, bodies in ready.items() if bodies} | ending
    root: list[Any] = [rules[0].head]
    unexpanded, size = [(root, 0)], 1
    while unexpanded:
        at = rng.randrange(len(unexpanded))
        unexpanded[at], unexpanded[-1] = unexpanded[-1], unexpanded[at]
        parent, place = unexpanded.pop()
        bodies = (growing if size < length else ending)[parent[place]]
        (body,) = rng.choices(bodies, [weights[each] for each in bodies])
        parent[place] = node = list(body)
        unexpanded += [(node, n) for n, symbol in enumerate(body) if symbol in heads]
        size += len(body) - 1
    tokens: list[str] = []
    while root:
        if isinstance(last := root.pop(), list):
            root += last
        else:
            tokens.append(last)
    return tuple(reversed(tokens))


def _pumped(parts: Sequence[Tokens], times: int) -> Tokens:
    return parts[0] + parts[1] * times + parts[2] + parts[3] * times + parts[4]


def _repeated(parts: Sequence[Tokens], length: int, rng: Random) -> Tokens:
    times = (length - sum(map(len, parts[::2]))) // (len(parts[1]) + len(parts[3]))
    return _pumped(parts, max(2, times - rng.randrange(6)))
