"""The words and symbols of Boolean expressions, and the grammar's terminal for each."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from lark import Token

from nsr.plugins.boolean.logic.formula import (
    AND,
    ARITIES,
    CLOSE,
    DONT_CARE,
    FALSE,
    IFF,
    IMPLIES,
    NOT,
    OPEN,
    OR,
    TRUE,
    XOR,
    is_name,
)

NOTATIONS = ("plain", "words", "unicode", "latex")
# A constant's or operator's first spellings are those that nsr writes, in the order of NOTATIONS.
_SPELLINGS = (
    (Token("_TRUE", TRUE), r"true true ⊤ \text{true} 1 \top"),
    (Token("_FALSE", FALSE), r"false false ⊥ \text{false} 0 \bot"),
    (Token("_NOT", NOT), r"~ not ¬ \neg ! \lnot \sim {\sim} \overline \bar"),
    (Token("_AND", AND), r"& and ∧ \land && \wedge \& \&\& \and"),
    (Token("_XOR", XOR), r"^ xor ⊕ \oplus ⊻ \veebar"),
    (Token("_OR", OR), r"| or ∨ \lor || \vee \mid \vert \|"),
    (Token("_IMPLIES", IMPLIES), r"-> -> → \to => > ⇒ ⟹ \rightarrow \longrightarrow \implies"),
    (Token("_IFF", IFF), r"<-> <-> ↔ \leftrightarrow <=> ⇔ ⟺ ≡ \equiv \longleftrightarrow \iff"),
    (Token("_SHIFT", IMPLIES), ">>"),
    (Token("_LPAR", OPEN), r"( \("),
    (Token("_RPAR", CLOSE), r") \)"),
    (Token("_LSQB", OPEN), r"[ \["),
    (Token("_RSQB", CLOSE), r"] \]"),
    (Token("_LBRACE", OPEN), r"{ \{"),
    (Token("_RBRACE", CLOSE), r"} \}"),
    (Token("_COMMA", ","), ","),
)
TOKEN_OF = {word: token for token, words in _SPELLINGS for word in words.split()}
WRITTEN = {
    notation: {token.value: words.split()[place] for token, words in _SPELLINGS[: len(ARITIES)]}
    for place, notation in enumerate(NOTATIONS)
}
UNKNOWN = Token("UNKNOWN", "")

_FONT = r"\\(?:text(?:bf|it|rm|sf|tt)?|math(?:bf|it|rm|sf|tt)|operatorname)"
LAYOUT = re.compile(rf"\$|\\(?:[\s,;:!]|q?quad|left|right|[bB]igg?[lr]?|boxed)|{_FONT}")

# These are operators between two operands, and names anywhere else.
_INFIX_ONLY = {
    word: Token(terminal, word)
    for word, terminal in (
        ("nand", "_NAND"),
        ("nor", "_NOR"),
        ("xnor", "_XNOR"),
        (DONT_CARE, "_DONT_CARE"),
    )
}

# These are functions where an operand is due and a bracket follows. Not(a) needs no rule.
FUNCTION = r"(?i:n?and|x?n?or|implies|ite)|Equivalent|Equal|Unequal"
_FUNCTION, _CALL = re.compile(FUNCTION), re.compile(rf"\b(?:{FUNCTION})\s*\(")

OVERLINE = "\N{COMBINING OVERLINE}"

# Not \w, which leaves out the combining marks that many scripts need inside a word.
_SYMBOLS = "".join(word for word in TOKEN_OF if not word.isascii())
_LETTERS = rf"[^\s\x00-/:-@\[-^`{{-\x7f{_SYMBOLS}⟨⟩]+"
_NAME = rf"(?:{_LETTERS}+|\\_|(?<=_)\{{\w+\}})++"
_IN_FONT = rf"{_FONT}\s*\{{\s*{_NAME}\s*\}}(?:_(?:\w+|\{{\w+\}}))?"
# After an operator, as in "not[a]", square brackets only group.
_OPERATORS = "|".join(("not", "and", "or", "xor", *_INFIX_ONLY))
_INDEXED = rf"(?i:{_OPERATORS})(?=\[)|{_NAME}(?:(?:\[ *+\w++(?:, *+\w++)*+ *+\])++{OVERLINE}*)?"
# "^{" is one word, and an unknown one, so that a superscript is never read as xor.
_WORD = re.compile(
    rf"[()]|{_INDEXED}|&&?|\|\|?|<?[-=]>|>>|\^\{{|\{{\\sim\}}|{_IN_FONT}|\\(?:[A-Za-z]+|&\\&|.)"
    r"|⟨[^⟨⟩]++⟩|\S",
    re.DOTALL,
)
_MARKUP = re.compile(rf"^{_FONT}\s*(?=\{{)|[{{}}\s]|\\(?=_)")
_SUBSCRIPT = re.compile("[₀-₉]+")
_BARRED_LETTER = re.compile(r"(\w)([\u0304\u0305]+)((?:[\d_\[].*)?)")


def tokenize(text: str) -> list[Token]:
    """Give one token for each of ``words(text)``, less a final ``is`` that ends a question.

    Tokens are shared and carry no position: making one for each word would take longer than the
    whole parse. Only an error pays for finding its place.
    """
    tokens = read_words(text)
    if any(token.lower() in _INFIX_ONLY for token in set(tokens)):
        for index, token in enumerate(tokens):
            if index and token.type == "NAME" and _ends_operand(tokens[index - 1]):
                tokens[index] = _INFIX_ONLY.get(token.lower(), token)
    if _CALL.search(text):
        for index, (word, following) in enumerate(itertools.pairwise(words(text))):
            is_due = not (index and _ends_operand(tokens[index - 1]))
            if following[0] == "(" and is_due and _FUNCTION.fullmatch(word[0]):
                tokens[index] = Token("FUNCTION", word[0], word.start())
    if len(tokens) > 1 and tokens[-1].lower() == "is" and _ends_operand(tokens[-2]):
        tokens.pop()
    return tokens


def read_words(text: str) -> list[Token]:
    """Give the token that each of ``words(text)`` is when it stands alone."""
    found = _WORD.findall(text)
    token_of = {word: read_word(word) for word in set(found) if not LAYOUT.fullmatch(word)}
    return [token_of[word] for word in found if word in token_of]


def words(text: str) -> Iterator[re.Match[str]]:
    """Find the words that mean something, which LaTeX's spacing and fonts do not."""
    return (match for match in _WORD.finditer(text) if not LAYOUT.fullmatch(match[0]))


