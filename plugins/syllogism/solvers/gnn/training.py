"""``nsr train`` for the graph network."""

from random import Random
from typing import Any

from pydantic import Field

import nsr
from nsr.plugins.neural.solver import TrainingOptions
from nsr.plugins.neural.trainer import Training, adamw
from nsr.plugins.syllogism.solvers.gnn.curriculum import draw_example, rewired_example
from nsr.plugins.syllogism.solvers.gnn.network import ARCHITECTURE, Config, Gnn
from nsr.plugins.syllogism.solvers.gnn.objective import GraphObjective, LabelledGraph
from nsr.plugins.syllogism.solvers.training_data import Seen, fingerprint, given_examples

_STEPS, _GRAPHS = 1000, 1
_GENERATED_STEPS, _GENERATED_GRAPHS = 2000, 4
_REWIRED, _REWIRED_GRAPHS = 0.75, 2


class GnnTrainingOptions(TrainingOptions):
    added_later = frozenset({"verdict_passes"})

    width: int = Field(default=32, ge=1, le=1024, description="Channels of a term's state")
    levels: int = Field(default=4, ge=1, le=64, description="Values of a channel, besides 0")
    graphs: int | None = Field(
        default=None,
        ge=1,
        description="Graphs a step. Unset: 4 if they are generated, 2 if rewired, or else 1",
    )
    learning_rate: float = Field(default=0.02, gt=0, description="Peak of the one-cycle schedule")
    dropout: float = Field(
        default=0.5, ge=0, le=1, description="The most of a given base's premises to drop in a step"
    )
    bare: float = Field(
        default=0.25, ge=0, le=1, description="Share of graphs that keep only a few proofs"
    )
    rewire: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Share of graphs that are a given base rewired. Unset: 0.75, but 0 for --input "
        "and for a split that holds some inferences out, which rewiring would bring back",
    )
    verdict_passes: int = Field(
        default=1,
        ge=1,
        le=2,
        description="With 2, the verdict also reads what the subject received. That invites a "
        "base's quirks, so such a network is not pruned",
    )
    sparsity: float = Field(default=1e-4, ge=0, description="L1 penalty on the shared step")


def train_gnn(task: Any, recipe: GnnTrainingOptions, job: nsr.TrainingJob) -> dict[str, Any]:
    training = Training(ARCHITECTURE, task, recipe, job)
    recipe, device = training.options, training.device.torch_device
    is_given = job.problems is not None or len(task.background.base) > 0
    examples = given_examples(task, job) if is_given else []
    labelled = [LabelledGraph(each, device) for each in examples]
    rewire = _rewired_share(task, recipe, job) if is_given else 0

    def draw(rng: Random) -> LabelledGraph:
        if not is_given:
            return LabelledGraph(draw_example(rng), device)
        if rewire and rng.random() < rewire:
            return LabelledGraph(rewired_example(rng.choice(examples), rng), device)
        return rng.choice(labelled)

    config = Config(
        seen=Seen.of(examples) if is_given else None,
        prunes=recipe.verdict_passes == 1,
        **recipe.model_dump(include={"width", "levels", "verdict_passes"}),
    )
    model = training.build(lambda: Gnn(config))
    steps = training.steps(_STEPS if is_given else _GENERATED_STEPS)
    usual_graphs = _REWIRED_GRAPHS if rewire else _GRAPHS if is_given else _GENERATED_GRAPHS
    graphs, dropout = recipe.graphs or usual_graphs, recipe.dropout if is_given else 0
    return training.fit(
        model,
        GraphObjective(model, draw, graphs, recipe.sparsity, dropout, recipe.bare, job.seed),
        config,
        steps,
        fingerprint(examples) if is_given else "generated",
        figures=lambda: {"bases": len(examples) or steps * graphs},
        optimizer=adamw(model.parameters(), weight_decay=0.1),
    )


def _rewired_share(task: Any, recipe: GnnTrainingOptions, job: nsr.TrainingJob) -> float:
    if recipe.rewire is not None:
        return recipe.rewire
    return _REWIRED if job.problems is None and task.options.split in (None, "stratified") else 0
