"""What goes into a solver and what comes out."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Generic, Literal, NamedTuple

from nsr.core.values.hashes import derive_seed
from nsr.core.values.types import Answer, Problem


@dataclass(frozen=True, slots=True)
class Turn:
    """One earlier message in a conversation about a problem.

    Attributes:
        role: Who wrote it.
        text: What it said.
    """

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Request(Generic[Problem]):
    """One problem put to a solver. It never carries the reference answer.

    Attributes:
        problem: What to solve.
        item: The id of the input that this request serves.
        seed: The run's seed.
        draw: Tells apart the requests for one item: each strategy that asks again appends an index.
        turns: The conversation so far, for a solver that ``converses``.
        trace: Whether the user wants ``Attempt.trace`` filled.
        run: The same for all the requests of one command, on any worker, so that a cap can span
            them.
        keep_steps: Whether the run stores ``Attempt.steps``.

    Examples:
        >>> request = nsr.Request("a problem", item="1", seed=7)
        >>> request.rng("guess").random() == request.redraw(0).rng("guess").random()
        False
    """

    problem: Problem
    item: str = ""
    seed: int = 0
    draw: tuple[int, ...] = ()
    turns: tuple[Turn, ...] = ()
    trace: bool = False
    run: str = ""
    keep_steps: bool = False

    def redraw(self, index: int) -> "Request[Problem]":
        """Ask the same again, with randomness of its own."""
        # Every draw of a vote comes here, and `replace` takes twice as long.
        draw, rest = (*self.draw, index), (self.turns, self.trace, self.run, self.keep_steps)
        return Request(self.problem, self.item, self.seed, draw, *rest)

    def rng(self, purpose: str) -> Random:
        """Give randomness that is the same in any batch, on any worker, after any restart."""
        return Random(derive_seed(self.seed, purpose, self.item, *self.draw))


@dataclass(frozen=True, slots=True)
class Failure:
    """Why there is no answer.

    Attributes:
        status: The record's status. ``wrong`` is for a strategy that has checked an answer and
            withholds it.
        code: The cause, for programs.
        message: The cause, for people.
    """

    status: Literal["unparsed", "truncated", "refused", "unsupported", "error", "wrong"]
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Usage:
    """What an attempt cost.

    Attributes:
        calls: Requests to the innermost solver. nsr counts one for each, unless the solver says
            that it asked its model more often.
        input_tokens: Tokens that the solver read.
        output_tokens: Tokens that it wrote.
        cost: In the currency of the user's prices.
    """

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


@dataclass(frozen=True, slots=True)
class Step:
    """One line of a trace for people to read.

    Attributes:
        text: The line.
        steps: The lines beneath it.
    """

    text: str
    steps: tuple["Step", ...] = ()


class AskedStep(NamedTuple):
    """One question that a strategy asked, kept so that nsr can grade it afterwards.

    nsr notes each question to the innermost solver, and ``Attempt.built_on`` passes them on. Only
    a strategy that replaces subtrees by their answers makes its own, to say where each one was.

    Attributes:
        problem: What was asked.
        attempt: The response.
        wave: The round in which it was asked, from 1. A subtree comes before what contains it.
        node: The position of its root in the tree of ``whole.problem``, in post-order.
        whole: The request whose tree was being reduced; one object for all of that tree's steps.
        case: What sets that tree apart, if it is one case of a split.
    """

    problem: Any
    attempt: "Attempt"
    wave: int = 1
    node: int | None = None
    whole: Request | None = None
    case: str | None = None


@dataclass(frozen=True, slots=True)
class Attempt(Generic[Answer]):
    """A solver's response to one request: either an answer or a failure.

    Attributes:
        answer: The answer, unless there is a failure.
        failure: Why there is no answer.
        reply: The model's raw output, if one reply gave the answer.
        margin: How far, in logits, the answer led its closest rival.
        usage: What it cost.
        solver: Who really answered. nsr fills this in.
        marks: Caveats that must reach the record and the summary, such as ``beyond-training``.
        details: Further fields for the record, as JSON values.
        trace: How it came about, for people, if the request asks for that.
        counts: Events that add up over the parts of a problem and over a run, such as ``redrawn``.
        replies: Every reply of a language model that went into it, in order.
        steps: The questions that went into it, if the request has ``keep_steps``.
        prompts: The messages of every call to a language model that went into it, in order.
        draws: For the result of a vote, the answer or the ``Failure`` of each draw.
        overrun: The tokens that a network wrote into the blanks after its answer's end.
            ``token_accuracy`` compares them too, where the right answer is longer.

    Examples:
        >>> nsr.Attempt(failure=nsr.Failure("unparsed", "no-answer", "it wrote nothing")).answer
        >>> nsr.Attempt(42, reply="The answer is 42.").answer
        42
    """

    answer: Answer | None = None
    failure: Failure | None = None
    reply: str | None = None
    margin: float | None = None
    usage: Usage = Usage()
    solver: str = ""
    marks: frozenset[str] = frozenset()
    details: Mapping[str, Any] = field(default_factory=dict)
    trace: tuple[Step, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    replies: tuple[str, ...] = ()
    steps: tuple[AskedStep, ...] = ()
    prompts: tuple[list[dict[str, str]], ...] = ()
    draws: tuple[Answer | Failure, ...] = ()
    overrun: Sequence[str] = ()

    def __post_init__(self) -> None:
        if (self.answer is None) == (self.failure is None):
            raise ValueError("an attempt needs either an answer or a failure")

    def built_on(self, parts: Collection["Attempt"]) -> "Attempt[Answer]":
        """Give a strategy's attempt the cost, caveats, replies and steps of those that it used.

        Args:
            parts: Every attempt that the strategy got from its solvers for this request.

        Returns:
            A copy with their usage, solvers, marks, counts, replies, steps and smallest margin.
        """
        counts: Counter[str] = Counter()
        calls = read = written = 0
        cost, marks, solvers, margins = 0.0, set(self.marks), set(), []
        replies: list[str] = []
        prompts: list[list[dict[str, str]]] = []
        steps: list[AskedStep] = []
        for part in parts:
            calls += part.usage.calls
            read += part.usage.input_tokens
            written += part.usage.output_tokens
            cost += part.usage.cost
            solvers.add(part.solver)
            marks |= part.marks
            replies += part.replies
            prompts += part.prompts
            steps += part.steps
            if part.counts:
                counts.update(part.counts)
            if part.margin is not None:
                margins.append(part.margin)
        return replace(
            self,
            margin=min(margins, default=None),
            usage=Usage(calls, read, written, cost),
            solver="+".join(sorted({name for each in solvers for name in each.split("+")} - {""})),
            counts=counts,
            replies=tuple(replies),
            prompts=tuple(prompts),
            steps=tuple(steps),
            marks=frozenset(marks) if marks else self.marks,
        )
