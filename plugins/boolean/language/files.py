"""Reading Berkeley PLA, the format of espresso, and DIMACS CNF, that of SAT solvers."""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nsr import Item, NsrError, counted, shorten
from nsr.plugins.boolean.language.lexicon import tokenize
from nsr.plugins.boolean.language.lookalikes import beyond_doubt
from nsr.plugins.boolean.language.notation import spell
from nsr.plugins.boolean.logic.formula import DONT_CARE, FALSE, MAX_LENGTH, NOT, TRUE

_TYPES = ("f", "r", "fd", "fr", "dr", "fdr")
_MOST_COLUMNS = 100_000

_READ = (".i", ".o", ".mv", ".ilb", ".ob", ".type", ".p")
_MULTIPLE_VALUED = (".kiss", ".label", ".symbolic", ".symbolic-output")
# These steer espresso's search, and do not change the function.
_IGNORED = (".phase", ".pair")

_SYNONYMS = str.maketrans("234", "-~1")
_ROW = re.compile(r"[-~0-4|\s]+")
# Espresso skips all other text above .i and .o, but to skip these would change the function.
_NO_TITLE = re.compile(r"(?=.*[01])[-~0-4|\s]{2,}+|type\s+[fdr]+")

_ALLOWS = {"0": str.maketrans("01-", "101"), "1": str.maketrans("01-", "011")}

