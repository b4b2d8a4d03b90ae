"""Cutting source code into words, and joining words into text again."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from nsr import ParseError

_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "instanceof", "return", "assert"}
DOTS = frozenset({".", "->", "?.", "::"})

_STRING = (
    r"""(?i:[rbfuL]{1,2}|u8)?(?:"{3}(?:\\.|"(?!"")|[^"\\])*+"{3}|'{3}(?:\\.|'(?!'')|[^'\\])*+'{3}"""
    r"""|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|`(?:\\.|[^`\\])*+`"""
)
_NUMBER = r"\.?[0-9](?:[eEpP][-+][0-9]|[\w.])*+"
# Not \w, which leaves out the combining marks that many scripts need inside a word.
_NAME = r"#?[^\s\x00-#%-/:-@\[-^`{-\x7f]++"
_SIGN = (
    r"[=!]==?|<=>|\.\.\.|\?\.(?![0-9])|->|=>|::|:=|\+\+|--"
    r"|(?:>>>|<<|>>|\*\*|//|&&|\|\||\?\?|[-+*/%&|^@<>])=?|\S"
)
_WORD = re.compile(
    rf"(?P<literal>{_STRING}|{_NUMBER})|(?P<name>{_NAME})|(?P<sign>{_SIGN})", re.DOTALL
)
_REGEX = re.compile(r"(?P<literal>/(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\[\n])++/[a-z]*)")

_BLANK = r"\s++|\\\r?\n|/\*.*?\*/"
_C_BLANKS = re.compile(rf"(?:{_BLANK}|//[^\n]*)*+", re.DOTALL)
_PYTHON_BLANKS = re.compile(rf"(?:{_BLANK}|(?<!\.)#[^\n]*)*+", re.DOTALL)
DIRECTIVE = re.compile(r"\s*#\s*(?=(?:el)?if\b)")
_ONLY_IN_C = {"&&", "||", "!", "===", "!==", ";"}
_COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "instanceof"}
_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_SLASHES = re.compile(r"\s*+(?P<brace>\{\s*+)?(?P<slashes>//)(?P<rest>[^\n]*)")
_PROSE = re.compile(r"\s*+[^\W\d][^<>=:]*+")


class Word(NamedTuple):
    text: str
    kind: str
    """``name``, ``keyword``, ``literal`` or ``sign``."""
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def ends_operand(self) -> bool:
        return self.kind in ("name", "literal") or self.text in (")", "]", "}")


def read_words(text: str) -> list[Word]:
    """Give the words without the comments. ``//`` starts one in C, and divides in Python."""
    start = directive.end() if (directive := DIRECTIVE.match(text)) else 0
    words: list[Word] = []
    with suppress(ParseError):  # Python may be able to read it. If not, the same error comes again.
        for word in _scan(text, start, _C_BLANKS):
            if word.text[0] == "#" and text[word.start - 1] != ".":
                break
            words.append(word)
    is_c = directive or any(word.text in _ONLY_IN_C for word in words) or _has_comment(text, words)
    return list(_scan(text, start, _C_BLANKS if is_c else _PYTHON_BLANKS))


def _has_comment(text: str, words: Sequence[Word]) -> bool:
    """Say whether ``//`` after a whole ``if (...)`` starts a comment, or refuse to guess."""
    head = list(itertools.dropwhile(lambda word: word.text in ("}", "else"), words))
    if [word.text for word in head[:2]] not in (["if", "("], ["while", "("]):
        return False
    depth, compares = 0, False
    for word in head[1:]:
        depth += _NESTING.get(word.text, 0)
        compares = compares or (depth == 1 and word.text in _COMPARISONS)
        if depth == 0:
            break
    if depth or not (after := _SLASHES.match(text, word.end)):
        return False
    # Nobody divides a comparison, and no Python has a brace there.
    if after["brace"] or (compares and not after["rest"].rstrip().endswith(":")):
        return True
    if _PROSE.fullmatch(after["rest"]):
        message = "'//' may divide or start a comment; end Python with ':', or drop the comment"
        raise ParseError(message, text, after.start("slashes"))
    return False


def as_written(words: Sequence[Word]) -> str:
    """Join words as they stood, with one space for any line breaks and comments between them."""
    pairs = zip((words[0], *words), words, strict=False)
    return "".join(" " * (word.start > before.end) + word.text for before, word in pairs)


def evenly_spaced(words: Sequence[Word]) -> str:
    """Join words so that their spacing in the text makes no difference."""
    parts: list[str] = []
    before, is_glued = None, True
    for word in words:
        follows_operand = before is not None and before.ends_operand
        is_suffix = word.text in DOTS or word.text in (")", "]", "}", ",")
        is_suffix = is_suffix or (follows_operand and word.text in ("(", "["))
        repeats_sign = before is not None and before.text == word.text in ("-", "+", "*", "&")
        parts += ("" if (is_glued or is_suffix) and not repeats_sign else " ", word.text)
        is_prefix = not follows_operand and word.text in ("!", "~", "-", "+", "*", "&")
        before, is_glued = word, is_prefix or word.text in DOTS or word.text in ("(", "[", "{")
    return "".join(parts)


def _scan(text: str, position: int, blanks: re.Pattern[str]) -> Iterator[Word]:
    before = None
    while (position := blanks.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if text.startswith("/*", position):
            raise ParseError("this comment is never closed", text, position)
        follows_operand = before is not None and before.ends_operand
        # A slash divides after an operand, and starts a regular expression anywhere else.
        is_regex = text[position] == "/" and not follows_operand
        match = (_REGEX if is_regex else _WORD).match(text, position)
        if match is None or match[0] in ("'", '"', "`"):
            what = "regular expression" if is_regex else "string"
            raise ParseError(f"this {what} is never closed", text, position)
        kind = str(match.lastgroup)
        if match[0] in _KEYWORDS and not (before and before.text in DOTS):
            # Java may call a stream "in" or "is", so a keyword must stand where one can.
            is_not_in = match[0] == "in" and before is not None and before.text == "not"
            if follows_operand or is_not_in or match[0] not in ("in", "is"):
                kind = "keyword"
        before = Word(match[0], kind, position)
        yield before
        position = match.end()
