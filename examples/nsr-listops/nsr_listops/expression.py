"""A ListOps problem: a tree whose leaves are digits."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import nsr

DIGITS = tuple("0123456789")
OPERATIONS: dict[str, Callable[[Sequence[int]], int]] = {
    "MAX": max,
    "MIN": min,
    "MED": lambda values: int(statistics.median(values)),
    "SM": lambda values: sum(values) % 10,
}


@dataclass(frozen=True)
class Expression:
    tree: nsr.Tree

    @property
    def value(self) -> int:
        return self.tree.fold(lambda label, own: OPERATIONS[label](own) if own else int(label))

    @property
    def tokens(self) -> list[str]:
        """Read backwards, post-order meets an operator before its operands, the last first."""
        backwards: list[str] = []
        owed: list[str | None] = []
        for label, arity in zip(self.tree.labels[::-1], self.tree.arities[::-1], strict=True):
            if arity:
                backwards.append("]")
                owed += [f"[{label}", *[None] * (arity - 1)]
            else:
                backwards.append(label)
                while owed and (opening := owed.pop()):
                    backwards.append(opening)
        return backwards[::-1]

    def __str__(self) -> str:
        return " ".join(self.tokens)
