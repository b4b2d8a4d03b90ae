"""Writing formulas for people: as logic, or in the style of algebra or of code."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from nsr.plugins.boolean.language.lexicon import WRITTEN, read_words
from nsr.plugins.boolean.logic.expansion import expand
from nsr.plugins.boolean.logic.formula import (
    AND,
    ARITIES,
    BINARY,
    CLOSE,
    NOT,
    OPEN,
    OR,
    Formula,
    variable_of,
)

Notation = Literal["plain", "words", "unicode", "latex"]

RUNS = frozenset({(AND, AND), (OR, OR)})


@cache
def _spaced(notation: Notation) -> dict[str, str]:
    written = WRITTEN[notation]
    negation = written[NOT] + " " * written[NOT][-1].isalpha()
    return written | {each: f" {written[each]} " for each in BINARY} | {NOT: negation}


def spell(tokens: Sequence[str], notation: Notation) -> str:
    """Join tokens into text that the default parser reads back."""
    spelling = dict(_spaced(notation))
    for name in set(tokens).difference((OPEN, CLOSE), ARITIES):
        if not _reads_back(name):
            spelling[name] = f"⟨{name}⟩"
        elif notation == "latex":
            spelling[name] = _latex(name)
    return "".join(map(spelling.get, tokens, tokens))


def readable_tokens(formula: Formula) -> list[str]:
    """Give the tokens with no brackets around the whole, or within a run of ``&`` or of ``|``.

    >>> spell(readable_tokens(Formula.from_postfix("ABC&&D~|")), "words")
    '(A and B and C) or not D'
    """
    return arrange(formula, lambda x, _: (NOT, x[1:]) if x[0] == NOT else (x,), RUNS)


def arrange(
    formula: Formula,
    leaf: Callable[[str, bool], Sequence[str]],
    bare: Collection[tuple[str, str]],
    sign: Callable[[str], str] = str,
    negation: tuple[Sequence[str], Sequence[str]] = ((NOT,), ()),
) -> list[str]:
    """Put the pieces of a formula in the order in which they are written.

    Args:
        formula: What to write.
        leaf: Gives a constant's or a literal's pieces, told whether a further negation is on it.
        bare: The pairs of an operator and one within it that need no brackets.
        sign: Spells a binary operator.
        negation: What goes before and after a negated operand.
    """
    backwards: list[str] = []
    # Backwards through the tree: each entry is an operand's parent and what to write after it.
    places: list[tuple[str | None, list[str]]] = [(None, [])]
    for label, arity in zip(formula.tree.labels[::-1], formula.tree.arities[::-1], strict=True):
        parent, owed = places.pop()
        if arity == 0:
            backwards += reversed(leaf(label, parent == NOT))
            backwards += reversed(owed)
        elif arity == 1:
            backwards += reversed(negation[1])
            owed += negation[0]
            places.append((NOT, owed))
        else:
            if parent and (parent, label) not in bare:
                backwards.append(CLOSE)
                owed.append(OPEN)
            places += ((label, owed), (label, [sign(label)]))
    return backwards[::-1]


@lru_cache(maxsize=1024)
def _reads_back(name: str) -> bool:
    return [(token.type, token.value) for token in read_words(name)] == [("NAME", name)]


def _latex(name: str) -> str:
    if "[" in name:  # A font would part the name from its index.
        return name.replace("_", r"\_") if "_" not in name.partition("[")[2] else name
    if parts := re.fullmatch(r"(\w)_([^\W_]+)", name):
        return f"{parts[1]}_{{{parts[2]}}}"
    return name if len(name) == 1 and name != "_" else r"\mathit{" + name.replace("_", r"\_") + "}"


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
