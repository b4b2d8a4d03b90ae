"""The base classes of solvers that run a trained network."""

import logging
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal, cast

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.optim import Optimizer

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint, rebuild_network
from nsr.plugins.neural.data import (
    EOS,
    SEEN,
    Encoding,
    Examples,
    Scratchpad,
    SequenceConfig,
    is_measure,
    prepare_examples,
    prompt_hashes,
)
from nsr.plugins.neural.decoding import Completion, Prompt, RecurrentNetwork, complete, fill_blanks
from nsr.plugins.neural.devices import Device, DeviceOptions
from nsr.plugins.neural.objective import (
    AnswerObjective,
    SequenceTrainingOptions,
    check_module,
    margins,
)
from nsr.plugins.neural.recurrence import Steppable, TorchRecurrence, sequence_recurrence
from nsr.plugins.neural.trainer import Training, TrainingOptions, adamw, muon_optimizers, scores

__all__ = ["NetworkOptions", "NetworkSolver", "TrainingOptions"]

log = logging.getLogger(__name__)

BEYOND_TRAINING = frozenset({"beyond-training"})
SEEN_IN_TRAINING = frozenset({"seen-in-training"})

# A sample of a domain has so many problems, or so many for each that the steps can use.
_LEAST_SAMPLE, _SAMPLE_FACTOR = 5000, 4
# A recurrent network takes little longer for so many problems than for one.
_FIRST_BATCH = 64
# So many tokens of problems are held as lists at once.
_TOKENS_AT_ONCE = 2**19
_RECURRENT_TOKENS = 2**20
_FRAME = len(("[BOS]", "="))
# Scoring a trained network takes so many examples, or this share of those that it trained on.
_LEAST_SCORED, _SCORED_SHARE, _MOST_GENERATED_SCORED = 1000, 1 / 6, 10_000


class NetworkOptions(DeviceOptions):
    """The options of a solver that runs a trained network: its device and its ``checkpoint``."""

    checkpoint: Path | None = Field(
        default=None, description="A file from nsr train. Unset: the shipped one, if there is one"
    )


class NetworkSolver(nsr.Solver, nsr.Trainable):
    """A solver that runs a trained network. A subclass gives ``train``, ``load`` and ``solve``.

    For a network that reads and writes tokens, ``SequenceSolver`` has all three.

    Attributes:
        command_name: Its name on the command line, for the advice on how to train it.
        hardware: The ``Device`` that its options chose.
    """

    Options = NetworkOptions
    converses = False
    command_name: str

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        if self.options.checkpoint is None:
            name = self.command_name
            raise nsr.NsrError(
                f"there is no checkpoint for {task.name}; make one with `nsr train --task "
                f"{task.name} --solver {name} --out FILE` and set {name}.checkpoint"
            )
        self.hardware = Device(self.options)
        self.device = self.hardware.name
        self.load(self.options.checkpoint)

    @abstractmethod
    def load(self, checkpoint: Path) -> None:
        """Read the network, and put it on the device with ``self.hardware.move``."""


def refuse_unknown(tokens: Iterable[str], known: frozenset[str]) -> nsr.Refusal | None:
    if known.issuperset(tokens):
        return None
    names = nsr.shorten(" ".join(sorted(set(tokens) - known)))
    return nsr.Refusal(nsr.VOCABULARY_REFUSAL, f"the network has no token for {names}")


def outside(measures: Mapping[str, Any], trained: Mapping[str, tuple[float, float]]) -> str | None:
    """Name a measure of a problem that lies outside the trained range, if one does."""
    for name, (low, high) in trained.items():
        if is_measure(value := measures.get(name)) and not low <= measures[name] <= high:
            extent = f"up to {name} {high}" if measures[name] > high else f"from {name} {low} up"
            return f"of {name} {value}, but was trained {extent}"
    return None


class SequenceOptions(NetworkOptions):
    temperature: float = Field(default=0.0, ge=0, description="0 is greedy; above 0 it samples")
    max_tokens: int = Field(
        default=16_384,
        ge=4,
        description="Most tokens in a sequence, if the network sets no limit. "
        f"Unset, a recurrent one takes {_RECURRENT_TOKENS:,}",
    )


