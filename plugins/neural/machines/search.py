"""Stepping a recurrent network beside a task's automaton, in search of a wrong answer.

Every prefix of an input is checked on the way, and inputs that share a beginning share its steps.
"""

import math
from collections.abc import Generator, Iterator
from itertools import count, islice, product
from typing import Any, NamedTuple

import numpy as np

import nsr
from nsr.plugins.neural.machines.automaton import NO_VALUE, Array, Automaton, follow
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import Recurrence

LONGEST = 50_000
# The shares of the budget. Long runs get what the others leave.
_SHORT, _PATTERNS, _STEERED = 0.05, 0.3, 0.1
_MOST_WORDS = 2**26
_STAGES = (128, 1024, 8192, LONGEST)
"""The lengths at which the less promising patterns are dropped."""
_STATES_AT_ONCE, _BEAM, _BINS, _RUN = 4096, 32, 1021, 4000


class _Rows(NamedTuple):
    """Inputs that have been read so far.

    Attributes:
        states: The network's state for each.
        places: The automaton's.
        margins: The margin of the last answer.
        parents: The number of each among the rows ``before``, which it continues.
        tokens: What it adds to that, ``[length, rows]``.
    """

    states: Array
    places: Array
    margins: Array
    parents: Array
    tokens: Array
    before: "_Trail | None"

    def take(self, chosen: Array) -> "_Rows":
        states, places, margins, parents = (each[chosen] for each in self[:4])
        return _Rows(states, places, margins, parents, self.tokens[:, chosen], self.before)


class _Trail:
    """What it takes to spell out earlier rows, without their states."""

    def __init__(self, rows: _Rows) -> None:
        self.parents, self.tokens, self.before = rows.parents, rows.tokens, rows.before


Stepping = Generator[nsr.Searched, None, _Rows]


