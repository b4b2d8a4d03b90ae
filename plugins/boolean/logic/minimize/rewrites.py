"""Taking a formula's common factors out, and removing literals that their context decides."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from nsr.plugins.boolean.logic.formula import AND, FALSE, TRUE, Formula, opposite
from nsr.plugins.boolean.logic.minimize.circuit import DUAL, Circuit, Gate, Recursion, unwind
from nsr.plugins.boolean.logic.semantics import Clauses, Deadline

# A budget of work rather than of time, so that the result is the same on any machine.
_CONFLICTS = 200


def factor_all(
    circuit: Circuit, root: Gate, change: Callable[[Gate], Gate | None] = lambda gate: None
) -> Gate:
    """Factor from the leaves up. Where ``change`` gives a gate, that replaces the subformula."""
    done: dict[Gate, Gate] = {}

    def visit(gate: Gate) -> Recursion[Gate]:
        if changed := change(gate):
            return changed
        parts = []
        for operand in gate.operands():
            if operand.cost > 1 and operand not in done:
                done[operand] = yield visit(operand)
            parts.append(done.get(operand, operand))
        result: Gate = yield factor(circuit, gate.label, parts)
        return result

    return unwind(visit(root)) if root.label in DUAL else root


def factor(circuit: Circuit, operator: str, operands: Sequence[Gate]) -> Recursion[Gate]:
    """Join operands, writing once what several of them share."""
    inner = DUAL[operator]
    rest = dict.fromkeys(operands)
    factors = {
        term: dict.fromkeys(term.operands() if term.label == inner else [term]) for term in rest
    }
    factored = []
    for terms in _sharing(factors):
        common = dict.fromkeys(f for f in factors[terms[0]] if all(f in factors[t] for t in terms))
        quotients = [circuit.join(inner, (f for f in factors[t] if f not in common)) for t in terms]
        quotient = yield factor(circuit, operator, quotients)
        factored.append(circuit.join(inner, [*common, quotient]))
        for term in terms:
            del rest[term]
    return circuit.join(operator, [*rest, *factored])


def _sharing(factors: dict[Gate, dict[Gate, None]]) -> Iterator[list[Gate]]:
    """Yield disjoint groups of terms with a factor in common, the greatest saving first."""
    holders: dict[Gate, list[Gate]] = defaultdict(list)
    for term, own in factors.items():
        for each in own:
            holders[each].append(term)
    heap = [
        (-each.cost * (len(terms) - 1), place, each, terms)
        for place, (each, terms) in enumerate(holders.items())
        if len(terms) > 1
    ]
    heapq.heapify(heap)
    taken: set[Gate] = set()
    while heap:
        _, place, each, terms = heapq.heappop(heap)
        free = [term for term in terms if term not in taken]
        if len(free) == len(terms):
            taken.update(terms)
            yield terms
        elif len(free) > 1:
            heapq.heappush(heap, (-each.cost * (len(free) - 1), place, each, free))


# Removing literals that their context decides.
#
# An operand of ``&`` matters only when its siblings are true, and one of ``|`` when they are false.


def propagate(circuit: Circuit, root: Gate, unused: Iterable[str] = ()) -> Gate:
    """Use only the siblings that are literals, in linear time. ``unused`` names become false."""
    true, false = circuit.leaf(TRUE), circuit.leaf(FALSE)
    known: dict[str, Gate] = {}
    for name in unused:
        known |= {name: false, opposite(name): true}

    def visit(gate: Gate) -> Recursion[Gate]:
        own, other = (true, false) if gate.label == AND else (false, true)
        operands = gate.operands()
        parts: list[Gate] = []
        assumed: list[str] = []
        for leaf in (operand for operand in operands if operand.label not in DUAL):
            parts.append(known.get(leaf.label, leaf))
            if leaf.label not in known:
                assumed += (leaf.label, opposite(leaf.label))
                known.update(zip(assumed[-2:], (own, other), strict=True))
        if other not in parts:
            for operand in operands:
                if operand.label in DUAL:
                    parts.append((yield visit(operand)))
        for label in assumed:
            del known[label]
        return circuit.join(gate.label, parts)

    return unwind(visit(root)) if root.label in DUAL else known.get(root.label, root)


def prune(
    circuit: Circuit, root: Gate, deadline: Deadline, dont_care: Formula | None = None
) -> Gate:
    """Use all siblings, at two SAT calls a literal (Dillig, Dillig and Aiken, 2010)."""
    numbers: dict[Gate, int] = {}

    def number(gate: Gate) -> Recursion[int]:
        if gate not in numbers:
            operands = []
            for operand in gate.operands():
                operands.append((yield number(operand)))
            numbers[gate] = clauses.gate(gate.label, operands)
        return numbers[gate]

    def visit(gate: Gate, context: Sequence[int]) -> Recursion[Gate]:
        if not (parts := gate.operands()):
            for sign, constant in ((1, FALSE), (-1, TRUE)):
                if clauses.possible([*context, sign * numbers[gate]], _CONFLICTS) is False:
                    return circuit.leaf(constant)
            return gate
        sign = 1 if gate.label == AND else -1
        siblings = [sign * numbers[part] for part in parts]
        # Of two operands that make each other needless, the first to be visited goes: the longer.
        for i in reversed(range(len(parts))):
            parts[i] = yield visit(parts[i], [*context, *siblings[:i], *siblings[i + 1 :]])
            siblings[i] = sign * (yield number(parts[i]))
        return circuit.join(gate.label, parts)

    with Clauses(deadline, "minisat22") as clauses:
        unwind(number(root))
        return unwind(visit(root, [-clauses.formula(dont_care)] if dont_care else []))
