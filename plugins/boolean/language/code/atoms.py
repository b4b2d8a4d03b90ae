"""The atoms of a condition: which are the same, what each can do, and how each is written."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from nsr import ParseError
from nsr.plugins.boolean.language.notation import Style
from nsr.plugins.boolean.logic.formula import FALSE, NOT, TRUE, Program, variable_of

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

_NEGATIVES = {"==": "!=", "===": "!==", "in": "not in", "is": "is not"}
_POSITIVES = {negative: positive for positive, negative in _NEGATIVES.items()}

_ACTIONS = {"await", "new", "delete", "yield", "="}
_NO_FUNCTIONS = {"sizeof", "alignof", "typeof"}
# A call can assign to a name that follows one of these, and after typeof it may not exist.
_EXPOSING = {"&", ">>", "out", "ref", "typeof"}
_INTERPOLATED = re.compile(r"(?i:r?f|fr)['\"].*\{|`.*\$\{", re.DOTALL)
# These match an atom's shape, in which a name is n and a literal l.
_PLAIN = r"(?:n(?: :: n)*|(?:- )?l)"
_FREE = re.compile(rf"{_PLAIN}(?: (?:[=!]==?|is(?: not)?) {_PLAIN})?")
_READS_STREAM = re.compile(r"n(?: (?:::|\.|->) n)*(?: >> n)+")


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


class Span(NamedTuple):
    """The range of words that one rule of the grammar covers."""

    start: int
    stop: int
    kind: str
    """Its loosest operator: constant, term, operation, bitwise, comparison or choice."""
    equality: range | None = None
    """The words of its only comparison, if that has a complement."""
    is_on_bits: bool = False
    """Whether ``& | ^`` stand beside that comparison, which C then does first."""


class Atom(NamedTuple):
    """How to write one variable of the formula."""

    text: str
    kind: str
    complement: str | None = None
    words: Sequence[Word] = ()
    is_boolean: bool = False


def is_python(words: Sequence[Word]) -> bool:
    used = {word.text for word in words if word.kind != "name" or word.text[0].isupper()}
    python = {"and", "or", "not", "is", "else", "True", "False", "None"}
    return bool(used & python) and not used & {"&&", "||", "!"}


def read_atom(words: Sequence[Word], span: Span, *, python: bool) -> tuple[str, bool, Atom]:
    """Give an atom's variable, whether the text negates it, and how to write it."""
    own = words[span.start : span.stop]
    is_bits = span.is_on_bits and not python
    if span.equality is None or is_bits:
        is_order = span.kind == "comparison" and all(word.text != "<=>" for word in own)
        atom = Atom(as_written(own), span.kind, None, own, is_order and not is_bits)
        return _variable(evenly_spaced(own), span), False, atom

    left, right = words[span.start : span.equality.start], words[span.equality.stop : span.stop]
    operator = words[span.equality.start : span.equality.stop]
    given = " ".join(word.text for word in operator)
    positive = _POSITIVES.get(given, given)
    gap = " " * (positive.isalpha() or operator[0].start > left[-1].end)
    text, complement = (
        gap.join((as_written(left), sign, as_written(right)))
        for sign in (positive, _NEGATIVES[positive])
    )
    # JavaScript has "in", but no "not in".
    has_complement = python or given != positive or not positive.isalpha()
    name = _variable(f"{evenly_spaced(left)} {positive} {evenly_spaced(right)}", span)
    atom = Atom(text, span.kind, complement if has_complement else None, own, is_boolean=True)
    return name, given != positive, atom


def program_of(
    atoms: Mapping[str, Atom], root: str, keyword: str | None, *, python: bool
) -> Program | None:
    """Say what the atoms can do when they run. Whatever is not known to be harmless can fail."""
    exposed = set() if python else {name for atom in atoms.values() for name in _exposed(atom)}
    calls, fallible = set(), set()
    for name, atom in atoms.items():
        shape = " ".join(map(_shape, atom.words))
        if _calls(atom.words, keyword) or (not python and _READS_STREAM.fullmatch(shape)):
            calls.add(name)
        elif not _FREE.fullmatch(shape) or any(word.text in exposed for word in atom.words):
            fallible.add(name)
    values = {name for name, atom in atoms.items() if keyword == "return" and not atom.is_boolean}
    if not (calls or fallible or values):
        return None
    gives_bits = bool(values) and not python and root not in values
    return Program(frozenset(fallible), frozenset(calls), frozenset(values), gives_bits)


def _shape(word: Word) -> str:
    if word.kind == "literal":
        return "string" if _INTERPOLATED.match(word.text) else "l"
    return "n" if word.kind == "name" else word.text


def _calls(words: Sequence[Word], keyword: str | None) -> bool:
    operators = _NO_FUNCTIONS | ({"defined"} if keyword == "#if" else set())
    closers = {"?.", ">", ">>", ">>>"} if any(word.text == "<" for word in words) else {"?."}
    for before, word in zip((None, *words), words, strict=False):
        if word.text in _ACTIONS or (_shape(word) == "string" and "(" in word.text):
            return True
        if before is None or before.text in operators:
            continue
        # As in f(x), f?.(x), f<T>(x), T{x} and tag`x`, but not in a > (b).
        if word.text[0] in "({`" and (before.ends_operand or before.text in closers):
            return True
    return False


def _exposed(atom: Atom) -> Iterator[str]:
    """Give the names that are not as plain as they look, such as ``n`` after ``read(&n)``."""
    is_exposing = False
    for before, word in zip((None, *atom.words), atom.words, strict=False):
        if is_exposing and word.kind == "name":
            yield word.text
        if before and word.text == "=":
            yield before.text
        is_and = word.text == "&" and before is not None and before.kind in ("name", "literal")
        is_exposing = (word.text in _EXPOSING and not is_and) or (is_exposing and word.text == "(")


def style_of(words: Sequence[Word], atoms: Mapping[str, Atom], *, alone: bool = False) -> Style:
    """Give the style of a condition. ``alone`` says that the answer is a single leaf."""
    python = is_python(words)
    constants = {TRUE: "True", FALSE: "False"} if python else {TRUE: "true", FALSE: "false"}
    if any(word.text in ("TRUE", "FALSE") for word in words):
        constants = {TRUE: "TRUE", FALSE: "FALSE"}
    negation = "not " if python else "!"

    def leaf(label: str, is_negated: bool) -> str:
        if label in constants:
            return constants[label]
        name = variable_of(label)
        atom = atoms.get(name) or Atom(name, "term")
        if label == name:
            needs_brackets = (
                atom.kind != "term" if is_negated else atom.kind == "choice" and not alone
            )
            return f"({atom.text})" if needs_brackets else atom.text
        if atom.complement:
            return f"({atom.complement})" if is_negated else atom.complement
        return negation + (atom.text if atom.kind == "term" else f"({atom.text})")

    joiners = (" and ", " or ") if python else (" && ", " || ")
    return Style(leaf, *joiners, (negation, ""), brackets_products=True)


def _variable(text: str, span: Span) -> str:
    # A formula would take a leading ~ for its own negation.
    return f"({text})" if span.kind == "choice" or text[0] == NOT else text
