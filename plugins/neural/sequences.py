"""The sequence format ``[BOS] problem = answer [EOS]``, and what a checkpoint says about it."""

from collections.abc import Sequence
from functools import cached_property

from pydantic import BaseModel, PositiveInt

from nsr.plugins.neural.decoder import Shape

ARCHITECTURE = "decoder"
SPECIAL_TOKENS = ("[PAD]", "[BOS]", "=", "[EOS]")
PAD, BOS, EQUALS, EOS = range(len(SPECIAL_TOKENS))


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


class DecoderConfig(BaseModel):
    """The ``config`` of a decoder's checkpoint."""

    shape: Shape
    tokens: list[str]
    unseen_tokens: list[str]
    """Tokens of the task that no training problem had."""
    trained_height: int | None
    """The height of the tallest training problem, if the task has trees."""
    longest_completion: PositiveInt
    """The most tokens that followed ``=`` in training, ``[EOS]`` included."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tokens)
