"""The ``transformer`` solver."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, ValidationError

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.neural.decoder import Decoder
from nsr.plugins.neural.decoding import Completion, complete
from nsr.plugins.neural.devices import DEVICE_HELP, choose_device
from nsr.plugins.neural.recipes import Recipe
from nsr.plugins.neural.sequences import ARCHITECTURE, EOS, DecoderConfig
from nsr.plugins.neural.training import train_decoder

log = logging.getLogger(__name__)

_BEYOND_TRAINING = frozenset({"beyond-training"})


class TransformerOptions(nsr.Options):
    checkpoint: Path | None = Field(
        default=None, description="A file from nsr train. Unset: the one shipped for the task"
    )
    temperature: float = Field(default=0.0, ge=0, description="0 is greedy; above 0 it samples")
    device: str = Field(default="auto", description=DEVICE_HELP)


class TransformerSolver(nsr.Solver, nsr.Trainable):
    """Reads ``[BOS] problem =`` and writes the answer, choosing from its whole vocabulary."""

    Options = TransformerOptions
    TrainingOptions = Recipe
    options: TransformerOptions
    needs = (nsr.Tokenizable,)

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        if self.options.checkpoint is None:
            raise nsr.NsrError(
                f"there is no checkpoint for {task.name}; make one with `nsr train --task "
                f"{task.name} --solver transformer --out FILE` and set transformer.checkpoint"
            )
        device = choose_device(self.options.device)
        self.model, self.config = _load(self.options.checkpoint, task.name)
        self.model.to(device).eval()
        self.device = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
        self.deterministic = self.options.temperature == 0
        self.trusted_height = self.config.trained_height
        self._known_tokens = frozenset(self.config.tokens)
        self._unseen_tokens = frozenset(self.config.unseen_tokens)
        self._warned = False

    @classmethod
    def train(cls, task: Any, options: Recipe, job: nsr.TrainingJob) -> dict[str, Any]:
        return train_decoder(task, options, job)

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        tokens = self.task.encode_problem(problem)
        if unknown := set(tokens) - self._known_tokens:
            names = nsr.shorten(" ".join(sorted(unknown)))
            return nsr.Refusal("vocabulary", f"the network has no token for {names}")
        length = len(tokens) + len(("[BOS]", "=")) + self.config.longest_completion
        if length > (context := self.config.shape.context):
            message = f"this needs {length:,} tokens, and the network's context is {context:,}"
            return nsr.Refusal("context", message)
        return None

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        questions = [self.task.encode_problem(request.problem) for request in requests]
        prompts = [self.config.vocabulary.prompt(question) for question in questions]
        rngs = [] if self.deterministic else [request.rng("sample") for request in requests]
        completions = complete(
            self.model, prompts, self.config.longest_completion, self.options.temperature, rngs
        )
        return [
            self._read(completion, len(prompt), self._marks(request.problem, question))
            for request, question, prompt, completion in zip(
                requests, questions, prompts, completions, strict=True
            )
        ]

    def _marks(self, problem: Any, question: Sequence[str]) -> frozenset[str]:
        trained = self.trusted_height
        if trained is not None and (height := self.task.to_tree(problem).height) > trained:
            cause = f"of height {height}, but was trained up to height {trained}"
        elif unseen := self._unseen_tokens.intersection(question):
            cause = f"with {' '.join(sorted(unseen))}, which it never met in training"
        else:
            return frozenset()
        if not self._warned:
            self._warned = True
            log.warning("the transformer was given a problem %s", cause)
        return _BEYOND_TRAINING

    def _read(self, completion: Completion, read: int, marks: frozenset[str]) -> nsr.Attempt:
        words = [self.config.vocabulary.tokens[token] for token in completion.tokens]
        reply = " ".join(words)
        answer = failure = None
        if completion.tokens[-1] != EOS:
            failure = nsr.Failure("truncated", "no-end", f"the network wrote '{reply}' and no end")
        elif (answer := self.task.decode_answer(words[:-1])) is None:
            failure = nsr.Failure("unparsed", "not-an-answer", f"the network wrote '{reply}'")
        usage = nsr.Usage(input_tokens=read, output_tokens=len(words))
        return nsr.Attempt(answer, failure, reply, completion.margin, usage, marks=marks)


def _load(path: Path, task: str) -> tuple[Decoder, DecoderConfig]:
    checkpoint = Checkpoint.load(path)
    header = checkpoint.header
    if (header.architecture, header.task) != (ARCHITECTURE, task):
        raise nsr.NsrError(
            f"{path} holds a {header.architecture} for the task {header.task}, "
            f"not a {ARCHITECTURE} for {task}"
        )
    if header.steps_done < header.steps:
        log.warning("%s is unfinished: step %d of %d", path, header.steps_done, header.steps)
    try:
        config = DecoderConfig.model_validate(header.config)
        model = Decoder(config.shape, len(config.vocabulary))
        model.load_state_dict(checkpoint.tensors)
    except (ValidationError, RuntimeError) as error:
        raise nsr.NsrError(
            f"{path} is damaged: its weights do not fit its configuration"
        ) from error
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise nsr.NsrError(f"{path} is damaged: some weights are not finite")
    return model, config
