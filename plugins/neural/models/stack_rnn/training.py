"""How ``stack-rnn`` learns, from final answers alone.

1. Examples start short, and grow as the network masters them. Each batch is shared out among the
   likely choices of actions, until one makes far fewer mistakes, or else the best is kept.
2. The states are clustered again and again, and pulled towards their centres, while noise keeps
   apart those that must differ.
3. The network that answers rounds its state to the nearest centre after every token. That ends the
   drift that would spoil long inputs, and leaves a finite machine. Its mistakes join the examples,
   until it makes none. Training itself stays unrounded, since no useful gradient passes a rounding.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from random import Random
from typing import Any

import torch
from torch import Tensor

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.labels import declares_steps
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import POP, PUSH
from nsr.plugins.neural.machines.proof import Search
from nsr.plugins.neural.models.stack_rnn.actions import likely_actions
from nsr.plugins.neural.models.stack_rnn.examples import (
    NO_LABEL,
    Batch,
    Example,
    Examples,
    StackRnnTrainingOptions,
    gather_examples,
    labelled_loss,
)
from nsr.plugins.neural.models.stack_rnn.mixing import MixingObjective
from nsr.plugins.neural.models.stack_rnn.network import (
    ARCHITECTURE,
    UNUSED_CODE,
    Config,
    NetworkMachine,
    StackRnn,
    nearest,
)
from nsr.plugins.neural.trainer import Training, muon_optimizers

# Lengths: the first, the least at which actions are compared, and the last that must be mastered.
_FIRST, _TELLING, _LAST = 7, 14, 24
_MASTERY, _LONGEST_TRIAL = 0.85, 400
# Steps. The last three count from the start of the second stage.
_WARM_UP, _CLUSTERING_STEPS, _CHECKING_STEPS, _FULL_PULL, _COOL_DOWN = 100, 50, 100, 300, 1500
_LEAST_RATE, _PULL, _PULLING_SHARE = 0.06, 10.0, 0.25
_PULLING_RADIUS, _ROUNDING_RADIUS, _CLUSTERED_ROWS, _CLUSTERING_ROUNDS = 1.0, 0.5, 384, 4
_SAMPLE, _FEW, _MENDINGS = 1024, 0.002, 5
_MISTAKE_SHARE, _MISTAKES_A_CHECK, _CASES_A_CHECK = 0.125, 128, 500_000


class MasteryObjective:
    """The loss of each step. Each stage lasts as long as the network needs.

    Args:
        network: The network to train.
        examples: What it learns from.
        options: The training options.
        steps: The most steps. The first stage may take half of them.
        seed: The seed of the batches.
        find_mistakes: For examples from a grammar: gives rows for expressions within the
            training range that the rounded network gets wrong.
        choices: The actions to try, as ``likely_actions`` gives them. The last is to only keep.
    """

    def __init__(
        self,
        network: StackRnn,
        examples: Examples,
        options: StackRnnTrainingOptions,
        steps: int,
        seed: int,
        find_mistakes: Callable[[], Tensor] | None,
        choices: Tensor,
    ) -> None:
        self._network, self._examples, self._options = network, examples, options
        self._steps, self._seed, self._find_mistakes = steps, seed, find_mistakes
        self._device = network.start.device
        self._last = min(_LAST, examples.lengths[-1])
        self.state = {
            "choices": choices,
            "errors": torch.ones(len(choices)),
            "accuracy": torch.zeros(len(choices)),
            "length": torch.tensor(min(_FIRST, self._last)),
            "steps_at_last": torch.tensor(0),
            "mastered_at": torch.tensor(steps),
            "centres": torch.zeros(0, options.width),
            "mistakes": examples.rows[:0],
        }
        network.set_actions(choices[0])

    def rate(self, step: int) -> float:
        """Give the step's share of the learning rate."""
        cooling = max(_LEAST_RATE, 1 - self._since_mastery(step) / _COOL_DOWN)
        return min(1, (step + 1) / _WARM_UP, cooling)

    def losses(self, step: int) -> Iterator[Tensor]:
        """Yield the step's loss."""
        rng = Random(nsr.derive_seed(self._seed, "batch", step))
        since, state = self._since_mastery(step), self.state
        if since >= 0 and since % _CLUSTERING_STEPS == 0 and self._options.states:
            state["centres"] = self._cluster(
                math.ceil(_PULLING_SHARE * self._options.states), _PULLING_RADIUS, rng
            )
        rows = self._draw(since, rng)
        # Each row's choice of actions turns with the step, in case there are few rows.
        tried = (torch.arange(len(rows)) + step) % len(state["choices"])
        is_wrong = torch.zeros(len(rows))
        if len(own := parallel.share(torch.arange(len(rows)))):
            loss, is_wrong[own] = self._loss(rows[own], state["choices"][tried[own]], since)
            yield loss * len(own) / len(rows)
        if since < 0:
            self._advance(step, parallel.summed(is_wrong.to(self._device)).cpu(), tried)

    def is_finished(self, done: int) -> bool:
        """Now and then round the network, and collect its mistakes. Say if there were none."""
        since = self._since_mastery(done)
        if done < self._steps and (since < _FULL_PULL or since % _CHECKING_STEPS):
            return False
        rows, rng = self._examples.rows, Random(nsr.derive_seed(self._seed, "check", done))
        sample = rows[rng.sample(range(len(rows)), min(_SAMPLE, len(rows)))]
        found = self._wrong(sample, None)
        if self._options.states and (len(found) <= len(sample) * _FEW or done == self._steps):
            found = self._round(sample, len(found), rng)
        self.state["mistakes"] = torch.cat([self.state["mistakes"], found])
        return bool(self._network.rounds) and not len(found)

    def _round(self, sample: Tensor, errors: int, rng: Random) -> Tensor:
        """Choose the states that the network is rounded to, and give its mistakes with them."""
        network, most = self._network, self._options.states
        centres = self._cluster(most, _ROUNDING_RADIUS, rng)
        for _ in range(_MENDINGS):
            network.codes.data.fill_(UNUSED_CODE)[: len(centres)] = centres
            found = self._wrong(sample, centres)
            # Rounding a network that has not learned the task would only lower its score.
            network.rounds.fill_(len(found) <= errors + len(sample) // 100)
            if not len(found):
                rows = self._examples.rows
                found = self._find_mistakes() if self._find_mistakes else self._wrong(rows, centres)
            found = found[:_MISTAKES_A_CHECK]
            if not len(found) or len(self._wrong(found, None)):
                break
            # Rounding alone is at fault, so the states on these mistakes' way need centres.
            centres = _spread(self._states(found, centres), centres, most, _ROUNDING_RADIUS / 2)
        return found

    def _since_mastery(self, step: int) -> int:
        return step - int(self.state["mastered_at"])

    def _draw(self, since: int, rng: Random) -> Tensor:
        """Take examples up to one length, the first half of them from its three longest."""
        lengths, size = self._examples.lengths, self._options.batch
        longest = int(self.state["length"])
        if since >= 0:  # Every second batch is short, which is cheap.
            longest = rng.randint(*sorted((_FIRST, lengths[-1] if since % 2 else _TELLING)))
        end = max(bisect_right(lengths, longest), len(lengths) // 50, 1)
        start = bisect_left(lengths, lengths[end - 1] - 2)
        chosen = rng.choices(range(start, end), k=size - size // 2)
        rows = self._examples.rows[chosen + rng.choices(range(end), k=size // 2)]
        if since % 2 and len(mistakes := self.state["mistakes"]):
            for place in range(int(_MISTAKE_SHARE * size * 2)):  # The newer, the likelier.
                rows[place] = mistakes[-1 - int(len(mistakes) * rng.random() ** 2)]
        return rows

    def _loss(self, rows: Tensor, actions: Tensor, since: int) -> tuple[Tensor, Tensor]:
        """Give the loss, and for each row whether it was answered wrongly."""
        network, batch = self._network, Batch.of(rows.to(self._device))
        pull = min(1, max(0, since / _FULL_PULL))
        noise = self._options.noise * (int(self.state["length"]) / self._last + pull) / 2
        moves = actions.to(self._device).T.gather(0, batch.tokens)
        run = network(batch.tokens, network.stack(moves * batch.is_token), noise)
        loss = labelled_loss(network.answer, run.states, batch.answers)
        if self._options.labels == "steps":
            loss += labelled_loss(network.subexpression, run.hidden, batch.inner)
        if len(centres := self.state["centres"].to(self._device)):
            proposed = run.proposed[batch.is_token]
            loss += _PULL * pull * (proposed - nearest(proposed, centres)).square().mean()
        return loss, self._is_wrong(run.states, batch).float().cpu()

    def _advance(self, step: int, is_wrong: Tensor, tried: Tensor) -> None:
        """Lengthen the examples once they are mastered, and drop actions that fall far behind."""
        state, longest = self.state, len(tried) - len(tried) // 2
        errors, accuracy = state["errors"], state["accuracy"]
        errors.lerp_(errors.scatter_reduce(0, tried, is_wrong, "mean", include_self=False), 0.03)
        is_right = 1 - is_wrong[:longest]
        now = accuracy.scatter_reduce(0, tried[:longest], is_right, "mean", include_self=False)
        accuracy.lerp_(now, 0.1)
        state["steps_at_last"] += state["length"] == self._last
        is_late = 2 * (step + 1) >= self._steps
        if is_late or state["length"] >= min(_TELLING, self._last):
            # Where the strings suggest a stack, doing without one has to be twice as good.
            handicapped = errors * (2 - state["choices"].any(1).float())
            is_kept = handicapped <= 2 * handicapped.min() + 0.01
            if is_late or state["steps_at_last"] >= _LONGEST_TRIAL:
                is_kept = torch.arange(len(errors)) == handicapped.argmin()
            state |= {name: state[name][is_kept] for name in ("choices", "errors", "accuracy")}
            self._network.set_actions(state["choices"][handicapped[is_kept].argmin()])
        is_mastered = state["accuracy"].max() > _MASTERY
        if is_late or (is_mastered and state["length"] >= self._last and len(errors) == 1):
            state["mastered_at"], state["length"] = torch.tensor(step + 1), torch.tensor(self._last)
        elif is_mastered and state["length"] < self._last:
            state["length"] += 1
            state["accuracy"] *= 0.8

    @torch.no_grad()
    def _is_wrong(self, states: Tensor, batch: Batch) -> Tensor:
        chosen: Tensor = self._network.answer(states).argmax(-1)
        return ((chosen != batch.answers) & (batch.answers != NO_LABEL)).any(0)

    @torch.no_grad()
    def _wrong(self, rows: Tensor, centres: Tensor | None) -> Tensor:
        """Give the rows that are answered wrongly, with states rounded to any centres."""
        found = []
        for part in rows.split(_SAMPLE):
            batch = Batch.of(part.to(self._device))
            states = self._network(batch.tokens, centres=centres).states
            found.append(part[self._is_wrong(states, batch).cpu()])
        return torch.cat(found)

    @torch.no_grad()
    def _states(self, rows: Tensor, centres: Tensor | None = None) -> Tensor:
        batch = Batch.of(rows.to(self._device))
        states: Tensor = self._network(batch.tokens, centres=centres).proposed[batch.is_token]
        return states

    def _cluster(self, most: int, radius: float, rng: Random) -> Tensor:
        """Run k-means from centres that are far apart, so that rare states get their own."""
        rows, mistakes = self._examples.rows, self.state["mistakes"]
        # Short examples are mostly outside any subexpression, where the states are rarer.
        rows = rows[[int(len(rows) * rng.random() ** 2) for _ in range(_CLUSTERED_ROWS)]]
        mistakes = mistakes[rng.sample(range(len(mistakes)), min(_CLUSTERED_ROWS, len(mistakes)))]
        states = self._states(torch.cat([rows, mistakes]))
        centres = _spread(states, states[:1], most, radius)
        for _ in range(_CLUSTERING_ROUNDS):
            owners = torch.cdist(states, centres).argmin(1)[:, None].expand_as(states)
            centres.scatter_reduce_(0, owners, states, "mean")
        return centres


def _spread(states: Tensor, centres: Tensor, most: int, radius: float) -> Tensor:
    """Make the farthest state a centre, again and again, until all are within the radius of one."""
    squares, added = states.square().sum(1), list[int]()
    distances = torch.cdist(states, centres).amin(1).square()
    while len(centres) + len(added) < most and distances.max() > radius**2:
        added.append(farthest := int(distances.argmax()))
        own = torch.addmv(squares + squares[farthest], states, states[farthest], alpha=-2)
        distances = distances.minimum(own)
    return torch.cat([centres, states[added]])


def train(task: Any, options: StackRnnTrainingOptions, job: nsr.TrainingJob) -> dict[str, Any]:
    """Train a network, or go on where the same job stopped, and give figures about it."""
    training = Training(ARCHITECTURE, task, options, job)
    options = training.options
    source = "input" if job.problems is not None else options.source(task)
    grammar = Grammar(task.grammar()) if source == "grammar" else None
    examples = gather_examples(task, grammar, options, job)
    config = Config(
        tokens=examples.tokens,
        answers=examples.answers,
        trained_range=examples.trained_range,
        **options.model_dump(include={"cell", "width", "hidden", "states"}),
    )
    network = training.build(lambda: StackRnn(config))
    steps = training.steps(6000 if options.cell == "product" else 3000)
    mistakes = partial(_mistakes, task, grammar, network, config, examples) if grammar else None
    common = network, examples, options, steps, job.seed, mistakes
    objective: MasteryObjective | MixingObjective
    if options.cell == "product":
        objective = MasteryObjective(*common, _actions_to_try(task, examples, job.seed))
        pace = {"schedule": objective.rate, "until": objective.is_finished}
    else:
        objective, pace = MixingObjective(*common, bool(grammar and not declares_steps(task))), {}
    return training.fit(
        network,
        objective,
        config,
        steps,
        examples.fingerprint,
        figures=lambda: {"labels": options.labels, **_stack_use(NetworkMachine(network, config))},
        recipe={"data": source},
        # Muon gets the cell off its first plateau in a fraction of the steps that AdamW needs.
        optimizer=muon_optimizers(network, [network.read, network.write]),
        device=None,  # It always trains in float32.
        **pace,
    )


def _actions_to_try(task: Any, examples: Examples, seed: int) -> Tensor:
    only_keep = torch.zeros(1, len(examples.tokens), dtype=torch.long)
    # Finitely many states are enough for such a task, and a stack would only hinder the proof.
    if isinstance(task, nsr.SequenceTask) and type(task).step is not nsr.SequenceTask.step:
        return only_keep
    rows, rng = examples.rows, Random(nsr.derive_seed(seed, "actions"))
    batch = Batch.of(rows[rng.choices(range(len(rows) // 2, len(rows)), k=128)])
    if () in examples.answers:  # The blank that ends an answer has nothing to pop.
        batch = batch._replace(is_token=batch.is_token & (batch.answers != 0))
    return torch.cat([likely_actions(batch.tokens, batch.is_token, only_keep.shape[1]), only_keep])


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
        return examples.encode([])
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
    return examples.encode(list(islice(wrong, _MISTAKES_A_CHECK)))
