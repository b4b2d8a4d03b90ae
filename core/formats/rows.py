"""The rows of a file whose columns only a task knows, such as a knowledge base."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from nsr.core.formats.columns import normal
from nsr.core.formats.json_values import Pairs, describe, line_values, list_values
from nsr.core.formats.tables import find_header, split_rows
from nsr.core.formats.text_files import COMMENTS, NOT_UTF8, TextFile, is_damaged, opened
from nsr.core.values.paths import FilePath

_COMMENT = re.compile(r"\s*#(?!\d)")  # But #1 may be an id.
_JSON_START = re.compile(r'\s*[\[{][\s\[{]*"')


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
