"""The network: batched and differentiable for training, and as a machine for solving."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn.functional import one_hot

from nsr.plugins.neural.machines.machine import KEEP, POP, PUSH, State

ARCHITECTURE = "stack-rnn"

# Adam moves every weight at one pace, and the actions must settle long before the rest.
_ACTION_SCALE = 4.0
_SOFT_SLOTS = 4


class Config(BaseModel):
    """What a checkpoint says about its network.

    Attributes:
        tokens: The tokens that it reads.
        answers: The answers that it chooses from, each as tokens.
        width: The size of the state.
        hidden: The size of the cell's hidden layer.
        states: How many vectors the state is rounded to; 0 leaves it continuous.
        trained_range: The least and the most of each measure of the training examples.
    """

    tokens: tuple[str, ...] = Field(min_length=1)
    answers: tuple[tuple[str, ...], ...] = Field(min_length=1)
    width: int = Field(ge=1)
    hidden: int = Field(ge=1)
    states: int = Field(ge=0)
    trained_range: dict[str, tuple[int, int]] = {}


class Run(NamedTuple):
    """What a batch gave after each token, with time as the first dimension.

    Attributes:
        hidden: The cell's hidden layer.
        proposed: The state that the cell computed.
        states: The state that was passed on, with its noise.
    """

    hidden: Tensor
    proposed: Tensor
    states: Tensor


class StackRnn(nn.Module):
    """A state, a stack of states, and for each token a learned action: push, pop or keep.

    A push stores the state. A pop shows the cell what was stored, or zeros if nothing was.
    The cell computes the next state from the state, the token and whatever was popped.
    """

    rounds: Tensor
    """Whether ``codes`` are ready, so that answers come from rounding the state to them."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        tokens, width, hidden = len(config.tokens), config.width, config.hidden
        self.start = nn.Parameter(torch.zeros(width))
        self.actions = nn.Parameter(torch.zeros(tokens, 3))
        self.embedding = nn.Parameter(torch.randn(tokens, hidden))
        self.read = nn.Linear(2 * width, hidden, bias=False)
        self.write = nn.Linear(hidden, width)
        # With torch's smaller default, the state would at first forget a token at once.
        nn.init.normal_(self.read.weight, std=width**-0.5)
        nn.init.normal_(self.write.weight, std=hidden**-0.5)
        self.answer = nn.Linear(width, len(config.answers))
        # Only training uses this, to ask for the value of each subexpression where it ends.
        self.subexpression = nn.Linear(hidden, len(config.answers))
        self.codes = nn.Parameter(torch.zeros(config.states, width))
        self.register_buffer("rounds", torch.tensor(False))

    def action_logits(self) -> Tensor:
        """Give each token's score for push, pop and keep."""
        return _ACTION_SCALE * self.actions

    def forward(self, tokens: Tensor, *, soft: bool = False, noise: float = 0.0) -> Run:
        """Read a batch, without rounding the state.

        Args:
            tokens: Token numbers, by time and row.
            soft: Whether to mix the three actions by their probabilities, so that they can be
                learned. Otherwise each token takes its likeliest.
            noise: The standard deviation of what is added to each state.
        """
        logits = self.action_logits()
        actions = logits.softmax(1) if soft else one_hot(logits.argmax(1), 3).to(logits.dtype)
        slots = _SOFT_SLOTS if soft else _slots_needed(actions[tokens])
        moves = torch.einsum("ta,aij->tij", actions, _moves(slots).to(actions))
        state = self.start.expand(tokens.shape[1], -1)
        stack = state.new_zeros(len(state), slots, state.shape[1])
        jitter = noise * torch.randn(len(tokens), *state.shape, device=state.device)
        read, write = self.read.weight.T, self.write.weight.T

        steps = []
        inputs = (
            nn.functional.embedding(tokens, each) for each in (self.embedding, moves.flatten(1))
        )
        for token, move, shift in zip(*inputs, jitter, strict=True):
            moved = move.view(-1, *moves.shape[1:]).bmm(torch.cat([state[:, None], stack], 1))
            seen, stack = moved.split([2, slots], 1)
            hidden = torch.addmm(token, seen.flatten(1), read).relu()
            proposed = torch.addmm(self.write.bias, hidden, write).tanh()
            state = proposed + shift
            steps.append((hidden, proposed, state))
        return Run(*map(torch.stack, zip(*steps, strict=True)))

    def nearest_code(self, states: Tensor) -> Tensor:
        """Round each state to the nearest of ``codes``."""
        with torch.no_grad():
            nearest = (states @ self.codes.T - self.codes.square().sum(1) / 2).max(-1).indices
        return nn.functional.embedding(nearest, self.codes)


def _moves(slots: int) -> Tensor:
    """Give each action as a matrix from (state, stack) to (state, what is popped, new stack)."""
    moves = torch.zeros(3, 2 + slots, 1 + slots)
    moves[:, 0, 0] = 1
    moves[PUSH, 2:, :-1] = moves[POP, 1:-1, 1:] = moves[KEEP, 2:, 1:] = torch.eye(slots)
    return moves


def _slots_needed(actions: Tensor) -> int:
    """Give a size that no row's stack outgrows."""
    heights = (actions[..., PUSH] - actions[..., POP]).cumsum(0)
    return max(1, int((heights - heights.cummin(0).values.clamp(max=0)).max()))


class NetworkMachine:
    """A network's computation in float64, on one row, so that no batch can affect its rounding.

    A state is the bytes of its vector. Where states are rounded there are finitely many steps,
    and each is computed only once.
    """

    def __init__(self, network: StackRnn, config: Config) -> None:
        self.is_finite = bool(network.rounds)
        self.start: State = _array(network.start).tobytes()
        choices = map(_choose, _array(network.action_logits()))
        self.actions = dict(zip(config.tokens, choices, strict=True))
        self._embedding = dict(zip(config.tokens, _array(network.embedding), strict=True))
        self._read = _array(network.read.weight)
        self._write = _array(network.write.weight), _array(network.write.bias)
        self._answer = _array(network.answer.weight), _array(network.answer.bias)
        self._codes = _array(network.codes)
        self._states = [code.tobytes() for code in self._codes]
        self._nothing = np.zeros(config.width).tobytes()
        if self.is_finite:
            self.step = cache(self.step)  # type: ignore[method-assign]

    def step(self, state: bytes, token: str, popped: bytes | None) -> tuple[State, float]:
        """Run the cell, and round what it gives."""
        seen = np.frombuffer(state + (popped or self._nothing))
        hidden = np.maximum(self._read @ seen + self._embedding[token], 0)
        proposed = np.tanh(self._write[0] @ hidden + self._write[1])
        if not self.is_finite:
            return proposed.tobytes(), math.inf
        nearest, margin = _choose(-np.linalg.norm(self._codes - proposed, axis=1))
        return self._states[nearest], margin

    def answer(self, state: bytes) -> tuple[int, float]:
        """Run the read-out."""
        return _choose(self._answer[0] @ np.frombuffer(state) + self._answer[1])


def _array(weights: Tensor) -> NDArray[np.float64]:
    return weights.detach().cpu().double().numpy()


def _choose(scores: NDArray[np.float64]) -> tuple[int, float]:
    best = int(scores.argmax())
    return best, float(scores[best] - np.delete(scores, best).max(initial=-np.inf))
