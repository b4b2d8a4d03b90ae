"""Reading a file of problems, whatever its format."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from nsr.core.formats.rows import REPLY_NAMES, ColumnFinder, Columns, normal, refuse_two_labels
from nsr.core.formats.text_files import (
    COMMENTS,
    NOT_UTF8,
    Pairs,
    TextFile,
    decode,
    describe,
    find_header,
    is_damaged,
    line_values,
    list_values,
    opened,
    split_rows,
)
from nsr.core.specs.abilities import Labelled, ReadsFiles, ReadsRows
from nsr.core.specs.task import Task
from nsr.core.values.errors import NsrError
from nsr.core.values.items import Item
from nsr.core.values.text import counted, shorten, suggest
from nsr.core.values.types import FilePath

log = logging.getLogger(__name__)

_LIST_NAMES = (
    "examples",
    "problems",
    "questions",
    "expressions",
    "data",
    "items",
    "rows",
    "inputs",
)
_MOST_LEVELS = 40


def read_table(file: TextFile, finder: ColumnFinder) -> Iterator[Item]:
    name, head = file.name, file.head
    # A title may use one of the names too, but it is narrower than the header.
    separator, header = find_header(
        head, lambda cells: len(cells) * (not finder.number and finder.fits(cells))
    )
    if header.line:
        try:
            refuse_two_labels(header.cells)
            columns, width = finder.find(header.cells), header.width
        except ValueError as error:
            raise NsrError(f"{name}:{header.line}: {error}") from error
    else:
        columns, width = _by_position(head, separator, name, finder)
    for row in split_rows(file.lines, separator):
        source, text = f"{name}:{row.line}", separator.join(row.cells)
        if row.is_comment:
            file.skipped[COMMENTS] += 1
        elif row.line < header.line:
            log.warning("%s: skipped, being above the header: %s", source, shorten(text))
        elif row.line == header.line:
            continue
        elif width > 1 and [each.lstrip("\ufeff") for each in row.cells] == header.cells:
            file.skipped["skipped for repeating the header"] += 1
        elif row.error or len(row.cells) > width:
            too_wide = f"{len(row.cells)} cells in a table of {counted(width, 'column')}"
            yield Item(text, source=source, error=row.error or too_wide)
        else:
            yield columns.item(row.cells, source)


def _by_position(
    head: list[str], separator: str, name: str, finder: ColumnFinder
) -> tuple[Columns, int]:
    widths = [len(row.cells) for row in split_rows(head, separator) if not row.is_comment]
    width = max(widths, default=1)
    if finder.wanted is None and 2 * widths.count(1) >= len(widths) + (width > 1):
        return Columns(0), 1
    if 1 <= finder.number <= width:
        # A task that needs a label can then be told its column's number.
        others = {
            str(i + 1): i for i in range(width * finder.is_labelled) if i != finder.number - 1
        }
        return Columns(finder.number - 1, others=others), width
    raise NsrError(
        f"{name} has {counted(width, 'column')} and none is called '{finder.wanted or 'input'}'; "
        "say which holds the problems with --column NAME or, with no header, --column NUMBER"
    )


def read_json_lines(file: TextFile, finder: ColumnFinder) -> Iterator[Item]:
    return _items(line_values(file), file, finder)


def read_json(file: TextFile, finder: ColumnFinder) -> Iterator[Item]:
    """Read a list of problems, an object that holds such a list, or a single problem."""
    text = "".join(file.lines)
    if is_json_row(text, finder):
        return _items([("1", decode(text))], file, finder)
    expected = "a list of problems or have one, under 'examples'"
    return _items(list_values(text, file.name, _is_problem_list, expected), file, finder)


def is_json_row(text: str, finder: ColumnFinder) -> bool:
    """Say whether a text is a whole object that holds one problem."""
    row = decode(text) if text.lstrip().startswith("{") else None
    if not isinstance(row, Pairs) or any(_is_problem_list(*pair) for pair in row):
        return False
    return finder.fits([key for key, _ in _columns(row, finder)])


def _is_problem_list(key: str, value: Any) -> bool:
    return normal(key) in _LIST_NAMES and type(value) is list


def _items(rows: Iterable[tuple[str, Any]], file: TextFile, finder: ColumnFinder) -> Iterator[Item]:
    filters: dict[int, Any] = {}
    for place, row in rows:
        source = f"{file.name}:{place}"
        if isinstance(row, json.JSONDecodeError):
            yield Item(row.doc, source=source, error=describe(row))
        elif not isinstance(row, Pairs):
            yield Columns(0).item([row], source)
        elif not _is_sample(keys := dict(row)):
            yield _item(row, source, finder)
        else:
            # lm-eval logs the same replies again for each of a task's filters.
            sample = hash(json.dumps([keys.get(key) for key in ("doc_id", "doc", "resps")]))
            if filters.setdefault(sample, keys.get("filter")) == keys.get("filter"):
                yield from _replies(_item(row, source, finder), keys)
            else:
                file.skipped["skipped as the same sample under another filter"] += 1


def _item(row: Pairs, source: str, finder: ColumnFinder) -> Item:
    pairs = _columns(row, finder)
    try:
        columns = finder.find([key for key, _ in pairs])
    except ValueError as error:
        return Item("", source=source, error=str(error))
    item = columns.item([_unpaired(value) for _, value in pairs], source)
    if not _is_sample(dict(row)):
        return item
    # A sample's document is the user's row. The prompts and replies are too long to keep again.
    own = {normal(key): value for key, value in item.columns["doc"].items() if value != item.text}
    kept = {k: v for k, v in item.columns.items() if k not in ("arguments", "resps")}
    return replace(item, columns={k: v for k, v in own.items() if k != "id"} | kept)


def _unpaired(value: Any, levels: int = _MOST_LEVELS) -> Any:
    if not isinstance(value, list):
        return value
    if not levels:
        return "..."
    if isinstance(value, Pairs):
        return {key: _unpaired(each, levels - 1) for key, each in value}
    return [_unpaired(each, levels - 1) for each in value]


def _columns(row: Pairs, finder: ColumnFinder) -> list[tuple[str, Any]]:
    """Give an object's pairs, with those from deeper down that the problem needs."""
    pairs, keys = list(row), dict(row)
    if finder.wanted and "." in finder.wanted and not finder.fits(list(keys)):
        pairs += ((finder.wanted, value) for value in _reach(row, finder.wanted))
    if _is_sample(keys):
        inner = [pair for pair in keys["doc"] if normal(pair[0]) not in REPLY_NAMES]
        if finder.fits([key for key, _ in pairs]):
            inner = [pair for pair in inner if normal(pair[0]) == "id"]
        # Of two ids or labels, the later counts.
        pairs = [("id", keys.get("doc_id")), *inner, *pairs]
        if finder.is_labelled and not finder.is_settled([key for key, _ in pairs]):
            for prompt, *_ in _requests(keys)[:1]:
                pairs = [pair for pair in pairs if not finder.fits(pair[:1])] + [("input", prompt)]
    return pairs


