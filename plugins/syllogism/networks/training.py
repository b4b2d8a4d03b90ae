"""``nsr train`` for the four networks."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import torch

import nsr
from nsr.plugins.neural.checkpoints import Header
from nsr.plugins.neural.devices import Device, seeded
from nsr.plugins.neural.trainer import fit
from nsr.plugins.syllogism.lessons import Lesson, Seen, fingerprint, given_lessons
from nsr.plugins.syllogism.networks.cnn import KERNEL
from nsr.plugins.syllogism.networks.network import Config, Network
from nsr.plugins.syllogism.networks.objective import PremiseObjective
from nsr.plugins.syllogism.networks.recipes import Recipe, RnnRecipe
from nsr.plugins.syllogism.sampling import generated_base
from nsr.plugins.syllogism.splits import labelled

MAX_INPUTS = 250_000
"""One-hot inputs. The perceptron has ``width`` weights for each."""

_EPSILON = 1e-7  # Keras's, which the paper used.
_OF_EACH_KIND = 100
_SCORED = 10_000


def train_network(
    architecture: str,
    build: Callable[[Config], Network],
    task: Any,
    recipe: Recipe,
    job: nsr.TrainingJob,
) -> dict[str, Any]:
    device = Device(recipe)
    lessons = _generated(task, recipe.bases, job) if recipe.bases else given_lessons(task, job)
    config = _config(lessons, recipe, job.seed)
    with seeded(job.seed):
        model = build(config).to(device.place)
    objective = PremiseObjective(model, config, lessons, recipe, job.seed)
    header = Header(
        architecture=architecture,
        task=task.name,
        config=config.model_dump(),
        recipe=recipe.recipe(job, fingerprint(lessons)),
        steps=recipe.epochs * objective.steps_per_epoch if job.steps is None else job.steps,
    )
    optimizer: torch.optim.Optimizer
    if isinstance(recipe, RnnRecipe):
        optimizer = torch.optim.Adamax(model.parameters(), eps=_EPSILON)
    else:
        optimizer = torch.optim.Adam(model.parameters(), eps=_EPSILON, fused=True)
    figures = fit(
        model,
        objective,
        header,
        job,
        learning_rate=recipe.learning_rate,
        save_seconds=recipe.save_seconds,
        optimizer=optimizer,
        schedule=recipe.schedule,
        gradient_norm=None,
        device=device,
    )
    if not figures:
        return {}
    model.eval()
    parts = {"training": objective.training, "validation": objective.validation}
    with device.autocast():
        scores = {
            name: objective.score(rows[:_SCORED]) for name, rows in parts.items() if len(rows)
        }
    return figures | scores


def _generated(task: Any, count: int, job: nsr.TrainingJob) -> list[Lesson]:
    if job.problems is not None or (task.background.base and not task.options.split):
        raise nsr.NsrError("give either a base or problems to train on, or a number of bases")
    lessons = []
    for number in range(count):
        rng = Random(nsr.derive_seed(job.seed, "training-base", number))
        labels = labelled(base := generated_base(rng, task.options))
        kinds = ([h for h in labels if bool(labels[h]) == valid] for valid in (True, False))
        drawn = [h for kind in kinds for h in rng.sample(kind, min(len(kind), _OF_EACH_KIND))]
        lessons.append(Lesson.of(base, drawn))
    return lessons


def _config(lessons: Sequence[Lesson], recipe: Recipe, seed: int) -> Config:
    sizes = sorted({len(lesson.premises) for lesson in lessons})
    if len(sizes) > 1:
        raise nsr.NsrError(
            f"the problems have {sizes[0]:,} to {sizes[-1]:,} premises, and this network takes one "
            "fixed number; gnn takes any"
        )
    claims = (claim for lesson in lessons for claim in (*lesson.premises, *lesson.labels))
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
        seen=Seen.of(lessons),
        **recipe.model_dump(include={"width", "embedding", "cell", "dropout"}),
    )
    if len(lessons) == 1:
        config.base = list(map(config.encode, lessons[0].premises))
    return config
