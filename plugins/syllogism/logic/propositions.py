"""The four forms of a syllogistic sentence, and how one was written."""

import re
from enum import IntFlag, auto
from typing import Literal, NamedTuple

QUANTIFIERS = "AEIO"
COMPACT_TERM = re.compile(r"[a-z][0-9]*")
BARE_TERM = r'(?![ \t]*["“])(?:[^(),\n]|\([^(),\n]*\))*+'
"""What the notation ``A(cats, pets)`` takes as a term without quotation marks."""

_is_bare = re.compile(BARE_TERM).fullmatch
_CONTRADICTORY = {"A": "O", "E": "I", "I": "E", "O": "A"}
_ENGLISH = {
    "A": "All {} are {}",
    "E": "No {} are {}",
    "I": "Some {} are {}",
    "O": "Some {} are not {}",
}

RivalKind = Literal["form", "terms", "literal", "single", "definite", "people", "past"]


class Proposition(NamedTuple):
    """All (A), no (E) or some (I) subjects are predicates, or some are not (O).

    A named individual is a term too, so "Max is not sour" is ``E(Max, sour)``.

    Attributes:
        quantifier: ``A``, ``E``, ``I`` or ``O``.
        subject: The first term.
        predicate: The second term.

    Examples:
        >>> claim = Proposition("A", "cats", "pets")
        >>> claim.notation, claim.contradictory.english
        ('A(cats, pets)', 'Some cats are not pets')
    """

    quantifier: str
    subject: str
    predicate: str

    @property
    def contradictory(self) -> "Proposition":
        """The proposition that is true exactly when this one is false."""
        return Proposition(_CONTRADICTORY[self.quantifier], self.subject, self.predicate)

    @property
    def converse(self) -> "Proposition":
        """The same with its terms swapped."""
        return Proposition(self.quantifier, self.predicate, self.subject)

    @property
    def english(self) -> str:
        """As a sentence, such as ``All cats are pets``."""
        return _ENGLISH[self.quantifier].format(self.subject, self.predicate)

    @property
    def notation(self) -> str:
        """As ``Aab`` where the terms allow it, or else as ``A(cats, pets)``."""
        if self._is_compact and (compact := "".join(self)) != "All":
            return compact
        terms = (term if _is_bare(term) else quoted(term) for term in self[1:])
        return f"{self.quantifier}({', '.join(terms)})"

    def __str__(self) -> str:
        return self.notation if self._is_compact else self.english

    @property
    def _is_compact(self) -> bool:
        return all(map(COMPACT_TERM.fullmatch, self[1:]))


def quoted(term: str) -> str:
    """Put a term in quotation marks, so that any name can be read back."""
    return '"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Use(IntFlag):
    """What the grammar of a sentence shows about one of its terms."""

    UNKNOWN = 0
    PLURAL = auto()
    """The subject of "are"."""
    SINGULAR = auto()
    """The subject of "is", or a predicate after it."""
    ARTICLE = auto()
    """A predicate after "a" or "an"."""
    BARE = auto()
    """A predicate with no article, or a subject with no quantifier."""
    CAPITAL = auto()
    """It has a capital letter, though it does not begin the sentence."""
    CELL = auto()
    """A cell of a table."""
    CLASS = auto()
    """A class of an ontology."""
    COMMON = auto()
    """A singular subject that is no name or adjective, as in "all gold is" and "the dog is"."""


class Rival(NamedTuple):
    """Another reading of a sentence."""

    kind: RivalKind
    first: str
    """The reading that was taken, in words that can follow "read as"."""
    second: str
    claim: Proposition | None = None
    """Its proposition as spelt, unless the kind says how to get it."""


class Citation(NamedTuple):
    """A sentence as it was written."""

    text: str
    source: str | None = None
    """Its file and line."""
    spellings: tuple[str, ...] = ()
    """Of the proposition's subject and its predicate."""
    uses: tuple[Use, Use] = (Use.UNKNOWN, Use.UNKNOWN)
    rivals: tuple[Rival, ...] = ()

    @property
    def assumption(self) -> str | None:
        """What was assumed, if the sentence has more than one reading."""
        readings = [each.first for each in self.rivals if each.kind != "single"]
        return f"read as {' and as '.join(dict.fromkeys(readings))}" if readings else None


def cited(position: int, text: str, source: str | None) -> str:
    return f"[{position}] {text}" + (f"  ({source})" if source else "")
