"""``nsr train`` for the rewriter."""

from typing import Any

import numpy as np
from pydantic import Field

import nsr
from nsr.plugins.boolean.solvers.rewriter import steps
from nsr.plugins.boolean.solvers.rewriter.encoding import LONGEST, NAMES, TOKENS
from nsr.plugins.boolean.solvers.rewriter.network import Rewriter, RewriterShape
from nsr.plugins.boolean.solvers.rewriter.objective import StepObjective, margins
from nsr.plugins.neural.data import SequenceConfig
from nsr.plugins.neural.labels import Labels
from nsr.plugins.neural.trainer import Training, TrainingOptions, muon_optimizers, scores

ARCHITECTURE = "rewriter"
DEFAULT_STEPS = 8000

_HELD_OUT_DRAWS = 10_000


class RewriterTrainingOptions(RewriterShape, TrainingOptions):
    """The defaults are those of the shipped checkpoint."""

    added_later = frozenset({"labels"})

    labels: Labels = Field(
        default="steps", description="With steps, it also learns its subformulas' truth tables"
    )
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
    training = Training(ARCHITECTURE, task, options, job)
    config = SequenceConfig(
        shape=options.model_dump(include=set(RewriterShape.model_fields)),
        tokens=list(TOKENS),
        longest_completion=LONGEST + 1,
    )
    model = training.build(lambda: Rewriter(options, len(config.vocabulary)))
    total = training.steps(DEFAULT_STEPS)
    objective = StepObjective(
        model,
        variables=options.variables,
        batch=options.batch,
        table_weight=options.table_weight if options.labels == "steps" else 0,
        total=total,
        seed=job.seed,
    )

    def figures() -> dict[str, Any]:
        draws = min(_HELD_OUT_DRAWS, max(total, 1) * options.batch)
        has_held_out = options.variables == len(NAMES)
        return {"held_out": _score_held_out(model, draws, job.seed)} if has_held_out else {}

    hidden = (model.encoder, model.widen, model.blocks, model.hand_over, model.decoder)
    optimizers = muon_optimizers(model, hidden, options.weight_decay)
    return training.fit(
        model, objective, config, total, steps.fingerprint(), figures=figures, optimizer=optimizers
    )


def _score_held_out(model: Rewriter, draws: int, seed: int) -> dict[str, float]:
    """Count as right only the very formula that training would have asked for."""
    rng = np.random.default_rng(nsr.derive_seed(seed, "held-out"))
    unseen = np.unique(steps.draw(rng, draws, len(NAMES), held_out=True), axis=0)
    return scores(int((margins(model, unseen) > 0).sum()), len(unseen))
