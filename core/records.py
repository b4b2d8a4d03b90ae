"""The result for one problem, and the totals over many."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, get_args

from nsr.core.attempts import Step

VERSION = 1

# Rare reference answers are forgotten, so that a summary does not grow with its records.
_ANSWERS_KEPT = 2000

Status = Literal[
    "correct", "wrong", "unparsed", "truncated", "refused", "unsupported", "invalid", "error"
]
STATUSES: tuple[str, ...] = get_args(Status)


@dataclass(frozen=True, kw_only=True)
class Record:
    """What happened to one problem."""

    id: str
    input: str
    answer: Any = None
    status: Status
    expected: Any = None
    calls: int = 0
    """Requests to the innermost solver, counted as if the problem were solved alone."""
    input_tokens: int = 0
    output_tokens: int = 0
    task: str
    solver: str
    strategies: tuple[str, ...]
    marks: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    source: str | None = None
    code: str | None = None
    reason: str | None = None
    reply: str | None = None
    margin: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """The fields that the task and the strategies add, such as ``depth``."""
    trace: tuple[Step, ...] = ()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Record":
        """Read what ``to_dict`` gave."""
        own = {key: value for key, value in data.items() if key in _FIELDS}
        details = {key: value for key, value in data.items() if key not in own and key != "version"}
        own |= {key: tuple(own.get(key, ())) for key in ("strategies", "marks")}
        own["trace"] = _steps(own.get("trace", ()))
        return cls(**own, details=details)

    def to_dict(self) -> dict[str, Any]:
        """Give the flat JSON object that ``--json`` prints."""
        own = {name: getattr(self, name) for name in _FIELDS}
        own |= {"strategies": [*self.strategies], "marks": [*self.marks], "version": VERSION}
        own["trace"] = [asdict(step) for step in self.trace]
        return own | {key: value for key, value in self.details.items() if key not in own}


_FIELDS = dict.fromkeys(each.name for each in fields(Record) if each.name != "details")


def _steps(steps: Iterable[Mapping[str, Any]]) -> tuple[Step, ...]:
    return tuple(Step(each["text"], _steps(each["steps"])) for each in steps)


class Summary:
    """Totals over records. Every status stays in the denominator."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.statuses: Counter[str] = Counter()
        self.marks: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.cost = 0.0
        self._expected: Counter[int] = Counter()
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.statuses[record.status] += 1
        self.marks.update(record.marks)
        self.counts.update(record.counts)
        if isinstance(cost := record.details.get("cost"), float):
            self.cost += cost
        if record.expected is not None:
            self._expected[hash(json.dumps(record.expected, sort_keys=True))] += 1
            if len(self._expected) > 2 * _ANSWERS_KEPT:
                self._expected = Counter(dict(self._expected.most_common(_ANSWERS_KEPT)))

    @property
    def total(self) -> int:
        return self.statuses.total()

    @property
    def correct(self) -> int:
        return self.statuses["correct"]

    @property
    def accuracy(self) -> float:
        return self.correct / max(self.total, 1)

    @property
    def best_constant(self) -> float:
        """The accuracy of always giving the commonest reference answer."""
        return max(self._expected.values(), default=0) / max(self.total, 1)
