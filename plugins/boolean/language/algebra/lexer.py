"""The signs and names of Boolean algebra, and its lists of minterms and maxterms."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lark import Token

from nsr import ParseError, counted, shorten
from nsr.plugins.boolean.language.lalr import placed
from nsr.plugins.boolean.language.lexicon import LAYOUT, TOKEN_OF
from nsr.plugins.boolean.language.lookalikes import FOR_CODE
from nsr.plugins.boolean.logic.formula import AND, ARITIES, FALSE, NOT, OR, TRUE, is_name

MAX_LITERALS = 2_000_000
"""Over the terms of one problem."""

_SUM = r"[Σ∑]|\\sum|\\Sigma|\b(?i:sum|sigma)"
_PRODUCT = r"[Π∏]|\\prod|\\Pi|\b(?i:product|prod|pi)"
_LIST_SIGN = rf"(?:{_SUM}|(?P<product>{_PRODUCT}))\s*+_?\{{?"
_ROWS = r"\}?\s*+\((?P<rows>[0-9\s,.\u2013-]*+)\)"
TERMS = re.compile(rf"(?=[^(\s}}])(?P<sign>{_LIST_SIGN})?(?P<letter>[mM])?{_ROWS}")
# Either "+ d(5)" or a definition of its own, ", d(a, b, c) = Σm(5)".
FREE_TERMS = re.compile(
    rf"(?:[+·⋅*.,;]|\\cdot|and\b)?\s*+(?P<sign>{_LIST_SIGN})?(?P<letter>dc|DC|[dD]|(?(sign)[xX]|(?!)))"
    rf"(?:\s*+(?:\((?P<names>[^()=]*+)\)\s*+)?=\s*+(?:{_SUM}|{_PRODUCT})?\s*+[mM]?)?{_ROWS}"
)
_ENTRY = re.compile(r"\s*(0|[1-9][0-9]{0,29})(?:\s*(?:-|\u2013|\.\.)\s*(0|[1-9][0-9]{0,29}))?\s*")

BARS = "\N{COMBINING OVERLINE}\N{COMBINING MACRON}"
_PRIMES = "'`\u2019\u2032\u00b4\u02b9\u02bc"
_DOUBLE_PRIMES = "\u2033\u201d"
_SPELLINGS = {
    "_PRIME": " ".join((*_PRIMES, *_DOUBLE_PRIMES, *BARS, "‾", "¯", r"^\prime ^{\prime} ^{'}")),
    "_AND": "· ⋅ ∙ • * \u2217 \u00d7 . \\cdot \\times",
    "_NAND": "nand",
    "_XNOR": r"⊙ xnor \odot",
    "_OR": "+",
    "_NOR": "nor",
    "_OPEN": "( [ {",
    "_CLOSE": ") ] }",
    "_DONT_CARE": "dontcare",
}
_AS_IN_LOGIC = {"_TRUE", "_FALSE", "_NOT", "_AND", "_XOR", "_OR"}
_TERMINALS = {
    word: token.type
    for word, token in TOKEN_OF.items()
    if token.type in _AS_IN_LOGIC and word not in ("&&", "||")
} | {word: terminal for terminal, words in _SPELLINGS.items() for word in words.split()}
_KEYWORDS = "|".join(word for word in _TERMINALS if word.isascii() and word.isalpha())
KEYWORD = re.compile(rf"(?<![^\W\d])(?i:{_KEYWORDS})(?![\w{_PRIMES}{BARS}])")
_SIGN = re.compile(r"[0-9]+|\^\\prime|\^\{(?:\\prime\}|'\})?|\\[A-Za-z]+|&&|\|\||\S")

_LOW = "₀-ₜᵢ-ᵪ"
LETTER = rf"[^\W\d_{_LOW}\u02b0-\u02ff\u1d2c-\u1dbf\u2070-\u207f²³¹]"
_INDEX = (
    rf"(?:[0-9]\u0305?)++|(?:[{_LOW}]\u0305?)++|_\{{\w++\}}|_(?:[0-9]++|[a-z]++|[A-Z]++)"
    r"|(?:\[[0-9]++\])++"
)
# A bar or a prime may stand between a letter and its subscript.
_MARKS = rf"(?P<marks>[{BARS}]++|[{_PRIMES}]++(?=[_{_LOW}]))?"
# Nobody writes ack[0] for a product of three.
_LETTER_NAME = rf"(?P<stem>[a-z]{{2,30}}+(?=\[[0-9]+\])|{LETTER}){_MARKS}(?P<index>{_INDEX})?"
_WORD_NAME = rf"(?P<stem>{LETTER}(?:{LETTER}|[0-9]|_(?!\{{))*+){_MARKS}(?P<index>{_INDEX})?"
_BARRED_IN_LATEX = re.compile(
    rf"(?P<marks>\\(?:bar|overline))\s*\{{(?P<stem>{LETTER})\}}(?=_)(?P<index>{_INDEX})"
)
DECLARED = rf"{LETTER}\w*+(?:\{{\w++\}})?(?:\[[0-9]++\])*+"
_HEADER = re.compile(
    rf"\s*+(?P<function>{DECLARED})[{_PRIMES}{BARS}]?\s*+"
    rf"(?:\((?P<names>\s*+{DECLARED}\s*+(?:,\s*+{DECLARED}\s*+)*+)\)\s*+)?=(?![=>])"
)
_BLANK = re.compile(r"\s*+")
_SUBSCRIPT = re.compile(f"[{_LOW}]+")


class Terms(NamedTuple):
    """One list, with the offset in the text of each row's number."""

    rows: dict[int, int]
    are_maxterms: bool = False

    def postfix(self, names: Sequence[str]) -> list[str]:
        """Write the sum of the minterms, or the product of the maxterms."""
        inner, outer, empty = (OR, AND, TRUE) if self.are_maxterms else (AND, OR, FALSE)
        literals = [
            (name, NOT + name) if self.are_maxterms else (NOT + name, name) for name in names
        ]
        labels: list[str] = []
        for count, row in enumerate(self.rows):
            # The first variable is the most significant bit.
            for index, bit in enumerate(format(row, f"0{len(names)}b")):
                literal = literals[index][bit == "1"]
                labels += (literal, inner) if index else (literal,)
            labels += (outer,) if count else ()
        return labels or [empty]


