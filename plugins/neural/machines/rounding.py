"""The strategy ``round-states``, which makes a finite machine of a recurrent network.

The states to round to are clusters of those that the network has on short inputs. Of several
sets, it takes the one whose machine is simplest and agrees best with the network itself. No true
answer has a part in that choice.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from random import Random
from typing import Any

import numpy as np
from pydantic import Field
from scipy.cluster.vq import kmeans2

import nsr
from nsr.plugins.neural.machines.automaton import (
    NO_VALUE,
    Array,
    Automaton,
    automaton_of,
    classes,
    follow,
)
from nsr.plugins.neural.machines.drawing import draw
from nsr.plugins.neural.machines.grammar import Grammar, Sampler
from nsr.plugins.neural.machines.machine import KEEP, Recurrence, State, run
from nsr.plugins.neural.machines.proof import prove

_USUAL_LENGTH, _INPUTS, _POINTS, _PROBES = 40, 1024, 6000, 8
_SIZES = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)
_AGREEING = 4
"""The search ends once so many sets tie for the best, and never depart from the network."""
_STATES_AT_ONCE = 8192


class RoundedMachine:
    """A ``Machine`` that steps the network once from each state, and then looks the result up.

    Attributes:
        table: The nearest state after each state and token. State 0 is the network's own start.
        numbers: The number of each state's answer, among the network's ``answers``.
    """

    is_finite = True
    start: State = 0

    def __init__(self, network: Recurrence, tokens: Sequence[str], centres: Array) -> None:
        self._columns = {token: column for column, token in enumerate(tokens)}
        self.actions = dict.fromkeys(tokens, (KEEP, math.inf))
        states = np.concatenate((network.start[None], centres)).astype(network.start.dtype)
        self.table = np.zeros((len(states), len(tokens)), int)
        centres = states[1:].astype(float)
        for token, column in self._columns.items():
            (after,) = network.run(states, np.full((1, len(states)), network.tokens[token]))
            distances = (centres**2).sum(1) - 2 * after.astype(float) @ centres.T
            self.table[:, column] = 1 + distances.argmin(1)
        self.numbers, self._margins = network.read(states)

    def step(self, state: int, token: str, popped: None) -> tuple[State, float]:
        """Look up the next state."""
        return self.table.item(state, self._columns[token]), math.inf

    def answer(self, state: int) -> tuple[int, float]:
        """Look up the answer."""
        return self.numbers.item(state), self._margins.item(state)


class RoundStates(nsr.Strategy):
    """Rounds a recurrent network's state to the nearest of a finite set, after each token."""

    needs = (nsr.Grammatical, nsr.Tokenizable)

    class Options(nsr.Options):
        states: int | None = Field(
            default=None, ge=1, le=4096, description="Most states. Unset, it tries 8 to 1,024"
        )
        length: int | None = Field(
            default=None,
            ge=1,
            le=1000,
            description="Of the inputs that the states are taken from. Unset: as trained, up to 40",
        )
        seed: int = Field(default=0, description="Of those inputs, and of the clustering")

    def __init__(self, inner: nsr.Solver, options: Any = None) -> None:
        super().__init__(inner, options)
        task: Any = self.task
        # nsr's guard stands between a strategy and its solver.
        network: Recurrence | None = getattr(getattr(inner, "inner", inner), "recurrence", None)
        if network is None:
            raise nsr.NsrError(
                "round-states must directly wrap a recurrent network that reads problems as they "
                f"are written, and {inner.name} is not one on {task.name}"
            )
        if not inner.deterministic:
            raise nsr.NsrError(f"round-states cannot sample, so {inner.name} must not either")
        self._network, self._grammar = network, Grammar(task.grammar())
        trained = self.trained_range.get("length", (1, _USUAL_LENGTH))[1]
        self._length = self.options.length or int(min(trained, _USUAL_LENGTH))
        self.machine = self._choose(automaton_of(self._grammar))

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        """Refuse only unknown tokens: a finite machine takes any length."""
        if unknown := set(self._tokens(problem)).difference(self.machine.actions):
            names = nsr.shorten(" ".join(sorted(unknown)))
            return nsr.Refusal(nsr.VOCABULARY_REFUSAL, f"the network has no token for {names}")
        return None

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        """Run the rounded network on each problem's tokens."""
        return [self._attempt(each.problem) for each in requests]

    def prove(self, strategies: Sequence[nsr.Strategy], on_progress: Any) -> nsr.Proof | None:
        """Check the very machine that ``solve`` runs, on every expression of the grammar."""
        if strategies:
            return None
        answers = self._network.answers
        proof = prove(self.machine, answers, self.task, self._grammar)
        texts = ["?" if each is None else str(self.task.dump_answer(each)) for each in answers]
        chosen = f"the network's own answers up to length {self._length}, with no labels"
        return replace(
            proof,
            details={**proof.details, "states_chosen_by": chosen},
            marks=("rounded",),
            draw=partial(draw, self.machine, self._grammar, texts),
        )

    def _tokens(self, problem: Any) -> Sequence[str]:
        task: Any = self.task
        tokens: Sequence[str] = task.written_tokens(problem)
        return tokens

    def _attempt(self, problem: Any) -> nsr.Attempt:
        number, margin = run(self.machine, tokens := self._tokens(problem))
        answer, failure, marks = self._network.answers[number], None, {"rounded"}
        if answer is None:
            failure = nsr.Failure("unparsed", "not-an-answer", "the network wrote no answer")
        if len(tokens) > self.trained_range.get("length", (0, math.inf))[1]:
            marks.add("beyond-training")
        usage = nsr.Usage(calls=1, input_tokens=len(tokens), output_tokens=1)
        return nsr.Attempt(answer, failure, None, margin, usage, self.inner.name, frozenset(marks))

    def _choose(self, automaton: Automaton | None) -> RoundedMachine:
        """Take the least sum of distinct states and of inputs whose answers rounding changes."""
        network, tokens = self._network, sorted(self._grammar.tokens)
        rng = np.random.default_rng(nsr.derive_seed(self.options.seed, "round-states"))
        inputs, ends = self._short_inputs(automaton, rng)
        numbers = np.array([network.tokens[each] for each in tokens])[inputs]
        own, points = np.zeros_like(inputs), []
        size, share = max(1, _STATES_AT_ONCE // len(inputs)), min(1, _POINTS / inputs.size)
        for rows in (slice(start, start + size) for start in range(0, _INPUTS, size)):
            part = numbers[:, rows]
            states = network.run(np.tile(network.start, (part.shape[1], 1)), part)
            own[:, rows] = network.read(np.concatenate(states))[0].reshape(part.shape)
            # The first positions have few distinct states, each of which every input needs.
            shares = np.maximum(share, 1 / np.arange(1, len(part) + 1) ** 2)[:, None]
            points.append(states[rng.random(part.shape) < shares])
        distinct = np.unique(np.concatenate(points), axis=0)
        if not np.isfinite(distinct).all():
            raise nsr.NsrError(
                f"the states of {self.inner.name} are not finite, so none is nearest"
            )
        costs: list[tuple[int, int]] = []
        most = self.options.states
        alike = (
            each for each in self._by_behaviour(distinct, rng) if len(each) <= (most or _SIZES[-1])
        )
        for centres in chain(alike, _by_distance(distinct.astype(float), most, rng)):
            machine = RoundedMachine(network, tokens, centres)
            answers = machine.numbers[follow(machine.table, np.zeros(_INPUTS, int), inputs)]
            changed = int(((answers != own) & ends).any(0).sum())
            costs.append((changed + _distinct_states(machine, automaton), changed))
            if costs.index(least := min(costs)) == len(costs) - 1:
                best = machine
            if not least[1] and costs.count(least) >= _AGREEING:
                break
        return best

    def _by_behaviour(self, points: Array, rng: np.random.Generator) -> Iterator[Array]:
        """Give a few centres to each group of states that answer alike, now and after one token."""
        network, tokens = self._network, sorted(self._grammar.tokens)
        inputs = (np.full((1, len(points)), network.tokens[each]) for each in tokens[:_PROBES])
        following = (network.run(points, each)[0] for each in inputs)
        answers = np.column_stack([network.read(each)[0] for each in chain([points], following)])
        numbers = np.unique(answers, axis=0, return_inverse=True)[1].ravel()
        groups = [points[numbers == each] for each in range(numbers.max() + 1)]
        for size in (1, 2, 4, 8):
            firsts = (rng.choice(own, min(size, len(own)), replace=False) for own in groups)
            yield np.concatenate(list(map(_means, groups, firsts)))

    def _short_inputs(
        self, automaton: Automaton | None, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Draw inputs ``[length, rows]``, and say after which tokens they are whole problems."""
        if automaton:
            inputs = automaton.walk(np.ones((_INPUTS, len(automaton.tokens))), self._length, rng)
            places = follow(automaton.table, np.zeros(_INPUTS, int), inputs)
            return inputs, automaton.values[places] != NO_VALUE
        inputs = np.zeros((self._length, _INPUTS), int)
        ends, tokens = inputs.astype(bool), sorted(self._grammar.tokens)
        sampler, source = Sampler(self._grammar, *[self._length] * 2), Random(rng.random())
        for row in range(_INPUTS):
            drawn = [tokens.index(each) for each in sampler.draw(source).tokens]
            inputs[: len(drawn), row], ends[len(drawn) - 1, row] = drawn, True
        return inputs, ends


def _by_distance(points: Array, most: int | None, rng: np.random.Generator) -> Iterator[Array]:
    """Give sets of centres, the smallest first. More are not always better."""
    squares, chosen = (points**2).sum(1), [int(rng.integers(len(points)))]
    distances = np.full(len(points), np.inf)
    for size in sorted({min(each, len(points)) for each in ([most] if most else _SIZES)}):
        while len(chosen) < size:  # The farthest point is next, so that rare states get a centre.
            last = chosen[-1]
            distances = np.minimum(distances, squares + squares[last] - 2 * points @ points[last])
            distances[last] = -np.inf
            chosen.append(int(distances.argmax()))
        for first in (points[chosen], rng.choice(points, size, replace=False)):
            yield _means(points, first)


def _means(points: Array, first: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):  # An empty cluster does no harm.
        return kmeans2(points.astype(float), first.astype(float), iter=4, minit="matrix")[0]


def _distinct_states(machine: RoundedMachine, automaton: Automaton | None) -> int:
    """Count the states that well-formed input can reach and tell apart."""
    if automaton is None:
        return len(set(classes(machine.table, machine.numbers)))
    # Only where an input may end and what may follow is kept of the automaton, not its values.
    can_end = automaton.values != NO_VALUE
    forms = classes(automaton.table, can_end.astype(int))
    examples = np.unique(forms, return_index=True)[1]
    syntax, size = forms[automaton.table[examples]], len(machine.table)
    table = (size * syntax[:, None] + machine.table).reshape(-1, syntax.shape[1])
    reached = np.zeros(1, int)
    while len(more := np.union1d(reached, table[reached])) > len(reached):
        reached = more
    outputs = np.where(can_end[examples][reached // size], machine.numbers[reached % size], -1)
    return len(set(classes(np.searchsorted(reached, table[reached]), outputs)))
