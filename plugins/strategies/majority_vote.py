"""The ``majority-vote`` strategy."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

import nsr
from nsr.plugins.strategies.tracing import outcome

log = logging.getLogger(__name__)


class MajorityVoteOptions(nsr.Options):
    votes: int = Field(default=7, ge=1, le=1000, description="Independent draws for each problem")


class MajorityVote(nsr.Strategy):
    """Failed draws do not vote. A tie goes to the answer that was drawn first."""

    Options = MajorityVoteOptions
    options: MajorityVoteOptions

    def __init__(self, inner: nsr.Solver, options: Any = None) -> None:
        super().__init__(inner, options)
        self.converses = False
        if inner.deterministic and self.options.votes > 1:
            log.warning(
                "majority-vote: the solver is deterministic, so its %d draws cannot differ; "
                "let it sample, for example with a temperature above 0",
                self.options.votes,
            )

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        votes = self.options.votes
        draws = self.inner.solve([each.redraw(vote) for each in requests for vote in range(votes)])
        return [
            self._count(request, draws[index * votes : (index + 1) * votes])
            for index, request in enumerate(requests)
        ]

    def _count(self, request: nsr.Request, draws: Sequence[nsr.Attempt]) -> nsr.Attempt:
        groups: list[list[nsr.Attempt]] = []
        for draw in draws:
            if draw.failure:
                continue
            for group in groups:
                if self.task.same_answer(request.problem, group[0].answer, draw.answer):
                    group.append(draw)
                    break
            else:
                groups.append([draw])
        groups.sort(key=len, reverse=True)  # Stable, which is what breaks ties.

        chosen = draws[0]
        if groups:
            answers = [draw.answer for draw in groups[0]]
            chosen = groups[0][self.task.best_answer(request.problem, answers)]
        details = {**chosen.details, "votes": [len(group) for group in groups]}
        trace = (self._describe(draws, groups),) if request.trace else ()
        return replace(chosen, reply=None, details=details, trace=trace).built_on(draws)

    def _describe(self, draws: Sequence[nsr.Attempt], groups: list[list[nsr.Attempt]]) -> nsr.Step:
        tally = [f"{len(group)} for {outcome(self.task, group[0])}" for group in groups]
        if failed := len(draws) - sum(map(len, groups)):
            tally.append(f"{failed} failed")
        steps = tuple(
            nsr.Step(f"draw {number}: {outcome(self.task, draw)}", draw.trace)
            for number, draw in enumerate(draws, 1)
            if draw.trace
        )
        return nsr.Step(f"vote: {', '.join(tally)}", steps)
