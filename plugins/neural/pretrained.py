"""Networks that nsr did not train: a classifier, a causal module, and a recurrent network."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import nsr
from nsr.plugins.neural.decoding import logit_margin, sample
from nsr.plugins.neural.devices import Device, DeviceOptions
from nsr.plugins.neural.recurrence import Steppable, Stepper, TorchRecurrence
from nsr.plugins.neural.solver import refuse_unknown

Names = Sequence[Any] | Mapping[Any, int]

_TOKENS_A_PASS = 2**14
_NOT_FINITE = nsr.Failure("unparsed", "not-finite", "the network's logits are not numbers")


class _TrainedSolver(nsr.Solver, Steppable):
    """What they share: the names of their input and output numbers."""

    needs = (nsr.Tokenizable,)
    converses = False
    deterministic = True
    tokens: Names
    answers: Names

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        return refuse_unknown(self._encode(problem), frozenset(self._inputs))

    def _encode(self, problem: Any) -> Sequence[str]:
        task: Any = self.task
        tokens: Sequence[str] = task.encode_problem(problem)
        return tokens

    @cached_property
    def _inputs(self) -> dict[str, int]:
        return self._numbers("tokens")

    @cached_property
    def _outputs(self) -> dict[int, str]:
        return {number: name for name, number in self._numbers("answers").items()}

    def _numbers(self, attribute: str) -> dict[str, int]:
        if not (names := getattr(self, attribute, None)):
            raise nsr.NsrError(f"{self._label} needs `{attribute}`: what its numbers stand for")
        pairs = (
            names.items()
            if isinstance(names, Mapping)
            else zip(names, range(len(names)), strict=True)
        )
        if len(numbers := {str(name): number for name, number in pairs}) < len(names):
            raise nsr.NsrError(f"the `{attribute}` of {self._label} name something twice")
        return numbers

    @property
    def _label(self) -> str:
        return self.name or type(self).__name__

    @cached_property
    def _answers(self) -> list[Any]:
        """The answer for each output number, or None."""
        task: Any = self.task
        names = map(self._outputs.get, range(max(self._outputs) + 1))
        answers = [name and task.decode_answer([name]) for name in names]
        if all(each is None for each in answers):
            raise nsr.NsrError(
                f"none of the `answers` of {self._label} is an answer of {task.name}"
            )
        return answers

    def _choose(self, logits: Tensor, rows: int) -> tuple[Tensor, Tensor]:
        """Give each row's number and its margin, which is NaN if the logits are."""
        if logits.shape != (wanted := (rows, len(self._answers))):
            raise nsr.NsrError(
                f"{self._label} gave logits of shape {list(logits.shape)}; "
                f"one for each row and each of its `answers` makes {list(wanted)}"
            )
        logits = logits.cpu().double()
        numbers = logits.argmax(1, True)
        return numbers[:, 0], logit_margin(logits, numbers)[:, 0]

    def _recurrence(self, start: Tensor, step: Any, read: Any) -> TorchRecurrence:
        def write(states: Tensor) -> tuple[Tensor, Tensor]:
            numbers, margins = self._choose(read(states), len(states))
            return numbers[:, None], margins

        return TorchRecurrence(self._inputs, start, step, write, lambda row: self._answers[row[0]])

    def _attempts(self, logits: Tensor, lengths: Sequence[int]) -> Iterator[nsr.Attempt]:
        numbers, margins = self._choose(logits, len(lengths))
        for number, margin, length in zip(numbers.tolist(), margins.tolist(), lengths, strict=True):
            yield _attempt(self._answers[number], self._outputs.get(number, ""), margin, length, 1)


def _attempt(answer: Any, reply: str, margin: float, read: int, written: int) -> nsr.Attempt:
    usage = nsr.Usage(input_tokens=read, output_tokens=written)
    if np.isnan(margin):
        return nsr.Attempt(failure=_NOT_FINITE, usage=usage)
    message = f"the network wrote '{nsr.shorten(reply)}'"
    failure = nsr.Failure("unparsed", "not-an-answer", message) if answer is None else None
    return nsr.Attempt(answer, failure, reply, margin, usage)


class ModuleOptions(DeviceOptions):
    checkpoint: Path | None = Field(default=None, description="A file for the solver's own load")


