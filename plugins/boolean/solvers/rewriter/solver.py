"""The ``rewriter`` solver."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import nsr
from nsr.plugins.boolean.logic.formula import DERIVED, FALSE, NOT, TRUE, Formula
from nsr.plugins.boolean.solvers.rewriter.network import (
    CERTIFIED_VARIABLES,
    LONGEST,
    RenamingEncoding,
    Rewriter,
    RewriterShape,
)
from nsr.plugins.boolean.solvers.rewriter.proof import check_steps
from nsr.plugins.boolean.solvers.rewriter.training import (
    ARCHITECTURE,
    RewriterTrainingOptions,
    train_rewriter,
)
from nsr.plugins.neural import Encoding, SequenceSolver
from nsr.plugins.neural.solver import BEYOND_TRAINING

log = logging.getLogger(__name__)

_NEVER_SHORTEST = frozenset({TRUE, FALSE, NOT, *DERIVED})


class RewriterSolver(SequenceSolver):
    """A network that writes the shortest formula for one operator over shortest formulas.

    ``ast-recursive`` puts such steps to it. Its answer is what it wrote, with the variables' names
    put back: nothing checks or corrects it.

    Examples:
        >>> pipeline = nsr.compose("boolean", solver="rewriter", strategies=["ast-recursive"])
        >>> pipeline.solve(["(x | y) & (x | z) & true"])[0].answer
        'x | (y & z)'
    """

    name = ARCHITECTURE
    Shape = RewriterShape
    TrainingOptions = RewriterTrainingOptions

    @classmethod
    def build(cls, shape: RewriterShape, vocabulary_size: int) -> Rewriter:
        return Rewriter(shape, vocabulary_size)

    @classmethod
    def encoding(cls, task: Any) -> Encoding:
        return RenamingEncoding(task)

    @classmethod
    def training_source(cls, task: Any, options: Any) -> None:
        return None

    @classmethod
    def train(cls, task: Any, options: Any, job: nsr.TrainingJob) -> dict[str, Any]:
        return train_rewriter(task, options, job)

    def load(self, checkpoint: Path) -> None:
        super().load(checkpoint)
        self.trusted_height = 1
        self._variables = RewriterShape.model_validate(self.config.shape).variables

    def refusal(self, problem: Formula) -> nsr.Refusal | None:
        if (count := len(problem.variables)) > self._variables:
            message = f"it has {count:,} variables, and the network knows {self._variables}"
            return nsr.Refusal(nsr.VOCABULARY_REFUSAL, message)
        return super().refusal(problem)

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        attempts = super().solve(requests)
        for number, request in enumerate(requests):
            if not _looks_like_step(request.problem.tree):
                attempts[number] = replace(attempts[number], marks=BEYOND_TRAINING)
                if not self._has_warned:
                    self._has_warned = True
                    log.warning(
                        "the rewriter was given operands that are not simplified; "
                        "it was trained for the strategy ast-recursive"
                    )
        return attempts

    def prove(
        self, strategies: Sequence[nsr.Strategy], on_progress: nsr.OnProgress
    ) -> nsr.Proof | None:
        """Check every step of up to 3 variables, unless a strategy would ask for other things."""
        heights = [getattr(strategy, "height", None) for strategy in strategies]
        if not self.deterministic or heights not in ([], [1]):
            return None
        return check_steps(self, min(self._variables, CERTIFIED_VARIABLES), on_progress)


def _looks_like_step(tree: nsr.Tree) -> bool:
    """Say whether the root's operands could be shortest formulas, going by their spelling alone."""
    end = len(tree) - 1
    for _ in range(tree.arities[-1]):
        start, missing = end, 1
        while missing:
            start -= 1
            missing += tree.arities[start] - 1
        operand = tree.labels[start:end]
        if len(operand) > LONGEST or (len(operand) > 1 and _NEVER_SHORTEST.intersection(operand)):
            return False
        end = start
    return True