class SequenceSolver(NetworkSolver, Steppable):
    """A network that reads ``[BOS] problem =`` and writes ``answer [EOS]``, for any task.

    A subclass gives ``Shape`` and ``build``. It inherits the training data, the training loop,
    resuming, checkpoints, devices, decoding, marks and certificates.

    Attributes:
        Shape: The options that ``build`` needs. They become training options, and the checkpoint
            stores them. A field such as ``learning_rate`` replaces that training option's default.
        name: The solver's name in advice and in its checkpoints. By default, that of the class.
        default_steps: How long it trains if the user does not say.
        model: The module, once a checkpoint is loaded.

    Examples:
        >>> class Bigram(SequenceSolver):
        ...     class Shape(nsr.Options):
        ...         width: int = 8
        ...     @classmethod
        ...     def build(cls, shape, vocabulary_size):
        ...         embedding = nn.Embedding(vocabulary_size, shape.width)
        ...         return nn.Sequential(embedding, nn.Linear(shape.width, vocabulary_size))
        >>> options = {"Bigram.width": 4, "Bigram.height": 1}
        >>> nsr.train("boolean", Bigram, "bigram.safetensors", steps=2, options=options)["steps"]
        2
        >>> options = {"Bigram.checkpoint": "bigram.safetensors"}
        >>> nsr.certify(nsr.compose("boolean", solver=Bigram, options=options)).problems
        12
    """

    Options = SequenceOptions
    TrainingOptions: ClassVar[type[nsr.Options]] = SequenceTrainingOptions
    Shape: ClassVar[type[nsr.Options]] = nsr.Options
    options: SequenceOptions
    needs = (nsr.Tokenizable,)
    default_steps: ClassVar[int] = 10_000
    _architecture: ClassVar[str]

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        own = vars(cls)
        cls.command_name = own.get("command_name") or own.get("name") or cls.__name__
        cls._architecture = own.get("_architecture", cls.command_name)
        if not issubclass(cls.TrainingOptions, cls.Shape):
            bases = (cls.Shape, cls.TrainingOptions)
            names = {
                "__module__": cls.__module__,
                "__qualname__": f"{cls.__name__}.TrainingOptions",
            }
            cls.TrainingOptions = type("TrainingOptions", bases, names)

    @classmethod
    @abstractmethod
    def build(cls, shape: Any, vocabulary_size: int) -> nn.Module:
        """Make the network, with fresh weights. nsr has seeded torch.

        Args:
            shape: An instance of ``Shape``.
            vocabulary_size: How many tokens there are, the special ones included.

        Returns:
            A module that turns tokens ``[batch, length]`` into logits for each next token,
            ``[batch, length, vocabulary_size]``. It must not look ahead at the answer. Padding
            comes last, so it needs no mask. If it can read only so many tokens, give it that
            number as the attribute ``context``, and longer problems are refused.
        """

    @classmethod
    def encoding(cls, task: Any) -> Encoding:
        """Say how problems and answers become tokens. Override it for tokens of your own."""
        return Encoding(task)

    @classmethod
    def training_problems(cls, task: Any, options: Any, job: nsr.TrainingJob) -> Iterable[Any]:
        """Give the problems to train on, if the user gave none: by default, as ``data`` says."""
        problems: Iterable[Any] = options.problems(task, job.seed, cls.command_name)
        return problems

    @classmethod
    def training_source(cls, task: Any, options: Any) -> Literal["generated", "domain"] | None:
        owner = next(each for each in cls.__mro__ if "training_problems" in vars(each))
        return options.source(task) if owner is SequenceSolver else None

    @classmethod
    def train(cls, task: Any, options: Any, job: nsr.TrainingJob) -> dict[str, Any]:
        training, name = Training(cls._architecture, task, options, job), cls.command_name
        steps = training.steps(cls._steps(options))
        source = "input" if job.problems is not None else cls.training_source(task, options)
        if source == "generated":
            training.options = _for_generated(task, training.options, steps, name)
        options = training.options
        problems = cls.training_problems(task, options, job) if source != "input" else job.problems
        is_whole = source == "domain"
        if is_whole and (share := _share_of_domain(task, options, steps)) < 1:
            rng, is_whole = Random(nsr.derive_seed(job.seed, "domain-sample")), False
            problems = (each for each in problems or () if rng.random() < share)
        encoding = cls._encoding(task, options.scratchpad)
        examples = prepare_examples(
            problems or (), encoding, options, job.seed, name, is_domain=is_whole
        )
        shape = options.model_dump(mode="json", include=set(cls.Shape.model_fields))
        config = examples.config.model_copy(update={"shape": shape})
        model = training.build(lambda: cls._rebuild(config))
        check_module(model, examples, name)
        cls._compile(model, options, training.device)
        scored = max(_LEAST_SCORED, int(_SCORED_SHARE * steps * options.batch))
        scored = min(scored, _MOST_GENERATED_SCORED) if source == "generated" else scored
        return training.fit(
            model,
            AnswerObjective(model, examples, options, job.seed, steps),
            config,
            steps,
            examples.fingerprint,
            figures=lambda: _figures(model, examples, scored),
            recipe={"data": source} if source == "input" else {},
            optimizer=_optimizers(model, options),
            schedule=options.schedule,
            data={} if examples.seen is None else {SEEN: examples.seen},
        )

    def load(self, checkpoint: Path) -> None:
        saved = Checkpoint.load(checkpoint)
        model, self.config = rebuild_network(
            saved, checkpoint, self._architecture, self.task.name, SequenceConfig, self._rebuild
        )
        self.model = self.hardware.move(model)
        self._tokens = self._encoding(self.task, self.config.scratchpad)
        self._known_tokens = frozenset(self.config.tokens)
        self._hashes = saved.data.get(SEEN)
        self._has_warned = False
        self.deterministic = self.options.temperature == 0
        self.trusted_height = self.config.trained_height
        self.trained_range = self.config.trained_range
        self.decoding = self.config.decoding
        self.least_batch = _FIRST_BATCH if isinstance(model, RecurrentNetwork) else 1

    @classmethod
    def first_batch(cls, options: Any) -> int:
        return _FIRST_BATCH

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        tokens = self._tokens.encode_problem(problem)
        if refusal := refuse_unknown(tokens, self._known_tokens):
            return refusal
        # A reply of unknown length is given what room there is.
        length = len(tokens) + _FRAME + (self._tokens.answer_length(problem) or 1) + 1
        most, limit = self._limit
        if length > most:
            return nsr.Refusal("context", f"this needs {length:,} tokens, and {limit} is {most:,}")
        return None

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        attempts: list[nsr.Attempt] = []
        questions, size = [], 0
        for end, request in enumerate(requests, 1):
            questions.append(self._tokens.encode_problem(request.problem))
            size += len(questions[-1])
            if size >= _TOKENS_AT_ONCE or end == len(requests):
                attempts += self._solve(requests[len(attempts) : end], questions)
                questions, size = [], 0
        return attempts

    def _solve(
        self, requests: Sequence[nsr.Request], questions: Sequence[Sequence[str]]
    ) -> list[nsr.Attempt]:
        problems = [request.problem for request in requests]
        prompts = list(map(self._prompt, problems, questions))
        with self.hardware.autocast():
            written = (fill_blanks if self.decoding == "blanks" else complete)(
                self.model,
                prompts,
                self.options.temperature,
                lambda index: requests[index].rng("sample"),
            )
        marks = map(self._marks, problems, questions, self._were_seen(prompts))
        return list(map(self._attempt, problems, prompts, written, marks))

    @cached_property
    def _limit(self) -> tuple[int, str]:
        """The most tokens in a sequence, and what sets that."""
        if context := getattr(self.model, "context", None):
            return context, "the network's context"
        has_room = "max_tokens" not in self.options.model_fields_set and self._stepped
        most = _RECURRENT_TOKENS if has_room else self.options.max_tokens
        return most, f"{self.command_name}.max_tokens"

    def search(self, budget: int, seed: int) -> Iterator[nsr.Searched] | None:
        """One that trained on a whole domain is checked on that, for the sake of recursion."""
        return None if self.config.saw_domain else super().search(budget, seed)

    @cached_property
    def _stepped(self) -> TorchRecurrence | None:
        return sequence_recurrence(self.model, self.config, self.task)

    def _has_task_tokens(self) -> bool:
        return type(self._tokens) is Encoding

    def _longest(self) -> int:
        return self._limit[0] - _FRAME - self.config.longest_completion

    def _prompt(self, problem: Any, question: Sequence[str]) -> Prompt:
        """The room for an answer follows from the problem, and never from its reference."""
        config, left = self.config, max(1, self._limit[0] - len(question) - _FRAME)
        if (known := self._tokens.answer_length(problem)) is not None:
            likely = room = max(1, known + config.writes_end)
        else:
            likely = config.likely_completion(len(question))
            room = int(config.room(len(question), self.task.describe(problem)))
        return Prompt(config.vocabulary.prompt(question), min(room, left), min(likely, left))

    def _were_seen(self, prompts: Sequence[Prompt]) -> list[bool]:
        if self._hashes is None:
            return [False] * len(prompts)
        hashes = prompt_hashes(each.tokens for each in prompts)
        places = torch.searchsorted(self._hashes, hashes).clamp(max=len(self._hashes) - 1)
        return (self._hashes[places] == hashes).tolist()

    def _marks(self, problem: Any, question: Sequence[str], was_seen: bool) -> frozenset[str]:
        if was_seen:
            return SEEN_IN_TRAINING
        if (cause := self._novelty(problem, question)) is None:
            return SEEN_IN_TRAINING if self.config.saw_domain else frozenset()
        if not self._has_warned:
            self._has_warned = True
            topic = {"topic": f"{self.command_name} beyond its training"}
            log.warning("%s was given a problem %s", self.command_name, cause, extra=topic)
        return BEYOND_TRAINING

    def _novelty(self, problem: Any, question: Sequence[str]) -> str | None:
        """Say how a problem lies beyond the training data, if it does."""
        config, trained = self.config, self.config.trained_height
        trees = cast(nsr.Decomposable, self.task)
        if trained is not None and (height := trees.to_tree(problem).height) > trained:
            return f"of height {height}, but was trained up to height {trained}"
        if config.unseen_tokens and (unseen := set(config.unseen_tokens).intersection(question)):
            return f"with {' '.join(sorted(unseen))}, which it never met in training"
        if config.saw_domain:
            return None
        return outside(self.task.describe(problem), config.trained_range)

    def _attempt(
        self, problem: Any, prompt: Prompt, completion: Completion, marks: frozenset[str]
    ) -> nsr.Attempt:
        words = list(map(self.config.vocabulary.tokens.__getitem__, completion.tokens))
        reply = " ".join(words)
        answer = failure = None
        end = completion.tokens.index(EOS) if EOS in completion.tokens else None
        if end is None and self.config.writes_end and not self._has_all_blanks(problem):
            most, limit = self._limit
            within = f" within {limit}" if len(prompt.tokens) + len(words) >= most else ""
            message = f"the network wrote '{nsr.shorten(reply)}' and no end{within}"
            failure = nsr.Failure("truncated", "no-end", message)
        elif (answer := self._tokens.decode_answer(problem, words[:end])) is None:
            message = f"the network wrote '{nsr.shorten(reply)}'"
            failure = nsr.Failure("unparsed", "not-an-answer", message)
        usage = nsr.Usage(input_tokens=len(prompt.tokens), output_tokens=len(words))
        rest = () if end is None else words[end + 1 :]
        overrun = tuple(nsr.TERMINATOR if each == "[EOS]" else each for each in rest)
        return nsr.Attempt(
            answer, failure, reply, completion.margin, usage, marks=marks, overrun=overrun
        )

    def _has_all_blanks(self, problem: Any) -> bool:
        """Where the task counts the blanks, a reply with no end is too long, and not cut short."""
        return self.decoding == "blanks" and self._tokens.answer_length(problem) is not None

    @classmethod
    def _rebuild(cls, config: SequenceConfig) -> nn.Module:
        return cls.build(cls.Shape.model_validate(config.shape), len(config.vocabulary))

    @classmethod
    def _encoding(cls, task: Any, scratchpad: bool) -> Encoding:
        return Scratchpad(cls.encoding(task)) if scratchpad else cls.encoding(task)

    @classmethod
    def _steps(cls, options: Any) -> int:
        return cls.default_steps

    @classmethod
    def _compile(cls, model: nn.Module, options: Any, device: Device) -> None:
        """Apply ``torch.compile``, for a network that has such an option."""


