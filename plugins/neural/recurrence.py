"""Stepping a network token by token, for the search of ``nsr certify`` and for ``round-states``."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_unflatten

import nsr
from nsr.plugins.neural.data import BOS, EOS, EQUALS, SequenceConfig
from nsr.plugins.neural.decoding import Cache, IncrementalNetwork, logit_margin, next_logits
from nsr.plugins.neural.machines.automaton import Array, automaton_of
from nsr.plugins.neural.machines.grammar import Grammar, Sampler, check_values
from nsr.plugins.neural.machines.search import LONGEST, SteppedSearch

log = logging.getLogger(__name__)

_ROWS = 4096


@dataclass
class TorchRecurrence:
    """A ``Recurrence``, from functions on tensors.

    Attributes:
        first: The first state, ``[size]``.
        step: Turns states and one token for each into the next states.
        write: Turns states into the tokens of their answers, ``[rows, length]``, and margins.
        decode: Turns one row of those tokens into an answer, or None.
    """

    tokens: Mapping[str, int]
    first: Tensor
    step: Callable[[Tensor, Tensor], Tensor]
    write: Callable[[Tensor], tuple[Tensor, Tensor]]
    decode: Callable[[Sequence[int]], Any]
    answers: list[Any] = field(default_factory=lambda: [None])

    def __post_init__(self) -> None:
        self.start = _array(self.first)

    def run(self, states: Array, inputs: Array) -> Array:
        met = np.empty((*inputs.shape, len(self.start)), self.start.dtype)
        with _stepping():
            for rows in (slice(start, start + _ROWS) for start in range(0, len(states), _ROWS)):
                own = torch.tensor(states[rows]).to(self.first)
                for position, tokens in enumerate(torch.tensor(inputs[:, rows], device=own.device)):
                    met[position, rows] = _array(own := self.step(own, tokens))
        return met

    def read(self, states: Array) -> tuple[Array, Array]:
        numbers, margins = np.zeros(len(states), int), np.zeros(len(states))
        with _stepping():
            for rows in (slice(start, start + _ROWS) for start in range(0, len(states), _ROWS)):
                written, leads = map(_array, self.write(torch.tensor(states[rows]).to(self.first)))
                keys = np.ascontiguousarray(written).view(f"V{written[0].nbytes}")[:, 0]
                _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
                own = np.array([self._number(written[each].tolist()) for each in firsts])
                numbers[rows], margins[rows] = own[places] * ~np.isnan(leads), leads
        return numbers, np.nan_to_num(margins, posinf=np.inf)

    def _number(self, written: Sequence[int]) -> int:
        if (answer := self.decode(written)) not in self.answers:
            self.answers.append(answer)
        return self.answers.index(answer)


def _array(tensor: Tensor) -> Array:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().cpu().numpy()


@contextmanager
def _stepping() -> Iterator[None]:
    """oneDNN would arrange an LSTM's weights again for every token."""
    was_on, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False  # type: ignore[assignment]
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.backends.mkldnn.enabled = was_on


class Steppable:
    """A mixin that makes a solver ``Searchable``, and open to ``round-states``."""

    task: Any

    @cached_property
    def recurrence(self) -> TorchRecurrence | None:
        """The network, if it is recurrent and reads the task's grammar as that is written."""
        if not isinstance(task := self.task, nsr.Grammatical) or self._stepped is None:
            return None
        grammar, own = self._grammar, self.task
        if not (self._has_task_tokens() and grammar.tokens.issubset(self._stepped.tokens)):
            return None
        sampler, rng = Sampler(grammar, 4, 20), Random(0)
        drawn = (sampler.draw(rng).tokens for _ in range(50))
        reads = all([*own.encode_problem(task.read_tokens(each))] == each for each in drawn)
        return self._stepped if reads else None

    def search(self, budget: int, seed: int) -> Iterator[nsr.Searched] | None:
        """Step the network beside the task's automaton, if the task has finitely many states."""
        if self._stepped is None:
            return None
        if not (self.recurrence and (automaton := automaton_of(self._grammar))):
            return iter(())
        check_values(self.task)
        search = SteppedSearch(self.recurrence, self._grammar, automaton, seed, self._longest())
        return search.run(budget)

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self.task.grammar())

    @cached_property
    def _stepped(self) -> TorchRecurrence | None:
        return None

    def _has_task_tokens(self) -> bool:
        return True

    def _longest(self) -> int:
        """Give the most tokens of a problem that ``solve`` takes."""
        return LONGEST


