"""Noticing text that was written as code or as algebra, but given to the default parser."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from lark import Token

from nsr import ParseError, shorten
from nsr.plugins.boolean.language.lexicon import (
    FUNCTION,
    OVERLINE,
    TOKEN_OF,
    quote_names,
    read_word,
    tokenize,
    vocabulary,
    words,
)
from nsr.plugins.boolean.logic.formula import CLOSE, OPEN

FOR_CODE = "for a condition from a program, use --parser code"
_FOR_ALGEBRA = "for Boolean algebra such as AB' + C, use --parser algebra"

# Signs in a text that was refused.
_SURELY_CODE = re.compile(
    r"&&|\|\||[=!]=|[<>]=(?!>)|<(?![-=])|(?<![-=])>\s*-?\d|\"|\w\w\.[^\W\d]|\.[^\W\d]\w|\w\(\)"
    r"|\s(?:in|is|instanceof)\s+\w|^\s*(?:if|while|return)\b"
)
_SURELY_ALGEBRA = re.compile(
    r"[+*·⋅∙•'`‾¯ΣΠ∑∏\xd7\u2019\u2032]|\\(?:cdot|sum|prod)|\b[mM]\s*\(\d|^[^=]{1,80}="
)
_MAYBE_CODE = re.compile(rf"\b(?!(?:[Nn]ot|{FUNCTION})\b)\w++[(\[.]|[%?]|\b\d\d|\b[2-9]")
_MAYBE_ALGEBRA = re.compile(r"\b\w[.(]|\)\s*[(\w]|\b\w\s+\w\b|[\u0304\u0305]")

# Signs in a text that the grammar takes. Logicians write p, q1 or x_2; programmers write words.
_WORD = r"[^\W\d]{2}(?<!_)\w*+(?<!\b[Tt]rue)(?<!\b[Ff]alse)(?<!\bTRUE)(?<!\bFALSE)"
_MEMBER = re.compile(rf"\b{_WORD}(?:\[\w+\])?->[^\W\d]|[\w\]]->{_WORD}|!\w++->\w")
_COMPARISON = re.compile(
    rf"(?<!\\)\b{_WORD}(?:\[\w+\])?[\s)]*+>|(?<![-=])>[\s(]*+(?:{_WORD}|\d)"
    r"|\b\d\s*>|\]\s*>\s*\w+\["
)
_QUOTED = re.compile("⟨[^⟨⟩]++⟩")
_PRODUCT = re.compile(r"[A-Z]{1,8}|[a-z]{1,8}")
_DOUBLED = {"&&", "||"}
_IN_CONDITIONS = {*_DOUBLED, "!", "and", "or", "not", "AND", "OR", "NOT"}
_IN_SYMPY = {*"~&|^(),", ">>", "true", "false", "True", "False", "And", "Or", "Not", "Xor"}
_IN_SYMPY |= {"Nand", "Nor", "Xnor"}
_OPERATORS = {*TOKEN_OF, "nand", "nor", "xnor"}
# Each of these binds more tightly than the signs beside it here, and less tightly in code.
_TIGHTER = {"&&": "^", "and": "^|", "not": "^|&"}
# What ends a chain of each gate.
_LOOSER_THAN = {
    "_NOR": {"_IMPLIES", "_IFF", "_DONT_CARE", "_COMMA"},
    "_NAND": {"_IMPLIES", "_IFF", "_DONT_CARE", "_COMMA", "_OR", "_NOR", "_XOR", "_XNOR"},
}

Doubt = tuple[str, int]
"""What is unclear and how to say it clearly, and its offset in the text."""


def advice(text: str) -> str:
    """Name the parser that a refused text seems to be written for, as the end of a message."""
    if _SURELY_CODE.search(text):
        return f"; {FOR_CODE}"
    if _SURELY_ALGEBRA.search(text):
        may_be_call = re.search(r"[a-z]{4}\(", text)
        return f"; {FOR_CODE}" * bool(may_be_call) + f"; {_FOR_ALGEBRA}"
    code, algebra = _MAYBE_CODE.search(text), _MAYBE_ALGEBRA.search(text)
    return f"; {FOR_CODE}" * bool(code) + f"; {_FOR_ALGEBRA}" * bool(algebra)


def refuse_doubtful(text: str, variables: Collection[str]) -> None:
    """Raise ``ParseError`` if a text that the grammar takes may have been meant otherwise."""
    if doubt := _doubt(text, variables):
        raise ParseError(doubt[0], text, doubt[1])


def beyond_doubt(text: str, variables: Collection[str]) -> str:
    """Quote the names in a text that nsr wrote, if they would get it refused."""
    return quote_names(text) if _as_algebra(_unquoted(text), variables) else text


def chained_gate(tokens: Iterable[Token]) -> tuple[str, int] | None:
    """Find ``a nor b nor c``, which may be two gates or one, and give the token's index."""
    chains: list[set[str]] = [set()]
    for index, token in enumerate(tokens):
        if token.value in (OPEN, "[", "{"):
            chains.append(set())
        elif token.value in (CLOSE, "]", "}"):
            chains.pop()
        elif token.type in chains[-1]:
            gate = token.type[1:].lower()
            return f"a {gate} b {gate} c may be one gate or two; add brackets", index
        else:
            chains[-1] = {gate for gate in chains[-1] if token.type not in _LOOSER_THAN[gate]}
            chains[-1] |= {token.type} & _LOOSER_THAN.keys()
    return None