def _reach(row: Pairs, path: str) -> list[Any]:
    """Give the values at a path such as ``doc.turns.0``. A repeated key makes several."""
    values: list[Any] = [row]
    for step in map(normal, path.split(".")):
        nested = (
            x if isinstance(x, Pairs) else enumerate(x) for x in values if isinstance(x, list)
        )
        values = [value for pairs in nested for key, value in pairs if normal(str(key)) == step]
    return values


def _is_sample(keys: dict[str, Any]) -> bool:
    """Say whether this is a row of lm-eval's ``--log_samples``."""
    return isinstance(keys.get("doc"), Pairs) and type(keys.get("resps")) is list


def _replies(item: Item, sample: dict[str, Any]) -> list[Item]:
    """Give an item for each reply. ``resps`` has a list for each request, of texts or of scores."""
    requests = sample["resps"]
    replies = requests[0] if len(requests) == 1 and type(requests[0]) is list else []
    if item.reply is not None:
        return [item]
    if not replies or not all(isinstance(x, str) for x in replies):
        return [_likeliest(item, sample)]
    numbered = item.id and len(replies) > 1
    return [
        replace(item, reply=reply, id=f"{item.id}.{number}" if numbered else item.id)
        for number, reply in enumerate(replies, 1)
    ]


def _requests(sample: dict[str, Any]) -> list[list[Any]]:
    """Give the prompt of each request, and then its settings or the continuation to score."""
    given = _unpaired(sample.get("arguments"))
    requests = given.values() if isinstance(given, dict) else given if type(given) is list else ()
    rows = ([*each.values()] if isinstance(each, dict) else each for each in requests)
    return [each for each in rows if type(each) is list and len(each) > 1]


