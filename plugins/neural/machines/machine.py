"""A deterministic machine with a stack. ``solve`` and the proof both run it with this code."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

State = Hashable
PUSH, POP, KEEP = range(3)


class Machine(Protocol):
    """Each choice comes with its lead over the next best. One that only keeps has no stack."""

    is_finite: bool
    """Whether it has finitely many states."""
    start: State
    actions: dict[str, tuple[int, float]]
    """For each token: push, pop or keep."""

    def step(self, state: Any, token: str, popped: Any) -> tuple[State, float]:
        """Give the next state. ``popped`` is None unless the token took a state off the stack."""

    def answer(self, state: Any) -> tuple[int, float]:
        """Give the number of the answer, if the input ends in this state."""


class Recurrence(Protocol):
    """A network with continuous states, which are rows of numbers."""

    tokens: Mapping[str, int]
    start: NDArray[Any]
    answers: list[Any]
    """Those that ``read`` has given so far, by number. None is for a reply that is no answer."""

    def run(self, states: NDArray[Any], inputs: NDArray[Any]) -> NDArray[Any]:
        """Read inputs ``[length, rows]``, and give every state, ``[length, rows, size]``."""

    def read(self, states: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Give the number of each state's answer, and its margin."""


def advance(machine: Machine, state: State, stack: list[State], token: str) -> tuple[State, float]:
    """Read one token, changing ``stack`` in place. Give the next state and the least margin."""
    action, action_margin = machine.actions[token]
    if action == PUSH:
        stack.append(state)
    state, margin = machine.step(state, token, stack.pop() if action == POP and stack else None)
    return state, min(margin, action_margin)


def run(machine: Machine, tokens: Iterable[str]) -> tuple[int, float]:
    """Read a whole problem. Give the number of its answer and the least margin on the way."""
    state, _, least = _read(machine, tokens)
    answer, margin = machine.answer(state)
    return answer, min(least, margin)


def write(machine: Machine, tokens: Iterable[str], blank: str) -> Iterator[tuple[int, float]]:
    """Read a problem and then blanks without end, giving an answer and its margin for each."""
    state, stack, least = _read(machine, tokens)
    while True:
        state, margin = advance(machine, state, stack, blank)
        answer, lead = machine.answer(state)
        yield answer, min(least, margin, lead)


def _read(machine: Machine, tokens: Iterable[str]) -> tuple[State, list[State], float]:
    state, stack, least = machine.start, list[State](), math.inf
    for token in tokens:
        state, margin = advance(machine, state, stack, token)
        least = min(least, margin)
    return state, stack, least
