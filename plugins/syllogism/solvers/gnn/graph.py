"""A base as the network sees it: numbered terms and typed edges, and nothing derived from them."""

import copy
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Proposition

RELATIONS = 6
"""A and O in each direction, and E and I, which are the same in both."""

_BACKWARDS = (4, 1, 2, 5)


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