def vocabulary(text: str) -> set[str]:
    """Give the different words of a text."""
    return set(_WORD.findall(text))


def quote_names(text: str) -> str:
    """Put each name of a text in the plain notation between angle brackets."""

    def quoted(word: re.Match[str]) -> str:
        token = read_word(word[0])
        return f"⟨{token}⟩" if token.type == "NAME" and token != DONT_CARE else word[0]

    return _WORD.sub(quoted, text)


def read_word(word: str) -> Token:
    """Give a word's token, which is ``UNKNOWN`` if it has none."""
    if token := TOKEN_OF.get(word.lower()):
        return token
    if word[0] == "⟨" and (name := word[1:-1]):
        is_reserved = name in (OPEN, CLOSE, *ARITIES) or name[0] == NOT
        return UNKNOWN if is_reserved else Token("NAME", name)
    if word == "^{":
        return UNKNOWN
    word = _SUBSCRIPT.sub(lambda digits: "_" + unicodedata.normalize("NFKC", digits[0]), word)
    word, bars = _without_bars(_MARKUP.sub("", word).replace(",", "]["))  # pyeda writes m[1,2].
    word = unicodedata.normalize("NFC", word)  # Only now, or a barred "a" would become "ā".
    token = TOKEN_OF.get(word.lower(), Token("NAME", word) if is_name(word) else UNKNOWN)
    if bars and token.type not in ("NAME", "_TRUE", "_FALSE"):
        return UNKNOWN
    return Token("BARRED", token.value) if bars % 2 else token


def _without_bars(word: str) -> tuple[str, int]:
    """Take off the bars that negate a word, and count them."""
    if parts := _BARRED_LETTER.fullmatch(word):
        return parts[1] + parts[3].replace(OVERLINE, ""), len(parts[2])
    if word.endswith(OVERLINE):
        return word.replace(OVERLINE, ""), len(word) - len(word.rstrip(OVERLINE))
    return word, 0


def _ends_operand(token: Token) -> bool:
    return token.type in ("NAME", "BARRED") or token.value in (TRUE, FALSE, CLOSE)
