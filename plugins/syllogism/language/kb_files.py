"""Reading a knowledge base. A skipped premise would change what follows, so none is."""

import contextlib
import itertools
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import nsr
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.classes import TermError
from nsr.plugins.syllogism.language.grammar import STYLES, Statement, read_sentence
from nsr.plugins.syllogism.language.individuals import Names, with_individuals
from nsr.plugins.syllogism.language.lexicon import ARTICLES, COPULAS, QUANTIFIER_WORDS
from nsr.plugins.syllogism.language.ontology.files import SUFFIXES
from nsr.plugins.syllogism.language.sentences import split_sentences
from nsr.plugins.syllogism.language.shapes import key_of
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.language.words import WORD, checked_term, is_quoted, lowered, unquoted
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, Use

log = logging.getLogger(__name__)

# In a chemical name such as 1,4-dioxane or N,N-dimethylamine, a comma separates no terms.
_LOCANTS = re.compile(r"(?<=\d)['\N{PRIME}A-Za-z]?,(?=\d)|\b[A-Z]'?,(?=[A-Z]'?[-,])")

_NAMES = {
    "sentence": "sentence sentences premise premises statement statements text input fact facts",
    "child": "child subclass subtype hyponym",
    "parent": "parent superclass supertype hypernym",
    "quantifier": "quantifier relation form mood",
    "subject": "subject",
    "predicate": "predicate",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_SENTENCES, _PAIRS, _TRIPLES = _LAYOUTS = (
    ("sentence",),
    ("child", "parent"),
    ("quantifier", "subject", "predicate"),
)
_AS_TRIPLE = {"child": "subject", "parent": "predicate"}
_HEADERS = "'sentence', 'child,parent' or 'quantifier,subject,predicate'"

_SPELLINGS = {
    "A": "a,all,every,each",
    "E": "e,no,none",
    "I": "i,some",
    "O": "o,some not,not all,some are not",
}
_QUANTIFIERS = {word: letter for letter, words in _SPELLINGS.items() for word in words.split(",")}

MAX_PREMISES = 1_000_000
_FAULTS_SHOWN = 20

_OTHER_FORMAT = re.compile(r"format-version:|\[Term\]|@prefix|Prefix[(:]|<[?!\w]|%PDF")
_LIKE_A_PREMISE = re.compile(r"\W*(?:\d+\W+)?(?:[AEIO][a-z(]|(?:\S+ ){1,4}(?i:is|are)\b)")
_KINDS = "sentences, a table or JSON list of them, or an ontology named .obo, .owl or .ttl"


class RowReader:
    def __init__(self, path: Path, rows: Sequence[nsr.Row], styles: Collection[str]) -> None:
        self._path, self._styles = path, styles
        self._layouts: dict[tuple[str, ...], dict[str, int]] = {}
        self._titles = set(itertools.takewhile(lambda row: not row.names, rows))
        if len(self._titles) == len(rows) or path.suffix.lower().startswith(".json"):
            self._titles.clear()
        self._width = len(self._layout(rows[-1].names)) if self._titles else 0
        self._parents: set[str] = set()
        self._lower_case: set[str] = set()
        """The columns with a cell in lower case. In them, a capital is part of the name."""
        for cells in (self._cells(row) for row in rows if row.names or len(row.cells) == 3):
            self._lower_case.update(role for role, cell in cells.items() if cell[:1].islower())
            if cells.get("parent"):
                self._parents.add(key_of(cells["parent"]))
        if (
            rows
            and not rows[-1].names
            and len(rows[-1].cells) == 2
            and not any(map(_has_sentence, rows))
        ):
            raise nsr.NsrError(
                f"{path} has two columns and no known header, so it is unclear which holds the "
                "wider term; add the first row 'child,parent' or 'parent,child'"
            )

    def read(self, row: nsr.Row) -> list[Statement]:
        if row in self._titles and not _has_sentence(row):
            words = " ".join(row.cells).split()
            if 1 < self._width <= sum(map(bool, row.cells)) or COPULAS.intersection(
                map(lowered, words)
            ):
                raise ValueError("it could be meant as a premise, but is above the header")
            title = nsr.shorten(" ".join(words))
            log.warning("%s:%s: skipped, being above the header: %s", self._path, row.place, title)
            return []
        if row.error:
            raise ValueError(row.error)
        source, cells = f"{self._path.name}:{row.place}", self._cells(row)
        if "sentence" in cells:
            return list(self._sentences(cells["sentence"], source))
        if len(row.cells) > len(row.names or _TRIPLES):
            raise ValueError("it has more cells than the header")
        if "child" in cells:
            if not cells["parent"] and key_of(cells["child"]) in self._parents:
                return []  # The top of a taxonomy, which says nothing.
            claim = Proposition("A", _term(cells["child"]), _term(cells["parent"]))
        else:
            claim = Proposition(
                _quantifier(cells["quantifier"]), _term(cells["subject"]), _term(cells["predicate"])
            )
        roles = _PAIRS if "child" in cells else _TRIPLES[1:]
        first, second = (
            Use.CELL | Use.CAPITAL if term[0].isupper() and role in self._lower_case else Use.CELL
            for role, term in zip(roles, claim[1:], strict=True)
        )
        return [Statement(claim, Citation(str(claim), source, claim[1:], (first, second)))]

    def _cells(self, row: nsr.Row) -> dict[str, str]:
        if len(row.names) < 2 and (row.names or len(row.cells) != 3 or _has_sentence(row)):
            self._layout(row.names or _SENTENCES)
            return {"sentence": ", ".join(row.cells)}  # Its commas were taken for separators.
        layout = self._layout(row.names or _TRIPLES)
        return {role: "".join(row.cells[i : i + 1]) for role, i in layout.items()}

    def _layout(self, names: tuple[str, ...]) -> dict[str, int]:
        if names not in self._layouts:
            roles = [ROLES.get(name, "") for name in names]
            if "quantifier" in roles:
                roles = [_AS_TRIPLE.get(role, role) for role in roles]
            fitting = [each for each in _LAYOUTS if all(roles.count(role) == 1 for role in each)]
            if len(fitting) != 1:
                found = nsr.shorten(", ".join(names))
                raise nsr.NsrError(
                    f"{self._path} has the columns {found}; it needs one of {_HEADERS}"
                )
            self._layouts[names] = {role: roles.index(role) for role in fitting[0]}
            if unused := [
                n for n, role in zip(names, roles, strict=True) if n and role not in fitting[0]
            ]:
                log.warning(
                    "%s: not using the columns %s", self._path, nsr.shorten(", ".join(unused))
                )
        return self._layouts[names]

    def _sentences(self, text: str, source: str) -> Iterator[Statement]:
        if not (sentences := list(split_sentences(text))):
            raise ValueError("there is no premise in it")
        for sentence in sentences:
            if sentence.concludes:
                raise ValueError("a knowledge base holds only premises; give the hypothesis apart")
            statement = read_sentence(text, sentence, self._styles, source)
            if statement.could_be_heading and not text.startswith(".", sentence.end):
                raise ValueError(
                    "it could be a heading; if it is a premise, end it with a full stop"
                )
            # One reading for a whole file of them would be a guess too large for a mark.
            kinds = {each.kind for each in statement.citation.rivals}
            if "form" in kinds and lowered(sentence.words[0]) in ARTICLES:
                _refuse_article(statement.citation.text)
            yield statement


def _refuse_article(text: str) -> None:
    article, rest = nsr.shorten(text).split(maxsplit=1)
    if not rest.lower().startswith("certain "):
        raise ValueError(f"'{article}' is ambiguous; write 'Every {rest}' or 'Some {rest}'")


def _has_sentence(row: nsr.Row) -> bool:
    text = ", ".join(row.cells)
    for sentence in split_sentences(text):
        with contextlib.suppress(nsr.ParseError):
            return not read_sentence(text, sentence, STYLES).could_be_heading
    return False


def _quantifier(cell: str) -> str:
    if letter := _QUANTIFIERS.get(" ".join(re.findall(r"[^\W_]+", cell.lower()))):
        return letter
    raise ValueError(f"'{nsr.shorten(cell)}' is none of all, no, some and 'some not' (A, E, I, O)")


def _term(cell: str) -> str:
    if is_quoted(cell) and WORD.fullmatch(cell):
        return checked_term(unquoted(cell))
    if re.search(r"[,;|\n]", _LOCANTS.sub("", cell)):
        raise ValueError(
            "a cell lists several terms; give each a row of its own or, if it is one name, put "
            "quotation marks inside the cell"
        )
    words = re.split(r"\s#\s", cell)[0].split()
    if words[1:] and (first := lowered(words[0])) in ("not", *COPULAS, *QUANTIFIER_WORDS):
        raise ValueError(f"a term cannot begin with '{first}'; that is for a quantifier to say")
    term = " ".join(words[1:] if words[1:] and words[0] in ("a", "an") else words)
    return checked_term(term if WORD.fullmatch(term.rpartition(" ")[2]) else term.removesuffix("."))


def load_background(
    path: Path, styles: Collection[str] | None, *, exact: bool, guess: bool = False
) -> Background:
    """Read every premise, or raise ``NsrError`` with what cannot be read."""
    if path.suffix.lower() in SUFFIXES:
        from nsr.plugins.syllogism.language.ontology.premises import load_ontology

        background = load_ontology(path, MAX_PREMISES, exact=exact)
        background.terms.guess = guess  # It bears only on the questions.
        return background
    try:
        statements, names = with_individuals(_statements(path, styles or STYLES), Names())
    except TermError as error:
        raise nsr.NsrError(f"{path}: {error}") from None
    return Background(statements, Terms(statements, exact=exact, guess=guess), names)


def _statements(path: Path, styles: Collection[str]) -> list[Statement]:
    unread = nsr.read_rows(path, columns=ROLES, lists=("premises", "kb"))
    rows = list(itertools.islice(unread, MAX_PREMISES + 1))
    if len(rows) > MAX_PREMISES:
        raise nsr.NsrError(f"{path} has more than {MAX_PREMISES:,} rows, which is the limit")
    if rows and _OTHER_FORMAT.match("".join(rows[0].cells)):
        raise _wrong_kind(path)
    reader = RowReader(path, rows, styles)
    statements: list[Statement] = []
    faults = []
    for row in rows:
        try:
            statements += reader.read(row)
        except (ValueError, nsr.ParseError) as error:
            faults.append((row, error.message if isinstance(error, nsr.ParseError) else str(error)))
    if faults:
        raise _wrong_kind(path) if _is_other_kind(rows, len(faults)) else _listed(path, faults)
    if not statements:
        raise nsr.NsrError(f"{path} has no premises")
    return statements


def _is_other_kind(rows: Sequence[nsr.Row], faults: int) -> bool:
    """Say whether most rows fail, and are not even attempts at premises."""
    if rows[-1].names or faults < 4 or 2 * faults <= len(rows):
        return False
    return 4 * sum(bool(_LIKE_A_PREMISE.match(" ".join(row.cells))) for row in rows) < len(rows)


def _wrong_kind(path: Path) -> nsr.NsrError:
    return nsr.NsrError(f"{path} does not look like a knowledge base, which is {_KINDS}")


def _listed(path: Path, faults: Sequence[tuple[nsr.Row, str]]) -> nsr.NsrError:
    count = nsr.counted(len(faults), "row")
    lines = [f"{count} of the knowledge base cannot be read; mend each, or put '# ' before it:"]
    for row, cause in faults[:_FAULTS_SHOWN]:
        lines.append(f"{path}:{row.place}: '{nsr.shorten(', '.join(row.cells), 60)}': {cause}")
    if len(faults) > _FAULTS_SHOWN:
        lines.append(f"... and {len(faults) - _FAULTS_SHOWN:,} more")
    return nsr.NsrError("\n".join(lines))
