"""Writing formulas for people."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Literal

from nsr.plugins.boolean.language.lexicon import read_words
from nsr.plugins.boolean.logic.formula import (
    AND,
    ARITIES,
    BINARY,
    CLOSE,
    FALSE,
    NOT,
    OPEN,
    OR,
    TRUE,
    Formula,
)

Notation = Literal["plain", "words", "unicode", "latex"]

RUNS = frozenset({(AND, AND), (OR, OR)})

_SYMBOLS = (TRUE, FALSE, NOT, *BINARY)
_SPELLINGS = {
    "plain": "true,false,~, & , | , ^ , -> , <-> ",
    "words": "true,false,not , and , or , xor , -> , <-> ",
    "unicode": "⊤,⊥,¬, ∧ , ∨ , ⊕ , → , ↔ ",
    "latex": r"\text{true},\text{false},\neg , \land , \lor , \oplus , \to , \leftrightarrow ",
}


def spell(tokens: Sequence[str], notation: Notation) -> str:
    """Join tokens into text that the default parser reads back."""
    spelling = dict(zip(_SYMBOLS, _SPELLINGS[notation].split(","), strict=True))
    for name in set(tokens).difference((OPEN, CLOSE), ARITIES):
        if not _reads_back(name):
            spelling[name] = f"⟨{name}⟩"
        elif notation == "latex":
            spelling[name] = _latex(name)
    return "".join(map(spelling.get, tokens, tokens))


def readable_tokens(formula: Formula) -> list[str]:
    """Give the tokens with no brackets around the whole, or within a run of ``&`` or of ``|``.

    >>> spell(readable_tokens(Formula.from_postfix("ABC&&D~|")), "words")
    '(A and B and C) or not D'
    """
    return arrange(formula, lambda x, _: (NOT, x[1:]) if x[0] == NOT else (x,), RUNS)


def arrange(
    formula: Formula,
    leaf: Callable[[str, bool], Sequence[str]],
    bare: Collection[tuple[str, str]],
    sign: Callable[[str], str] = str,
    negation: tuple[Sequence[str], Sequence[str]] = ((NOT,), ()),
) -> list[str]:
    """Put the pieces of a formula in the order in which they are written.

    Args:
        formula: What to write.
        leaf: Gives a constant's or a literal's pieces, told whether a further negation is on it.
        bare: The pairs of an operator and one within it that need no brackets.
        sign: Spells a binary operator.
        negation: What goes before and after a negated operand.
    """
    backwards: list[str] = []
    # Backwards through the tree: each entry is an operand's parent and what to write after it.
    places: list[tuple[str | None, list[str]]] = [(None, [])]
    for label, arity in zip(formula.tree.labels[::-1], formula.tree.arities[::-1], strict=True):
        parent, owed = places.pop()
        if arity == 0:
            backwards += reversed(leaf(label, parent == NOT))
            backwards += reversed(owed)
        elif arity == 1:
            backwards += reversed(negation[1])
            owed += negation[0]
            places.append((NOT, owed))
        else:
            if parent and (parent, label) not in bare:
                backwards.append(CLOSE)
                owed.append(OPEN)
            places += ((label, owed), (label, [sign(label)]))
    return backwards[::-1]


@lru_cache(maxsize=1024)
def _reads_back(name: str) -> bool:
    return [(token.type, token.value) for token in read_words(name)] == [("NAME", name)]


def _latex(name: str) -> str:
    if "[" in name:  # A font would part the name from its index.
        return name.replace("_", r"\_") if "_" not in name.partition("[")[2] else name
    if parts := re.fullmatch(r"(\w)_([^\W_]+)", name):
        return f"{parts[1]}_{{{parts[2]}}}"
    return name if len(name) == 1 and name != "_" else r"\mathit{" + name.replace("_", r"\_") + "}"
