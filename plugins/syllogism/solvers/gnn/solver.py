"""The ``gnn`` solver."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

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
from nsr.plugins.syllogism.solvers.selector import Choice, Selector, positions

# The most states of terms, premises to judge, and premises to ask about again, in one pass.
_STATES, _JUDGED, _ASKED_AGAIN = 2**19, 2**14, 2**15
# The most pairs of a hypothesis and a premise that are pruned together.
_PRUNED = 2**22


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
        for part in torch.split(graph.hypotheses, size):
            selections, works = self._select(graph, part)
            proofs = self._prune(graph, part, selections, works) if self._prunes else {}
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

    def _prune(
        self, graph: Graph, hypotheses: Tensor, selections: list[Selection], works: list[Work]
    ) -> dict[int, tuple[int, ...]]:
        """Give the premises to keep, for each hypothesis that is said to follow."""
        valid = [row for row, each in enumerate(selections) if each.follows]
        is_selected = torch.zeros(len(valid), len(graph.premises), dtype=torch.bool)
        for index, row in enumerate(valid):
            is_selected[index, [n - 1 for n in selections[row].premises]] = True

        def suffice(questions: Iterable[tuple[int, Tensor]]) -> Iterator[bool]:
            for indices, subsets in _batches(questions):
                rows = [valid[index] for index in indices]
                logits, depths = self._ask(graph, subsets, hypotheses[rows])
                for row, logit, depth in zip(rows, logits, depths, strict=True):
                    work = works[row]
                    work.margin, work.depth = min(work.margin, abs(logit)), max(work.depth, depth)
                    yield logit > 0

        everyone = [works[row].limiting(one_proof(is_selected[n])) for n, row in enumerate(valid)]
        proofs = answer_together(everyone, suffice)
        return {row: tuple((kept + 1).tolist()) for row, kept in zip(valid, proofs, strict=True)}

    def _ask(
        self, graph: Graph, subsets: list[Tensor], hypotheses: Tensor
    ) -> tuple[list[float], list[int]]:
        """Give the verdict on each hypothesis from its own subset, and the rounds that it took."""
        parts, owners = graph.side_by_side(subsets, hypotheses)
        marked = parts.hypotheses[:, 1 : 1 + self.model.passes]
        states, last_grown = self.model.settle(parts, marked, LONGEST_PROOF)
        depths = owners.new_zeros(len(subsets)).scatter_reduce(
            0, owners, last_grown.amax(1), "amax"
        )
        columns = torch.arange(2, device=hypotheses.device).expand(len(hypotheses), 2)
        return self.model.follows(states, parts.hypotheses, columns).tolist(), depths.tolist()


def _failure(work: Work) -> nsr.Failure | None:
    message = f"this is past a limit of gnn: {work.excess}; --solver prover takes it"
    return nsr.Failure("unsupported", "too-large", message) if work.excess else None


def _batches(questions: Iterable[tuple[int, Tensor]]) -> Iterator[tuple[list[int], list[Tensor]]]:
    indices, subsets, size = [], [], 0
    for index, subset in questions:
        indices.append(index)
        subsets.append(subset)
        if (size := size + len(subset) + 1) >= _ASKED_AGAIN:
            yield indices, subsets
            indices, subsets, size = [], [], 0
    if indices:
        yield indices, subsets
