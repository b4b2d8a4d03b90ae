"""Where a solver fails on sequences: at which lengths and tokens, and where it loses its state."""

import heapq
import json
import logging
import operator
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, compress, count, pairwise
from typing import Any, cast

from nsr.core.analysis.diagnosis.survey import Cell, Cells, Row, is_sequence
from nsr.core.analysis.tables import Table
from nsr.core.analysis.tally import token_score
from nsr.core.experiments.restoring import Restorer
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.shrinking import failing_statuses
from nsr.core.registry.files import TASK
from nsr.core.specs.sequence_task import SequenceTask
from nsr.core.specs.task import Parser, Task
from nsr.core.values.contracts import LENGTH_DETAIL
from nsr.core.values.errors import NsrError, ParseError, StoppedError
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.text import percentage, shorten, value_text

Failed = tuple[Cell, dict[str, Any]]

# Trying every prefix takes time in the square of the length, so past so many they are bisected.
_SCANNED, _SCANNED_METERED = 600, 50
_FOLLOWED, _PREFIXES_AT_ONCE = 25, 16
_COLUMNS, _TEXT_SHOWN = 12, 30


def setting(cell: Cell) -> dict[str, Any]:
    """Give what is swept beside the length, such as a group, since that is never pooled."""
    return {
        k: v for k, v in cell.point.items() if k.rpartition(".")[2] not in (TASK, LENGTH_DETAIL)
    }


class _Line:
    """The answers of one pipeline, in one setting."""

    def __init__(self, cell: Cell, parser: Parser[Any] | None) -> None:
        self._place, self._parser = {"pipeline": cell.pipeline, "by": setting(cell)}, parser
        self._lengths: dict[int, dict[str, Any]] = defaultdict(Counter)
        self._sizes: Counter[int] = Counter()
        self._wrong: Counter[int] = Counter()

    def add(self, record: dict[str, Any]) -> None:
        own = self._lengths[record[LENGTH_DETAIL]]
        own["n"] += 1
        own["correct"] += record["status"] == "correct"
        own["unanswered"] += record["status"] not in ("correct", "wrong")
        own["tokens"] += token_score(Record.from_dict(record))
        if record["status"] in ("correct", "wrong") and (right := self._tokens(record, "expected")):
            self._sizes[len(right)] += 1
            if record["status"] == "wrong":
                given = self._tokens(record, "answer")
                self._wrong.update(compress(count(1), map(operator.ne, right, given)))
                self._wrong.update(range(len(given) + 1, len(right) + 1))

    def _tokens(self, record: dict[str, Any], name: str) -> Sequence[str]:
        if not (parser := self._parser) or (answer := record.get(name)) is None:
            return ()
        if not isinstance(parser.task, SequenceTask):  # It takes even foreign symbols as they are.
            answer = parser.load_answer(answer, record["input"])
        return parser.task.scored_tokens(answer) or ()

    def lengths(self) -> Iterator[Row]:
        for length, own in sorted(self._lengths.items()):
            counts = {name: own[name] for name in ("n", "correct", "unanswered")}
            shares = {"accuracy": own["correct"], "token_accuracy": own["tokens"]}
            shares = {name: value / own["n"] for name, value in shares.items()}
            yield {**self._place, "length": length, **counts, **shares}

    def positions(self) -> Iterator[Row]:
        n = self._sizes.total()
        for position in range(1, max(self._sizes, default=0) + 1):
            correct = n - self._wrong[position]
            figures = {"n": n, "correct": correct, "accuracy": correct / n}
            yield {**self._place, "position": position, **figures}
            n -= self._sizes[position]


