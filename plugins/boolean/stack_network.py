"""A stack-augmented ReLU network, with weights in closed form, that evaluates any formula.

Each open bracket has a frame of three bits:

- ``won``: an earlier operand of ``|`` in this bracket was true;
- ``lost``: the current run of ``&`` has met a false operand;
- ``flip``: an odd number of ``~`` waits for the next operand.

The bracket's value so far is ``won or not lost``. One hidden layer maps a token, the top frame and
the frame under it to the new top frame. All values are small integers, so floats hold them exactly.
"""

import torch
from torch import Tensor, nn

from nsr.plugins.boolean.formula import AND, CLOSE, FALSE, NOT, OPEN, OR, TOKENS, TRUE

PAD = "pad"
TOKEN_IDS = {token: index for index, token in enumerate((*TOKENS, PAD))}

_BITS = ("won", "lost", "flip")
_INPUTS = (*_BITS, *(f"outer_{bit}" for bit in _BITS))

# A hidden unit sets a bit when the token is one of its own and its inputs have these values.
# The units of one bit exclude each other, so their sum is 0 or 1. No unit fires on "(", which
# therefore starts an all-zero frame.
_UNITS: tuple[tuple[str, tuple[str, ...], dict[str, int]], ...] = (
    ("won", (TRUE, FALSE, NOT, AND, OR, PAD), {"won": 1}),
    ("won", (OR,), {"won": 0, "lost": 0}),
    ("won", (CLOSE,), {"outer_won": 1}),
    ("lost", (TRUE, FALSE, NOT, AND, PAD), {"lost": 1}),
    ("lost", (TRUE,), {"lost": 0, "flip": 1}),
    ("lost", (FALSE,), {"lost": 0, "flip": 0}),
    ("lost", (CLOSE,), {"outer_lost": 1}),
    ("lost", (CLOSE,), {"outer_lost": 0, "outer_flip": 0, "won": 0, "lost": 1}),
    ("lost", (CLOSE,), {"outer_lost": 0, "outer_flip": 1, "won": 1}),
    ("lost", (CLOSE,), {"outer_lost": 0, "outer_flip": 1, "won": 0, "lost": 0}),
    ("flip", (NOT,), {"flip": 0}),
)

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
        self.readout = nn.Parameter(torch.tensor([-1.0, 1.0, 0.0]), requires_grad=False)
        moves = [(token == OPEN) - (token == CLOSE) for token in TOKEN_IDS]
        self.register_buffer("moves", torch.tensor(moves))

    def forward(self, tokens: Tensor) -> Tensor:
        batch = len(tokens)
        moves = self.moves[tokens.T]
        levels = moves.cumsum(0)
        # All stacks lie end to end in one tensor, each over a spare frame that is never written.
        sizes = levels.amax(0) + 2
        bottoms = sizes.cumsum(0) - sizes + 1
        frames = self.readout.new_zeros(int(sizes.sum()), len(_BITS))

        blocks = (torch.split(part, _BLOCK) for part in (tokens.T, moves, levels + bottoms))
        for block_tokens, block_moves, writes in zip(*blocks, strict=True):
            tops = writes - block_moves
            reads = torch.stack((tops, tops - 1), dim=2).flatten(1)
            drives = self.token_weights[block_tokens]
            for drive, read, write in zip(drives, reads, writes, strict=True):
                state = frames.index_select(0, read).view(batch, -1)
                hidden = torch.addmm(drive, state, self.frame_weights).relu_()
                frames.index_copy_(0, write, hidden @ self.write_weights)

        is_false = (frames[bottoms] @ self.readout).relu()
        logits: Tensor = 1 - 2 * is_false
        return logits
