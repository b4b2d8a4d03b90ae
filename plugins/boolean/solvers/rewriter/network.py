"""The network and its tokens. One LSTM reads a step, and another writes its answer."""

from collections.abc import Sequence

import torch
from pydantic import Field
from torch import Tensor, nn

import nsr
from nsr import Tree
from nsr.plugins.boolean.logic.formula import ARITIES, BINARY, FALSE, NOT, TRUE, Formula
from nsr.plugins.neural import EOS, Cache, Encoding, IncrementalNetwork

NAMES = ("a", "b", "c", "d")
LEAVES = (FALSE, TRUE, *(sign + name for name in NAMES for sign in ("", NOT)))
TOKENS = (*LEAVES, NOT, *BINARY)
IDS = {token: number for number, token in enumerate(TOKENS, EOS + 1)}

LONGEST = 31
"""The tokens in the longest answer: the parity of four variables takes 16 literals."""

CERTIFIED_VARIABLES = 3

ROWS = 1 << len(NAMES)
"""Rows in a truth table."""
SLOTS = 6
"""The most subformulas that wait for their operator at one time, in any step."""

_READ_EMBEDDING, _WRITE_EMBEDDING = 32, 64

State = tuple[Tensor, Tensor]
"""An LSTM's output and cell, each ``[1, batch, width]``."""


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


class RewriterShape(nsr.Options):
    """The options that a checkpoint keeps. The defaults are those of the shipped one."""

    variables: int = Field(default=4, ge=1, le=len(NAMES), description="Most variables in a step")
    encoder_width: int = Field(default=224, ge=1, description="Size of the LSTM that reads")
    decoder_width: int = Field(default=320, ge=1, description="Size of the LSTM that writes")
    layers: int = Field(default=2, ge=1, description="Feed-forward blocks between the two")


class Rewriter(IncrementalNetwork):
    """A sequence-to-sequence network. Nothing in it knows what an operator or a variable means.

    Args:
        shape: Its sizes.
        vocabulary_size: How many tokens there are, the special ones included.

    Attributes:
        probe: A linear read-out of the encoder, for the training loss. Solving never runs it.
    """

    def __init__(self, shape: RewriterShape, vocabulary_size: int) -> None:
        super().__init__()
        width = shape.decoder_width
        self.read_tokens = nn.Embedding(vocabulary_size, _READ_EMBEDDING)
        self.encoder = nn.LSTM(_READ_EMBEDDING, shape.encoder_width)
        self.widen = nn.Linear(shape.encoder_width, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
            )
            for _ in range(shape.layers)
        )
        self.hand_over = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width + _WRITE_EMBEDDING)
        )
        self.written_tokens = nn.Embedding(vocabulary_size, _WRITE_EMBEDDING)
        self.decoder = nn.LSTM(_WRITE_EMBEDDING, width)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, vocabulary_size))
        self.probe = nn.Linear(shape.encoder_width, SLOTS * ROWS)

    def read(self, tokens: Tensor) -> Tensor:
        """Give the encoder's output after each of the tokens ``[length, batch]``."""
        outputs: Tensor = self.encoder(self.read_tokens(tokens))[0]
        return outputs

    def prepare(self, last: Tensor) -> tuple[Tensor, Tensor]:
        """Turn the encoder's last output into the decoder's first cell and its constant input."""
        x = self.widen(last)
        for block in self.blocks:
            x = x + block(x)
        both = self.hand_over(x).float()
        cell, context = both.split([self.decoder.hidden_size, _WRITE_EMBEDDING], 1)
        return cell, context

    def write(self, tokens: Tensor, context: Tensor, state: State) -> tuple[Tensor, State]:
        """Give the logits after each of the tokens ``[length, batch]``, and the next state."""
        outputs, after = self.decoder(self.written_tokens(tokens) + context, state)
        return self.head(outputs), after

    def next_logits(self, tokens: Tensor, cache: Cache) -> Tensor:
        if cache.state is None:
            cell, context = self.prepare(self.read(tokens[:, 1:].T)[-1])  # Without [BOS].
            rows = torch.arange(len(tokens), device=tokens.device)
            cache.state = rows, context, first_state(cell)
        rows, context, (output, cell) = cache.state
        # Answers differ much in length, so the rows that have ended are dropped.
        going = tokens[rows, -1] != EOS
        rows, context, state = rows[going], context[going], (output[:, going], cell[:, going])
        logits, state = self.write(tokens[rows, -1][None], context, state)
        cache.state = rows, context, state
        return logits.new_zeros(len(tokens), logits.shape[2]).index_copy(0, rows, logits[0])


def first_state(cell: Tensor) -> State:
    """Give the state in which the decoder starts, from the cell that ``prepare`` made."""
    return cell.tanh()[None], cell[None].contiguous()
