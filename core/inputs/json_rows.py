"""Problems in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from nsr.core.errors import NsrError
from nsr.core.inputs.columns import Columns, normal, problem_columns
from nsr.core.inputs.item import Item

_LIST_NAMES = ("examples", "problems", "expressions", "data", "items", "rows", "inputs")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class _Object(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that a repeated key is seen rather than overwritten."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Object)


def is_json_row(line: str, column: str | None) -> bool:
    """Say whether a line is a whole object that holds one problem."""
    try:
        row = _decode(line)
    except json.JSONDecodeError:
        return False
    return isinstance(row, _Object) and _is_row(row, column)


def read_json_lines(lines: Iterable[str], name: str, column: str | None) -> Iterator[Item]:
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        source = f"{name}:{number}"
        try:
            yield _item(_decode(line.rstrip()), source, column)
        except json.JSONDecodeError as error:
            yield Item(line, source=source, error=f"column {error.colno}: not JSON: {error.msg}")


def read_json(lines: Iterable[str], name: str, column: str | None) -> Iterator[Item]:
    """Read a list of problems, an object that holds such a list, or a single problem."""
    text = "".join(lines)
    try:
        document = _decode(text)
    except json.JSONDecodeError as error:
        hint = "; for one value a line, use --format jsonl" if error.msg == "Extra data" else ""
        message = f"{name}:{error.lineno}: column {error.colno}: not JSON: {error.msg}{hint}"
        raise NsrError(message) from error

    start = len(text) - len(text.lstrip())
    if isinstance(document, _Object):
        if _is_row(document, column):
            yield _item(document, f"{name}:1", column)
            return
        lists = [i for i, pair in enumerate(document) if _is_problem_list(*pair)]
        if len(lists) != 1:
            raise NsrError(f"{name} must be a list of problems or have one, under 'examples'")
        start = [offset for offset, _ in _members(text, start)][2 * lists[0] + 1]
    elif not isinstance(document, list):
        raise NsrError(f"{name} must be a list of problems or have one, under 'examples'")

    line, counted = 1, 0
    for number, (offset, row) in enumerate(_members(text, start), 1):
        line, counted = line + text.count("\n", counted, offset), offset
        yield _item(row, f"{name}:{line} (item {number})", column)


def _decode(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError) as error:
        raise json.JSONDecodeError("nesting or a number is too large", text, 0) from error


def _members(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """Walk the valid array or object at ``start``; ``json`` itself keeps no positions."""
    end = start + 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield gap.end(), value


def _is_problem_list(key: str, value: Any) -> bool:
    return normal(key) in _LIST_NAMES and type(value) is list


def _is_row(row: _Object, column: str | None) -> bool:
    if any(_is_problem_list(*pair) for pair in row):
        return False
    return bool(problem_columns([key for key, _ in row], column))


def _item(row: Any, source: str, column: str | None) -> Item:
    if not isinstance(row, _Object):
        return Columns(0).item([row], source)
    try:
        columns = Columns.named([key for key, _ in row], column)
    except ValueError as error:
        return Item("", source=source, error=str(error))
    return columns.item([_plain(value) for _, value in row], source)


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, _Object) else value
