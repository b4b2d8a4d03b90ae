"""The ``ast-recursive`` strategy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from pydantic import Field

import nsr
from nsr.plugins.strategies.tracing import outcome
from nsr.plugins.strategies.waves import Job, Question, Reduction, Waves, past_limit

_DEFAULT_HEIGHT = 4

# Cases multiply a problem's size, so trees go through their waves in groups of this many nodes.
# A tree's own bookkeeping takes as much memory as some more nodes would.
_GROUP_NODES = 1_000_000
_NODES_A_TREE = 50

_CASE_SPLIT = frozenset({"case-split"})


class AstRecursiveOptions(nsr.Options):
    height: int | None = Field(
        default=None,
        ge=1,
        description="The tallest subtree to ask about. Unset: the solver's trusted height, "
        f"or {_DEFAULT_HEIGHT} if it states none",
    )
    split_root: bool = Field(
        default=False,
        description="Ask about the root's operands first even if the whole is within the height, "
        "as the depth paper does",
    )


@dataclass
class _Inquiry:
    """All the work on one request: one tree or, after a case split, one for each condition."""

    request: nsr.Request
    conditions: Sequence[Any] = ()
    refusal: nsr.Attempt | None = None
    is_cut: bool = False
    jobs: list[Job] = field(default_factory=list)
    results: list[nsr.Attempt] = field(default_factory=list)
    asked: dict[Question, None] = field(default_factory=dict)


class AstRecursive(nsr.Strategy):
    """Replaces subtrees by their answers, in one batch per wave for all problems together."""

    Options = AstRecursiveOptions
    options: AstRecursiveOptions
    needs = (nsr.Decomposable,)

    def __init__(self, inner: nsr.Solver, options: Any = None) -> None:
        super().__init__(inner, options)
        self.height = self.options.height or inner.trusted_height or _DEFAULT_HEIGHT
        self.trusted_height = None
        self.converses = False
        self._trees = cast(nsr.Decomposable, self.task)
        self._cases = cast(nsr.Splittable, self.task)
        self._splits = isinstance(self.task, nsr.Splittable)
        self._derived: frozenset[str] = frozenset()
        if isinstance(self.task, nsr.Expandable):
            self._derived = self.task.derived_operators()

    def refusal(self, problem: Any) -> None:
        """Take everything: the inner solver is asked only about the parts."""

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        attempts: list[nsr.Attempt] = []
        waves = Waves(self.inner, self.height)
        # Only one group's problems are open at a time, so memory does not follow their number.
        inquiries: list[_Inquiry] = []
        nodes = 0
        for request in requests:
            inquiries.append(inquiry := self._plan(request))
            for job in self._jobs(inquiry):
                inquiry.jobs.append(job)
                nodes += len(job.reduction.tree) + _NODES_A_TREE
                if nodes >= _GROUP_NODES:
                    _run(waves, inquiries)
                    attempts += map(self._conclude, inquiries[:-1])
                    inquiries, nodes = [inquiry], 0
                    waves.forget(keep=inquiry.asked)
        _run(waves, inquiries)
        return [*attempts, *map(self._conclude, inquiries)]

    def _plan(self, request: nsr.Request) -> _Inquiry:
        if not self._splits:
            return _Inquiry(request)
        try:
            split = _Inquiry(request, self._cases.conditions(request.problem))
        except nsr.LimitError as error:
            split = _Inquiry(request, refusal=past_limit(error))
        if (split.conditions or split.refusal) and not self._can_read(request.problem):
            return split
        return _Inquiry(request)

    def _can_read(self, problem: Any) -> bool:
        """Ask the solver itself: a strategy between may hide its refusal behind a fallback."""
        solver = self.inner
        while isinstance(solver, nsr.Strategy):
            solver = solver.inner
        refusal = solver.refusal(problem)
        return refusal is None or refusal.code != nsr.VOCABULARY_REFUSAL

    def _jobs(self, inquiry: _Inquiry) -> Iterator[Job]:
        request = inquiry.request
        if not (inquiry.conditions or inquiry.refusal):
            yield self._job(inquiry, request, frozenset())
        for index, condition in enumerate(inquiry.conditions):
            case = replace(request, problem=self._cases.case(request.problem, condition))
            case = case if self.inner.deterministic else case.redraw(index)
            yield self._job(inquiry, case, self._derived)

    def _job(self, inquiry: _Inquiry, request: nsr.Request, derived: frozenset[str]) -> Job:
        tree = self._trees.to_tree(request.problem)
        reduction = Reduction(tree, self.height, split_root=self.options.split_root, alone=derived)
        inquiry.is_cut |= len(reduction.waves) > 1
        return Job(request, reduction, inquiry.asked, derived)

    def _conclude(self, inquiry: _Inquiry) -> nsr.Attempt:
        if inquiry.refusal:
            return inquiry.refusal
        own = self._join(inquiry) if inquiry.conditions else inquiry.results[0]
        attempt = own.built_on([question.attempt for question in inquiry.asked])
        # That a part was seen in training says nothing about the whole.
        was_whole = not (inquiry.conditions or inquiry.is_cut)
        marks = attempt.marks if was_whole else attempt.marks - {"seen-in-training"}
        return replace(attempt, marks=marks, steps=own.steps)

    def _join(self, inquiry: _Inquiry) -> nsr.Attempt:
        cases = list(zip(inquiry.conditions, inquiry.results, strict=True))
        waves = max(result.details["waves"] for result in inquiry.results)
        return replace(
            self._combine(cases),
            marks=_CASE_SPLIT,
            details={"waves": waves, "cases": len(cases)},
            trace=(self._describe(cases),) if inquiry.request.trace else (),
            steps=tuple(
                step._replace(case=str(condition))
                for condition, result in cases
                for step in result.steps
            ),
        )

    def _combine(self, cases: list[tuple[Any, nsr.Attempt]]) -> nsr.Attempt:
        for condition, result in cases:
            if failure := result.failure:
                message = f"case {condition}: {failure.message}"
                return nsr.Attempt(failure=replace(failure, message=message))
        answers = [result.answer for _, result in cases]
        try:
            return nsr.Attempt(self._cases.combine([condition for condition, _ in cases], answers))
        except nsr.LimitError as error:
            return past_limit(error)

    def _describe(self, cases: list[tuple[Any, nsr.Attempt]]) -> nsr.Step:
        steps = tuple(
            nsr.Step(f"{condition}: {outcome(self.task, result)}", result.trace)
            for condition, result in cases
        )
        count = nsr.counted(len(cases), "case")
        return nsr.Step(
            f"case split: the solver answers {count}, and the task writes the result", steps
        )


def _run(waves: Waves, inquiries: Sequence[_Inquiry]) -> None:
    """Finish the waiting jobs, and keep only their results."""
    waves.run([job for inquiry in inquiries for job in inquiry.jobs])
    for inquiry in inquiries:
        inquiry.results += (job.result for job in inquiry.jobs if job.result)
        inquiry.jobs.clear()