def read_rows(text: str, match: re.Match[str], room: int) -> dict[int, int]:
    """Read the numbers and ranges of a list that may have at most ``room`` rows."""
    rows: dict[int, int] = {}
    offset = match.start("rows")
    for entry in match["rows"].split(",") if match["rows"].strip() else ():
        place = offset + len(entry) - len(entry.lstrip())
        numbers = _ENTRY.fullmatch(entry)
        if not numbers or (high := int(numbers[2] or numbers[1])) < (low := int(numbers[1])):
            message = f"expected a decimal row such as 5 or 0-3, found '{shorten(entry.strip())}'"
            raise ParseError(message, text, place)
        if (room := room - (high - low + 1)) < 0:
            raise _too_many(text, place)
        rows |= dict.fromkeys(range(low, high + 1), place)
        offset += len(entry) + 1
    return rows


def check_lists(
    text: str, lists: Sequence[Terms], free: Terms | None, declared: Sequence[str]
) -> Sequence[str]:
    """Give the lists' variables: those declared, or else as few of A, B, C... as suffice."""
    every = [*lists, *([free] if free else [])]
    highest, place = max((pair for each in every for pair in each.rows.items()), default=(0, 0))
    names = declared or string.ascii_uppercase[: max(1, highest.bit_length())]
    if highest >> len(names):
        last = (1 << len(names)) - 1
        message = f"there is no row {highest}: {counted(len(names), 'variable')} give 0 to {last}"
        raise ParseError(message, text, place)
    if sum(len(each.rows) for each in every) * len(names) > MAX_LITERALS:
        raise _too_many(text, place)
    for each in lists if free else ():
        for row in each.rows.keys() & free.rows.keys():  # type: ignore[union-attr]
            kind = "maxterm" if each.are_maxterms else "minterm"
            raise ParseError(f"row {row} is both a {kind} and a don't-care", text, each.rows[row])
    return names


def _too_many(text: str, place: int) -> ParseError:
    return ParseError(f"the terms would have more than {MAX_LITERALS:,} literals", text, place)


