"""What the network reads and writes: prefix notation, with the variables renamed."""

from collections.abc import Sequence

from nsr import Tree
from nsr.plugins.boolean.logic.formula import ARITIES, BINARY, FALSE, NOT, TRUE, Formula
from nsr.plugins.neural import EOS, Encoding

NAMES = ("a", "b", "c", "d")
LEAVES = (FALSE, TRUE, *(sign + name for name in NAMES for sign in ("", NOT)))
TOKENS = (*LEAVES, NOT, *BINARY)
IDS = {token: number for number, token in enumerate(TOKENS, EOS + 1)}

LONGEST = 31
"""The tokens in the longest answer: the parity of four variables takes 16 literals."""

CERTIFIED_VARIABLES = 3


class RenamingEncoding(Encoding):
    """Calls a problem's variables ``a`` to ``d``, in the order of their names.

    A problem is read backwards, so that each operator comes after its operands.

    Examples:
        >>> pipeline = nsr.compose("boolean")
        >>> encoding, problem = RenamingEncoding(pipeline.task), pipeline.parser.parse("y | ~x & z")
        >>> " ".join(encoding.encode_problem(problem))
        'c ~a & b |'
        >>> str(encoding.decode_answer(problem, ["&", "a", "~c"]))
        '(x & ~z)'
    """

    def vocabulary(self) -> Sequence[str]:
        return TOKENS

    def encode_problem(self, problem: Formula) -> Sequence[str]:
        return self.encode_answer(problem, problem)[::-1]

    def encode_answer(self, problem: Formula, answer: Formula) -> Sequence[str]:
        tokens = {label: token for token, label in _labels(problem).items()}
        return [tokens[label] for label in _prefix(answer.tree)]

    def answer_length(self, problem: Formula) -> int:
        return LONGEST

    def decode_answer(self, problem: Formula, tokens: Sequence[str]) -> Formula | None:
        labels = _labels(problem)
        if not all(token in labels for token in tokens):
            return None
        postfix = _postfix([labels[token] for token in tokens])
        return None if postfix is None else Formula.from_postfix(postfix)


def _labels(problem: Formula) -> dict[str, str]:
    """Give each token's label in this problem. A fifth variable gets a token that is not known."""
    labels = {label: label for label in ARITIES}
    for number, name in enumerate(problem.variables):
        token = NAMES[number] if number < len(NAMES) else f"v{number + 1}"
        labels |= {token: name, NOT + token: NOT + name}
    return labels


def _prefix(tree: Tree) -> list[str]:
    # In prefix order a node comes just before its leftmost leaf, behind the nodes above it.
    before_leaf: list[list[str]] = []
    leftmost: list[list[str]] = []
    for label, arity in zip(tree.labels, tree.arities, strict=True):
        if arity:
            del leftmost[len(leftmost) - arity + 1 :]
            leftmost[-1].append(label)
        else:
            leftmost.append([label])
            before_leaf.append(leftmost[-1])
    return [label for labels in before_leaf for label in reversed(labels)]


def _postfix(prefix: Sequence[str]) -> list[str] | None:
    """Reorder one whole formula; give None for anything else."""
    operands: list[list[str]] = []
    for label in reversed(prefix):
        arity = ARITIES.get(label, 0)
        if arity > len(operands):
            return None
        operands.append([*(each for _ in range(arity) for each in operands.pop()), label])
    return operands[0] if len(operands) == 1 else None
