"""Choosing the reader for a file of problems."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from nsr.core.formats.columns import ColumnFinder
from nsr.core.formats.problem_rows import is_json_row, read_json, read_json_lines, read_table
from nsr.core.formats.text_files import NOT_UTF8, TextFile, is_damaged, opened
from nsr.core.specs.files import ReadsFiles, ReadsRows
from nsr.core.specs.task import Task
from nsr.core.values.errors import NsrError
from nsr.core.values.items import Item
from nsr.core.values.paths import FilePath
from nsr.core.values.text import suggest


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
    finder = ColumnFinder(column, task if isinstance(task, ReadsRows) else None)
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
