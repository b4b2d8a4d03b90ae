"""From problems to a sequence network's examples, ``[BOS] problem = answer [EOS]``."""

import hashlib
import logging
import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor

import nsr
from nsr.plugins.neural.labels import Labels, Steps

log = logging.getLogger(__name__)

SPECIAL_TOKENS = ("[PAD]", "[BOS]", "=", "[EOS]")
PAD = 0
"""The number of the token that fills a row after its end."""
BOS = 1
"""The number of the token that begins a sequence."""
EQUALS = 2
"""The number of the token between the problem and the answer."""
EOS = 3
"""The number of the token that ends the answer."""

SEEN = "seen"
"""The checkpoint's data tensor with the sorted ``prompt_hashes`` of the training problems."""

Decoding = Literal["autoregressive", "blanks"]

_IS, _ANSWER = "[IS]", "[ANSWER]"
_MAX_DOMAIN = 5_000_000
# An answer may be this many times as long as the training data suggest.
_SLACK = 2


class Encoding:
    """How a network's problems and answers are written as tokens. By default, as the task says.

    Args:
        task: A task that is ``nsr.Tokenizable``.

    Examples:
        >>> pipeline = nsr.compose("boolean")
        >>> encoding, problem = Encoding(pipeline.task), pipeline.parser.parse("1 & 0")
        >>> " ".join(encoding.encode_problem(problem)), " ".join(encoding.target(problem))
        ('( true & false )', 'false')
    """

    def __init__(self, task: Any) -> None:
        self.task = task

    def vocabulary(self) -> Sequence[str]:
        """List every token that the network reads or writes, apart from the special ones."""
        return list(self.task.vocabulary())

    def encode_problem(self, problem: Any) -> Sequence[str]:
        """Write a problem as tokens. A token outside the vocabulary has it refused."""
        tokens: Sequence[str] = self.task.encode_problem(problem)
        return tokens

    def encode_answer(self, problem: Any, answer: Any) -> Sequence[str]:
        """Write an answer to this problem as tokens."""
        tokens: Sequence[str] = self.task.encode_answer(answer)
        return tokens

    def decode_answer(self, problem: Any, tokens: Sequence[str]) -> Any:
        """Read what the network wrote for this problem; return None if it is not an answer."""
        return self.task.decode_answer(tokens)

    def target(self, problem: Any) -> Sequence[str]:
        """Give the tokens that the network should learn to write. Only training calls this."""
        return self.encode_answer(problem, self.task.reference(problem))

    def answer_length(self, problem: Any) -> int | None:
        """Give the most tokens that a target can have, or None to let the training data say."""
        # What the task says of its own tokens need not hold for those of a subclass.
        return self.task.answer_length(problem) if type(self) is Encoding else None


class Scratchpad(Encoding):
    """Targets that have the task's intermediate answers before the final one.

    The steps are only training targets. In solving, the network writes them all, and nothing
    checks them.

    Examples:
        >>> pipeline = nsr.compose("boolean")
        >>> scratchpad = Scratchpad(Encoding(pipeline.task))
        >>> print(*scratchpad.target(pipeline.parser.parse("~(1 & 0)")))
        ( true & false ) [IS] false ~ false [IS] true [ANSWER] true
    """

    def __init__(self, plain: Encoding) -> None:
        super().__init__(plain.task)
        self._plain, self._steps = plain, Steps(plain.task, plain.encode_problem)

    def vocabulary(self) -> Sequence[str]:
        return [*self._plain.vocabulary(), _IS, _ANSWER]

    def encode_problem(self, problem: Any) -> Sequence[str]:
        return self._plain.encode_problem(problem)

    def encode_answer(self, problem: Any, answer: Any) -> Sequence[str]:
        return self._plain.encode_answer(problem, answer)

    def decode_answer(self, problem: Any, tokens: Sequence[str]) -> Any:
        if _ANSWER not in tokens:
            return None
        return self._plain.decode_answer(problem, tokens[tokens.index(_ANSWER) + 1 :])

    def target(self, problem: Any) -> Sequence[str]:
        written: list[str] = []
        for question, answer in self._steps.in_order(problem):
            written += [] if question is None else self.encode_problem(question)
            written += _IS, *self.encode_answer(problem if question is None else question, answer)
        return [*written, _ANSWER, *self._plain.target(problem)]


