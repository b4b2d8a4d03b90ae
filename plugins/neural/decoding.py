"""Running a sequence network: writing answers of any length, greedily or by sampling."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nsr.plugins.neural.data import EOS, EQUALS

__all__ = ["logit_margin", "sample"]

# Tokens times width in one pass: a CPU is fastest within its cache, a GPU when it is full.
_CPU_PASS, _ACCELERATOR_PASS = 2**17, 2**25
# CUDA's fused attention gives each row a block of a grid, which has at most this many.
_MOST_ROWS = 65_535
_USUAL_WIDTH = 64
_PIECE = 2**13
_LEAST_ROWS, _MOST_TOKENS = 128, 2**15

# With fewer draws of one prompt, a shared pass could cost more than it saves.
_DRAWS_WORTH_SHARING = 3


def logit_margin(logits: Tensor, tokens: Tensor) -> Tensor:
    """Give how far each row's token is ahead of the best other one.

    Args:
        logits: ``[count, vocabulary]``.
        tokens: ``[count, 1]``.

    Returns:
        The leads ``[count, 1]``, negative where another token has a higher logit.

    Examples:
        >>> logit_margin(torch.tensor([[1.0, 4.0, 2.0]]), torch.tensor([[1]])).item()
        2.0
    """
    return logits.gather(1, tokens) - logits.scatter(1, tokens, -torch.inf).amax(1, keepdim=True)


def sample(logits: Tensor, temperature: float, rngs: Sequence[Random]) -> Tensor:
    """Draw each row with its own generator, so that the batch has no say in the result.

    Args:
        logits: ``[count, vocabulary]``, on the CPU.
        temperature: Divides the logits. It must be above 0.
        rngs: One generator for each row, such as ``request.rng("sample")``.

    Returns:
        The tokens ``[count, 1]``.
    """
    scaled = (logits - logits.amax(1, True)).double() / temperature
    cumulative = scaled.softmax(1).cumsum(1)
    uniform = torch.tensor([[rng.random()] for rng in rngs], dtype=torch.float64)
    return torch.searchsorted(cumulative, uniform * cumulative[:, -1:])


@dataclass
class Cache:
    """What a network keeps while it writes one batch of replies.

    Attributes:
        length: The most tokens that it will read in all.
        read: How many it has read before this call.
        state: Whatever the network stores here. It is None in the first call.
        likely_length: The most that it is likely to read, if that is less than ``length``.
    """

    length: int
    read: int = 0
    state: Any = None
    likely_length: int | None = None


class IncrementalNetwork(nn.Module, ABC):
    """A module that can write a reply without reading the whole sequence again for each token.

    This is optional: any ``torch.nn.Module`` will do for a ``SequenceSolver``. It pays when
    replies are long, as with a scratchpad.
    """

    @abstractmethod
    def next_logits(self, tokens: Tensor, cache: Cache) -> Tensor:
        """Read more tokens, and predict the next one.

        Args:
            tokens: ``[batch, length]``: the whole prompt at first, and then one token at a time.
            cache: The place for what must be remembered between the calls.

        Returns:
            Logits ``[batch, vocabulary]``.
        """

    def logits_at(self, tokens: Tensor, wanted: Tensor) -> Tensor:
        """Give the logits ``[count, vocabulary]`` where the mask ``wanted`` is true.

        Training needs no others, so a network may override this to skip work.
        """
        logits: Tensor = self(tokens)[wanted]
        return logits


class RecurrentNetwork(IncrementalNetwork):
    """A module that keeps all that it has read in a state of fixed size.

    A subclass gives ``read`` and ``head``. It is then tested in time that follows the tokens, and
    in memory that does not.

    Attributes:
        head: A module that turns the features of a position into logits.

    Examples:
        >>> class Gru(RecurrentNetwork):
        ...     def __init__(self, size):
        ...         super().__init__()
        ...         self.tokens, self.head = nn.Embedding(size, 8), nn.Linear(8, size)
        ...         self.body = nn.GRU(8, 8, batch_first=True)
        ...     def read(self, tokens, state):
        ...         return self.body(self.tokens(tokens), state)
        >>> list(Gru(6)(torch.tensor([[1, 4, 2]])).shape)
        [1, 3, 6]
    """

    head: nn.Module

    @abstractmethod
    def read(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Read on from a state.

        Args:
            tokens: ``[batch, length]``.
            state: What the call before gave, or None at the start.

        Returns:
            The features ``[batch, length, size]``, and the state after the last token.
        """

    def forward(self, tokens: Tensor) -> Tensor:
        """Give the logits at every position of ``tokens``."""
        logits: Tensor = self.head(self.read(tokens, None)[0])
        return logits

    def logits_at(self, tokens: Tensor, wanted: Tensor) -> Tensor:
        """Give the logits of ``tokens`` where the mask ``wanted`` is true."""
        size, state = _piece(tokens), None
        if torch.is_grad_enabled() or size >= tokens.shape[1]:
            logits: Tensor = self.head(self.read(tokens, None)[0][wanted])
            return logits
        # One tensor for all, since a small one kept from each piece would pin the heap.
        found: Tensor | None = None
        places = wanted.flatten().cumsum(0).view_as(wanted) - 1
        for piece, mask, own in zip(
            *(x.split(size, 1) for x in (tokens, wanted, places)), strict=True
        ):
            features, state = self.read(piece, state)
            logits = self.head(features[mask])
            if found is None:
                found = logits.new_empty(int(wanted.sum()), logits.shape[-1])
            found[own[mask]] = logits
        assert found is not None
        return found

    def next_logits(self, tokens: Tensor, cache: Cache) -> Tensor:
        """Read more ``tokens`` from the state in ``cache``, and predict the next one."""
        for piece in tokens.split(_piece(tokens), 1):
            features, cache.state = self.read(piece, cache.state)
        logits: Tensor = self.head(features[:, -1])
        return logits


