"""What the rewriter learns, and on which steps."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

import nsr
from nsr import derive_seed
from nsr.plugins.boolean.solvers.rewriter import steps
from nsr.plugins.boolean.solvers.rewriter.network import (
    CERTIFIED_VARIABLES,
    LONGEST,
    NAMES,
    ROWS,
    SLOTS,
    TOKENS,
    Rewriter,
    RewriterShape,
    first_state,
)
from nsr.plugins.neural import EQUALS, PAD, parallel
from nsr.plugins.neural.data import SequenceConfig
from nsr.plugins.neural.decoding import logit_margin
from nsr.plugins.neural.labels import Labels
from nsr.plugins.neural.trainer import Training, TrainingOptions, muon_optimizers, scores

# A batch runs in parts of about one length, which saves most of the padding.
_PART = 128
_SCORED_AT_ONCE = 4096
_PROBE_GAIN = 4

# The certificate allows no error, so a quarter of each batch goes to the steps that it checks:
# some drawn by size, some uniformly, and some from those with the lowest margins.
_BY_SIZE, _UNIFORM, _HARD = 0.11, 0.10, 0.04
_RESCORE_AT = (0.8, 0.92)
_HARD_STEPS = 1024

# People type `A ^ B ^ C ^ D`, but random operands almost never give its 16 literals. Such steps are
# slow to train on, so they join only for the last part of the training.
_READ_ONCE, _READ_ONCE_FROM = 0.08, 0.72

ARCHITECTURE = "rewriter"
DEFAULT_STEPS = 8000

_HELD_OUT_DRAWS = 10_000


class StepObjective:
    """The answer's tokens, and the truth tables of the operands that the encoder has read.

    Args:
        model: The network to train.
        variables: The most variables in a step.
        batch: Steps in a batch.
        table_weight: The weight of the loss on truth tables.
        total: The number of batches in the whole training.
        seed: Decides the batches.
    """

    def __init__(
        self,
        model: Rewriter,
        *,
        variables: int,
        batch: int,
        table_weight: float,
        total: int,
        seed: int,
    ) -> None:
        self.state: dict[str, Tensor] = {}
        self._model = model
        self._variables = variables
        self._certified = min(variables, CERTIFIED_VARIABLES)
        self._batch = batch
        self._table_weight = table_weight
        self._total = total
        self._seed = seed

    def losses(self, step: int) -> Iterator[Tensor]:
        """Yield the loss of one batch."""
        batch = self._choose(step)
        tables = steps.operand_tables(steps.questions(batch))
        if not (own := list(parallel.share(range(len(batch))))):
            return
        last, table_loss = _read(self._model, batch[own], tables[own])
        token_loss = sum(
            cross_entropy(logits, targets.flatten(), ignore_index=PAD, reduction="sum")
            for _, logits, targets in _write(self._model, batch[own], last)
        )
        yield token_loss / len(batch) + self._table_weight * table_loss / int((tables >= 0).sum())

    def _choose(self, step: int) -> steps.Array:
        rng = np.random.default_rng(derive_seed(self._seed, "batch", step))
        every = steps.every_step(self._certified)
        if step in (round(share * self._total) for share in _RESCORE_AT):
            # A short training scores only as many steps as it can afford.
            scored = rng.permutation(every)[: self._total * self._batch // 8 + 1]
            lowest = margins(self._model, scored).argsort(stable=True)[:_HARD_STEPS]
            self.state["hard"] = torch.from_numpy(scored)[lowest]
        hard = self.state["hard"].numpy() if self.state else every
        parts = [
            steps.draw(rng, int(_BY_SIZE * self._batch), self._certified),
            rng.choice(every, int(_UNIFORM * self._batch)),
            rng.choice(hard, int(_HARD * self._batch)),
        ]
        if self._variables == len(NAMES) and step >= _READ_ONCE_FROM * self._total:
            parts.append(steps.draw_read_once(rng, int(_READ_ONCE * self._batch)))
        rest = steps.draw(rng, self._batch - sum(map(len, parts)), self._variables)
        return np.concatenate((*parts, rest))


@torch.no_grad()
def margins(model: Rewriter, scored: steps.Array) -> Tensor:
    """Give each step's least lead of a right token over the best other one.

    It is positive exactly when greedy decoding writes the very formula that training asks for.
    """
    least = torch.empty(len(scored))
    for start in range(0, len(scored), _SCORED_AT_ONCE):
        batch = scored[start : start + _SCORED_AT_ONCE]
        for part, logits, targets in _write(model, batch, _read(model, batch)[0]):
            leads = logit_margin(logits, targets.reshape(-1, 1)).view(targets.shape)
            least[start + part] = leads.masked_fill(targets == PAD, torch.inf).amin(0).cpu()
    return least


def _by_length(model: Rewriter, padded: steps.Array) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield the numbers of rows that are about as long as each other, and their tokens."""
    rows = torch.from_numpy(padded)
    lengths = (rows != PAD).sum(1)
    for part in torch.split(lengths.argsort(stable=True), _PART):
        yield part, rows[part, : int(lengths[part[-1]])].T.to(model.probe.weight.device)