class Stepper:
    """Steps a module whose memory has a fixed size, with that memory as one row of numbers.

    The memory is an ``IncrementalNetwork``'s cache, or else the states of torch's recurrent layers.

    Attributes:
        first: The state ``[size]`` in which a problem begins.
    """

    def __init__(self, model: nn.Module, logits: Callable[[Tensor], Tensor]) -> None:
        self._model, self._logits = model, logits
        kinds = nn.RNNBase | nn.RNNCellBase
        self._layers = [each for each in model.modules() if isinstance(each, kinds)]
        self._device = next(model.parameters(), torch.zeros(0)).device

    @classmethod
    def of(
        cls, model: nn.Module, size: int, before: list[int], logits: Callable[[Tensor], Tensor]
    ) -> "Stepper | None":
        """Give None unless stepping gives the same logits as reading the whole input.

        Args:
            model: The module.
            size: How many tokens it knows.
            before: The tokens with which every input begins.
            logits: Gives its logits at the last position of whole inputs.
        """
        stepper = cls(model, logits)
        if not (stepper._layers or isinstance(model, IncrementalNetwork)):
            return None
        try:
            with _stepping():
                return stepper if stepper._is_faithful(size, before) else None
        except Exception:  # Whatever a stranger's module makes of it, it cannot be stepped.
            log.debug("stepping the network raised", exc_info=True)
            return None

    def step(self, states: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Read one token in each row. Give the next states, and the logits."""
        parts = [
            part.reshape(-1, *like.shape[1:]).movedim(0, axis).to(like.dtype).contiguous()
            for part, (axis, like) in zip(
                states.clone().split(self._sizes, 1), self._parts, strict=True
            )
        ]
        logits, memory = self._read(tokens[:, None], tree_unflatten(parts, self._layout))
        return self._packed(memory), logits.float()

    def _is_faithful(self, size: int, before: list[int]) -> bool:
        tokens = torch.randint(size, (3, 16), generator=torch.Generator().manual_seed(0))
        tokens = tokens.to(self._device)
        two, self._layout = tree_flatten(self._read(tokens[:2, :1], None)[1])
        three = tree_flatten(self._read(tokens[:, :5], None)[1])[0]
        self._parts = []
        for one, other in zip(two, three, strict=True):
            # Only the axis of the rows may differ, or the memory grows with the input.
            (axis,) = (n for n in range(one.dim()) if one.shape[n] != other.shape[n])
            self._parts.append((axis, one.movedim(axis, 0)))
        self._sizes = [like[0].numel() for _, like in self._parts]
        whole = torch.cat((tokens.new_tensor([before] * len(tokens)), tokens), 1)
        self.first = torch.zeros(sum(self._sizes), device=self._device)
        if before:
            self.first = self._packed(self._read(whole[:1, : len(before)], None)[1])[0]
        states = self.first.repeat(len(tokens), 1)
        for end in range(len(before) + 1, whole.shape[1] + 1):
            states, logits = self.step(states, whole[:, end - 1])
            if not torch.allclose(logits, self._logits(whole[:, :end]).float(), 1e-3, 1e-3):
                return False
        return True

    def _packed(self, memory: Any) -> Tensor:
        parts = zip(tree_flatten(memory)[0], self._parts, strict=True)
        rows = [part.movedim(axis, 0) for part, (axis, _) in parts]
        return torch.cat([each.reshape(len(each), -1) for each in rows], 1)

    def _read(self, tokens: Tensor, memory: Any) -> tuple[Tensor, Any]:
        if isinstance(self._model, IncrementalNetwork):
            read = int(memory is not None)
            cache = Cache(read + tokens.shape[1], read, memory)
            return self._model.next_logits(tokens, cache), cache.state
        kept: list[Any] = []

        def give(layer: nn.Module, inputs: Any, named: Any) -> Any:
            return None if memory is None else ((inputs[0], memory[len(kept)]), {})

        def keep(layer: nn.Module, inputs: Any, output: Any) -> None:
            kept.append(output[1] if isinstance(layer, nn.RNNBase) else output)

        with ExitStack() as hooks:
            for layer in self._layers:
                hooks.enter_context(layer.register_forward_pre_hook(give, with_kwargs=True))
                hooks.enter_context(layer.register_forward_hook(keep))
            # A cell in a loop is called for each token, and the last calls leave the memory.
            return self._logits(tokens), kept[-len(self._layers) :]


def sequence_recurrence(
    model: nn.Module, config: SequenceConfig, task: Any
) -> TorchRecurrence | None:
    """Step a network that nsr trained. Its answer is what it writes, greedily, after ``=``."""
    vocabulary = config.vocabulary
    if getattr(model, "context", None):
        return None
    stepper = Stepper.of(
        model, len(vocabulary), [BOS], lambda tokens: next_logits(model, tokens, Cache(64))
    )
    if stepper is None:
        return None

    def write(states: Tensor) -> tuple[Tensor, Tensor]:
        tokens, written = torch.full((len(states), 1), EQUALS, device=states.device), []
        margins, has_ended = torch.full_like(tokens, torch.inf, dtype=torch.float32), tokens == EOS
        for _ in range(config.longest_completion):
            states, logits = stepper.step(states, tokens[:, 0])
            written.append(chosen := logits.argmax(1, True).masked_fill(has_ended, EOS))
            margins = margins.where(has_ended, margins.minimum(logit_margin(logits, chosen)))
            has_ended, tokens = chosen == EOS, tokens if config.decoding == "blanks" else chosen
        return torch.cat(written, 1), margins[:, 0]

    def decode(written: Sequence[int]) -> Any:
        if config.writes_end and EOS not in written:
            return None
        return task.decode_answer([vocabulary.tokens[each] for each in written if each != EOS])

    numbers = {token: vocabulary.completion([token])[0] for token in config.tokens}
    return TorchRecurrence(
        numbers, stepper.first, lambda *both: stepper.step(*both)[0], write, decode
    )
