"""The ``transformer`` solver: a decoder with pre-norm blocks, and a choice of positions."""

from typing import Any, ClassVar, Literal, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn.functional import embedding, pad, scaled_dot_product_attention

import nsr
from nsr.plugins.neural.data import EOS, PAD
from nsr.plugins.neural.decoding import Cache, IncrementalNetwork
from nsr.plugins.neural.devices import Device
from nsr.plugins.neural.objective import SequenceTrainingOptions
from nsr.plugins.neural.solver import SequenceSolver

PRESET_STEPS = {"fast": 5_000, "paper": 100_000}

# The paper states its shape, batch and steps. Its learning rate is our choice.
_PRESETS: dict[str, dict[str, Any]] = {
    "small": {},
    "fast": {
        "heads": 2,
        "width": 32,
        "positions": "rotary",
        "batch": 64,
        "learning_rate": 1e-2,
        "optimizer": "muon",
        "sampling": "curriculum",
        "rescore_steps": 1400,
    },
    "paper": {
        "layers": 8,
        "heads": 8,
        "width": 1024,
        "context": 1024,
        "batch": 8192,
        "learning_rate": 3e-4,
        "data": "generated",
        "hard_fraction": 0.0,
    },
}

_ROTARY_BASE = 10_000
# A bias is a full matrix, so a long sequence takes its queries in blocks of this many.
_QUERY_BLOCK = 256
# A CPU's fused kernel takes keys in vectors of this many, and any others slowly, one by one.
_KEY_VECTOR = 16

_POSITIONS_PER_TOKEN = 4

# A narrower network is trained before compiling it would have paid off.
_COMPILED_WIDTH = 256


