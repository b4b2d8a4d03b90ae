"""The ``huggingface`` solver."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field

import nsr
from nsr.plugins.llm.local.model import (
    ARCHITECTURE,
    COMPLETION_HELP,
    DEFAULT_MODEL,
    MODEL_HELP,
    Adapter,
    CompletionConfig,
    LocalModel,
    Sampling,
    generate,
    identify,
)
from nsr.plugins.llm.local.tuning import TuningOptions, fine_tune
from nsr.plugins.llm.solver import Call, LanguageModel, LanguageOptions, Outcome
from nsr.plugins.neural.checkpoints import Checkpoint, load_network
from nsr.plugins.neural.devices import Device, DeviceOptions


class LocalOptions(LanguageOptions, DeviceOptions):
    operational: ClassVar = LanguageOptions.operational | {"batch"}

    model: str | None = Field(default=None, description=f"{MODEL_HELP}, or the checkpoint's")
    checkpoint: Path | None = Field(default=None, description="An adapter from nsr train")
    temperature: float = Field(
        default=0.0, ge=0, description="0 is greedy. Unset while thinking: as the model advises"
    )
    thinking: bool = Field(default=False, description="For a model that has such a mode")
    completion: bool | None = Field(default=None, description=COMPLETION_HELP)
    batch: int = Field(default=16, ge=1, le=2048, description="Prompts at once")


class LocalSolver(LanguageModel, nsr.Trainable):
    Options = LocalOptions
    TrainingOptions = TuningOptions
    options: LocalOptions

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        own, device, adapter_hash = self.options, Device(self.options), None
        dtype = torch.bfloat16 if device.is_mixed else torch.float32
        if own.checkpoint is None:
            self.model = LocalModel(own.model or DEFAULT_MODEL, own.completion, dtype)
        else:
            adapter, config = load_network(
                own.checkpoint, ARCHITECTURE, task.name, CompletionConfig, Adapter.blank
            )
            completion = config.completion if own.completion is None else own.completion
            self.model = LocalModel(own.model or config.model, completion, dtype)
            self.model.apply(adapter, config)
            self.template = self.template or config.template
            self.trusted_height = config.trained_height
            adapter_hash = hashlib.sha256(own.checkpoint.read_bytes()).hexdigest()
        self.model.network.to(device.torch_device).eval()
        # Greedy thinking tends to loop, so it takes asking for.
        follows_advice = own.thinking and "temperature" not in own.model_fields_set
        self._sampling = self.model.advice if follows_advice else Sampling(own.temperature)
        self.device, self.deterministic = device.name, self._sampling.temperature == 0
        self.least_batch = own.batch
        self.settings = {
            "model": [self.model.name, self.model.revision, adapter_hash, device.is_mixed],
            **own.model_dump(include={"max_tokens", "temperature", "thinking"}),
            **(self._sampling._asdict() if follows_advice else {}),
        }
        if self.model.is_completion:
            self.use_completion(is_tuned=own.checkpoint is not None)

    def has_room(self, text: str) -> bool:
        context = self.model.context
        return len(self.model.tokens(text)) + min(self.options.max_tokens, context // 3) < context

    @classmethod
    def train(cls, task: Any, options: TuningOptions, job: nsr.TrainingJob) -> dict[str, Any]:
        return fine_tune(task, options, job)

    @classmethod
    def training_source(
        cls, task: Any, options: TuningOptions
    ) -> Literal["generated", "domain"] | None:
        if options.records:
            return None
        return "generated" if options.height is None else "domain"

    @staticmethod
    def named_weights(options: LocalOptions | TuningOptions) -> dict[str, str]:
        name = options.model
        if not name and isinstance(options, LocalOptions) and options.checkpoint:
            name = Checkpoint.load(options.checkpoint).header.config.get("model")
            return identify(name) if name else {}
        return identify(name or DEFAULT_MODEL)

    def complete(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Outcome]]:
        own, context = self.options, self.model.context
        prompts = {call.key: self.model.encode(call.messages, own.thinking) for call in calls}
        by_limit = defaultdict(list)
        for call in sorted(calls, key=lambda call: len(prompts[call.key])):  # For little padding.
            if (length := len(prompts[call.key])) < context:
                by_limit[min(own.max_tokens, context - length)].append(call)
            else:
                message = f"the prompt has {length:,} tokens, and the context is {context:,}"
                yield call, Outcome(nsr.Failure("unsupported", "context", message), {})
        for limit, group in by_limit.items():
            for start in range(0, len(group), own.batch):
                yield from self._write(group[start : start + own.batch], prompts, limit)

    def _write(
        self, calls: list[Call], prompts: dict[str, list[int]], limit: int
    ) -> Iterator[tuple[Call, Outcome]]:
        allowed, stop = [], None
        try:
            for call in calls:
                self.reserve(call)
                allowed.append(call)
        except nsr.StoppedError as error:
            stop = error
        if allowed:
            own, rngs = (
                [prompts[call.key] for call in allowed],
                [Random(call.key) for call in allowed],
            )
            replies = generate(self.model, own, limit, self._sampling, rngs, self.stops)
            for call, reply in zip(allowed, replies, strict=True):
                yield call, Outcome(self.keep(call, reply), {})
        if stop:
            raise stop
