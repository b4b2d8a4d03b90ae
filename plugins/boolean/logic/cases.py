"""Splitting a formula into closed cases, for solvers that know only constants."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

from nsr import LimitError, Tree
from nsr.plugins.boolean.logic.evaluation import all_rows, truth_table
from nsr.plugins.boolean.logic.expansion import is_plain
from nsr.plugins.boolean.logic.formula import ARITIES, FALSE, NOT, TRUE, Formula
from nsr.plugins.boolean.logic.minimize import shortest_for_table
from nsr.plugins.boolean.logic.semantics import Deadline

MAX_VARIABLES = 12
MAX_NODES = 50_000_000
"""Over all the cases of one problem."""


class Assignment(dict[str, bool]):
    def __str__(self) -> str:
        values = (f"{name}={TRUE if value else FALSE}" for name, value in self.items())
        return ", ".join(values) or "written over ~ & |"


def assignments(formula: Formula) -> list[Assignment]:
    """List the rows of the truth table that matter. A closed formula has one if it has an xor."""
    if formula.is_closed:
        return [] if is_plain(formula) else [Assignment()]
    names = formula.variables
    if len(names) > MAX_VARIABLES:
        message = f"it has {len(names):,} variables, and a case split takes {MAX_VARIABLES} at most"
        raise LimitError("too-many-cases", message)
    if (nodes := len(formula.tree) << len(names)) > MAX_NODES:
        message = f"its cases would have {nodes:,} nodes in all, and the limit is {MAX_NODES:,}"
        raise LimitError("too-many-cases", message)
    free = truth_table(formula.dont_care, names) if formula.dont_care else 0
    rows = enumerate(itertools.product((False, True), repeat=len(names)))
    cared = [values for row, values in rows if not free >> row & 1] or [(False,) * len(names)]
    return [Assignment(zip(names, reversed(values), strict=True)) for values in cared]


def substitute(formula: Formula, assignment: Assignment) -> Formula:
    """Put constants for variables. Even the ``~`` of a literal is left for the solver."""
    labels, arities = _without_literals(formula.tree)
    constants = {name: TRUE if value else FALSE for name, value in assignment.items()}
    return Formula(Tree(tuple(map(constants.get, labels, labels)), arities))


@lru_cache(maxsize=1)  # The cases of one formula follow each other.
def _without_literals(tree: Tree) -> tuple[tuple[str, ...], tuple[int, ...]]:
    labels = tuple(
        each
        for label in tree.labels
        for each in ((label[1:], NOT) if label[0] == NOT != label else (label,))
    )
    return labels, tuple(ARITIES.get(label, 0) for label in labels)


def from_cases(
    rows: Sequence[Assignment], answers: Sequence[Formula], deadline: Deadline
) -> Formula:
    """Write a short formula that has these values. A row that is not listed may have either."""
    names = list(rows[0])
    weights = [1 << index for index in range(len(names))]
    table, free = 0, all_rows(len(names))
    for row, answer in zip(rows, answers, strict=True):
        if answer.tree.labels not in ((TRUE,), (FALSE,)):
            raise ValueError(f"the answer for the case {row} is not a constant")
        place = sum(itertools.compress(weights, row.values()))
        table |= (answer.tree.labels == (TRUE,)) << place
        free ^= 1 << place
    return shortest_for_table(table, names, deadline, dont_care=free)
