"""The graph network.

Each of the hypothesis's two terms is marked in a pass of its own. The mark spreads along the edges
by one learned step, until nothing changes. One head then says whether the hypothesis follows, from
what its predicate has received from its subject; a second judges each premise from its two ends.

A state only grows, and is rounded to a few levels. So the spreading must end, and a signal that
survives one step unchanged survives a chain of any length.
"""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import one_hot

from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Proposition
from nsr.plugins.syllogism.solvers.selector import Seen

RELATIONS = 6
"""A and O in each direction, and E and I, which are the same in both."""

_BACKWARDS = (4, 1, 2, 5)

ARCHITECTURE = "gnn"

# About how many messages are in memory at once.
_MESSAGES = 2**14


class Graph:
    """Formulas are rows of a quantifier, a subject and a predicate."""

    def __init__(
        self,
        premises: Sequence[Proposition],
        hypotheses: Sequence[Proposition],
        torch_device: torch.device,
    ) -> None:
        numbers: dict[str, int] = {}

        def rows(claims: Iterable[Proposition]) -> Tensor:
            numbered = [
                [QUANTIFIERS.index(q), *(numbers.setdefault(t, len(numbers)) for t in terms)]
                for q, *terms in claims
            ]
            return torch.tensor(numbered, dtype=torch.long, device=torch_device).view(-1, 3)

        own, self.hypotheses = rows(premises), rows(hypotheses)
        self.terms = len(numbers)
        self._connect(own)

    def keeping(self, kept: Tensor) -> "Graph":
        """Give the same terms with only the premises of this mask."""
        other = copy.copy(self)
        other._connect(self.premises[kept])
        return other

    def side_by_side(self, subsets: Sequence[Tensor], hypotheses: Tensor) -> tuple["Graph", Tensor]:
        """Give a graph with a part for each subset and its hypothesis, and each term's part."""
        device, other = hypotheses.device, copy.copy(self)
        parts = torch.arange(len(subsets), device=device)
        sizes = torch.tensor(list(map(len, subsets)), device=device)
        formulas = torch.cat([hypotheses, self.premises[torch.cat(list(subsets)).to(device)]])
        owners = torch.cat([parts, parts.repeat_interleave(sizes)])
        terms, numbers = (owners[:, None] * self.terms + formulas[:, 1:]).unique(
            return_inverse=True
        )
        formulas[:, 1:] = numbers
        other.terms, other.hypotheses = len(terms), formulas[: len(subsets)]
        other._connect(formulas[len(subsets) :])
        return other, terms // self.terms

    def _connect(self, premises: Tensor) -> None:
        self.premises, torch_device = premises, premises.device
        quantifiers, subjects, predicates = self.premises.T
        backwards = torch.tensor(_BACKWARDS, device=torch_device)[quantifiers]
        self.senders, order = torch.cat([subjects, predicates]).sort(stable=True)
        self.receivers = torch.cat([predicates, subjects])[order]
        self.relations = torch.cat([quantifiers, backwards])[order]
        self._first_edges = torch.searchsorted(
            self.senders, torch.arange(self.terms + 1, device=torch_device)
        )

    def parts(self, terms: Tensor, edges: int) -> list[int]:
        """Give the sizes of the runs of these terms from which about so many edges leave."""
        ends = (self._first_edges[terms + 1] - self._first_edges[terms]).cumsum(0)
        sizes: list[int] = (ends // edges).unique_consecutive(return_counts=True)[1].tolist()
        return sizes

    def edges_from(self, terms: Tensor) -> tuple[Tensor, Tensor]:
        """Give every edge that leaves one of these terms, and that term's place among them."""
        first = self._first_edges[terms]
        counts = self._first_edges[terms + 1] - first
        places = torch.repeat_interleave(counts)
        offsets = first - (counts.cumsum(0) - counts)
        return offsets[places] + torch.arange(len(places), device=terms.device), places


class Config(BaseModel):
    """The ``config`` of a checkpoint."""

    width: PositiveInt
    levels: PositiveInt
    seen: Seen | None = None
    verdict_passes: Literal[1, 2]
    prunes: bool
    """Whether its verdicts are fit to shrink a selection to one proof."""


class Gnn(nn.Module):
    """States are ``[terms, marked terms, width]``."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, hidden, kinds = config.width, 2 * config.width, len(QUANTIFIERS)
        self.width, self.passes, self._levels = width, config.verdict_passes, config.levels
        self.mark = nn.Parameter(torch.rand(width))
        # Each relation starts by passing half of the channels on, so that signals travel at once.
        passed = torch.diag_embed(torch.rand(RELATIONS, width).round())
        self.steps = nn.Parameter(passed + 0.3 * width**-0.5 * torch.randn_like(passed))
        self.verdict = nn.Sequential(
            nn.Linear(self.passes * width, hidden), nn.ReLU(), nn.Linear(hidden, kinds)
        )
        self.choice = nn.Sequential(
            *(nn.Linear(4 * width + 2 * kinds, hidden), nn.ReLU()),
            *(nn.Linear(hidden, hidden), nn.ReLU()),
            nn.Linear(hidden, 1),
        )

    def spread(self, graph: Graph, marked: Tensor, rounds: int) -> Tensor:
        """Send along every edge in each round, so that gradients reach them all."""
        states, steps = self._start(graph, marked), self.steps[graph.relations]
        with _full_precision(states):
            for _ in range(rounds):
                before, states = states, _Round.apply(states, steps, graph, self._levels)  # type: ignore[no-untyped-call]
                if states.equal(before):
                    break
        return states

    @torch.no_grad()
    def settle(self, graph: Graph, marked: Tensor, most: int) -> tuple[Tensor, Tensor]:
        """Reach the fixed point of ``spread``, sending only from states that have just grown.

        ``marked`` may have a row for each unconnected part of the graph. With the states comes the
        round in which each last grew. If that is past ``most``, the spreading was given up.
        """
        states, columns = self._start(graph, marked), marked.shape[-1]
        flat, steps = states.view(-1, self.width), self.steps.transpose(0, 1).flatten(1)
        grown = (marked * columns + torch.arange(columns, device=marked.device)).flatten()
        last_grown, rounds = grown.new_zeros(len(flat)), 0
        with _full_precision(states):
            while len(grown) and (rounds := rounds + 1) <= most + 1:
                # All send the states that they had when the round began, however it is divided.
                sizes = graph.parts(grown // columns, _MESSAGES)
                # One mask for many parts, since a small tensor kept from each would pin the heap.
                has_grown = flat.new_zeros(len(flat), dtype=torch.bool) if sizes[1:] else None
                for part, own in zip(grown.split(sizes), flat[grown].split(sizes), strict=True):
                    edges, places = graph.edges_from(part // columns)
                    by_relation = (own @ steps).view(len(part), RELATIONS, -1)
                    sent = self._rounded(by_relation[places, graph.relations[edges]])
                    targets = graph.receivers[edges] * columns + part[places] % columns
                    raised = targets[(sent > flat[targets]).any(1)]
                    if has_grown is not None:
                        has_grown[raised] = True
                    flat.scatter_reduce_(0, targets[:, None].expand_as(sent), sent, "amax")
                grown = raised.unique() if has_grown is None else has_grown.nonzero()[:, 0]
                last_grown.index_fill_(0, grown, rounds)
        return states, last_grown.view(-1, columns)

    def follows(self, states: Tensor, hypotheses: Tensor, columns: Tensor) -> Tensor:
        """Give a logit for each hypothesis. ``columns`` says in which its two terms are marked."""
        receivers = hypotheses[:, [2, 1]]
        received = states[receivers[:, : self.passes], columns[:, : self.passes]].flatten(1)
        logits: Tensor = self.verdict(received)
        return logits.gather(1, hypotheses[:, :1])[:, 0]

    def needs(self, states: Tensor, graph: Graph, hypotheses: Tensor, columns: Tensor) -> Tensor:
        """Give a logit for each hypothesis and premise."""
        ends = states.transpose(0, 1)[columns].transpose(1, 2).flatten(2)[:, graph.premises[:, 1:]]
        return self.judge(ends.flatten(2), graph.premises[None, :, 0], hypotheses[:, None, 0])

    def judge(self, ends: Tensor, own: Tensor, asked: Tensor) -> Tensor:
        """Give premises' logits, from their ends' states, their quantifiers and the hypotheses'."""
        shape = (*ends.shape[:-1], len(QUANTIFIERS))
        kinds = (one_hot(each, shape[-1]).expand(shape) for each in (own, asked))
        logits: Tensor = self.choice(torch.cat([ends, *kinds], -1))
        return logits[..., 0]

    def _start(self, graph: Graph, marked: Tensor) -> Tensor:
        columns = marked.shape[-1]
        states = self.mark.new_zeros(graph.terms, columns, self.width)
        states[marked, torch.arange(columns, device=marked.device)] = self._rounded(self.mark)
        return states

    def _rounded(self, values: Tensor) -> Tensor:
        """The gradient passes as if nothing had been rounded."""
        values = values.clamp(0, 1)
        rounded = values.detach().mul(self._levels).round_().div_(self._levels)
        return rounded + (values - values.detach()) if values.requires_grad else rounded


class _Round(torch.autograd.Function):
    """Each edge sends a rounded message, and each term keeps the largest that it has seen.

    The gradient is autograd's own, which equal values share, but takes half the time: its masks
    are floats that are made in place, where autograd would make and convert booleans.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, steps: Tensor, graph: Graph, levels: int) -> Tensor:
        own = states.index_select(0, graph.senders)
        raw = own @ steps
        sent = raw.clamp(0, 1)
        is_unclamped = raw.eq_(sent)
        sent.mul_(levels).round_().div_(levels)
        receivers = graph.receivers[:, None, None].expand_as(sent)
        grown = states.scatter_reduce(0, receivers, sent, "amax")
        has_won = sent.eq_(grown.index_select(0, graph.receivers))
        has_stayed = states.clone().eq_(grown)
        ties = has_stayed.index_add(0, graph.receivers, has_won)
        ctx.graph = graph
        ctx.save_for_backward(own, steps, has_won.mul_(is_unclamped), has_stayed, ties)
        return grown

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        own, steps, passes, has_stayed, ties = ctx.saved_tensors
        share = gradient / ties
        of_sent = share.index_select(0, ctx.graph.receivers).mul_(passes)
        with _full_precision(gradient):
            of_own, of_steps = of_sent @ steps.mT, own.mT @ of_sent
        return share.mul_(has_stayed).index_add_(0, ctx.graph.senders, of_own), of_steps, None, None


def _full_precision(states: Tensor) -> torch.autocast:
    """In 16 bits a value could round to another level, and the error would travel."""
    return torch.autocast(states.device.type, enabled=False)
