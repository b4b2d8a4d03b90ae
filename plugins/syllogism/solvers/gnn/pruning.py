"""Choosing one proof: drop premises, and ask the network whether the hypothesis still follows.

Nothing here knows what a premise means. It sees positions, and the network's yes or no.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor

# So many premises are tried at once, and four times as many while all of them are needed.
_FIRST_STRIDE, _GROWTH = 16, 4

# The limits for one hypothesis. A round takes a mark one premise further.
MOST_ROUNDS, MOST_PREMISES, LONGEST_PROOF = 20_000, 3_000_000, 1200


class Subset(NamedTuple):
    """Rows of the base, less at most one. Many subsets share one tensor until they are asked."""

    rows: Tensor
    without: int | None = None

    def written_out(self) -> Tensor:
        return self.rows if self.without is None else self.rows[self.rows != self.without]


Questions = Generator[list[Subset], list[bool], Tensor]
"""Asks of some subsets whether they suffice, again and again, and returns the rows to keep."""


@dataclass
class Work:
    """What one hypothesis has cost. It is counted, not timed, so a refusal is the same anywhere."""

    rounds: int
    """Questions that are asked together count as their deepest."""
    margin: float
    calls: int = 1
    premises: int = 0
    depth: int = 0
    """The rounds of the deepest of its latest questions."""

    @property
    def excess(self) -> str | None:
        if self.depth > LONGEST_PROOF:
            return f"pruning would follow a chain of more than {LONGEST_PROOF:,} premises"
        if self.rounds > MOST_ROUNDS:
            return f"its marks would spread for more than {MOST_ROUNDS:,} rounds"
        if self.premises > MOST_PREMISES:
            return f"pruning would ask about more than {MOST_PREMISES:,} premises in all"
        return None

    def limiting(self, questions: Questions) -> Questions:
        """Pass the questions on until there is an ``excess``, and then keep nothing."""
        asked = next(questions)
        while True:
            self.premises += sum(len(each.rows) for each in asked)
            if not self.excess:
                self.calls, self.depth = self.calls + len(asked), 0
                verdicts = yield asked
                self.rounds += self.depth
            if self.excess:
                return asked[0].rows[:0]
            try:
                asked = questions.send(verdicts)
            except StopIteration as finished:
                return cast(Tensor, finished.value)


def one_proof(is_selected: Tensor) -> Questions:
    """Shrink a selection until the network can spare none of it. Later premises go first.

    If the network finds its own selection too small, the rest of the base is lined up behind it.
    """
    undecided = is_selected.nonzero()[:, 0]
    needed = undecided[:0]
    if not (yield [Subset(undecided)])[0]:
        undecided = torch.cat([undecided, (~is_selected).nonzero()[:, 0]])
        undecided = yield from _shortest_start(needed, undecided)
    stride = _FIRST_STRIDE
    while len(undecided):
        kept, tried = torch.cat([needed, undecided]), undecided[-stride:]
        is_spare = torch.tensor((yield [Subset(kept, row) for row in tried.tolist()]))
        needed = torch.cat([needed, tried[~is_spare]])
        undecided = torch.cat([undecided[:-stride], tried[is_spare]])
        if is_spare.any():
            undecided = yield from _shortest_start(needed, undecided[:-1])
            stride = 1
        else:
            stride *= _GROWTH
    return needed.sort().values


def _shortest_start(needed: Tensor, undecided: Tensor) -> Questions:
    """Bisect for how many of ``undecided`` must join ``needed``, given that all of them do."""
    low, high = 0, len(undecided)
    while low < high:
        middle = (low + high) // 2
        if (yield [Subset(torch.cat([needed, undecided[:middle]]))])[0]:
            high = middle
        else:
            low = middle + 1
    return undecided[:high]


def answer_together(
    everyone: Sequence[Questions], suffice: Callable[[Iterable[tuple[int, Tensor]]], Iterator[bool]]
) -> list[Tensor]:
    """Run all in step, so that each round of questions is one batch for the network.

    ``suffice`` gets pairs of an index into ``everyone`` and rows, and gives a verdict for each.
    """
    kept: dict[int, Tensor] = {}
    asked: dict[int, list[Subset]] = {index: [] for index in range(len(everyone))}
    while asked:
        this_round, asked = asked, {}
        verdicts = suffice(
            (index, each.written_out()) for index, own in this_round.items() for each in own
        )
        for index, own in this_round.items():
            try:
                mine, replies = everyone[index], [next(verdicts) for _ in own]
                asked[index] = mine.send(replies) if own else next(mine)
            except StopIteration as finished:
                kept[index] = finished.value
    return [kept[index] for index in range(len(everyone))]
