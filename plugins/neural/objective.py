"""What a sequence network learns: the tokens after ``=``, with extra practice where it is weak."""

import math
import operator
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

import nsr
from nsr.plugins.neural import parallel
from nsr.plugins.neural.data import EOS, EQUALS, PAD, DataOptions, Decoding, Examples
from nsr.plugins.neural.decoding import Passes, logit_margin, logits_at
from nsr.plugins.neural.trainer import TrainingOptions

_HARD_SHARE, _RESCORED = 0.02, 20_000
# Rows of half the length get a pass of their own if, padded, they would fill this much of one.
_WORTH_A_PASS = 0.2
# The curriculum's share of draws that make every length as likely falls from 1 to this.
_LEAST_BALANCED, _BALANCED_STEPS = 0.25, 1000
# Growing lengths begin with this share of the examples, and have all after this share of the steps.
_FIRST_SHARE, _GROWN_AT = 0.1, 0.8


class SequenceTrainingOptions(DataOptions, TrainingOptions):
    """The training options of every ``SequenceSolver``, beside those of its ``Shape``.

    ``nsr show lstm`` lists them with their defaults.
    """

    added_later = frozenset(
        {"optimizer", "rescore_steps", "all_examples", "sampling", "weight_decay", "schedule"}
    )

    batch: int = Field(default=128, ge=1, description="Examples a step")
    learning_rate: float = Field(default=2e-3, gt=0, description="Peak of the one-cycle schedule")
    optimizer: Literal["adamw", "muon"] = Field(
        default="adamw", description="AdamW, or Muon for the hidden matrices and AdamW for the rest"
    )
    weight_decay: float | None = Field(
        default=None, ge=0, description="Unset: 0.01 for AdamW, and 0.1 for Muon"
    )
    schedule: Literal["one-cycle", "constant"] = Field(
        default="one-cycle", description="How the learning rate changes"
    )
    hard_fraction: float = Field(
        default=0.35, ge=0, le=1, description="Share of a batch from the lowest margins"
    )
    rescore_steps: int = Field(
        default=1000, ge=1, description="Steps between searches for the lowest margins"
    )
    all_examples: bool = Field(
        default=False,
        description="Prepare every example however few the steps, and search all generated ones "
        f"for low margins, not {_RESCORED:,}",
    )
    sampling: Literal["uniform", "curriculum", "one-length", "growing"] = Field(
        default="uniform",
        description="curriculum begins with every length as likely, and favours the very lowest "
        "margins. one-length takes each batch from problems of one length, and growing does so "
        "from the shortest ones first",
    )


class AnswerObjective:
    def __init__(
        self,
        model: nn.Module,
        examples: Examples,
        options: SequenceTrainingOptions,
        seed: int,
        steps: int,
    ) -> None:
        self.state: dict[str, Tensor] = {}
        self._model, self._options, self._seed, self._steps = model, options, seed, steps
        self._passes, rows, labels = Passes(model), examples.training, examples.step_labels
        targets = _answers(rows)
        if labels is not None:
            targets = targets.where(targets != PAD, labels)
        self._rows, self._targets = rows.to(self._passes.device), targets.to(self._passes.device)
        lengths = (rows != PAD).sum(1)
        self._by_length = (1 / lengths.bincount()[lengths].double()).cumsum(0)
        self._sizes, self._shortest_first = (rows == EQUALS).int().argmax(1).sort(stable=True)

    def losses(self, step: int) -> Iterator[Tensor]:
        chosen = self._choose(step).to(self._rows.device)
        count, own = (self._targets[chosen] != PAD).sum(), parallel.share(chosen)
        parts = _predict(self._passes, self._rows[own], self._targets[own], self._options.decoding)
        for _, _, logits, wanted in parts:
            yield cross_entropy(logits, wanted, reduction="sum") / count

    def _choose(self, step: int) -> Tensor:
        size, share = self._options.batch, self._options.hard_fraction
        if share and step and step % self._options.rescore_steps == 0:
            self.state["hard"] = self._hardest(step)
        generator = self._generator("batch", step)
        if self._options.sampling in ("one-length", "growing"):
            chosen = self._of_one_length(step, generator)
        else:
            chosen = torch.randint(len(self._rows), (size,), generator=generator)
        is_curriculum = self._options.sampling == "curriculum"
        if is_curriculum:
            count = round(size * max(_LEAST_BALANCED, 1 - step / _BALANCED_STEPS))
            draws = torch.rand(count, generator=generator, dtype=torch.float64)
            chosen[size - count :] = torch.searchsorted(
                self._by_length, draws * self._by_length[-1]
            )
        if (hard := self.state.get("hard")) is not None:
            count = round(share * size)
            if is_curriculum:
                picks = (len(hard) * torch.rand(count, generator=generator) ** 2).long()
            else:
                picks = torch.randint(len(hard), (count,), generator=generator)
            chosen[:count] = hard[picks]
        return chosen

    def _of_one_length(self, step: int, generator: torch.Generator) -> Tensor:
        share = 1.0
        if self._options.sampling == "growing":
            share = min(1, _FIRST_SHARE + (1 - _FIRST_SHARE) * step / (_GROWN_AT * self._steps))
        place = torch.randint(math.ceil(share * len(self._rows)), (), generator=generator)
        start, end = torch.searchsorted(self._sizes, self._sizes[place] + torch.arange(2)).tolist()
        places = torch.randint(start, end, (self._options.batch,), generator=generator)
        return self._shortest_first[places]

    def _hardest(self, step: int) -> Tensor:
        """A domain must be learned to its last problem. Of generated ones, a sample will do."""
        scored = torch.arange(len(self._rows))
        if self._options.data == "generated" and not self._options.all_examples:
            order = torch.randperm(len(scored), generator=self._generator("rescore", step))
            scored = order[:_RESCORED].sort().values
        lowest = margins(self._model, self._rows[scored], self._options.decoding)
        lowest = lowest.argsort(stable=True)
        return scored[lowest[: max(self._options.batch, int(_HARD_SHARE * len(self._rows)))]]

    def _generator(self, purpose: str, step: int) -> torch.Generator:
        return torch.Generator().manual_seed(nsr.derive_seed(self._seed, purpose, step))


