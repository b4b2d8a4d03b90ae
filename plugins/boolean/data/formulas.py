"""The formulas that problems come from: listed, drawn at an exact depth, or derived by rules."""

import itertools
import string
from collections.abc import Iterator, Sequence
from random import Random

from nsr import Rule
from nsr.plugins.boolean.logic.evaluation import evaluate
from nsr.plugins.boolean.logic.formula import (
    AND,
    CLOSE,
    FALSE,
    MAX_LENGTH,
    NOT,
    OPEN,
    OR,
    TRUE,
    Formula,
    variable_of,
)

_NEGATION_RATE = 0.25

# The paper gives only median lengths. They grow by the golden ratio, as they do when one child
# is a level shallower than the other. Sometimes making the two equal, or two levels apart, keeps
# that growth and lets every shape of depth 3 occur.
_EQUAL_RATE, _FAR_RATE = 0.05, 0.11

_SIDE_DEPTH = 2

# A leaf and an operator take at most "~false" or "~~x999", and "~( & )".
_NODE_LENGTH = 6
MAX_VARIABLES = 999

_NO, _YES = _CONSTANTS = Formula.constant(False), Formula.constant(True)


def count_formulas(height: int, negation: bool) -> int:
    count = 2
    for _ in range(height):
        count = 2 + negation * count + 2 * count**2
    return count


def list_formulas(height: int, negation: bool) -> Iterator[tuple[str, ...]]:
    """Yield each formula once, in postfix."""
    yield from ((TRUE,), (FALSE,))
    if height > 0:
        operands = list(list_formulas(height - 1, negation))
        if negation:
            yield from ((*operand, NOT) for operand in operands)
        for left, right, operator in itertools.product(operands, operands, (AND, OR)):
            yield (*left, *right, operator)


def variable_names(count: int) -> list[str]:
    letters = string.ascii_uppercase
    return list(letters[:count]) if count <= len(letters) else [f"x{n + 1}" for n in range(count)]


def sample_paper(rng: Random, depth: int, negation: bool, names: Sequence[str]) -> list[str]:
    """Draw from the depth paper's distribution: every constant and literal is as likely."""
    leaves = _leaves(names)
    while True:
        postfix = _bushy(rng, depth, negation, leaves)
        # At the deepest allowed depth, a rare outlier would be too long to read back.
        if _NODE_LENGTH * len(postfix) <= MAX_LENGTH or _length(postfix) <= MAX_LENGTH:
            return postfix


def sample_deepest_leaf(rng: Random, depth: int, negation: bool, names: Sequence[str]) -> list[str]:
    """Draw a formula whose value flips with its deepest leaf, which is a fair coin.

    That leaf ends a spine of operators. Each has a small side formula with the one value that
    lets the spine through: true under ``&``, false under ``|``. With variables, this holds under
    one random assignment.
    """
    leaves = _leaves(names)
    values = {name: rng.getrandbits(1) for name in names}
    before: list[list[str]] = []
    after: list[str] = [rng.choice(leaves)]
    for level in range(depth):
        side = _bushy(rng, rng.randint(0, max(0, min(_SIDE_DEPTH, level - 1))), negation, leaves)
        own = {name: values[name] for name in map(variable_of, side) if name in values}
        operator = AND if evaluate(side, own) else OR
        if rng.random() < 0.5:
            before.append(side)
        else:
            after += side
        after.append(operator)
        if negation and rng.random() < _NEGATION_RATE:
            after.append(NOT)
    return [label for side in reversed(before) for label in side] + after


SAMPLERS = {"paper": sample_paper, "deepest-leaf": sample_deepest_leaf}


MAX_DEPTHS = {
    "paper": 26,
    "deepest-leaf": MAX_LENGTH // (_NODE_LENGTH * 2 ** (_SIDE_DEPTH + 1)) - 1,
}


def _leaves(names: Sequence[str]) -> list[str]:
    return [TRUE, FALSE, *names, *(NOT + name for name in names)]


def _bushy(rng: Random, depth: int, negation: bool, leaves: Sequence[str]) -> list[str]:
    random = rng.random
    backwards = []
    depths = [depth]
    while depths:
        depth = depths.pop()
        if negation and random() < _NEGATION_RATE:
            backwards.append(NOT)
        if depth == 0:
            backwards.append(leaves[int(random() * len(leaves))])
            continue
        backwards.append(AND if random() < 0.5 else OR)
        draw = random()
        other = max(0, depth - (1 if draw < _EQUAL_RATE else 3 if draw > 1 - _FAR_RATE else 2))
        depths += (depth - 1, other) if random() < 0.5 else (other, depth - 1)
    return backwards[::-1]


def _length(postfix: list[str]) -> int:
    return sum(len("( & )") if label in (AND, OR) else len(label) for label in postfix)


def _same(value: Formula) -> Formula:
    return value


RULES = (
    Rule("expression", ("term",), _same),
    Rule("expression", ("expression", OR, "term"), lambda a, b: _CONSTANTS[_YES in (a, b)]),
    Rule("term", ("operand",), _same),
    Rule("term", ("term", AND, "operand"), lambda a, b: _CONSTANTS[_NO not in (a, b)]),
    Rule("operand", (TRUE,), lambda: _YES),
    Rule("operand", (FALSE,), lambda: _NO),
    Rule("operand", (NOT, "operand"), lambda a: _CONSTANTS[a == _NO]),
    Rule("operand", (OPEN, "expression", CLOSE), _same),
)
