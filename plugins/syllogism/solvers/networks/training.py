"""``nsr train`` for the four networks."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import torch

import nsr
from nsr.plugins.neural.trainer import Training, muon_optimizers
from nsr.plugins.syllogism.data.sampling import generated_base
from nsr.plugins.syllogism.data.splits import labelled
from nsr.plugins.syllogism.solvers.networks.cnn import KERNEL
from nsr.plugins.syllogism.solvers.networks.network import Config, Network
from nsr.plugins.syllogism.solvers.networks.objective import PremiseObjective
from nsr.plugins.syllogism.solvers.networks.options import EpochOptions, RnnTrainingOptions
from nsr.plugins.syllogism.solvers.training_data import (
    Seen,
    TrainingExample,
    fingerprint,
    given_examples,
)

MAX_INPUTS = 250_000
"""One-hot inputs. The perceptron has ``width`` weights for each."""

_EPSILON = 1e-7  # Keras's, which the paper used.
_OF_EACH_KIND = 100
_SCORED = 10_000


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
