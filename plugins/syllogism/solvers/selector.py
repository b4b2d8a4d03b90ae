"""What the neural premise selectors share: their training data, and how they answer."""

import hashlib
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor

import nsr
from nsr.plugins.neural.solver import SEEN_IN_TRAINING, NetworkSolver
from nsr.plugins.syllogism.language.explanation import readings
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.inference import Inference
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Query, Selection


class TrainingExample(NamedTuple):
    premises: tuple[Proposition, ...]
    labels: dict[Proposition, Inference | None]

    @classmethod
    def of(cls, base: Base, hypotheses: Iterable[Proposition]) -> "TrainingExample":
        if base.clash:
            raise nsr.NsrError(f"nothing can be learnt from premises that clash: {base.clash_text}")
        return cls(base.premises, {each: base.walks.prove(each) for each in hypotheses})


def given_examples(task: Any, job: nsr.TrainingJob) -> list[TrainingExample]:
    """Take the user's problems, or else the training part of the task's split."""
    problems: Sequence[Query] = task.training_problems() if job.problems is None else job.problems
    if not problems:
        raise nsr.NsrError("there are no problems to train on")
    bases: dict[tuple[Proposition, ...], Base] = {}
    hypotheses = defaultdict(list)
    same_as = lru_cache(lambda base: bases.setdefault(base.premises, base))
    for problem in problems:
        hypotheses[same_as(problem.base)].append(problem.hypothesis)
    return [TrainingExample.of(base, each) for base, each in hypotheses.items()]


def fingerprint(examples: Iterable[TrainingExample]) -> str:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(_text([*example.premises, *example.labels]).encode())
    return digest.hexdigest()[:16]


class Seen(BaseModel):
    """The problems of a training on one base, so that a test on them cannot pass unnoticed."""

    premises: list[Proposition]
    hypotheses: list[Proposition]

    @classmethod
    def of(cls, examples: Sequence[TrainingExample]) -> "Seen | None":
        (premises, labels), *others = examples
        return None if others else cls(premises=list(premises), hypotheses=list(labels))

    def marks(self, base: Base, hypotheses: Iterable[Proposition]) -> list[frozenset[str]]:
        is_same = len(base) == len(self.premises) and set(base.premises) == set(self.premises)
        return [
            SEEN_IN_TRAINING if is_same and each in self._known else frozenset()
            for each in hypotheses
        ]

    @cached_property
    def _known(self) -> set[Proposition]:
        return set(self.hypotheses)


def _text(claims: Iterable[Proposition]) -> str:
    return "".join(f"{claim.notation}\n" for claim in claims)


class Choice(NamedTuple):
    answer: Selection
    margin: float
    """The distance from 0 of the logit that came nearest to changing the answer."""
    calls: int = 1
    """How many sets of premises the network was asked about."""
    marks: frozenset[str] = frozenset()
    failure: nsr.Failure | None = None
    """Why the answer does not count, if so."""


class Asked(NamedTuple):
    """The hypotheses about one base."""

    premises: Sequence[Proposition]
    hypotheses: Sequence[Proposition]


class Selector(NetworkSolver):
    strategy_defaults: ClassVar = {"verified.fallback": "syllogism/prover"}
    deterministic = True
    seen: Seen | None

    @abstractmethod
    def choose(
        self, premises: Sequence[Proposition], hypotheses: Sequence[Proposition]
    ) -> Iterable[Choice]:
        """Answer hypotheses about one base. It gets the bare premises, and so no prover."""

    def choose_all(self, bases: Iterable[Asked]) -> Iterator[Choice]:
        """Answer the hypotheses about several bases, in order."""
        for each in bases:
            yield from self.choose(*each)

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        groups: dict[Base, list[int]] = defaultdict(list)
        for index, request in enumerate(requests):
            groups[request.problem.base].append(index)
        asked = {
            base: [requests[index].problem.hypothesis for index in indices]
            for base, indices in groups.items()
        }
        attempts = {}
        with torch.inference_mode(), self.hardware.autocast():
            choices = self.choose_all(Asked(base.premises, own) for base, own in asked.items())
            for base, indices in groups.items():
                marks = self.seen.marks(base, asked[base]) if self.seen else None
                for n, index in enumerate(indices):
                    seen = marks[n] if marks else frozenset()
                    attempts[index] = _attempt(requests[index], next(choices), seen)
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
