"""How a proposition was written."""

from enum import IntFlag, auto
from typing import Literal, NamedTuple

from nsr.plugins.syllogism.logic.propositions import Proposition

RivalKind = Literal["form", "terms", "literal", "single", "definite", "people", "past"]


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
