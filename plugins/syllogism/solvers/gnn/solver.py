"""The ``gnn`` solver."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from pathlib import Path
from typing import Any, TypeVar

import torch
from pydantic import Field
from torch import Tensor

import nsr
from nsr.plugins.neural.checkpoints import load_network
from nsr.plugins.neural.solver import NetworkOptions
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Selection
from nsr.plugins.syllogism.solvers.gnn.network import ARCHITECTURE, Config, Gnn, Graph
from nsr.plugins.syllogism.solvers.gnn.pruning import (
    LONGEST_PROOF,
    MOST_ROUNDS,
    Work,
    answer_together,
    one_proof,
)
from nsr.plugins.syllogism.solvers.gnn.training import GnnTrainingOptions, train_gnn
from nsr.plugins.syllogism.solvers.selector import Asked, Choice, Selector, positions

# The most states of terms, premises to judge, and premises to ask about again, in one pass.
_STATES, _JUDGED, _ASKED_AGAIN = 2**19, 2**14, 2**15
# The most pairs of a hypothesis and a premise that are pruned together.
_PRUNED = 2**22
# From this many premises on, a base gains nothing from sharing a pass.
_SMALL = 2**11

_Key = TypeVar("_Key")
_Premises = TypeVar("_Premises", bound=Sized)


class GnnOptions(NetworkOptions):
    prune: bool = Field(
        default=True,
        description="Drop premises and ask the network again, until one proof is left. "
        "With false, the answer is the network's first selection",
    )


class GnnSolver(Selector):
    """Knows no term by name and has no fixed size, so it takes any base."""

    command_name = "gnn"
    Options = GnnOptions
    TrainingOptions = GnnTrainingOptions

    def load(self, checkpoint: Path) -> None:
        self.model, config = load_network(checkpoint, ARCHITECTURE, self.task.name, Config, Gnn)
        self.model.to(self.hardware.torch_device)
        self.seen, self._prunes = config.seen, config.prunes and self.options.prune

    @classmethod
    def train(cls, task: Any, options: GnnTrainingOptions, job: nsr.TrainingJob) -> dict[str, Any]:
        return train_gnn(task, options, job)

    def choose(
        self, premises: Sequence[Proposition], hypotheses: Sequence[Proposition]
    ) -> Iterator[Choice]:
        graph = Graph(premises, hypotheses, self.hardware.torch_device)
        fits_whole = graph.terms**2 <= _STATES
        size = len(hypotheses) if fits_whole else _STATES // (2 * graph.terms)
        size = max(1, min(size, _PRUNED // (len(premises) + 1)))
        whole = torch.arange(len(premises))
        for part in torch.split(graph.hypotheses, size):
            yield from self._choices(graph, part, [whole] * len(part), *self._select(graph, part))

    def choose_all(self, bases: Iterable[Asked]) -> Iterator[Choice]:
        """Small bases with one hypothesis each share a pass, as the parts of one graph."""
        for are_small, run in itertools.groupby(
            bases, lambda each: len(each.hypotheses) == 1 and len(each.premises) < _SMALL
        ):
            if not are_small:
                yield from super().choose_all(run)
                continue
            for hypotheses, premises in _batches((own, each) for each, (own,) in run):
                row_of: dict[Proposition, int] = defaultdict(itertools.count().__next__)
                rows = torch.tensor([row_of[p] for own in premises for p in own], dtype=torch.long)
                subsets = rows.split(list(map(len, premises)))
                graph = Graph(list(row_of), hypotheses, self.hardware.torch_device)
                first = self._select_apart(graph, subsets)
                yield from self._choices(graph, graph.hypotheses, subsets, *first)

    def _choices(
        self,
        graph: Graph,
        hypotheses: Tensor,
        bases: Sequence[Tensor],
        selections: list[Selection],
        works: list[Work],
    ) -> Iterator[Choice]:
        """``bases`` has the rows of the graph that are each hypothesis's premises."""
        proofs = self._prune(graph, hypotheses, bases, selections, works) if self._prunes else {}
        for row, (first, work) in enumerate(zip(selections, works, strict=True)):
            kept = proofs.get(row, first.premises)
            marks = frozenset({"pruned"} if kept != first.premises else ())
            answer = Selection(first.follows, kept)
            yield Choice(answer, work.margin, work.calls, marks, _failure(work))

    def _select(self, graph: Graph, hypotheses: Tensor) -> tuple[list[Selection], list[Work]]:
        marked, columns = hypotheses[:, 1:].unique(return_inverse=True)
        states, last_grown = self.model.settle(graph, marked, MOST_ROUNDS)
        rounds = last_grown.amax(0)[columns].amax(1)
        verdicts = self.model.follows(states, hypotheses, columns).float()
        follows = (verdicts > 0) & (rounds <= MOST_ROUNDS)
        selections = list(map(Selection, follows.tolist()))
        works = list(map(Work, rounds.tolist(), verdicts.abs().tolist()))
        valid = follows.nonzero()[:, 0]
        if not (len(valid) and len(graph.premises)):
            return selections, works
        for rows in torch.split(valid, max(1, _JUDGED // max(graph.terms, len(graph.premises)))):
            logits = self.model.needs(states, graph, hypotheses[rows], columns[rows]).float()
            margins = logits.abs().amin(1).minimum(verdicts[rows]).tolist()
            for row, chosen, margin in zip(rows.tolist(), positions(logits), margins, strict=True):
                selections[row], works[row].margin = Selection(True, chosen), margin
        return selections, works

    def _select_apart(
        self, graph: Graph, bases: Sequence[Tensor]
    ) -> tuple[list[Selection], list[Work]]:
        """Do as ``_select`` does, where each of the graph's hypotheses has rows of its own."""
        parts, owners = graph.side_by_side(bases, graph.hypotheses)
        _, rounds, verdicts = self._verdicts(parts, owners, self.model.passes, MOST_ROUNDS)
        follows = (verdicts > 0) & (rounds <= MOST_ROUNDS)
        selections = list(map(Selection, follows.tolist()))
        works = list(map(Work, rounds.tolist(), verdicts.abs().tolist()))
        if not (valid := [row for row in follows.nonzero()[:, 0].tolist() if len(bases[row])]):
            return selections, works
        # Only a selection needs the predicate's mark too, and most hypotheses do not follow.
        parts, owners = graph.side_by_side([bases[row] for row in valid], graph.hypotheses[valid])
        states, rounds, _ = self._verdicts(parts, owners, 2, MOST_ROUNDS)
        quantifiers, ends = parts.premises[:, 0], parts.premises[:, 1:]
        asked = parts.hypotheses[owners[ends[:, 0]], 0]
        judged = self.model.judge(states[ends].flatten(1), quantifiers, asked).float()
        each_own = judged.split([len(bases[row]) for row in valid])
        for row, logits, taken in zip(valid, each_own, rounds.tolist(), strict=True):
            selections[row] = Selection(True, positions(logits[None])[0])
            works[row] = Work(taken, min(works[row].margin, logits.abs().min().item()))
        return selections, works

    def _prune(
        self,
        graph: Graph,
        hypotheses: Tensor,
        bases: Sequence[Tensor],
        selections: list[Selection],
        works: list[Work],
    ) -> dict[int, tuple[int, ...]]:
        """Give the premises to keep, for each hypothesis that is said to follow."""
        valid = [row for row, each in enumerate(selections) if each.follows]
        is_selected = [torch.zeros(len(bases[row]), dtype=torch.bool) for row in valid]
        for mask, row in zip(is_selected, valid, strict=True):
            mask[[n - 1 for n in selections[row].premises]] = True

        def suffice(questions: Iterable[tuple[int, Tensor]]) -> Iterator[bool]:
            for rows, subsets in _batches((valid[n], bases[valid[n]][own]) for n, own in questions):
                parts, owners = graph.side_by_side(subsets, hypotheses[rows])
                _, depths, logits = self._verdicts(parts, owners, self.model.passes, LONGEST_PROOF)
                for row, logit, depth in zip(rows, logits.tolist(), depths.tolist(), strict=True):
                    work = works[row]
                    work.margin, work.depth = min(work.margin, abs(logit)), max(work.depth, depth)
                    yield logit > 0

        everyone = [works[row].limiting(one_proof(is_selected[n])) for n, row in enumerate(valid)]
        proofs = answer_together(everyone, suffice)
        return {row: tuple((kept + 1).tolist()) for row, kept in zip(valid, proofs, strict=True)}

    def _verdicts(
        self, parts: Graph, owners: Tensor, passes: int, most: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Give the states of a graph of parts, the rounds that each took, and each verdict."""
        hypotheses = parts.hypotheses
        states, last_grown = self.model.settle(parts, hypotheses[:, 1 : 1 + passes], most)
        rounds = owners.new_zeros(len(hypotheses))
        rounds.scatter_reduce_(0, owners, last_grown.amax(1), "amax")
        columns = torch.arange(2, device=hypotheses.device).expand(len(hypotheses), 2)
        return states, rounds, self.model.follows(states, hypotheses, columns).float()


def _failure(work: Work) -> nsr.Failure | None:
    message = f"this is past a limit of gnn: {work.excess}; --solver prover takes it"
    return nsr.Failure("unsupported", "too-large", message) if work.excess else None


def _batches(
    questions: Iterable[tuple[_Key, _Premises]],
) -> Iterator[tuple[list[_Key], list[_Premises]]]:
    indices, subsets, size = [], [], 0
    for index, subset in questions:
        indices.append(index)
        subsets.append(subset)
        if (size := size + len(subset) + 1) >= _ASKED_AGAIN:
            yield indices, subsets
            indices, subsets, size = [], [], 0
    if indices:
        yield indices, subsets
