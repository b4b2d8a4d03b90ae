"""The wrapper that holds every solver and strategy to the Solver contract."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from nsr.core.specs.solver import Refusal, Solver, Strategy
from nsr.core.values.attempts import AskedStep, Attempt, Failure, Request, Usage
from nsr.core.values.errors import LimitError, NsrError, explain

log = logging.getLogger(__name__)

OUT_OF_MEMORY = Failure("error", "out-of-memory", "the machine ran out of memory")
"""No fault of the input. As an ``error``, it is tried again when a run is resumed."""


class Guard(Strategy):
    """Applies refusals, confines exceptions, and counts the calls of an innermost solver."""

    def __init__(self, inner: Solver) -> None:
        super().__init__(inner)
        self.name = inner.name
        self.calls = 0

    def solve(self, requests: Sequence[Request]) -> list[Attempt]:
        refusals = [self._refuse(request.problem) for request in requests]
        taken = [request for request, no in zip(requests, refusals, strict=True) if no is None]
        attempts = iter(self._ask(taken) if taken else ())
        results = [refusal or next(attempts) for refusal in refusals]
        if isinstance(self.inner, Strategy) or not any(each.keep_steps for each in requests):
            return results
        return [
            replace(attempt, steps=(AskedStep(request.problem, attempt),))
            for request, attempt in zip(requests, results, strict=True)
        ]

    def _refuse(self, problem: Any) -> Attempt | None:
        try:
            refusal: Refusal | None = self.inner.refusal(problem)
            if refusal is None:
                return None
            return Attempt(failure=Failure("unsupported", refusal.code, refusal.message))
        except NsrError:
            raise
        except Exception as error:
            return self._crashed(error)

    def _ask(self, requests: Sequence[Request]) -> list[Attempt]:
        self.calls += len(requests)
        try:
            attempts = list(self.inner.solve(requests))
        except NsrError:
            raise
        except (Exception, SystemExit) as error:
            if len(requests) == 1:
                return [self._sign(self._crashed(error))]
        else:
            if len(attempts) != len(requests) or not all(isinstance(a, Attempt) for a in attempts):
                raise NsrError(f"{self.name} must return one nsr.Attempt for each request")
            return [self._sign(attempt) for attempt in attempts]
        half = len(requests) // 2
        return self._ask(requests[:half]) + self._ask(requests[half:])

    def _crashed(self, error: BaseException) -> Attempt:
        if isinstance(error, LimitError):
            return Attempt(failure=Failure("unsupported", error.code, error.message))
        if isinstance(error, MemoryError):
            return Attempt(failure=OUT_OF_MEMORY)
        log.debug("%s raised", self.name, exc_info=error)
        return Attempt(
            failure=Failure("error", "exception", f"{self.name} raised {explain(error)}")
        )

    def _sign(self, attempt: Attempt) -> Attempt:
        if isinstance(self.inner, Strategy):
            return attempt
        if attempt.usage.calls == 1 and attempt.solver == self.name:
            return attempt
        if attempt.usage.calls > 1:
            self.calls += attempt.usage.calls - 1
            return replace(attempt, solver=self.name)
        return replace(attempt, solver=self.name, usage=_one_call(attempt.usage))


@lru_cache(maxsize=256)  # A network's thousands of small answers have only a few usages.
def _one_call(usage: Usage) -> Usage:
    return replace(usage, calls=1)
