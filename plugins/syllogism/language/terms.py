"""Deciding which spellings are one term, and warning of a term that no premise mentions."""

import bisect
import difflib
import itertools
import logging
import re
import unicodedata
from collections import ChainMap, defaultdict
from collections.abc import Iterable, MutableMapping, Sequence
from typing import Any

import nsr
from nsr.plugins.syllogism.language.classes import ClassNames
from nsr.plugins.syllogism.language.grammar import Statement
from nsr.plugins.syllogism.language.lexicon import singulars
from nsr.plugins.syllogism.language.padding import unpadded
from nsr.plugins.syllogism.language.shapes import (
    Spelling,
    are_one,
    key_of,
    may_differ,
    shapes,
    spelling_in,
)
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, Use
from nsr.plugins.syllogism.logic.query import Query

log = logging.getLogger(__name__)

_NON = re.compile(r"non[- ](?=\S)", re.I)
_MOST_COMPARED = 20

_NEIGHBOURS = 25


class Terms:
    """The terms of some statements, laid over earlier ones, which it leaves unchanged.

    Unless they are ``exact``, spellings resemble each other if they differ in letter case, hyphens
    or shape. So do a singular and its plural, unless both are subjects of "are", as two
    pseudo-words might be. Those that resemble each other are one term if that is sure, or if we
    may ``guess``. The ``classes`` of an ontology are looked up first, and never merged.
    ``capitals`` are spellings whose capital a later sentence shows to be meant.
    """

    def __init__(
        self,
        statements: Sequence[Statement] = (),
        earlier: "Terms | None" = None,
        *,
        exact: bool = False,
        guess: bool = False,
        classes: ClassNames | None = None,
        capitals: Iterable[str] = (),
    ) -> None:
        self.exact: bool = earlier.exact if earlier else exact
        self.guess: bool = earlier.guess if earlier else guess
        self.classes: ClassNames | None = earlier.classes if earlier else classes

        def over(name: str) -> MutableMapping[str, Any]:
            return ChainMap({}, getattr(earlier, name)) if earlier else {}

        self._spelt, self._terms = over("_spelt"), over("_terms")
        self._plurals = over("_plurals")
        """For each possible singular, the key of its plural."""
        self._subjects = over("_subjects")
        self._alike = over("_alike")
        """For the first of some spellings that resemble each other, each one with its term."""
        self._uses: dict[str, dict[Spelling, None]] = defaultdict(dict)
        self._apart: list[tuple[str, str]] = []
        self._earlier_apart: tuple[tuple[str, str], ...] = earlier.apart if earlier else ()
        self.merged: list[tuple[str, str]] = []
        self.definitions: list[Proposition] = []
        self._complements: list[str] = []
        self._cells: list[tuple[list[str], str]] = []

        plural = [_plural_term(each) for each in statements]
        self._subjects.update((key_of(word), None) for word in plural if word)
        for written, citation in statements:
            for word, use in zip(written[1:], citation.uses, strict=True):
                if Use.CLASS not in use:
                    self._uses[word][spelling_in(citation.text, word, use)] = None
        for word in capitals:
            self._uses[word][Spelling(word, Use.CAPITAL)] = None
        # Plurals first, so that they name the term.
        for _, statement in sorted(zip(plural, statements, strict=True), key=lambda p: not p[0]):
            for word, use in zip(statement.written[1:], statement.citation.uses, strict=True):
                self.term(word, use)
        # Whoever made a table chose its names, so their shapes are there for other texts only.
        for keys, term in self._cells:
            self._register(keys, term)
        for term in self._complements:  # It grows with each "non-non-".
            word = term[4:]
            opposite = self.term(word, Use.CAPITAL if word[0].isupper() else Use.UNKNOWN)
            self.definitions.append(Proposition("E", term, opposite))
        self.propositions = [
            Proposition(quantifier, self._spelt[subject], self._spelt[predicate])
            for quantifier, subject, predicate in (each.written for each in statements)
        ]
        self._uses.clear()

    @property
    def apart(self) -> tuple[tuple[str, str], ...]:
        """The pairs of terms that resemble each other, and may or may not be one."""
        return self._earlier_apart + tuple(self._apart)

    @classmethod
    def of(cls, terms: Iterable[str]) -> "Terms":
        """Take terms that are known to be distinct."""
        result = cls(guess=True)
        for term in terms:
            result._spelt[term] = term
            result._subjects[key_of(term)] = None
            result._register(shapes(term), term)
        return result

    def lookup(self, word: str) -> str:
        """Give the term that a word would be in a further sentence."""
        return Terms((), self).term(word)

    def citation(self, statement: Statement) -> Citation:
        """Give a statement's citation. An ontology's id is no other spelling of its class."""
        spellings: tuple[str, ...] = statement.written[1:]
        if self.classes:
            spellings = tuple(map(self.classes.spelling, spellings))
        citation = statement.citation
        return (
            citation if citation.spellings == spellings else citation._replace(spellings=spellings)
        )

    def term(self, word: str, use: Use = Use.UNKNOWN) -> str:
        """Give the term of a word, which is added if it is new."""
        term: str | None = self._spelt.get(word)
        if term is None:
            term = self._spelt[word] = self._find(word, use)
        return term

    def _find(self, word: str, use: Use) -> str:
        spellings = list(self._uses.get(word) or [Spelling(word, use)])
        if self.classes and (term := self._class(self.classes, word, spellings)):
            return term
        keys = [unicodedata.normalize("NFC", word)] if self.exact else shapes(word)
        keys, later = (keys[:1], keys[1:]) if keys[1:] and Use.CELL in use else (keys, [])
        first = self._known(keys) or word
        term = first if self.guess or self.exact else self._sure_term(word, spellings, first)
        if term != word and keys[0] not in self._terms:
            self.merged.append((word, term))
        if term == word and _NON.match(word):
            self._complements.append(word)
        self._register(keys, first, is_new=first == word)
        if later:
            self._cells.append((later, first))
        return term

    def _class(self, classes: ClassNames, word: str, spellings: list[Spelling]) -> str | None:
        name, term = word, classes.find(word, exact=self.exact)
        if not term and not self.exact and (name := unpadded(word)[1]) != word:
            term = classes.find(name, exact=False)
        if not term:
            return None
        label, key = classes.spelling(term), key_of(name)
        is_alike = name != label and key_of(label) in (key, *singulars(key))
        if is_alike and not self.guess and not _are_one(spellings, [Spelling(label, Use.CLASS)]):
            self._apart.append((term, word))
            return None
        if key_of(classes.spelling(word)) != key_of(label):
            self.merged.append((word, term))
        return term

    def _sure_term(self, word: str, spellings: list[Spelling], first: str) -> str:
        """Among the terms that a word resembles, give the one that it surely is, or itself."""
        alike: tuple[tuple[Spelling, str], ...] = self._alike.get(first, ())
        terms: dict[str, list[Spelling]] = defaultdict(list)
        for spelling, term in alike:
            terms[term].append(spelling)
        term = next((each for each in terms if _are_one(spellings, terms[each])), word)
        if term == word != first:
            self._apart.append((first, word))
        self._alike[first] = (*alike, *((each, term) for each in spellings))[:_MOST_COMPARED]
        return term

    def _known(self, keys: list[str]) -> str | None:
        others = [
            other
            for key in ([] if self.exact or keys[0] in self._terms else keys)
            for other in (*singulars(key), self._plurals.get(key, ""))
            if not (key in self._subjects and other in self._subjects)
        ]
        return next((self._terms[key] for key in (*keys, *others) if key in self._terms), None)

    def _register(self, keys: list[str], term: str, *, is_new: bool = True) -> None:
        for key in keys:
            self._terms.setdefault(key, term)
            for singular in singulars(key) if not self.exact and (is_new or keys[1:]) else ():
                self._plurals.setdefault(singular, key)


