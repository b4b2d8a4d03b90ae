"""Which column of a table, or key of a JSON object, holds what; and rows for a task to read."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nsr.core.formats.text_files import (
    COMMENTS,
    NOT_UTF8,
    Pairs,
    TextFile,
    describe,
    find_header,
    is_damaged,
    line_values,
    list_values,
    opened,
    split_rows,
)
from nsr.core.specs.abilities import ReadsRows
from nsr.core.values.items import Item
from nsr.core.values.text import shorten
from nsr.core.values.types import FilePath

_PROBLEM_NAMES = ("input", "expression", "expr", "formula", "problem", "question", "text")
_LABEL_NAMES = ("target", "label", "expected", "answer")
REPLY_NAMES = ("reply", "response", "completion", "prediction", "output")
_STOP_NAMES = ("stop", "stop_reason", "finish_reason")

_COMMENT = re.compile(r"\s*#(?!\d)")  # But #1 may be an id.
_JSON_START = re.compile(r'\s*[\[{][\s\[{]*"')


def normal(name: str) -> str:
    return name.strip().casefold()


def refuse_two_labels(header: Sequence[str]) -> None:
    """Raise ``ValueError`` if two columns that may hold the label have one name."""
    for name, count in Counter(map(normal, header)).items():
        if count > 1 and any(each in name for each in _LABEL_NAMES):
            raise ValueError(f"{count} columns are called '{name}'; rename all but one")


@dataclass(frozen=True)
class Columns:
    """The positions of the problem and of any id, label, reply and other columns."""

    problem: int | Callable[[Sequence[Any]], Item]
    """A position, or the task's way to make the problem from a whole row."""
    id: int | None = None
    label: int | None = None
    reply: int | None = None
    stop: int | None = None
    others: Mapping[str, int] = field(default_factory=dict)

    def item(self, values: Sequence[Any], source: str) -> Item:
        def at(position: int | None) -> Any:
            return values[position] if position is not None and position < len(values) else None

        item = _plain(at(self.problem)) if isinstance(self.problem, int) else self.problem(values)
        label = at(self.label) if item.label is None else item.label
        reply = at(self.reply)
        return replace(
            item,
            id=item.id or _as_text(at(self.id)).strip(),
            source=source,
            label=(label.strip() or None) if isinstance(label, str) else label,
            reply=None if isinstance(reply, list | dict | None) else _as_text(reply),
            stop=_as_text(at(self.stop)).strip().lower() or None,
            columns={name: at(i) for name, i in self.others.items()},
        )


@dataclass(frozen=True)
class ColumnFinder:
    """Reads a header, given the column that the user asked for and the task."""

    wanted: str | None = None
    task: ReadsRows | None = None
    is_labelled: bool = False
    """Such a task takes any text for a problem, and finds the label among the other columns."""

    @property
    def number(self) -> int:
        """The wanted column's number, from 1, or 0 if it is not chosen by number."""
        return int(self.wanted) if self.wanted and self.wanted.isdecimal() else 0

    def fits(self, header: Sequence[str]) -> bool:
        """Say whether this is a header, even an ambiguous one."""
        names = [normal(name) for name in header]
        try:
            return bool(self._task_for(names) or self._candidates(names))
        except ValueError:
            return True

    def is_settled(self, header: Sequence[str]) -> bool:
        """Say whether the user, or else a single name, has chosen the problem's column."""
        return self.wanted is not None or len(self._candidates(list(map(normal, header)))) == 1

    def find(self, header: Sequence[str]) -> Columns:
        """Read a header, or raise ``ValueError`` if it does not single out the problem."""
        names = [normal(name) for name in header]
        problem = self._problem(header, names)
        others = {name: i for i, name in enumerate(names) if i != problem}
        labels = () if self.is_labelled else _LABEL_NAMES
        label = next((others[name] for name in labels if name in others), None)
        stop = next((others[name] for name in _STOP_NAMES if name in others), None)
        replies = [i for i, name in enumerate(names) if name == REPLY_NAMES[0]] or [
            i for i, name in enumerate(names) if name in REPLY_NAMES and i != problem
        ]
        # Of several replies, none can be taken for the one that is meant.
        reply = replies[0] if len(replies) == 1 else None
        known = (others.get("id"), label, reply, stop)
        rest = {name: i for name, i in others.items() if name and i not in known}
        return Columns(problem, *known, rest)

    def _problem(
        self, header: Sequence[str], names: list[str]
    ) -> int | Callable[[Sequence[Any]], Item]:
        if task := self._task_for(names):
            return lambda row: task.read_row(dict(itertools.zip_longest(names, row[: len(names)])))
        found = self._candidates(names)
        if len(found) > 1:
            rivals = " and ".join(repr(header[i]) for i in found)
            raise ValueError(f"{rivals} could each hold the problem; choose one with --column")
        if not found:
            listed = shorten(", ".join(map(repr, header))) or "no names"
            hint = "" if self.wanted else "; say which holds the problem with --column"
            raise ValueError(f"no '{self.wanted or 'input'}' among {listed}{hint}")
        return found[0]

    def _task_for(self, names: list[str]) -> ReadsRows | None:
        is_chosen = getattr(self.task, "has_chosen_columns", False)
        is_free = self.wanted is None and (is_chosen or "input" not in names)
        return self.task if self.task and is_free and self.task.reads_columns(names) else None

    def _candidates(self, names: list[str]) -> list[int]:
        if self.wanted is None and self.is_labelled and {"input", "question"} <= {*names}:
            return [names.index("input"), names.index("question")]  # Any text passes for a problem.
        if self.wanted is not None or "input" in names:  # nsr's own name beats the others.
            return [i for i, name in enumerate(names) if name == normal(self.wanted or "input")]
        return [i for i, name in enumerate(names) if name.removesuffix("s") in _PROBLEM_NAMES]