_HEADER = re.compile(r"p cnf ([0-9]{1,18}) ([0-9]{1,18})", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
_EXPECTED = "a DIMACS file starts with 'p cnf VARIABLES CLAUSES'"


class Row(NamedTuple):
    """A product term.

    Attributes:
        line: Where it starts.
        inputs: For each input, ``0``, ``1`` or ``-``.
        outputs: For each output, ``0``, ``1``, ``-`` or ``~``.
    """

    line: int
    inputs: str
    outputs: str


@dataclass
class Pla:
    """What a PLA file says.

    Attributes:
        counts: The number after each of ``.i``, ``.o`` and ``.p``.
        names: The names after each of ``.ilb`` and ``.ob``.
        type: Which of the true (f), don't-care (d) and false (r) sets the rows give.
        rows: The product terms.
    """

    counts: dict[str, int] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    type: str = "fd"
    rows: list[Row] = field(default_factory=list)


def parse_pla(lines: Iterable[str], name: str) -> Pla:
    """Read a whole file, or raise ``NsrError`` at its first fault."""
    return _Reader(lines, name).read()


class _Reader:
    def __init__(self, lines: Iterable[str], name: str) -> None:
        self._name, self._pla = name, Pla()
        self._lines = _content(lines)
        self._line = 0
        self._seen: set[str] = set()

    def read(self) -> Pla:
        pla, ended = self._pla, False
        for self._line, text in self._lines:  # noqa: B020
            keyword, *words = text.split()
            if ended:
                if text[0] == "." or _ROW.fullmatch(text):
                    raise self._error("the PLA goes on after .e; put each in a file of its own")
            elif (keyword := keyword.lower()) in (".e", ".end"):
                ended = True
            elif keyword[0] == ".":
                self._keyword(keyword, words)
            elif self._has_size() or _NO_TITLE.fullmatch(text):
                pla.rows.append(self._row(text))
        if not self._has_size():
            raise NsrError(f"{self._name}: a PLA file needs .i and .o, its inputs and outputs")
        if not ended and len(pla.rows) < pla.counts.get(".p", 0):
            promised = counted(pla.counts[".p"], "row")
            raise self._error(f"the file ends without .e, after {len(pla.rows):,} of {promised}")
        return pla

    def _has_size(self) -> bool:
        return {".i", ".o"} <= self._pla.counts.keys()

    def _keyword(self, keyword: str, words: list[str]) -> None:
        if keyword in _MULTIPLE_VALUED:
            raise self._error(f"{keyword} makes multiple-valued variables, which nsr does not read")
        if keyword not in _READ:
            # The format lets other keywords pass, but a misspelt .type would change the function.
            close = difflib.get_close_matches(keyword, (".type", ".ilb", ".ob"), 1, 0.75)
            if close and keyword not in _IGNORED:
                raise self._error(f"unknown keyword {keyword}; did you mean {close[0]}?")
            return
        if keyword in self._seen:
            raise self._error(f"{keyword} is given twice")
        self._seen.add(keyword)
        if keyword == ".type":
            self._type(" ".join(words).lower())
        elif keyword == ".mv":
            self._binary_sizes(words)
        elif keyword in (".ilb", ".ob"):
            self._pla.names[keyword] = self._names(keyword, words)
        else:
            self._count(keyword, " ".join(words))

    def _type(self, word: str) -> None:
        if word not in _TYPES:
            raise self._error(f".type is one of {', '.join(_TYPES)}, not '{shorten(word, 40)}'")
        if self._pla.rows:
            raise self._error(".type must come before the rows")
        self._pla.type = word

    def _count(self, keyword: str, word: str) -> None:
        if not re.fullmatch("[0-9]{1,18}", word):
            raise self._error(f"{keyword} takes a number, not '{shorten(word, 40)}'")
        if keyword != ".p" and int(word) > _MOST_COLUMNS:
            raise self._error(f"{keyword} is {_MOST_COLUMNS:,} at most")
        if keyword == ".o" and not int(word):
            raise self._error("a PLA needs at least one output")
        if self._pla.counts.setdefault(keyword, int(word)) != int(word):
            raise self._error(".mv cannot be used with .i or .o")

    def _binary_sizes(self, words: list[str]) -> None:
        """``.mv 4 3 2`` is another way to say ``.i 3`` and ``.o 2``."""
        if len(words) == 3:
            self._count(".i", words[1])
            self._count(".o", words[2])
        if len(words) != 3 or words[0] != str(self._pla.counts[".i"] + 1):
            raise self._error(".mv makes multiple-valued variables, which nsr does not read")

    def _names(self, keyword: str, names: list[str]) -> list[str]:
        size, noun = (".i", "input") if keyword == ".ilb" else (".o", "output")
        if (count := self._pla.counts.get(size)) is None:
            raise self._error(f"{keyword} must come after {size}")
        while len(names) < count:  # Names may go on over several lines.
            _, text = next(self._lines, (0, "."))
            if text[0] == "." or _ROW.fullmatch(text):
                break
            names += text.split()
        if len(names) != count:
            given = counted(len(names), "name")
            raise self._error(f"{keyword} has {given} for {counted(count, noun)}")
        for name, times in Counter(names).items():
            if times > 1:
                raise self._error(f"two {noun}s are called '{shorten(name, 40)}'")
        return names

    def _row(self, text: str) -> Row:
        if not self._has_size():
            raise self._error(f"expected .i and .o before '{shorten(text, 40)}'")
        inputs, outputs = self._pla.counts[".i"], self._pla.counts[".o"]
        symbols = first = _symbols(text)
        while len(symbols) < inputs + outputs and _ROW.fullmatch(text):  # Long rows are wrapped.
            _, text = next(self._lines, (0, "."))
            symbols += _symbols(text) if _ROW.fullmatch(text) else ""
        if wrong := re.search("[^-012]", symbols[:inputs]):
            raise self._error(f"an input is 0, 1 or -, not {wrong[0]!r}")
        if wrong := re.search("[^-~0-4]", symbols[inputs:]):
            raise self._error(f"an output is 0, 1, - or ~, not {wrong[0]!r}")
        if len(symbols) != inputs + outputs:
            sizes = f"{counted(inputs, 'input')} and {counted(outputs, 'output')}"
            raise self._error(f"this row has {counted(len(first), 'symbol')} for {sizes}")
        symbols = symbols.translate(_SYNONYMS)
        return Row(self._line, symbols[:inputs], symbols[inputs:])

    def _error(self, message: str) -> NsrError:
        return NsrError(f"{self._name}:{self._line}: {message}")


def _content(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Number the lines, and leave out blank ones and comments. A name may end in #."""
    for number, line in enumerate(lines, 1):
        comment = r"(?:^|\s)#" if line.lstrip()[:1] not in "01-" else "#"
        if text := re.split(comment, line, maxsplit=1)[0].strip():
            yield number, text


def _symbols(text: str) -> str:
    return "".join(text.replace("|", " ").split())


def read_pla(lines: Iterable[str], name: str) -> Iterator[Item]:
    """Read a PLA file. The whole of it is checked before the first problem is given.

    Args:
        lines: The file's lines.
        name: The file's name, for messages.

    Yields:
        An item for each output, whose id is its name from ``.ob``. The variables have the names
        from ``.ilb``, or else ``x1``, ``x2`` and so on.

    Raises:
        NsrError: The file is malformed, or makes an output both true and false.

    Examples:
        >>> lines = [".i 2", ".o 1", ".ilb a b", ".ob lamp", "11 1", "0- -"]
        >>> [(item.id, item.text) for item in read_pla(lines, "lamp.pla")]
        [('lamp', '(a & b) dontcare ~a')]
    """
    pla = parse_pla(lines, name)
    inputs = pla.names.get(".ilb") or [f"x{i + 1}" for i in range(pla.counts[".i"])]
    ids = pla.names.get(".ob") or [""] * pla.counts[".o"]
    variables = [_variable(each, name) for each in inputs]
    products = {row.inputs: _product(row.inputs, variables) for row in pla.rows}
    for output, id_ in enumerate(ids):
        on, _, off = _sets(pla, output)
        if clash := _overlap(on, off):
            raise NsrError(
                f"{name}:{clash[0].line}: this row makes output {id_ or output + 1} true where "
                f"line {clash[1].line} makes it false"
            )
    for output, id_ in enumerate(ids):
        text = beyond_doubt(_problem(pla, output, products), inputs)
        yield Item(text, id=id_, source=f"{name}, output {id_ or output + 1}")


def _sets(pla: Pla, output: int) -> list[list[Row]]:
    """Give the rows that make an output true, a don't-care, and false."""
    return [
        [row for row in pla.rows if row.outputs[output] == symbol] if letter in pla.type else []
        for letter, symbol in zip("fdr", "1-0", strict=True)
    ]


def _problem(pla: Pla, output: int, products: dict[str, str]) -> str:
    def total(*sets: Sequence[Row]) -> str:
        return " | ".join(products[row.inputs] for rows in sets for row in rows) or FALSE

    on, free, off = _sets(pla, output)
    dont_cares = []
    if free:  # A don't-care overrides a true row, but not a false one.
        clear = not _overlap(free, off)
        dont_cares.append(total(free) if clear else f"({total(free)}) & ~({total(off)})")
    if "f" in pla.type and "r" in pla.type:
        dont_cares.append(f"~({total(on, off)})")
    formula = total(on) if "f" in pla.type else f"~({total(off)})"
    return f"{formula} {DONT_CARE} {' | '.join(dont_cares)}" if dont_cares else formula


def _overlap(rows: Sequence[Row], others: Sequence[Row]) -> tuple[Row, Row] | None:
    """Find a row of each list such that some assignment fits both."""
    if not rows or not others:
        return None
    # For each input and value, a bit for each of the others that allows it.
    allowing = [
        {value: int(column.translate(table), 2) for value, table in _ALLOWS.items()}
        for column in map("".join, zip(*(row.inputs for row in others), strict=True))
    ]
    for row in rows:
        fitting = (1 << len(others)) - 1
        for value, masks in zip(row.inputs, allowing, strict=True):
            if value != "-":
                fitting &= masks[value]
        if fitting:
            return row, others[len(others) - fitting.bit_length()]
    return None


def _product(inputs: str, variables: Sequence[str]) -> str:
    pairs = zip(inputs, variables, strict=True)
    literals = [(NOT if value == "0" else "") + each for value, each in pairs if value != "-"]
    return f"({' & '.join(literals)})" if len(literals) > 1 else "".join(literals) or TRUE


def _variable(label: str, name: str) -> str:
    """Write an input's name so that the default parser reads it as that one variable."""
    for word in (spell([label], "plain"), f"⟨{label}⟩"):
        tokens = tokenize(f"x & {word}")[2:]
        if [(token.type, token.value) for token in tokens] == [("NAME", label)]:
            return word
    raise NsrError(f"{name}: an input cannot be called '{shorten(label, 40)}'; change it in .ilb")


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
    content = _dimacs_lines(lines, name)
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


def _dimacs_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, list[str]]]:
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
