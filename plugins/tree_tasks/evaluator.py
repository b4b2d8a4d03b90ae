"""The ``evaluator`` solver."""

from random import Random
from typing import Any

import nsr


class Evaluator(nsr.SimpleSolver):
    """Applies the task's own operators. It is symbolic, and always right."""

    needs = (nsr.TreeTask,)
    deterministic = True

    def answer(self, problem: nsr.Expression, rng: Random) -> Any:
        return self.task.reference(problem)
