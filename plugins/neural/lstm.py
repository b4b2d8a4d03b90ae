"""The ``lstm`` solver."""

from typing import cast

from pydantic import Field
from torch import Tensor, nn

import nsr
from nsr.plugins.neural.sequence.network import Cache, IncrementalNetwork
from nsr.plugins.neural.sequence.solver import SequenceSolver


class LstmShape(nsr.Options):
    layers: int = Field(default=1, ge=1, description="Stacked LSTM layers")
    width: int = Field(default=128, ge=1, description="Size of the embedding and of the state")


class Lstm(IncrementalNetwork):
    def __init__(self, shape: LstmShape, vocabulary_size: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, shape.width)
        self.cells = nn.LSTM(shape.width, shape.width, shape.layers, batch_first=True)
        self.head = nn.Linear(shape.width, vocabulary_size)

    def forward(self, tokens: Tensor) -> Tensor:
        return self._logits(self._states(tokens, Cache(tokens.shape[1])))

    def next_logits(self, tokens: Tensor, cache: Cache) -> Tensor:
        return self._logits(self._states(tokens, cache)[:, -1])

    def _states(self, tokens: Tensor, cache: Cache) -> Tensor:
        states, cache.state = self.cells(self.tokens(tokens), cache.state)
        return cast(Tensor, states)

    def _logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self.head(states)
        return logits


class LstmSolver(SequenceSolver):
    """An LSTM. It has no positions, so it takes inputs of any length."""

    name = "lstm"
    Shape = LstmShape

    @classmethod
    def build(cls, shape: LstmShape, vocabulary_size: int) -> nn.Module:
        return Lstm(shape, vocabulary_size)