class Vocabulary:
    """Numbers a task's tokens after the special ones, so that the two can never collide."""

    def __init__(self, task_tokens: Sequence[str]) -> None:
        self.tokens = (*SPECIAL_TOKENS, *task_tokens)
        self._ids = {token: i for i, token in enumerate(task_tokens, len(SPECIAL_TOKENS))}

    def __len__(self) -> int:
        return len(self.tokens)

    def prompt(self, problem: Sequence[str]) -> list[int]:
        return [BOS, *map(self._ids.__getitem__, problem), EQUALS]

    def completion(self, answer: Sequence[str]) -> list[int]:
        return [*map(self._ids.__getitem__, answer), EOS]


def prompt_hashes(prompts: Iterable[Sequence[int]]) -> Tensor:
    """Give 64 bits for each prompt, the same on any machine."""
    digests = (hashlib.blake2b(np.array(each, "<i4").data, digest_size=8) for each in prompts)
    joined = b"".join(each.digest() for each in digests)
    return torch.from_numpy(np.frombuffer(joined, ">i8").astype(np.int64))


class SequenceConfig(BaseModel):
    """What a sequence network's checkpoint says about it and about its training data."""

    shape: dict[str, Any]
    tokens: list[str]
    scratchpad: bool = False
    decoding: Decoding = "autoregressive"
    writes_end: bool = True
    """False if the blanks alone say how long each answer is."""
    unseen_tokens: list[str] = []
    """Tokens of the task that no training problem had."""
    trained_range: dict[str, tuple[int | float, int | float]] = {}
    trained_height: int | None = None
    """The height of the tallest training problem, if the task has trees."""
    saw_domain: bool = False
    """Whether it trained on every problem up to that height."""
    longest_problem: PositiveInt = 1
    longest_completion: PositiveInt
    """The most tokens that followed ``=`` in training, ``[EOS]`` included."""
    completion_ratio: PositiveFloat | None = None
    """The most tokens of a completion for each token of its problem."""
    growth: float = 1.0
    """Completions grew as this power of their problems' length, or more slowly."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tokens)

    def likely_completion(self, length: int) -> int:
        """Give the longest completion that training suggests for a problem of so many tokens."""
        return max(self.longest_completion, math.ceil((self.completion_ratio or 0) * length))

    def room(self, length: int, measures: Mapping[str, Any]) -> float:
        """Say how many tokens to allow, so that no right answer is cut short."""
        scales = [
            measures[name] / high
            for name, (_, high) in self.trained_range.items()
            if high > 0 and is_measure(measures.get(name))
        ]
        scale = min(max(1, length / self.longest_problem, *scales), 1e9)
        extrapolated: float = self.longest_completion * scale**self.growth
        return max(_SLACK * extrapolated, self.likely_completion(length))


def is_measure(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class DataOptions(nsr.Options):
    """Which problems a sequence network trains on, and what it is told about them."""

    added_later = frozenset({"scratchpad", "labels", "decoding"})

    data: Literal["domain", "generated"] = Field(
        default="domain",
        description="Every problem up to the height, or draws from the task's generator. "
        "Unset, it is generated for a task whose domain is too large",
    )
    height: int = Field(default=3, ge=0, description="Height of the domain")
    examples: int = Field(
        default=200_000,
        ge=1,
        description="Draws from the generator. Unset, no more than the steps can use",
    )
    context: int = Field(default=512, ge=4, description="Most tokens in a training example")
    holdout: float = Field(
        default=0.0, ge=0, lt=1, description="Share of the problems kept out and scored apart"
    )
    labels: Labels = Field(
        default="final",
        description="With steps, it also learns each intermediate answer at the token that "
        "settles it",
    )
    scratchpad: bool = Field(
        default=False, description="Learn to write the intermediate answers before the final one"
    )
    decoding: Decoding = Field(
        default="autoregressive",
        description="It writes token by token, reading its own output; or one token for each "
        "blank after the problem, without seeing it",
    )

    @model_validator(mode="after")
    def _can_read_its_scratchpad(self) -> Self:
        if self.scratchpad and self.decoding == "blanks":
            raise ValueError("with decoding=blanks a network cannot read a scratchpad")
        return self

    def source(self, task: Any) -> Literal["generated", "domain"]:
        """Give ``data``, unless that is only the default and cannot be had."""
        asked = not self.model_fields_set.isdisjoint({"data", "height"})
        return self.data if asked or not self.domain_fault(task) else "generated"

    def domain_fault(self, task: Any) -> str | None:
        if not isinstance(task, nsr.Enumerable):
            return f"the task {task.name} cannot list its problems"
        for level in range(self.height + 1):
            if (size := task.domain_size(level)) > _MAX_DOMAIN:
                limit = f"the limit is {_MAX_DOMAIN:,}"
                return f"height {level} already has {size:,} problems, and {limit}"
        return None

    def problems(self, task: Any, seed: int, name: str) -> Iterable[Any]:
        """Draw or list the problems. ``name`` is the solver's, for messages."""
        if self.data == "generated":
            seeds = (nsr.derive_seed(seed, "training-data", n) for n in range(self.examples))
            return (task.generate(Random(each)) for each in seeds)
        if fault := self.domain_fault(task):
            lower = f"lower {name}.height or " if isinstance(task, nsr.Enumerable) else ""
            raise nsr.NsrError(f"{fault}; {lower}set {name}.data=generated")
        listed: Iterable[Any] = task.domain(self.height)
        return listed


