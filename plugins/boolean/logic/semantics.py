"""Questions about what formulas mean: by truth table for few variables, by SAT for many."""

import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from nsr import LimitError
from nsr.plugins.boolean.logic.evaluation import all_rows, columns, evaluate, support, truth_table
from nsr.plugins.boolean.logic.formula import (
    AND,
    FALSE,
    IFF,
    IMPLIES,
    NOT,
    OR,
    TRUE,
    XOR,
    Formula,
    name_order,
    variable_of,
)

# The solver cannot watch a clock, so it works in slices of this many conflicts. A conflict takes
# longer on a large formula, so beyond so many gates the slices shrink.
_SLICE, _GATES = 5_000, 2_000

_TABLE_VARIABLES = 16
# Evaluation may hold a table for each node.
_TABLE_BITS = 2**31
# On a formula of so many nodes, such as a PLA's, a few more variables are still faster by table.
_MANY_NODES, _BLOCK_VARIABLES = 10_000, 22


class Deadline:
    """The time that is left for one problem."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def check(self, work: str) -> None:
        if time.monotonic() > self._end:
            message = f"{work} did not finish within {self._seconds:g} s (boolean.time_limit)"
            raise LimitError("time-limit", message)


class Clauses:
    """Gives each subformula a signed number that is true exactly when it is (Tseitin's encoding).

    Equal gates share a number, so the solver need not prove that two copies agree.
    """

    def __init__(self, deadline: Deadline, engine: str = "cadical195") -> None:
        self._deadline = deadline
        from pysat.solvers import Solver  # Here, because most formulas need only a truth table.

        self._solver = Solver(name=engine)
        self._fresh = itertools.count(1).__next__
        self._variables: dict[str, int] = defaultdict(self._fresh)
        self._conjunctions: dict[frozenset[int], int] = {}
        self._true = self._fresh()
        self._solver.add_clause([self._true])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._solver.delete()

    def leaf(self, label: str) -> int:
        if label in (TRUE, FALSE):
            return self._true if label == TRUE else -self._true
        number = self._variables[variable_of(label)]
        return -number if label[0] == NOT else number

    def gate(self, label: str, operands: Sequence[int]) -> int:
        if not operands:
            return self.leaf(label)
        if label == AND:
            return self._all(operands)
        if label == OR:
            return -self._all(-operand for operand in operands)
        left, right = operands
        if label == IMPLIES:
            return -self._all((left, -right))
        return -self._all((-self._all((left, -right)), -self._all((-left, right))))

    def formula(self, formula: Formula) -> int:
        """Encode runs of ``^`` and ``<->`` in one order: a SAT solver cannot reorder long ones."""

        # A subformula is held as the set of numbers whose parity it is.
        def visit(label: str, operands: Sequence[set[int]]) -> set[int]:
            if label in (NOT, XOR, IFF):
                run, *others = sorted(operands, key=len, reverse=True)
                for other in others if label == XOR else [*others, {self._true}]:
                    run ^= other
                return run
            number = self.gate(label, [self._parity(operand) for operand in operands])
            return {number} if number > 0 else {-number} ^ {self._true}

        return self._parity(formula.tree.fold(visit))

    def possible(self, assumptions: Sequence[int], conflicts: int) -> bool | None:
        """Say whether these can all be true, or give None if the conflicts run out first."""
        self._deadline.check("the SAT search")
        self._solver.conf_budget(conflicts)
        import pysolvers

        try:
            outcome: bool | None = self._solver.solve_limited(assumptions)
        except pysolvers.error as error:  # How the library reports Ctrl-C.
            raise KeyboardInterrupt from error
        return outcome

    def example(self, assumptions: Sequence[int]) -> dict[str, bool] | None:
        """Find an assignment that makes these all true, or prove that there is none."""
        conflicts = max(50, _SLICE * _GATES // max(_GATES, len(self._conjunctions)))
        outcome = None
        while outcome is None:
            outcome = self.possible(assumptions, conflicts)
        if not outcome:
            return None
        model = set(self._solver.get_model())
        return {name: number in model for name, number in self._variables.items()}

    def _parity(self, run: set[int]) -> int:
        """Give the number that is true when an odd number of these are."""
        terms = sorted(run - {self._true}) or [-self._true]
        number = functools.reduce(lambda left, right: self.gate(XOR, (left, right)), terms)
        return -number if self._true in run else number

    def _all(self, operands: Iterable[int]) -> int:
        key = frozenset(operands)
        if key not in self._conjunctions:
            self._deadline.check("the SAT search")
            number = self._conjunctions[key] = self._fresh()
            ordered = sorted(key)
            for operand in ordered:
                self._solver.add_clause([-number, operand])
            self._solver.add_clause([number, *(-operand for operand in ordered)])
        return self._conjunctions[key]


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