class _ModuleSolver(_TrainedSolver):
    """A module that is given whole inputs, those of one length together, so none is padded."""

    Options = ModuleOptions
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    context: int | None = None

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self.hardware = Device(self.options)
        self.device = self.hardware.name
        try:
            model = self.load()
        except nsr.NsrError:
            raise
        except Exception as error:
            unset = (
                "" if self.options.checkpoint else "; if it reads the option checkpoint, set that"
            )
            cause = f"{type(error).__name__}: {error}"
            raise nsr.NsrError(f"the `load` of {self._label} raised {cause}{unset}") from error
        if not isinstance(model, nn.Module):
            raise nsr.NsrError(
                f"the `load` of {self._label} must return a torch.nn.Module, "
                f"and it returned {type(model).__name__}"
            )
        self.model = self.hardware.move(model).eval()
        self._before, self._after = self._special(self.before), self._special(self.after)

    @abstractmethod
    def load(self) -> nn.Module:
        """Make the module and load its weights, perhaps from ``self.options.checkpoint``."""

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        if refusal := super().refusal(problem):
            return refusal
        if self.context and (length := len(self._prompt(problem))) > self.context:
            limit = f"the network's context is {self.context:,}"
            return nsr.Refusal("context", f"this needs {length:,} tokens, and {limit}")
        return None

    @torch.inference_mode()
    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        prompts = [self._prompt(each.problem) for each in requests]
        by_length = defaultdict(list)
        for index, prompt in enumerate(prompts):
            by_length[len(prompt)].append(index)
        done: dict[int, nsr.Attempt] = {}
        for length, alike in by_length.items():
            rows = max(1, _TOKENS_A_PASS // max(length, 1))
            for batch in (alike[start : start + rows] for start in range(0, len(alike), rows)):
                tokens = torch.from_numpy(np.array([prompts[i] for i in batch], np.int64))
                attempts = self._answer(tokens, [requests[i] for i in batch])
                done.update(zip(batch, attempts, strict=True))
        return [done[index] for index in range(len(requests))]

    @abstractmethod
    def _answer(self, tokens: Tensor, requests: Sequence[nsr.Request]) -> Iterator[nsr.Attempt]:
        """Answer prompts of one length."""

    def _special(self, names: Sequence[str]) -> list[int]:
        names = [names] if isinstance(names, str) and names in self._inputs else names
        if unknown := [name for name in names if name not in self._inputs]:
            raise nsr.NsrError(f"the `tokens` of {self._label} lack {' '.join(unknown)}")
        return [self._inputs[name] for name in names]

    def _prompt(self, problem: Any) -> list[int]:
        return [*self._before, *map(self._inputs.__getitem__, self._encode(problem)), *self._after]

    def _last_logits(self, tokens: Tensor) -> Tensor:
        with self.hardware.autocast():
            output = self.model(tokens.to(self.hardware.torch_device))
        if isinstance(output, Mapping):
            output = output.get("logits", output)
        logits = output[0] if isinstance(output, tuple) else getattr(output, "logits", output)
        if not isinstance(logits, Tensor):
            kind = type(logits).__name__
            raise nsr.NsrError(f"the module of {self._label} gave a {kind}, and not its logits")
        if logits.dim() == 3 and logits.shape[:2] == tokens.shape:
            return logits[:, -1]
        return logits


class ClassifierSolver(_ModuleSolver):
    """A trained module that reads a problem and chooses one answer. A subclass gives ``load``.

    The module turns tokens ``[batch, length]`` into logits ``[batch, answers]``, or
    ``[batch, length, answers]``, of which the last position counts. It is never given padding.

    Attributes:
        tokens: What its input numbers stand for, in order or as a mapping to the numbers.
        answers: The same for its output numbers.
        before: Tokens to put before each problem, such as ``["<s>"]``.
        after: Tokens to put after it.
        context: The most tokens that it can read, if there is a limit.

    Examples:
        >>> class Last(ClassifierSolver):
        ...     tokens = answers = ["false", "true"]
        ...     def load(self):
        ...         return nn.Embedding.from_pretrained(torch.eye(2))
        >>> nsr.compose("boolean", solver=Last).solve(["true"])[0].answer
        'true'
    """

    def _answer(self, tokens: Tensor, requests: Sequence[nsr.Request]) -> Iterator[nsr.Attempt]:
        return self._attempts(self._last_logits(tokens), [tokens.shape[1]] * len(tokens))

    @cached_property
    def _stepped(self) -> TorchRecurrence | None:
        """The module answers as it reads, so its last logits are kept with its state."""
        known = max(self._inputs.values()) + 1
        stepper = Stepper.of(self.model, known, self._before, self._last_logits)
        if stepper is None or self.context:
            return None
        size = len(start := stepper.first)

        def step(states: Tensor, tokens: Tensor) -> Tensor:
            return torch.cat(stepper.step(states[:, :size], tokens), 1)

        def read(states: Tensor) -> Tensor:
            for token in self._after:
                states = step(states, torch.full((len(states),), token, device=states.device))
            return states[:, size:]

        return self._recurrence(nn.functional.pad(start, (0, len(self._answers))), step, read)


class CausalOptions(ModuleOptions):
    temperature: float = Field(default=0.0, ge=0, description="0 is greedy; above 0 it samples")
    max_tokens: int = Field(
        default=1024, ge=1, description="Most tokens to write, if the task does not say"
    )


class CausalSolver(_ModuleSolver):
    """A trained module that writes its answer token by token. A subclass gives ``load``.

    The module turns tokens ``[batch, length]`` into logits for each next token,
    ``[batch, length, vocabulary]``. It is never given padding.

    Attributes:
        tokens: What its numbers stand for, in order or as a mapping to the numbers.
        before: Tokens to put before each problem, such as ``["<s>"]``.
        after: Tokens to put after it, such as ``["="]``.
        end: The token that ends an answer. Without one, it writes the task's ``answer_length``.
        context: The most tokens that it can read, if there is a limit.

    Examples:
        >>> class Echo(CausalSolver):
        ...     tokens = ["false", "true"]
        ...     def load(self):
        ...         return nn.Embedding.from_pretrained(torch.eye(2))
        >>> nsr.compose("boolean", solver=Echo).solve(["true"])[0].answer
        'true'
    """

    Options = CausalOptions
    decoding = "autoregressive"
    end: str | None = None

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self.deterministic = self.options.temperature == 0
        self._end = -1 if self.end is None else self._special([self.end])[0]
        self._outputs = {number: name for name, number in self._inputs.items()}

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        if refusal := super().refusal(problem):
            return refusal
        length = self.task.answer_length(problem)
        if length is None and self.end is None:
            raise nsr.NsrError(f"{self._label} needs `end`, since these answers vary in length")
        if self.context and len(self._prompt(problem)) + (length or 1) - 1 > self.context:
            limit = f"the network's context of {self.context:,}"
            return nsr.Refusal("context", f"the answer may not fit in {limit}")
        return None

    def _answer(self, tokens: Tensor, requests: Sequence[nsr.Request]) -> Iterator[nsr.Attempt]:
        read, temperature = tokens.shape[1], self.options.temperature
        rooms = [self._room(each.problem, read) for each in requests]
        rngs = [each.rng("sample") for each in requests]
        written: list[list[int]] = [[] for _ in requests]
        margins, going = torch.full((len(requests),), torch.inf), list(range(len(requests)))
        while going:
            if (logits := self._last_logits(tokens).float().cpu()).dim() != 2:
                raise nsr.NsrError(f"{self._label} must give logits [batch, length, vocabulary]")
            chosen = logits.argmax(1, True)
            if temperature and not logits.isnan().any():
                chosen = sample(logits, temperature, [rngs[row] for row in going])
            margins[going] = margins[going].minimum(logit_margin(logits, chosen)[:, 0])
            for row, number in zip(going, chosen[:, 0].tolist(), strict=True):
                written[row].append(number)
            kept = [written[r][-1] != self._end and len(written[r]) < rooms[r][0] for r in going]
            tokens = torch.cat((tokens, chosen), 1)[torch.tensor(kept)]
            going = [row for row, is_kept in zip(going, kept, strict=True) if is_kept]
        for numbers, margin, (_, limit) in zip(written, margins.tolist(), rooms, strict=True):
            yield self._written(numbers, margin, read, limit)

    def _room(self, problem: Any, read: int) -> tuple[int, str]:
        """Give the most tokens to write, and what sets that."""
        room = self.options.max_tokens, f"{self._label}.max_tokens"
        if (length := self.task.answer_length(problem)) is not None:
            room = max(1, length + (self.end is not None)), "the longest answer"
        return min(room, (self.context - read + 1, "its context")) if self.context else room

    def _written(self, numbers: list[int], margin: float, read: int, limit: str) -> nsr.Attempt:
        task: Any = self.task
        words = [self._outputs.get(number, f"[{number}]") for number in numbers]
        reply = " ".join(words)
        if self.end is None or numbers[-1] == self._end or np.isnan(margin):
            answer = task.decode_answer(words if self.end is None else words[:-1])
            return _attempt(answer, reply, margin, read, len(words))
        message = f"the network wrote '{nsr.shorten(reply)}' and no end within {limit}"
        usage = nsr.Usage(input_tokens=read, output_tokens=len(words))
        return nsr.Attempt(None, nsr.Failure("truncated", "no-end", message), reply, margin, usage)


class RecurrentSolver(_TrainedSolver):
    """A trained recurrent network. A subclass gives ``start``, ``step`` and ``read``.

    It loads its weights in any way, and computes on the device of its first state. ``nsr certify``
    steps it in search of a failing input, and ``round-states`` makes a finite machine of it.

    Attributes:
        tokens: What its input numbers stand for, in order or as a mapping to the numbers.
        answers: The same for its output numbers.

    Examples:
        >>> class Last(RecurrentSolver):
        ...     tokens = answers = ["false", "true"]
        ...     def start(self):
        ...         return torch.zeros(2)
        ...     def step(self, states, tokens):
        ...         return torch.eye(2)[tokens]
        ...     def read(self, states):
        ...         return states
        >>> nsr.compose("boolean", solver=Last).solve(["true"])[0].answer
        'true'
    """

    @abstractmethod
    def start(self) -> Tensor:
        """Give the first state, ``[size]``."""

    @abstractmethod
    def step(self, states: Tensor, tokens: Tensor) -> Tensor:
        """Turn states ``[rows, size]`` and one token for each, ``[rows]``, into the next states."""

    @abstractmethod
    def read(self, states: Tensor) -> Tensor:
        """Turn states ``[rows, size]`` into logits ``[rows, answers]``."""

    @torch.inference_mode()
    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        inputs = [[*map(self._inputs.__getitem__, self._encode(e.problem))] for e in requests]
        # The shortest come last and leave as they end, so nothing is padded.
        order = sorted(range(len(inputs)), key=lambda index: -len(inputs[index]))
        lengths, device = [len(inputs[index]) for index in order], self._start.device
        tokens = torch.tensor(
            [t for i in order for t in inputs[i]], dtype=torch.int64, device=device
        )
        places = torch.tensor([0, *lengths[:-1]], device=device).cumsum(0)
        states, ended, done = self._start.repeat(len(order), 1), [], 0
        for rows in range(len(order), 0, -1):
            for position in range(done, lengths[rows - 1]):
                states = self._step(states, tokens[places[:rows] + position])
            done = lengths[rows - 1]
            ended.append(states[-1].clone())
            states = states[:-1]
        attempts = self._attempts(self.read(torch.stack(ended[::-1])), lengths) if order else ()
        by_index = dict(zip(order, attempts, strict=True))
        return [by_index[index] for index in range(len(order))]

    @cached_property
    def _stepped(self) -> TorchRecurrence:
        return self._recurrence(self._start, self._step, self.read)

    @cached_property
    def _start(self) -> Tensor:
        for owner in (self, *type(self).__mro__):
            for module in vars(owner).values():
                if isinstance(module, nn.Module):
                    module.eval()
        if not isinstance(start := self.start(), Tensor) or start.dim() != 1:
            raise nsr.NsrError(f"the `start` of {self._label} must return a tensor of shape [size]")
        start, tokens = start.detach(), torch.zeros(8, dtype=torch.int64, device=start.device)
        with torch.inference_mode():
            one, other = (self.read(self._step(start.repeat(8, 1), tokens)) for _ in range(2))
        if not torch.allclose(one, other, equal_nan=True):
            raise nsr.NsrError(
                f"{self._label} gave two results for one input; call eval() on its modules"
            )
        return start

    def _step(self, states: Tensor, tokens: Tensor) -> Tensor:
        after = self.step(states, tokens)
        if not isinstance(after, Tensor) or after.shape != states.shape:
            raise nsr.NsrError(
                f"the `step` of {self._label} must return one tensor of the shape that it was "
                f"given, {list(states.shape)}; join an LSTM's two parts with torch.cat"
            )
        return after