@dataclass(frozen=True)
class Examples:
    """Padded rows of tokens."""

    training: Tensor
    held_out: Tensor
    step_labels: Tensor | None
    """For each token of ``training``, the intermediate answer that it settles, or ``PAD``."""
    config: SequenceConfig
    """All but the network's shape."""
    seen: Tensor | None
    may_look_ahead: bool
    """Whether the network's input says nothing of the answer, not even its length."""

    @property
    def fingerprint(self) -> str:
        """Identifies the data, so that a run cannot resume on other data."""
        return hashlib.sha256(self.training.numpy().data).hexdigest()[:16]


def prepare_examples(
    problems: Iterable[Any],
    encoding: Encoding,
    options: DataOptions,
    seed: int,
    name: str,
    *,
    is_domain: bool = False,
) -> Examples:
    """Encode the problems. ``name`` is the solver's, for messages."""
    rows = _Rows(encoding, options, seed, name)
    numbers = torch.tensor(list(map(rows.add, problems)), dtype=torch.int64)
    is_held = torch.tensor(rows.is_held, dtype=torch.bool)
    if is_held.all():
        raise nsr.NsrError("there are no problems to train on")
    table, held = _padded(rows.tokens, rows.lengths), is_held[numbers]
    has_blanks = options.decoding == "blanks"
    writes_end = not has_blanks or rows.spare_blanks != {0}
    if not writes_end:
        table[table == EOS] = PAD
    training, kept = _trimmed(table[numbers[~held]]), table[~is_held]
    labels = None
    if options.labels == "steps":
        labels = _padded(rows.labels, rows.lengths)[numbers[~held], : training.shape[1]]

    starts = (kept == EQUALS).int().argmax(1) + 1
    sizes, completions = (starts - 2).clamp(min=1), (kept != PAD).sum(1) - starts
    completions = completions.clamp(min=1)
    read = set(kept[torch.arange(kept.shape[1]) < starts[:, None]].unique().tolist())
    tokens = rows.vocabulary.tokens
    config = SequenceConfig(
        shape={},
        tokens=list(tokens[EOS + 1 :]),
        scratchpad=options.scratchpad,
        decoding=options.decoding,
        writes_end=writes_end,
        unseen_tokens=[each for n, each in enumerate(tokens) if n > EOS and n not in read],
        trained_range=rows.ranges(),
        trained_height=rows.height,
        saw_domain=is_domain and rows.height is not None and not options.holdout,
        longest_problem=int(sizes.max()),
        longest_completion=int(completions.max()),
        completion_ratio=float((completions.double() / sizes).max()),
        growth=_growth(sizes, completions),
    )
    seen = None
    if not config.saw_domain:
        prompts = (row[:start] for row, start in zip(kept.numpy(), starts.tolist(), strict=True))
        seen = prompt_hashes(prompts).sort().values
    may_look_ahead = has_blanks and None not in rows.spare_blanks
    return Examples(training, _trimmed(table[numbers[held]]), labels, config, seen, may_look_ahead)


