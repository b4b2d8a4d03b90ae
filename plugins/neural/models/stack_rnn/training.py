"""What ``stack-rnn`` learns, in three stages.

1. The actions are mixed by their probabilities, on short examples, until each token has chosen.
2. Each token takes its one action. The states are clustered again and again, and pulled towards
   their centres, while noise keeps apart those that must differ.
3. From now on the network that answers rounds its state to the nearest centre after every token.
   That ends the drift that would spoil long inputs, and leaves a finite machine, whose mistakes
   join the examples. Training goes on unrounded, since no useful gradient passes a rounding.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.labels import declares_steps, has_steps
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import POP, PUSH
from nsr.plugins.neural.machines.proof import Search
from nsr.plugins.neural.models.stack_rnn.examples import (
    DEFAULT_STEPS,
    NO_LABEL,
    Example,
    Examples,
    StackRnnTrainingOptions,
    from_generator,
    from_grammar,
    from_problems,
)
from nsr.plugins.neural.models.stack_rnn.network import (
    ARCHITECTURE,
    Config,
    NetworkMachine,
    StackRnn,
)
from nsr.plugins.neural.trainer import Training, muon_optimizers

# Shares of the steps.
_SOFT_UNTIL, _PULL_FROM, _FULL_PULL, _ALL_CENTRES, _ROUND_FROM = 0.2, 0.2, 0.35, 0.6, 0.7
# Weights in the loss.
_BALANCE, _USAGE, _DECISION, _PULL = 1.0, 0.008, 0.05, 0.5

_SHORT = 11
_CLUSTERING_STEPS, _CLUSTERED_ROWS, _CLUSTERING_ROUNDS = 50, 512, 5
_CLUSTER_RADIUS, _FIRST_CENTRES = 1.0, 0.35
_UNUSED_CODE = 10.0  # So far outside the range of tanh that no state is rounded to it.
_MISTAKE_SHARE = 0.125

_MISTAKES_A_CHECK, _CASES_A_CHECK = 64, 200_000


class StackObjective:
    """The loss of each step.

    Args:
        network: The network to train.
        examples: What it learns from.
        options: The training options.
        steps: How many steps there are in all.
        seed: The seed of the batches.
        find_mistakes: For examples from a grammar: gives rows for expressions within the
            training range that the rounded network gets wrong.
        are_enclosed: Whether each label is that of a subexpression between two tokens.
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
        tokens, inner, answers, is_token = _columns(rows.to(network.start.device))
        settled = self._ramp(step, 0, _SOFT_UNTIL)
        run = network(tokens, soft=settled < 1, noise=self._options.noise * settled)

        loss = _labelled_loss(network.answer, run.states, answers)
        loss += _labelled_loss(network.subexpression, run.hidden, inner)
        if self._are_enclosed:
            # An enclosed subexpression's value is known before its closing token.
            loss += _labelled_loss(network.answer, run.states[:-1], inner[1:])
            # For a while, the state is also asked to hold little but that value.
            share = self._ramp(step, 0, _SOFT_UNTIL) - self._ramp(step, _FULL_PULL, _ALL_CENTRES)
            if share > 0 and self._options.states:
                loss += _PULL * share * _spread_by_label(run.proposed[:-1], inner[1:])
        if settled < 1:
            loss += _action_penalty(network.action_logits().softmax(1), tokens, is_token, settled)
        if step >= self._pull_from:
            proposed = run.proposed[is_token]
            spread = (proposed - network.nearest_code(proposed)).square().sum(1).mean()
            loss += _PULL * self._ramp(step, _PULL_FROM, _FULL_PULL) * spread
        return loss

    @torch.no_grad()
    def _cluster(self, step: int, rng: Random) -> None:
        """Run k-means from centres that are far apart, so that rare states get their own."""
        codes, rows = self._network.codes, self._examples.rows
        # Short examples are mostly outside any subexpression, where the states are rarer.
        chosen = [int(len(rows) * rng.random() ** 2) for _ in range(_CLUSTERED_ROWS)]
        rows = torch.cat([rows[chosen], self.state.get("mistakes", rows[:0])[-_CLUSTERED_ROWS:]])
        tokens, _, _, is_token = _columns(rows.to(codes.device))
        states = self._network(tokens).states[is_token]
        distances = torch.full_like(states[:, 0], torch.inf)
        codes.fill_(_UNUSED_CODE)
        # Few centres at first wear away needless distinctions, which a centre each would preserve.
        share = _FIRST_CENTRES + (1 - _FIRST_CENTRES) * self._ramp(step, _FULL_PULL, _ALL_CENTRES)
        for code in codes[: math.ceil(share * len(codes))]:
            if distances.max() > _CLUSTER_RADIUS:
                code.copy_(states[distances.argmax()])
                distances = distances.minimum((states - code).norm(dim=1))
        for _ in range(_CLUSTERING_ROUNDS):
            nearest = torch.cdist(states, codes).argmin(1)[:, None].expand_as(states)
            codes.scatter_reduce_(0, nearest, states, "mean")


