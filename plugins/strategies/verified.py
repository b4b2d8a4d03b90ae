"""The ``verified`` strategy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field

import nsr
from nsr.plugins.strategies.tracing import outcome

"""The code of a failure that only says that no draw passed the check."""

_ORACLE_ASSISTED = frozenset({"oracle-assisted"})

# Drawing again would meet the same refusal or the same exception.
_FINAL = ("unsupported", "error")


class VerifiedOptions(nsr.Options):
    draws: int = Field(default=3, ge=1, le=1000, description="The most draws for each problem")
    fallback: str | None = Field(
        default=None, description="A solver to hand over to when no draw is accepted"
    )


@dataclass
class _Trial:
    """What has been drawn for one request, and what was accepted."""

    request: nsr.Request
    attempts: list[nsr.Attempt] = field(default_factory=list)
    steps: list[nsr.Step] = field(default_factory=list)
    answer: Any = None
    origin: str = "rejected"

    @property
    def worth_drawing(self) -> bool:
        failure = self.attempts[-1].failure if self.attempts else None
        return self.answer is None and not (failure and failure.status in _FINAL)


class Verified(nsr.Strategy):
    """Passes on only what the task's check accepts, and says so: checking can amount to solving."""

    Options = VerifiedOptions
    options: VerifiedOptions
    solver_options = ("fallback",)

    def __init__(
        self, inner: nsr.Solver, options: Any = None, fallback: nsr.Solver | None = None
    ) -> None:
        super().__init__(inner, options)
        self.fallback = fallback
        self.deterministic = inner.deterministic and (fallback is None or fallback.deterministic)
        if fallback and not fallback.converses:
            self.converses = False

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        return None if self.fallback else self.inner.refusal(problem)

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        trials = [_Trial(request) for request in requests]
        draws = 1 if self.inner.deterministic else self.options.draws
        for draw in range(draws):
            pending = [trial for trial in trials if trial.worth_drawing]
            self._ask(self.inner, pending, draw, "redrawn" if draw else "first-draw")
        if self.fallback:
            pending = [trial for trial in trials if trial.answer is None]
            self._ask(self.fallback, pending, draws, "fallback")
        return [self._conclude(trial) for trial in trials]

    def _ask(self, solver: nsr.Solver, trials: list[_Trial], draw: int, origin: str) -> None:
        attempts = solver.solve([trial.request.redraw(draw) for trial in trials]) if trials else ()
        for trial, attempt in zip(trials, attempts, strict=True):
            if solver is self.fallback:  # `calls` counts the solver under test.
                attempt = replace(attempt, usage=replace(attempt.usage, calls=0))
            trial.attempts.append(attempt)
            if not attempt.failure:
                trial.answer = self.task.check(trial.request.problem, attempt.answer)
            verdict = "rejected"
            if trial.answer is not None:
                verdict = "accepted" if trial.answer == attempt.answer else "trimmed"
                own = verdict == "trimmed" and solver is self.inner
                trial.origin = "trimmed" if own else origin
            if trial.request.trace:
                who = f"fallback {solver.name}" if solver is self.fallback else f"draw {draw + 1}"
                text = f"{who}: {outcome(self.task, attempt)}, {verdict}"
                trial.steps.append(nsr.Step(text, attempt.trace))

    def _conclude(self, trial: _Trial) -> nsr.Attempt:
        last = trial.attempts[-1]
        # A language model's reply would be graded again as the answer, so it must be that.
        is_its_own = trial.answer == last.answer and (not last.failure or len(trial.attempts) == 1)
        result = replace(
            last,
            answer=trial.answer,
            failure=self._failure(trial.attempts) if trial.answer is None else None,
            reply=last.reply if is_its_own or not last.replies else None,
            marks=_ORACLE_ASSISTED,
            trace=(nsr.Step("verified (oracle-assisted)", tuple(trial.steps)),)
            if trial.steps
            else (),
        ).built_on(trial.attempts)
        counts = {**result.counts, trial.origin: result.counts.get(trial.origin, 0) + 1}
        return replace(result, counts=counts, solver=last.solver or result.solver)

    def _failure(self, attempts: list[nsr.Attempt]) -> nsr.Failure:
        if answers := [attempt for attempt in attempts if not attempt.failure]:
            last = nsr.shorten(outcome(self.task, answers[-1]))
            message = (
                f"the check rejected {nsr.counted(len(answers), 'answer')}, the last being {last}"
            )
            return nsr.Failure("wrong", "rejected", message)
        failure = [attempt.failure for attempt in attempts if attempt.failure][-1]
        return failure if failure.status in _FINAL else replace(failure, code="rejected")
