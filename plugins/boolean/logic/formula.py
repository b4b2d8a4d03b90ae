"""A Boolean formula: its tree, and its tokens as they were written."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from nsr import Tree

TRUE, FALSE, NOT, AND, OR, OPEN, CLOSE = TOKENS = ("true", "false", "~", "&", "|", "(", ")")
XOR, IMPLIES, IFF = DERIVED = ("^", "->", "<->")
BINARY = (AND, OR, *DERIVED)
ARITIES = {TRUE: 0, FALSE: 0, NOT: 1} | dict.fromkeys(BINARY, 2)

DONT_CARE = "dontcare"
"""The word between a problem and the condition under which its value does not matter."""

MAX_LENGTH = 5_000_000
"""The most characters that one problem may have."""

_INDICES = re.compile(r"(?:\[\w+\])+")
_NESTING = {OPEN: 1, CLOSE: -1}
_SPACED = {operator: f" {operator} " for operator in BINARY}


@dataclass(frozen=True)
class Program:
    """What the variables of a condition do when it runs. Those not listed are free to move."""

    fallible: frozenset[str] = frozenset()
    """These can fail, and a call may change their value."""
    calls: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()
    """If the condition is returned, those whose value may be more than true or false."""
    gives_bits: bool = False
    """Whether it may be C, where the operator at its root turns such a value into 0 or 1."""


@dataclass(frozen=True)
class Formula:
    """A formula over ``true false ~ & | ^ -> <->`` and variables. Equal trees make equal formulas.

    A variable, negated or not, is one leaf: a literal.

    Attributes:
        tree: Its operators, constants and literals.
        written: The tokens in source order with the writer's own brackets, if the default
            parser read it. An answer that has them is graded with its operands in that order.
        dont_care: Where this is true, an answer may have either value, whatever ``tree`` has
            there. Two formulas are equal only if their don't-cares are too.
        program: For a condition that the ``code`` parser read, the variables that are
            ``fallible`` and those that are ``calls``. An answer must then be safe to paste.

    Examples:
        >>> formula = Formula.from_postfix(["true", "A", "~", "&", "~"])
        >>> str(formula), formula.tree.labels, formula.depth, formula.tree.height
        ('~(true & ~A)', ('true', '~A', '&', '~'), 1, 2)
    """

    tree: Tree
    written: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    dont_care: "Formula | None" = None
    program: Program | None = field(default=None, repr=False)

    @classmethod
    def constant(cls, value: bool) -> "Formula":
        """Make the formula ``true`` or ``false``.

        Args:
            value: Which of the two.

        Returns:
            A formula of one leaf.
        """
        return cls.from_postfix([TRUE if value else FALSE])

    @classmethod
    def from_postfix(
        cls, labels: Sequence[str], written: tuple[str, ...] | None = None
    ) -> "Formula":
        """Make a formula from labels in which each operator follows its operands.

        Args:
            labels: Constants, operators and the names of variables.
            written: The tokens as they stood in a text, if there was one.

        Returns:
            The formula, with each negated variable joined into one leaf.
        """
        if NOT in labels and not ARITIES.keys() >= set(labels):
            labels = _with_literals(labels)
        arities = map(ARITIES.get, labels, itertools.repeat(0))
        return cls(Tree(tuple(labels), tuple(arities)), written)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The names that occur, in ``dont_care`` too, sorted with ``x2`` before ``x10``."""
        literals = set(self.tree.labels).difference(ARITIES)
        literals.update(self.dont_care.variables if self.dont_care else ())
        return tuple(sorted({variable_of(literal) for literal in literals}, key=name_order))

    @cached_property
    def pure(self) -> "Formula":
        """The same formula without a ``program``, so that its variables are free to move."""
        return replace(self, program=None)

    @property
    def is_closed(self) -> bool:
        """Whether it has no variables, other than in its don't-cares."""
        return ARITIES.keys() >= set(self.tree.labels) if self.dont_care else not self.variables

    @property
    def tokens(self) -> tuple[str, ...]:
        """The tokens as written or, for a formula that was never text, fully bracketed."""
        return self.written or self.bracketed

    @cached_property
    def bracketed(self) -> tuple[str, ...]:
        """The tokens with one pair of brackets around each binary operator, and no others."""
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
                backwards += (label[1:], NOT) if label[0] == NOT else (label,)
                while owed:
                    backwards.append(token := owed.pop())
                    if token not in (OPEN, NOT):
                        break
        return tuple(reversed(backwards))

    @property
    def depth(self) -> int:
        """The deepest nesting of brackets."""
        return max(itertools.accumulate(filter(None, map(_NESTING.get, self.tokens))), default=0)

    def __str__(self) -> str:
        spelling = _SPACED | {name: f"⟨{name}⟩" for name in self.variables if not is_name(name)}
        text = "".join(map(spelling.get, self.tokens, self.tokens))
        return f"{text} {DONT_CARE} {self.dont_care}" if self.dont_care else text


def is_name(word: str) -> bool:
    """Say whether this is an identifier, with or without indices such as ``[0]``."""
    # Unicode allows a middle dot in identifiers, but here it would be meant as "and".
    stem, bracket, rest = word.partition("[")
    is_identifier = stem.isidentifier() and "\N{MIDDLE DOT}" not in stem
    return is_identifier and (not bracket or bool(_INDICES.fullmatch(bracket + rest)))


def variable_of(literal: str) -> str:
    return literal.removeprefix(NOT)


def opposite(leaf: str) -> str:
    """Negate a literal or a constant."""
    if leaf in (TRUE, FALSE):
        return FALSE if leaf == TRUE else TRUE
    return leaf[1:] if leaf[0] == NOT else NOT + leaf


def name_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name), name


def _with_literals(labels: Sequence[str]) -> list[str]:
    fused: list[str] = []
    for label in labels:
        if label == NOT and fused and fused[-1] not in ARITIES and fused[-1][0] != NOT:
            fused[-1] = NOT + fused[-1]
        else:
            fused.append(label)
    return fused
