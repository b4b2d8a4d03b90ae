"""The ``lstm`` solver."""

from typing import Any

from pydantic import Field
from torch import Tensor, nn

import nsr
from nsr.plugins.neural.decoding import RecurrentNetwork
from nsr.plugins.neural.solver import SequenceSolver


class LstmShape(nsr.Options):
    layers: int = Field(default=1, ge=1, description="Stacked LSTM layers")
    width: int = Field(default=128, ge=1, description="Size of the embedding and of the state")


class Lstm(RecurrentNetwork):
    def __init__(self, shape: LstmShape, vocabulary_size: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, shape.width)
        self.cells = nn.LSTM(shape.width, shape.width, shape.layers, batch_first=True)
        self.head = nn.Linear(shape.width, vocabulary_size)

    def read(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        return self.cells.forward(self.tokens(tokens), state)


class LstmSolver(SequenceSolver):
    """An LSTM. It has no positions, so it takes inputs of any length."""

    name = "lstm"
    Shape = LstmShape

    @classmethod
    def build(cls, shape: LstmShape, vocabulary_size: int) -> nn.Module:
        return Lstm(shape, vocabulary_size)
