"""A Boolean formula: its tree, and its tokens as they were written."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nsr import Tree

TRUE, FALSE, NOT, AND, OR, OPEN, CLOSE = TOKENS = ("true", "false", "~", "&", "|", "(", ")")
ARITIES = {TRUE: 0, FALSE: 0, NOT: 1, AND: 2, OR: 2}

MAX_LENGTH = 5_000_000
"""The most characters that one problem may have."""

_NESTING = {OPEN: 1, CLOSE: -1}


@dataclass(frozen=True)
class Formula:
    """A formula over ``true false ~ & |``. Two formulas are equal when their trees are.

    >>> formula = Formula.from_postfix(["true", "false", "&", "~"])
    >>> str(formula), formula.depth, formula.tree.height
    ('~(true & false)', 1, 2)
    """

    tree: Tree
    written: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    """The tokens in source order with the writer's own brackets, if it was parsed from text."""

    @classmethod
    def constant(cls, value: bool) -> "Formula":
        return cls.from_postfix([TRUE if value else FALSE])

    @classmethod
    def from_postfix(
        cls, labels: Sequence[str], written: tuple[str, ...] | None = None
    ) -> "Formula":
        return cls(Tree(tuple(labels), tuple(map(ARITIES.__getitem__, labels))), written)

    @property
    def tokens(self) -> tuple[str, ...]:
        """The tokens as written or, for a formula that was never text, fully bracketed."""
        return self.written or self.bracketed

    @cached_property
    def bracketed(self) -> tuple[str, ...]:
        """The tokens with one pair of brackets around each ``&`` and ``|``, and no others."""
        # Post-order read backwards meets the tokens from right to left. `owed` holds, for each
        # unfinished operator, what to write once its current operand is complete.
        backwards: list[str] = []
        owed: list[str] = []
        for label, arity in zip(self.tree.labels[::-1], self.tree.arities[::-1], strict=True):
            if arity == 2:
                backwards.append(CLOSE)
                owed += (OPEN, label)
            elif arity == 1:
                owed.append(label)
            else:
                backwards.append(label)
                while owed:
                    backwards.append(token := owed.pop())
                    if token not in (OPEN, NOT):
                        break
        return tuple(reversed(backwards))

    @property
    def depth(self) -> int:
        """The deepest nesting of brackets."""
        return max(itertools.accumulate(map(_NESTING.get, self.tokens, itertools.repeat(0))))

    def __str__(self) -> str:
        return "".join(self.tokens).replace(AND, f" {AND} ").replace(OR, f" {OR} ")