@torch.no_grad()
def margins(model: nn.Module, rows: Tensor, decoding: Decoding = "autoregressive") -> Tensor:
    """Give each example's least lead of a right token over the best other one.

    It is positive exactly when greedy decoding writes the whole target.
    """
    was_training, passes = model.training, Passes(model.eval())
    rows = rows.to(passes.device)
    found = torch.empty(len(rows), device=passes.device)
    for numbers, mask, logits, wanted in _predict(passes, rows, _answers(rows), decoding):
        least = torch.full(mask.shape, torch.inf, device=passes.device)
        least[mask] = logit_margin(logits.float(), wanted[:, None])[:, 0]
        found[numbers] = least.amin(1)
    model.train(was_training)
    # Autocast would reuse the weights that it has cast here, which have no gradients.
    torch.clear_autocast_cache()
    return found.cpu()


def _answers(rows: Tensor) -> Tensor:
    """Give the next token at each place from ``=`` on, and ``PAD`` before that."""
    return pad(rows[:, 1:], (0, 1), value=PAD) * (rows == EQUALS).cummax(1).values


def _predict(
    passes: Passes, rows: Tensor, targets: Tensor, decoding: Decoding
) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
    """Run rows in parts of like length, which need little padding.

    Give each part's row numbers, the mask of its targets, their logits, and the targets.
    """
    sizes, order = (rows != PAD).sum(1).sort(descending=True, stable=True)
    lengths, start = sizes.tolist(), 0
    while start < len(rows):
        longest = lengths[start]
        end = min(start + passes.rows(longest), len(rows))
        short = bisect_left(lengths, -(longest // 2), start, end, key=operator.neg)
        if (end - short) * longest >= _WORTH_A_PASS * passes.tokens:
            end = short
        numbers, start = order[start:end], end
        tokens, wanted = (each[numbers, : longest - 1].long() for each in (rows, targets))
        mask = wanted != PAD
        if decoding == "blanks":
            tokens = torch.where((tokens == EQUALS).cummax(1).values, EQUALS * mask, tokens)
        yield numbers, mask, logits_at(passes.model, tokens, mask), wanted[mask]


@torch.no_grad()
def check_module(model: nn.Module, examples: Examples, name: str) -> None:
    """Refuse a module that would train without an error, and learn nothing of use."""
    longest, size = examples.training.shape[1], len(examples.config.vocabulary)
    if longest > (getattr(model, "context", None) or longest):
        raise nsr.NsrError(
            f"a training example has {longest:,} tokens, and {name} reads at most {model.context:,}"
        )
    original = examples.training[0].long()
    original = original[(original != PAD) & (original != EOS)]
    start = original.tolist().index(EQUALS) + 1
    changed = original.clone()
    changed[start:] = torch.where(original[start:] == EOS + 1, size - 1, EOS + 1)
    if examples.may_look_ahead:
        original, changed = original[:start], pad(original[:start], (0, 1), value=PAD)
    tokens, others = (each.repeat(2, 1).to(Passes(model).device) for each in (original, changed))
    logits = model.eval()(tokens)
    if not isinstance(logits, Tensor) or logits.shape != (*tokens.shape, size):
        found = list(logits.shape) if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
        raise nsr.NsrError(
            f"the module of {name} must turn tokens [batch, length] into logits [batch, length, "
            f"vocabulary]; for {list(tokens.shape)} and {size} tokens it gave {found}"
        )
    if not torch.allclose(logits[:, :start], model(others)[:, :start], atol=1e-5, equal_nan=True):
        if examples.may_look_ahead:
            raise nsr.NsrError(
                f"the module of {name} reads the padding after a sequence, so its answers would "
                f"depend on the batch; mask the token {PAD}, or read from left to right only"
            )
        raise nsr.NsrError(
            f"the module of {name} looks ahead at the answer that it is to predict; give its "
            "attention a causal mask, or make it read from left to right only"
        )
    model.train()