class SteppedSearch:
    """Short inputs, repeated patterns, steered inputs and long runs, in that order."""

    def __init__(
        self, network: Recurrence, grammar: Grammar, automaton: Automaton, seed: int, longest: int
    ) -> None:
        self._network, self._values, self._automaton = network, grammar.values, automaton
        self._numbers = np.array([network.tokens[each] for each in automaton.tokens])
        self._rng = np.random.default_rng(nsr.derive_seed(seed, "stepped-search"))
        self._longest = min(longest, LONGEST)
        self._steps, self._method, self._extent = 0, "", ""
        self._scales = np.ones(len(network.start))
        zero = np.zeros(1, int)
        self._root = _Rows(
            network.start[None], zero, np.full(1, np.inf), zero, zero[None][:0], None
        )

    def run(self, budget: int) -> Iterator[nsr.Searched]:
        """Give suspects as they turn up, for ``budget`` steps at most."""
        yield from self._short(int(_SHORT * budget))
        yield from self._patterns(int(_PATTERNS * budget))
        yield from self._steered(self._steps + int(_STEERED * budget))
        yield from self._long_runs(budget)

    def _short(self, end: int) -> Iterator[nsr.Searched]:
        self._method, rows = "short_inputs", self._root
        for length in range(1, min(self._longest, 64) + 1):
            parents, tokens = self._automaton.allowed[rows.places].nonzero()
            if not 0 < len(parents) <= end - self._steps:
                return
            self._extent = f"all up to length {length}"
            rows = yield from self._extend(rows, parents, tokens[None])
            rows = rows.take(_distinct(rows))
            # Each number of the state is later measured against its spread on these inputs.
            spread = _bounded(rows.states).std(0)
            self._scales = np.where(spread > 1e-6, spread, 0.1)

    def _patterns(self, budget: int) -> Iterator[nsr.Searched]:
        """Repeat words, keeping those whose margin is falling or whose state has not settled."""
        self._method, share = "repeated_patterns", budget // len(_STAGES)
        most = share // (2 * _STAGES[0])
        if not (patterns := list(islice(self._words(), most))):
            return
        rows, length = self._root, 0
        parents = np.zeros(len(patterns), int)
        kept, end = np.arange(len(patterns)), self._steps + budget
        for stage, goal in enumerate(min(each, self._longest) for each in _STAGES):
            room = (end - self._steps) // (len(_STAGES) - stage)
            size = max(1, int(0.9 * room) // max(1, goal - length))
            kept, parents = kept[:size], parents[:size]
            # Where the budget does not reach the goal, the best pattern goes as far as it can.
            goal = min(goal, length + room // max(1, len(kept)))
            if goal <= length or not len(kept):
                return
            inputs = np.stack([_repeat(*patterns[n], length, goal) for n in kept], 1)
            self._extent = f"{len(patterns):,}, some up to length {goal:,}"
            half, last = len(inputs) // 2, len(inputs) - min(len(inputs) // 4, 120)
            rows = yield from self._run(rows, parents, inputs[:half])
            earlier, everyone = rows.margins, np.arange(len(kept))
            rows = yield from self._run(rows, everyone, inputs[half:last])
            # 120 is a multiple of most short periods.
            settled, middle = rows.states, rows.margins
            rows = yield from self._run(rows, everyone, inputs[last:])
            yield from self._endings(rows, min(room // 10, end - self._steps))
            margins = np.minimum(middle, rows.margins)
            with np.errstate(all="ignore"):
                falling = np.nan_to_num((earlier - margins) / margins, posinf=0)
                moving = np.nan_to_num(abs(rows.states - settled) / self._scales).max(1)
            order = _interleaved(np.argsort(-falling), np.argsort(kept), np.argsort(-moving))
            parents = order[
                (moving[order] > 0) & self._automaton.allowed[rows.places[order]].any(1)
            ]
            kept, length = kept[parents], goal

    def _words(self) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
        """List a way to each state with a word that can repeat there, the shortest first."""
        table, dead = self._automaton.table.tolist(), len(self._automaton.table) - 1
        ways: dict[int, tuple[int, ...]] = {0: ()}
        for state in (queue := [0]):
            for token, after in enumerate(table[state]):
                if after != dead and after not in ways:
                    ways[after] = (*ways[state], token)
                    queue.append(after)
        tries = (
            (state, way, word)
            for total in range(1, 25)
            for state, way in ways.items()
            if len(way) < total
            for word in product(range(len(table[0])), repeat=total - len(way))
        )
        for state, way, word in islice(tries, 200_000):
            is_repeat = any(word == word[n:] + word[:n] for n in range(1, len(word)))
            if not is_repeat and way[-1:] != word[-1:]:
                after = state
                for token in word * 3:
                    after = table[after][token]
                if after != dead:
                    yield way, word

    def _endings(self, rows: _Rows, budget: int) -> Iterator[nsr.Searched]:
        """Try short endings, since a state that has drifted may show it only after other tokens."""
        for _ in range(4):
            parents, tokens = self._automaton.allowed[rows.places].nonzero()
            chosen = self._rng.permutation(len(parents))[: max(0, budget // 4)]
            if len(chosen):
                rows = yield from self._extend(rows, parents[chosen], tokens[None, chosen])

    def _steered(self, end: int) -> Iterator[nsr.Searched]:
        """Keep a beam of the inputs with the lowest margins, and of those with the rarest states.

        A state is rare if one of its numbers has seldom had such a value.
        """
        self._method, longest = "steered_inputs", 0
        units = np.arange(len(self._scales))
        visits = np.zeros((len(units), _BINS))
        for attempt in count():
            rows = self._root
            for length in range(1, min(self._longest, 64 << attempt % 6) + 1):
                parents, tokens = self._automaton.allowed[rows.places].nonzero()
                # The best rows get every token, and the others some at random.
                chosen = np.arange(len(parents))
                self._rng.shuffle(chosen[4 * _BEAM :])
                chosen = chosen[: max(0, min(8 * _BEAM, end - self._steps))]
                if not len(chosen):
                    break
                longest = max(longest, length)
                self._extent = f"towards new states and low margins, up to length {longest:,}"
                rows = yield from self._extend(rows, parents[chosen], tokens[None, chosen])
                rows = rows.take(_distinct(rows))
                bins = (2 * _bounded(rows.states) / self._scales).round().astype(int) % _BINS
                np.add.at(visits, (units, bins), 1)
                rarity = (visits[units, bins] ** -2).sum(1)
                order = _interleaved(np.argsort(-rarity), np.argsort(rows.margins, kind="stable"))
                rows = rows.take(order[: 2 * _BEAM])
            if self._steps >= end or not longest:
                return

    def _long_runs(self, end: int) -> Iterator[nsr.Searched]:
        """Draw inputs with as many different words as can be, and some with rare tokens.

        Only this finds a fault that one word sets off with no sign in the state before.
        """
        self._method, length = "long_runs", min(_RUN, self._longest, end - self._steps)
        if length <= 0:
            return
        total, size = (end - self._steps) // length, max(2, len(self._numbers))
        words = size ** math.ceil(math.log(total * length, size))
        visits = np.zeros(min(words, _MOST_WORDS), np.uint8)
        for done in range(0, total, 256):
            rows = min(256, total - done)
            skews = self._rng.choice([1, 3, 8], (rows // 6, 1))
            weights = self._rng.uniform(0.1, 1, (len(skews), len(self._numbers))) ** skews
            self._extent = f"{done + rows:,} of length {length:,}"
            varied = self._automaton.tour(rows - len(skews), length, self._rng, visits)
            inputs = np.hstack((varied, self._automaton.walk(weights, length, self._rng)))
            yield from self._run(self._root, np.zeros(rows, int), inputs)

    def _run(self, rows: _Rows, parents: Array, inputs: Array) -> Stepping:
        """Read long inputs in parts. The margins are then the least on the way."""
        least, size = np.full(len(parents), np.inf), max(1, _STATES_AT_ONCE // len(parents))
        if not len(inputs):
            return rows.take(parents)
        for start in range(0, len(inputs), size):
            rows = yield from self._extend(rows, parents, inputs[start : start + size])
            parents, least = np.arange(len(parents)), np.minimum(least, rows.margins)
        return rows._replace(margins=least)

    def _extend(self, rows: _Rows, parents: Array, inputs: Array) -> Stepping:
        """Continue the rows ``parents`` with ``inputs``, ``[length, rows]``, checking each step."""
        places = follow(self._automaton.table, rows.places[parents], inputs)
        states = self._network.run(rows.states[parents], self._numbers[inputs])
        values = self._automaton.values[places]
        ends = values != NO_VALUE
        margins, is_wrong = np.full(inputs.shape, np.inf), np.zeros(inputs.shape, bool)
        if ends.any():
            answers, margins[ends] = self._network.read(states[ends])
            is_wrong[ends] = self._as_values(answers) != values[ends]
        least = np.where(ends.any(0), margins.min(0), rows.margins[parents])
        longer = _Rows(states[-1], places[-1], least, parents, inputs, _Trail(rows))
        suspects = []
        if len(wrong := np.argwhere(is_wrong)):
            # The first error may be so narrow that solve rounds the other way; the surest is not.
            for position, row in wrong[sorted({0, int(margins[is_wrong].argmax())})]:
                suspects.append(self._spell(longer, row, position + 1))
        self._steps += inputs.size
        yield nsr.Searched(self._method, self._extent, inputs.size, suspects)
        self._steps += sum(map(len, suspects))
        return longer

    def _as_values(self, answers: Array) -> Array:
        known: list[Any] = self._values
        numbers = [known.index(a) if a in known else NO_VALUE for a in self._network.answers]
        return np.array(numbers)[answers]

    def _spell(self, rows: _Rows, row: int, length: int) -> list[str]:
        parts, trail, row = [rows.tokens[:length, row]], rows.before, rows.parents[row]
        while trail is not None:
            parts.append(trail.tokens[:, row])
            row, trail = trail.parents[row], trail.before
        return [self._automaton.tokens[each] for each in np.concatenate(parts[::-1])]


def _repeat(way: tuple[int, ...], word: tuple[int, ...], start: int, end: int) -> Array:
    return np.concatenate((np.array(way, int), np.tile(word, end // len(word) + 1)))[start:end]


def _bounded(states: Array) -> Array:
    return np.asarray(np.nan_to_num(states.astype(float)).clip(-1e12, 1e12))


def _distinct(rows: _Rows) -> Array:
    """Give one row of those that are in the same state, and so have the same future."""
    keys = zip(rows.places.tolist(), map(np.ndarray.tobytes, rows.states), strict=True)
    return np.array(list({key: number for number, key in enumerate(keys)}.values()))


def _interleaved(*orders: Array) -> Array:
    return np.array(list(dict.fromkeys(np.column_stack(orders).ravel().tolist())))
