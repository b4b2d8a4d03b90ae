"""What ``stack-rnn`` learns from: tokens, the answer, and perhaps the answers to the parts."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from random import Random
from typing import Any, Literal, NamedTuple

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

import nsr
from nsr.plugins.neural.labels import Labels, Part, Steps, declares_steps
from nsr.plugins.neural.machines.grammar import Grammar, Sampler
from nsr.plugins.neural.models.stack_rnn.network import BLANK, Cell
from nsr.plugins.neural.trainer import TrainingOptions

log = logging.getLogger(__name__)

NO_LABEL = -100
_MOST_ANSWERS = 1000

Answer = tuple[str, ...]


class StackRnnTrainingOptions(TrainingOptions):
    """The defaults are those of the shipped checkpoints."""

    labels: Labels = Field(
        default="final",
        description="With steps, it also learns each intermediate answer at the token that "
        "settles it",
    )
    cell: Cell = Field(
        default="product",
        description="product tries likely actions, and ends when it makes no mistake. relu learns "
        "its actions by gradient, takes all its steps, and on a hard task needs labels=steps",
    )
    data: Literal["grammar", "generated"] | None = Field(
        default=None,
        description="Draw from the task's grammar, or take its generator's problems and their "
        "subtrees. Unset: the grammar, if the task has one",
    )
    length: int = Field(default=40, ge=1, le=500, description="Most tokens in an example")
    depth: int = Field(
        default=5, ge=0, le=50, description="Deepest nesting of an example from the grammar"
    )
    examples: int = Field(default=20_000, ge=1, description="Examples to draw")
    width: int = Field(default=32, ge=1, description="Size of the state")
    hidden: int = Field(default=192, ge=1, description="Size of the cell's hidden layer")
    states: int = Field(
        default=1024,
        ge=0,
        le=4096,
        description="Most vectors that the state is rounded to. 0: no rounding, so no proof",
    )
    batch: int = Field(default=128, ge=1, description="Examples a step")
    learning_rate: float = Field(default=0.005, gt=0, description="Peak of the schedule")
    noise: float = Field(default=0.1, ge=0, description="Standard deviation added to each state")

    def source(self, task: Any) -> str:
        """Say where the examples come from, if the user gives none."""
        has_grammar = isinstance(task, nsr.Grammatical)
        if self.data == "grammar" and not has_grammar:
            raise nsr.NsrError(f"the task {task.name} has no grammar; use data=generated")
        return self.data or ("grammar" if has_grammar else "generated")


class Example(NamedTuple):
    """One expression to learn from.

    Attributes:
        tokens: The expression as written.
        answer: Its value, as tokens.
        inner: The values of its subexpressions, by the position of their last token.
    """

    tokens: Sequence[str]
    answer: Answer
    inner: dict[int, Answer]


class Examples:
    """Examples as rows of numbers, shortest first.

    Args:
        examples: The examples.
        blanks: If answers are written a token for each blank: the blanks beyond an answer's
            tokens. That is 1 where the network has to mark the end, and else 0.

    Attributes:
        tokens: Every token that occurs.
        answers: Every answer that occurs or, with blanks, every token of one.
        rows: For each example and position: the token, the subexpression's value, and at the last
            position or at each blank the answer. Past the end come token 0 and ``NO_LABEL``.
        lengths: Each example's number of tokens, without blanks.
        trained_range: The least and the most of each measure.
    """

    def __init__(self, examples: Iterable[Example], blanks: int | None = None) -> None:
        ordered = sorted(examples, key=lambda each: len(each.tokens))
        if not ordered:
            raise nsr.NsrError(
                "there is no problem within stack-rnn.length to train on; raise it, use shorter "
                "problems, or learn from subtrees too with stack-rnn.labels=steps"
            )
        self._blanks = blanks
        written = list(map(self._written, ordered))
        self.tokens = tuple(sorted({token for tokens, _ in written for token in tokens}))
        values = {value for _, outputs in written for value in outputs}
        values |= {value for each in ordered for value in each.inner.values()}
        if len(values) > _MOST_ANSWERS:
            raise nsr.NsrError(
                f"stack-rnn chooses among at most {_MOST_ANSWERS:,} answers, "
                f"and these problems have {len(values):,}"
            )
        self.answers = tuple(sorted(values))
        self.lengths = [len(each.tokens) for each in ordered]
        self.trained_range = {"length": (self.lengths[0], self.lengths[-1])}
        self._size = max(len(tokens) for tokens, _ in written)
        self.rows = self.encode(ordered)

    @property
    def fingerprint(self) -> str:
        """A text that differs whenever the examples do."""
        names = repr((self.tokens, self.answers)).encode()
        return hashlib.sha256(names + self.rows.numpy().tobytes()).hexdigest()[:16]

    def encode(self, examples: Sequence[Example]) -> Tensor:
        """Give rows for examples that are no longer than these, with no other token or value."""
        token_numbers = {token: n for n, token in enumerate(self.tokens)}
        answer_numbers = {answer: n for n, answer in enumerate(self.answers)}
        rows = torch.full((len(examples), self._size, 3), NO_LABEL, dtype=torch.int32)
        rows[..., 0] = 0
        for row, example in zip(rows.numpy(), examples, strict=True):
            tokens, outputs = self._written(example)
            row[: len(tokens), 0] = [token_numbers[token] for token in tokens]
            row[len(tokens) - len(outputs) : len(tokens), 2] = [*map(answer_numbers.get, outputs)]
            for position, value in example.inner.items():
                row[position, 1] = answer_numbers[value]
        return rows

    def _written(self, example: Example) -> tuple[Sequence[str], list[Answer]]:
        """Give all that the network reads, and what it must choose at the last of those tokens."""
        if self._blanks is None:
            return example.tokens, [example.answer]
        outputs: list[Answer] = [*zip(example.answer), *[()] * self._blanks]
        return [*example.tokens, *[BLANK] * len(outputs)], outputs


class Batch(NamedTuple):
    """Rows as the tokens, the two kinds of label, and where there is a token, by time and row."""

    tokens: Tensor
    inner: Tensor
    answers: Tensor
    is_token: Tensor

    @classmethod
    def of(cls, rows: Tensor) -> "Batch":
        places = torch.arange(rows.shape[1], device=rows.device)
        last = ((rows[..., 2] != NO_LABEL) * places).amax(1)
        tokens, inner, answers = rows[:, : int(last.max()) + 1].permute(2, 1, 0).contiguous().long()
        return cls(tokens, inner, answers, places[: len(tokens), None] <= last)


def labelled_loss(layer: torch.nn.Linear, inputs: Tensor, labels: Tensor) -> Tensor:
    labelled = labels != NO_LABEL
    logits = layer(inputs[labelled])
    return cross_entropy(logits, labels[labelled], reduction="sum") / max(1, len(logits))


def gather_examples(
    task: Any, grammar: Grammar | None, options: StackRnnTrainingOptions, job: nsr.TrainingJob
) -> Examples:
    """Take examples from the grammar if it is given, else from the job or the task's generator."""
    if grammar is not None:
        drawn = list(from_grammar(task, grammar, options, job.seed))
        examples, depths = Examples(drawn), {grammar.depth(each.tokens) for each in drawn}
        examples.trained_range = {"depth": (min(depths), max(depths)), **examples.trained_range}
        return examples
    read, problems = _reader(task, options), job.problems
    if problems is None:
        problems, drawn = [], []
        rng = Random(nsr.derive_seed(job.seed, "examples"))
        while max(len(problems), len(drawn)) < options.examples:
            problems.append(task.generate(rng))
            drawn += read(problems[-1])
    else:
        drawn = [example for problem in problems for example in read(problem)]
        if cut := sum(len(tokens_of(task, each)) > options.length for each in problems):
            message = "left out %s with over %d tokens, but for any shorter subtrees"
            log.warning(message, nsr.counted(cut, "problem"), options.length)
    has_values = isinstance(task, nsr.Grammatical | nsr.Decomposable)
    if has_values or all(len(each.answer) == 1 for each in drawn):
        return Examples(drawn)
    sizes = (
        (task.answer_length(each), task.encode_answer(task.reference(each))) for each in problems
    )
    return Examples(drawn, blanks=int(any(size != len(answer) for size, answer in sizes)))


