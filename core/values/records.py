"""The result for one problem, and how it stores the steps of a run made with ``--trace``."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, NamedTuple, get_args

from nsr.core.values.attempts import Step
from nsr.core.values.errors import NsrError
from nsr.core.values.text import fields_html, json_value

VERSION = 1

Status = Literal[
    "correct", "wrong", "unparsed", "truncated", "refused", "unsupported", "invalid", "error"
]
STATUSES: tuple[str, ...] = get_args(Status)

STEPS_FIELD, DRAWS_FIELD = "steps", "draws"

RIGHT, WRONG, UNCHECKED = "right", "wrong", "unchecked"

# The steps of a deep problem are much alike, so they pack into about a tenth of the room.
_MOST_UNPACKED = 50


@dataclass(frozen=True, kw_only=True)
class Record:
    """What happened to one problem.

    Attributes:
        id: The problem's id. In a run's folder it is ``CELL-NUMBER``.
        input: The problem's text.
        answer: The answer as a JSON value, or None.
        status: ``correct``, ``wrong``, or the kind of failure.
        expected: The reference answer as a JSON value.
        calls: Requests to the innermost solver, counted as if the problem were solved alone.
        input_tokens: The tokens that the solver read for these calls.
        output_tokens: The tokens that it wrote.
        task: The task's name.
        solver: The name of the solver that answered.
        strategies: The strategies around it, outermost first.
        marks: What a reader must know about the answer, such as ``case-split``.
        counts: What the strategies counted.
        source: The file and line of the problem.
        code: The cause of a failure, for programs.
        reason: The same, for people.
        reply: What the model wrote.
        margin: How far a network's least certain choice was ahead of the next.
        details: The fields that the task and the strategies add, such as ``depth``.
        trace: The steps of the solution, if they were asked for.
        labelled: Whether the input came with a label. It is not stored.

    Examples:
        >>> (record,) = nsr.compose("boolean").solve(["1 & (0 | 1)"])
        >>> record.status, record.answer, record.details["height"]
        ('correct', 'true', 2)
    """

    id: str
    input: str
    answer: Any = None
    status: Status
    expected: Any = None
    calls: int = 0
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
    trace: tuple[Step, ...] = ()
    labelled: bool = field(default=False, compare=False, repr=False)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Record":
        """Read what ``to_dict`` gave."""
        own = {key: value for key, value in data.items() if key in _FIELDS}
        details = {key: value for key, value in data.items() if key not in own and key != "version"}
        own |= {key: tuple(own.get(key, ())) for key in ("strategies", "marks")}
        own["trace"] = _steps(own.get("trace", ()))
        return cls(**own, details=details)

    def to_dict(self) -> dict[str, Any]:
        """Give the flat JSON object that ``--json`` prints. NaN becomes None."""
        own = {name: getattr(self, name) for name in _FIELDS}
        own |= {"strategies": [*self.strategies], "marks": [*self.marks], "version": VERSION}
        trace = [asdict(step) for step in self.trace]
        details = {key: value for key, value in self.details.items() if key not in own}
        flat: dict[str, Any] = json_value(own | {"trace": None} | details)
        return flat | {"trace": trace}

    def _repr_html_(self) -> str:
        hidden = ("id", "status", "version", "trace", STEPS_FIELD, DRAWS_FIELD)
        shown = {name: value for name, value in self.to_dict().items() if name not in hidden}
        return fields_html(f"Record {self.id}: {self.status}", shown)


_FIELDS = dict.fromkeys(f.name for f in fields(Record) if f.name not in ("details", "labelled"))


# A run, a report or a training gives these a meaning, even in a record that lacks them.
_RESERVED = {
    *_FIELDS,
    *("version", "cell", "number", "item", "seed", "seconds", "data", "cost", "stop", "rounds"),
    *("label", "label_agrees", "label_reason", "prompts", "replies", "criterion", "shortest"),
    *(STEPS_FIELD, "wrong_steps", "forgiven_steps", "step_cases", "token_accuracy"),
    *("first_wrong_step", "earliest_wrong_step", "pipeline", "training_steps", "read_as"),
    *(DRAWS_FIELD, "problem_characters", "reply_characters", "expected_details", "shorter"),
}
_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?(?:e[+-][0-9]{1,2})?|true|false")


def typed(cell: Any) -> Any:
    """Read the number or truth value in a text, since a table has nothing else."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    return json.loads(text.lower()) if _NUMERAL.fullmatch(text.lower()) else text


def with_columns(
    details: Mapping[str, Any], columns: Mapping[str, Any], taken: Sequence[str]
) -> dict[str, Any]:
    """Add a row's columns to a record's details. One whose name is taken becomes ``row_NAME``."""
    joined = dict(details)
    for name, given in columns.items():
        if (value := typed(given)) in (None, ""):
            continue
        while name in _RESERVED or name in taken or name in joined:
            name = f"row_{name}"
        joined[name] = value
    return joined


def _steps(steps: Iterable[Mapping[str, Any]]) -> tuple[Step, ...]:
    return tuple(Step(each["text"], _steps(each["steps"])) for each in steps)


class StepRow(NamedTuple):
    """Equal steps of one problem. It is stored as a list, less an ``expected`` that is None."""

    step: str | None
    """The text of what was asked, or None if that is the record's whole input."""
    answer: Any
    verdict: str
    """``right``, ``wrong``, ``unchecked``, ``rejected``, or the status of a step with no answer."""
    wave: int
    height: int | None
    operator: str | None
    times: int
    expected: Any = None
    """The right answer, if another one or none was given."""

    @property
    def is_wrong(self) -> bool:
        return self.verdict not in (RIGHT, UNCHECKED)

    def stored(self) -> list[Any]:
        return [*self][: -1 if self.expected is None else None]


def stored_steps(rows: Sequence[StepRow]) -> list[list[Any]] | str:
    """Give a few steps as lists, and many as the Base64 of their compressed JSON."""
    if len(rows) <= _MOST_UNPACKED:
        return [row.stored() for row in rows]
    ordered = [row.stored() for row in sorted(rows, key=lambda row: (row.wave, row.step or ""))]
    return base64.b64encode(zlib.compress(json.dumps(ordered, default=str).encode())).decode()


def step_rows(record: Mapping[str, Any], name: str = STEPS_FIELD) -> Iterator[StepRow]:
    """Read a record's steps, or the draws of its votes, each with its text."""
    stored = record.get(name, ())
    if isinstance(stored, str):
        try:
            stored = json.loads(zlib.decompress(base64.b64decode(stored)))
        except (ValueError, zlib.error) as error:
            raise NsrError(f"the steps of record {record['id']} are damaged") from error
    for each in stored:
        row = StepRow(*each)
        yield row if row.step is not None else row._replace(step=record["input"])


def read_steps(record: Record) -> list[dict[str, Any]]:
    """List the distinct steps of a record from a run with ``--trace``.

    Args:
        record: A record, as ``read_records`` gives it.

    Returns:
        For each step, its text as ``step``, and its ``answer``, ``verdict``, ``wave``, ``height``,
        ``operator`` and ``times``. If it was not right, ``expected`` is the right answer.

    Examples:
        >>> pipeline = nsr.compose("boolean", strategies=["ast-recursive"])
        >>> (record,) = pipeline.solve(["1 & 0"], keep_steps=True)
        >>> [(row["step"], row["verdict"]) for row in nsr.read_steps(record)]
        [('(true & false)', 'right')]
    """
    return [row._asdict() for row in step_rows(record.to_dict())]
