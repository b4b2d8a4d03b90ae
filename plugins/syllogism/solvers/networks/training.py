"""Training the four networks. The defaults are the paper's (Table 9 and A.3)."""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.solver import TrainingOptions
from nsr.plugins.neural.trainer import Training, muon_optimizers, scores
from nsr.plugins.syllogism.data.generator import generated_base
from nsr.plugins.syllogism.data.splits import labelled
from nsr.plugins.syllogism.solvers.networks.models import KERNEL, Config, Network
from nsr.plugins.syllogism.solvers.selector import (
    Seen,
    TrainingExample,
    fingerprint,
    given_examples,
)

ROWS_PER_PASS = 256

MAX_INPUTS = 250_000
"""One-hot inputs. The perceptron has ``width`` weights for each."""

_EPSILON = 1e-7  # Keras's, which the paper used.
_OF_EACH_KIND = 100
_SCORED = 10_000


class EpochOptions(TrainingOptions):
    added_later = frozenset({"optimizer"})

    width: int = Field(default=250, ge=1, le=100_000, description="Units of the tanh layer")
    embedding: int | None = Field(
        default=None, ge=1, le=4096, description="Size of learned embeddings. Unset: one-hot input"
    )
    epochs: int = Field(
        default=250, ge=0, description="Passes over the data, unless --steps is set"
    )
    batch: int = Field(default=20, ge=1, description="Examples a step")
    learning_rate: float = Field(default=1e-3, gt=0, description="Its peak, if it has a schedule")
    optimizer: Literal["paper", "muon"] = Field(
        default="paper", description="The paper's Adam or Adamax, or Muon, which needs fewer epochs"
    )
    schedule: Literal["constant", "one-cycle"] = Field(
        default="constant", description="Of the learning rate"
    )
    validation: float = Field(
        default=0.1, ge=0, lt=1, description="Share of the training part kept out and scored apart"
    )
    bases: int | None = Field(
        default=None, ge=2, le=100_000, description="Train on this many generated bases, not on one"
    )


class MlpTrainingOptions(EpochOptions):
    width: int = Field(default=2500, ge=1, le=100_000, description="Units of the tanh layer")


class RnnTrainingOptions(EpochOptions):
    cell: Literal["simple", "lstm", "gru"] = Field(default="simple", description="Of both layers")


class CnnTrainingOptions(EpochOptions):
    width: int = Field(default=512, ge=1, le=100_000, description="Filters")


class EncoderTrainingOptions(EpochOptions):
    epochs: int = Field(
        default=350, ge=0, description="Passes over the data, unless --steps is set"
    )
    dropout: float = Field(default=0.1, ge=0, lt=1, description="After attention and feed-forward")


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


def train_network(
    architecture: str,
    build: Callable[[Config], Network],
    task: Any,
    recipe: EpochOptions,
    job: nsr.TrainingJob,
) -> dict[str, Any]:
    training = Training(architecture, task, recipe, job)
    examples = _generated(task, recipe.bases, job) if recipe.bases else given_examples(task, job)
    config = _config(examples, recipe, job.seed)
    model = training.build(lambda: build(config))
    objective = PremiseObjective(model, config, examples, recipe, job.seed)
    parts = {"training": objective.training, "validation": objective.validation}
    return training.fit(
        model,
        objective,
        config,
        training.steps(recipe.epochs * objective.steps_per_epoch),
        fingerprint(examples),
        figures=lambda: {k: objective.score(v[:_SCORED]) for k, v in parts.items() if len(v)},
        optimizer=_optimizers(model, recipe),
        schedule=recipe.schedule,
        gradient_norm=None,
    )


def _optimizers(model: Network, recipe: EpochOptions) -> list[torch.optim.Optimizer]:
    if recipe.optimizer == "muon":
        return muon_optimizers(model)
    if isinstance(recipe, RnnTrainingOptions):
        return [torch.optim.Adamax(model.parameters(), eps=_EPSILON)]
    return [torch.optim.Adam(model.parameters(), eps=_EPSILON, fused=True)]


def _generated(task: Any, count: int, job: nsr.TrainingJob) -> list[TrainingExample]:
    if job.problems is not None or (task.background.base and not task.options.split):
        raise nsr.NsrError("give either a base or problems to train on, or a number of bases")
    examples = []
    for number in range(count):
        rng = Random(nsr.derive_seed(job.seed, "training-base", number))
        labels = labelled(base := generated_base(rng, task.options))
        kinds = ([h for h in labels if bool(labels[h]) == valid] for valid in (True, False))
        drawn = [h for kind in kinds for h in rng.sample(kind, min(len(kind), _OF_EACH_KIND))]
        examples.append(TrainingExample.of(base, drawn))
    return examples


def _config(examples: Sequence[TrainingExample], recipe: EpochOptions, seed: int) -> Config:
    sizes = sorted({len(example.premises) for example in examples})
    if len(sizes) > 1:
        raise nsr.NsrError(
            f"the problems have {sizes[0]:,} to {sizes[-1]:,} premises, and this network takes one "
            "fixed number; gnn takes any"
        )
    claims = (claim for example in examples for claim in (*example.premises, *example.labels))
    terms = sorted({term for claim in claims for term in claim[1:]})
    if sizes[0] < KERNEL or 3 * sizes[0] * len(terms) > MAX_INPUTS:
        raise nsr.NsrError(
            f"this network needs at least {KERNEL} premises, and at most {MAX_INPUTS:,} inputs "
            f"(3 x premises x terms); the base has {sizes[0]:,} premises and {len(terms):,} terms"
        )
    config = Config(
        terms=terms,
        premises=sizes[0],
        seed=nsr.derive_seed(seed, "base-weights"),
        seen=Seen.of(examples),
        **recipe.model_dump(include={"width", "embedding", "cell", "dropout"}),
    )
    if len(examples) == 1:
        config.base = list(map(config.encode, examples[0].premises))
    return config
