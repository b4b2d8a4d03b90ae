"""Removing literals that their context decides.

An operand of ``&`` matters only when its siblings are true, and one of ``|`` when they are false.
"""

from collections.abc import Iterable, Sequence

from nsr.plugins.boolean.logic.formula import AND, FALSE, TRUE, Formula, opposite
from nsr.plugins.boolean.logic.minimize.circuit import DUAL, Circuit, Gate, Recursion, unwind
from nsr.plugins.boolean.logic.sat import Clauses, Deadline

# A budget of work rather than of time, so that the result is the same on any machine.
_CONFLICTS = 200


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
