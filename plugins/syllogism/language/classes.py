"""The names by which a user can call the classes of an ontology."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial

import nsr
from nsr.plugins.syllogism.language.lexicon import singulars
from nsr.plugins.syllogism.language.shapes import differ_in_case, key_of

_PREFIXED = re.compile(r"(&[^;]*;|[^:]*:)(.*)")


class TermError(ValueError):
    """A term that cannot be asked about."""

    def __init__(self, word: str, message: str) -> None:
        super().__init__(message)
        self.word = word


class ClassNames:
    """A class's term is its label and its id, as in ``red (PATO:0000322)``."""

    def __init__(self, prefixes: Mapping[str, Iterable[str]]) -> None:
        self.labels: dict[str, str] = {}
        self.left_out: dict[str, Callable[[], str]] = {}
        """For each class that is not in the base, what says why."""
        self._prefixes = prefixes
        self._obsolete: set[str] = set()
        self._by_id: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._by_label: dict[str, list[str]] = defaultdict(list)

    def add(self, labels: Sequence[str], ids: Sequence[Sequence[str]], *, obsolete: bool) -> str:
        """Give a class its term, which shows the first label and the first id.

        The ids come in ranks, so that one class's own id beats another's former id.
        """
        term = labels[0] if labels[0] == ids[0][0] else f"{labels[0]} ({ids[0][0]})"
        self.labels[term] = labels[0]
        for label in labels:
            self._by_label[label].append(term)
        for rank, names in enumerate([[term], *ids]):
            for name in names:
                self._by_id[name].append((rank, term))
        if obsolete:
            self._obsolete.add(term)
            self.left_out[term] = partial("{} is obsolete".format, term)
        return term

    def find(self, word: str, *, exact: bool) -> str | None:
        """Give the class that a word names, or raise ``TermError`` if it cannot be used."""
        found = self._called(word) or ([] if exact else self._resembling(word))
        if len(found) > 1:
            rivals = nsr.shorten(" or ".join(found), 200)
            raise TermError(word, f"'{nsr.shorten(word)}' could be {rivals}; give the id")
        if found and found[0] in self.left_out:
            raise TermError(word, self.left_out[found[0]]())
        return found[0] if found else None

    def spelling(self, word: str) -> str:
        """Give the label that is shown for any name of a class, and any other word as it is."""
        return self.labels[found[0]] if len(found := self._called(word)) == 1 else word

    def _called(self, word: str) -> list[str]:
        if word in self.labels:
            return [word]
        ids = [word.removeprefix("<").removesuffix(">")]
        if parts := _PREFIXED.fullmatch(word.replace("\\", "")):
            ids += [parts[0], *(iri + parts[2] for iri in self._prefixes.get(parts[1], ()))]
        ranked = sorted(each for name in ids for each in self._by_id.get(name, ()))
        found = [term for rank, term in ranked if rank == ranked[0][0]]
        # An id with no prefix is a word like any other, and may be another class's label.
        return self._live(found if found and parts else found + self._by_label.get(word, []))

    def _resembling(self, word: str) -> list[str]:
        """Allow a plural, hyphens, and either case for a word's first letter, but not CO for Co.

        A word that is neither CO nor Co could be meant for either.
        """
        key = key_of(word)
        for keys in ([key], singulars(key)):
            labels = [label for each in keys for label in self._by_key.get(each, ())]
            fitting = [label for label in labels if not differ_in_case(word, label)]
            found = self._live(term for label in labels for term in self._by_label[label])
            if len(found) > 1:
                return found
            if fitting:
                return self._live(term for label in fitting for term in self._by_label[label])
        return []

    def _live(self, terms: Iterable[str]) -> list[str]:
        """An obsolete class is no rival to another."""
        distinct = list(dict.fromkeys(terms))
        return [term for term in distinct if term not in self._obsolete] or distinct[:1]

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        labels = defaultdict(list)
        for label in self._by_label:
            labels[key_of(label)].append(label)
        return labels
