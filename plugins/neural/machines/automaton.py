"""A finite-state task's grammar as a table, which gives the truth after every token."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsr.plugins.neural.machines.grammar import Grammar

Array = NDArray[Any]
NO_VALUE = -1
_MOST_TRANSITIONS = 200_000


class _Item(NamedTuple):
    """A rule that began in the state ``origin`` and has been read up to ``position``."""

    rule: int
    position: int
    operands: tuple[int, ...]
    origin: int


class Automaton:
    """State 0 is the start, and the last state is that of input outside the language.

    Attributes:
        tokens: What the columns stand for.
        table: The next state, ``[states, tokens]``.
        values: The number in the grammar of each state's value, if an input can end there.
        allowed: Whether each token can follow in each state.
    """

    def __init__(self, tokens: list[str], table: list[list[int]], values: list[int]) -> None:
        self.tokens = tokens
        self.table = np.array([*table, [-1] * len(tokens)]) % (len(table) + 1)
        self.values = np.array([*values, NO_VALUE])
        self.allowed = self.table != len(table)

    def walk(self, weights: Array, length: int, rng: np.random.Generator) -> Array:
        """Draw inputs ``[length, rows]``, each with its row of ``weights`` for the tokens."""
        states, drawn = np.zeros(len(weights), int), np.zeros((length, len(weights)), int)
        for tokens in drawn:
            sums = (weights * self.allowed[states]).cumsum(1)
            tokens[:] = (sums > rng.random((len(sums), 1)) * sums[:, -1:]).argmax(1)
            states = self.table[states, tokens]
        return drawn

    def tour(self, rows: int, length: int, rng: np.random.Generator, visits: Array) -> Array:
        """Draw inputs ``[length, rows]`` that repeat as few words as they can.

        ``visits`` counts each word of some length, which is read as a number, and is updated.
        """
        states, words = np.zeros((2, rows), int)
        drawn, columns = np.zeros((length, rows), int), np.arange(len(self.tokens))
        for tokens in drawn:
            longer = (words[:, None] * len(columns) + columns) % len(visits)
            costs = visits[longer] + rng.random(longer.shape)
            tokens[:] = np.where(self.allowed[states], costs, np.inf).argmin(1)
            states, words = self.table[states, tokens], longer[np.arange(rows), tokens]
            visits[words] += 1
        return drawn


def follow(table: Array, states: Array, inputs: Array) -> Array:
    """Give the state after each token of inputs ``[length, rows]``."""
    met = np.empty_like(inputs)
    for position, tokens in enumerate(inputs):
        met[position] = states = table[states, tokens]
    return met


def classes(table: Array, outputs: Array) -> Array:
    """Number the states so that those share a number which no input tells apart (Moore)."""
    numbers, count = outputs, 0
    while True:
        rows = np.ascontiguousarray(np.column_stack((numbers, numbers[table])))
        names: dict[bytes, int] = {}
        numbers = np.array([names.setdefault(row.tobytes(), len(names)) for row in rows])
        if len(names) == count:
            return numbers
        count = len(names)


def automaton_of(grammar: Grammar) -> Automaton | None:
    """Make each set of Earley's parser a state. Give None if the language nests."""
    if any(grammar.encloses):
        return None
    tokens = sorted(grammar.tokens)
    waiting = [_predicted(grammar, frozenset(), 0)]
    numbers: dict[tuple[frozenset[_Item], int], int] = {}
    table: list[list[int]] = []
    values = [NO_VALUE]
    for items in waiting:
        table.append([-1] * len(tokens))
        for column, token in enumerate(tokens):
            if token in items:
                key = _completed(grammar, items[token], waiting)
                table[-1][column] = numbers.setdefault(key, len(waiting))
                if numbers[key] == len(waiting):
                    waiting.append(_predicted(grammar, key[0], len(waiting)))
                    values.append(key[1])
        if len(waiting) * max(len(tokens), 20) > _MOST_TRANSITIONS:
            return None
    return Automaton(tokens, table, values)


def _predicted(grammar: Grammar, items: frozenset[_Item], state: int) -> dict[str, list[_Item]]:
    """Add the rules that can begin here, and sort all by the symbol that they wait for."""
    waiting: dict[str, list[_Item]] = {} if state else {grammar.start: []}
    todo = [*items] if state else [_Item(n, 0, (), 0) for n in grammar.by_head[grammar.start]]
    for item in todo:
        if (symbol := grammar.rules[item.rule].body[item.position]) not in waiting:
            todo += [_Item(rule, 0, (), state) for rule in grammar.by_head.get(symbol, ())]
        waiting.setdefault(symbol, []).append(item)
    return waiting


def _completed(
    grammar: Grammar, reading: list[_Item], waiting: list[dict[str, list[_Item]]]
) -> tuple[frozenset[_Item], int]:
    """Read a token. Give the unfinished rules, and the value if the input can end here."""
    todo = [item._replace(position=item.position + 1) for item in reading]
    seen, unfinished, whole = set(todo), set(), NO_VALUE
    for item in todo:
        rule = grammar.rules[item.rule]
        if item.position < len(rule.body):
            unfinished.add(item)
            continue
        value = grammar.apply(item.rule, item.operands)
        if rule.head == grammar.start and item.origin == 0:
            whole = value
        for number, position, operands, origin in waiting[item.origin].get(rule.head, ()):
            if (outer := _Item(number, position + 1, (*operands, value), origin)) not in seen:
                seen.add(outer)
                todo.append(outer)
    return frozenset(unfinished), whole
