"""The network: batched and differentiable for training, and as a machine for solving."""

import math
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn.functional import embedding, one_hot, pad, rms_norm

from nsr.plugins.neural.machines.machine import KEEP, POP, PUSH, State

ARCHITECTURE = "stack-rnn"
BLANK = "[BLANK]"
UNUSED_CODE = 10.0
"""So far from every state that none is rounded to it."""

Cell = Literal["product", "relu"]
Stack = Callable[[Tensor], Tensor]
"""Takes a batch's states before each token in turn. Gives what the cell sees of them and of it."""

_STATE_RMS, _EPSILON = 0.6, 1e-7
# Adam moves every weight at one pace, and actions that are learned must settle before the rest.
_ACTION_SCALE = 4.0


class Config(BaseModel):
    """What a checkpoint says about its network.

    Attributes:
        tokens: The tokens that it reads. With ``BLANK``, it writes a token for each blank.
        answers: What it chooses from: whole answers, or single tokens and nothing for the end.
        cell: How the next state is computed.
        width: The size of the state.
        hidden: The size of the cell's hidden layer.
        states: How many vectors the state is rounded to; 0 leaves it continuous.
        trained_range: The least and the most of each measure of the training examples.
    """

    tokens: tuple[str, ...] = Field(min_length=1)
    answers: tuple[tuple[str, ...], ...] = Field(min_length=1)
    cell: Cell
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
    """A state, a stack of states, and for each token an action: push, pop or keep.

    A push stores the state. A pop shows the cell what was stored, or zeros if nothing was.
    The cell computes the next state from the state, the token and whatever was popped.

    The product cell multiplies two linear maps of these, which can express "apply this to that".
    It does not see a state that is pushed, so it treats a part alike wherever the part stands.
    """

    rounds: Tensor
    """Whether ``codes`` are ready, so that answers come from rounding the state to them."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        tokens, width, hidden = len(config.tokens), config.width, config.hidden
        self.is_product = config.cell == "product"
        inputs = 2 * hidden if self.is_product else hidden
        self.start = nn.Parameter(torch.zeros(width))
        self.actions = nn.Parameter(torch.zeros(tokens, 3))
        self.embedding = nn.Parameter(torch.randn(tokens, inputs))
        self.read = nn.Linear(2 * width, inputs, bias=False)
        self.write = nn.Linear(hidden, width)
        # With torch's smaller default, the state would at first forget a token at once.
        nn.init.normal_(self.read.weight, std=width**-0.5)
        nn.init.normal_(self.write.weight, std=hidden**-0.5)
        self.answer = nn.Linear(width, len(config.answers))
        # Only training uses this, to ask for the value of each subexpression where it ends.
        self.subexpression = nn.Linear(hidden, len(config.answers))
        self.codes = nn.Parameter(torch.zeros(config.states, width))
        self.register_buffer("rounds", torch.tensor(False))
        if self.is_product:  # Zeros stand for a state that was pushed, so the start must differ.
            nn.init.normal_(self.start, std=_STATE_RMS)

    def action_logits(self) -> Tensor:
        """Give each token's score for push, pop and keep."""
        return _ACTION_SCALE * self.actions

    def set_actions(self, moves: Tensor) -> None:
        """Give each token its action: 1 to push, -1 to pop and 0 to keep."""
        self.actions.data.copy_(one_hot(torch.tensor([KEEP, PUSH, POP])[moves], 3))

    def stack(self, moves: Tensor) -> Stack:
        """Make a stack for moves by time and row. Their slots are known before any state is."""
        height = heights(moves)
        slots = int(height.max()) + 2  # The first stays empty, and the last takes what is not kept.
        rows = torch.arange(moves.shape[1], device=moves.device) * slots
        sources = torch.where(moves < 0, height[:-1], 0) + rows
        targets = torch.where(moves > 0, height[1:], slots - 1) + rows
        shown = (moves < 1 if self.is_product else torch.ones_like(moves)).to(self.start.dtype)
        by_time = zip(sources, targets, shown[..., None], strict=True)
        stored = self.start.new_zeros(len(rows) * slots, len(self.start))

        def move(state: Tensor) -> Tensor:
            nonlocal stored
            source, target, is_shown = next(by_time)
            popped = stored.index_select(0, source)
            stored = stored.index_copy(0, target, state) if slots > 2 else stored
            return torch.cat([state * is_shown, popped], 1)

        return move

    def forward(
        self,
        tokens: Tensor,
        stack: Stack | None = None,
        noise: float = 0.0,
        centres: Tensor | None = None,
    ) -> Run:
        """Read a batch.

        Args:
            tokens: Token numbers, by time and row.
            stack: One to use in place of that which the tokens' own actions move.
            noise: The standard deviation of what is added to each state.
            centres: If given, each state is rounded to the nearest of these.
        """
        if stack is None:
            chosen = self.actions.argmax(1)
            stack = self.stack(((chosen == PUSH).long() - (chosen == POP).long())[tokens])
        state = self.start.expand(tokens.shape[1], -1)
        jitter = noise * torch.randn(len(tokens), *state.shape, device=state.device)
        read, write, size = self.read.weight.T, self.write.weight.T, self.start.shape
        steps = []
        for token, shift in zip(embedding(tokens, self.embedding), jitter, strict=True):
            inputs = torch.addmm(token, stack(state), read)
            hidden = torch.mul(*inputs.chunk(2, 1)) if self.is_product else inputs.relu()
            sums = torch.addmm(self.write.bias, hidden, write)
            proposed = (
                _STATE_RMS * rms_norm(sums, size, eps=_EPSILON) if self.is_product else sums.tanh()
            )
            state = proposed + shift if centres is None else nearest(proposed, centres)
            steps.append((hidden, proposed, state))
        return Run(*map(torch.stack, zip(*steps, strict=True)))


