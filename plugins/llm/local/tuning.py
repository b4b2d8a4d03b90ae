"""``nsr train`` for a local model: supervised fine-tuning of a LoRA adapter."""

import hashlib
import itertools
import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

import nsr
from nsr.plugins.llm.local.model import (
    ARCHITECTURE,
    COMPLETION_HELP,
    DEFAULT_MODEL,
    MODEL_HELP,
    Adapter,
    AdapterConfig,
    CompletionConfig,
    LocalModel,
)
from nsr.plugins.llm.prompting import (
    Messages,
    Prompter,
    continuation,
    correct_replies,
    document,
    worked_reply,
)
from nsr.plugins.neural import parallel
from nsr.plugins.neural.devices import seeded
from nsr.plugins.neural.solver import TrainingOptions
from nsr.plugins.neural.trainer import Training

log = logging.getLogger(__name__)

Example = tuple[list[int], list[int]]
"""The tokens of a prompt and of its reply."""


class TuningOptions(TrainingOptions):
    added_later: ClassVar = frozenset({"completion"})

    model: str | None = Field(default=None, description=MODEL_HELP)
    completion: bool | None = Field(default=None, description=COMPLETION_HELP)
    prompt: Path | None = Field(default=None, description="A template; the checkpoint keeps it")
    records: Path | None = Field(
        default=None, description="A run whose correct replies it learns. Unset: worked steps"
    )
    select: str | None = Field(
        default=None, pattern=r"^[^=]+=.+$", description="Only records such as depth=2"
    )
    examples: int = Field(default=2000, ge=1, le=1_000_000, description="The most to learn from")
    height: int | None = Field(
        default=None, ge=0, description="Every problem up to this height, in place of random ones"
    )
    epochs: int = Field(default=2, ge=0, description="Passes over the data, unless --steps is set")
    examples_per_step: int = Field(default=8, ge=1, description="Their gradients are accumulated")
    learning_rate: float = Field(default=5e-4, gt=0, description="Peak of the one-cycle schedule")
    rank: int = Field(default=16, ge=1, le=1024, description="Of the adapter")


class ReplyObjective:
    """Cross-entropy on the replies alone. Examples go one by one, so none is padded."""

    def __init__(self, model: LocalModel, examples: list[Example], batch: int, seed: int) -> None:
        self.state: dict[str, Tensor] = {}
        self._network, self._batch, self._seed = model.network, batch, seed
        torch_device = model.network.device
        self._examples = [(torch.tensor([a + b], device=torch_device), len(b)) for a, b in examples]
        self.steps_per_epoch = math.ceil(len(examples) / batch)

    def losses(self, step: int) -> Iterator[Tensor]:
        epoch, number = divmod(step, self.steps_per_epoch)
        generator = torch.Generator().manual_seed(nsr.derive_seed(self._seed, "epoch", epoch))
        order = torch.randperm(len(self._examples), generator=generator)
        batch = order[number * self._batch : (number + 1) * self._batch]
        total = sum(self._examples[index][1] for index in batch)
        for tokens, length in (self._examples[index] for index in parallel.share(batch)):
            logits = self._network(tokens[:, :-1], logits_to_keep=length, use_cache=False).logits
            yield cross_entropy(logits[0], tokens[0, -length:], reduction="sum") / total


def fine_tune(task: Any, recipe: TuningOptions, job: nsr.TrainingJob) -> dict[str, Any]:
    training = Training(ARCHITECTURE, task, recipe, job)
    device, template = training.device, nsr.read_template(recipe.prompt) if recipe.prompt else None
    try:
        pairs = list(itertools.islice(_pairs(task, recipe, job), recipe.examples))
    except nsr.LimitError as error:
        raise nsr.NsrError(f"cannot work out what to train on: {error}") from error
    if not pairs:
        cause = "no correct record there has a model's reply" if recipe.records else "no problems"
        raise nsr.NsrError(f"there is nothing to train on: {cause}")
    model = LocalModel(recipe.model or DEFAULT_MODEL, recipe.completion)
    prompter = Prompter(task, is_completion=model.is_completion)
    texts = [(prompter.messages(nsr.Request(each), template), reply) for each, reply in pairs]
    examples = _encoded(model, texts)
    with seeded(job.seed):
        weights = model.add_adapter(recipe.rank)
    if device.is_mixed:
        model.narrow_frozen_weights()
    model.network.to(device.torch_device).train()
    shapes = {name: list(each.shape) for name, each in weights.items()}
    has_trees = isinstance(task, nsr.Decomposable)
    height = max(task.to_tree(problem).height for problem, _ in pairs) if has_trees else None
    config = AdapterConfig(
        model=model.name, rank=recipe.rank, template=template, trained_height=height, shapes=shapes
    )
    if model.is_completion:
        config = CompletionConfig(**dict(config), completion=True)
    objective = ReplyObjective(model, examples, recipe.examples_per_step, job.seed)
    return training.fit(
        Adapter(list(weights.values())),
        objective,
        config,
        training.steps(recipe.epochs * objective.steps_per_epoch),
        hashlib.sha256(json.dumps(examples).encode()).hexdigest()[:16],
        figures=lambda: {"examples": len(examples)},
        recipe={"prompt": None, "records": None},  # The fingerprint stands for these files.
    )


def _pairs(task: Any, recipe: TuningOptions, job: nsr.TrainingJob) -> Iterator[tuple[Any, str]]:
    sources = (recipe.records, recipe.height, job.problems)
    if sum(each is not None for each in sources) > 1 or (recipe.select and not recipe.records):
        raise nsr.NsrError(
            "give one of huggingface.records (with any select), huggingface.height and --input"
        )
    if recipe.records and job.parser:
        return correct_replies(recipe.records, recipe.select, job.parser)
    problems: Any = job.problems
    if recipe.height is not None:
        if not isinstance(task, nsr.Enumerable):
            raise nsr.NsrError(f"the task {task.name} cannot list its problems; unset the height")
        if any(task.domain_size(each) > recipe.examples for each in range(recipe.height + 1)):
            raise nsr.NsrError("that height has more problems than huggingface.examples allows")
        problems = task.domain(recipe.height)
    elif problems is None:
        seeds = (nsr.derive_seed(job.seed, "training-data", n) for n in itertools.count())
        problems = (task.generate(Random(seed)) for seed in seeds)
    return ((problem, worked_reply(task, problem)) for problem in problems)


def _encoded(model: LocalModel, texts: list[tuple[Messages, str]]) -> list[Example]:
    if model.is_completion:
        texts = [([{"content": document(each)}], continuation(reply)) for each, reply in texts]
    end = model.tokenizer.eos_token_id
    examples = [
        (model.encode(messages, False), [*model.tokens(reply), end]) for messages, reply in texts
    ]
    fitting = [each for each in examples if sum(map(len, each)) <= model.context]
    if not fitting:
        raise nsr.NsrError(f"no example fits the model's context of {model.context:,} tokens")
    if left_out := len(examples) - len(fitting):
        log.warning("left out %s, longer than the context", nsr.counted(left_out, "example"))
    return fitting