def tokens_of(task: Any, problem: Any) -> Sequence[str]:
    """Give a problem's tokens as they were written, if the task keeps them."""
    tokens: Sequence[str] = getattr(task, "written_tokens", task.encode_problem)(problem)
    return tokens


def from_grammar(
    task: Any, grammar: Grammar, options: StackRnnTrainingOptions, seed: int
) -> Iterator[Example]:
    """Draw expressions from a grammar. It also gives their values, and those of enclosed parts."""
    sampler = Sampler(grammar, options.depth, options.length)
    rng = Random(nsr.derive_seed(seed, "examples"))
    answer = cache(lambda value: tuple(task.encode_answer(grammar.values[value])))
    declared = _reader(task, options) if declares_steps(task) else None
    for _ in range(options.examples):
        tokens, value, inner = sampler.draw(rng)
        if declared:
            yield from declared(task.read_tokens(tokens))
        else:
            labels = inner.items() if options.labels == "steps" else ()
            yield Example(tokens, answer(value), {at: answer(each) for at, each in labels})


def _reader(task: Any, options: StackRnnTrainingOptions) -> Callable[[Any], list[Example]]:
    """Give the examples in a problem. With step labels, its subtrees are among them."""
    encode, answer = partial(tokens_of, task), task.encode_answer
    steps = Steps(task, encode) if options.labels == "steps" else None

    def read(problem: Any) -> list[Example]:
        if steps:
            parts = steps.parts(problem, options.length)
        else:
            tokens = tuple(encode(problem))
            parts = [Part(tokens, task.reference(problem), {})] * (len(tokens) <= options.length)
        return [
            Example(tokens, tuple(answer(value)), {n: tuple(answer(v)) for n, v in labels.items()})
            for tokens, value, labels in parts
            if tokens
        ]

    return read
