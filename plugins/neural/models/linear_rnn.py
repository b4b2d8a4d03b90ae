"""The ``linear-rnn`` solver: a recurrence that is linear in its state, by the delta rule.

A token moves each head's state along a unit key ``k``: ``state += rate * k * (value - k . state)``.
That transition has the eigenvalue ``1 - rate``, so a rate of up to 2 lets it reflect the state,
and a rate of up to 1 can only overwrite it (Grazzi and others, arXiv 2411.12537).
"""

from typing import Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn.functional import normalize

import nsr
from nsr.plugins.neural import RecurrentNetwork, SequenceSolver

# The sigmoid is stretched by this at each end, so that a token can keep or reflect a state exactly.
_STRETCH = 0.1


class LinearRnnShape(nsr.Options):
    layers: int = Field(default=1, ge=1, description="Recurrences, each with a feed-forward layer")
    width: int = Field(default=64, ge=1, description="Size of the embedding and of the state")
    heads: int = Field(default=16, ge=1, description="Parts of the state that move on their own")
    updates: int = Field(
        default=2, ge=1, description="Updates of the state for each token. Two can rotate it"
    )
    negative_eigenvalues: bool = Field(
        default=True, description="Whether an update's eigenvalues lie in [-1, 1] or in [0, 1]"
    )

    @model_validator(mode="after")
    def _is_valid(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of {self.heads} heads")
        if self.updates > 2 and not self.negative_eigenvalues:
            raise ValueError("a product of more than 2 updates can have negative eigenvalues")
        return self


class Recurrence(nn.Module):
    def __init__(self, shape: LinearRnnShape) -> None:
        super().__init__()
        self.shape, self.size = shape, shape.width // shape.heads
        self.norm = nn.LayerNorm(shape.width)
        self.project = nn.Linear(shape.width, shape.updates * shape.heads * (self.size + 2))
        self.start = nn.Parameter(torch.randn(shape.width))

    def transitions(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Give each input's matrices ``[..., heads, size, size]``, and the vectors that it adds."""
        shape = self.shape
        projected = self.project(self.norm(x)).unflatten(-1, (shape.updates, shape.heads, -1, 1))
        keys, values, gates = projected.split((self.size, 1, 1), -2)
        keys = normalize(keys, dim=-2)
        rates = ((3 * gates).sigmoid() * (1 + 2 * _STRETCH) - _STRETCH).clamp(0, 1)
        moves = keys * rates * (2 if shape.negative_eigenvalues else 1)
        matrix, added = torch.eye(self.size, device=x.device), x.new_zeros(self.size, 1)
        for key, move, value in zip(*(e.unbind(-4) for e in (keys, moves, values)), strict=True):
            matrix = matrix - move * (key * matrix).sum(-2, keepdim=True)
            added = added + move * (value - (key * added).sum(-2, keepdim=True))
        return matrix, added

    def forward(self, inputs: Tensor, places: Tensor, state: Tensor | None) -> Tensor:
        """Give the states ``[batch, length, width]`` for the inputs at these places in a table."""
        # Rounding would add up over the steps, so mixed precision stays out of them.
        with torch.autocast(inputs.device.type, enabled=False):
            matrices, added = (
                nn.functional.embedding(places.T, each.flatten(1)).view(
                    places.shape[1], -1, *each.shape[-2:]
                )
                for each in self.transitions(inputs.float())
            )
            now = self.start.expand(len(places), -1) if state is None else state
            now, states = now.reshape(-1, self.size, 1), []
            for matrix, vector in zip(matrices, added, strict=True):
                states.append(now := torch.baddbmm(vector, matrix, now))
            return torch.stack(states).view(*places.T.shape, -1).transpose(0, 1)


class FeedForward(nn.Module):
    """Turns a layer's input and its state, side by side, into its output."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, both: Tensor) -> Tensor:
        x, state = both.chunk(2, -1)
        scaled = nn.functional.rms_norm(state, state.shape[-1:])
        return torch.add(x, self.layers(torch.cat((x, scaled), -1)))


class LinearRnn(RecurrentNetwork):
    def __init__(self, shape: LinearRnnShape, vocabulary_size: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, shape.width)
        self.recurrences = nn.ModuleList(Recurrence(shape) for _ in range(shape.layers))
        self.between = nn.ModuleList(FeedForward(shape.width) for _ in range(shape.layers - 1))
        self.head = nn.Sequential(
            FeedForward(shape.width),
            nn.LayerNorm(shape.width),
            nn.Linear(shape.width, vocabulary_size),
        )

    def read(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        # The first layer's transitions depend on the token alone, so each is computed once.
        x, inputs, places, last = self.tokens(tokens), self.tokens.weight, tokens, []
        for layer, recurrence in enumerate(self.recurrences):
            states = recurrence(inputs, places, state and state[layer])
            last.append(states[:, -1])
            x = torch.cat((x, states), -1)
            if layer < len(self.between):
                x = self.between[layer](x)
                inputs = x.flatten(0, 1)
                places = torch.arange(len(inputs), device=x.device).view_as(tokens)
        return x, tuple(last)


class LinearRnnSolver(SequenceSolver):
    """A linear recurrent network, whose transitions may have negative eigenvalues or not."""

    name = "linear-rnn"
    Shape = LinearRnnShape

    @classmethod
    def build(cls, shape: LinearRnnShape, vocabulary_size: int) -> nn.Module:
        return LinearRnn(shape, vocabulary_size)