def heights(moves: Tensor) -> Tensor:
    """Give the stack's height at the start and after each move. Popping nothing leaves it empty."""
    totals = pad(moves.cumsum(0, dtype=moves.dtype), (0, 0) * (moves.ndim - 1) + (1, 0))
    return totals - totals.cummin(0).values


def nearest(states: Tensor, centres: Tensor) -> Tensor:
    """Round each state to the nearest centre."""
    with torch.no_grad():
        chosen = (states @ centres.T - centres.square().sum(1) / 2).max(-1).indices
    return embedding(chosen, centres)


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
        self._is_product = network.is_product
        codes = _array(network.codes)
        self._codes = codes[(codes < UNUSED_CODE / 2).any(1)]
        self._states = [code.tobytes() for code in self._codes]
        self._nothing = np.zeros(config.width).tobytes()
        if self.is_finite:
            self.step = cache(self.step)  # type: ignore[method-assign]

    def step(self, state: bytes, token: str, popped: bytes | None) -> tuple[State, float]:
        """Run the cell, and round what it gives."""
        if self._is_product and self.actions[token][0] == PUSH:
            state = self._nothing
        seen = np.frombuffer(state + (popped or self._nothing))
        inputs, (write, bias) = self._read @ seen + self._embedding[token], self._write
        if self._is_product:
            sums = write @ inputs.reshape(2, -1).prod(0) + bias
            proposed = sums * (_STATE_RMS / math.sqrt(sums @ sums / len(sums) + _EPSILON))
        else:
            proposed = np.tanh(write @ np.maximum(inputs, 0) + bias)
        if not self.is_finite:
            return proposed.tobytes(), math.inf
        chosen, margin = _choose(-np.linalg.norm(self._codes - proposed, axis=1))
        return self._states[chosen], margin

    def answer(self, state: bytes) -> tuple[int, float]:
        """Run the read-out."""
        return _choose(self._answer[0] @ np.frombuffer(state) + self._answer[1])


def _array(weights: Tensor) -> NDArray[np.float64]:
    return weights.detach().cpu().double().numpy()


def _choose(scores: NDArray[np.float64]) -> tuple[int, float]:
    best = int(scores.argmax())
    return best, float(scores[best] - np.delete(scores, best).max(initial=-np.inf))
