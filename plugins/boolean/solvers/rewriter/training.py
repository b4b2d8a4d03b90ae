"""``nsr train`` for the rewriter."""

from typing import Any

import numpy as np
import torch
from pydantic import Field

import nsr
from nsr.plugins.boolean.solvers.rewriter import steps
from nsr.plugins.boolean.solvers.rewriter.encoding import LONGEST, NAMES, TOKENS
from nsr.plugins.boolean.solvers.rewriter.network import Rewriter, RewriterShape
from nsr.plugins.boolean.solvers.rewriter.objective import StepObjective, margins
from nsr.plugins.neural.checkpoints import Header
from nsr.plugins.neural.devices import Device, seeded
from nsr.plugins.neural.sequence.config import SequenceConfig
from nsr.plugins.neural.solver import TrainingOptions
from nsr.plugins.neural.trainer import fit

ARCHITECTURE = "rewriter"
DEFAULT_STEPS = 8000

_HELD_OUT_DRAWS = 10_000


class RewriterTrainingOptions(RewriterShape, TrainingOptions):
    """The defaults are those of the shipped checkpoint."""

    batch: int = Field(default=512, ge=1, description="Examples a step")
    learning_rate: float = Field(default=8e-3, gt=0, description="Peak of the one-cycle schedule")
    weight_decay: float = Field(default=0.06, ge=0, description="Of the matrices that Muon trains")
    table_weight: float = Field(
        default=4.0, ge=0, description="Weight of the loss on the truth tables of subformulas"
    )


def train_rewriter(
    task: Any, options: RewriterTrainingOptions, job: nsr.TrainingJob
) -> dict[str, Any]:
    """Train on random steps, and score the network on steps that were held out.

    Args:
        task: The Boolean task. Its options have no say in the data.
        options: The network's shape and the recipe.
        job: Where to write, for how long to train, and the seed.

    Returns:
        The trainer's figures and, with 4 variables, ``held_out``.

    Raises:
        NsrError: The job has problems of its own.
    """
    if job.problems is not None:
        raise nsr.NsrError("the rewriter draws its own training steps; leave out --input")
    device = Device(options)
    config = SequenceConfig(
        shape=options.model_dump(include=set(RewriterShape.model_fields)),
        tokens=list(TOKENS),
        unseen_tokens=[],
        trained_height=None,
        longest_completion=LONGEST + 1,
    )
    header = Header(
        architecture=ARCHITECTURE,
        task=task.name,
        config=config.model_dump(),
        recipe=options.recipe(job, steps.fingerprint()),
        steps=DEFAULT_STEPS if job.steps is None else job.steps,
    )
    with seeded(job.seed):
        model = device.move(Rewriter(options, len(config.vocabulary)))
    objective = StepObjective(
        model,
        variables=options.variables,
        batch=options.batch,
        table_weight=options.table_weight,
        total=header.steps,
        seed=job.seed,
    )
    figures = fit(
        model,
        objective,
        header,
        job,
        learning_rate=options.learning_rate,
        save_seconds=options.save_seconds,
        optimizer=_optimizers(model, options.weight_decay),
        device=device,
    )
    if figures and options.variables == len(NAMES):
        draws = min(_HELD_OUT_DRAWS, max(header.steps, 1) * options.batch)
        figures["held_out"] = _score_held_out(model, draws, job.seed)
    return figures


def _optimizers(model: Rewriter, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Give Muon the hidden matrices, and AdamW the rest, both output layers among them."""
    hidden = (model.encoder, model.widen, model.blocks, model.hand_over, model.decoder)
    matrices = [each for part in hidden for each in part.parameters() if each.ndim == 2]
    rest = [each for each in model.parameters() if not any(each is other for other in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), fused=True),
    ]


def _score_held_out(model: Rewriter, draws: int, seed: int) -> dict[str, float]:
    """Count as right only the very formula that training would have asked for."""
    rng = np.random.default_rng(nsr.derive_seed(seed, "held-out"))
    unseen = np.unique(steps.draw(rng, draws, len(NAMES), held_out=True), axis=0)
    right = int((margins(model, unseen) > 0).sum())
    return {"examples": len(unseen), "errors": len(unseen) - right, "accuracy": right / len(unseen)}