def _doubt(text: str, variables: Collection[str]) -> Doubt | None:
    text = _unquoted(text)
    if doubt := _as_code(text):
        return f"{doubt[0]}; {FOR_CODE}", doubt[1]
    if doubt := _as_algebra(text, variables):
        return f"{doubt[0]}; {_FOR_ALGEBRA}", doubt[1]
    has_gates = "nand" in (lower := text.lower()) or "nor" in lower
    if has_gates and (chain := chained_gate(tokenize(text))):
        return chain[0], list(words(text))[chain[1]].start()
    return None


def _unquoted(text: str) -> str:
    """Put a harmless name of the same length in the place of each quoted one."""
    return _QUOTED.sub(lambda name: " _".ljust(len(name[0])), text) if "⟨" in text else text


def _as_code(text: str) -> Doubt | None:
    # Most texts have none of these, and need not be read again.
    has_words = ("and" in text or "not" in text) and any(sign in text for sign in "&|^")
    if not (has_words or ">" in text or "&&" in text or "||" in text):
        return None
    used = vocabulary(text)
    if ">>" in used and not _OPERATORS.isdisjoint(map(str.lower, used - _IN_SYMPY)):
        return "'>>' may be a shift; for implication, write ->", _place(text, ">>")
    if "->" in used and (used & _DOUBLED or _MEMBER.search(text)):
        return "'->' may name a member; for implication, write =>", _place(text, "->")
    if ">" in used and (used & _IN_CONDITIONS or _COMPARISON.search(text.replace(">>", "=>"))):
        return "'>' may be a comparison; for implication, write =>", _place(text, ">")
    if used & _DOUBLED and (single := used & {"&", "|"}):
        sign = min(single)
        fix = "for logic, write all signs single or all double"
        return f"'{sign}' may work on bits; {fix}", _place(text, sign)
    if used & {"^", "|", "&"} and used & _TIGHTER.keys():
        return next(filter(None, map(_other_precedence, _runs(text))), None)
    return None


def _other_precedence(run: dict[str, list[int]]) -> Doubt | None:
    for word, signs in _TIGHTER.items():
        for sign in signs:
            if word in run and sign in run and (word != "not" or run[word][0] < run[sign][-1]):
                mix = f"'{word}' and '{sign}' have another precedence in code; add brackets"
                return mix, run[word][0]
    return None


def _as_algebra(text: str, variables: Collection[str]) -> Doubt | None:
    # Whoever has a sign for "and" does not write products by putting letters side by side.
    has_sign = "&" in text or "," in text
    if (has_sign and text.isascii()) or all(len(x) == 1 and x.isascii() for x in variables):
        return None
    tokens = {word: read_word(word) for word in vocabulary(text)}
    known = {*variables, "_"}
    names = {token.value: word for word, token in tokens.items() if token.value in known}
    for word, token in sorted(tokens.items()) if not text.isascii() else ():
        name = shorten(token.value, 30)
        if token.type == "BARRED" and _is_partly_barred(word, token):
            fix = f"to negate one variable, write ~{name}"
            return f"the bar may be on letters of a product; {fix}", _place(text, word)
        parts = unicodedata.normalize("NFD", token)
        is_barred_letter = parts[1:] == "\N{COMBINING MACRON}" and parts[0] in names
        if is_barred_letter or re.search(rf"[{OVERLINE}\u02b9\u02bc]|[A-Z]\u0304", token):
            return f"{name} may hold a negation; for a name, write ⟨{name}⟩", _place(text, word)
    has_sign |= any(each.type == "_AND" or each == "nand" for each in tokens.values())
    if not has_sign and _are_products(list(names)):
        name = max(sorted(names), key=len)
        return f"{name} may be a product; for a name, write ⟨{name}⟩", _place(text, names[name])
    return None


def _is_partly_barred(word: str, name: str) -> bool:
    letters = sum(map(str.isalpha, name))
    return letters > 1 and (word.count(OVERLINE) < letters or _is_product(name))


def _is_product(name: str) -> bool:
    return bool(_PRODUCT.fullmatch(name)) and list(name) == sorted(set(name))


def _are_products(names: list[str]) -> bool:
    """Products share letters. Words do too, but theirs are from all over the alphabet."""
    letters = "".join(names)
    if not all(map(_is_product, names)) or len(set(letters)) == len(letters):
        return False
    return not letters.islower() or ord(max(letters)) - ord(min(letters)) < 8


def _place(text: str, word: str) -> int:
    return next((each.start() for each in words(text) if each[0] == word), 0)


def _runs(text: str) -> Iterator[dict[str, list[int]]]:
    """Give the places of the words in each bracket or argument, less those of brackets inside."""
    runs: list[dict[str, list[int]]] = [{}]
    for word, token in zip(words(text), tokenize(text), strict=False):
        if token.value in (CLOSE, ","):
            yield runs.pop()
        if token.value in (OPEN, ","):
            runs.append({})
        elif token.type != "FUNCTION":
            runs[-1].setdefault(word[0], []).append(word.start())
    yield runs[0]
