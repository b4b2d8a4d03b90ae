"""The search on a formula with few enough variables for a truth table."""

import itertools
from collections.abc import Sequence
from functools import cache, partial

from nsr.plugins.boolean.logic.formula import AND, FALSE, TRUE
from nsr.plugins.boolean.logic.minimize.circuit import (
    COST,
    Circuit,
    Gate,
    Recursion,
    settle,
    table_of,
    unwind,
)
from nsr.plugins.boolean.logic.minimize.covers import factored_covers
from nsr.plugins.boolean.logic.minimize.intervals import Interval
from nsr.plugins.boolean.logic.minimize.plans import build
from nsr.plugins.boolean.logic.minimize.rewrites import factor, factor_all, propagate
from nsr.plugins.boolean.logic.minimize.synthesis import Synthesis, lower_bound

Names = tuple[str, ...]

# Among more operands than this, pairs are not tried.
_PAIRED = 12

_MOST_CUBES = 300

# The shortest formula is refined if it has at most so many literals.
_REFINED_LITERALS = 1_200

# A formula that is over the lower bound by more than this is worth a wider search.
_GAP = 4

# That refines others too, within this factor of the shortest, up to about so many literals in all.
_SLACK, _LITERALS_IN_ALL = 1.25, 200


class Refinement:
    """Replaces each operand, and each pair of operands, by any shorter one that synthesis finds."""

    def __init__(self, circuit: Circuit, synthesis: Synthesis) -> None:
        self._circuit, self._synthesis = circuit, synthesis
        self._refined: dict[tuple[Gate, Interval], Gate] = {}

    def refine(self, gate: Gate, function: Interval, names: Names) -> Gate:
        """Make one pass over a formula that fits the function and has no variables but its own."""
        return unwind(self._operands(gate, function, names)) if gate.cost > 1 else gate

    def _piece(self, gate: Gate, function: Interval, names: Names) -> Recursion[Gate]:
        if not function.on or not function.off:
            return self._circuit.leaf(TRUE if function.on else FALSE)
        if gate.cost == 1:
            return gate
        function, names = _over_own_variables(gate, function, names)
        if (gate, function) not in self._refined:
            result, proved = self._replacement(gate, function, names)
            if not proved and result.cost > 1:
                result = yield self._operands(result, function, names)
            self._refined[gate, function] = result
        return self._refined[gate, function]

    def _replacement(self, gate: Gate, function: Interval, names: Names) -> tuple[Gate, bool]:
        """Give the shorter of a formula and a new one, and whether nothing can be shorter."""
        if gate.cost <= lower_bound(function):
            return gate, True
        if not (plan := self._synthesis.plan(function, gate.cost)):
            return gate, False
        if plan.cost < gate.cost:
            gate = build(self._circuit, plan, names)
        return gate, gate.cost <= plan.bound

    def _operands(self, gate: Gate, function: Interval, names: Names) -> Recursion[Gate]:
        operator, parts = gate.label, gate.operands()
        tables = [table_of(part, names) for part in parts]
        for i in reversed(range(len(parts))):
            left = _left_over(function, operator, tables, (i,))
            if (new := (yield self._piece(parts[i], left, names))) is not parts[i]:
                parts[i], tables[i] = new, table_of(new, names)
        pairs = itertools.combinations(range(len(parts)), 2) if 2 < len(parts) <= _PAIRED else ()
        for i, j in pairs:
            if (parts[i].variables or set()) & (parts[j].variables or set()):
                both = self._circuit.join(operator, (parts[i], parts[j]))
                left = _left_over(function, operator, tables, (i, j))
                new, _ = self._replacement(both, *_over_own_variables(both, left, names))
                if new is not both:
                    parts[i], parts[j] = new, self._circuit.join(operator, ())
                    tables[i], tables[j] = table_of(parts[i], names), table_of(parts[j], names)
        result: Gate = yield factor(self._circuit, operator, parts)
        return result


def _left_over(
    function: Interval, operator: str, tables: Sequence[int], places: Sequence[int]
) -> Interval:
    """Say what some operands must do, given the tables of the others."""
    on, off, width = function
    for place, table in enumerate(tables):
        if place not in places:
            on, off = (on, off & table) if operator == AND else (on ^ on & table, off)
    return Interval(on, off, width)


def _over_own_variables(gate: Gate, function: Interval, names: Names) -> tuple[Interval, Names]:
    kept = [i for i, name in enumerate(names) if name in (gate.variables or ())]
    return function.projected(kept), tuple(names[i] for i in kept)


class Portfolio:
    """Refines the given formula, a decomposed one and factored ones: none is always the best."""

    def __init__(self, circuit: Circuit, synthesis: Synthesis) -> None:
        self._circuit, self._synthesis = circuit, synthesis
        self._covers = cache(partial(factored_covers, circuit))
        self._refine = cache(Refinement(circuit, synthesis).refine)
        self._built: dict[tuple[Interval, Names], Gate] = {}

    def shorten(self, gate: Gate, function: Interval, names: Names) -> Gate:
        """Give the shortest formula found for a function that ``gate`` fits.

        Of equally short ones, that which comes from ``gate`` wins: its writer will recognize it.
        """
        variables = function.support()
        unused = [name for i, name in enumerate(names) if i not in variables]
        function, names = function.projected(variables), tuple(names[i] for i in variables)
        tidy = propagate(self._circuit, gate, unused)
        given = factor_all(self._circuit, tidy)
        starts, bound = self._starts(given, function, names)
        least = starts[0].cost
        most = min(2 * least, _LITERALS_IN_ALL) if bound < given.cost else 0
        chosen = [each for each in (tidy, given) if each.cost <= most][:1]
        if bound < least <= _REFINED_LITERALS:
            count = max(1, _LITERALS_IN_ALL // least) if least - bound > _GAP else 1
            chosen += [each for each in starts[:count] if each.cost <= _SLACK * least]
        step = partial(self._refine, function=function, names=names)
        return min(gate, given, *(settle(each, step) for each in chosen), starts[0], key=COST)

    def _starts(self, given: Gate, function: Interval, names: Names) -> tuple[list[Gate], int]:
        """Give formulas for a function, the shortest first, and a lower bound on any."""
        starts, bound = [given], 0
        if plan := self._synthesis.plan(function, given.cost):
            if (function, names) not in self._built:
                self._built[function, names] = build(self._circuit, plan, names)
            starts.append(self._built[function, names])
            bound = plan.bound
        if min(map(COST, starts)) > bound:
            cost = starts[-1].cost
            starts += self._covers(function, names, min(2 * cost, _MOST_CUBES), cost - bound > _GAP)
        return sorted(dict.fromkeys(starts), key=COST), bound
