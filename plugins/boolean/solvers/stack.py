"""The ``stack`` solver: a stack-augmented ReLU network, with weights in closed form.

Each open bracket has a frame with one bit for each operator, which sums up that operator's current
run of operands:

- ``flip``: an odd number of ``~`` waits for the next operand;
- ``lost``: an operand of ``&`` was false;
- ``odd``: an odd number of earlier operands of ``^`` were true;
- ``won``: an earlier operand of ``|`` was true;
- ``vacuous``: an earlier operand of ``->`` was false;
- ``unequal``: an odd number of earlier operands of ``<->`` were false.

One hidden layer maps a token, the top frame and the frame under it to the new top frame. All values
are small integers, so floats hold them exactly.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

import nsr
from nsr.plugins.boolean.logic.formula import (
    AND,
    CLOSE,
    DERIVED,
    FALSE,
    IFF,
    IMPLIES,
    NOT,
    OPEN,
    OR,
    TOKENS,
    TRUE,
    XOR,
    Formula,
)

PAD = "[pad]"
TOKEN_IDS = {token: index for index, token in enumerate((*TOKENS, *DERIVED, PAD))}

_BITS = ("flip", "lost", "odd", "won", "vacuous", "unequal")
_INPUTS = (*_BITS, *(f"outer_{bit}" for bit in _BITS))

# A condition is a list of settings of the bits. They exclude each other, so their sum is 0 or 1.
_Condition = list[dict[str, int]]

_BATCH_TOKENS = 4_000_000


def _given(condition: _Condition, **bits: int) -> _Condition:
    return [setting | bits for setting in condition]


# When the current run of each operator is true, and when it is false.
_XOR_TRUE = [{"odd": 0, "lost": 0}, {"odd": 1, "lost": 1}]


_OR_TRUE = [{"won": 1}, *_given(_XOR_TRUE, won=0)]


_OR_FALSE = _given([{"odd": 0, "lost": 1}, {"odd": 1, "lost": 0}], won=0)


_IMPLIES_TRUE = [{"vacuous": 1}, *_given(_OR_TRUE, vacuous=0)]


_IMPLIES_FALSE = _given(_OR_FALSE, vacuous=0)


_FRAME_TRUE = _given(_IMPLIES_TRUE, unequal=0) + _given(_IMPLIES_FALSE, unequal=1)


_FRAME_FALSE = _given(_IMPLIES_TRUE, unequal=1) + _given(_IMPLIES_FALSE, unequal=0)


def _rules() -> Iterator[tuple[str, tuple[str, ...], _Condition]]:
    """Say on which tokens, and when, each bit is set. None is on "(", which starts a new frame."""
    yield "flip", (NOT,), [{"flip": 0}]
    yield "lost", (TRUE,), [{"lost": 0, "flip": 1}]
    yield "lost", (FALSE,), [{"lost": 0, "flip": 0}]
    yield "lost", (CLOSE,), _given(_FRAME_TRUE, outer_lost=0, outer_flip=1)
    yield "lost", (CLOSE,), _given(_FRAME_FALSE, outer_lost=0, outer_flip=0)
    yield "odd", (XOR,), _XOR_TRUE
    yield "won", (OR,), _OR_TRUE
    yield "vacuous", (IMPLIES,), [{"vacuous": 1}, *_IMPLIES_FALSE]
    yield "unequal", (IFF,), _FRAME_FALSE
    # A bit outlasts brackets, and whatever binds tighter than its operator.
    for level, bit in enumerate(_BITS[1:]):
        yield (
            bit,
            (TRUE, FALSE, NOT, PAD, AND, *(XOR, OR, IMPLIES)[: max(0, level - 1)]),
            [{bit: 1}],
        )
        yield bit, (CLOSE,), [{f"outer_{bit}": 1}]


_UNITS = [(bit, tokens, setting) for bit, tokens, condition in _rules() for setting in condition]

# Steps whose inputs are prepared together; it bounds memory on long formulas.
_BLOCK = 256


class StackNetwork(nn.Module):
    """Maps token ids ``[batch, length]``, padded on the right, to one logit each: true if > 0."""

    moves: Tensor

    def __init__(self) -> None:
        super().__init__()
        token_weights = torch.zeros(len(TOKEN_IDS), len(_UNITS))
        frame_weights = torch.zeros(len(_INPUTS), len(_UNITS))
        write_weights = torch.zeros(len(_UNITS), len(_BITS))
        for unit, (bit, tokens, conditions) in enumerate(_UNITS):
            # The unit's input is 1 if everything matches and at most 0 otherwise.
            token_weights[:, unit] = -sum(conditions.values())
            token_weights[[TOKEN_IDS[token] for token in tokens], unit] += 1
            for name, value in conditions.items():
                frame_weights[_INPUTS.index(name), unit] = 1 if value else -1
            write_weights[unit, _BITS.index(bit)] = 1
        self.token_weights = nn.Parameter(token_weights, requires_grad=False)
        self.frame_weights = nn.Parameter(frame_weights, requires_grad=False)
        self.write_weights = nn.Parameter(write_weights, requires_grad=False)
        moves = [(token == OPEN) - (token == CLOSE) for token in TOKEN_IDS]
        self.register_buffer("moves", torch.tensor(moves))

    def forward(self, tokens: Tensor) -> Tensor:
        batch = len(tokens)
        # A last "<->" closes every run, and leaves `unequal` set if the whole is false.
        tokens = nn.functional.pad(tokens, (0, 1), value=TOKEN_IDS[IFF])
        moves = self.moves[tokens.T]
        levels = moves.cumsum(0)
        # All stacks lie end to end in one tensor, each over a spare frame that is never written.
        sizes = levels.amax(0) + 2
        bottoms = sizes.cumsum(0) - sizes + 1
        frames = self.write_weights.new_zeros(int(sizes.sum()), len(_BITS))

        blocks = (torch.split(part, _BLOCK) for part in (tokens.T, moves, levels + bottoms))
        for block_tokens, block_moves, writes in zip(*blocks, strict=True):
            tops = writes - block_moves
            reads = torch.stack((tops, tops - 1), dim=2).flatten(1)
            drives = self.token_weights[block_tokens]
            for drive, read, write in zip(drives, reads, writes, strict=True):
                state = frames.index_select(0, read).view(batch, -1)
                hidden = torch.addmm(drive, state, self.frame_weights).relu_()
                frames.index_copy_(0, write, hidden @ self.write_weights)

        logits: Tensor = 1 - 2 * frames[bottoms, _BITS.index("unequal")]
        return logits


class StackSolver(nsr.Solver[Formula, Formula]):
    """Feeds the stack network a formula's tokens as written. It never looks at the tree."""

    deterministic = True

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self.network = StackNetwork()

    def refusal(self, problem: Formula) -> nsr.Refusal | None:
        if unknown := set(problem.tokens).difference(TOKEN_IDS):
            names = nsr.shorten(" ".join(sorted(unknown)))
            return nsr.Refusal(nsr.VOCABULARY_REFUSAL, f"the network has no token for {names}")
        return None

    @torch.inference_mode()
    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        rows = [torch.tensor([TOKEN_IDS[t] for t in each.problem.tokens]) for each in requests]
        logits = torch.empty(len(rows))
        for batch in _batches([len(row) for row in rows]):
            tokens = pad_sequence([rows[i] for i in batch], True, TOKEN_IDS[PAD])
            logits[batch] = self.network(tokens)
        return [
            nsr.Attempt(Formula.constant(logit > 0), margin=abs(logit)) for logit in logits.tolist()
        ]


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Group rows of similar length, so that padding stays within a fixed budget."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    while order:
        size = max(1, _BATCH_TOKENS // lengths[order[-1]])
        yield order[-size:]
        del order[-size:]
