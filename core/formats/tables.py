"""Finding a table's header, and splitting its lines into cells."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

_SEPARATORS = "\t;,"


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
