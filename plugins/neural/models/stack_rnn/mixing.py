"""How ``stack-rnn`` learns with ``cell=relu``, which needs ``labels=steps`` on a hard task.

Here the gradient chooses the actions, so it suits a language with too many tokens to list choices.
For a fifth of the steps each token mixes its three actions. The states are then pulled towards
centres, rounded and mended as in ``training``, but on a fixed schedule.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import embedding

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.machines.machine import KEEP, POP, PUSH
from nsr.plugins.neural.models.stack_rnn.examples import (
    NO_LABEL,
    Batch,
    Examples,
    StackRnnTrainingOptions,
    labelled_loss,
)
from nsr.plugins.neural.models.stack_rnn.network import UNUSED_CODE, Stack, StackRnn, nearest

# Shares of the steps.
_SOFT_UNTIL, _PULL_FROM, _FULL_PULL, _ALL_CENTRES, _ROUND_FROM = 0.2, 0.2, 0.35, 0.6, 0.7
# Weights in the loss.
_BALANCE, _USAGE, _DECISION, _PULL = 1.0, 0.008, 0.05, 0.5

_SHORT = 11
_CLUSTERING_STEPS, _CLUSTERED_ROWS, _CLUSTERING_ROUNDS = 50, 512, 5
_CLUSTER_RADIUS, _FIRST_CENTRES = 1.0, 0.35
_MISTAKE_SHARE = 0.125
_SLOTS = 4


class MixingObjective:
    """The loss of each step. The first arguments are those of ``MasteryObjective``.

    ``are_enclosed`` says whether each label is that of a subexpression between two tokens.
    """

    def __init__(
        self,
        network: StackRnn,
        examples: Examples,
        options: StackRnnTrainingOptions,
        steps: int,
        seed: int,
        find_mistakes: Callable[[], Tensor] | None,
        are_enclosed: bool,
    ) -> None:
        self._are_enclosed = are_enclosed
        self.state: dict[str, Tensor] = {}
        self._network, self._examples, self._options = network, examples, options
        self._steps, self._seed, self._find_mistakes = steps, seed, find_mistakes
        self._pull_from, self._round_from = (
            int(share * steps) if options.states else steps for share in (_PULL_FROM, _ROUND_FROM)
        )

    def losses(self, step: int) -> Iterator[Tensor]:
        """Yield the step's loss."""
        rng = Random(nsr.derive_seed(self._seed, "batch", step))
        if step in range(self._pull_from, self._round_from, _CLUSTERING_STEPS):
            self._cluster(step, rng)
        elif step in range(self._round_from, self._steps, _CLUSTERING_STEPS):
            self._mend(step, rng)
        batch = self._batch(step, rng)
        if len(own := parallel.share(batch)):
            yield self._loss(own, step) * len(own) / len(batch)

    def _mend(self, step: int, rng: Random) -> None:
        """Add the rounded network's mistakes. A rare state among them may need its own centre."""
        if step == self._round_from or self._find_mistakes is None:
            self._cluster(step, rng)
            self._network.rounds.fill_(True)
        if self._find_mistakes and len(found := self._find_mistakes()):
            self.state["mistakes"] = torch.cat([self.state.get("mistakes", found[:0]), found])
            self._cluster(step, rng)

    def _ramp(self, step: int, first: float, last: float) -> float:
        """Rise from 0 to 1 between two shares of the steps."""
        return min(1, max(0, step / self._steps - first) / (last - first))

    def _batch(self, step: int, rng: Random) -> Tensor:
        """Take examples up to one length. That is mostly short, which is cheap, and grows."""
        lengths, size = self._examples.lengths, self._options.batch
        growth = self._ramp(step, _SOFT_UNTIL, _ROUND_FROM) * min(rng.random(), rng.random())
        longest = _SHORT + round(growth * max(0, lengths[-1] - _SHORT))
        end = max(bisect_right(lengths, longest), len(lengths) // 20, 1)
        rows = self._examples.rows[rng.choices(range(rng.choice((0, end // 2)), end), k=size)]
        if len(mistakes := self.state.get("mistakes", rows[:0])):
            chosen = rng.choices(range(len(mistakes)), k=int(_MISTAKE_SHARE * size))
            rows[: len(chosen)] = mistakes[chosen]
        return rows

    def _loss(self, rows: Tensor, step: int) -> Tensor:
        network = self._network
        tokens, inner, answers, is_token = Batch.of(rows.to(network.start.device))
        settled = self._ramp(step, 0, _SOFT_UNTIL)
        stack = _mixed_stack(network, tokens) if settled < 1 else None
        run = network(tokens, stack, self._options.noise * settled)

        loss = labelled_loss(network.answer, run.states, answers)
        loss += labelled_loss(network.subexpression, run.hidden, inner)
        if self._are_enclosed:
            # An enclosed subexpression's value is known before its closing token.
            loss += labelled_loss(network.answer, run.states[:-1], inner[1:])
            # For a while, the state is also asked to hold little but that value.
            share = self._ramp(step, 0, _SOFT_UNTIL) - self._ramp(step, _FULL_PULL, _ALL_CENTRES)
            if share > 0 and self._options.states:
                loss += _PULL * share * _spread_by_label(run.proposed[:-1], inner[1:])
        if settled < 1:
            loss += _action_penalty(network.action_logits().softmax(1), tokens, is_token, settled)
        if step >= self._pull_from:
            proposed = run.proposed[is_token]
            spread = (proposed - nearest(proposed, network.codes)).square().sum(1).mean()
            loss += _PULL * self._ramp(step, _PULL_FROM, _FULL_PULL) * spread
        return loss

    @torch.no_grad()
    def _cluster(self, step: int, rng: Random) -> None:
        """Run k-means from centres that are far apart, so that rare states get their own."""
        codes, rows = self._network.codes, self._examples.rows
        # Short examples are mostly outside any subexpression, where the states are rarer.
        chosen = [int(len(rows) * rng.random() ** 2) for _ in range(_CLUSTERED_ROWS)]
        rows = torch.cat([rows[chosen], self.state.get("mistakes", rows[:0])[-_CLUSTERED_ROWS:]])
        tokens, _, _, is_token = Batch.of(rows.to(codes.device))
        states = self._network(tokens).states[is_token]
        distances = torch.full_like(states[:, 0], torch.inf)
        codes.fill_(UNUSED_CODE)
        # Few centres at first wear away needless distinctions, which a centre each would preserve.
        share = _FIRST_CENTRES + (1 - _FIRST_CENTRES) * self._ramp(step, _FULL_PULL, _ALL_CENTRES)
        for code in codes[: math.ceil(share * len(codes))]:
            if distances.max() > _CLUSTER_RADIUS:
                code.copy_(states[distances.argmax()])
                distances = distances.minimum((states - code).norm(dim=1))
        for _ in range(_CLUSTERING_ROUNDS):
            owners = torch.cdist(states, codes).argmin(1)[:, None].expand_as(states)
            codes.scatter_reduce_(0, owners, states, "mean")


def _mixed_stack(network: StackRnn, tokens: Tensor) -> Stack:
    """Each action is a matrix from (state, stack) to (state, what is popped, new stack)."""
    moves = torch.zeros(3, 2 + _SLOTS, 1 + _SLOTS, device=tokens.device)
    moves[:, 0, 0] = 1
    moves[PUSH, 2:, :-1] = moves[POP, 1:-1, 1:] = moves[KEEP, 2:, 1:] = torch.eye(_SLOTS)
    moves = torch.einsum("ta,aij->tij", network.action_logits().softmax(1), moves)
    by_time = iter(embedding(tokens, moves.flatten(1)))
    stack = network.start.new_zeros(tokens.shape[1], _SLOTS, len(network.start))

    def move(state: Tensor) -> Tensor:
        nonlocal stack
        moved = next(by_time).view(-1, *moves.shape[1:]).bmm(torch.cat([state[:, None], stack], 1))
        seen, stack = moved.split([2, _SLOTS], 1)
        return torch.flatten(seen, 1)

    return move


def _spread_by_label(states: Tensor, labels: Tensor) -> Tensor:
    """Give the mean squared distance of a labelled state from the mean of those with its label."""
    states, labels = states[labels != NO_LABEL], labels[labels != NO_LABEL]
    alike = (labels[:, None] == labels).to(states.dtype)
    means = alike @ states.detach() / alike.sum(1, keepdim=True)
    return (states - means).square().sum() / max(1, len(states))


def _action_penalty(actions: Tensor, tokens: Tensor, is_token: Tensor, settled: float) -> Tensor:
    """The stack should end empty, be used by some token but by few, and be used decisively."""
    left = ((actions[:, PUSH] - actions[:, POP])[tokens] * is_token).sum(0)
    usage = actions[:, [PUSH, POP]].sum(0)
    doubt = (1 - actions.square().sum(1)).sum()
    penalty = (1 - usage).relu().square().sum() + _USAGE * usage.sum()
    return penalty + _BALANCE * left.square().mean() + _DECISION * settled**2 * doubt
