"""The keywords and rows of a Berkeley PLA file, as the manual page espresso(5) defines them."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nsr import NsrError, counted, shorten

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
