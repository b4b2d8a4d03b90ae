"""The ``majority-vote`` strategy."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import Field, model_validator

import nsr
from nsr.plugins.strategies.tracing import outcome

log = logging.getLogger(__name__)

_CAPPED = "vote-capped"


class MajorityVoteOptions(nsr.Options):
    added_later = frozenset({"lead"})

    votes: int = Field(
        default=7,
        ge=1,
        le=1000,
        description="Independent draws for each problem; with a lead, the most that are made",
    )
    lead: int | None = Field(
        default=None, ge=1, description="Stop once one answer leads every other by this many votes"
    )

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.lead and self.lead > self.votes:
            raise ValueError(
                f"a lead of {self.lead} cannot be reached in {nsr.counted(self.votes, 'vote')}; "
                "raise majority-vote.votes"
            )
        return self


@dataclass(slots=True)
class _Poll:
    """One request's draws so far, and those with an answer in groups, by first appearance."""

    request: nsr.Request
    draws: list[nsr.Attempt] = field(default_factory=list)
    groups: list[list[nsr.Attempt]] = field(default_factory=list)

    def add(self, task: nsr.Task, draw: nsr.Attempt) -> None:
        self.draws.append(draw)
        if draw.failure:
            return
        for group in self.groups:
            if task.same_answer(self.request.problem, group[0].answer, draw.answer):
                group.append(draw)
                return
        self.groups.append([draw])

    @property
    def lead(self) -> int:
        *_, second, first = sorted([0, 0, *map(len, self.groups)])
        return first - second


class MajorityVote(nsr.Strategy):
    """Failed draws do not vote. A tie goes to the answer that was drawn first."""

    Options = MajorityVoteOptions
    options: MajorityVoteOptions

    def __init__(self, inner: nsr.Solver, options: Any = None) -> None:
        super().__init__(inner, options)
        self.converses = False
        if inner.deterministic and (least := self.options.lead or self.options.votes) > 1:
            log.warning(
                "majority-vote: the solver is deterministic, so its %d draws cannot differ; "
                "let it sample, for example with a temperature above 0",
                least,
            )

    @staticmethod
    def vote_rule(options: MajorityVoteOptions) -> tuple[int, int | None]:
        return options.votes, options.lead

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        waiting = polls = [_Poll(request) for request in requests]
        while wanted := [(poll, vote) for poll in waiting for vote in self._next_round(poll)]:
            draws = self.inner.solve([poll.request.redraw(vote) for poll, vote in wanted])
            for (poll, _), draw in zip(wanted, draws, strict=True):
                poll.add(self.task, draw)
            waiting = [poll for poll, vote in wanted if vote == len(poll.draws) - 1]
        return [self._conclude(poll) for poll in polls]

    def _next_round(self, poll: _Poll) -> range:
        """Number the fewest draws that could decide, so that none is made after the decision."""
        votes, lead, done = self.options.votes, self.options.lead, len(poll.draws)
        return range(done, votes if lead is None else min(votes, done + lead - poll.lead))

    def _conclude(self, poll: _Poll) -> nsr.Attempt:
        request, draws = poll.request, poll.draws
        groups = sorted(poll.groups, key=len, reverse=True)  # Stable, which is what breaks ties.
        chosen = draws[0]
        if groups:
            answers = [draw.answer for draw in groups[0]]
            chosen = groups[0][self.task.best_answer(request.problem, answers)]
        is_capped = self.options.lead is not None and poll.lead < self.options.lead
        result = replace(
            chosen,
            reply=None,
            details={**chosen.details, "votes": [len(group) for group in groups]},
            trace=(self._describe(draws, groups, is_capped),) if request.trace else (),
            draws=tuple(draw.failure or draw.answer for draw in draws),
        ).built_on(draws)
        if not is_capped:
            return result
        counts = {**result.counts, _CAPPED: result.counts.get(_CAPPED, 0) + 1}
        return replace(result, counts=counts)

    def _describe(
        self, draws: Sequence[nsr.Attempt], groups: list[list[nsr.Attempt]], is_capped: bool
    ) -> nsr.Step:
        tally = [f"{len(group)} for {outcome(self.task, group[0])}" for group in groups]
        if failed := len(draws) - sum(map(len, groups)):
            tally.append(f"{failed} failed")
        steps = tuple(
            nsr.Step(f"draw {number}: {outcome(self.task, draw)}", draw.trace)
            for number, draw in enumerate(draws, 1)
            if draw.trace
        )
        cap = f"; capped before a lead of {self.options.lead}" if is_capped else ""
        return nsr.Step(f"vote: {', '.join(tally)}{cap}", steps)