def _are_one(spellings: list[Spelling], others: list[Spelling]) -> bool:
    pairs = list(itertools.product(spellings, others))
    return any(are_one(*pair) for pair in pairs) and not any(may_differ(*pair) for pair in pairs)


def _plural_term(statement: Statement) -> str | None:
    """Give the term that is the subject of "are", if one is."""
    subject, predicate = statement.citation.uses
    if subject & Use.PLURAL:
        return statement.written.subject
    return statement.written.predicate if predicate & Use.PLURAL else None


class Hints:
    """A slip leaves either the start or the end of a name whole, so in a large base only the
    neighbours in those two alphabetical orders are compared.
    """

    def __init__(self) -> None:
        self._warned: set[str] = set()
        self._base: Base | None = None
        self._orders: list[list[tuple[str, str]]] = []

    def warn_of_unknown_terms(self, query: Query) -> None:
        base = query.base
        for term in query.hypothesis[1:]:
            if term in base.terms or term in self._warned:
                continue
            if any(term in definition[1:] for definition in base.definitions):
                continue
            self._warned.add(term)
            shown, nearest = nsr.shorten(term), nsr.shorten(self.nearest(term, base))
            log.warning("no premise mentions '%s'; the nearest term is '%s'", shown, nearest)

    def nearest(self, term: str, base: Base) -> str:
        large = base.shared or base
        if large is not self._base:
            names = [(_name(each), each) for each in large.terms]
            self._base = large
            self._orders = [sorted(names), sorted((name[::-1], each) for name, each in names)]
        name = _name(term)
        candidates = {_name(each): each for each in _own_terms(base)}
        for order, key in zip(self._orders, (name, name[::-1]), strict=True):
            at = bisect.bisect(order, (key, ""))
            near = order[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
            candidates.update((_name(each), each) for _, each in near)
        return candidates[difflib.get_close_matches(name, candidates, n=1, cutoff=0)[0]]


def _name(term: str) -> str:
    """An ontology's term is compared by its label."""
    return (term.rpartition(" (")[0] if term.endswith(")") and " (" in term else term)[:80].lower()


def _own_terms(base: Base) -> Iterable[str]:
    positions = range(len(base.shared), len(base))[-_NEIGHBOURS:] if base.shared else ()
    return (term for position in positions for term in base.premise(position + 1)[1:])
