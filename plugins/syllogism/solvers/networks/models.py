"""The syllogism paper's four networks: perceptron, recurrent, convolutional and transformer."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import conv1d, embedding_bag, max_pool1d, scaled_dot_product_attention

from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Proposition
from nsr.plugins.syllogism.solvers.selector import Seen

TOKENS = 3
"""In one formula: its quantifier, its subject and its predicate."""

_CELLS = {"simple": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
_LAYERS = 2

KERNEL, _POOL = 5, 3

_HEADS, _FEED_FORWARD = 2, 32


class Config(BaseModel):
    """The ``config`` of a checkpoint."""

    terms: list[str]
    premises: PositiveInt
    width: PositiveInt
    embedding: PositiveInt | None = None
    cell: Literal["simple", "lstm", "gru"] = "simple"
    dropout: float = 0.0
    base: list[tuple[int, int, int]] | None = None
    """The tokens of the training base, if there was only one."""
    seed: int = 0
    seen: Seen | None = None

    @cached_property
    def term_tokens(self) -> dict[str, int]:
        return {term: token for token, term in enumerate(self.terms, len(QUANTIFIERS))}

    def encode(self, claim: Proposition) -> tuple[int, int, int]:
        tokens = self.term_tokens
        return QUANTIFIERS.index(claim.quantifier), tokens[claim.subject], tokens[claim.predicate]


class Vectors(nn.Module):
    """Turns tokens into one-hot vectors or learned embeddings."""

    table: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        tokens = len(QUANTIFIERS) + len(config.terms)
        self.size = config.embedding or tokens
        self._is_one_hot = config.embedding is None
        if self._is_one_hot:
            self.register_buffer("table", torch.eye(tokens), persistent=False)
        else:
            self.table = nn.Parameter(torch.empty(tokens, self.size).uniform_(-0.05, 0.05))

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.embedding(tokens, self.table)

    def project(self, tokens: Tensor, weights: Tensor) -> Tensor:
        """Multiply each row's joined vectors by ``weights``. One-hot ones just select rows."""
        if not self._is_one_hot:
            return self.forward(tokens).flatten(1) @ weights
        starts = torch.arange(0, len(weights), self.size, device=tokens.device)
        return embedding_bag(tokens + starts, weights, mode="sum")


class Network(nn.Module, ABC):
    """Gives one logit for each premise. Both of its forms are the same function."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.vectors = Vectors(config)

    @abstractmethod
    def forward(self, base: Tensor, hypotheses: Tensor) -> Tensor:
        """Take ``[premises, 3]`` and ``[batch, 3]``, computing the base's part only once."""

    @abstractmethod
    def naive(self, formulas: Tensor) -> Tensor:
        """Take ``[batch, premises + 1, 3]``, each row a base and then its hypothesis."""


def glorot_bound(inputs: int, outputs: int) -> float:
    return float((6 / (inputs + outputs)) ** 0.5)


def glorot(*shape: int, bound: float) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def dense(inputs: int, outputs: int) -> nn.Linear:
    """Make a layer that starts as in Keras, which the paper used."""
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Mlp(Network):
    from_base: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        formula = TOKENS * self.vectors.size
        bound = glorot_bound((config.premises + 1) * formula, config.width)
        self.from_hypothesis = glorot(formula, config.width, bound=bound)
        self.bias = nn.Parameter(torch.zeros(config.width))
        self.output = dense(config.width, config.premises)
        self._keep(_uniform(config.seed, config.premises * formula, config.width).mul_(bound))

    def _keep(self, weights: Tensor) -> None:
        self.from_base = nn.Parameter(weights)

    def forward(self, base: Tensor, hypotheses: Tensor) -> Tensor:
        own = self.vectors.project(hypotheses, self.from_hypothesis)
        return self.output.forward(torch.tanh(own + (self._read(base) + self.bias)))

    def naive(self, formulas: Tensor) -> Tensor:
        base, own = (self.vectors(each).flatten(1) for each in (formulas[:, :-1], formulas[:, -1]))
        hidden = base @ self._base_weights() + own @ self.from_hypothesis + self.bias
        return self.output.forward(torch.tanh(hidden))

    def _read(self, base: Tensor) -> Tensor:
        return self.vectors.project(base.view(1, -1), self.from_base)

    def _base_weights(self) -> Tensor:
        return self.from_base


