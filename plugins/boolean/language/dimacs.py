"""Reading DIMACS CNF, the input format of SAT solvers."""

import itertools
import re
from collections.abc import Iterable, Iterator

from nsr import Item, NsrError, counted, shorten
from nsr.plugins.boolean.logic.formula import FALSE, MAX_LENGTH, TRUE

_HEADER = re.compile(r"p cnf ([0-9]{1,18}) ([0-9]{1,18})", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
_EXPECTED = "a DIMACS file starts with 'p cnf VARIABLES CLAUSES'"


def read_dimacs(lines: Iterable[str], name: str) -> list[Item]:
    """Read a DIMACS CNF file as one problem, whose variables are ``x1``, ``x2`` and so on.

    Args:
        lines: The file's lines.
        name: The file's name, for messages.

    Returns:
        One item.

    Raises:
        NsrError: The file is malformed, disagrees with its header, or is too long.

    Examples:
        >>> read_dimacs(["p cnf 3 2", "1 -2 0", "3 0"], "two.cnf")[0].text
        '(x1 | ~x2) & x3'
    """
    content = _content(lines, name)
    place, words = next(content, (name, []))
    if not (header := _HEADER.fullmatch(line := " ".join(words))):
        found = f"not with '{shorten(line, 40)}'" if words else "and this has no such line"
        raise NsrError(f"{place}: {_EXPECTED}, {found}")
    clauses = [
        f"({' | '.join(literals)})" if len(literals) > 1 else literals[0] if literals else FALSE
        for literals in _clauses(content, int(header[1]))
    ]
    # Some of SATLIB's files end in a lone 0. It is an empty clause only if the header counts it.
    while len(clauses) > int(header[2]) and clauses[-1] == FALSE:
        clauses.pop()
    # The count is what shows a file that was cut short, or a missing 0 that joined two clauses.
    if len(clauses) != int(header[2]):
        raise NsrError(
            f"{place}: the header promises {counted(int(header[2]), 'clause')}, but the file has "
            f"{len(clauses):,}; each ends with a 0"
        )
    return [Item(" & ".join(clauses) or TRUE, source=place)]


def _content(lines: Iterable[str], name: str) -> Iterator[tuple[str, list[str]]]:
    """Give the place and words of each line that is no comment. SATLIB ends its files with %."""
    stripped = itertools.takewhile(lambda line: line[:1] != "%", map(str.strip, lines))
    for number, line in enumerate(stripped, 1):
        if line and line[0] not in "cC":
            yield f"{name}:{number}", line.split()


def _clauses(content: Iterable[tuple[str, list[str]]], variables: int) -> Iterator[list[str]]:
    literals: list[str] = []
    length = 0
    for place, words in content:
        for word in words:
            if not _NUMBER.fullmatch(word):
                raise NsrError(f"{place}: a clause has only numbers, not '{shorten(word, 40)}'")
            if abs(number := int(word)) > variables:
                known = counted(variables, "variable")
                raise NsrError(f"{place}: {word} is past the header's {known}")
            if number:
                literals.append(f"x{number}" if number > 0 else f"~x{-number}")
            else:
                yield literals
                literals = []
            if (length := length + (len(literals[-1]) + 3 if number else 2)) > MAX_LENGTH:
                raise NsrError(f"{place}: a problem has {MAX_LENGTH:,} characters at most")
    if literals:  # The last 0 may be left out.
        yield literals
