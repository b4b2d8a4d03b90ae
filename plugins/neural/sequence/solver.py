"""The base class of networks that read and write tokens."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from torch import nn

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint, Header, rebuild_network
from nsr.plugins.neural.devices import Device, seeded
from nsr.plugins.neural.sequence import sources
from nsr.plugins.neural.sequence.config import SequenceConfig
from nsr.plugins.neural.sequence.decoding import Completion, complete
from nsr.plugins.neural.sequence.encoding import EOS, Encoding
from nsr.plugins.neural.sequence.examples import prepare_examples
from nsr.plugins.neural.sequence.marks import TrainingMarks
from nsr.plugins.neural.sequence.network import check_module
from nsr.plugins.neural.sequence.options import SequenceOptions, SequenceTrainingOptions
from nsr.plugins.neural.sequence.scratchpad import Scratchpad
from nsr.plugins.neural.sequence.training import train_network
from nsr.plugins.neural.solver import NetworkSolver

_FRAME = len(("[BOS]", "="))


class SequenceSolver(NetworkSolver):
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
        return sources.problems(task, options, job.seed, cls.command_name)

    @classmethod
    def training_source(cls, task: Any, options: Any) -> Literal["generated", "domain"] | None:
        return sources.source(task, options) if cls._has_usual_data() else None

    @classmethod
    def train(cls, task: Any, options: Any, job: nsr.TrainingJob) -> dict[str, Any]:
        name, device = cls.command_name, Device(options)
        steps = cls._steps(options) if job.steps is None else job.steps
        if job.problems is None and cls._has_usual_data():
            options = sources.settled(task, options, steps, name)
        given = job.problems
        problems = cls.training_problems(task, options, job) if given is None else given
        encoding = cls._encoding(task, options.scratchpad)
        examples = prepare_examples(problems, encoding, options, job.seed, name)
        shape = options.model_dump(mode="json", include=set(cls.Shape.model_fields))
        config = examples.config.model_copy(update={"shape": shape})
        recipe = options.recipe(job, examples.fingerprint)
        header = Header(
            architecture=cls._architecture,
            task=task.name,
            config=config.model_dump(),
            recipe=recipe if given is None else recipe | {"data": "input"},
            steps=steps,
        )
        with seeded(job.seed):
            model = device.move(cls._rebuild(config))
            check_module(model, examples.training, len(config.vocabulary), name)
        cls._compile(model, options, device)
        return train_network(model, examples, header, options, job, device)

    def load(self, checkpoint: Path) -> None:
        saved = Checkpoint.load(checkpoint)
        self.model, self.config = rebuild_network(
            saved, checkpoint, self._architecture, self.task.name, SequenceConfig, self._rebuild
        )
        self.hardware.move(self.model)
        self._tokens = self._encoding(self.task, self.config.scratchpad)
        self._known_tokens = frozenset(self.config.tokens)
        self._context: int | None = getattr(self.model, "context", None)
        self._marks = TrainingMarks(self.task, saved, self.config, self.command_name)
        self.deterministic = self.options.temperature == 0
        self.trusted_height = self.config.trained_height
        self.trained_range = self._marks.trained_range

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        tokens = self._tokens.encode_problem(problem)
        if not self._known_tokens.issuperset(tokens):
            names = nsr.shorten(" ".join(sorted(set(tokens) - self._known_tokens)))
            return nsr.Refusal(nsr.VOCABULARY_REFUSAL, f"the network has no token for {names}")
        # A reply that grows has no known length, so it is given what room there is.
        reply = 2 if self._tokens.grows else self.config.longest_completion
        most = self._context or self.options.max_tokens
        if (length := len(tokens) + _FRAME + reply) > most:
            limit = "the network's context" if self._context else f"{self.command_name}.max_tokens"
            return nsr.Refusal("context", f"this needs {length:,} tokens, and {limit} is {most:,}")
        return None

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        problems = [request.problem for request in requests]
        questions = list(map(self._tokens.encode_problem, problems))
        prompts = list(map(self.config.vocabulary.prompt, questions))
        with self.hardware.autocast():
            written = complete(
                self.model,
                prompts,
                self._limit,
                self.options.temperature,
                lambda index: requests[index].rng("sample"),
            )
        marks = self._marks.of(problems, questions, prompts)
        return list(map(self._read, problems, written, map(len, prompts), marks))

    def _limit(self, prompt_length: int) -> int:
        room = (self._context or self.options.max_tokens) - prompt_length
        return max(1, min(room, self.config.completion_limit(prompt_length - _FRAME)))

    def _read(
        self, problem: Any, completion: Completion, read: int, marks: frozenset[str]
    ) -> nsr.Attempt:
        words = [self.config.vocabulary.tokens[token] for token in completion.tokens]
        reply = " ".join(words)
        answer = failure = None
        if completion.tokens[-1] != EOS:
            message = f"the network wrote '{nsr.shorten(reply)}' and no end"
            failure = nsr.Failure("truncated", "no-end", message)
        elif (answer := self._tokens.decode_answer(problem, words[:-1])) is None:
            message = f"the network wrote '{nsr.shorten(reply)}'"
            failure = nsr.Failure("unparsed", "not-an-answer", message)
        usage = nsr.Usage(input_tokens=read, output_tokens=len(words))
        return nsr.Attempt(answer, failure, reply, completion.margin, usage, marks=marks)

    @classmethod
    def _rebuild(cls, config: SequenceConfig) -> nn.Module:
        return cls.build(cls.Shape.model_validate(config.shape), len(config.vocabulary))

    @classmethod
    def _encoding(cls, task: Any, scratchpad: bool) -> Encoding:
        return Scratchpad(cls.encoding(task)) if scratchpad else cls.encoding(task)

    @classmethod
    def _has_usual_data(cls) -> bool:
        owner = next(each for each in cls.__mro__ if "training_problems" in vars(each))
        return owner is SequenceSolver

    @classmethod
    def _steps(cls, options: Any) -> int:
        return cls.default_steps

    @classmethod
    def _compile(cls, model: nn.Module, options: Any, device: Device) -> None:
        """Apply ``torch.compile``, for a network that has such an option."""