class OneBaseMlp(Mlp):
    """The same network when one one-hot base is all that it trains on.

    That base selects one row of weights for each of its tokens. These rows all get the same
    gradient, so they all move by the same ``shift``, and the other rows never move. Only the shift
    is trained and stored; the rows are drawn again from the seed.
    """

    home: Tensor
    home_sum: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.shift = nn.Parameter(torch.zeros(config.width))
        home = torch.tensor(config.base)
        self.register_buffer("home", home, persistent=False)
        self.register_buffer("home_sum", super()._read(home), persistent=False)

    def _keep(self, weights: Tensor) -> None:
        self.register_buffer("from_base", weights, persistent=False)

    def _read(self, base: Tensor) -> Tensor:
        if not self.training:
            return super()._read(base) + (base == self.home).sum() * self.shift
        # The optimizer must get the gradient of one row, not that of them all.
        return self.home_sum + self.shift + (self.home.numel() - 1) * self.shift.detach()

    def _base_weights(self) -> Tensor:
        return self.from_base + torch.outer(self.vectors(self.home).flatten(), self.shift)


def build_mlp(config: Config) -> Mlp:
    return OneBaseMlp(config) if config.base and not config.embedding else Mlp(config)


def _uniform(seed: int, rows: int, columns: int) -> Tensor:
    """Draw from -1 to 1. NumPy promises this raw stream in every version; PyTorch promises none."""
    count = rows * columns
    raw = np.random.PCG64(seed).random_raw(-(-count // 4)).astype("<u8", copy=False)
    values = raw.view("<i2")[:count].astype(np.float32)
    return torch.from_numpy(values).div_(2**15).view(rows, columns)


class Rnn(Network):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.layers = _CELLS[config.cell](TOKENS * self.vectors.size, config.width, _LAYERS)
        self.output = dense(config.width, config.premises)
        for name, weights in self.layers.named_parameters():
            if name.startswith("bias"):
                nn.init.zeros_(weights)
            elif name.startswith("weight_hh"):
                nn.init.orthogonal_(weights)
            else:
                nn.init.xavier_uniform_(weights)

    def forward(self, base: Tensor, hypotheses: Tensor) -> Tensor:
        def repeated(state: Tensor) -> Tensor:
            return state.repeat(1, len(hypotheses), 1)

        _, state = self.layers(self.vectors(base).flatten(1)[:, None])
        state = tuple(map(repeated, state)) if isinstance(state, tuple) else repeated(state)
        states, _ = self.layers(self.vectors(hypotheses).flatten(1)[None], state)
        return self.output.forward(states[-1])

    def naive(self, formulas: Tensor) -> Tensor:
        states, _ = self.layers(self.vectors(formulas).flatten(2).transpose(0, 1))
        return self.output.forward(states[-1])


class Cnn(Network):
    """Only the last window holds the hypothesis, so only the last pool depends on it."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        window, filters = KERNEL * TOKENS * self.vectors.size, config.width
        self.kernel = glorot(window, filters, bound=glorot_bound(window, KERNEL * filters))
        self.kernel_bias = nn.Parameter(torch.zeros(filters))
        # A last pool that is not full is kept, or the hypothesis would be lost with it.
        self._pools = math.ceil((config.premises + 2 - KERNEL) / _POOL)
        bound = glorot_bound(self._pools * filters, config.premises)
        self.from_base = glorot(config.premises, (self._pools - 1) * filters, bound=bound)
        self.from_last = glorot(config.premises, filters, bound=bound)
        self.bias = nn.Parameter(torch.zeros(config.premises))

    def forward(self, base: Tensor, hypotheses: Tensor) -> Tensor:
        fixed = base.flatten().unfold(0, KERNEL * TOKENS, TOKENS)
        before = base[1 - KERNEL :].flatten().expand(len(hypotheses), -1)
        windows = torch.cat([fixed, torch.cat([before, hypotheses], 1)])
        features = (self.vectors.project(windows, self.kernel) + self.kernel_bias).relu()
        full = (self._pools - 1) * _POOL
        early, late, last = features.split([full, len(fixed) - full, len(hypotheses)])
        if len(late):
            last = last.maximum(late.max(0).values)
        pooled = early.unflatten(0, (self._pools - 1, _POOL)).max(1).values
        return torch.addmm(self.from_base @ pooled.flatten() + self.bias, last, self.from_last.T)

    def naive(self, formulas: Tensor) -> Tensor:
        kernel = self.kernel.unflatten(0, (KERNEL, -1)).permute(2, 1, 0)
        features = conv1d(self.vectors(formulas).flatten(2).mT, kernel, self.kernel_bias).relu()
        pooled = max_pool1d(features, _POOL, ceil_mode=True).mT
        return (
            pooled[:, :-1].flatten(1) @ self.from_base.T
            + pooled[:, -1] @ self.from_last.T
            + self.bias
        )


class Encoder(Network):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        size, inner = self.vectors.size, _FEED_FORWARD
        self.positions = nn.Parameter(torch.empty((config.premises + 1) * TOKENS, size))
        nn.init.uniform_(self.positions, -0.05, 0.05)
        self.query, self.key, self.value = (dense(size, _HEADS * size) for _ in range(3))
        self.mix = dense(_HEADS * size, size)
        self.feed_forward = nn.Sequential(
            *(dense(size, inner), nn.ReLU()),
            *(dense(inner, inner), nn.ReLU()),
            *(dense(inner, inner), nn.ReLU()),
            dense(inner, size),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(2))
        self.dropout = nn.Dropout(config.dropout)
        self.output = nn.Sequential(
            dense(size, config.width), nn.Tanh(), dense(config.width, config.premises)
        )

    def naive(self, formulas: Tensor) -> Tensor:
        tokens = self.vectors(formulas.flatten(1)) + self.positions
        mixed = scaled_dot_product_attention(*self._heads(tokens))
        return self._finish(tokens, self.mix(mixed.transpose(1, 2).flatten(2)))

    def forward(self, base: Tensor, hypotheses: Tensor) -> Tensor:
        """Attend within the base once.

        To a token of the base, all the base's keys then act as one key, whose score is their
        log-sum-exp and whose value is their weighted mean.
        """
        shared = self.vectors(base.flatten()) + self.positions[:-TOKENS]
        own = self.vectors(hypotheses) + self.positions[-TOKENS:]
        (query, key, value), (own_query, own_key, own_value) = map(self._heads, (shared, own))
        query, own_query = (each * query.shape[-1] ** -0.5 for each in (query, own_query))
        mix = self.mix.weight.T.unflatten(0, (_HEADS, -1))
        value, own_value = value @ mix, torch.einsum("bhtd,hde->bhte", own_value, mix)

        within = query @ key.mT
        as_one = within.logsumexp(2)[:, None].expand(len(own), -1, -1, -1)
        shares = torch.cat([as_one, torch.einsum("bhtd,hsd->bhts", own_key, query)], 2).softmax(2)
        for_base = torch.einsum("bhs,hsd->bsd", shares[:, :, 0], within.softmax(2) @ value)
        for_base = torch.einsum("bhts,bhtd->bsd", shares[:, :, 1:], own_value) + for_base

        scores = [torch.einsum("bhtd,hsd->bhts", own_query, key), own_query @ own_key.mT]
        on_base, on_own = torch.cat(scores, 3).softmax(3).split([len(shared), TOKENS], 3)
        for_own = torch.einsum("bhts,hsd->btd", on_base, value) + (on_own @ own_value).sum(1)

        tokens = torch.cat([shared.expand(len(own), -1, -1), own], 1)
        return self._finish(tokens, torch.cat([for_base, for_own], 1) + self.mix.bias)

    def _heads(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        query, key, value = (
            layer(tokens).unflatten(-1, (_HEADS, -1)).transpose(-2, -3)
            for layer in (self.query, self.key, self.value)
        )
        return query, key, value

    def _finish(self, tokens: Tensor, attended: Tensor) -> Tensor:
        tokens = self.norms[0](tokens + self.dropout(attended))
        tokens = self.norms[1](tokens + self.dropout(self.feed_forward(tokens)))
        logits: Tensor = self.output(tokens.mean(1))
        return logits