def _read(
    model: Rewriter, batch: steps.Array, tables: steps.Array | None = None
) -> tuple[Tensor, Tensor]:
    """Give the encoder's last output for each step, and the summed loss on ``tables``."""
    device = model.probe.weight.device
    order, last, loss = [], [], torch.zeros((), device=device)
    for part, tokens in _by_length(model, steps.questions(batch)):
        outputs = model.read(tokens)
        order.append(part)
        last.append(outputs.transpose(0, 1)[tokens.T == EQUALS])
        if tables is not None:
            wanted = torch.from_numpy(tables)[part, : len(tokens)].transpose(0, 1).to(device)
            logits = model.probe(outputs).unflatten(2, (SLOTS, ROWS))[wanted >= 0]
            bits = wanted[wanted >= 0][:, None] >> torch.arange(ROWS, device=device) & 1
            loss = loss + binary_cross_entropy_with_logits(
                _PROBE_GAIN * logits.float(), bits.float(), reduction="sum"
            )
    return torch.cat(last)[torch.cat(order).argsort()], loss


def _write(
    model: Rewriter, batch: steps.Array, last: Tensor
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Yield row numbers, the logits after each right token so far, and the right tokens."""
    cell, context = model.prepare(last)
    for part, targets in _by_length(model, steps.answers(batch)):
        tokens = torch.cat((torch.full_like(targets[:1], EQUALS), targets[:-1]))
        logits, _ = model.write(tokens, context[part], first_state(cell[part]))
        yield part, logits.flatten(0, 1).float(), targets


class RewriterTrainingOptions(RewriterShape, TrainingOptions):
    """The defaults are those of the shipped checkpoint."""

    added_later = frozenset({"labels"})

    labels: Labels = Field(
        default="steps", description="With steps, it also learns its subformulas' truth tables"
    )
    batch: int = Field(default=512, ge=1, description="Examples a step")
    learning_rate: float = Field(default=8e-3, gt=0, description="Peak of the one-cycle schedule")
    weight_decay: float = Field(default=0.06, ge=0, description="Of the matrices that Muon trains")
    table_weight: float = Field(
        default=4.0, ge=0, description="Weight of the loss on the truth tables of subformulas"
    )


def train_rewriter(
    task: Any, options: RewriterTrainingOptions, job: nsr.TrainingJob
) -> dict[str, Any]:
    """Train on random steps, and score the network on steps that were held out.

    Args:
        task: The Boolean task. Its options have no say in the data.
        options: The network's shape and the recipe.
        job: Where to write, for how long to train, and the seed.

    Returns:
        The trainer's figures and, with 4 variables, ``held_out``.

    Raises:
        NsrError: The job has problems of its own.
    """
    if job.problems is not None:
        raise nsr.NsrError("the rewriter draws its own training steps; leave out --input")
    training = Training(ARCHITECTURE, task, options, job)
    config = SequenceConfig(
        shape=options.model_dump(include=set(RewriterShape.model_fields)),
        tokens=list(TOKENS),
        longest_completion=LONGEST + 1,
    )
    model = training.build(lambda: Rewriter(options, len(config.vocabulary)))
    total = training.steps(DEFAULT_STEPS)
    objective = StepObjective(
        model,
        variables=options.variables,
        batch=options.batch,
        table_weight=options.table_weight if options.labels == "steps" else 0,
        total=total,
        seed=job.seed,
    )

    def figures() -> dict[str, Any]:
        draws = min(_HELD_OUT_DRAWS, max(total, 1) * options.batch)
        has_held_out = options.variables == len(NAMES)
        return {"held_out": _score_held_out(model, draws, job.seed)} if has_held_out else {}

    hidden = (model.encoder, model.widen, model.blocks, model.hand_over, model.decoder)
    optimizers = muon_optimizers(model, hidden, options.weight_decay)
    return training.fit(
        model, objective, config, total, steps.fingerprint(), figures=figures, optimizer=optimizers
    )


def _score_held_out(model: Rewriter, draws: int, seed: int) -> dict[str, float]:
    """Count as right only the very formula that training would have asked for."""
    rng = np.random.default_rng(nsr.derive_seed(seed, "held-out"))
    unseen = np.unique(steps.draw(rng, draws, len(NAMES), held_out=True), axis=0)
    return scores(int((margins(model, unseen) > 0).sum()), len(unseen))
