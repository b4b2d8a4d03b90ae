"""Formulas as clauses in a SAT solver, and the time limit on asking it."""

import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import pysolvers
from pysat.solvers import Solver

from nsr import LimitError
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
    variable_of,
)

# The solver cannot watch a clock, so it works in slices of this many conflicts. A conflict takes
# longer on a large formula, so beyond so many gates the slices shrink.
_SLICE, _GATES = 5_000, 2_000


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