class Sequences:
    """One reading of a task's records. If the task is not at hand, there are only the lengths."""

    def __init__(self, cells: Cells, restorer: Restorer) -> None:
        self._restorer = restorer
        self._lines: dict[str, _Line] = {}
        self._samples: dict[str, list[tuple[int, str, Failed]]] = {}
        """Some failures of each solver and seed, chosen at random."""
        keys: dict[Cell, tuple[str, str]] = {}
        for cell in filter(is_sequence, cells.all):
            line = json.dumps([cell.pipeline, setting(cell)])
            keys[cell] = line, f"{line} {cell.solver} {cell.entry.seed}"
            self._samples[keys[cell][1]] = []
            if line not in self._lines:
                self._lines[line] = _Line(cell, self._parser(cell))
        for cell, record in cells.records() if keys else ():
            if cell in keys and type(record.get(LENGTH_DETAIL)) is int:
                line, solver = keys[cell]
                self._lines[line].add(record)
                if record["status"] in failing_statuses(is_metered=False):
                    kept = self._samples[solver]
                    entry = derive_seed(0, "follow", record["id"]), record["id"], (cell, record)
                    (heapq.heappush if len(kept) < _FOLLOWED else heapq.heappushpop)(kept, entry)

    def _parser(self, cell: Cell) -> Parser[Any] | None:
        try:
            return self._restorer.parser(cell.entry)
        except NsrError:  # The diagnosis has already warned of it.
            return None

    def tables(self) -> dict[str, list[Row]]:
        return {
            "lengths": [row for line in self._lines.values() for row in line.lengths()],
            "positions": [row for line in self._lines.values() for row in line.positions()],
        }

    def lost_states(self, paid: int, run: str, warnings: list[str]) -> Iterator[Row]:
        """Ask each solver about the prefixes of its failures; a metered one, of ``paid`` only."""
        for sample in filter(None, self._samples.values()):
            failures = [failed for *_, failed in sorted(sample, reverse=True)]
            cell = failures[0][0]
            try:
                yield from self._follow(failures, paid, run)
            except StoppedError as error:
                warnings.append(f"looking for lost states stopped at a cap: {error}")
                return
            except NsrError as error:
                warnings.append(f"lost states of '{cell.pipeline}' are not shown: {error}")

    def _follow(self, failures: Sequence[Failed], paid: int, run: str) -> Iterator[Row]:
        restorer, entry = self._restorer, failures[0][0].entry
        if not ((parser := self._parser(failures[0][0])) and _has_states(parser.task)):
            return
        # A language model may need a key, or long to load, so it is not built just to be asked.
        is_metered = restorer.registry.find("solver", entry.solver).load().metered
        pipeline = None if is_metered and not paid else restorer.pipeline(entry)
        is_metered = not pipeline or pipeline.estimate_calls([]) is not None
        if not pipeline or (is_metered and not paid):
            raise NsrError("finding them calls the model, which only --shrink does")
        pipeline.run = run
        failures = [each for each in failures if each[1]["status"] in failing_statuses(is_metered)]
        before = accumulate((record[LENGTH_DETAIL] for _, record in failures), initial=0)
        few = compress(failures, (tokens < _FOLLOWED * _SCANNED for tokens in before))
        trails = [_Trail(pipeline, *each, is_metered=is_metered) for each in few]
        # One at a time, so that a cap leaves whole results.
        for batch in [[each] for each in trails[:paid]] if is_metered else [trails]:
            with quiet(pipeline):
                _ask(pipeline, batch, entry.seed)
            yield from (each.row() for each in batch)


def _has_states(task: Task[Any, Any]) -> bool:
    return isinstance(task, SequenceTask) and type(task).step_labels is not Task.step_labels


@contextmanager
def quiet(pipeline: Pipeline) -> Iterator[None]:
    """Keep each network from warning again that these problems are beyond its training."""
    before = logging.root.manager.disable
    if pipeline.solver.trained_range:
        logging.disable(max(before, logging.WARNING))
    try:
        yield
    finally:
        logging.disable(before)


