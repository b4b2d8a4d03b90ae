"""The parsers: premises, if any, and then a hypothesis."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import nsr
from nsr.plugins.syllogism.language.classes import TermError
from nsr.plugins.syllogism.language.grammar import (
    ENGLISH,
    NOTATION,
    STYLES,
    Statement,
    read_sentence,
)
from nsr.plugins.syllogism.language.individuals import with_individuals
from nsr.plugins.syllogism.language.readings import AmbiguityError
from nsr.plugins.syllogism.language.sentences import Sentence, split_sentences
from nsr.plugins.syllogism.language.terms import Hints, Terms
from nsr.plugins.syllogism.language.writing import in_english
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Query, decide

MAX_LENGTH = 10_000_000
"""The most characters that one problem may have, apart from its knowledge base."""
_NO_PREMISES = (
    "this is not a whole problem: it has no premises; put them in the same line, give --kb, "
    "or name a table's columns with syllogism.premises_column and syllogism.hypothesis_column"
)


class MixedParser(nsr.Parser[Query]):
    """Reads English and notation, in any mixture."""

    styles: ClassVar[tuple[str, ...]] = STYLES
    task: Any

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self._hints = Hints()
        self._written: tuple[object, list[str]] = (None, [])

    def parse(self, text: str) -> Query:
        with _placing_terms(text):
            sentences, statements = self._read(text)
            _check_order(text, sentences)
            query: Query = self.task.background.query(statements)
        if query.base:
            self._hints.warn_of_unknown_terms(query)
        # A turnstile with nothing before it says that there are no premises.
        elif not text.lstrip().startswith(("|-", "⊢")) and decide(query)[0] == "neutral":
            raise nsr.ParseError(_NO_PREMISES, text, 0)
        return query

    def parse_premises(self, text: str) -> tuple[Terms, Base]:
        """Read premises with no hypothesis, and add them to the knowledge base."""
        with _placing_terms(text):
            sentences, statements = self._read(text)
            for sentence in sentences:
                if sentence.concludes:
                    raise nsr.ParseError(
                        "give premises only, with no hypothesis", text, sentence.start
                    )
            return self.task.background.extended(tuple(statements))  # type: ignore[no-any-return]

    def _read(self, text: str) -> tuple[list[Sentence], list[Statement]]:
        if len(text) > MAX_LENGTH:
            message = f"the problem has {len(text):,} characters, and the limit is {MAX_LENGTH:,}"
            raise nsr.ParseError(message, text, MAX_LENGTH)
        sentences = list(split_sentences(text))
        statements = [read_sentence(text, each, self.styles) for each in sentences]
        return sentences, with_individuals(statements, self.task.background.names)[0]

    def format(self, problem: Query) -> str:
        if self._written[0] is not problem.base:
            self._written = (
                problem.base,
                list(map(self._write, problem.premises[problem.background :])),
            )
        premises, hypothesis = self._written[1], self._write(problem.hypothesis)
        if not premises:
            return hypothesis
        if hypothesis.startswith(("All ", "No ", "Some ")):
            return f"{'. '.join(premises)}. Therefore {hypothesis[0].lower()}{hypothesis[1:]}."
        return f"{', '.join(premises)} |- {hypothesis}"

    def _write(self, claim: Proposition) -> str:
        is_english = str(claim) == claim.english == in_english(claim)
        return claim.english if is_english else claim.notation


class EnglishParser(MixedParser):
    """Reads and writes English only."""

    styles = (ENGLISH,)

    def _write(self, claim: Proposition) -> str:
        return in_english(claim)


class NotationParser(MixedParser):
    """Reads and writes notation only."""

    styles = (NOTATION,)

    def _write(self, claim: Proposition) -> str:
        return claim.notation


@contextmanager
def _placing_terms(text: str) -> Iterator[None]:
    try:
        yield
    except TermError as error:
        raise nsr.ParseError(str(error), text, max(text.find(error.word), 0)) from None
    except AmbiguityError as error:
        place = 0 if error.citation.source else text.find(error.citation.text)
        raise nsr.ParseError(str(error), text, max(place, 0)) from None


def _check_order(text: str, sentences: list[Sentence]) -> None:
    if not sentences:
        raise nsr.ParseError("there is no hypothesis", text, 0)
    for sentence, following in itertools.pairwise(sentences):
        if sentence.concludes:
            message = "nothing may follow the hypothesis; ask about one at a time"
            raise nsr.ParseError(message, text, following.start)
    if len(sentences) > 1 and not sentences[-1].concludes:
        message = "if this is the hypothesis, put 'Therefore' or |- before it"
        raise nsr.ParseError(message, text, sentences[-1].start)
