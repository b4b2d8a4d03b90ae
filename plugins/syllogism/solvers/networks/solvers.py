"""The solvers ``mlp``, ``rnn``, ``cnn`` and ``transformer``."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import torch

import nsr
from nsr.plugins.neural.checkpoints import load_network
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Query, Selection
from nsr.plugins.syllogism.solvers.networks.models import Cnn, Config, Encoder, Rnn, build_mlp
from nsr.plugins.syllogism.solvers.networks.training import (
    ROWS_PER_PASS,
    CnnTrainingOptions,
    EncoderTrainingOptions,
    EpochOptions,
    MlpTrainingOptions,
    RnnTrainingOptions,
    train_network,
)
from nsr.plugins.syllogism.solvers.selector import Choice, Selector, positions


class _PaperSolver(Selector):
    """Selects the premises whose probability is above a half. None means "does not follow"."""

    architecture: ClassVar[str]
    build: ClassVar[Any]
    """Makes the network from its ``Config``."""

    def load(self, checkpoint: Path) -> None:
        self.model, self.config = load_network(
            checkpoint, self.architecture, self.task.name, Config, self.build
        )
        self.hardware.move(self.model)
        self.seen = self.config.seen
        known = self.config.term_tokens
        self._unknown_in = lru_cache(1)(lambda base: [t for t in base.terms if t not in known])

    @classmethod
    def train(cls, task: Any, options: EpochOptions, job: nsr.TrainingJob) -> dict[str, Any]:
        return train_network(cls.architecture, cls.build, task, options, job)

    def refusal(self, problem: Query) -> nsr.Refusal | None:
        if (count := len(problem.premises)) != self.config.premises:
            message = f"the network takes exactly {self.config.premises:,} premises, not {count:,}"
            return nsr.Refusal("size", message)
        own = [term for term in problem.hypothesis[1:] if term not in self.config.term_tokens]
        if unknown := own or self._unknown_in(problem.base):
            names = nsr.shorten(", ".join(unknown))
            return nsr.Refusal(nsr.VOCABULARY_REFUSAL, f"the network has no token for {names}")
        return None

    def choose(
        self, premises: Sequence[Proposition], hypotheses: Sequence[Proposition]
    ) -> Iterator[Choice]:
        base, asked = (
            torch.tensor(list(map(self.config.encode, claims)), device=self.hardware.torch_device)
            for claims in (premises, hypotheses)
        )
        for part in torch.split(asked, ROWS_PER_PASS):
            logits = self.model(base, part).float().cpu()
            margins = logits.abs().amin(1).tolist()
            for chosen, margin in zip(positions(logits), margins, strict=True):
                yield Choice(Selection(bool(chosen), chosen), margin)


class MlpSolver(_PaperSolver):
    command_name = architecture = "mlp"
    TrainingOptions = MlpTrainingOptions
    build = staticmethod(build_mlp)


class RnnSolver(_PaperSolver):
    command_name = architecture = "rnn"
    TrainingOptions = RnnTrainingOptions
    build = Rnn


class CnnSolver(_PaperSolver):
    command_name = architecture = "cnn"
    TrainingOptions = CnnTrainingOptions
    build = Cnn


class EncoderSolver(_PaperSolver):
    command_name, architecture = "transformer", "encoder"
    TrainingOptions = EncoderTrainingOptions
    build = Encoder
