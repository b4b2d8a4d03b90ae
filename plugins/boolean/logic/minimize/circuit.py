"""Formulas in negation normal form, as a graph in which equal subformulas are one object."""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from nsr.plugins.boolean.logic.evaluation import all_rows, columns
from nsr.plugins.boolean.logic.formula import (
    AND,
    FALSE,
    NOT,
    OR,
    TRUE,
    Formula,
    name_order,
    opposite,
    variable_of,
)
from nsr.plugins.boolean.logic.semantics import Deadline

T = TypeVar("T")
Recursion = Generator[Any, Any, T]
"""A recursive function that yields its calls, so that ``unwind`` can run it at any depth."""

FEW_VARIABLES = 20
"""Up to this many, a subformula can have a truth table."""

DUAL = {AND: OR, OR: AND}

COST = attrgetter("cost")
_READING_ORDER = attrgetter("cost", "first", "label")
_name_order = lru_cache(maxsize=1024)(name_order)


class Gate:
    """A constant, a literal, or ``&`` or ``|`` over two or more gates that are not constants."""

    __slots__ = ("_operands", "cost", "first", "label", "variables")

    def __init__(self, label: str, operands: tuple["Gate", ...] = ()) -> None:
        self.label = label
        self._operands = operands
        self.cost: int
        """The number of literals."""
        self.variables: frozenset[str] | None
        """None if there are more than ``FEW_VARIABLES``."""
        self.first: tuple[str, str]
        """The sort key of its first variable."""
        if operands:
            self.cost = sum(operand.cost for operand in operands)
            self.variables = _few_variables(operands)
            self.first = min(operand.first for operand in operands)
        else:
            self.cost = int(label not in (TRUE, FALSE))
            self.variables = frozenset([variable_of(label)] * self.cost)
            self.first = _name_order(variable_of(label))

    def operands(self) -> list["Gate"]:
        """List the operands, looking through those with the same operator.

        Flattening on reading, not on building, keeps a long chain linear.
        """
        found, pending = [], list(self._operands)
        while pending:
            gate = pending.pop()
            if gate.label == self.label:
                pending += gate._operands
            else:
                found.append(gate)
        return found[::-1]

    def postfix(self) -> list[str]:
        """Write the formula with each run grouped to the left, as the parser would group it."""
        backwards: list[str] = []
        pending: list[Gate | str] = [self]
        while pending:
            if isinstance(part := pending.pop(), str):
                backwards.append(part)
            elif operands := part.operands():
                pending.append(operands[0])
                for operand in operands[1:]:
                    pending += (operand, part.label)
            else:
                backwards.append(part.label)
        return backwards[::-1]


class Circuit:
    """Makes gates, and never two equal ones. Every search makes gates, so here it is timed."""

    def __init__(self, deadline: Deadline | None = None) -> None:
        self._deadline = deadline
        self._gates: dict[tuple[str, tuple[Gate, ...]], Gate] = {}

    def leaf(self, label: str) -> Gate:
        return self._gate(label, ())

    def join(self, operator: str, operands: Iterable[Gate]) -> Gate:
        """Apply an operator, dropping constants and repeats, with short operands first."""
        return self._folded(operator, sorted(dict.fromkeys(operands), key=_READING_ORDER))

    def read(self, formula: Formula) -> Gate:
        """Push the negations of a formula over ``~ & |`` down to its leaves, and drop constants."""
        labels: list[str] = []
        negated = [False]
        for label in reversed(formula.tree.labels):
            flip = negated.pop()
            if label == NOT:
                negated.append(not flip)
            elif label in DUAL:
                negated += (flip, flip)
                labels.append(DUAL[label] if flip else label)
            else:
                labels.append(opposite(label) if flip else label)
        stack: list[Gate] = []
        for label in reversed(labels):
            if label in DUAL:
                stack[-2:] = [self._folded(label, stack[-2:])]
            else:
                stack.append(self.leaf(label))
        return stack[0]

    def _folded(self, operator: str, operands: Sequence[Gate]) -> Gate:
        neutral, decisive = (TRUE, FALSE) if operator == AND else (FALSE, TRUE)
        kept = tuple([operand for operand in operands if operand.cost])
        if len(kept) < len(operands) and any(operand.label == decisive for operand in operands):
            return self.leaf(decisive)
        if len(kept) < 2:
            return kept[0] if kept else self.leaf(neutral)
        return self._gate(operator, kept)

    def _gate(self, label: str, operands: tuple[Gate, ...]) -> Gate:
        if (gate := self._gates.get((label, operands))) is None:
            if self._deadline:
                self._deadline.check("the search for a shorter formula")
            gate = self._gates[label, operands] = Gate(label, operands)
        return gate


def unwind(call: Recursion[T]) -> T:
    calls, value = [call], None
    while True:
        try:
            calls.append(calls[-1].send(value))
            value = None
        except StopIteration as returned:
            calls.pop()
            if not calls:
                return returned.value  # type: ignore[no-any-return]
            value = returned.value


def table_of(root: Gate, names: Sequence[str]) -> int:
    """Tabulate a formula over these variables, which include its own."""
    ones = all_rows(len(names))
    places = dict(zip(names, columns(len(names)), strict=True))

    def leaf(label: str) -> int:
        if label in (TRUE, FALSE):
            return ones if label == TRUE else 0
        return ones ^ places[label[1:]] if label[0] == NOT else places[label]

    def visit(gate: Gate) -> Recursion[int]:
        table = -1 if gate.label == AND else 0
        # With the longest operand first, few tables are held however deep the formula is.
        for operand in sorted(gate.operands(), key=COST, reverse=True):
            part = (yield visit(operand)) if operand.label in DUAL else leaf(operand.label)
            table = table & part if gate.label == AND else table | part
        return table

    return unwind(visit(root)) if root.label in DUAL else leaf(root.label)


def settle(gate: Gate, step: Callable[[Gate], Gate]) -> Gate:
    """Repeat a step for as long as it removes literals."""
    while (shorter := step(gate)).cost < gate.cost:
        gate = shorter
    return gate


def _few_variables(operands: Sequence[Gate]) -> frozenset[str] | None:
    names: frozenset[str] = frozenset()
    for operand in operands:
        if operand.variables is None:
            return None
        if not operand.variables <= names:
            names = names | operand.variables if names else operand.variables
            if len(names) > FEW_VARIABLES:
                return None
    return names
