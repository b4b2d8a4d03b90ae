"""Opening a file, or standard input, as lines of text."""

import itertools
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nsr.core.values.errors import NsrError
from nsr.core.values.text import counted

log = logging.getLogger(__name__)

COMMENTS = "skipped for starting with #"
NOT_UTF8 = "this row is not UTF-8; save the file as UTF-8"

HEAD_LINES = 30
"""How far down a file its header may be."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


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
