"""Solver and Strategy, and what a solver can add: training, a proof, and named weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Generic, Literal, Protocol, runtime_checkable

from nsr.core.specs.options import Component, Options
from nsr.core.specs.task import Parser, Task
from nsr.core.values.attempts import Attempt, Failure, Request
from nsr.core.values.types import Answer, Problem

OnProgress = Callable[[int, int, Mapping[str, float]], None]
"""A callback that gets the steps done, the steps in all, and figures such as ``loss``."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a solver cannot take a problem.

    Attributes:
        code: The reason for programs, such as ``VOCABULARY_REFUSAL``.
        message: The reason for people.
    """

    code: str
    message: str


class Solver(Component, ABC, Generic[Problem, Answer]):
    """Answers batches of requests. To answer one problem at a time, use ``SimpleSolver``.

    Name the types, as in ``Solver[Formula, Formula]``, and a type checker checks your methods.

    Args:
        task: The task whose problems it answers.
        options: An instance of the class's ``Options``. By default, their defaults.
    """

    needs: ClassVar[tuple[type, ...]] = ()
    """The abilities that the task must have."""

    strategy_defaults: ClassVar[Mapping[str, Any]] = {}
    """Options, such as ``"verified.fallback"``, for a strategy that wraps this solver."""

    metered: ClassVar[bool] = False
    """Whether calls cost money or much time, so that nsr estimates them and starts with few."""

    least_batch: int = 1
    """How many problems a run should give it at once, however slow it is."""

    converses: bool | None = None
    """Whether it reads a request's ``turns`` and gives one raw reply. None if it does not say."""

    deterministic: bool = False
    """Whether one problem always gets one answer, so that asking twice is pointless."""

    trusted_height: int | None = None
    """The height up to which the solver is reliable, if it knows one."""

    trained_range: Mapping[str, tuple[float, float]] = {}
    """The least and the greatest value, in its training data, of measures of ``Task.describe``."""

    decoding: str | None = None
    """How a network writes an answer, ``autoregressive`` or into ``blanks``, for reports to say."""

    device: str | None = None
    """Where it computes, if that is worth a run's manifest recording."""

    def __init__(self, task: Task[Problem, Answer], options: Any = None) -> None:
        super().__init__(options)
        self.task = task

    @abstractmethod
    def solve(self, requests: Sequence[Request[Problem]]) -> Sequence[Attempt[Answer]]:
        """Answer a batch.

        Any exception but ``NsrError`` costs only the requests that cause it, which nsr finds by
        asking again in smaller batches.

        Args:
            requests: The problems, without their answers.

        Returns:
            One attempt for each request, in order. None may depend on the rest of the batch.

        Raises:
            NsrError: The whole run must stop.
        """

    @classmethod
    def first_batch(cls, options: Any) -> int | None:
        """Say how many problems a run should start with. By default, a few, to time the solver."""
        return None

    def refusal(self, problem: Problem) -> Refusal | None:
        """Say why a problem cannot be taken. nsr keeps refused problems out of ``solve``."""
        return None


class SimpleSolver(Solver[Problem, Answer]):
    """A solver that answers one problem at a time.

    Examples:
        >>> class Echo(nsr.SimpleSolver):
        ...     def answer(self, problem, rng):
        ...         return problem
        >>> nsr.compose("boolean", solver=Echo).solve("a & b")[0].status
        'correct'
    """

    @abstractmethod
    def answer(self, problem: Problem, rng: Random) -> Answer | Attempt[Answer] | None:
        """Answer one problem.

        Args:
            problem: The problem.
            rng: The only randomness to use. It differs between votes and repeats with the seed.

        Returns:
            An answer, None for having found none, or a whole ``Attempt``.
        """

    def solve(self, requests: Sequence[Request[Problem]]) -> list[Attempt[Answer]]:
        return [_attempt(self.answer(each.problem, each.rng("answer"))) for each in requests]


