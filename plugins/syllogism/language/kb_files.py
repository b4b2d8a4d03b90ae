"""Reading a knowledge base. A skipped premise would change what follows, so none is."""

import itertools
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import nsr
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.classes import TermError
from nsr.plugins.syllogism.language.individuals import Names, with_individuals
from nsr.plugins.syllogism.language.kb_rows import ROLES, RowReader
from nsr.plugins.syllogism.language.ontology.files import SUFFIXES
from nsr.plugins.syllogism.language.ontology.premises import load_ontology
from nsr.plugins.syllogism.language.statements import STYLES, Statement
from nsr.plugins.syllogism.language.terms import Terms

MAX_PREMISES = 1_000_000
_FAULTS_SHOWN = 20

_OTHER_FORMAT = re.compile(r"format-version:|\[Term\]|@prefix|Prefix[(:]|<[?!\w]|%PDF")
_LIKE_A_PREMISE = re.compile(r"\W*(?:\d+\W+)?(?:[AEIO][a-z(]|(?:\S+ ){1,4}(?i:is|are)\b)")
_KINDS = "sentences, a table or JSON list of them, or an ontology named .obo, .owl or .ttl"


def load_background(
    path: Path, styles: Collection[str] | None, *, exact: bool, guess: bool = False
) -> Background:
    """Read every premise, or raise ``NsrError`` with what cannot be read."""
    if path.suffix.lower() in SUFFIXES:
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
