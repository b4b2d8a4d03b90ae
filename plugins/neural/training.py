"""``nsr train`` for the transformer."""

from typing import Any

import torch
from torch import Tensor

import nsr
from nsr.plugins.neural.checkpoints import Header
from nsr.plugins.neural.decoder import Decoder
from nsr.plugins.neural.devices import choose_device
from nsr.plugins.neural.examples import prepare_examples
from nsr.plugins.neural.objective import AnswerObjective, margins
from nsr.plugins.neural.recipes import PRESET_STEPS, Recipe
from nsr.plugins.neural.sequences import ARCHITECTURE
from nsr.plugins.neural.trainer import fit

# Generated examples are a random sample already, so the first ones stand for the rest.
_GENERATED_SCORED = 10_000


def train_decoder(task: Any, recipe: Recipe, job: nsr.TrainingJob) -> dict[str, Any]:
    device = choose_device(recipe.device)
    examples = prepare_examples(task, recipe, job)
    settings = recipe.model_dump(exclude={"device", "save_seconds"})
    if job.problems is not None:
        settings["data"] = "input"
    header = Header(
        architecture=ARCHITECTURE,
        task=task.name,
        config=examples.config.model_dump(),
        recipe={**settings, "seed": job.seed, "data_fingerprint": examples.fingerprint},
        steps=PRESET_STEPS[recipe.preset] if job.steps is None else job.steps,
    )

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(nsr.derive_seed(job.seed, "weights"))
        model = Decoder(recipe.shape, len(examples.config.vocabulary)).to(device)
    objective = AnswerObjective(model, examples.training, recipe, job.seed)
    fit(
        model,
        objective,
        header,
        job,
        learning_rate=recipe.learning_rate,
        save_seconds=recipe.save_seconds,
    )

    scored = _GENERATED_SCORED if settings["data"] == "generated" else None
    figures: dict[str, Any] = {
        "checkpoint": str(job.out),
        "steps": header.steps,
        "parameters": sum(weights.numel() for weights in model.parameters()),
        "device": str(device),
        "training": _score(model, examples.training[:scored]),
    }
    if len(examples.held_out):
        figures["held_out"] = _score(model, examples.held_out[:scored])
    return figures


def _score(model: Decoder, rows: Tensor) -> dict[str, float]:
    leads = margins(model, rows)
    correct = int((leads > 0).sum())
    return {
        "examples": len(rows),
        "errors": len(rows) - correct,
        "accuracy": correct / len(rows),
        "smallest_margin": float(leads.min()),
    }
