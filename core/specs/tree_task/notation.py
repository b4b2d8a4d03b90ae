"""A tree task's operators and values, and how its trees are written as text and as tokens."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

from nsr.core.specs.options import Range
from nsr.core.values.errors import NsrError
from nsr.core.values.text import shorten
from nsr.core.values.trees import Tree

Form = Literal["infix", "prefix", "call", "list"]


@dataclass(frozen=True)
class Operator:
    """One operation of a ``TreeTask``: its value, and how it is written.

    Attributes:
        name: A word, or a symbol such as ``+``.
        value: Gives the result from the operands' values, one argument for each.
        operands: How many operands it takes.
        form: ``infix`` is ``(a+b)``, ``prefix`` is ``-a``, ``call`` is ``max(a, b, c)``, and
            ``list`` is ``[MAX a b c ]``. By default one operand means ``prefix``, two mean
            ``infix``, and anything else means ``call``.
        precedence: Where a user leaves brackets out, the higher infix operator is applied first,
            and equals are applied from the left. A prefix operator comes before them all.
        implicit_left: A leaf that is understood before an infix operator with no left operand.
            With ``"0"``, ``-(1+2)`` is read as ``(0-(1+2))``.

    Examples:
        >>> nsr.Operator("max", max, nsr.Range(2, 4)).written
        ('max(', ', ', ')')
    """

    name: str
    value: Callable[..., Any]
    operands: int | Range = 2
    _: KW_ONLY
    form: Form | None = None
    precedence: int = 0
    implicit_left: str | None = None

    def __post_init__(self) -> None:
        counts = Range.of(self.operands)
        fixed: dict[Range, Form] = {Range(1, 1): "prefix", Range(2, 2): "infix"}
        if self.form is None:
            object.__setattr__(self, "form", fixed.get(counts, "call"))
        if self.name.split() != [self.name] or set(self.name) & set("()[],"):
            raise ValueError(f"an operator's name is a word or a symbol, not '{self.name}'")
        if self.form not in get_args(Form):
            raise ValueError(f"the form of {self.name} must be one of {', '.join(get_args(Form))}")
        if counts.low < 1 or (self.form in fixed.values() and fixed.get(counts) != self.form):
            raise ValueError(f"the {self.form} {self.name} cannot take {self.operands} operands")

    @property
    def written(self) -> tuple[str, str, str]:
        """The text before, between and after its operands."""
        gap = " " if self.name[-1].isalnum() else ""
        match self.form:
            case "infix":
                return "(", f"{gap}{self.name}{gap}", ")"
            case "prefix":
                return f"{self.name}{gap}", "", ""
            case "call":
                return f"{self.name}(", ", ", ")"
        return f"[{self.name} ", " ", " ]"

    def takes(self, count: int) -> bool:
        """Say whether it can have this many operands."""
        counts = Range.of(self.operands)
        return counts.low <= count <= counts.high


class Values:
    """Of several leaves with one value, the first is how that value is written."""

    def __init__(
        self, task: str, leaves: Iterable[Any] | Mapping[str, Any], operators: Sequence[Operator]
    ) -> None:
        pairs = leaves.items() if isinstance(leaves, Mapping) else ((v, v) for v in leaves)
        self.of_leaf = {str(text): value for text, value in pairs}
        if not (self.of_leaf and operators):
            raise NsrError(f"{task} must set both leaves and operators")
        if None in self.of_leaf.values():
            raise NsrError(f"a leaf of {task} has the value None, which means no answer")
        self._texts = {value: text for text, value in reversed(self.of_leaf.items())}
        self.texts = [text for text, value in self.of_leaf.items() if self._texts[value] == text]
        self._same = {value: self.of_leaf[text] for value, text in self._texts.items()}
        self._written = {
            spelling.casefold(): value
            for value, text in self._texts.items()
            for spelling in (str(value), text)
        } | {text: value for value, text in self._texts.items()}

    def apply(self, operator: Operator, *operands: Any) -> Any:
        result = operator.value(*operands)
        if (value := self._same.get(result)) is None:
            raise NsrError(
                f"{operator.name} of {', '.join(map(self.text, operands))} is {result!r}, which is "
                "no leaf's value; add it to the leaves, or keep the results among them"
            )
        return value

    def text(self, value: Any) -> str:
        if value not in self._texts:
            raise ValueError(f"{shorten(repr(value))} is not one of the task's values")
        return self._texts[value]

    def read(self, text: str) -> Any:
        """Give the value that a text names, in any case, or None."""
        return self._written.get(text, self._written.get(text.casefold()))


class Notation:
    """The spelling of one task's leaves and operators."""

    def __init__(self, leaves: Iterable[str], operators: Sequence[Operator]) -> None:
        self.leaves, self.operators = tuple(leaves), tuple(operators)
        names = sorted({each.name for each in operators}, key=len, reverse=True)
        symbols = [re.escape(name) for name in names if not name.isalnum()]
        self.word = re.compile("|".join([*symbols, r"\w+", r"\S"]))
        self._by_shape: dict[tuple[str, int], Operator] = {}
        self._tokens = {leaf: tuple(self.word.findall(leaf)) for leaf in self.leaves}
        for place in range(3):
            for each in operators:
                text = each.written[place]
                words = text.split() if each.form == "list" else self.word.findall(text)
                self._tokens[text] = tuple(words)
        self.vocabulary = tuple(dict.fromkeys(t for own in self._tokens.values() for t in own))

    def operator(self, label: str, arity: int) -> Operator:
        """Find a node's operator. Two may share a name if they take different operand counts."""
        if (found := self._by_shape.get((label, arity))) is None:
            fitting = [each for each in self.operators if each.name == label and each.takes(arity)]
            if len(fitting) != 1:
                raise NsrError(f"{len(fitting)} operators called {label} take {arity} operands")
            found = self._by_shape[label, arity] = fitting[0]
        return found

    def tokens(self, piece: str) -> tuple[str, ...]:
        """Split a leaf, or one of the texts around an operator's operands."""
        return self._tokens[piece]

    def pieces(self, tree: Tree) -> Iterator[str]:
        """Yield the text in pieces from last to first, which is how post-order meets them."""
        owed: list[tuple[str, bool]] = []  # A text, and whether it completes its operation.
        for label, arity in zip(reversed(tree.labels), reversed(tree.arities), strict=True):
            if arity:
                before, between, after = self.operator(label, arity).written
                yield after
                owed += [(before, True), *[(between, False)] * (arity - 1)]
                continue
            yield label
            completes = True
            while owed and completes:
                text, completes = owed.pop()
                yield text


@dataclass(frozen=True)
class Expression:
    """A problem of a ``TreeTask``. ``str`` gives its text; ``task.from_tree`` makes one.

    Attributes:
        tree: Its tree, whose labels are the leaves' texts and the operators' names.
    """

    tree: Tree
    _notation: Notation = field(compare=False, repr=False)

    @cached_property
    def tokens(self) -> list[str]:
        """The tokens that a network reads."""
        pieces = [*self._notation.pieces(self.tree)][::-1]
        return [token for piece in pieces for token in self._notation.tokens(piece)]

    def __str__(self) -> str:
        return "".join([*self._notation.pieces(self.tree)][::-1])
