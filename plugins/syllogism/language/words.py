"""Cutting a text into words. A quoted name, or a sentence in notation, is one word."""

import re

from nsr.plugins.syllogism.language.lexicon import RESERVED
from nsr.plugins.syllogism.logic.propositions import BARE_TERM

_QUOTED = r'"(?:[^"\\\n]|\\.){1,2000}+"|“[^“”\n]{1,2000}+”'
_ARGUMENT = rf"([ \t]*(?:{_QUOTED})[ \t]*|{BARE_TERM})"
COMPACT = re.compile(r"(?!All\b)([AEIO])([a-z][0-9]*)([a-z][0-9]*)")
APPLIED = re.compile(rf"([AEIOaeio])[ \t]*\({_ARGUMENT},{_ARGUMENT}\)")

ENDS = set(
    ".,;!?{}\n\t…。、\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{FULLWIDTH EXCLAMATION MARK}।"
)

_LETTER = rf"[^\s{re.escape(''.join(sorted(ENDS)))}:()\[\]\"“”|⊢⊨∴=<>~¬*]"
_ABBREVIATION = r"(?:[A-Z]\.){2,}|(?:St|Mt|Dr|Mrs?)\.(?= [A-Z])"
_ID = r"[A-Za-z]\w{0,30}+:[A-Z]{0,3}\d\w*+"  # As in PATO:0000322.
# A "!" that ends no word would be a negation, so it takes the next word with it and is refused.
WORD = re.compile(
    rf"#(?:[ \t].*|$)|{APPLIED.pattern}|{_QUOTED}|\|[-=]|{_ABBREVIATION}|(?<![\w!)])! *\w+"
    rf"|{_ID}|\({_ID}\)|{_LETTER}+(?:(?<=\d)\.\d{_LETTER}*)*|[^\s\"“”*]|[\n\t]",
    re.MULTILINE,
)
# Dashes, signs and hashtags would start a remark, not go on with a term.
_PLAIN = re.compile(
    rf"\({_ID}\)|(?![!-/:-@^-`\N{{EN DASH}}\N{{EM DASH}}]+$|#\D|//){_LETTER}[^(]*$|[\"“]."
)

_MOST_NONS = 10
_TOO_MANY_NONS = re.compile(rf"(?:non[- ]){{{_MOST_NONS + 1}}}", re.I)


def lowered(word: str) -> str:
    return word.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def is_notation(word: str) -> bool:
    return bool(COMPACT.fullmatch(word) or APPLIED.fullmatch(word))


def is_plain(word: str) -> bool:
    """Say whether a word can be part of a term."""
    return lowered(word) not in RESERVED and bool(_PLAIN.match(word))


def is_quoted(word: str) -> bool:
    return len(word) > 2 and word[0] + word[-1] in ('""', "“”")


def unquoted(word: str) -> str:
    if not is_quoted(word):
        return word
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word[0] == '"' else word[1:-1]


def checked_term(text: str) -> str:
    term = " ".join(text.split())
    if not any(map(str.isalnum, term)) and term.isascii():
        raise ValueError(f"'{term}' is not a term" if term else "a term is missing")
    if _TOO_MANY_NONS.match(term):
        raise ValueError(f"a term begins with more than {_MOST_NONS} 'non-', which is the limit")
    # Some scripts need the joiners. Other invisible characters would make look-alike terms.
    if not term.isprintable() and (
        hidden := [c for c in term if not c.isprintable() and c not in "\u200c\u200d"]
    ):
        raise ValueError(f"a term has the invisible character {hidden[0]!r}")
    return term
