"""Choosing a method by the number of variables.

Each search repeats a round until one gains nothing. A round depends only on the text of its
formula, and the last one is discarded. That is why simplifying twice changes nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from nsr.plugins.boolean.logic.evaluation import evaluate, truth_table
from nsr.plugins.boolean.logic.expansion import expand, size
from nsr.plugins.boolean.logic.formula import Formula, name_order
from nsr.plugins.boolean.logic.minimize.circuit import (
    FEW_VARIABLES,
    Circuit,
    Gate,
    settle,
    table_of,
)
from nsr.plugins.boolean.logic.minimize.intervals import Interval
from nsr.plugins.boolean.logic.minimize.plans import build
from nsr.plugins.boolean.logic.minimize.portfolio import Portfolio
from nsr.plugins.boolean.logic.minimize.rewrites import factor_all, propagate, prune
from nsr.plugins.boolean.logic.minimize.synthesis import UNLIMITED, Synthesis
from nsr.plugins.boolean.logic.minimize.table import VARIABLES, cheapest, minimal
from nsr.plugins.boolean.logic.semantics import Deadline, variables_that_matter

_TABLE_VARIABLES = 16

# Wide tables are slow. Up to so many variables, a subformula gets one if it has so many literals
# for each.
_WORTH_A_TABLE = ((12, 0), (_TABLE_VARIABLES, 2), (FEW_VARIABLES, 10))

# Evaluation may hold a table for each level.
_TABLE_BITS = 2**31

# Pruning is quadratic, so a longer formula is pruned in pieces of at most this many literals.
_PRUNED_LITERALS = 500

# An input with so many times the literals of a synthesized formula is not worth writing out.
_HOPELESS, _HOPELESS_IF_PROVED = 20, 2


class Shortest(NamedTuple):
    """A simplified formula.

    Attributes:
        formula: The formula, over ``~ & |``.
        proved: Whether no formula that fits is smaller.
    """

    formula: Formula
    proved: bool


_CONSTANTS = [Shortest(Formula.constant(value), True) for value in (False, True)]


def shortest(formula: Formula, deadline: Deadline) -> Shortest:
    """Simplify a formula.

    Args:
        formula: The problem. Where its ``dont_care`` is true, the result may differ from it.
        deadline: When to give up. It never changes a result.

    Returns:
        A formula that is no larger. Without don't-cares, it is its own simplification.

    Raises:
        LimitError: The time ran out, or there are too many xors to write out.
    """
    names, free = formula.variables, formula.dont_care
    if not names:
        return _CONSTANTS[evaluate(formula.tree.labels)]
    if len(names) <= VARIABLES and not free:
        return _looked_up(formula, names)
    if not _fits_table(formula):
        if not free and (few := variables_that_matter(formula, VARIABLES, deadline)) is not None:
            return _looked_up(formula, few)
        gate = _Rounds(deadline, free).run(expand(formula))
        formula = replace(_formula(gate), dont_care=free)
        if not _fits_table(formula):
            return Shortest(_formula(gate), proved=gate.cost == 0)
    names = formula.variables
    function = Interval.of(
        truth_table(formula, names), truth_table(free, names) if free else 0, len(names)
    )
    return _by_table(function, names, deadline, formula)


def shortest_for_table(
    table: int, names: Sequence[str], deadline: Deadline, dont_care: int = 0
) -> Formula:
    """Write a short formula for a truth table.

    Args:
        table: Bit ``r`` is the value in row ``r``, where ``names[i]`` has bit ``i`` of ``r``.
        names: The variables.
        deadline: When to give up.
        dont_care: The rows in which either value will do.

    Returns:
        A formula over ``~ & |``.
    """
    return _by_table(Interval.of(table, dont_care, len(names)), tuple(names), deadline).formula


def _looked_up(formula: Formula, names: Sequence[str]) -> Shortest:
    return Shortest(_formula(minimal(Circuit(), truth_table(formula, names), names)), True)


def _fits_table(formula: Formula) -> bool:
    width = len(formula.variables)
    trees = (each.tree for each in (formula, formula.dont_care) if each)
    return width <= _TABLE_VARIABLES and all(
        len(tree) << width <= _TABLE_BITS or tree.height << width <= _TABLE_BITS for tree in trees
    )


def _by_table(
    function: Interval, names: tuple[str, ...], deadline: Deadline, given: Formula | None = None
) -> Shortest:
    circuit, synthesis, variables = Circuit(deadline), Synthesis(deadline), function.support()
    core, used = function.projected(variables), [names[i] for i in variables]
    if len(used) <= VARIABLES:
        return Shortest(_formula(minimal(circuit, cheapest(core)[1], used)), True)
    literals = size(given).literals if given else UNLIMITED
    plan = synthesis.plan(core, literals)
    if plan and literals > (_HOPELESS_IF_PROVED if plan.proved else _HOPELESS) * plan.cost:
        gate = build(circuit, plan, used)
    else:
        assert given
        gate = circuit.read(expand(given))
    if not plan or gate.cost > plan.bound:
        shorten = Portfolio(circuit, synthesis).shorten
        gate = settle(gate, lambda each: shorten(each, function, names))
    proved = plan and gate.cost <= plan.bound and len(gate.variables or ()) <= VARIABLES
    return Shortest(_formula(gate), bool(proved))


def _formula(gate: Gate) -> Formula:
    return Formula.from_postfix(gate.postfix())


class _Rounds:
    """The search on a formula with too many variables for a truth table."""

    def __init__(self, deadline: Deadline, dont_care: Formula | None) -> None:
        self._circuit, self._deadline = Circuit(deadline), deadline
        self._portfolio = Portfolio(self._circuit, Synthesis(deadline))
        self._rebuild = cache(self._rebuild_once)
        self._prune = cache(partial(prune, self._circuit, deadline=deadline, dont_care=dont_care))

    def run(self, plain: Formula) -> Gate:
        return settle(self._circuit.read(plain), self._round)

    def _round(self, root: Gate) -> Gate:
        root = self._replace(propagate(self._circuit, root), _is_worth_a_table, self._rebuild)
        return self._replace(root, lambda gate: gate.cost <= _PRUNED_LITERALS, self._prune)

    def _rebuild_once(self, gate: Gate) -> Gate:
        own = gate.variables or frozenset()
        if gate.cost == len(own):
            return gate
        names = tuple(sorted(own, key=name_order))
        function = Interval.of(table_of(gate, names), 0, len(names))
        return self._portfolio.shorten(gate, function, names)

    def _replace(
        self, root: Gate, fits: Callable[[Gate], bool], change: Callable[[Gate], Gate]
    ) -> Gate:
        """Change the largest subformulas that fit, and factor what lies above them."""

        def changed(gate: Gate) -> Gate | None:
            self._deadline.check("the search for a shorter formula")
            return change(gate) if fits(gate) else None

        return factor_all(self._circuit, root, changed)


def _is_worth_a_table(gate: Gate) -> bool:
    if gate.variables is None:
        return False
    width = len(gate.variables)
    if sum(len(operand.variables or ()) for operand in gate.operands()) == width > VARIABLES:
        return False  # Operands that share no variable are as well searched one by one.
    return any(width <= most and gate.cost >= each * width for most, each in _WORTH_A_TABLE)
