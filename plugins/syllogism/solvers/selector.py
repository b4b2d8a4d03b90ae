"""What the neural premise selectors do alike when they answer."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

import nsr
from nsr.plugins.neural.solver import NetworkSolver
from nsr.plugins.syllogism.language.explanation import readings
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Selection
from nsr.plugins.syllogism.solvers.training_data import Seen


class Choice(NamedTuple):
    answer: Selection
    margin: float
    """The distance from 0 of the logit that came nearest to changing the answer."""
    calls: int = 1
    """How many sets of premises the network was asked about."""
    marks: frozenset[str] = frozenset()
    failure: nsr.Failure | None = None
    """Why the answer does not count, if so."""


class Selector(NetworkSolver):
    strategy_defaults: ClassVar = {"verified.fallback": "syllogism/prover"}
    deterministic = True
    seen: Seen | None

    @abstractmethod
    def choose(
        self, premises: Sequence[Proposition], hypotheses: Sequence[Proposition]
    ) -> Iterable[Choice]:
        """Answer hypotheses about one base. It gets the bare premises, and so no prover."""

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        groups: dict[Base, list[int]] = defaultdict(list)
        for index, request in enumerate(requests):
            groups[request.problem.base].append(index)
        attempts = {}
        with torch.inference_mode(), self.hardware.autocast():
            for base, indices in groups.items():
                hypotheses = [requests[index].problem.hypothesis for index in indices]
                marks = self.seen.marks(base, hypotheses) if self.seen else None
                for n, choice in enumerate(self.choose(base.premises, hypotheses)):
                    seen = marks[n] if marks else frozenset()
                    attempts[indices[n]] = _attempt(requests[indices[n]], choice, seen)
        return [attempts[index] for index in range(len(requests))]


def _attempt(request: nsr.Request, choice: Choice, seen: frozenset[str]) -> nsr.Attempt:
    answer, usage, marks = choice.answer, nsr.Usage(choice.calls), choice.marks | seen
    if choice.failure:
        return nsr.Attempt(failure=choice.failure, usage=usage)
    trace = (*readings(request.problem, answer.premises),) if request.trace else ()
    return nsr.Attempt(answer, usage=usage, margin=choice.margin, marks=marks, trace=trace)


def positions(logits: Tensor) -> list[tuple[int, ...]]:
    """Give each row's premises, from 1, whose probability is above a half."""
    chosen: list[list[int]] = [[] for _ in range(len(logits))]
    for row, column in (logits > 0).nonzero().tolist():
        chosen[row].append(column + 1)
    return list(map(tuple, chosen))
