"""The words and symbols of Boolean expressions, and the grammar's terminal for each."""

import re

from lark import Token

from nsr.plugins.boolean.formula import AND, CLOSE, FALSE, NOT, OPEN, OR, TRUE

_SPELLINGS = (
    (Token("_TRUE", TRUE), "true 1 ⊤"),
    (Token("_FALSE", FALSE), "false 0 ⊥"),
    (Token("_NOT", NOT), "~ ! not ¬"),
    (Token("_AND", AND), "& && and ∧"),
    (Token("_OR", OR), "| || or ∨"),
    (Token("_LPAR", OPEN), "("),
    (Token("_RPAR", CLOSE), ")"),
    (Token("_LSQB", OPEN), "["),
    (Token("_RSQB", CLOSE), "]"),
    (Token("_IS", ""), "is"),
)
_UNKNOWN = Token("UNKNOWN", "")

TOKEN_OF = {word: token for token, words in _SPELLINGS for word in words.split()}
WORD = re.compile(r"\w+|&&|\|\||\S")


def tokenize(text: str) -> list[Token]:
    """Give one token for each match of ``WORD``.

    Tokens are shared and carry no position: making one for each word would take longer than the
    whole parse. Only an error pays for finding its place.
    """
    return [TOKEN_OF.get(word.lower(), _UNKNOWN) for word in WORD.findall(text)]