class Lexer:
    """The tokens of one text. A name's value is its variable, and a list's its ``Terms``."""

    def __init__(self, text: str, *, words: bool, header: str = "") -> None:
        """``header`` is the text that declares the variables, if this one does not."""
        self._text = text
        # Blanking LaTeX's spacing and fonts keeps every offset.
        self._plain = LAYOUT.sub(lambda match: " " * len(match[0]), text)
        self._header = _HEADER.match(self._plain)
        self.function = self._header["function"] if self._header else None
        self.spellings: dict[str, str] = {}
        """How the text writes each variable."""
        self.declared = self._declare(self._header or _HEADER.match(header))
        self._name = re.compile(_WORD_NAME if words else _LETTER_NAME)
        longest_first = sorted(self.spellings.values(), key=len, reverse=True)
        long_names = "|".join(re.escape(name) for name in longest_first if len(name) > 1)
        self._declared_name = re.compile(
            rf"(?P<stem>{long_names if long_names and not words else '(?!)'})(?![0-9_{_LOW}])"
            r"(?P<marks>)(?P<index>)"
        )
        self._room = MAX_LITERALS
        self.tokens = list(self._scan())

    def _declare(self, header: re.Match[str] | None) -> list[str]:
        for each in map(
            str.strip, header["names"].split(",") if header and header["names"] else ()
        ):
            name = _variable(each)
            if name in self.spellings or name in ARITIES or not is_name(name):
                fault = "declared twice" if name in self.spellings else "no name for a variable"
                place = self._text.rfind(each, 0, self._text.find("="))
                raise ParseError(f"{shorten(each)} is {fault}", self._text, place)
            self.spellings[name] = each
        return list(self.spellings)

    def _scan(self) -> Iterator[Token]:
        text, position = self._plain, 0
        if self._header:
            position = self._header.end()
            yield placed("_HEADER", None, self._header.start("function"), position)
        while (position := _BLANK.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            tokens = self._terms(position) or self._variable(position) or self._sign(position)
            yield from tokens
            position = tokens[0].end_pos or 0

    def _terms(self, position: int) -> list[Token]:
        free = FREE_TERMS.match(self._plain, position)
        if not (match := free or TERMS.match(self._plain, position)):
            return []
        # With no other list to go by, m(1) may be the product of m and 1.
        may_be_variable = not self.declared or match["letter"] in self.spellings
        is_first = self._room == MAX_LITERALS and not match["sign"]
        if is_first and may_be_variable and match["rows"].strip() in ("0", "1"):
            if self.declared:
                product = f"{match['letter']}·{match['rows']}"
                message = f"write {product} for a product, or put Σ before a list of terms"
                raise ParseError(message, self._text, match.start("letter"))
            return []
        if (
            free
            and free["names"]
            and list(map(_variable, free["names"].split(","))) != self.declared
        ):
            message = "the don't-cares must have the function's variables, in the same order"
            raise ParseError(message, self._text, free.start("names"))
        rows = read_rows(self._text, match, self._room)
        self._room -= max(1, len(rows))
        are_maxterms = not free and bool(
            match["product"] if match["sign"] else match["letter"] == "M"
        )
        terminal = "FREE_TERMS" if free else "TERMS"
        return [placed(terminal, Terms(rows, are_maxterms), position, match.end())]

    def _variable(self, position: int) -> list[Token]:
        text = self._plain
        match = self._declared_name.match(text, position)
        if not match and not KEYWORD.match(text, position):
            match = self._name.match(text, position) or _BARRED_IN_LATEX.match(text, position)
        if not match:
            return []
        stem, marks, index = (match[part] or "" for part in ("stem", "marks", "index"))
        bars = 1 if marks.startswith("\\") else len(marks) or int(BARS[0] in index)
        # People paste Ā for want of a bar of its own.
        if (parts := unicodedata.normalize("NFD", stem))[1:] == BARS[1]:
            stem, bars = parts[0], bars + 1
        spelling = stem + index.replace(BARS[0], "")
        name, place = _variable(spelling), (position, match.end())
        if self.declared and name not in self.spellings:
            if row := re.fullmatch(r"([mM])_?([0-9]{1,30})", name):
                terms = Terms({int(row[2]): position}, row[1] == "M")
                return [placed("TERMS", terms, *place), *[placed("_PRIME", marks, *place)] * bars]
            message = (
                f"{shorten(name)} is not one of the variables {shorten(', '.join(self.declared))}"
            )
            raise ParseError(message, self._text, position)
        if name in ARITIES or not is_name(name) or stem in "ΣΠ":
            message = f"'{shorten(spelling)}' is neither a variable nor a list such as Σm(1, 3)"
            raise ParseError(message, self._text, position)
        self.spellings.setdefault(name, spelling)
        mark = marks if marks.startswith("\\") else marks[:1] or BARS[0]
        return [placed("NAME", name, *place), *[placed("_PRIME", mark, *place)] * bars]

    def _sign(self, position: int) -> list[Token]:
        text = self._plain
        match = KEYWORD.match(text, position) or _SIGN.match(text, position)
        assert match
        word = match[0]
        terminal = _TERMINALS.get(word.lower())
        before = text[position - 1] if position else " "
        if word in BARS and not (before.isalnum() or before in f")]}}{BARS}"):
            message = "a bar can stand only on a name; to negate more, write (A + B)'"
        elif word.isdecimal() and before in _PRIMES:
            message = "a prime goes after the whole name, as in x1'"
        elif terminal is None:
            message = _unknown(word)
        elif word in _DOUBLE_PRIMES:
            return [placed(terminal, "'", position, match.end())] * 2
        else:
            return [placed(terminal, word, position, match.end())]
        raise ParseError(message, self._text, position)


def _variable(spelling: str) -> str:
    """Give ``x₁``, ``x_{1}`` and ``x_1`` one name, as the default parser does."""
    name = _SUBSCRIPT.sub(lambda low: "_" + unicodedata.normalize("NFKC", low[0]), spelling.strip())
    return name.replace("{", "").replace("}", "")


def _unknown(word: str) -> str:
    if word.isdecimal():
        return f"'{shorten(word, 30)}' is neither 0 nor 1; minterms are written Σm(1, 3)"
    if word in ("&&", "||", "<", ">"):
        return f"unexpected '{word}'; {FOR_CODE}"
    if word == "=":
        return "unexpected '='; give one expression, alone or after f = or f(a, b) ="
    return f"unexpected {shorten(word, 30)!r}; the operators are ' · ⊕ +"