class _Trail:
    """The search for the first prefix of one failure whose answer is not its step label."""

    def __init__(
        self, pipeline: Pipeline, cell: Cell, record: dict[str, Any], *, is_metered: bool
    ) -> None:
        self._parser, self._cell, self._record = pipeline.parser, cell, record
        self._task = cast(SequenceTask, pipeline.task)
        self._is_metered = is_metered
        problem = self._parser.parse(record["input"])
        self._tokens = self._task.written_tokens(problem)
        self._labels = self._task.step_labels(problem)
        self._ends = sorted({*self._labels, len(self._tokens) - 1})
        self._low, self._high = 0, len(self._ends) - 1
        """The first of ``_ends`` that is not passed yet, and the first that is known to fail."""
        self._lost, self._is_exact = Record.from_dict(record), True

    def wanted(self) -> range:
        low, high = self._low, self._high
        scanned, size = (_SCANNED_METERED, 1) if self._is_metered else (_SCANNED, _PREFIXES_AT_ONCE)
        start = low if low < scanned else max(low, (low + high - size) // 2)
        return range(start, min(start + size, high))

    def item(self, index: int) -> Item:
        task, end = self._task, self._ends[index]
        try:
            problem = task.read_tokens(self._tokens[: end + 1])
            if task.same_answer(problem, self._labels[end], task.reference(problem)):
                return Item(self._parser.format(problem), id=self._record["item"])
        except ParseError:
            pass
        raise NsrError(f"the step labels of {task.name} are not the answers to its prefixes")

    def learn(self, asked: range, records: Sequence[Record]) -> None:
        for index, record in zip(asked, records, strict=True):
            if record.status in failing_statuses(self._is_metered):
                self._high, self._lost = index, record
                self._low = index if asked.start == self._low else self._low
                return
            self._is_exact &= record.status == "correct"
        self._is_exact &= asked.start == self._low
        self._low = asked.stop

    def row(self) -> Row:
        end, record = self._ends[self._high], self._record
        before = self._labels[self._ends[self._high - 1]] if self._high else None
        return {
            "pipeline": self._cell.pipeline,
            "by": setting(self._cell),
            **{name: record[name] for name in ("id", "seed", LENGTH_DETAIL)},
            "position": end + 1,
            "exact": self._is_exact,
            "before": None if before is None else self._task.dump_answer(before),
            "symbol": self._tokens[end],
            **{name: getattr(self._lost, name) for name in ("status", "answer", "expected")},
        }


def _ask(pipeline: Pipeline, trails: Sequence[_Trail], seed: int) -> None:
    """The trails advance together, so a network gets batches of prefixes of one length."""
    while wanted := {trail: asked for trail in trails if (asked := trail.wanted())}:
        items = [trail.item(index) for trail, asked in wanted.items() for index in asked]
        records = iter(pipeline.solve(items, seed=seed))
        for trail, asked in wanted.items():
            trail.learn(asked, [next(records) for _ in asked])


def sequence_tables(
    lengths: Sequence[Row], positions: Sequence[Row], lost: Sequence[Row]
) -> Iterator[Table]:
    """Give each pipeline one line. Many lengths or positions are pooled in ranges."""
    names = _key_names([*lengths, *lost])
    if lengths:
        yield _pivot("Accuracy by length", names, lengths, "length", "accuracy")
    if partial := _where(lengths, lambda row: row["token_accuracy"] != row["accuracy"]):
        yield _pivot("Token accuracy by length", names, partial, "length", "token_accuracy")
    if several := _where(positions, lambda row: row["position"] > 1):
        yield _pivot("Accuracy by output position", names, several, "position", "accuracy")
    if lost:
        yield _lost_table(names, lost)


def _keys(row: Row) -> dict[str, str]:
    by = {name: value_text(value) for name, value in row["by"].items()}
    return {"pipeline": row["pipeline"], TASK: row[TASK], **by}


def _key_names(rows: Sequence[Row]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in _keys(row))
    return [name for name in names if name != TASK or len({row[TASK] for row in rows}) > 1]


def _grouped(names: Sequence[str], rows: Sequence[Row]) -> dict[tuple[str, ...], list[Row]]:
    lines = defaultdict(list)
    for row in rows:
        keys = _keys(row)
        lines[tuple(keys.get(name, "") for name in names)].append(row)
    return lines


def _where(rows: Sequence[Row], test: Callable[[Row], bool]) -> list[Row]:
    """Keep the tasks of which any row passes."""
    tasks = {row[TASK] for row in rows if test(row)}
    return [row for row in rows if row[TASK] in tasks]


def _pivot(title: str, names: list[str], rows: Sequence[Row], axis: str, figure: str) -> Table:
    lines = _grouped(names, rows)
    fullest = max(([row[axis] for row in own] for own in lines.values()), key=len)
    values = sorted({row[axis] for row in rows})
    # Tasks may draw slightly different lengths for one point, which then share a column.
    edges = _edges(fullest if len(values) > _COLUMNS else values, is_doubling=axis == "position")
    ranges: dict[int, list[int]] = defaultdict(list)
    for value in values:
        ranges[bisect(edges, value)].append(value)
    cells = []
    for key, own in lines.items():
        sums, counts = defaultdict[int, float](float), Counter[int]()
        for row in own:
            sums[column := bisect(edges, row[axis])] += row[figure] * row["n"]
            counts[column] += row["n"]
        shares = (f"{percentage(sums[c] / counts[c]):.1f}" if counts[c] else "" for c in ranges)
        first = next((f"{row[axis]:,}" for row in own if row[figure] < 1), "never")
        unanswered = sum(row.get("unanswered", 0) for row in own)
        cells.append([*key, *shares, first, f"{unanswered:,}" * bool(unanswered)])
    headings = [f"{own[0]}" + f"-{own[-1]}" * (len(own) > 1) for own in ranges.values()]
    headings = [
        *names,
        *headings,
        "first wrong at",
        *["unanswered"] * any(row[-1] for row in cells),
    ]
    cells = [row[: len(headings)] for row in cells]
    return Table(f"{title}, in percent", headings, cells, len(names))


def _edges(values: Sequence[int], *, is_doubling: bool) -> list[float]:
    """Cut values into a few ranges. An answer's first tokens tell most, so theirs are shortest."""
    if is_doubling and len(values) > _COLUMNS:
        return [2**power + 0.5 for power in range(values[-1].bit_length())]
    between = [(low + high) / 2 for low, high in pairwise(values)]
    size = -(-len(values) // _COLUMNS)
    return between[size - 1 :: size]


def _lost_table(names: list[str], rows: Sequence[Row]) -> Table:
    by_seed = len({row["seed"] for row in rows}) > 1
    names = [*names, *["seed"] * by_seed]
    cells = []
    seeded = [row | {"by": row["by"] | {"seed": row["seed"]}} for row in rows]
    for key, own in _grouped(names, seeded).items():
        own.sort(key=lambda row: row["position"])
        first, middle = own[0], (len(own) - 1) // 2
        answer = f"({first['status']})" if first["answer"] is None else first["answer"]
        texts = (first["id"], first["before"] or "", first["symbol"], answer, first["expected"])
        shown = (shorten(value_text(each), _TEXT_SHOWN) for each in texts)
        cells.append([*key, f"{len(own)}", *(_position(own[i]) for i in (0, middle, -1)), *shown])
    headings = ["failures tried", "earliest", "median", "latest", "earliest in record"]
    headings += ["after", "on symbol", "answered", "right answer"]
    return Table("First position at which the state is lost", names + headings, cells, len(names))


def _position(row: Mapping[str, Any]) -> str:
    return f"{'' if row['exact'] else 'by '}{row['position']:,}"
