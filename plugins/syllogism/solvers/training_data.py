"""What a premise selector is trained on: bases, each with labelled hypotheses."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pydantic import BaseModel

import nsr
from nsr.plugins.neural.solver import SEEN_IN_TRAINING
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.inference import Inference
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Query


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