def _for_generated(task: Any, options: Any, steps: int, name: str) -> Any:
    """Give options that say what a training on generated problems will really use."""
    if options.data != "generated":
        log.info("%s, so %s trains on generated problems", options.domain_fault(task), name)
    examples = options.examples
    wants_all = options.all_examples and options.data == "generated"
    if not (wants_all or "examples" in options.model_fields_set):
        examples = min(examples, max(steps, 1) * options.batch)
    return options.model_copy(update={"data": "generated", "examples": examples})


def _optimizers(model: nn.Module, options: Any) -> list[Optimizer]:
    made = muon_optimizers(model) if options.optimizer == "muon" else [adamw(model.parameters())]
    for group in (group for each in made for group in each.param_groups):
        if options.weight_decay is not None:
            group["weight_decay"] = options.weight_decay
    return made


def _share_of_domain(task: Any, options: Any, steps: int) -> float:
    """A short training that draws uniformly meets few of the problems, so a sample will do."""
    seeks_hard_ones = options.hard_fraction and steps > options.rescore_steps
    if options.all_examples or seeks_hard_ones or options.sampling != "uniform":
        return 1
    if options.domain_fault(task):
        return 1
    size: int = task.domain_size(options.height)
    return max(_LEAST_SAMPLE, _SAMPLE_FACTOR * steps * int(options.batch)) / size


def _figures(model: nn.Module, examples: Examples, most: int) -> dict[str, Any]:
    """Score the network on its training examples and on those held out, or on a sample."""

    def score(rows: Tensor) -> dict[str, float]:
        if len(rows) > most:
            rows = rows[
                torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))[:most]
            ]
        least = margins(model, rows, examples.config.decoding)
        return scores(int((least > 0).sum()), len(rows)) | {"smallest_margin": float(least.min())}

    parts = {"training": examples.training, "held_out": examples.held_out}
    ranges = {name: list(each) for name, each in examples.config.trained_range.items()}
    return {"trained_range": ranges} | {k: score(rows) for k, rows in parts.items() if len(rows)}
