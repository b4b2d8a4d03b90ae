"""Reading a file as lines, as the rows of a table, or as JSON values, each with its place."""

import csv
import itertools
import json
import logging
import os
import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nsr.core.values.errors import NsrError
from nsr.core.values.text import counted

log = logging.getLogger(__name__)

COMMENTS = "skipped for starting with #"
NOT_UTF8 = "this row is not UTF-8; save the file as UTF-8"

HEAD_LINES = 30
"""How far down a file its header may be."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")

_SEPARATORS = "\t;,"

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class TextFile:
    """An open file.

    Attributes:
        name: What messages call it.
        head: Its first lines.
        lines: All its lines, to be read once.
        skipped: How many lines were left out, for each reason.
    """

    name: str
    head: list[str]
    lines: Iterator[str]
    skipped: Counter[str]

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower().removeprefix(".")

    def content(self) -> Iterator[tuple[int, str]]:
        """Number the lines from 1, and leave out the blank ones and the ``#`` comments."""
        for number, line in enumerate(self.lines, 1):
            if line.lstrip().startswith("#"):
                self.skipped[COMMENTS] += 1
            elif line.strip():
                yield number, line


@contextmanager
def opened(path: str | os.PathLike[str], skipped: Counter[str] | None = None) -> Iterator[TextFile]:
    """Count the lines that are left out in ``skipped``, or else log their number at the end."""
    unreported: Counter[str] = Counter()
    piped = path == "-"
    name = "<stdin>" if piped else os.fspath(path)
    if Path(name).suffix.lower() in _WORKBOOKS:
        raise NsrError(f"{name} is a spreadsheet's own format; save the sheet as CSV (UTF-8)")
    try:
        # Replacing a stray byte confines the damage to its row, which `is_damaged` finds.
        with open(
            sys.stdin.fileno() if piped else path,
            encoding="utf-8-sig",
            errors="replace",
            closefd=not piped,
        ) as file:
            head = list(itertools.islice(file, HEAD_LINES))
            if head and "\0" in head[0]:
                raise NsrError(f"{name} is not UTF-8 text; save it as UTF-8 text or CSV")
            counts = unreported if skipped is None else skipped
            yield TextFile(name, head, itertools.chain(head, file), counts)
    except OSError as error:
        raise NsrError(f"cannot read {name}: {error.strerror}") from error
    finally:
        for reason, count in unreported.items():
            log.info("%s: %s %s", name, counted(count, "line"), reason)


def is_damaged(text: str) -> bool:
    return "\N{REPLACEMENT CHARACTER}" in text


@dataclass(frozen=True)
class Cells:
    line: int
    cells: list[str]
    """Without the empty cells at the end."""
    width: int = 1
    """With them."""
    error: str | None = None

    @property
    def is_comment(self) -> bool:
        return len(self.cells) == 1 and self.cells[0].startswith("# ")


def find_header(head: list[str], rank: Callable[[list[str]], int]) -> tuple[str, Cells]:
    """Give the separator, and the first row of the highest rank above 0 or else one at line 0."""
    rows = ((s, row) for s in _SEPARATORS + "|" for row in split_rows(head, s))
    found = [(s, row) for s, row in rows if not row.is_comment and rank(row.cells)]
    found.sort(key=lambda each: each[1].line)
    # A line within a quoted cell, such as a table in a reply, is no header.
    if wide := next((each for each in found if len(each[1].cells) > 1), None):
        plain = {row.line for row in split_rows(head, wide[0]) if "\n" not in "".join(row.cells)}
        found = [each for each in found if each[1].line in plain or each[1].line == wide[1].line]
    separator, header = max(
        found,
        key=lambda each: (rank(each[1].cells), -each[1].line, each[1].width),
        default=("", Cells(0, [])),
    )
    if header.width == 1:
        below = head[max(0, header.line - 1) :]
        separator = max(_SEPARATORS, key=lambda each: sum(each in line for line in below))
    return separator, header


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Cells]:
    """Split lines into rows. A stray quote spoils one row; the lines it swallowed are reread."""
    csv.field_size_limit(2**31 - 1)  # The default, 128 KiB, is far below a long problem.
    lines = iter(lines)
    reread: deque[str] = deque()
    taken: list[str] = []

    def take() -> str | None:
        line = reread.popleft() if reread else next(lines, None)
        if line is not None:
            taken.append(line)
        return line

    number = 1
    while True:
        taken.clear()
        reader = csv.reader(
            iter(take, None), delimiter=separator, strict=True, skipinitialspace=True
        )
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            reread.extendleft(reversed(taken[1:]))
            yield Cells(
                number, [taken[0].strip()], error="a quotation mark is unpaired or misplaced"
            )
            number += 1
            continue
        width = len(cells)
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Cells(number, cells, width)
        number += len(taken)


class Pairs(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that a repeated key is seen rather than overwritten."""


_DECODER = json.JSONDecoder(object_pairs_hook=Pairs)


def decode(text: str) -> Any:
    """Give the value or, if the text is not JSON, the ``JSONDecodeError``."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        return error
    except (RecursionError, ValueError):
        return json.JSONDecodeError("nesting or a number is too large", text, 0)


def describe(error: json.JSONDecodeError) -> str:
    return f"column {error.colno}: not JSON: {error.msg}"


def line_values(file: TextFile) -> Iterator[tuple[str, Any]]:
    """Give the number of each line of JSON Lines, and what ``decode`` makes of it."""
    # Files that were joined may each have begun with a byte order mark.
    return ((str(n), decode(line.lstrip("\ufeff").rstrip())) for n, line in file.content())


def list_values(
    text: str, name: str, leads_to_list: Callable[[str, Any], bool], expected: str
) -> Iterator[tuple[str, Any]]:
    """Give the place, as in ``3 (item 2)``, and the value of each element of a file's list.

    The list may be nested in objects, in each under the one pair that ``leads_to_list``.
    """
    start, value = len(text) - len(text.lstrip()), decode(text)
    if isinstance(value, json.JSONDecodeError):
        hint = "; for one value a line, name the file .jsonl" * (value.msg == "Extra data")
        raise NsrError(f"{name}:{value.lineno}: {describe(value)}{hint}")
    while isinstance(value, Pairs):
        found = [i for i, pair in enumerate(value) if leads_to_list(*pair)]
        if len(found) != 1:
            break
        start, value = list(_members(text, start))[2 * found[0] + 1]
    if type(value) is not list:
        raise NsrError(f"{name} must be {expected}")
    line, counted = 1, 0
    for number, (offset, element) in enumerate(_members(text, start), 1):
        line, counted = line + text.count("\n", counted, offset), offset
        yield f"{line} (item {number})", element


def _members(text: str, start: int) -> Iterator[tuple[int, Any]]:
    end = start + 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield gap.end(), value
