"""Questions about what formulas mean: by truth table for few variables, by SAT for many."""

import itertools
from collections.abc import Mapping, Sequence

from nsr.plugins.boolean.logic.evaluation import all_rows, columns, evaluate, support, truth_table
from nsr.plugins.boolean.logic.formula import XOR, Formula, name_order
from nsr.plugins.boolean.logic.sat import Clauses, Deadline

_TABLE_VARIABLES = 16
# Evaluation may hold a table for each node.
_TABLE_BITS = 2**31
# On a formula of so many nodes, such as a PLA's, a few more variables are still faster by table.
_MANY_NODES, _BLOCK_VARIABLES = 10_000, 22


def counterexample(first: Formula, second: Formula, deadline: Deadline) -> dict[str, bool] | None:
    """Give an assignment under which they differ, outside the don't-cares of the first."""
    free = first.dont_care or Formula.constant(False)
    names = sorted({*first.variables, *second.variables}, key=name_order)
    nodes = max(len(first.tree), len(second.tree), len(free.tree))
    if len(names) <= (_TABLE_VARIABLES if nodes < _MANY_NODES else _BLOCK_VARIABLES):
        return _first_difference((first, second, free), names, deadline)
    with Clauses(deadline) as clauses:
        differ = clauses.gate(XOR, (clauses.formula(first), clauses.formula(second)))
        found = clauses.example([differ, -clauses.formula(free)])
    return None if found is None else {name: found.get(name, False) for name in names}


def _first_difference(
    formulas: Sequence[Formula], names: Sequence[str], deadline: Deadline
) -> dict[str, bool] | None:
    """Go through the truth table in blocks of rows that fit in memory."""
    width = min(len(names), _TABLE_VARIABLES)
    if not _fits_table(width, max(len(each.tree) for each in formulas)):
        # Evaluation holds a table for each operand that waits for its operator.
        held = max(max(itertools.accumulate(1 - n for n in x.tree.arities)) for x in formulas)
        width = min(width, (_TABLE_BITS // held).bit_length() - 1)
    ones = all_rows(width)
    for block in range(1 << len(names) - width):
        if block:
            deadline.check("the comparison of truth tables")
        fixed = (ones * (block >> i & 1) for i in range(len(names) - width))
        values = dict(zip(names, (*columns(width), *fixed), strict=True))
        first, second, free = (evaluate(each.tree.labels, values, ones) for each in formulas)
        if rows := (first ^ second) & ~free:
            row = block << width | (rows & -rows).bit_length() - 1
            return {name: bool(row >> i & 1) for i, name in enumerate(names)}
    return None


def variables_that_matter(formula: Formula, most: int, deadline: Deadline) -> list[str] | None:
    """Give at most ``most`` variables that between them fix a formula's value, if any do."""
    names = formula.variables
    if len(names) <= most:
        return list(names)
    if _fits_table(len(names), len(formula.tree)):
        found = [names[i] for i in support(truth_table(formula, names), len(names))]
        return found if len(found) <= most else None
    found = []
    with Clauses(deadline) as clauses:
        root = clauses.formula(formula)
        while pair := _undecided(clauses, root, found):
            if len(found) == most:
                return None
            found.append(_deciding_variable(formula, *pair))
    return sorted(found, key=name_order)


def _fits_table(variables: int, nodes: int) -> bool:
    return variables <= _TABLE_VARIABLES and nodes << variables <= _TABLE_BITS


def _undecided(
    clauses: Clauses, root: int, names: list[str]
) -> tuple[dict[str, bool], dict[str, bool]] | None:
    """Find a satisfying and a falsifying assignment that agree on ``names``."""
    for fixed in itertools.product(*((n, -n) for n in map(clauses.leaf, names))):
        true = clauses.example([*fixed, root])
        if true and (false := clauses.example([*fixed, -root])):
            return true, false
    return None


def _deciding_variable(
    formula: Formula, true: Mapping[str, bool], false: Mapping[str, bool]
) -> str:
    """Bisect the way from one assignment to the other, down to a step that flips the value."""
    suspects = [name for name in true if true[name] != false[name]]
    while len(suspects) > 1:
        half = suspects[: len(suspects) // 2]
        halfway = {**true, **{name: false[name] for name in half}}
        if evaluate(formula.tree.labels, halfway):
            true, suspects = halfway, suspects[len(half) :]
        else:
            suspects = half
    return suspects[0]
