"""One sentence to one proposition, whose terms are still spelt as they were written."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from nsr import ParseError
from nsr.plugins.syllogism.language.grammar import Reading, read_english
from nsr.plugins.syllogism.language.sentences import Sentence
from nsr.plugins.syllogism.language.words import APPLIED, COMPACT, checked_term, unquoted
from nsr.plugins.syllogism.logic.citations import Citation, Use
from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Proposition

ENGLISH, NOTATION = STYLES = ("English", "notation")


class Statement(NamedTuple):
    written: Proposition
    citation: Citation

    @property
    def could_be_heading(self) -> bool:
        """It has no quantifier and no "is" or "are", as with "Dogs bark" and "Pets list"."""
        subject, predicate = self.citation.uses
        return Use.BARE in subject and not predicate and self.written[2].startswith("things that ")


def read_sentence(
    text: str, sentence: Sentence, styles: Collection[str], source: str | None = None
) -> Statement:
    try:
        (written, uses, rivals), style = _read(
            tuple(sentence.words), text.startswith("?", sentence.end)
        )
        if style not in styles:
            raise ValueError(f"this parser does not read {style}; the parser 'mixed' does")
    except ValueError as error:
        raise ParseError(str(error), text, sentence.start) from None
    own = text[sentence.start : sentence.end]
    return Statement(written, Citation(own, source, written[1:], uses, rivals))


@lru_cache(maxsize=4096)  # Generated problems repeat their premises.
def _read(words: tuple[str, ...], is_question: bool) -> tuple[Reading, str]:
    if not words:
        raise ValueError("a hypothesis is missing at the end")
    if len(words) == 1 and (parts := COMPACT.fullmatch(words[0]) or APPLIED.fullmatch(words[0])):
        terms = [checked_term(unquoted(term.strip())) for term in parts.group(2, 3)]
        first, second = (Use.CAPITAL if term[0].isupper() else Use.UNKNOWN for term in terms)
        return Reading(Proposition(parts[1].upper(), *terms), (first, second)), NOTATION
    if words[1:2] == ("(",) and words[0].upper() in QUANTIFIERS:
        raise ValueError(
            'this notation takes two terms, as in A(cats, animals) or A("1,4-dioxane", ethers)'
        )
    return read_english(list(words), is_question=is_question), ENGLISH
