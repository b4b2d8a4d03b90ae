"""Reading ListOps as its data set writes it."""

import re

import nsr
from nsr_listops.expression import DIGITS, OPERATIONS, Expression

_TOKEN = re.compile(r"\[\s*(\w*)|\w+|[^\s(),]")


class Brackets(nsr.Parser[Expression]):
    def parse(self, text: str) -> Expression:
        labels: list[str] = []
        arities: list[int] = []
        operators: list[re.Match[str]] = []
        counts = [0]  # The operands so far, of the whole and of each open operator.
        for token in _TOKEN.finditer(text):
            if counts == [1]:
                raise nsr.ParseError("the expression has already ended", text, token.start())
            if (token[1] or "").upper() in OPERATIONS:
                operators.append(token)
                counts.append(0)
                continue
            if token[0] in DIGITS:
                labels.append(token[0])
                arities.append(0)
            elif token[0] == "]" and counts[-1]:
                labels.append(operators.pop()[1].upper())
                arities.append(counts.pop())
            else:
                message = f"expected a digit, or [ and one of {', '.join(OPERATIONS)}"
                raise nsr.ParseError(message, text, token.start())
            counts[-1] += 1
        if operators:
            raise nsr.ParseError("this [ is never closed", text, operators[-1].start())
        if not labels:
            raise nsr.ParseError("there is no expression", text, 0)
        return Expression(nsr.Tree(tuple(labels), tuple(arities)))

    def format(self, problem: Expression) -> str:
        return str(problem)
