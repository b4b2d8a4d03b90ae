"""Adding up the records of runs, their training curves, and their tasks' own scores."""

import itertools
import json
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nsr.core.analysis.intervals import differences
from nsr.core.analysis.series import Outcomes, Run, Wording, coordinates, name_series
from nsr.core.analysis.tally import Tally, all_of, criteria, token_score, union
from nsr.core.analysis.trees import MOST_PROBLEMS, TreeReader
from nsr.core.experiments.folder import latest_records
from nsr.core.experiments.manifest import Manifest
from nsr.core.registry.files import EXACT_MATCH, STEPS, TASK, TOKEN_ACCURACY, read_metric
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import Scorecard, Scored
from nsr.core.values.contracts import LENGTH_DETAIL
from nsr.core.values.errors import NsrError
from nsr.core.values.items import reach
from nsr.core.values.records import Record, typed
from nsr.core.values.text import counted, suggest, value_text

MAX_ROWS = 5000


def training_curves(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Give a row for each checkpoint and step at which its solver noted a figure."""
    for run in runs:
        points = _points(run)
        for file, training in run.manifest.training.items():
            curve = training.figures.get("curve")
            for point in curve if isinstance(curve, list) else ():
                if isinstance(point, dict) and "step" in point:
                    yield {
                        "training": training.name,
                        "by": points.get(file, {}),
                        "seed": training.seed,
                        "step": point["step"],
                        "loss": point.get("loss"),
                        "accuracy": point.get("accuracy") or {},
                    }


def _points(run: Run) -> dict[str, dict[str, Any]]:
    """Give each checkpoint the axes that set it apart from the others of its training."""
    shared: dict[str, dict[str, Any]] = {}
    for cell in run.manifest.cells:
        if cell.checkpoint:
            before = shared.get(cell.checkpoint, cell.point)
            shared[cell.checkpoint] = {k: v for k, v in before.items() if cell.point.get(k) == v}
    values = defaultdict(set)
    for file, point in shared.items():
        for axis, value in point.items():
            values[run.manifest.training[file].name, axis].add(value_text(value))
    return {
        file: {
            axis: value
            for axis, value in point.items()
            if axis == TASK or len(values[run.manifest.training[file].name, axis]) > 1
        }
        for file, point in shared.items()
    }


class Scoreboard:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._cards: dict[tuple[str, str], list[Scorecard]] = defaultdict(list)

    def open(self, task: str, series: str, point: dict[str, Any]) -> Scorecard | None:
        """Start a trial, if its task has figures. A run can be reported without its plugin."""
        kind = self._registry.knows(task) and self._registry.find("task", task).load()
        if not isinstance(kind, Scored):
            return None
        card: Scorecard = kind.scorecard()
        self._cards[series, json.dumps(point)].append(card)
        return card

    def rows(self) -> Iterator[dict[str, Any]]:
        for (series, point), cards in self._cards.items():
            trials = defaultdict(list)
            for card in cards:
                for name, value in card.scores().items():
                    trials[name].append(value)
            for name, values in trials.items():
                yield {
                    "pipeline": series,
                    "by": json.loads(point),
                    "score": name,
                    "trials": len(values),
                    "highest": max(values),
                    "mean": statistics.fmean(values),
                    "sd": statistics.stdev(values) if len(values) > 1 else None,
                }


class Totals:
    """What a ``Report`` holds, and what its tables and figures are made from."""

    def __init__(
        self,
        *folders: str | os.PathLike[str],
        by: Sequence[str] | None = None,
        means: Sequence[str] | None = None,
        baseline: str | None = None,
        registry: Registry | None = None,
        labels: Mapping[str, str] | None = None,
        metric: str | None = None,
    ) -> None:
        paths = {Path(each).resolve(): Path(each) for each in folders}.values()
        self.runs = [Run(path, Manifest.read(path)) for path in paths]
        if not self.runs:
            raise NsrError("name the folder of a run")
        # The run with a paper's figures knows best how it is meant to be shown.
        self._leading = max(self.runs, key=lambda run: bool(run.manifest.report.published))
        self.spec = self._leading.manifest.report
        self.metric = self.spec.metric if metric is None else read_metric(metric)
        swept = _swept(self.runs)
        self.has_tasks = TASK in swept
        """Whether an experiment has several tasks. They are never pooled."""
        self.by = _names(None, [TASK] * self.has_tasks + _names(by, self.spec.by or swept))
        self.means = _names(means, self.spec.means)
        self.warnings: list[str] = []
        self._groups: dict[str, tuple[int, list[Any]]] = {}
        self._tallies: dict[tuple[str, int], Tally] = {}
        self._axes = _names(None, [*swept, *self.by])
        self._fields: set[str] = set()
        self.columns: set[str] = set()
        """The fields, such as ``meta.hops``, that come from within a row's columns."""
        self._graded_whole: set[str] = set()
        self._most_rows = max(MAX_ROWS, sum(len(run.manifest.cells) for run in self.runs))
        registry = registry or Registry()
        self._board, self.trees = Scoreboard(registry), TreeReader(registry)
        tasks = {cell.task for run in self.runs for cell in run.manifest.cells}
        tasks |= {name.partition("/")[2] for name in tasks}
        self.wording = Wording({**self.spec.labels, **(labels or {})}, self._axes, tasks)

        named = zip(self.runs, name_series(self.runs, self._axes, self.by), strict=True)
        self.cells = [each for run, names in named for each in self._read(run, names)]
        self._check_fields()
        self._check_metric()
        self.series = list(dict.fromkeys(each.series for each in self.cells))
        if baseline is not None and baseline not in self.series:
            raise NsrError(
                f"unknown baseline '{baseline}'; {suggest(baseline, map(repr, self.series))}"
            )
        self._warn_of_different_problems()

        ordered = sorted(self._groups.values(), key=lambda group: list(map(_order, group[1])))
        groups = {number: dict(zip(self.by, values, strict=True)) for number, values in ordered}
        keys = [key for key in itertools.product(self.series, groups) if key in self._tallies]
        if self.has_tasks:
            order = list(dict.fromkeys(each.cell.point.get(TASK) for each in self.cells))
            keys.sort(key=lambda key: _position(groups[key[1]][TASK], order))
        self.tallies = {key: self._tallies[key] for key in keys}
        """By series and group, in the order of the rows."""
        self.rows = [
            {
                "pipeline": name,
                "training_steps": _steps(tally),
                "by": dict(groups[group]),
                **tally.figures(),
            }
            for (name, group), tally in self.tallies.items()
        ]
        self._tally_of = dict(zip(map(id, self.rows), self.tallies.values(), strict=True))
        self.overall = list(self._overall())
        self.examples = [tally.examples for tally in self.tallies.values()]
        self.scores = list(self._board.rows())
        self.curves = list(training_curves(self.runs))
        self._add_published()
        for name in self.means:
            if all(row["means"][name] is None for row in self.rows):
                self.warnings.append(f"the field '{name}' holds no numbers, so it has no mean")
        baseline = baseline or (self.spec.baseline if self.spec.baseline in self.series else None)
        found = differences(self.cells, baseline, groups)
        self.differences = [
            {"pipeline": name, "against": against, "by": dict(groups[group]), **figures}
            | {"criterion": criteria(self.tallies.get((n, group)) for n in (name, against))}
            for name, against, group, figures in found
        ]

    def panels(self) -> Iterator[tuple[str | None, list[str], list[dict[str, Any]]]]:
        """Give each task, or None if there is one, with the fields that it has and its rows."""
        if not self.has_tasks:
            yield None, self.by, self.rows
            return
        for task, group in itertools.groupby(self.rows, lambda row: row["by"][TASK]):
            rows = list(group)
            own = [n for n in self.by[1:] if any(row["by"][n] is not None for row in rows)]
            yield task, own, rows

    def tally_of(self, row: Mapping[str, Any]) -> Tally:
        return self._tally_of[id(row)]

    def as_swept(self, rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """Put rows in the order of their cells, in which S3 may come before A5."""
        places = {cell: place for place, cell in enumerate(self.cells)}
        return sorted(rows, key=lambda row: min(map(places.__getitem__, self.tally_of(row).cells)))

    def _overall(self) -> Iterator[dict[str, Any]]:
        """Sum up each line along a sweep of its problems' size. Several tasks need no sweep."""
        for task, fields, rows in self.panels():
            axis = next((name for name in fields if self._is_size(name, rows)), None)
            lines = defaultdict(list)
            for row in self.as_swept(rows) if axis or task else ():
                rest = {name: row["by"][name] for name in fields if name != axis}
                if axis is None or row["by"][axis] is not None:
                    lines[row["pipeline"], json.dumps(rest)].append(row)
            for (name, place), own in lines.items():
                by = ({} if task is None else {TASK: task}) | json.loads(place)
                # A seed that has not reached the hard points yet must not look the best.
                seeds = [self.tally_of(row).by_seed() for row in own]
                fullest = max(seeds, key=len).keys()
                points = [(r, s) for r, s in zip(own, seeds, strict=True) if s.keys() == fullest]
                yield {"pipeline": name, "by": by, "metric": self.metric, **_summed(points, axis)}

    def _is_size(self, name: str, rows: Sequence[Mapping[str, Any]]) -> bool:
        """A mean over the values of a solver's option would describe no solver."""
        cell = self.tally_of(rows[0]).cells[0].cell
        is_of_task = self.wording.is_of_task(name) or name in cell.options.get(cell.task, {})
        values = [row["by"][name] for row in rows if row["by"][name] is not None]
        is_numeric = all(type(value) in (int, float) for value in values)
        return is_of_task and is_numeric and len(set(values)) > 1

    def _read(self, run: Run, names: list[str]) -> list[Outcomes]:
        cells = run.manifest.cells
        outcomes = [Outcomes(name, run, cell) for name, cell in zip(names, cells, strict=True)]
        points = [coordinates(cell, self._axes) for cell in cells]
        self._fields.update(*points)
        # A traced record has steps of another kind.
        lacking = {STEPS: None} if STEPS in run.manifest.sweep else {}
        cards = [
            self._board.open(cell.task, name, {k: point[k] for k in self.by if k in point})
            for cell, name, point in zip(cells, names, points, strict=True)
        ]
        reached = [[n for n in (*self.by, *self.means) if n not in point] for point in points]
        count = 0
        for record in latest_records(run.folder, cells):
            own, number, count = outcomes[record["cell"] - 1], record["number"], count + 1
            for name in reached[record["cell"] - 1]:
                if name not in record and (value := reach(record, name)) is not None:
                    record[name] = typed(value)
                    self.columns.add(name)
            self._fields.update(record)
            point = lacking | points[record["cell"] - 1]
            values = [point.get(name, record.get(name)) for name in self.by]
            group, _ = self._groups.setdefault(json.dumps(values), (len(self._groups) + 1, values))
            if (tally := self._tallies.get((own.series, group))) is None:
                if len(self._tallies) == self._most_rows:
                    fields = ", ".join(self.by)
                    raise NsrError(f"grouping by {fields} gives more than {self._most_rows:,} rows")
                tally = self._tallies[own.series, group] = Tally(self.means, self.metric)
            parsed = Record.from_dict(record)
            if card := cards[record["cell"] - 1]:
                card.add(parsed)
            is_guessed = number <= MOST_PROBLEMS and parsed.expected is not None
            is_exact = self.metric == EXACT_MATCH
            root = self.trees.root(own, number, parsed.input) if is_guessed and is_exact else None
            if is_guessed and not is_exact:
                self._add_tokens(tally, own, number, parsed)
            tally.add(parsed, record, own, root)
            own.add(number, group, parsed, None if is_exact else token_score(parsed))
        if not count:
            raise NsrError(f"{run.folder} has no records yet")
        if count < (total := sum(cell.n for cell in cells)):
            self.warnings.append(
                f"{run.folder} is unfinished: it has {count:,} of {counted(total, 'record')}"
            )
        return outcomes

    def _add_tokens(self, tally: Tally, cell: Outcomes, number: int, record: Record) -> None:
        if (tokens := self.trees.tokens(cell, record)) is not None:
            tally.token_guess.add(number, tokens)
        if record.status in ("correct", "wrong") and TOKEN_ACCURACY not in record.details:
            self._graded_whole.add(record.task)

    def _check_metric(self) -> None:
        if self._graded_whole:
            tasks = ", ".join(sorted(self._graded_whole))
            raise NsrError(f"the records of {tasks} have no {TOKEN_ACCURACY}; use {EXACT_MATCH}")

    def _check_fields(self) -> None:
        for name in (*self.by, *self.means):
            if name not in self._fields:
                raise NsrError(f"no record has the field '{name}'; {suggest(name, self._fields)}")

    def _warn_of_different_problems(self) -> None:
        by_task: dict[str | None, dict[str, set[tuple[str, int]]]] = {}
        for each in self.cells:
            own = by_task.setdefault(each.cell.point.get(TASK), {}).setdefault(each.series, set())
            own.add((each.cell.problems, each.cell.n))
        for seen in by_task.values():
            first, *others = seen
            if differing := ", ".join(repr(name) for name in others if seen[name] != seen[first]):
                self.warnings.append(
                    f"'{first}' did not run on the same problems as {differing}; "
                    "paired differences cover only those that two pipelines share"
                )

    def _add_published(self) -> None:
        """A paper's figures hold only for the grouping and metric that the experiment gives."""
        intended = self.spec.by or _swept([self._leading])
        ours, theirs = (
            _names(None, [name.rpartition(".")[2] for name in each if name != TASK])
            for each in (self.by, intended)
        )
        fits = ours and ours in (theirs, theirs[:1]) and self.metric == self.spec.metric
        self.published = self.spec.published if fits else []
        known = {
            (each.beside, value_text(x)): y
            for each in self.published
            for x, y in each.accuracy.items()
        }
        for _, fields, rows in self.panels():
            for row in rows:
                place = value_text(row["by"][fields[0]]) if fields else ""
                row["published"] = known.get((row["pipeline"], place))


def _summed(
    points: Sequence[tuple[Mapping[str, Any], Mapping[str, float]]], axis: str | None
) -> dict[str, Any]:
    """Give each seed the mean over the points, which all count the same."""
    rows, seeds = zip(*points, strict=True)
    by_seed = {seed: statistics.fmean(each[seed] for each in seeds) for seed in seeds[0]}
    scores, floors = list(by_seed.values()), [row["best_constant"] for row in rows]
    criterion = all_of(row["criterion"] for row in rows)
    # At a point without variables, every correct answer is a shortest one.
    shortest = (row["shortest"] if row["criterion"] else row["correct"] / row["n"] for row in rows)
    marks: Counter[str] = Counter()
    for row in rows:
        marks.update(row["marks"])
    return {
        "over": axis,
        "from": axis and min(row["by"][axis] for row in rows),
        "to": axis and max(row["by"][axis] for row in rows),
        "points": len(rows),
        "n": sum(row["n"] for row in rows),
        "unanswered": sum(row["n"] - row["correct"] - row["wrong"] for row in rows),
        "not_tried": sum(row["unsupported"] + row["invalid"] + row["error"] for row in rows),
        "seeds": len(scores),
        "best": max(scores),
        "mean": statistics.fmean(scores),
        "sd": statistics.stdev(scores) if len(scores) > 1 else None,
        "by_seed": by_seed,
        "criterion": criterion,
        "shortest": statistics.fmean(shortest) if criterion else None,
        "best_constant": None if None in floors else statistics.fmean(floors),
        "marks": dict(sorted(marks.items())),
        "decoding": all_of(row["decoding"] for row in rows),
        "trained_range": {
            name: list(ends) for name, ends in union(row["trained_range"] for row in rows).items()
        },
    }


def _swept(runs: Sequence[Run]) -> list[str]:
    swept = _names(None, [key for run in runs for key in run.manifest.sweep])
    if TASK in swept:  # Each task's own axis must come before those that the tasks share.
        points = [list(cell.point) for run in runs for cell in run.manifest.cells]
        swept.sort(key=lambda key: max(each.index(key) for each in points if key in each))
    # A length makes a better axis than its task's other options, such as a group.
    for length in [key for key in swept if key.endswith(f".{LENGTH_DETAIL}")]:
        owner = length.removesuffix(LENGTH_DETAIL)
        first = next(place for place, key in enumerate(swept) if key.startswith(owner))
        swept.insert(first, swept.pop(swept.index(length)))
    return swept


def _steps(tally: Tally) -> int | None:
    steps = {each.training.steps if each.training else None for each in tally.cells}
    return steps.pop() if len(steps) == 1 else None


def _position(value: Any, order: list[Any]) -> int:
    return order.index(value) if value in order else len(order)


def _names(given: Sequence[str] | None, default: Sequence[str]) -> list[str]:
    names = default if given is None else [given] if isinstance(given, str) else given
    return list(dict.fromkeys(names))


def _order(value: Any) -> tuple[int, float, str]:
    if isinstance(value, int | float):
        return 0, value, ""
    return 1 + (value is None), 0, value_text(value)
