"""A stand-in for a solver whose calls cost money, so that they can be counted beforehand."""

from collections.abc import Sequence

from nsr.core.attempts import Attempt, Request
from nsr.core.solver import Solver


class StandIn(Solver):
    """Gives the reference answer. Its records are never shown or stored."""

    name = "stand-in"

    def solve(self, requests: Sequence[Request]) -> list[Attempt]:
        return [Attempt(self.task.reference(each.problem), reply=self.name) for each in requests]
