"""Proving a machine right on every expression of a grammar, or finding a shortest error.

Suppose that each rule's own tokens pop just what they push. Then a subexpression never sees the
stack beneath it, and all that matters of it is the state before it, the state after it and its
true value. A finite machine has finitely many such triples. They are collected by the grammar's
rules, as in Earley's parser, until nothing is added, which covers every depth and length.

For any other machine the whole stack is kept with the state. That search need not end, but it
still finds errors. Both take the shortest expressions first, as in Dijkstra's algorithm.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, count
from typing import Any, NamedTuple

import nsr
from nsr.plugins.neural.machines.grammar import Grammar, check_values
from nsr.plugins.neural.machines.machine import POP, PUSH, Machine, State, advance

Tokens = tuple[str, ...]
Stack = tuple[State, ...]

MAX_CASES = 2_000_000
MAX_UNBOUNDED_CASES = 200_000
"""The limit of a search that cannot end by itself, and so only looks for a counterexample."""

# Far above float64's rounding, so that another processor makes the same choices.
_SAFE_MARGIN = 1e-9
_COVERS = "every expression of its language, at any depth and length"


class Outcome(NamedTuple):
    """A whole expression, which stands for all that end in the same way.

    Attributes:
        tokens: The expression.
        value: The number of its true value in the grammar.
        answer: The number of the machine's answer.
    """

    tokens: Tokens
    value: int
    answer: int


class _Case(NamedTuple):
    """A rule that has been read up to ``position``, with the values of its operands so far."""

    entry: "_Entry"
    rule: int
    position: int
    operands: tuple[int, ...]
    state: State
    stack: Stack


class _Entry:
    """A nonterminal, begun in one state, first reached after ``offset`` tokens."""

    def __init__(self, offset: int) -> None:
        self.offset = offset
        self.results: dict[tuple[State, Stack, int], Tokens] = {}
        self.waiting: list[tuple[_Case, Tokens]] = []


class Search:
    """One pass over all that a machine does on a language.

    Attributes:
        is_balanced: Whether each rule's own tokens pop just what they push, or it never pops.
        is_complete: Whether ``outcomes`` has come to its end with nothing left out.
        cases: How many partly read rules have been checked.
        steps: The state that followed each state, token and popped state that occurred.
        answers: The answer in each state in which a whole expression ended.
        margin: The least margin of those steps and answers.
        length: Every expression with fewer tokens than this has been covered.
    """

    def __init__(self, machine: Machine, grammar: Grammar) -> None:
        self._machine, self._grammar = machine, grammar
        # Unless it both pushes and pops, nothing on its stack has any effect.
        self._has_stack = {machine.actions[each][0] for each in grammar.tokens} >= {PUSH, POP}
        balances = (self._balances(rule.body) for rule in grammar.rules)
        self.is_balanced = not self._has_stack or all(balances)
        self.is_complete = False
        self.cases = 0
        self.steps: dict[tuple[State, str, State | None], State] = {}
        self.answers: dict[State, int] = {}
        self.margin = math.inf
        self.length = 0
        self._entries: dict[tuple[str, State, Stack], _Entry] = {}
        self._shortest: dict[_Case, int] = {}
        self._queue: list[tuple[int, int, _Case, Tokens]] = []
        self._order = count()

    def outcomes(self, limit: int, longest: float = math.inf) -> Iterator[Outcome]:
        """Yield each way in which an expression can end, shortest first.

        Args:
            limit: Give up when there are more cases than this.
            longest: Leave out expressions with more tokens than this.
        """
        grammar = self._grammar
        whole = self._enter(grammar.start, self._machine.start, (), 0)
        while self._queue:
            self.length, _, case, tokens = heapq.heappop(self._queue)
            if self.length > longest or len(self._shortest) > limit:
                return
            if len(tokens) > self._shortest[case]:
                continue
            self.cases += 1
            body = grammar.rules[case.rule].body
            if case.position == len(body):
                value = grammar.apply(case.rule, case.operands)
                self._finish(case.entry, (case.state, case.stack, value), tokens)
                if case.entry is whole:
                    self.answers[case.state], margin = self._machine.answer(case.state)
                    self.margin = min(self.margin, margin)
                    yield Outcome(tokens, value, self.answers[case.state])
            elif (symbol := body[case.position]) in grammar.tokens:
                self._read(case, tokens, symbol)
            else:
                beneath = () if self.is_balanced else case.stack
                entry = self._enter(symbol, case.state, beneath, self.length)
                entry.waiting.append((case, tokens))
                for result, inner in entry.results.items():
                    self._resume(case, result, tokens + inner)
        self.is_complete = True

    def _balances(self, body: Tokens) -> bool:
        actions = (self._machine.actions[each][0] for each in body if each in self._grammar.tokens)
        heights = [0, *accumulate((action == PUSH) - (action == POP) for action in actions)]
        return min(heights) == heights[-1] == 0

    def _enter(self, head: str, state: State, stack: Stack, offset: int) -> _Entry:
        if (entry := self._entries.get((head, state, stack))) is None:
            entry = self._entries[head, state, stack] = _Entry(offset)
            for rule in self._grammar.by_head[head]:
                self._add(_Case(entry, rule, 0, (), state, stack), ())
        return entry

    def _read(self, case: _Case, tokens: Tokens, token: str) -> None:
        entry, rule, position, operands, before, beneath = case
        stack = list(beneath)
        state, margin = advance(self._machine, before, stack, token)
        self.steps[before, token, beneath[-1] if len(stack) < len(beneath) else None] = state
        self.margin = min(self.margin, margin)
        kept = tuple(stack) if self._has_stack else ()
        self._add(_Case(entry, rule, position + 1, operands, state, kept), (*tokens, token))

    def _finish(self, entry: _Entry, result: tuple[State, Stack, int], tokens: Tokens) -> None:
        if result not in entry.results:
            entry.results[result] = tokens
            for case, before in entry.waiting:
                self._resume(case, result, before + tokens)

    def _resume(self, case: _Case, result: tuple[State, Stack, int], tokens: Tokens) -> None:
        entry, rule, position, operands, _, beneath = case
        state, stack, value = result
        stack = beneath if self.is_balanced else stack
        self._add(_Case(entry, rule, position + 1, (*operands, value), state, stack), tokens)

    def _add(self, case: _Case, tokens: Tokens) -> None:
        if len(tokens) < self._shortest.get(case, math.inf):
            self._shortest[case] = len(tokens)
            length = case.entry.offset + len(tokens)
            heapq.heappush(self._queue, (length, next(self._order), case, tokens))


def prove(machine: Machine, answers: Sequence[Any], task: Any, grammar: Grammar) -> nsr.Proof:
    """Check a machine on every expression of a grammar, until one is answered wrongly.

    Args:
        machine: What ``solve`` runs.
        answers: The answer that each of the machine's numbers stands for.
        task: A ``Grammatical`` task.
        grammar: Its grammar.

    Returns:
        The proof. A counterexample is a shortest one.
    """
    if unknown := grammar.tokens.difference(machine.actions):
        why = f"the network has no token for {nsr.shorten(' '.join(sorted(unknown)))}"
        return nsr.Proof(scope="all", covers=_COVERS, checked=0, unit="cases", undecided=why)
    check_values(task)
    search = Search(machine, grammar)
    can_end = machine.is_finite and search.is_balanced
    wrong = None
    for outcome in search.outcomes(MAX_CASES if can_end else MAX_UNBOUNDED_CASES):
        if answers[outcome.answer] != grammar.values[outcome.value]:
            wrong = outcome.tokens
            break
    return nsr.Proof(
        scope="all",
        covers=_COVERS,
        checked=search.cases,
        unit="cases",
        counterexamples=[] if wrong is None else [task.read_tokens(wrong)],
        undecided=None if wrong else _obstacle(search, machine.is_finite),
        smallest_margin=search.margin if math.isfinite(search.margin) else None,
        details={
            "states": len({machine.start, *search.steps.values()}),
            "transitions": len(search.steps),
        },
    )


def _obstacle(search: Search, is_finite: bool) -> str | None:
    if search.is_complete:
        is_safe = search.margin > _SAFE_MARGIN
        return None if is_safe else "one of its choices is so close that rounding could change it"
    if not is_finite:
        why = "its states are not rounded to a finite set"
    elif not search.is_balanced:
        why = "its pushes and pops do not pair up within each rule of the grammar"
    else:
        why = f"there are more than {MAX_CASES:,} cases"
    return f"cannot decide, because {why}; it is right on all with under {search.length} tokens"