def _piece(tokens: Tensor) -> int:
    """Say how many positions a recurrent network reads at once."""
    return max(1, _PIECE // len(tokens)) if tokens.is_cpu else _MOST_TOKENS // _LEAST_ROWS


def logits_at(model: nn.Module, tokens: Tensor, wanted: Tensor) -> Tensor:
    if isinstance(model, IncrementalNetwork):
        return model.logits_at(tokens, wanted)
    logits: Tensor = model(tokens)[wanted]
    return logits


def next_logits(model: nn.Module, tokens: Tensor, cache: Cache) -> Tensor:
    if isinstance(model, IncrementalNetwork):
        logits = model.next_logits(tokens, cache)
    else:
        cache.state = tokens if cache.state is None else torch.cat((cache.state, tokens), 1)
        logits = model(cache.state)[:, -1]
    cache.read += tokens.shape[1]
    return logits


class Passes:
    """How much a network is given at once."""

    def __init__(self, model: nn.Module) -> None:
        self.model, self.device = model, next(model.parameters()).device
        embeddings = (each for each in model.modules() if isinstance(each, nn.Embedding))
        width = next((each.embedding_dim for each in embeddings), _USUAL_WIDTH)
        self.tokens = (_CPU_PASS if self.device.type == "cpu" else _ACCELERATOR_PASS) // width
        # A network that takes one position at a time has only its rows to work on together.
        self._least_rows = 1 if getattr(model, "is_parallel", False) else _LEAST_ROWS

    def rows(self, length: int) -> int:
        """Say how many sequences of this length to run together."""
        least = min(self._least_rows, _MOST_TOKENS // length)
        return min(max(1, least, self.tokens // length), _MOST_ROWS)


class Prompt(NamedTuple):
    tokens: list[int]
    room: int
    """The most tokens that may follow."""
    likely: int
    """The most that are likely to."""


@dataclass(frozen=True, slots=True)
class Completion:
    tokens: list[int]
    """Up to and including ``[EOS]``, if the model wrote it; or one for each blank."""
    margin: float
    """The least lead of a written token over the best other one."""


@torch.inference_mode()
def complete(
    model: nn.Module,
    prompts: Sequence[Prompt],
    temperature: float = 0.0,
    rng: Callable[[int], Random] = Random,
) -> list[Completion]:
    """Continue each prompt until ``[EOS]``, or until it has no room left.

    For sampling, ``rng(index)`` makes that prompt's generator, the same one whenever it is called.
    """
    done = _greedy_draws(model, prompts, temperature, rng) if temperature else {}
    for batch in _batches(model, prompts, (i for i in range(len(prompts)) if i not in done)):
        choose: Callable[[Tensor], Tensor] = _greedy
        if temperature:
            choose = partial(sample, temperature=temperature, rngs=list(map(rng, batch)))
        done.update(zip(batch, _write(model, [prompts[i] for i in batch], choose), strict=True))
    return [done[index] for index in range(len(prompts))]


@torch.inference_mode()
def fill_blanks(
    model: nn.Module,
    prompts: Sequence[Prompt],
    temperature: float = 0.0,
    rng: Callable[[int], Random] = Random,
) -> list[Completion]:
    """Write a token for each blank, in one pass. A blank is ``=``, and the prompt has the first."""
    prompts, done = [each._replace(likely=each.room) for each in prompts], dict[int, Completion]()
    for batch in _batches(model, prompts, range(len(prompts)), with_blanks=True):
        room = prompts[batch[0]].room
        tokens = torch.from_numpy(np.array([prompts[i].tokens for i in batch], np.int64))
        tokens = nn.functional.pad(tokens, (0, room - 1), value=EQUALS)
        tokens = tokens.to(next(model.parameters()).device)
        logits = logits_at(model, tokens, tokens == EQUALS).float().cpu()
        if temperature:
            rngs = [each for each in map(rng, batch) for _ in range(room)]
        written = sample(logits, temperature, rngs) if temperature else _greedy(logits)
        margins, written = logit_margin(logits, written).view(-1, room), written.view(-1, room)
        is_end = written == EOS
        least = margins.masked_fill(is_end.cumsum(1) > is_end, torch.inf).amin(1)
        done.update(zip(batch, map(Completion, written.tolist(), least.tolist()), strict=True))
    return [done[index] for index in range(len(prompts))]


def _greedy_draws(
    model: nn.Module, prompts: Sequence[Prompt], temperature: float, rng: Callable[[int], Random]
) -> dict[int, Completion]:
    """Give the draws of repeated prompts that come out as the greedy completion.

    Most do. They all meet the same logits on the way, so the network runs once for them.
    """
    draws = defaultdict(list)
    for index, prompt in enumerate(prompts):
        draws[prompt.room, *prompt.tokens].append(index)
    repeated = {each[0]: each for each in draws.values() if len(each) >= _DRAWS_WORTH_SHARING}
    met: list[Tensor] = []

    def keep(logits: Tensor) -> Tensor:
        met.append(logits)
        return _greedy(logits)

    found = {}
    for batch in _batches(model, prompts, repeated):
        met.clear()
        written = _write(model, [prompts[i] for i in batch], keep)
        rows = [row for row, first in enumerate(batch) for _ in repeated[first]]
        indices = [index for first in batch for index in repeated[first]]
        rngs, owners = list(map(rng, indices)), torch.tensor(rows)
        lengths = torch.tensor([len(each.tokens) for each in written])[owners, None]
        strayed = torch.zeros_like(lengths, dtype=torch.bool)
        for step, logits in enumerate(each[owners] for each in met):
            strayed |= (sample(logits, temperature, rngs) != _greedy(logits)) & (step < lengths)
        for index, row, has_strayed in zip(indices, rows, strayed[:, 0].tolist(), strict=True):
            if not has_strayed:
                found[index] = written[row]
    return found


def _batches(
    model: nn.Module, prompts: Sequence[Prompt], indices: Iterable[int], with_blanks: bool = False
) -> Iterator[list[int]]:
    """Group prompts of one length, which need no padding and no mask."""
    by_length, passes = defaultdict(list), Passes(model)
    for index in indices:
        by_length[len(prompts[index].tokens), prompts[index].likely].append(index)
    for (length, likely), alike in by_length.items():
        alike.sort(key=prompts.__getitem__)  # A network may compute a shared beginning once.
        size = passes.rows(length + (likely if with_blanks else 0))
        size = max(size, _LEAST_ROWS) if isinstance(model, RecurrentNetwork) else size
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _greedy(logits: Tensor) -> Tensor:
    return logits.argmax(1, True)


def _write(
    model: nn.Module, prompts: Sequence[Prompt], choose: Callable[[Tensor], Tensor]
) -> list[Completion]:
    # numpy reads nested lists several times as fast as torch.
    tokens = torch.from_numpy(np.array([each.tokens for each in prompts], np.int64))
    rooms = torch.from_numpy(np.array([[each.room] for each in prompts]))
    device, before = next(model.parameters()).device, tokens.shape[1] - 1
    cache = Cache(before + int(rooms.max()), likely_length=before + prompts[0].likely)
    written: list[Tensor] = []
    lengths, margins = torch.zeros_like(rooms), torch.full(rooms.shape, torch.inf)
    while (going := lengths < rooms).any():
        logits = next_logits(model, tokens.to(device), cache).float().cpu()
        written.append(tokens := choose(logits))
        margins = margins.minimum(logit_margin(logits, tokens)).where(going, margins)
        lengths += going
        rooms *= tokens != EOS
    rows = zip(torch.cat(written, 1).tolist(), lengths.tolist(), margins.tolist(), strict=True)
    return [Completion(row[:length], margin) for row, (length,), (margin,) in rows]
