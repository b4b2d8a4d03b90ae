"""One reading of a run's records, which counts their steps and lists their failures."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from nsr.core.analysis.series import Run, coordinates, name_series
from nsr.core.experiments.folder import latest_records
from nsr.core.experiments.manifest import CellEntry
from nsr.core.experiments.restoring import Restorer
from nsr.core.pipeline.problems import parse_item
from nsr.core.specs.abilities import Diagnosable
from nsr.core.values.contracts import HEIGHT_DETAIL, LENGTH_DETAIL
from nsr.core.values.items import Item
from nsr.core.values.records import RIGHT, STEPS_FIELD, UNCHECKED, Record, StepRow, step_rows
from nsr.core.values.text import counted, shorten

Row = dict[str, Any]

# Longer steps do not recur, and past this many the commonest have long been met.
_LONGEST_STEP, _MOST_STEPS = 1000, 500_000
_WORST_KEPT = 100

_TEXT_KEPT = 1000
_FAULTS_KEPT = 100
_NO_STEP = dict.fromkeys(("step", "answer", "expected", "verdict", "wave", "node", "case"))


@dataclass(frozen=True, eq=False)
class Cell:
    entry: CellEntry
    pipeline: str
    point: Mapping[str, Any]
    solver: str
    """Equal for the cells that have the same solver, set in the same way."""


class Cells:
    """The cells of one task. ``axes`` are further options to group by, beside the report's own."""

    def __init__(self, run: Run, task: str, axes: Sequence[str]) -> None:
        self._run, manifest = run, run.manifest
        self.by = list(dict.fromkeys([*(manifest.report.by or manifest.sweep), *axes]))
        every = list(dict.fromkeys([*manifest.sweep, *self.by]))
        (names,) = name_series([run], every, self.by)
        self._numbered = {
            number: Cell(entry, name, coordinates(entry, every), _solver(entry))
            for number, (entry, name) in enumerate(zip(manifest.cells, names, strict=True), 1)
            if entry.task == task
        }
        self.all = list(self._numbered.values())
        self.pipelines = list(dict.fromkeys(cell.pipeline for cell in self.all))

    def records(self) -> Iterator[tuple[Cell, dict[str, Any]]]:
        cells = self._run.manifest.cells
        others = set(range(1, len(cells) + 1)) - self._numbered.keys()
        for record in latest_records(self._run.folder, cells, others):
            if cell := self._numbered.get(record["cell"]):
                yield cell, record

    def place(self, point: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
        """Give the ``by`` of a report's row."""
        return {name: point.get(name, fields.get(name)) for name in self.by}


def is_sequence(cell: Cell) -> bool:
    """Say whether its problems are drawn by length, or would be if they came from no file."""
    return cell.entry.options.get(cell.entry.task, {}).get(LENGTH_DETAIL) is not None


def _solver(entry: CellEntry) -> str:
    own = {name: each for name, each in entry.options.items() if name != entry.task}
    return json.dumps([entry.series, entry.checkpoint, own], sort_keys=True)


@dataclass(slots=True)
class Outcomes:
    """How one step was answered. Answers are JSON text, so that any of them can be a key."""

    height: int
    operator: str | None
    expected: str
    asked: int = 0
    errors: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By verdict and answer."""

    @property
    def wrong(self) -> int:
        return self.errors.total()


def shape_of(row: StepRow) -> tuple[int, str | None, str]:
    return row.height or 0, row.operator, json.dumps(row.expected if row.is_wrong else row.answer)


class StepCounts:
    """The outcomes of each distinct step. Those that cannot recur are pooled by their shape."""

    def __init__(self) -> None:
        self.by_text: dict[str, Outcomes] = {}
        self.pooled: dict[tuple[int, str | None, str], Outcomes] = {}

    def add(self, row: StepRow) -> None:
        assert row.step is not None
        if row.verdict == UNCHECKED or row.height is None:
            return
        if (own := self.by_text.get(row.step)) is None:
            shape = shape_of(row)
            if len(row.step) <= _LONGEST_STEP and len(self.by_text) < _MOST_STEPS:
                own = self.by_text[row.step] = Outcomes(*shape)
            else:
                own = self.pooled.setdefault(shape, Outcomes(*shape))
        own.asked += row.times
        if row.is_wrong:
            own.errors[row.verdict, json.dumps(row.answer)] += row.times

    def worst(self) -> Iterator[Row]:
        wrong = [(text, own) for text, own in self.by_text.items() if own.errors]
        wrong.sort(key=lambda each: (-each[1].wrong, each[1].asked, len(each[0]), each[0]))
        for text, own in wrong[:_WORST_KEPT]:
            (verdict, answer), _ = own.errors.most_common(1)[0]
            yield {
                "step": text,
                **shares(own.asked, own.wrong),
                "verdict": verdict,
                "answer": json.loads(answer),
                "expected": json.loads(own.expected),
            }


class ErrorRates:
    """How many were asked and how many were wrong, for each value of each property."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[Any, list[int]]] = defaultdict(dict)

    def add(self, properties: Mapping[str, Any], is_wrong: bool, times: int = 1) -> None:
        for name, value in properties.items():
            if value is not None:
                own = self._counts[name].setdefault(value, [0, 0])
                own[0] += times
                own[1] += times * is_wrong

    def rows(self) -> Iterator[Row]:
        for name, counts in self._counts.items():
            for value in sorted(counts, key=lambda each: (isinstance(each, str), each)):
                yield {"property": name, "value": value, **shares(*counts[value])}


def shares(asked: int, wrong: int) -> Row:
    return {"asked": asked, "wrong": wrong, "rate": wrong / asked if asked else None}


def whole_step(record: Mapping[str, Any]) -> StepRow:
    """With no strategy, the problem was the only step, so its record says all."""
    verdict = RIGHT if record["status"] == "correct" else record["status"]
    height, answer = record.get(HEIGHT_DETAIL), record.get("answer")
    return StepRow(record["input"], answer, verdict, 1, height, None, 1, record.get("expected"))


class Survey:
    """Without a ``restorer`` the task is not at hand, so it adds no findings of its own."""

    def __init__(self, cells: Cells, restorer: Restorer | None) -> None:
        self._cells, self._restorer = cells, restorer
        self._parser = lru_cache(4)(lambda cell: restorer and restorer.parser(cell.entry))
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)
        self._steps: dict[str, StepCounts] = defaultdict(StepCounts)
        self._rates: dict[str, ErrorRates] = defaultdict(ErrorRates)
        self._groups: dict[str, ErrorRates] = defaultdict(ErrorRates)
        self._faults: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self._untraced: Counter[str] = Counter()
        self.failures: list[Row] = []

        missing = sum(cell.entry.n for cell in cells.all)
        for cell, record in cells.records():
            missing -= 1
            if record["status"] != "invalid":
                self._add(cell, record)
        self.warnings = [
            f"{counted(count, 'record')} of '{name}' kept no steps; "
            "give the run's command again with --trace"
            for name, count in self._untraced.items()
        ]
        if missing:
            self.warnings.append(f"the run is unfinished: it lacks {counted(missing, 'record')}")

    def _add(self, cell: Cell, record: dict[str, Any]) -> None:
        faults, rows = self._findings(cell, record), self._rows(cell, record)
        has_no_steps = is_sequence(cell) and HEIGHT_DETAIL not in record
        if not rows and faults is None and not has_no_steps:
            self._untraced[cell.pipeline] += 1
            return
        wrong = sum(row.times for row in rows if row.is_wrong)
        has_failed, forgiven = record["status"] != "correct", record.get("forgiven_steps", 0)
        if rows:
            asked = sum(row.times for row in rows if row.verdict != UNCHECKED)
            self._totals[cell.pipeline].update(
                problems=1, failed=has_failed, asked=asked, wrong=wrong, forgiven=forgiven
            )
        for row in rows:
            self._steps[cell.pipeline].add(row)
            if row.verdict != UNCHECKED:
                properties = {"wave": row.wave, "height": row.height, "operator": row.operator}
                self._rates[cell.pipeline].add(properties, row.is_wrong, row.times)
        if has_failed:
            first = _NO_STEP | record.get("first_wrong_step", {})
            self.failures.append(
                {
                    "pipeline": cell.pipeline,
                    "by": self._cells.place(cell.point, record),
                    "id": record["id"],
                    "input": shorten(record["input"], _TEXT_KEPT),
                    "status": record["status"],
                    **first,
                    "step": first["step"] and shorten(first["step"], _TEXT_KEPT),
                    "wrong": wrong,
                    "forgiven": forgiven,
                    "faults": faults or {},
                }
            )

    def _rows(self, cell: Cell, record: dict[str, Any]) -> list[StepRow]:
        if STEPS_FIELD in record or cell.entry.strategies:
            return list(step_rows(record))
        row = whole_step(record)
        return [] if row.height is None else [row]

    def _findings(self, cell: Cell, record: dict[str, Any]) -> dict[str, list[str]] | None:
        parser = self._parser(cell)
        if not (parser and isinstance(parser.task, Diagnosable)):
            return None
        if (item := parse_item(parser, Item(record["input"]))).error:
            return {}
        findings = parser.task.findings(item.problem, Record.from_dict(record))
        self._groups[cell.pipeline].add(findings.groups, record["status"] != "correct")
        for name, found in findings.faults.items():
            self._faults[cell.pipeline][name].update(found)
        return {name: list(found) for name, found in findings.faults.items() if found}

    def totals(self) -> list[Row]:
        return [
            {"pipeline": name, **own, **shares(own["asked"], own["wrong"])}
            for name in self._cells.pipelines
            if (own := self._totals.get(name))
        ]

    def rates(self) -> list[Row]:
        return self._listed(self._rates)

    def groups(self) -> list[Row]:
        return self._listed(self._groups)

    def _listed(self, rates: Mapping[str, ErrorRates]) -> list[Row]:
        names = [name for name in self._cells.pipelines if name in rates]
        return [{"pipeline": name, **row} for name in names for row in rates[name].rows()]

    def worst(self) -> list[Row]:
        return [{"pipeline": n, **row} for n, own in self._steps.items() for row in own.worst()]

    def faults(self) -> list[Row]:
        return [
            {"pipeline": pipeline, "fault": name, "text": text, "times": times}
            for pipeline in self._cells.pipelines
            for name, found in self._faults[pipeline].items()
            for text, times in found.most_common(_FAULTS_KEPT)
        ]
