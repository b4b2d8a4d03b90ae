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
from scipy.spatial.distance import cdist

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
_MOST_MOVES, _STARTS, _ROUNDS, _TRIALS = 64, 3, 400, 32
_CLEAR = 0.48
"""The most that the right centre's distance should be, as a share of it and the nearest other's."""
_STATES_AT_ONCE = 8192
_last_choice: dict[tuple[Any, ...], Array] = {}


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
        for column, after in enumerate(_following(network, states, tokens)):
            distances = (centres**2).sum(1) - 2 * after.astype(float) @ centres.T
            self.table[:, column] = 1 + distances.argmin(1)
        self.numbers, self._margins = network.read(states)

    def step(self, state: int, token: str, popped: None) -> tuple[State, float]:
        """Look up the next state."""
        return self.table.item(state, self._columns[token]), math.inf

    def answer(self, state: int) -> tuple[int, float]:
        """Look up the answer."""
        return self.numbers.item(state), self._margins.item(state)


class _Counter(nsr.Solver):
    """The smallest ``Recurrence``, for ``nsr plugin check``. It adds up its tokens modulo 3."""

    name, deterministic = "counter", True

    def __init__(self, task: Any) -> None:
        super().__init__(task)
        self.tokens = {each: n for n, each in enumerate(sorted(Grammar(task.grammar()).tokens))}
        self.answers = [task.reference(task.sample(1, number)) for number in range(3)]
        self.start, self.recurrence = np.zeros(1), self

    def run(self, states: Array, inputs: Array) -> Array:
        return np.asarray((states + inputs.cumsum(0)[..., None]) % 3)

    def read(self, states: Array) -> tuple[Array, Array]:
        return states[:, 0].astype(int), np.ones(len(states))

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        task: Any = self.task
        sums = (sum(map(self.tokens.__getitem__, task.written_tokens(r.problem))) for r in requests)
        return [nsr.Attempt(self.answers[each % 3]) for each in sums]


