"""Writing a formula in a syntax that has only not, and and or: that of code, or of algebra."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from nsr.plugins.boolean.language.notation import RUNS, arrange
from nsr.plugins.boolean.logic.expansion import expand
from nsr.plugins.boolean.logic.formula import AND, BINARY, NOT, OR, Formula, variable_of


@dataclass(frozen=True)
class Style:
    """How to write each part of a formula."""

    leaf: Callable[[str, bool], str]
    """Writes a constant or a literal, told whether a further negation stands on it."""
    conjunction: str
    disjunction: str
    negation: tuple[str, str]
    """What goes before and after the operand."""
    brackets_products: bool
    """Whether an ``and`` inside an ``or`` gets the brackets that it does not need."""

    def write(self, formula: Formula, *, keep_grouping: bool = False) -> str:
        """Write a formula. With ``keep_grouping``, it reads back as the very same tree."""
        signs = {AND: self.conjunction, OR: self.disjunction}
        bare = set() if keep_grouping else set(RUNS)
        if not (keep_grouping or self.brackets_products):
            bare.add((OR, AND))
        before, after = self.negation
        pieces = arrange(
            expand(formula),
            lambda *x: [self.leaf(*x)],
            bare,
            signs.__getitem__,
            ([before], [after]),
        )
        return "".join(pieces)


@dataclass(eq=False, repr=False, slots=True)
class _Run:
    label: str
    operands: list["_Run"]
    first: int


def in_order(formula: Formula, positions: Mapping[str, int]) -> Formula:
    """Sort the operands of each run of ``&`` or ``|`` by the position of their first variable."""

    def visit(label: str, operands: Sequence[_Run]) -> _Run:
        if not operands:
            return _Run(label, [], positions.get(variable_of(label), len(positions)))
        lists = (each.operands if each.label == label != NOT else [each] for each in operands)
        longest, *others = sorted(lists, key=len, reverse=True)  # Extending it keeps this linear.
        longest.extend(each for other in others for each in other)
        return _Run(label, longest, min(each.first for each in operands))

    backwards: list[str] = []
    pending = [expand(formula).tree.fold(visit)]
    while pending:
        run = pending.pop()
        backwards += [run.label] * (len(run.operands) - 1 if run.label in BINARY else 1)
        pending += sorted(run.operands, key=lambda each: each.first)
    return Formula.from_postfix(backwards[::-1])
