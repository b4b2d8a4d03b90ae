"""The totals over many records."""

import json
import math
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nsr.core.values.records import Record
from nsr.core.values.text import json_value, shorten

_LISTED = 200

# Rare reference answers are forgotten, so that a summary does not grow with its records.
_ANSWERS_KEPT = 500
_HALVINGS = 100


@dataclass
class LabelTotals:
    """Counts of labels, and the first that disagree.

    Attributes:
        agree: The labels that are right answers.
        disagree: Those that are not.
        unchecked: Those whose problem could not be read or solved.
        disagreements: A line for each of the first 200 that disagree.
    """

    agree: int = 0
    disagree: int = 0
    unchecked: int = 0
    disagreements: list[str] = field(default_factory=list)

    def add(self, record: Record) -> None:
        """Count a record's label, if it has one."""
        details = record.details
        if "label_agrees" not in details:
            self.agree += record.labelled
        elif details["label_agrees"] is None:
            self.unchecked += 1
        elif details["label_agrees"]:
            self.agree += 1
        else:
            self.disagree += 1
            if self.disagree <= _LISTED:
                place = f"{record.source} (id {record.id})" if record.source else f"id {record.id}"
                marks = f" [{', '.join(record.marks)}]" if record.marks else ""
                label = shorten(repr(details["label"]), 40)
                self.disagreements.append(f"{place}: {label}, but {details['label_reason']}{marks}")


class Summary:
    """Totals over records. Every status stays in the denominator.

    Args:
        records: The first records. ``add`` takes more.

    Attributes:
        statuses: How many records have each status.
        marks: How many records have each mark.
        counts: The sums of what the strategies counted.
        cost: The sum of the records' ``cost``.
        labels: How the input's own labels compare with the reference answers.

    Examples:
        >>> summary = nsr.Summary(nsr.compose("boolean").solve(["1 & 0", "1 &"]))
        >>> summary.total, summary.accuracy, summary.statuses["invalid"]
        (2, 0.5, 1)
    """

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.statuses: Counter[str] = Counter()
        self.marks: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.cost = 0.0
        self.labels = LabelTotals()
        self._references = References()
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        """Count one more record."""
        self.statuses[record.status] += 1
        self.marks.update(record.marks)
        self.counts.update(record.counts)
        self.labels.add(record)
        if isinstance(cost := record.details.get("cost"), float) and math.isfinite(cost):
            self.cost += cost
        self._references.add(record)

    @property
    def total(self) -> int:
        """The number of records."""
        return self.statuses.total()

    @property
    def correct(self) -> int:
        """The number of correct records."""
        return self.statuses["correct"]

    @property
    def accuracy(self) -> float:
        """The share of correct records, or 0 if there are no records."""
        return self.correct / max(self.total, 1)

    @property
    def best_constant(self) -> float:
        """The accuracy of always giving the commonest reference answer of other problems."""
        return best_constant([self._references])


class References:
    """How often each reference answer came up, in how many records."""

    def __init__(self) -> None:
        self.total = 0
        self.counts: Counter[int] = Counter()

    def add(self, record: Record) -> None:
        self.total += 1
        if record.expected is not None:
            self.counts[answer_key(record.expected)] += 1
            if len(self.counts) > 2 * _ANSWERS_KEPT:
                self.counts = Counter(dict(self.counts.most_common(_ANSWERS_KEPT)))


def best_constant(sets: Iterable[References]) -> float:
    """Halve the problems by coin tosses, and score each half's commonest answer on the other.

    This needs only the counts, so the order of a file plays no part. With more folds than two, a
    balanced file would score well under its share: what a fold has most of, the rest have least of.
    """
    merged, total = Counter[int](), 0
    for each in sets:
        merged.update(each.counts)
        total += each.total
    counts, rng, right, scored = sorted(merged.values()), random.Random(0), 0, 0
    for _ in range(_HALVINGS):
        first = [rng.getrandbits(count).bit_count() for count in counts]
        second = [count - taken for count, taken in zip(counts, first, strict=True)]
        for fitted, others in ((first, second), (second, first)):
            if most := max(fitted, default=0):
                right += rng.choice([n for m, n in zip(fitted, others, strict=True) if m == most])
                scored += sum(others)
    return right * merged.total() / (scored * total) if scored else 0.0


def answer_key(answer: Any) -> int:
    """Give a number that is the same for equal answers, within one process."""
    if type(answer) is str:
        return hash(answer)
    return hash((json.dumps(json_value(answer), sort_keys=True),))