def _columns(rows: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Give the tokens, the two kinds of label, and where there is a token, by time and row."""
    last = (rows[..., 2] != NO_LABEL).int().argmax(1)
    tokens, inner, answers = rows[:, : int(last.max()) + 1].permute(2, 1, 0).contiguous().long()
    return tokens, inner, answers, torch.arange(len(tokens), device=rows.device)[:, None] <= last


def _labelled_loss(layer: torch.nn.Linear, inputs: Tensor, labels: Tensor) -> Tensor:
    labelled = labels != NO_LABEL
    logits = layer(inputs[labelled])
    return cross_entropy(logits, labels[labelled], reduction="sum") / max(1, len(logits))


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


def train(task: Any, options: StackRnnTrainingOptions, job: nsr.TrainingJob) -> dict[str, Any]:
    """Train a network, or go on where the same job stopped, and give figures about it."""
    source = "input" if job.problems is not None else options.source(task)
    grammar = Grammar(task.grammar()) if source == "grammar" else None
    if not (grammar or has_steps(task) or "labels" in options.model_fields_set):
        options = options.model_copy(update={"labels": "final"})
    training, trained_range = Training(ARCHITECTURE, task, options, job), {}
    if job.problems is not None:
        examples = Examples(from_problems(task, job.problems, options))
    elif grammar is not None:
        drawn = list(from_grammar(task, grammar, options, job.seed))
        depths = {grammar.depth(each.tokens) for each in drawn}
        examples, trained_range = Examples(drawn), {"depth": (min(depths), max(depths))}
    else:
        examples = Examples(from_generator(task, options, job.seed))
    config = Config(
        tokens=examples.tokens,
        answers=examples.answers,
        trained_range=trained_range | {"length": (examples.lengths[0], examples.lengths[-1])},
        **options.model_dump(include={"width", "hidden", "states"}),
    )
    network, steps = training.build(lambda: StackRnn(config)), training.steps(DEFAULT_STEPS)
    mistakes = grammar and partial(_mistakes, task, grammar, network, config, examples)
    are_enclosed = grammar is not None and not declares_steps(task)
    return training.fit(
        network,
        StackObjective(network, examples, options, steps, job.seed, mistakes, are_enclosed),
        config,
        steps,
        examples.fingerprint,
        figures=lambda: {"labels": options.labels, **_stack_use(NetworkMachine(network, config))},
        recipe={"data": source},
        # Muon gets the cell off its first plateau in a fraction of the steps that AdamW needs.
        optimizer=muon_optimizers(network, [network.read, network.write]),
        device=None,  # It always trains in float32.
    )


def _stack_use(machine: NetworkMachine) -> dict[str, str]:
    return {
        name: " ".join(token for token, (own, _) in machine.actions.items() if own == action)
        for name, action in (("pushes", PUSH), ("pops", POP))
    }


def _mistakes(
    task: Any, grammar: Grammar, network: StackRnn, config: Config, examples: Examples
) -> Tensor:
    """Give rows for the shortest expressions that are answered wrongly, within training's range."""
    (_, length), (_, depth) = config.trained_range["length"], config.trained_range["depth"]
    if not grammar.tokens.issubset(config.tokens):
        return examples.encode([], length)
    search = Search(NetworkMachine(network, config), grammar)
    labelled = (
        (outcome, tuple(task.encode_answer(grammar.values[outcome.value])))
        for outcome in search.outcomes(_CASES_A_CHECK, length)
    )
    wrong = (
        Example(outcome.tokens, value, {})
        for outcome, value in labelled
        if value != config.answers[outcome.answer]
        and value in config.answers
        and grammar.depth(outcome.tokens) <= depth
    )
    return examples.encode(list(islice(wrong, _MISTAKES_A_CHECK)), length)
