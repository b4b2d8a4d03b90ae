"""Which tokens might push and which pop, judged from the training strings alone.

A stack is of use where pops match pushes. So each way of giving actions to tokens is scored by its
mismatches: pops that find the stack empty, and pushes that are left on it. Training tries the best.
"""

import math
from itertools import combinations, product

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from nsr.plugins.neural.models.stack_rnn.network import heights

_MOST_LISTED, _MOST_RUN, _MOST_TRIED = 600_000, 1000, 4
# Mismatches for each push. Tokens that come at random have over 0.5 in strings of 30.
_MOST_MISMATCHES, _NEARLY_BEST = 0.4, 1.5


def likely_actions(tokens: Tensor, is_token: Tensor, kinds: int) -> Tensor:
    """Give a row for each choice that is worth a trial, with 1 for push, -1 for pop and 0 for keep.

    Args:
        tokens: A sample of strings, by time and row.
        is_token: Where these are not padding.
        kinds: The number of different tokens.
    """
    counts = (one_hot(tokens, kinds) * is_token[..., None]).sum(0).float()
    choices = _choices(kinds)
    pushes = choices.relu() @ counts.sum(0)
    # Counting alone rules out most, before any stack is run.
    surplus = ((choices @ (counts.T @ counts)) * choices).sum(1) / pushes.square()
    kept = surplus.nan_to_num(math.inf).argsort(stable=True)[:_MOST_RUN]
    choices, pushes = choices[kept].to(torch.int16), pushes[kept]
    if not len(choices):
        return choices.long()
    moves = choices.T[tokens] * is_token[..., None]
    stack = heights(moves)
    empty_pops = stack[-1] - moves.sum(0)
    mismatches = ((stack[-1] + empty_pops).sum(0) / pushes).nan_to_num(math.inf)
    is_likely = mismatches <= min(_MOST_MISMATCHES, _NEARLY_BEST * float(mismatches.min()))
    fullness = (stack[1:] * is_token[..., None]).sum((0, 1))[is_likely]
    return choices[is_likely][fullness.argsort(descending=True, stable=True)[:_MOST_TRIED]].long()


def _choices(kinds: int) -> Tensor:
    """List all choices for up to 12 tokens, and beyond that those in which the fewest act."""
    found, listed = [torch.zeros(0, kinds)], 0
    for acting in range(2, kinds + 1):
        if (listed := listed + math.comb(kinds, acting) * 2**acting) > _MOST_LISTED:
            break
        signs = torch.tensor([*product((1.0, -1.0), repeat=acting)][1:-1])
        places = torch.tensor([*combinations(range(kinds), acting)])
        found.append((signs @ one_hot(places, kinds).float()).flatten(0, 1))
    return torch.cat(found)
