"""A task's grammar: its rules arranged for the proof, and expressions drawn from it."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

import nsr


class Grammar:
    """Rules by number, with values numbered too, since a task's own can be slow to compare.

    Attributes:
        rules: The task's rules.
        start: The nonterminal of whole problems.
        by_head: The numbers of each nonterminal's rules.
        tokens: The symbols that are no rule's head.
        encloses: For each rule, whether it has a nonterminal between a first and a last token.
        values: Every value that ``apply`` has given so far, by its number.
    """

    def __init__(self, rules: Sequence[nsr.Rule]) -> None:
        if not rules or not all(rule.body for rule in rules):
            raise nsr.NsrError("the task's grammar needs rules, each with one symbol or more")
        self.rules = rules
        self.start = rules[0].head
        self.by_head: dict[str, list[int]] = {}
        for number, rule in enumerate(rules):
            self.by_head.setdefault(rule.head, []).append(number)
        self.tokens = frozenset(each for rule in rules for each in rule.body) - set(self.by_head)
        self.values: list[Any] = []
        self._numbers: dict[tuple[type, Any], int] = {}
        self.apply = cache(self._apply)
        self.encloses = [self._encloses(rule.body) for rule in rules]
        bodies = [rule.body for rule in rules if self._encloses(rule.body)]
        self._nesting = {body[-1]: -1 for body in bodies} | {body[0]: 1 for body in bodies}

    def depth(self, tokens: Sequence[str]) -> int:
        """Give the deepest nesting of enclosing rules in an expression, or a bound above it."""
        return max(accumulate(self._nesting.get(token, 0) for token in tokens), default=0)

    def _encloses(self, body: tuple[str, ...]) -> bool:
        return {body[0], body[-1]} <= self.tokens and not self.tokens.issuperset(body)

    def _apply(self, rule: int, operands: tuple[int, ...]) -> int:
        value = self.rules[rule].value(*(self.values[each] for each in operands))
        # The type keeps 1 apart from True.
        number = self._numbers.setdefault((type(value), value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number


class Derivation(NamedTuple):
    """An expression, with values as their numbers in the grammar.

    Attributes:
        tokens: The expression.
        value: Its value.
        inner: The value of each enclosing rule, by the position of its last token.
    """

    tokens: list[str]
    value: int
    inner: dict[int, int]


class Sampler:
    """Draws a length, then rules and their operands' lengths, each uniformly from what can fit."""

    def __init__(self, grammar: Grammar, depth: int, length: int) -> None:
        self._grammar, self._depth, self._most = grammar, min(depth, length), length
        self._lengths: list[dict[str, set[int]]] = []
        """By the depth allowed, the numbers of tokens that each symbol can derive."""
        for level in range(self._depth + 1):
            self._add_level(level)
        self._whole = sorted(self._lengths[-1][grammar.start])
        if not self._whole:
            raise nsr.NsrError(f"no problem has depth {depth} or less and {length} tokens or fewer")
        self._rules = cache(self._fitting_rules)
        self._splits = cache(self._fitting_lengths)
        self._rest = cache(self._sequence_lengths)

    def draw(self, rng: Random) -> Derivation:
        """Draw one expression."""
        grammar = self._grammar
        tokens: list[str] = []
        values: list[int] = []
        inner: dict[int, int] = {}
        # Symbols to write, and between them each rule to apply once its operands are written.
        todo: list[tuple[str | int, int, int]] = [
            (grammar.start, self._depth, rng.choice(self._whole))
        ]
        while todo:
            symbol, depth, length = todo.pop()
            if isinstance(symbol, int):
                first = len(values) - sum(s in grammar.by_head for s in grammar.rules[symbol].body)
                values[first:] = [grammar.apply(symbol, tuple(values[first:]))]
                if grammar.encloses[symbol]:
                    inner.setdefault(len(tokens) - 1, values[-1])
            elif symbol in grammar.tokens:
                tokens.append(symbol)
            else:
                rule = rng.choice(self._rules(symbol, depth, length))
                body, depth = grammar.rules[rule].body, depth - grammar.encloses[rule]
                parts = []
                for position, part in enumerate(body):
                    fits = self._splits(body[position:], depth, length)
                    parts.append((part, depth, own := fits[int(rng.random() * len(fits))]))
                    length -= own
                todo += [(rule, 0, 0), *reversed(parts)]
        return Derivation(tokens, values[0], inner)

    def _add_level(self, depth: int) -> None:
        grammar = self._grammar
        lengths: dict[str, set[int]] = {token: {1} for token in grammar.tokens} | {
            h: set() for h in grammar.by_head
        }
        self._lengths.append(lengths)
        known = -1
        while known < (known := sum(map(len, lengths.values()))):
            for rule, encloses in zip(grammar.rules, grammar.encloses, strict=True):
                lengths[rule.head] |= self._sequence_lengths(rule.body, depth - encloses)

    def _sequence_lengths(self, symbols: tuple[str, ...], depth: int) -> set[int]:
        if depth < 0:
            return set()
        totals = {0}
        for symbol in symbols:
            own = self._lengths[depth][symbol]
            totals = {a + b for a in totals for b in own if a + b <= self._most}
        return totals

    def _fitting_rules(self, head: str, depth: int, length: int) -> list[int]:
        rules, encloses = self._grammar.rules, self._grammar.encloses
        numbers = self._grammar.by_head[head]
        return [n for n in numbers if length in self._rest(rules[n].body, depth - encloses[n])]

    def _fitting_lengths(self, symbols: tuple[str, ...], depth: int, length: int) -> list[int]:
        rest = self._rest(symbols[1:], depth)
        return sorted(own for own in self._lengths[depth][symbols[0]] if length - own in rest)


def check_values(task: Any) -> None:
    """A check trusts the grammar for the truth, while ``solve`` is graded by the task itself."""
    grammar, rng = Grammar(task.grammar()), Random(0)
    sampler = Sampler(grammar, 6, 40)
    drawn = (sampler.draw(rng) for _ in range(200))
    for tokens, number, _ in sorted(drawn, key=lambda each: len(each.tokens)):
        value, right = grammar.values[number], task.reference(task.read_tokens(tokens))
        if value != right:
            raise nsr.NsrError(
                f"the grammar of {task.name} gives {nsr.shorten(' '.join(tokens))} the value "
                f"{value!r}, but the task answers {right!r}; make the two agree"
            )