def _plain(value: Any) -> Item:
    text = _as_text(value)
    if isinstance(value, list | dict):
        return Item(text, error="the problem must be text")
    return Item(text, error=None if text.strip() else "the problem is empty")


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


@dataclass(frozen=True, slots=True)
class Row:
    """A line of text, a row of a table, or an element of a JSON list.

    Attributes:
        place: The line and, in JSON, the item.
        cells: The values, trimmed.
        names: The header or the JSON keys, in lower case. A row above the header has none.
        error: Why the row cannot be read.
    """

    place: str
    cells: tuple[str, ...]
    names: tuple[str, ...] = ()
    error: str | None = None


def read_rows(path: FilePath, *, columns: Collection[str], lists: Collection[str]) -> Iterator[Row]:
    r"""Read a UTF-8 file of text, CSV, TSV or JSON, without its empty rows and ``#`` comments.

    The number of comments is logged.

    Args:
        path: The file.
        columns: The names that a header may have, in lower case. The header is the row with the
            most of them.
        lists: The keys under which a JSON list may be nested.

    Returns:
        The rows, one at a time.

    Raises:
        NsrError: The file as a whole cannot be read.

    Examples:
        >>> _ = Path("towns.csv").write_text("Towns\nName;Land\nGraz;Austria\n")
        >>> list(nsr.read_rows("towns.csv", columns=["name", "land"], lists=[]))[-1]
        Row(place='3', cells=('Graz', 'Austria'), names=('name', 'land'), error=None)
    """
    with opened(path) as file:
        is_table = file.suffix in ("csv", "tsv")
        rows: Iterable[Row]
        if file.suffix in ("jsonl", "ndjson"):
            rows = (_json_row(*each, columns) for each in line_values(file))
        elif file.suffix == "json" or (not is_table and _JSON_START.match("".join(file.head))):
            expected = f"a list, or have exactly one under {' or '.join(map(repr, lists))}"
            text = "".join(file.lines)
            found = list_values(text, file.name, lambda key, _: normal(key) in lists, expected)
            rows = (_json_row(*each, columns) for each in found)
        else:
            rows = _table(file, columns, is_table)
        for row in rows:
            yield replace(row, error=NOT_UTF8) if any(map(is_damaged, row.cells)) else row


def _table(file: TextFile, columns: Collection[str], is_table: bool) -> Iterator[Row]:
    def rank(cells: list[str]) -> int:
        is_comment = _COMMENT.match(cells[0].removesuffix("#"))  # A column may be headed "#".
        return 0 if is_comment else len(set(map(_name, cells)).intersection(columns))

    separator, header = find_header(file.head, rank)
    names = tuple(map(_name, header.cells))
    if not is_table and len(names) < 2:
        for number, line in file.content():
            if number != header.line:
                yield Row(str(number), (line.strip(),), names if number > header.line else ())
        return
    for row in split_rows(file.lines, separator):
        if row.line == header.line:
            continue
        if row.is_comment or _COMMENT.match(row.cells[0]):
            file.skipped[COMMENTS] += 1
        else:
            cells = tuple(cell.strip() for cell in row.cells)
            yield Row(str(row.line), cells, names if row.line > header.line else (), row.error)


def _name(cell: str) -> str:
    return normal(cell).removesuffix(":")


def _json_row(place: str, value: Any, columns: Collection[str]) -> Row:
    if isinstance(value, json.JSONDecodeError):
        return Row(place, (value.doc.strip(),), error=describe(value))
    names: tuple[str, ...] = ()
    if isinstance(value, Pairs):
        names, value = tuple(normal(key) for key, _ in value), [each for _, each in value]
    values = value if isinstance(value, list) else [value]
    if not names and not all(isinstance(each, str) for each in values):
        return Row(place, (), error="expected text")
    for name, each in zip(names, values, strict=False):
        if name in columns and not isinstance(each, str | None):
            return Row(place, (), error=f"'{name}' must be text")
    return Row(
        place, tuple(each.strip() if isinstance(each, str) else "" for each in values), names
    )