class RoundStates(nsr.Strategy):
    """Rounds a recurrent network's state to the nearest of a finite set, after each token."""

    needs = (nsr.Grammatical, nsr.Tokenizable)
    check_solver = _Counter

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
        solver = getattr(inner, "inner", inner)
        network: Recurrence | None = getattr(solver, "recurrence", None)
        if network is None:
            raise nsr.NsrError(
                "round-states must directly wrap a recurrent network that reads problems as they "
                f"are written, and {inner.name} is not one on {task.name}"
            )
        if not inner.deterministic:
            raise nsr.NsrError(f"round-states cannot sample, so {inner.name} must not either")
        self._network, self._grammar = network, Grammar(task.grammar())
        self._alphabet = sorted(self._grammar.tokens)
        trained = self.trained_range.get("length", (1, _USUAL_LENGTH))[1]
        self._length = self.options.length or int(min(trained, _USUAL_LENGTH))
        self.machine = RoundedMachine(network, self._alphabet, self._centres(solver))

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

    def _centres(self, solver: Any) -> Array:
        """Choose the states, unless the last pipeline did: a sweep builds one for each cell."""
        network, automaton = self._network, automaton_of(self._grammar)
        rng = np.random.default_rng(nsr.derive_seed(self.options.seed, "round-states"))
        inputs, ends = self._short_inputs(automaton, rng)
        numbers = np.array([network.tokens[each] for each in self._alphabet])[inputs]
        # A network can change under one name, and these states would show it.
        probe = network.run(np.tile(network.start, (_PROBES, 1)), numbers[:, :_PROBES])
        seen = (each.tobytes() for each in (numbers, ends, probe, *network.read(probe[-1])))
        key = type(solver), self.task.name, repr((solver.options, self.options)), *seen
        if (centres := _last_choice.get(key)) is None:
            centres = self._choose(automaton, inputs, ends, *self._observe(numbers, rng), rng)
            _last_choice.clear()
            _last_choice[key] = centres
        return centres

    def _choose(
        self,
        automaton: Automaton | None,
        inputs: Array,
        ends: Array,
        own: Array,
        points: Array,
        rng: np.random.Generator,
    ) -> Array:
        """Take the least sum of distinct states and of inputs whose answers rounding changes."""
        network, tokens = self._network, self._alphabet
        costs: list[tuple[int, int]] = []
        most = self.options.states
        alike = (c for c in self._by_behaviour(points, rng) if len(c) <= (most or _SIZES[-1]))
        for centres in chain(alike, _by_distance(points.astype(float), most, rng)):
            machine = RoundedMachine(network, tokens, centres)
            answers = machine.numbers[follow(machine.table, np.zeros(_INPUTS, int), inputs)]
            changed = int(((answers != own) & ends).any(0).sum())
            costs.append((changed + _distinct_states(machine, automaton), changed))
            if costs.index(least := min(costs)) == len(costs) - 1:
                best = centres
            if not least[1] and costs.count(least) >= _AGREEING:
                break
        return best

    def _observe(self, inputs: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Give the network's answer after each token, and a sample of its states.

        The inputs alone fix the sample, so that no processor's rounding has a say in it.
        """
        network, beginnings = self._network, np.zeros(_INPUTS, int)
        # Every input needs one of the few states at the first positions, so more of those are kept.
        shares = np.maximum(_POINTS / inputs.size, 16 / np.arange(1, len(inputs) + 1) ** 2)
        is_kept, is_first = rng.random(inputs.shape) < shares[:, None], np.zeros(inputs.shape, bool)
        for position, tokens in enumerate(inputs):
            keys = beginnings * (inputs.max() + 1) + tokens
            _, firsts, beginnings = np.unique(keys, return_index=True, return_inverse=True)
            is_first[position, firsts] = True
        answers, points, size = np.zeros_like(inputs), [], max(1, _STATES_AT_ONCE // len(inputs))
        for rows in (slice(start, start + size) for start in range(0, _INPUTS, size)):
            part = inputs[:, rows]
            states = network.run(np.tile(network.start, (part.shape[1], 1)), part)
            if not np.isfinite(states).all():
                name = self.inner.name
                raise nsr.NsrError(f"the states of {name} are not finite, so none is nearest")
            answers[:, rows] = network.read(np.concatenate(states))[0].reshape(part.shape)
            points.append(states[(is_kept & is_first)[:, rows]])
        return answers, np.concatenate(points)

    def _by_behaviour(self, points: Array, rng: np.random.Generator) -> Iterator[Array]:
        """Give a few centres to each group of states that answer alike, now and after one token."""
        kinds, numbers = np.unique(self._behaviour(points), axis=0, return_inverse=True)
        groups = [points[numbers.ravel() == each] for each in range(len(kinds))]
        for size in (1, 2, 4, 8):
            firsts = (rng.choice(own, min(size, len(own)), replace=False) for own in groups)
            yield np.concatenate(list(map(_means, groups, firsts)))
        if len(groups) > 1 and len(groups) * len(self._alphabet) <= _MOST_MOVES:
            yield from (self._by_moves(groups, kinds, rng) for _ in range(_STARTS))

    def _by_moves(self, groups: list[Array], kinds: Array, rng: np.random.Generator) -> Array:
        """Shift one centre for each group, until each step ends nearest to its own group's.

        Where groups are intertwined, a step from the mean of one is rounded into another.
        """
        centres = np.stack([rng.choice(own) for own in groups])
        aims = (self._behaviour(self._moves(centres[None])[0])[:, None] == kinds).all(2)
        aims = aims[is_known := aims.any(1)]
        for group in np.arange(_ROUNDS) % len(groups):
            # As in differential evolution, a trial adds a share of two states' difference.
            first, second = rng.choice(groups[group], (2, _TRIALS))
            trials = centres[group] + rng.random((_TRIALS, 1)) * (first - second)
            trials = trials[(self._behaviour(trials) == kinds[group]).all(1)]
            sets = np.tile(centres, (1 + len(trials), 1, 1))
            sets[1:, group] = trials
            distances = np.stack(list(map(cdist, self._moves(sets)[:, is_known], sets)))
            right, wrong = distances[:, aims], np.where(aims, np.inf, distances).min(2)
            strains = np.maximum(right / np.maximum(right + wrong, 1e-30) - _CLEAR, 0).sum(1)
            centres = sets[strains.argmin()]
            if not strains.min():
                break
        return centres

    def _moves(self, sets: Array) -> Array:
        """Give, for each set of centres, the states after each token from it and from the start."""
        starts = np.tile(self._network.start, (len(sets), 1, 1))
        states = np.concatenate(np.concatenate((starts, sets), 1))
        after = np.stack(list(_following(self._network, states, self._alphabet)), 1)
        return after.reshape(len(sets), -1, after.shape[-1])

    def _behaviour(self, states: Array) -> Array:
        following = _following(self._network, states, self._alphabet[:_PROBES])
        return np.column_stack([self._network.read(each)[0] for each in chain([states], following)])

    def _short_inputs(
        self, automaton: Automaton | None, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Draw inputs ``[length, rows]``, and say after which tokens they are whole problems."""
        if automaton:
            inputs = automaton.walk(np.ones((_INPUTS, len(automaton.tokens))), self._length, rng)
            places = follow(automaton.table, np.zeros(_INPUTS, int), inputs)
            return inputs, automaton.values[places] != NO_VALUE
        inputs = np.zeros((self._length, _INPUTS), int)
        ends, tokens = inputs.astype(bool), self._alphabet
        sampler, source = Sampler(self._grammar, *[self._length] * 2), Random(rng.random())
        for row in range(_INPUTS):
            drawn = [tokens.index(each) for each in sampler.draw(source).tokens]
            inputs[: len(drawn), row], ends[len(drawn) - 1, row] = drawn, True
        return inputs, ends


def _following(network: Recurrence, states: Array, tokens: Sequence[str]) -> Iterator[Array]:
    """Give, for each token, the states one step on."""
    for token in tokens:
        yield network.run(states, np.full((1, len(states)), network.tokens[token]))[0]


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
        means, _ = kmeans2(points.astype(float), first.astype(float), iter=4, minit="matrix")
    return np.asarray(means)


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
