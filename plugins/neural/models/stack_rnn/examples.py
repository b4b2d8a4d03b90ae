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

import nsr
from nsr.plugins.neural.labels import Labels, Part, Steps, declares_steps
from nsr.plugins.neural.machines.grammar import Grammar, Sampler
from nsr.plugins.neural.trainer import TrainingOptions

log = logging.getLogger(__name__)

DEFAULT_STEPS = 3000

NO_LABEL = -100
_MOST_ANSWERS = 1000

Answer = tuple[str, ...]


class StackRnnTrainingOptions(TrainingOptions):
    """The defaults are those of the shipped checkpoints."""

    added_later = frozenset({"labels"})

    labels: Labels = Field(
        default="steps",
        description="With steps, it also learns each intermediate answer at the token that "
        "settles it. Unset, it is final for a task that has none",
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
    width: int = Field(default=24, ge=1, description="Size of the state")
    hidden: int = Field(default=128, ge=1, description="Size of the cell's hidden layer")
    states: int = Field(
        default=96,
        ge=0,
        le=4096,
        description="Most vectors that the state is rounded to. 0: no rounding, so no proof",
    )
    batch: int = Field(default=128, ge=1, description="Examples a step")
    learning_rate: float = Field(default=0.01, gt=0, description="Peak of the one-cycle schedule")
    noise: float = Field(default=0.25, ge=0, description="Standard deviation added to each state")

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

    Attributes:
        tokens: Every token that occurs.
        answers: Every answer that occurs.
        rows: For each example and position: the token, the subexpression's value, and at the last
            position the answer. Past the end come token 0 and ``NO_LABEL``.
        lengths: Each example's number of tokens.
    """

    def __init__(self, examples: Iterable[Example]) -> None:
        ordered = sorted(examples, key=lambda each: len(each.tokens))
        if not ordered:
            raise nsr.NsrError("there is no problem within stack-rnn.length to train on")
        self.tokens = tuple(sorted({token for each in ordered for token in each.tokens}))
        values = {value for each in ordered for value in (each.answer, *each.inner.values())}
        if len(values) > _MOST_ANSWERS:
            raise nsr.NsrError(
                f"stack-rnn chooses among at most {_MOST_ANSWERS:,} answers, "
                f"and these problems have {len(values):,}"
            )
        self.answers = tuple(sorted(values))
        self.lengths = [len(each.tokens) for each in ordered]
        self.rows = self.encode(ordered, self.lengths[-1])

    @property
    def fingerprint(self) -> str:
        """A text that differs whenever the examples do."""
        names = repr((self.tokens, self.answers)).encode()
        return hashlib.sha256(names + self.rows.numpy().tobytes()).hexdigest()[:16]

    def encode(self, examples: Sequence[Example], length: int) -> Tensor:
        """Give rows of this length for examples whose tokens and values all occur here."""
        token_numbers = {token: n for n, token in enumerate(self.tokens)}
        answer_numbers = {answer: n for n, answer in enumerate(self.answers)}
        rows = torch.full((len(examples), length, 3), NO_LABEL, dtype=torch.int32)
        rows[..., 0] = 0
        for row, (tokens, answer, inner) in zip(rows.numpy(), examples, strict=True):
            row[: len(tokens), 0] = [token_numbers[token] for token in tokens]
            row[len(tokens) - 1, 2] = answer_numbers[answer]
            for position, value in inner.items():
                row[position, 1] = answer_numbers[value]
        return rows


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


def from_generator(task: Any, options: StackRnnTrainingOptions, seed: int) -> list[Example]:
    """Generate problems until they make enough examples."""
    rng, read = Random(nsr.derive_seed(seed, "examples")), _reader(task, options)
    examples: list[Example] = []
    for _ in range(options.examples):
        examples += read(task.generate(rng))
        if len(examples) >= options.examples:
            break
    return examples


def from_problems(
    task: Any, problems: Sequence[Any], options: StackRnnTrainingOptions
) -> list[Example]:
    """Take the user's problems."""
    if cut := sum(len(tokens_of(task, each)) > options.length for each in problems):
        count = nsr.counted(cut, "problem")
        log.warning(
            "left out %s with over %d tokens, but for any shorter subtrees", count, options.length
        )
    return [example for examples in map(_reader(task, options), problems) for example in examples]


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
