"""The ``exact`` solver."""

from random import Random

import nsr


class Exact(nsr.SimpleSolver[str, str]):
    """Applies the task's own definition. It is symbolic, and always right."""

    needs = (nsr.SequenceTask,)
    deterministic = True

    def answer(self, problem: str, rng: Random) -> str:
        return self.task.reference(problem)
