"""What the four networks learn: binary cross-entropy on each premise, epoch by epoch."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.trainer import scores
from nsr.plugins.syllogism.solvers.networks.network import Config, Network
from nsr.plugins.syllogism.solvers.networks.options import EpochOptions
from nsr.plugins.syllogism.solvers.training_data import TrainingExample

ROWS_PER_PASS = 256


class PremiseObjective:
    def __init__(
        self,
        model: Network,
        config: Config,
        examples: Sequence[TrainingExample],
        recipe: EpochOptions,
        seed: int,
    ) -> None:
        self.state: dict[str, Tensor] = {}
        self._model, self._batch, self._seed = model, recipe.batch, seed
        torch_device = model.vectors.table.device
        rows = [(n, *pair) for n, example in enumerate(examples) for pair in example.labels.items()]
        bases = [list(map(config.encode, example.premises)) for example in examples]
        self._bases = torch.tensor(bases, device=torch_device)
        self._base_of = torch.tensor([n for n, _, _ in rows], device=torch_device)
        self._hypotheses = torch.tensor([config.encode(h) for _, h, _ in rows], device=torch_device)
        labels = torch.zeros(len(rows), config.premises, dtype=torch.bool)
        for row, (_, _, inference) in enumerate(rows):
            if inference:
                labels[row, [position - 1 for position in inference.premises]] = True
        self._labels = labels.to(torch_device)

        order = self._shuffled(len(rows), "validation")
        held = int(recipe.validation * len(rows))
        self.validation, self.training = order[:held], order[held:]
        self.steps_per_epoch = math.ceil(len(self.training) / recipe.batch)
        self._epoch: tuple[int, Tensor] | None = None

    def losses(self, step: int) -> Iterator[Tensor]:
        epoch, number = divmod(step, self.steps_per_epoch)
        if self._epoch is None or self._epoch[0] != epoch:
            self._epoch = epoch, self.training[self._shuffled(len(self.training), "epoch", epoch)]
        batch = self._epoch[1][number * self._batch : (number + 1) * self._batch]
        for rows in filter(len, torch.split(parallel.share(batch), ROWS_PER_PASS)):
            loss = binary_cross_entropy_with_logits(self._logits(rows), self._labels[rows].float())
            yield loss * (len(rows) / len(batch))

    @torch.no_grad()
    def score(self, rows: Tensor) -> dict[str, float]:
        parts = torch.split(rows, ROWS_PER_PASS)
        right = sum(int(((self._logits(p) > 0) == self._labels[p]).all(1).sum()) for p in parts)
        return scores(right, len(rows))

    def _logits(self, rows: Tensor) -> Tensor:
        hypotheses = self._hypotheses[rows]
        if len(self._bases) == 1:
            return self._model.forward(self._bases[0], hypotheses)
        bases = self._bases[self._base_of[rows]]
        return self._model.naive(torch.cat([bases, hypotheses[:, None]], 1))

    def _shuffled(self, count: int, purpose: str, *path: int) -> Tensor:
        generator = torch.Generator().manual_seed(nsr.derive_seed(self._seed, purpose, *path))
        return torch.randperm(count, generator=generator).to(self._bases.device)