class TransformerShape(nsr.Options):
    layers: int = Field(default=3, ge=1, description="Transformer blocks (paper: 8)")
    heads: int = Field(default=4, ge=1, description="Attention heads (paper: 8)")
    width: int = Field(default=64, ge=1, description="Embedding size (paper: 1024)")
    context: int = Field(
        default=512,
        ge=4,
        description="Most tokens in a training example and, with learned positions, in any "
        "sequence (paper: 1024)",
    )
    positions: Literal["learned", "none", "rotary", "alibi", "randomized"] = Field(
        default="learned", description="How the network is told the order of its tokens"
    )
    max_position: int | None = Field(
        default=None,
        ge=4,
        description="The range of randomized positions, and so their longest sequence. "
        "Unset: 4 times the context",
    )
    causal: bool = Field(
        default=True, description="With false it is an encoder, which needs decoding=blanks"
    )

    @model_validator(mode="after")
    def _is_valid(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of {self.heads} heads")
        if self.positions in ("rotary", "randomized") and self.width // self.heads % 2:
            raise ValueError(f"{self.positions} positions need an even width for each head")
        if self.max_position is not None and self.max_position < self.context:
            raise ValueError(f"max_position is less than the context, {self.context}")
        return self


class TransformerTrainingOptions(TransformerShape, SequenceTrainingOptions):
    """The defaults are the small preset."""

    added_later = frozenset({"positions", "max_position", "causal"})

    preset: Literal["small", "fast", "paper"] = Field(
        default="small",
        description="Defaults for the rest: small or fast for a CPU, or the depth paper's",
    )
    compile: bool | None = Field(
        default=None,
        description="Use torch.compile. Unset: on cuda with Triton, from a width of 256",
    )

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _PRESETS.get(str(given.get("preset")), {}) | given

    @model_validator(mode="after")
    def _cannot_see_the_answer(self) -> Self:
        if not self.causal and self.decoding != "blanks":
            raise ValueError("causal=false would show it the answer, unless decoding=blanks")
        return self


def attend(query: Tensor, key: Tensor, value: Tensor, slopes: Tensor | None, whole: bool) -> Tensor:
    """Mix ``[batch, heads, length, size]``. Unless ``whole``, the queries are the last tokens'.

    ``whole`` is a plain bool, because a comparison of sizes would be symbolic when compiled, and
    the fused kernel refuses that.
    """
    # On a CPU, the fused kernel's gradient in bfloat16 is several times as slow as plain products.
    unfused = query.requires_grad and query.is_cpu and query.dtype == torch.bfloat16
    if slopes is None and not unfused and (whole or query.shape[2] == 1):
        if whole and query.is_cpu and not query.requires_grad:
            # The added keys come after every query, so the causal mask hides them.
            key, value = (pad(x, (0, 0, 0, -x.shape[2] % _KEY_VECTOR)) for x in (key, value))
        return scaled_dot_product_attention(query, key, value, is_causal=whole)
    if query.shape[2] <= _QUERY_BLOCK:
        return _with_bias(query, key, value, slopes, unfused)
    end, mixed = key.shape[2] - query.shape[2], []
    for block in query.split(_QUERY_BLOCK, 2):
        end += block.shape[2]
        mixed.append(_with_bias(block, key[:, :, :end], value[:, :, :end], slopes, unfused))
    return torch.cat(mixed, 2)


def attend_both_ways(
    query: Tensor, key: Tensor, value: Tensor, slopes: Tensor | None, padding: Tensor | None
) -> Tensor:
    """Mix for the last tokens' queries over all of a row. ``padding`` is a bias that hides it."""
    if slopes is None:
        return scaled_dot_product_attention(query, key, value, padding)
    places, mixed = torch.arange(key.shape[2], device=key.device).float(), []
    blocks = query.split(_QUERY_BLOCK, 2), places[-query.shape[2] :].split(_QUERY_BLOCK)
    for block, own in zip(*blocks, strict=True):
        # A quarter of a place to the right, or it could not tell the two sides apart.
        bias = (own[:, None] + 0.25 - places).abs() * -slopes[None, :, None, None]
        bias = bias if padding is None else bias + padding
        mixed.append(scaled_dot_product_attention(block, key, value, bias.to(query.dtype)))
    return torch.cat(mixed, 2)


def alibi_slopes(heads: int) -> Tensor:
    """Give each head's penalty for a token of distance (Press and others, arXiv 2108.12409)."""
    return 2.0 ** (-8 * torch.arange(1, heads + 1) / heads)


def _with_bias(
    query: Tensor, key: Tensor, value: Tensor, slopes: Tensor | None, unfused: bool
) -> Tensor:
    places = torch.arange(key.shape[2], device=key.device)
    distance = places[None, None, -query.shape[2] :, None] - places
    penalty = distance * (0.0 if slopes is None else slopes[:, None, None])
    bias = (-penalty).masked_fill(distance < 0, -torch.inf).to(query.dtype)
    if unfused:
        return torch.add(bias, query @ key.mT, alpha=query.shape[3] ** -0.5).softmax(-1) @ value
    return scaled_dot_product_attention(query, key, value, attn_mask=bias)


def rotation(positions: Tensor, size: int) -> Tensor:
    """Give what ``rotate`` needs for positions ``[batch or 1, length]`` and heads of this size."""
    rates = _ROTARY_BASE ** (-torch.arange(0, size, 2, device=positions.device) / size)
    angles = positions[:, None, :, None] * rates
    cos, sin = angles.cos(), angles.sin()
    return torch.stack((torch.cat((cos, cos), -1), torch.cat((-sin, sin), -1)))


def rotate(x: Tensor, turn: Tensor) -> Tensor:
    """Turn pairs of features by their position's angles (Su and others, arXiv 2104.09864)."""
    cos, sin = turn.to(x.dtype)
    return torch.addcmul(x * cos, x.roll(x.shape[-1] // 2, -1), sin)


def spread_positions(draws: Tensor, lengths: Tensor, count: int) -> Tensor:
    """Give each row increasing random positions below ``count`` (Ruoss and others, 2305.16843).

    ``draws`` are uniform, ``[batch, length]``. A row's first ``lengths`` positions span the range
    whatever follows them.
    """
    places, lengths = torch.arange(draws.shape[1], device=draws.device), lengths[:, None]
    ordered = draws.masked_fill(places >= lengths, 1).sort(1).values
    return (ordered * (count - lengths + 1)).long() + places


class Prefixes:
    """Under causal attention, rows that begin alike have the same states up to where they part.

    Each row is compared with the one above it, so sorted rows share the most. Without ``shared``,
    as when the rows have different pasts in a cache, the states stay as they are.
    """

    def __init__(self, tokens: Tensor, *, shared: bool) -> None:
        self._shared = shared and len(tokens) > 1
        if self._shared:
            is_own = torch.ones_like(tokens, dtype=torch.bool)
            is_own[1:] = (tokens[1:] != tokens[:-1]).cumsum(1) > 0
            self._own = is_own.nonzero(as_tuple=True)
            numbers = is_own.flatten().cumsum(0).view_as(tokens) - 1
            self._owners = (numbers * is_own).cummax(0).values

    def pack(self, x: Tensor) -> Tensor:
        """From ``[batch, length, ...]``, give a state for each distinct prefix."""
        return x[self._own] if self._shared else x

    def unpack(self, x: Tensor, places: slice = slice(None)) -> Tensor:
        """Give each row its states at these places, as ``[batch, places, width]``."""
        return embedding(self._owners[:, places], x) if self._shared else x[:, places]


class Block(nn.Module):
    slopes: Tensor | None

    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        width = shape.width
        self.heads, self.causal = shape.heads, shape.causal
        self.attention_norm = nn.LayerNorm(width)
        self.attention_in = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.ReLU(inplace=True),
            nn.Linear(4 * width, width),
        )
        slopes = alibi_slopes(shape.heads) if shape.positions == "alibi" else None
        self.register_buffer("slopes", slopes, persistent=False)

    def forward(
        self, x: Tensor, turn: Tensor | None, padding: Tensor | None, wanted: Tensor | None = None
    ) -> Tensor:
        query, key, value = self._split(self._project(x), turn)
        first = 0 if wanted is None else int(wanted.any(0).int().argmax())
        if self.causal:
            mixed = attend(query[:, :, first:], key, value, self.slopes, whole=wanted is None)
        else:
            mixed = attend_both_ways(query[:, :, first:], key, value, self.slopes, padding)
        if wanted is None:
            return self._add(x, mixed.transpose(1, 2))
        return self._add(x[wanted], mixed.transpose(1, 2)[wanted[:, first:]])

    def extend(
        self, x: Tensor, rows: Prefixes, turn: Tensor | None, past: list[Tensor], last_only: bool
    ) -> Tensor:
        """Read a prompt or, after the keys and values in ``past``, one token. Update ``past``.

        ``x`` is packed by ``rows``, and so is the result, unless it is each row's last state.
        """
        query, key, value = self._split(rows.unpack(self._project(x)), turn)
        whole = not (past or last_only)
        if past:
            key, value = torch.cat((past[0], key), 2), torch.cat((past[1], value), 2)
        past[:] = key, value
        if last_only:
            x, query = rows.unpack(x, slice(-1, None)), query[:, :, -1:]
        mixed = attend(query, key, value, self.slopes, whole).transpose(1, 2)
        return self._add(x, mixed if last_only else rows.pack(mixed))

    def _project(self, x: Tensor) -> Tensor:
        projected: Tensor = self.attention_in(self.attention_norm(x))
        return projected

    def _split(self, projected: Tensor, turn: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        projected = projected.unflatten(2, (3, self.heads, -1))
        query, key, value = (each.transpose(1, 2) for each in projected.unbind(2))
        if turn is not None:
            query, key = rotate(query, turn), rotate(key, turn)
        return query, key, value

    def _add(self, x: Tensor, mixed: Tensor) -> Tensor:
        x = x + self.attention_out(mixed.flatten(-2))
        return torch.add(x, self.feed_forward(x))


class Decoder(IncrementalNetwork):
    is_parallel = True
    draws: Tensor

    def __init__(self, shape: TransformerShape, vocabulary_size: int) -> None:
        super().__init__()
        self.shape = shape
        self.context: int | None = None
        self.tokens = nn.Embedding(vocabulary_size, shape.width)
        if shape.positions == "learned":
            self.context = shape.context
            self.positions = nn.Embedding(shape.context, shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(shape.width)
        self.head = nn.Linear(shape.width, vocabulary_size)
        for each in self.children():
            if isinstance(each, nn.Embedding):
                nn.init.normal_(each.weight, std=shape.width**-0.5)
        if shape.positions == "randomized":
            self.context = shape.max_position or _POSITIONS_PER_TOKEN * shape.context
            # Solving takes its positions from one stored draw, so that answers repeat.
            self.register_buffer("draws", torch.rand(self.context))

    def forward(self, tokens: Tensor, wanted: Tensor | None = None) -> Tensor:
        lengths = ((tokens != PAD) & (tokens != EOS)).sum(1)
        x, turn = self._embed(tokens, 0, self._rotation(lengths, tokens.shape[1]))
        padding = None
        if not self.shape.causal and (tokens == PAD).any():
            padding = torch.where(tokens[:, None, None] == PAD, -torch.inf, 0.0)
        *earlier, last = self.blocks
        for block in earlier:
            x = block(x, turn, padding)
        x = last(x, turn, padding, wanted)
        logits: Tensor = self.head(self.norm(x))
        return logits

    def logits_at(self, tokens: Tensor, wanted: Tensor) -> Tensor:
        return self.forward(tokens, wanted)

    def next_logits(self, tokens: Tensor, cache: Cache) -> Tensor:
        if cache.state is None:
            likely = tokens.new_full((1,), cache.likely_length or cache.length)
            turns = self._rotation(likely, cache.length)
            cache.state = turns, [[] for _ in self.blocks]
        turns, pasts = cache.state
        x, turn = self._embed(tokens, cache.read, turns)
        rows = Prefixes(tokens, shared=cache.read == 0)
        x = rows.pack(x)
        for block, past in zip(self.blocks, pasts, strict=True):
            assert isinstance(block, Block)
            x = block.extend(x, rows, turn, past, last_only=past is pasts[-1])
        logits: Tensor = self.head(self.norm(x[:, -1]))
        return logits

    def compile_blocks(self) -> None:
        """The blocks share one graph. The last is left out, since its size depends on the data."""
        for block in list(self.blocks)[:-1]:
            block.compile(dynamic=True)

    def _embed(
        self, tokens: Tensor, start: int, turns: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        places = slice(start, start + tokens.shape[1])
        x = self.tokens(tokens)
        if self.shape.positions == "learned":
            x = x + self.positions.weight[places]
        return x, None if turns is None else turns[..., places, :]

    def _rotation(self, lengths: Tensor, length: int) -> Tensor | None:
        """Give the rotation of each place, for rows of these lengths that are padded to one."""
        if self.shape.positions == "rotary":
            places = torch.arange(length, device=lengths.device)[None]
        elif self.shape.positions == "randomized":
            draws = self.draws[:length].expand(len(lengths), -1)
            draws = torch.rand_like(draws) if self.training else draws
            places = spread_positions(draws, lengths, len(self.draws))
        else:
            return None
        return rotation(places, self.shape.width // self.shape.heads)


class TransformerSolver(SequenceSolver):
    """A decoder-only transformer. Subclass it to give it an encoding or data of your own."""

    name = "transformer"
    Shape: ClassVar[type[nsr.Options]] = TransformerShape
    TrainingOptions: ClassVar[type[nsr.Options]] = TransformerTrainingOptions
    _architecture = "decoder"

    @classmethod
    def build(cls, shape: Any, vocabulary_size: int) -> nn.Module:
        return Decoder(shape, vocabulary_size)

    @classmethod
    def _steps(cls, options: Any) -> int:
        return PRESET_STEPS.get(options.preset, cls.default_steps)

    @classmethod
    def _compile(cls, model: nn.Module, options: Any, device: Device) -> None:
        if options.compile and not device.can_compile:
            raise nsr.NsrError(
                f"compiling for {device.name} needs Triton, which is missing or does not support "
                f"it; install triton, or set {cls.command_name}.compile=false"
            )
        on_cuda = device.torch_device.type == "cuda"
        pays = on_cuda and options.width >= _COMPILED_WIDTH and device.can_compile
        if isinstance(model, Decoder) and (pays if options.compile is None else options.compile):
            model.compile_blocks()
