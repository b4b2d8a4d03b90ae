"""The totals of one row of a report."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from nsr.core.analysis.intervals import Sample, accuracy_interval
from nsr.core.analysis.series import Outcomes, Ranges
from nsr.core.analysis.trees import RootGuess, TokenGuess
from nsr.core.registry.files import EXACT_MATCH, TOKEN_ACCURACY
from nsr.core.values.contracts import (
    BEYOND_TRAINING_MARK,
    CRITERION_DETAIL,
    SEEN_IN_TRAINING_MARK,
    SHORTEST_DETAIL,
)
from nsr.core.values.records import STATUSES, Record
from nsr.core.values.summary import References, Summary, answer_key, best_constant
from nsr.core.values.text import shorten, value_text

COSTS = ("calls", "input_tokens", "output_tokens", "seconds")

_EXAMPLES = 3
_SHOWN = {
    "id": 80,
    "source": 300,
    "input": 1500,
    "answer": 1500,
    "expected": 1500,
    "reason": 1500,
    "reply": 20_000,
}

Counts = dict[Outcomes, list[Any]]
"""For each cell, its problems, the sum of their scores, and ``Sample.partial``."""


def token_score(record: Record) -> float:
    """An answer that was not graded by the token, or is missing, counts as a whole."""
    score = record.details.get(TOKEN_ACCURACY)
    return (
        score if isinstance(score, int | float) and 0 <= score <= 1 else record.status == "correct"
    )


class Tally:
    def __init__(self, means: Sequence[str], metric: str) -> None:
        self.summary = Summary()
        self.token_guess = TokenGuess()
        self.has_tokens = False
        """Whether any answer was graded by the token."""
        self.examples: dict[str, list[dict[str, str]]] = defaultdict(list)
        """The first failures of each status."""
        self.measured: dict[str, tuple[float, float]] = {}
        """The range of its problems in each measure by which the solver's training is known."""
        self.beyond = 0
        """How many of its problems lie outside that training."""
        self.criteria: set[str] = set()
        self._means, self._metric = means, metric
        self._tokens = 0.0
        self._summed = {*COSTS, *means}
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()
        self._all: Counts = {}
        self._unseen: Counts = {}
        self._guess = RootGuess()
        self._references: dict[Outcomes, References] = defaultdict(References)
        self._shortest = 0

    @property
    def cells(self) -> list[Outcomes]:
        return list(self._all)

    def add(self, record: Record, data: dict[str, Any], cell: Outcomes, root: str | None) -> None:
        self.summary.add(record)
        self._references[cell].add(record)
        if criterion := data.get(CRITERION_DETAIL):
            self.criteria.add(value_text(criterion))
        # Without a criterion there is no choice of answers, so the right one is the shortest.
        is_shortest = bool(data.get(SHORTEST_DETAIL, not criterion))
        self._shortest += is_shortest and record.status == "correct"
        is_seen = SEEN_IN_TRAINING_MARK in record.marks
        self.has_tokens |= data.get(TOKEN_ACCURACY) is not None
        self._tokens += (share := token_score(record))
        score = record.status == "correct" if self._metric == EXACT_MATCH else share
        for counts in (self._all,) if is_seen else (self._all, self._unseen):
            own = counts.setdefault(cell, [0, 0, 0])
            own[0] += 1
            own[1] += score
            own[2] += score * (1 - score)
        if root is not None and record.expected is not None:
            self._guess.add(data["number"], root, answer_key(record.expected))
        for name in self._summed:
            if isinstance(value := data.get(name), int | float):
                self._sums[name] += value
                self._counts[name] += 1
        self.beyond += not self._measure(data, cell.limits) or BEYOND_TRAINING_MARK in record.marks
        if record.status != "correct" and len(self.examples[record.status]) < _EXAMPLES:
            shown = (name for name in _SHOWN if data.get(name) is not None)
            self.examples[record.status].append(
                {n: shorten(value_text(data[n]), _SHOWN[n]) for n in shown}
            )

    def by_seed(self) -> dict[str, float]:
        samples = _samples(self._all)
        return {
            str(seed): _accuracy([each for each in samples if each.seed == seed])
            for seed in sorted({each.seed for each in samples})
        }

    def figures(self) -> dict[str, Any]:
        summary, samples = self.summary, _samples(self._all)
        low, high, method = accuracy_interval(samples)
        by_seed = self.by_seed()
        is_exact = self._metric == EXACT_MATCH or self.token_guess.is_one_token
        scores, is_retrained = list(by_seed.values()), len({each.training for each in samples}) > 1
        # Problems that come again under another seed would be guessed from themselves.
        by_size = sorted(self._references.items(), key=lambda pair: pair[1].total)
        distinct = {cell.problems: references for cell, references in by_size}
        trained = union(each.cell.trained_range or {} for each in self._all)
        return {
            "n": summary.total,
            "metric": self._metric,
            "accuracy": _accuracy(samples),
            "low": low,
            "high": high,
            "interval": method,
            EXACT_MATCH: summary.accuracy,
            TOKEN_ACCURACY: self._tokens / summary.total if self.has_tokens else None,
            "criterion": criteria([self]),
            "shortest": self._shortest / summary.total if self.criteria else None,
            "best_constant": best_constant(distinct.values())
            if is_exact
            else self.token_guess.accuracy(),
            "root_guess": self._guess.accuracy(),
            **self._unseen_figures(),
            **{status: summary.statuses[status] for status in STATUSES},
            "seeds": len(scores),
            "best": max(scores),
            "worst": min(scores),
            "mean": statistics.fmean(scores),
            "sd": statistics.stdev(scores) if len(scores) > 1 else None,
            "trained_seeds": by_seed if is_retrained else {},
            **{name: round(self._sums[name], 6 if name == "seconds" else None) for name in COSTS},
            "cost": round(summary.cost, 6),
            "means": {
                n: self._sums[n] / self._counts[n] if self._counts[n] else None for n in self._means
            },
            "marks": dict(sorted(summary.marks.items())),
            "counts": dict(sorted(summary.counts.items())),
            "decoding": all_of(each.cell.decoding for each in self._all),
            "within_training": not self.beyond if self.measured or self.beyond else None,
            "trained_range": {measure: list(ends) for measure, ends in trained.items()},
        }

    def _measure(self, data: dict[str, Any], limits: Ranges) -> bool:
        """Note a problem's measures, and say whether they all lie within the limits."""
        is_within = True
        for name, (least, most) in limits.items():
            if isinstance(value := data.get(name), int | float):
                low, high = self.measured.get(name, (value, value))
                self.measured[name] = min(low, value), max(high, value)
                is_within &= least <= value <= most
        return is_within

    def _unseen_figures(self) -> dict[str, Any]:
        samples = _samples(self._unseen)
        low, high, _ = accuracy_interval(samples) if samples else (None, None, None)
        return {
            "unseen_n": sum(each.total for each in samples),
            "unseen_accuracy": _accuracy(samples) if samples else None,
            "unseen_low": low,
            "unseen_high": high,
        }


def _samples(counts: Counts) -> list[Sample]:
    return [
        Sample(each.cell.seed, each.problems, total, wins, 0, each.training_seed, partial)
        for each, (total, wins, partial) in counts.items()
    ]


def _accuracy(samples: Sequence[Sample]) -> float:
    return sum(each.wins for each in samples) / sum(each.total for each in samples)


def criteria(tallies: Iterable[Tally | None]) -> str | None:
    """Name the criteria by which these rows were graded."""
    return ", ".join(sorted({name for each in tallies if each for name in each.criteria})) or None


def all_of(names: Iterable[str | None]) -> str | None:
    """Join the names of several rows, such as their decodings, and give each once."""
    return ", ".join(sorted({n for each in names if each for n in each.split(", ")})) or None


def union(ranges: Iterable[Ranges]) -> Ranges:
    ends: dict[str, list[float]] = defaultdict(list)
    for each in ranges:
        for measure, own in each.items():
            ends[measure] += own
    return {measure: (min(own), max(own)) for measure, own in ends.items()}