class _Rows:
    """The distinct problems, end to end. Generators repeat small ones, so each is labelled once."""

    def __init__(self, encoding: Encoding, options: DataOptions, seed: int, name: str) -> None:
        self._encoding, self._options, self._seed, self._name = encoding, options, seed, name
        self._task = task = encoding.task
        self._steps = Steps(task, encoding.encode_problem) if options.labels == "steps" else None
        self._has_trees = isinstance(task, nsr.Decomposable)
        self._numbers: dict[tuple[str, ...], int] = {}
        self._measures: set[tuple[str, Any]] = set()
        self.vocabulary = Vocabulary(encoding.vocabulary())
        self.tokens, self.labels, self.lengths = array("i"), array("i"), array("i")
        self.is_held: list[bool] = []
        self.height: int | None = None
        self.spare_blanks: set[int | None] = set()
        """By how much the answers fall short of their stated lengths, or None for one unstated."""

    def add(self, problem: Any) -> int:
        """Give the number of the problem's row."""
        question = tuple(self._encoding.encode_problem(problem))
        if (number := self._numbers.setdefault(question, len(self.lengths))) < len(self.lengths):
            return number
        row = self._row(problem, question)
        self.tokens.fromlist(row)
        self.lengths.append(len(row))
        if self._steps:
            self.labels.fromlist(self._labels(problem, self._steps.by_token(problem), len(row)))
        # Decided by content, so that a repeated problem cannot fall on both sides.
        share = self._options.holdout
        is_held = bool(share) and nsr.derive_seed(self._seed, "holdout", *row) < share * 2**63
        self.is_held.append(is_held)
        if not is_held:
            measures = self._task.describe(problem)
            self._measures.update([each for each in measures.items() if is_measure(each[1])])
            if self._has_trees:
                height = measures.get("height") or self._task.to_tree(problem).height
                self.height = max(height, self.height or 0)
        return number

    def ranges(self) -> dict[str, tuple[float, float]]:
        ranges: dict[str, tuple[float, float]] = {}
        for name, value in sorted(self._measures):
            ranges[name] = ranges.get(name, (value, value))[0], value
        return ranges

    def _row(self, problem: Any, question: Sequence[str]) -> list[int]:
        target, context = self._encoding.target(problem), self._options.context
        try:
            row = self.vocabulary.prompt(question) + self.vocabulary.completion(target)
        except KeyError:
            unknown = " ".join(sorted({*question, *target}.difference(self._encoding.vocabulary())))
            raise nsr.NsrError(
                f"the training problem {nsr.shorten(str(problem))} has {nsr.shorten(unknown)}, "
                f"for which the task {self._task.name} has no token"
            ) from None
        if self._options.decoding == "blanks":
            stated = self._encoding.answer_length(problem)
            spare = None if stated is None else stated - len(target)
            self.spare_blanks.add(spare)
            # As in the Chomsky hierarchy suite, blanks after the end get the task's first token.
            row += [EOS + 1] * (spare or 0)
        if len(row) > context:
            raise nsr.NsrError(
                f"a training example has {len(row):,} tokens and the context is "
                f"{context:,}; raise {self._name}.context or train on smaller problems"
            )
        return row

    def _labels(self, problem: Any, answers: Mapping[int, Any], length: int) -> list[int]:
        labels = [PAD] * length
        for position, answer in answers.items():
            tokens = self._encoding.encode_answer(problem, answer)
            if len(tokens) != 1 or tokens[0] not in self.vocabulary.tokens:
                raise nsr.NsrError(
                    f"with {self._name}.labels=steps an intermediate answer must be one of the "
                    f"task's tokens, and one is '{nsr.shorten(' '.join(tokens))}'; "
                    f"use {self._name}.scratchpad=true"
                )
            labels[position + 1] = self.vocabulary.completion(tokens)[0]  # After [BOS].
        return labels


def _padded(values: "array[int]", lengths: "array[int]") -> Tensor:
    is_token = np.arange(max(lengths)) < np.array(lengths)[:, None]
    table = np.full(is_token.shape, PAD, np.int32)
    table[is_token] = values
    return torch.from_numpy(table)


def _trimmed(rows: Tensor) -> Tensor:
    return rows[:, : int((rows != PAD).any(0).sum())].contiguous()


def _growth(sizes: Tensor, completions: Tensor) -> float:
    """Compare the longest completions of all the problems with those of the shorter half."""
    shorter = sizes <= max(int(sizes.max()) // 2, int(sizes.min()))
    if shorter.all():
        return 1.0
    rise, run = (math.log(each.max() / each[shorter].max()) for each in (completions, sizes))
    return min(max(1.0, round(rise / run, 2)), 8.0)
