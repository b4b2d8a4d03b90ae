"""The ``ast-recursive`` strategy."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

import nsr
from nsr.plugins.strategies.reduction import Reduction
from nsr.plugins.strategies.tracing import outcome

_DEFAULT_HEIGHT = 4


class AstRecursiveOptions(nsr.Options):
    height: int | None = Field(
        default=None,
        ge=1,
        description="The tallest subtree to ask about. Unset: the solver's trusted height, "
        f"or {_DEFAULT_HEIGHT} if it states none",
    )


class _Question:
    """One request to the inner solver, which any number of equal subtrees may share."""

    __slots__ = ("attempt", "request")
    attempt: nsr.Attempt

    def __init__(self, request: nsr.Request) -> None:
        self.request = request


class AstRecursive(nsr.Strategy):
    """Replaces subtrees by their answers, in one batch per wave for all problems together."""

    Options = AstRecursiveOptions
    options: AstRecursiveOptions
    needs = (nsr.Decomposable,)

    def __init__(self, inner: nsr.Solver, options: Any = None) -> None:
        super().__init__(inner, options)
        self.height = self.options.height or inner.trusted_height or _DEFAULT_HEIGHT
        self.trusted_height = None

    def refusal(self, problem: Any) -> None:
        """Take everything: the inner solver is asked only about the parts."""

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        active = jobs = [_Job(self.task, request, self.height) for request in requests]
        known: dict[Hashable, _Question] = {}
        while active:
            fresh: list[_Question] = []
            waves = [self._pose(job, known, fresh) for job in active]
            if fresh:
                attempts = self.inner.solve([question.request for question in fresh])
                for question, attempt in zip(fresh, attempts, strict=True):
                    question.attempt = attempt
            for job, questions in zip(active, waves, strict=True):
                job.advance(questions)
            active = [job for job in active if job.result is None]
        return [job.result for job in jobs if job.result]

    def _pose(
        self, job: "_Job", known: dict[Hashable, _Question], fresh: list[_Question]
    ) -> list[_Question]:
        """Give a question for each subtree of the job's next wave; add new ones to ``fresh``."""
        request, merge = job.request, self.inner.deterministic
        questions = []
        for root in job.roots:
            tree = job.reduction.subtree(root)
            # Draws stay apart: an outer strategy that asks again means it.
            key = (tree.labels, tree.arities, request.draw)
            if (question := known.get(key)) is None:
                part = replace(request, problem=self.task.from_tree(tree), turns=())
                question = _Question(part if merge else part.redraw(root))
                fresh.append(question)
                if merge:
                    known[key] = question
            questions.append(question)
        return questions


class _Job:
    """The progress of one request through its waves."""

    def __init__(self, task: Any, request: nsr.Request, height: int) -> None:
        self.task = task
        self.request = request
        self.reduction = Reduction(task.to_tree(request.problem), height)
        self.result: nsr.Attempt | None = None
        self._waves_done = 0
        self._asked: set[_Question] = set()
        self._trace: list[nsr.Step] = []

    @property
    def roots(self) -> list[int]:
        return self.reduction.waves[self._waves_done]

    def advance(self, questions: list[_Question]) -> None:
        """Put a wave's answers into the tree. The last wave, or a failure, sets ``result``."""
        roots = self.roots
        self._waves_done += 1
        self._asked.update(questions)
        if self.request.trace:
            self._trace.append(self._describe(questions))
        for root, question in zip(roots, questions, strict=True):
            attempt = question.attempt
            if attempt.failure:
                self._finish(nsr.Attempt(failure=self._locate(attempt.failure, root, question)))
                return
            self.reduction.replace(root, self.task.answer_tree(attempt.answer))
        if self._waves_done == len(self.reduction.waves):
            self._finish(nsr.Attempt(questions[0].attempt.answer))

    def _finish(self, result: nsr.Attempt) -> None:
        result = replace(result, details={"waves": self._waves_done}, trace=tuple(self._trace))
        self.result = result.built_on([question.attempt for question in self._asked])

    def _locate(self, failure: nsr.Failure, root: int, question: _Question) -> nsr.Failure:
        first, last = self.reduction.leaves(root)
        leaves = f"leaf {first}" if first == last else f"leaves {first} to {last}"
        subtree = nsr.shorten(str(question.request.problem))
        place = f"wave {self._waves_done}, subtree {subtree} ({leaves} of the problem)"
        return replace(failure, message=f"{place}: {failure.message}")

    def _describe(self, questions: list[_Question]) -> nsr.Step:
        steps = tuple(
            nsr.Step(
                f"{question.request.problem} => {outcome(self.task, question.attempt)}"
                + (f"  ({count} times)" if count > 1 else ""),
                question.attempt.trace,
            )
            for question, count in Counter(questions).items()
        )
        size = f"{len(questions):,} subtree{'s' if len(questions) > 1 else ''}"
        return nsr.Step(f"wave {self._waves_done}: {size}", steps)
