"""The words of a sentence, and the grammar's terminal for each."""

import re

from lark import Token

COMPACT = re.compile(r"(?!All\b)([AEIO])([a-z][0-9]*)([a-z][0-9]*)")
APPLIED = re.compile(r"([AEIOaeio])[ \t]*\(([^(),\n]*),([^(),\n]*)\)")

ENDS = set(
    ".,;!?{}\n\t…。、\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{FULLWIDTH EXCLAMATION MARK}।"
)

_LETTER = rf"[^\s{re.escape(''.join(sorted(ENDS)))}:()\[\]\"“”|⊢⊨∴=<>~¬*]"
_ABBREVIATION = r"(?:[A-Z]\.){2,}|(?:St|Mt|Dr|Mrs?)\.(?= [A-Z])"
# A "!" that ends no word would be a negation, so it takes the next word with it and is refused.
WORD = re.compile(
    rf"#(?:[ \t].*|$)|{APPLIED.pattern}|\|[-=]|{_ABBREVIATION}|(?<![\w!)])! *\w+"
    rf"|{_LETTER}+(?:(?<=\d)\.\d{_LETTER}*)*|[^\s\"“”*]|[\n\t]",
    re.MULTILINE,
)
# Dashes, signs and hashtags would start a remark, not go on with a term.
_PLAIN = re.compile(rf"(?![!-/:-@^-`\N{{EN DASH}}\N{{EM DASH}}]+$|#\D|//){_LETTER}")

QUANTIFIER_WORDS = dict.fromkeys(("all", "every", "each"), "_ALL")
QUANTIFIER_WORDS |= {"no": "_NO", "none": "_NO", "some": "_SOME"}
COPULAS = {"is": ("IS",), "are": ("ARE",), "isn't": ("IS", "_NOT"), "aren't": ("ARE", "_NOT")}
_CONNECTIVES = (
    "and or nor but either neither both & if iff unless except provided when whenever while "
    "whereas implies because since although though assuming"
)
_HEDGES = "only never always sometimes usually often mostly probably also necessarily"
_CONCLUDERS = "therefore hence thus ergo consequently accordingly |- |= ⊢ ⊨ ∴"
CONNECTIVES, HEDGES, CONCLUDERS = (
    set(each.split()) for each in (_CONNECTIVES, _HEDGES, _CONCLUDERS)
)
RESERVED = {"not", *QUANTIFIER_WORDS, *COPULAS, *CONNECTIVES, *HEDGES, *CONCLUDERS}


def lowered(word: str) -> str:
    return word.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def is_notation(word: str) -> bool:
    return bool(COMPACT.fullmatch(word) or APPLIED.fullmatch(word))


def terminals(word: str) -> tuple[str, ...]:
    """Classify a word of an English sentence. ``OTHER`` is in no rule of the grammar."""
    lower = lowered(word)
    if lower not in RESERVED:
        return ("WORD",) if _PLAIN.match(word) and "(" not in word else ("OTHER",)
    return COPULAS.get(lower) or (
        QUANTIFIER_WORDS.get(lower, "_NOT" if lower == "not" else "OTHER"),
    )


def tokenize(words: list[str]) -> list[Token]:
    if len(words) == 1 and (parts := COMPACT.fullmatch(words[0]) or APPLIED.fullmatch(words[0])):
        return [Token("FORM", parts[1].upper()), Token("NAME", parts[2]), Token("NAME", parts[3])]
    return [Token(terminal, word) for word in words for terminal in terminals(word)]
