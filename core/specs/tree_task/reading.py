"""Reading a tree task's expressions, by operator precedence and without recursion."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

from nsr.core.specs.tree_task.notation import Notation, Operator
from nsr.core.values.errors import ParseError
from nsr.core.values.text import TYPESET_SIGNS, shorten
from nsr.core.values.trees import Tree


class Reader:
    """Knows what a task's words and signs mean. ``values`` are the leaves that a message lists."""

    def __init__(self, notation: Notation, ignored: str, values: Iterable[str]) -> None:
        self.word, self.ignored = notation.word, set(ignored)
        self.leaves = {notation.tokens(leaf): leaf for leaf in notation.leaves}
        self.longest_leaf = max(map(len, self.leaves))
        self.operators = {(each.form, each.name): each for each in notation.operators}
        known = {*notation.vocabulary, *(each.name for each in notation.operators)}
        folded = [word.casefold() for word in known]
        self.spellings = {w.casefold(): w for w in known if folded.count(w.casefold()) == 1}
        self.spellings = TYPESET_SIGNS | self.spellings
        self.known = known
        starts = dict.fromkeys(each.written[0].strip() for each in notation.operators)
        leaves = shorten(" ".join(values), 50)
        self.operand = f"a value ({leaves}) or {' or '.join(starts)}"

    def read(self, text: str) -> Tree:
        return _Reading(self, text).tree()

    def spelling(self, word: str) -> str:
        return word if word in self.known else self.spellings.get(word.casefold(), word)


@dataclass(slots=True)
class _Open:
    """An operation that is not finished. With no operator, it is a round bracket."""

    operator: Operator | None
    offset: int
    binding: float = -math.inf
    """Above -inf, it has no closing bracket: it ends at an operator that binds no tighter."""
    operands: int = 1

    @property
    def closer(self) -> str:
        return "]" if self.operator and self.operator.form == "list" else ")"


class _Reading:
    def __init__(self, reader: Reader, text: str) -> None:
        self._reader, self._text = reader, text
        found = [each for each in reader.word.finditer(text) if each[0] not in reader.ignored]
        self._words = [*(reader.spelling(each[0]) for each in found), ""]
        self._offsets = [*(each.start() for each in found), len(text.rstrip())]
        self._at = 0
        self._open: list[_Open] = []
        self._labels: list[str] = []
        self._arities: list[int] = []

    def tree(self) -> Tree:
        if len(self._words) == 1:
            raise ParseError("there is no expression", self._text, 0)
        self._operand()
        while self._goes_on():
            self._operand()
        return Tree(tuple(self._labels), tuple(self._arities))

    def _operand(self) -> None:
        """Read up to and including the next leaf."""
        words, operators = self._words, self._reader.operators
        while not self._leaf():
            word, offset = words[self._at], self._offsets[self._at]
            following = words[self._at + 1] if word else ""
            if word == "(":
                self._open.append(_Open(None, offset))
            elif operator := (following == "(" and operators.get(("call", word))) or (
                word == "[" and operators.get(("list", following))
            ):
                self._open.append(_Open(operator, self._offsets[self._at + (word != "[")]))
                self._at += 1
            elif operator := operators.get(("prefix", word)):
                self._open.append(_Open(operator, offset, math.inf))
            elif (operator := operators.get(("infix", word))) and operator.implicit_left:
                self._add(operator.implicit_left, 0)
                self._open.append(_Open(operator, offset, math.inf, 2))
            else:
                self._expected(self._reader.operand)
            self._at += 1

    def _leaf(self) -> bool:
        for length in range(self._reader.longest_leaf, 0, -1):
            words = tuple(self._words[self._at : self._at + length])
            if leaf := self._reader.leaves.get(words):
                self._add(leaf, 0)
                self._at += len(words)
                return True
        return False

    def _goes_on(self) -> bool:
        """Read what follows an operand, and say whether another operand comes next."""
        while True:
            word, offset = self._words[self._at], self._offsets[self._at]
            if operator := self._reader.operators.get(("infix", word)):
                self._finish_tighter_than(operator.precedence)
                self._open.append(_Open(operator, offset, operator.precedence, 2))
                self._at += 1
                return True
            self._finish_tighter_than(-math.inf)
            if not self._open:
                if word:
                    self._expected("the end of the expression, or an operator")
                return False
            inner = self._open[-1]
            if not word:
                opener = "(" if inner.closer == ")" else "["
                raise ParseError(f"this {opener} is never closed", self._text, inner.offset)
            if word == inner.closer:
                self._finish(self._open.pop())
                self._at += 1
            elif inner.operator and (word == "," or inner.closer == "]"):
                inner.operands += 1
                self._at += word == ","
                return True
            else:
                self._expected("a comma or )" if inner.operator else "an operator or )")

    def _finish_tighter_than(self, precedence: float) -> None:
        while self._open and -math.inf < self._open[-1].binding >= precedence:
            self._finish(self._open.pop())

    def _finish(self, done: _Open) -> None:
        if (operator := done.operator) is None:
            return
        if not operator.takes(done.operands):
            message = f"{operator.name} takes {operator.operands} operands, not {done.operands}"
            raise ParseError(message, self._text, done.offset)
        self._add(operator.name, done.operands)

    def _add(self, label: str, arity: int) -> None:
        self._labels.append(label)
        self._arities.append(arity)

    def _expected(self, what: str) -> NoReturn:
        raise ParseError(f"expected {what}", self._text, self._offsets[self._at])
