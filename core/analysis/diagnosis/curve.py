"""The predicted accuracy of each pipeline at each point, beside the measured one."""

import itertools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Any

from nsr.core.analysis.diagnosis.predictor import ErrorModel, Predictor, recursion_of
from nsr.core.analysis.diagnosis.survey import Cell, Cells, Row, StepCounts
from nsr.core.experiments.restoring import Restorer
from nsr.core.pipeline.problems import parse_item
from nsr.core.specs.task import Parser
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.text import counted

# For each cell. The trials keep the simulation's own standard error under a point.
_MOST_PROBLEMS, _LEAST_PROBLEMS = 1000, 100
_TRIALS, _LEAST_TRIALS = 4000, 16
_FEW_ERRORS = 10
# An error met once in all the measured steps would cost a problem this share of them 5 points.
_LARGE_SHARE = 0.05


@dataclass
class _Point:
    pipeline: str
    by: dict[str, Any]
    is_recursive: bool
    records: int = 0
    correct: int = 0
    chances: list[float | None] = field(default_factory=list)


class Curve:
    """``counts`` are by ``Cell.solver``, and ``splitting`` has those that split into cases."""

    def __init__(
        self,
        cells: Cells,
        restorer: Restorer,
        counts: Mapping[str, StepCounts],
        splitting: Collection[str],
    ) -> None:
        self._cells, self._restorer, self._splitting = cells, restorer, splitting
        self._models = {solver: ErrorModel(own) for solver, own in counts.items()}
        self._whole = {solver: _accuracy_by_height(own) for solver, own in counts.items()}
        self._recursive = {
            cell: None
            for cell in cells.all
            if cell.solver in counts and recursion_of(cell.entry, restorer.registry) is not None
        }
        self._points: dict[str, _Point] = {}
        self._most_steps: Counter[str] = Counter()
        self._guessed: dict[str, None] = {}
        self._tools = lru_cache(16)(self._make_tools)

    def add_measured(self) -> None:
        tried: Counter[Cell] = Counter()
        for cell, record in self._cells.records():
            if cell.solver not in self._models:
                continue
            point = self._point(cell, self._cells.place(cell.point, record))
            point.records += 1
            point.correct += record["status"] == "correct"
            tried[cell] += 1
            if tried[cell] <= _MOST_PROBLEMS or len(point.chances) < _LEAST_PROBLEMS:
                point.chances.append(self._chance_of_record(cell, record))

    def _chance_of_record(self, cell: Cell, record: Mapping[str, Any]) -> float | None:
        if record["status"] == "invalid":
            return 0
        if cell in self._recursive and not self._models[cell.solver].wrong:
            return 1
        parser, _ = tools = self._tools(cell)
        item = parse_item(parser, Item(record["input"]))
        return None if item.error else self._chance(cell, tools, item.problem, record["number"])

    def add_unrun(self, axes: Mapping[str, Sequence[Any]]) -> None:
        """Predict on the problems that the run would have drawn at these values of its options."""
        done = set()
        for cell, values in itertools.product(self._cells.all, itertools.product(*axes.values())):
            changes = dict(zip(axes, values, strict=True))
            where = {**cell.point, **changes}
            where.pop("data", None)
            key = json.dumps([cell.solver, cell.entry.seed, where], sort_keys=True)
            if key in done or cell.solver not in self._models:
                continue
            done.add(key)
            parser, _ = tools = self._make_tools(cell, changes)
            unset = {key for key, value in parser.task.options if value is None}
            where |= {name: None for name in where if name.rpartition(".")[2] in unset}
            for number in range(1, min(max(cell.entry.n, _LEAST_PROBLEMS), _MOST_PROBLEMS) + 1):
                problem = parser.task.sample(cell.entry.seed, number)
                is_placed = where.keys() >= {*self._cells.by}
                measures = {} if is_placed else parser.task.describe(problem)
                point = self._point(cell, self._cells.place(where, measures))
                if not point.records:
                    point.chances.append(self._chance(cell, tools, problem, number))
                elif is_placed:
                    break

    def _point(self, cell: Cell, by: dict[str, Any]) -> _Point:
        point = _Point(cell.pipeline, by, cell in self._recursive)
        return self._points.setdefault(json.dumps([cell.pipeline, by]), point)

    def _make_tools(
        self, cell: Cell, changes: Mapping[str, Any] | None = None
    ) -> tuple[Parser[Any], Predictor | None]:
        parser, registry = self._restorer.parser(cell.entry, changes), self._restorer.registry
        if cell not in self._recursive:
            return parser, None
        model, splits = self._models[cell.solver], cell.solver in self._splitting
        return parser, Predictor(cell.entry, parser.task, model, splits, registry)

    def _chance(
        self, cell: Cell, tools: tuple[Parser[Any], Predictor | None], problem: Any, number: int
    ) -> float | None:
        task: Any = tools[0].task
        if (predictor := tools[1]) is None:
            return self._whole[cell.solver].get(task.to_tree(problem).height)
        trials = max(_LEAST_TRIALS, _TRIALS // max(cell.entry.n, _LEAST_PROBLEMS // 5))
        rng = Random(derive_seed(cell.entry.seed, "prediction", number))
        before = predictor.simulation.steps
        chance = predictor.chance(problem, trials, rng)
        steps = predictor.simulation.steps - before
        self._most_steps[cell.pipeline] = max(self._most_steps[cell.pipeline], steps)
        if 10 * predictor.simulation.unmeasured > predictor.simulation.steps:
            self._guessed[cell.pipeline] = None
        return chance

    def rows(self) -> Iterator[Row]:
        for point in sorted(self._points.values(), key=self._order):
            known = [each for each in point.chances if each is not None]
            is_known = 10 * len(known) >= 9 * len(point.chances)
            yield {
                "pipeline": point.pipeline,
                "by": point.by,
                "predicted": math.fsum(known) / len(known) if is_known else None,
                "accuracy": point.correct / point.records if point.records else None,
                "basis": "steps" if point.is_recursive else "whole problems",
            }

    def _order(self, point: _Point) -> list[Any]:
        numbers = [v if isinstance(v, int | float) else float("inf") for v in point.by.values()]
        return [self._cells.pipelines.index(point.pipeline), *numbers]

    def caveats(self) -> Iterator[str]:
        """Say where a prediction beyond the measured steps rests on little."""
        for name in self._guessed:
            yield (
                f"'{name}' would get steps of a height that was not measured, so its prediction "
                "is probably too high; measure a deeper point"
            )
        fewest: dict[str, list[ErrorModel]] = defaultdict(list)
        for cell in self._recursive:
            fewest[cell.pipeline].append(self._models[cell.solver])
        for name, models in fewest.items():
            if (model := min(models, key=lambda each: each.wrong)).wrong < _FEW_ERRORS:
                yield (
                    f"the prediction for '{name}' rests on {counted(model.wrong, 'wrong step')} in "
                    f"{model.asked:,}, so it is rough wherever a problem has many steps"
                )
            elif (most := self._most_steps[name]) > _LARGE_SHARE * model.asked:
                yield (
                    f"problems for '{name}' have up to {most:,} steps, and only {model.asked:,} "
                    "were measured, so errors too rare to have shown may lower its accuracy"
                )


def _accuracy_by_height(counts: StepCounts) -> dict[int, float]:
    """Without recursion nothing compounds, so only the heights that were measured are known."""
    asked: Counter[int] = Counter()
    wrong: Counter[int] = Counter()
    for each in itertools.chain(counts.by_text.values(), counts.pooled.values()):
        asked[each.height] += each.asked
        wrong[each.height] += each.wrong
    return {height: 1 - wrong[height] / asked[height] for height in asked}