def _attempt(answer: Any) -> Attempt:
    if answer is None:
        return Attempt(failure=Failure("unparsed", "no-answer", "the solver found no answer"))
    return answer if isinstance(answer, Attempt) else Attempt(answer)


class Strategy(Solver[Problem, Answer]):
    """A solver that works by asking another. It starts with the traits of the one it wraps.

    Args:
        inner: The solver, or further strategy, that it asks.
        options: An instance of the class's ``Options``. By default, their defaults.

    Examples:
        >>> class AskTwice(nsr.Strategy):
        ...     def solve(self, requests):
        ...         first = self.inner.solve([each.redraw(0) for each in requests])
        ...         second = self.inner.solve([each.redraw(1) for each in requests])
        ...         return [b.built_on([a, b]) for a, b in zip(first, second)]
        >>> nsr.compose("boolean", strategies=[AskTwice]).solve("a | a")[0].calls
        2
    """

    solver_options: ClassVar[tuple[str, ...]] = ()
    """The options that name a further solver. nsr builds each and passes it by keyword."""
    check_solver: ClassVar[type[Solver] | None] = None
    """What ``nsr plugin check`` tries it over, if it cannot wrap just any solver."""

    def __init__(self, inner: Solver[Problem, Answer], options: Any = None) -> None:
        super().__init__(inner.task, options)
        self.inner = inner
        self.deterministic = inner.deterministic
        self.trusted_height = inner.trusted_height
        self.trained_range = inner.trained_range
        self.device = inner.device
        self.least_batch = inner.least_batch
        self.converses = inner.converses

    def refusal(self, problem: Problem) -> Refusal | None:
        return self.inner.refusal(problem)


def ignore_progress(done: int, total: int, figures: Mapping[str, float]) -> None:
    """The progress callback of a caller who wants none."""


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    """What the user asked to have trained.

    Attributes:
        out: The checkpoint to write.
        steps: How many optimizer steps. None leaves the number to the solver.
        seed: The seed of the weights and the data.
        problems: The user's own problems. None leaves the data to the solver.
        parser: For a solver that reads training data of its own.
        overwrite: Whether another run's files at ``out`` may be replaced.
        on_progress: Takes the steps done, the steps in all, and current figures such as the loss.
        evaluate: Takes a checkpoint of the network so far, and gives its accuracies by label.
            They go into the training curve, and have no effect on the weights.
        evaluations: How often to call ``evaluate``: at even intervals, ending at the last step.
        tensorboard: A folder for TensorBoard's event files.
    """

    out: Path
    steps: int | None = None
    seed: int = 0
    problems: Sequence[Any] | None = None
    parser: Parser[Any] | None = None
    overwrite: bool = False
    on_progress: OnProgress = ignore_progress
    evaluate: Callable[[Path], Mapping[str, float]] | None = None
    evaluations: int = 10
    tensorboard: Path | None = None


class Trainable(ABC):
    """A mixin for solvers that can be trained. Their option ``checkpoint`` loads the result.

    Attributes:
        TrainingOptions: The options that ``nsr train`` takes for this solver.
    """

    TrainingOptions: ClassVar[type[Options]] = Options

    @classmethod
    @abstractmethod
    def train(cls, task: Any, options: Any, job: TrainingJob) -> Mapping[str, Any]:
        """Write a checkpoint to ``job.out``.

        This is a class method because a solver cannot be made until its checkpoint exists.

        Args:
            task: The task to learn.
            options: An instance of ``TrainingOptions``.
            job: Where to write, for how long to train, and on what.

        Returns:
            Figures about the training, as JSON values. Reports plot the one named ``curve``: a
            list of points, each with ``step``, ``loss`` and perhaps ``accuracy`` by label.
        """

    @classmethod
    def training_source(cls, task: Any, options: Any) -> Literal["generated", "domain"] | None:
        """Say where the problems come from when the user gives none.

        With this, nsr can tell the user of a task option that the training would ignore.

        Args:
            task: The task to learn.
            options: An instance of ``TrainingOptions``.

        Returns:
            ``generated`` for ``task.generate``, ``domain`` for ``task.domain``, and otherwise None.
        """
        return None


