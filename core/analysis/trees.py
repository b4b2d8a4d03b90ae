"""What only a run's task can tell: its problems' trees, and its answers in words and tokens."""

import hashlib
import itertools
import logging
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from nsr.core.analysis.series import Outcomes
from nsr.core.experiments.folder import grown
from nsr.core.experiments.manifest import CellEntry
from nsr.core.experiments.restoring import Restorer
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import Decomposable
from nsr.core.specs.task import Parser
from nsr.core.values.attempts import Step
from nsr.core.values.errors import LimitError, NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.records import Record
from nsr.core.values.trees import Tree

log = logging.getLogger(__name__)

MOST_PROBLEMS = 2000
"""Of one cell. Each has to be parsed again, and this many give the score within about 2 points."""

_FOLDS = 10


class TreeReader:
    """A run can be reported without its plugins and files. It then has no trees."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._parsers: dict[str, Parser[Any] | None] = {}
        self._missing: set[str] = set()
        self._parser_of = lru_cache(maxsize=None)(self._find_parser)
        self._roots: dict[tuple[str, str], dict[int, str | None]] = {}

    def tree(self, cell: Outcomes, text: str) -> Tree | None:
        parser = self._parser_of(cell, with_files=True)
        if not (parser and isinstance(parser.task, Decomposable)):
            return None
        try:
            return parser.task.to_tree(parser.parse(text))
        except (NsrError, LimitError):
            return None

    def root(self, cell: Outcomes, number: int, text: str) -> str | None:
        """Give the label of a problem's root. Cells with the same problems share the work."""
        known = self._roots.setdefault((cell.cell.problems, cell.cell.parser), {})
        if number not in known:
            tree = self.tree(cell, text)
            known[number] = tree.labels[-1] if tree else None
        return known[number]

    def tokens(self, cell: Outcomes, record: Record) -> Sequence[str] | None:
        """Give the tokens of a record's reference answer."""
        parser = self._parser_of(cell, with_files=False)
        if record.expected is None or not parser:
            return None
        try:
            return parser.task.scored_tokens(parser.load_answer(record.expected, record.input))
        except (NsrError, LimitError, ValueError):
            return None

    def worded(self, cell: Outcomes, record: Mapping[str, Any]) -> dict[str, str]:
        """Give ``answer`` as ``nsr solve`` words it and, if the record allows, ``expected`` too."""
        if record.get("answer") is None or not (parser := self._parser_of(cell, with_files=False)):
            return {}
        versions = {"answer": {**record, "trace": ()}}
        if record.get("expected") is not None and "expected_details" in record:
            versions["expected"] = {**versions["answer"], "answer": record["expected"]}
        try:
            versions.get("expected", {}).update(record.get("expected_details", {}))
            steps = {n: parser.task.present(Record.from_dict(v)) for n, v in versions.items()}
            words = {name: _lines(step) for name, step in steps.items() if step}
        except Exception as error:  # A plugin's fault must not lose the report.
            log.debug("record %s cannot be worded", record["id"], exc_info=error)
            return {}
        if words and record["answer"] == record.get("expected"):
            words["expected"] = "the same"
        return words

    def _find_parser(self, cell: Outcomes, *, with_files: bool) -> Parser[Any] | None:
        entry = cell.cell if with_files else _without_files(cell.cell)
        names = (entry.task, entry.parser, "kb")
        key = fingerprint([(name, entry.options.get(name)) for name in names])
        if key not in self._parsers:
            try:
                self._parsers[key] = Restorer(cell.run.folder, self._registry).parser(entry)
            except NsrError as error:
                self._parsers[key] = None
                is_known = any(each.is_named(entry.task) for each in self._registry.components)
                if not is_known and entry.task not in self._missing:
                    self._missing.add(entry.task)
                    log.warning(
                        "without its task, a report has no root guess or token floor: %s", error
                    )
        return self._parsers[key]


def _without_files(entry: CellEntry) -> CellEntry:
    """A manifest has only their hashes, and wording a record needs none of them."""
    options = {
        name: {key: value for key, value in table.items() if not str(value).startswith("sha256:")}
        for name, table in entry.options.items()
        if name != "kb"
    }
    return entry.model_copy(update={"options": options})


def _lines(step: Step) -> str:
    lines, pending = [], [("", step)]
    while pending:
        indent, each = pending.pop()
        lines.append(indent + each.text)
        pending += ((indent + "  ", child) for child in reversed(each.steps))
    return "\n".join(lines)


class RootGuess:
    """Gives each root operator its commonest answer, scored by 10-fold cross-validation."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, str, int]] = Counter()

    def add(self, number: int, root: str, answer: int) -> None:
        # By position, so that a file's problem is in the same fold under every seed.
        self._counts[number % _FOLDS, root, answer] += 1

    def accuracy(self) -> float | None:
        """Give None if there are too few problems to fit on some and score on others."""
        folds = {fold for fold, _, _ in self._counts}
        if len(folds) < _FOLDS:
            return None
        return sum(map(self._right, folds)) / self._counts.total()

    def _right(self, scored: int) -> int:
        by_root: dict[str, Counter[int]] = {}
        overall: Counter[int] = Counter()
        for (fold, root, answer), count in self._counts.items():
            if fold != scored:
                by_root.setdefault(root, Counter())[answer] += count
                overall[answer] += count
        roots = {root for fold, root, _ in self._counts if fold == scored}
        guesses = {root: by_root.get(root, overall).most_common(1)[0][0] for root in roots}
        return sum(self._counts[scored, root, guess] for root, guess in guesses.items())


class TokenGuess:
    """Gives each position its commonest token in half of the problems, and scores the rest."""

    def __init__(self) -> None:
        self._halves: list[dict[str, array[float]]] = [
            defaultdict(lambda: array("d")) for _ in range(2)
        ]
        self._counts = [0, 0]

    def add(self, number: int, tokens: Sequence[str]) -> None:
        # The same for a file's problem under every seed, and in step with no order of its answers.
        half = hashlib.sha256(str(number).encode()).digest()[0] % 2
        self._counts[half] += 1
        credits = {token: grown(self._halves[half][token], len(tokens)) for token in set(tokens)}
        share = 1 / max(len(tokens), 1)
        for position, token in enumerate(tokens):
            credits[token][position] += share

    @property
    def is_one_token(self) -> bool:
        return {len(credits) for half in self._halves for credits in half.values()} == {1}

    def accuracy(self) -> float | None:
        """Give None if there are too few problems to fit on some and score on others."""
        if not all(self._counts):
            return None
        tokens = sorted({*self._halves[0], *self._halves[1]})
        first, second = (
            itertools.zip_longest(*(half[token] for token in tokens), fillvalue=0.0)
            for half in self._halves
        )
        right = 0.0
        for one, other in zip(first, second, strict=False):
            right += other[one.index(max(one))] + one[other.index(max(other))]
        return min(1.0, right / sum(self._counts))
