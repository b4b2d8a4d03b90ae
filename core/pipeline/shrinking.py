"""Trying inputs on a pipeline within a budget, and shrinking one that fails.

Inputs are tokens, as a task's ``written_tokens`` gives them and its ``read_tokens`` takes them.
One counts as failing only if the pipeline fails on it alone, as it would in ``nsr solve``.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, combinations_with_replacement, islice
from typing import Any

from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.specs.solver import OnProgress, ignore_progress
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.text import repeats

Tokens = tuple[str, ...]

BUDGET, METERED_BUDGET = 2_000_000, 1_000
CALL_COST = 100
"""The least that a call costs a metered solver, so that short inputs do not make many."""
_BATCH, _SHORT = 16, 64


def failing_statuses(is_metered: bool) -> tuple[str, ...]:
    """A language model's reply is cut short by a cap of ours, which is no fault of the model."""
    return ("wrong", "unparsed") if is_metered else ("wrong", "unparsed", "truncated")


class Trials:
    """The inputs that a pipeline is given. Each token costs a step of the budget.

    Attributes:
        spent: The steps so far.
        tries: The inputs so far.
        failure: The record of the last input that failed.
        failing: That input.
        closest: Inputs that were answered rightly, with the smallest margins.
        answered: The lengths of those that were answered, rightly or not.
        unanswered: Why each of the others was not.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        budget: int | None = None,
        seed: int = 0,
        item: str = "1",
        on_progress: OnProgress = ignore_progress,
    ) -> None:
        self._pipeline, self._seed, self._item = pipeline, seed, item
        self._on_progress = on_progress
        self.is_metered = pipeline.estimate_calls([]) is not None
        self.budget = budget or (METERED_BUDGET if self.is_metered else BUDGET)
        self.spent = self.tries = 0
        self.failure: Record | None = None
        self.failing: Tokens = ()
        self.closest: list[tuple[float, Tokens]] = []
        self.answered: list[int] = []
        self.unanswered: list[str] = []

    def fails(self, tokens: Sequence[str]) -> bool:
        """Solve one input alone, since a batch can round differently."""
        if failures := self._failures([tuple(tokens)]):
            self.failing, self.failure = failures[0]
        return bool(failures)

    def any_fails(self, inputs: Sequence[Tokens]) -> bool:
        """Solve several, and keep the shortest that fails."""
        if len(inputs) > 1 and not self.is_metered:
            inputs = [tokens for tokens, _ in self._failures(inputs)]
        return any(map(self.fails, sorted(inputs, key=len)))

    def shrink(self) -> bool:
        """Drop ever smaller parts of ``failing``. Say whether the budget was enough for all."""
        tried, size = {self.failing}, len(self.failing)

        def is_new(tokens: Tokens) -> bool:
            known = len(tried)
            tried.add(tokens)
            return len(tried) > known and self.text(tokens) is not None

        while size:
            pairs = self._without_pairs() if size == 1 else ()
            smaller = filter(is_new, chain(_smaller(self.failing, size), pairs))
            if not (batch := list(islice(smaller, 1 if self.is_metered else _BATCH))):
                size //= 2
            elif not (batch := self.within(batch, self.budget)):
                return False
            elif self.any_fails(batch) and (size == 1 or size > len(self.failing)):
                size = len(self.failing)
        return True

    def _without_pairs(self) -> Iterator[Tokens]:
        """Drop two tokens of which neither can go alone, as with brackets."""
        tokens = self.failing
        places = range(len(tokens) if len(tokens) <= _SHORT else 0)
        bound = [at for at in places if self.text(tokens[:at] + tokens[at + 1 :]) is None]
        for first, second in combinations(bound, 2):
            yield tokens[:first] + tokens[first + 1 : second] + tokens[second + 1 :]

    def within(self, inputs: Iterable[Tokens], share: float) -> list[Tokens]:
        """Take inputs for this share of the budget, and at least one if the budget allows."""
        taken: list[Tokens] = []
        cost = 0
        for tokens in inputs:
            cost += self._cost(tokens)
            if cost > self.budget - self.spent or (taken and cost > share):
                break
            taken.append(tokens)
        return taken

    def spend(self, steps: int) -> None:
        self.spent += steps
        figures = {"failing length": len(self.failing)} if self.failure else {}
        self._on_progress(min(self.spent, self.budget), self.budget, figures)

    def text(self, tokens: Tokens) -> str | None:
        """Write an input, or give None if these tokens are no problem of the task."""
        parser, task = self._pipeline.parser, self._pipeline.task
        reader: Any = task
        try:
            parser.parse(text := parser.format(reader.read_tokens(tokens)))
        except Exception:  # A task promises nothing about tokens outside its grammar.
            return None
        return text if tokens else None

    def _cost(self, tokens: Tokens) -> int:
        return max(len(tokens), CALL_COST * self.is_metered)

    def _failures(self, inputs: Sequence[Tokens]) -> list[tuple[Tokens, Record]]:
        texts = {tokens: text for tokens in inputs if (text := self.text(tokens)) is not None}
        items = (Item(text, id=self._item) for text in texts.values())
        records = self._pipeline.solve(items, seed=self._seed)
        wrong = failing_statuses(self.is_metered)
        failures, cost = [], 0
        for tokens, record in zip(texts, records, strict=True):
            cost += self._cost(tokens) * (max(1, record.calls) if self.is_metered else 1)
            if record.status in wrong:
                failures.append((tokens, record))
            elif record.status != "correct":
                self.unanswered.append(record.reason or record.status)
                continue
            elif record.margin is not None:
                self.closest.append((record.margin, tokens))
            self.answered.append(len(tokens))
        self.closest = heapq.nsmallest(_BATCH, self.closest)
        self.tries += len(records)
        self.spend(cost)
        return failures


def _smaller(tokens: Tokens, size: int) -> Iterator[Tokens]:
    """Drop about ``size`` repeats from one run or from two, or drop or keep that many tokens."""
    names = list(dict.fromkeys(tokens))
    # A state that drifts with some tokens needs none of the others, wherever they stand.
    for name in names[:_BATCH] if size == len(tokens) > _SHORT else ():
        yield tuple(each for each in tokens if each != name)
        yield (name,) * tokens.count(name)
    letters = {name: chr(number) for number, name in enumerate(names)}
    parts = list(repeats("".join(map(letters.__getitem__, tokens))))
    longest = heapq.nlargest(4, range(len(parts)), key=lambda n: parts[n][1])
    # A fault may show only at some counts, such as the odd ones.
    for drop in range(size, size + 6):
        for chosen in combinations_with_replacement([n for n in longest if parts[n][1] >= drop], 2):
            text = "".join(w * (times - drop * (n in chosen)) for n, (w, times) in enumerate(parts))
            yield tuple(names[ord(letter)] for letter in text)
    length = len(tokens)
    # An input that says a thing twice stays valid only if both halves lose the same part.
    for start in range(0, (half := length // 2) - size + 1, size):
        end = start + size
        yield tokens[:start] + tokens[end : half + start] + tokens[half + end :]
    beyond = 2 * size + 4 if length <= _SHORT or size == 1 else size + 2
    stride = 1 if length <= _SHORT * (8 if size == 1 else 1) else max(size // 2, length // 16) | 1
    for drop in range(size, min(beyond, length)):
        for start in [length - drop, *range(0, length - drop, stride)]:
            yield tokens[:start] + tokens[start + drop :]
            yield tokens[start : start + drop]