def _likeliest(item: Item, sample: dict[str, Any]) -> Item:
    """Where lm-eval scored each choice, the likeliest is the model's answer."""
    try:
        scores = [float(each[0][0]) for each in sample["resps"]]
    except (LookupError, TypeError, ValueError):
        return item
    if not len(requests := _requests(sample)) == len(scores) > 1:
        return item
    # Some tasks score one ending after several beginnings.
    side = int(all(each[0] == requests[0][0] for each in requests))
    choices = [str(each[side]).strip() for each in requests]
    columns = {"choices": choices, **item.columns}
    if (target := str(sample.get("target"))) in map(str, range(len(choices))):
        columns["target_index"] = int(target)
    return replace(
        item, reply=f"<answer>{choices[scores.index(max(scores))]}</answer>", columns=columns
    )


def _read_text(file: TextFile, finder: ColumnFinder) -> Iterator[Item]:
    if finder.wanted is not None:
        raise NsrError(f"{file.name} is read as plain text, which has no columns; set --format")
    for number, line in file.content():
        yield Item(line.rstrip("\n"), source=f"{file.name}:{number}")


FORMATS = {
    "text": _read_text,
    "jsonl": read_json_lines,
    "json": read_json,
    "csv": read_table,
    "tsv": read_table,
}


_SUFFIXES = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv"}


# Braces and square brackets can also open a problem.
_JSON_START = re.compile(r'\s*(\{(?=\s*["}])|\[\s*(?:"|\{\s*"))')


def read_items(
    path: FilePath,
    *,
    format: str | None = None,
    column: str | None = None,
    task: Task[Any, Any] | None = None,
    skipped: Counter[str] | None = None,
) -> Iterator[Item]:
    r"""Read the problems in a UTF-8 file.

    Args:
        path: The file, or ``"-"`` for standard input.
        format: ``text``, ``jsonl``, ``json``, ``csv``, ``tsv`` or one of the task's own. By
            default, the file's suffix decides.
        column: The column or key that holds the problem. In a table with no header it is a
            number, from 1. Dots reach into nested JSON, as in ``doc.question``.
        task: The task, such as ``pipeline.task``, if it has formats or columns of its own.
        skipped: Where to count the lines that are left out, such as ``#`` comments: for
            example a summary's ``counts``. By default their number is logged.

    Returns:
        The items, one at a time. A row that cannot be read gives an item with an ``error``.

    Raises:
        NsrError: The file as a whole cannot be read.

    Examples:
        >>> _ = Path("quiz.csv").write_text("id;expression\nq1;1 & 0\n")
        >>> [(item.id, item.text) for item in nsr.read_items("quiz.csv")]
        [('q1', '1 & 0')]
    """
    own: Mapping[str, Any] = task.file_readers() if isinstance(task, ReadsFiles) else {}
    if format is not None and format not in FORMATS and format not in own:
        raise NsrError(f"unknown format '{format}'; {suggest(format, [*FORMATS, *own])}")
    reader_of_rows = task if isinstance(task, ReadsRows) else None
    finder = ColumnFinder(column, reader_of_rows, isinstance(task, Labelled))
    with opened(path, skipped) as file:
        items: Iterable[Item]
        if reader := own.get(kind := format or file.suffix):
            if column is not None:
                raise NsrError(f"{file.name} is read as {kind}, which has no columns")
            items = (replace(each, format=kind) for each in reader(file.lines, file.name))
        else:
            items = FORMATS[format or _format_of(file, finder)](file, finder)
        for item in items:
            yield replace(item, error=NOT_UTF8) if is_damaged(item.text) else item


def _format_of(file: TextFile, finder: ColumnFinder) -> str:
    lines = [line for line in file.head if line.strip()]
    by_suffix = _SUFFIXES.get(file.suffix)
    looks_like_json = _JSON_START.match("".join(lines))
    if by_suffix == "json" or (looks_like_json and not by_suffix):
        return "jsonl" if lines and is_json_row(lines[0], finder) else "json"
    if by_suffix == "jsonl" and looks_like_json and looks_like_json[1] != "{":
        return "json"
    return by_suffix or "text"
