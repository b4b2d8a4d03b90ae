"""The suite's tasks that need a stack."""

from collections.abc import Sequence
from functools import partial
from random import Random

import nsr
from nsr.plugins.tree_tasks.arithmetic import draw_by_length


class Reverse(nsr.SequenceTask):
    """``110`` gives ``011``."""

    symbols = "01"
    rules = "Write these bits in reverse order."

    def answer(self, symbols: Sequence[str]) -> Sequence[str]:
        return symbols[::-1]

    def answer_length(self, problem: str) -> int:
        return len(problem)


class StackManipulation(nsr.SequenceTask):
    """``01124`` gives ``110``."""

    symbols, answer_symbols = "01234", "01"
    terminated = True
    rules = (
        "The leading 0s and 1s are a stack, from its bottom to its top. The other digits are "
        "actions on it: 2 pops, unless the stack is empty, 3 pushes 0, and 4 pushes 1. "
        "Apply them in order, and write the stack from its top to its bottom."
    )

    def draw(self, rng: Random, length: int) -> list[str]:
        size = rng.randint(1, max(1, length - 1))
        return rng.choices("01", k=size) + rng.choices("234", k=length - size)

    def answer(self, symbols: Sequence[str]) -> list[str]:
        stack = []
        for symbol in symbols:
            if symbol != "2":
                stack.append("0" if symbol in "03" else "1")
            elif stack:
                stack.pop()
        return stack[::-1]

    def fault(self, symbols: Sequence[str]) -> tuple[int, str] | None:
        for place in range(1, len(symbols)):
            if symbols[place] in "01" and symbols[place - 1] not in "01":
                return place, "expected an action (2, 3 or 4), since the stack's bits come first"
        return None

    def answer_length(self, problem: str) -> int:
        return len(problem)


class SolveEquation(nsr.SequenceTask):
    """``(1-(x+3))=4`` gives 4."""

    symbols, answer_symbols = "01234+-()x=", "01234"
    shortest = 3
    rules = "Solve this equation modulo 5. The answer is the digit that x stands for."

    def draw(self, rng: Random, length: int) -> str:
        tree = draw_by_length(rng, length - 2, "+-")
        left = tree.fold(lambda label, parts: f"({label.join(parts)})" if parts else label)
        place = rng.randrange(len(left))
        while not left[place].isdigit():
            place = (place + 1) % len(left)
        return f"{left[:place]}x{left[place + 1 :]}={_linear(left)[1] % 5}"

    def answer(self, symbols: Sequence[str]) -> int:
        sign, rest = _linear(symbols[:-2])
        return sign * (int(symbols[-1]) - rest) % 5

    def fault(self, symbols: Sequence[str]) -> tuple[int, str] | None:
        depth, needs_operand, has_x = 0, True, False
        for place, symbol in enumerate([*symbols, "the end"]):
            if needs_operand:
                fitting = "01234(-" if has_x else "01234x(-"
            else:
                fitting = "+-)" if depth else "+-="
            if symbol not in fitting:
                return place, f"expected one of {' '.join(fitting)}"
            if symbol == "=":
                break
            depth += (symbol == "(") - (symbol == ")")
            needs_operand, has_x = symbol in "+-(", has_x or symbol == "x"
        if not has_x:
            return place, "expected an x before the ="
        if place + 1 == len(symbols) or not symbols[place + 1].isdigit():
            return place + 1, "expected one of 0 1 2 3 4"
        return (place + 2, "expected the end") if len(symbols) > place + 2 else None

    def answer_length(self, problem: str) -> int:
        return 1

    def grammar(self) -> list[nsr.Rule]:
        """A part's value is the sign of its x, or 0 if it has none, and the sum of the rest."""
        rules = [
            nsr.Rule(
                "equation", ("x sum", "=", "digit"), lambda a, b: str(a[0] * (b[1] - a[1]) % 5)
            ),
            nsr.Rule("x term", ("x",), lambda: (1, 0)),
            nsr.Rule("term", ("digit",), _add),
            *(nsr.Rule("digit", (str(n),), partial(_add, (0, n))) for n in range(5)),
        ]
        for total, term in (("sum", "term"), ("x sum", "x term")):
            rules.append(nsr.Rule(total, (term,), _add))
            rules.append(nsr.Rule(term, ("-", term), partial(_subtract, (0, 0))))
            rules.append(nsr.Rule(term, ("(", total, ")"), _add))
        for sign, value in (("+", _add), ("-", _subtract)):
            rules.append(nsr.Rule("sum", ("sum", sign, "term"), value))
            rules.append(nsr.Rule("x sum", ("x sum", sign, "term"), value))
            rules.append(nsr.Rule("x sum", ("sum", sign, "x term"), value))
        return rules


def _add(first: tuple[int, int], second: tuple[int, int] = (0, 0)) -> tuple[int, int]:
    return first[0] + second[0], (first[1] + second[1]) % 5


def _subtract(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return _add(first, (-second[0], -second[1]))


def _linear(symbols: Sequence[str]) -> tuple[int, int]:
    """Give the sign of x in a nested sum, and the sum of the rest."""
    brackets, sign, of_x, rest = [1], 1, 0, 0
    for symbol in symbols:
        if symbol == "-":
            sign = -sign
            continue
        if symbol == "(":
            brackets.append(sign)
        elif symbol == ")":
            brackets.pop()
        elif symbol == "x":
            of_x = sign
        elif symbol != "+":
            rest += sign * int(symbol)
        sign = brackets[-1]
    return of_x, rest