@dataclass(frozen=True, kw_only=True)
class Proof:
    """What a solver's own check found. It holds if it is decided and has no counterexample.

    Attributes:
        scope: One word for programs: ``all`` for every problem of the task's language, or
            ``steps`` for every step that recursion can ask about.
        covers: The same for people, to follow "right on", such as "every expression".
        checked: How many cases were checked.
        unit: What those cases are, in the plural.
        counterexamples: Problems that the solver gets wrong, shortest first. nsr solves the
            first few again, to show them and to confirm that they are wrong.
        lists_all: Whether these are all that it gets wrong in this scope. Otherwise nsr takes it
            that the check stopped at them, and says "at least" of their number.
        undecided: Why the check could not be finished, if so.
        smallest_margin: The least lead of any choice that the solver made.
        details: Further figures, as JSON values.
        marks: Caveats about every answer, such as ``rounded``.
        draw: Gives a drawing of the solver in Graphviz's language DOT, for ``--draw``.
    """

    scope: str
    covers: str
    checked: int
    unit: str = "problems"
    counterexamples: Sequence[Any] = ()
    lists_all: bool = False
    undecided: str | None = None
    smallest_margin: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    draw: Callable[[], str] | None = None


@runtime_checkable
class Certifiable(Protocol):
    """A solver or strategy that has a stronger check than solving every problem up to a height."""

    def prove(self, strategies: Sequence[Strategy], on_progress: OnProgress) -> Proof | None:
        """Check the solver. ``nsr certify`` calls this unless it is given a height.

        Args:
            strategies: The strategies around the solver, outermost first.
            on_progress: Takes the work done, the work in all, and current figures.

        Returns:
            The result, or None if the proof says nothing about the solver under these
            strategies. nsr then solves every problem up to a height.
        """


@dataclass(frozen=True)
class Searched:
    """A piece of a solver's own search for a failing input.

    Attributes:
        method: How it is searching, such as ``short_inputs``.
        extent: How far that method has come, in words.
        steps: How many tokens the network read in this piece.
        suspects: Inputs, as tokens, that it seems to get wrong. nsr solves them to make sure.
    """

    method: str
    extent: str
    steps: int
    suspects: Sequence[Sequence[str]] = ()


@runtime_checkable
class Searchable(Protocol):
    """A solver that can look inside itself for a failing input, as a recurrent network can."""

    def search(self, budget: int, seed: int) -> Iterable[Searched] | None:
        """Search the task's grammar. ``nsr certify`` stops at the first suspect that fails.

        Args:
            budget: The most tokens to read.
            seed: The only source of randomness.

        Returns:
            The pieces of the search. If there are none, nsr searches the solver as a black box.
            None leaves the choice of a check to nsr.
        """


@runtime_checkable
class Voting(Protocol):
    """A strategy that keeps the commonest of independent draws, and lists them in ``draws``.

    nsr can then say how many calls it may make, and predict it under other options.
    """

    @staticmethod
    def vote_rule(options: Any) -> tuple[int, int | None]:
        """Say when the drawing stops.

        Args:
            options: The strategy's options.

        Returns:
            The most draws, and any lead over every other answer that ends the vote sooner.
        """


@runtime_checkable
class LoadsByName(Protocol):
    """A solver loads a model by a name, under which the weights can change.

    A run stores what identifies them, and does not resume once that differs.
    """

    @staticmethod
    def named_weights(options: Any) -> Mapping[str, str]:
        """Identify the weights without loading them.

        Args:
            options: The solver's options, for solving or for training.

        Returns:
            A hash or a revision by each model's name. A model that cannot be found is left out.
        """
