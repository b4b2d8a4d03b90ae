"""The predicted accuracy and cost of each pipeline at each point, beside the measured accuracy."""

import itertools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from nsr.core.analysis.diagnosis.chances import ESTIMATE, SIDES, ErrorModel
from nsr.core.analysis.diagnosis.pilot import USAGE, Forecaster, Layout, Pilot
from nsr.core.analysis.diagnosis.predictor import Forecast
from nsr.core.analysis.diagnosis.survey import Cell, Cells, Row, shares
from nsr.core.analysis.intervals import wilson
from nsr.core.experiments.manifest import CellEntry
from nsr.core.experiments.restoring import Restorer
from nsr.core.registry.components import ComponentInfo
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, build_options
from nsr.core.specs.solver import Voting
from nsr.core.values.errors import NsrError
from nsr.core.values.records import STEPS_FIELD
from nsr.core.values.text import counted

Axes = Mapping[str, Sequence[Any]]

_MOST_PROBLEMS, _LEAST_PROBLEMS = 1000, 100  # For each cell.
_FEW_ERRORS = 10
# An error met once in all the measured steps would cost a problem this share of them 5 points.
_LARGE_SHARE = 0.05
_OUTVOTED_KEPT = 100


def voting_strategy(axis: str, registry: Registry) -> ComponentInfo | None:
    """Give the strategy that has this option, if it is a vote."""
    try:
        strategy = registry.find("strategy", axis.rpartition(".")[0])
    except NsrError:
        return None
    return strategy if issubclass(strategy.load(), Voting) else None


@dataclass
class _Point:
    pipeline: str
    by: dict[str, Any]
    is_recursive: bool
    in_sample: bool = False
    records: int = 0
    correct: int = 0
    planned: int = 0
    """How many problems a run would have here."""
    tried: int = 0
    known: int = 0
    chances: np.ndarray = field(default_factory=lambda: np.zeros(len(SIDES)))
    unseen: float = 0
    """What errors that were never seen could take from the chances."""
    usage: np.ndarray = field(default_factory=lambda: np.zeros(len(USAGE)))
    doubts: dict[str, list[float]] = field(default_factory=dict)
    """For a step that may be wrong every time: its chances of that, and what depends on it."""
    most_steps: int = 0
    is_guessed: bool = False
    """Whether it has steps taller than any that was measured."""

    def add(self, forecast: Forecast | None, pilot: Pilot) -> None:
        self.tried += 1
        if forecast is None:
            return
        self.known += 1
        self.chances += forecast.chances
        self.usage += pilot.usage(forecast)
        spared, chance = 1.0, forecast.chances[ESTIMATE]
        self.most_steps = max(self.most_steps, sum(step.times for step in forecast.steps))
        for text, risk, times, _ in forecast.steps:
            self.is_guessed |= not risk.is_measured
            spared *= min((1 - risk.slip) ** times, 1 - risk.flaw)
            if risk.flaw + risk.doubt > 1e-6:
                own = self.doubts.setdefault(text, [risk.flaw, risk.doubt, 0.0, 0.0])
                own[2] += chance
                own[3] += 1 - chance
        self.unseen += chance * (1 - spared)

    def band(self) -> tuple[float, float, float]:
        """Give the estimate and its bounds. Independent doubts add as squares."""
        chances = (self.chances / self.known).tolist()
        mean = min(1.0, chances[ESTIMATE])
        size = min(self.known, self.records or self.planned or 1)
        least, most = wilson(mean * size, size)
        # One flawed step can spoil many problems together, or one sound step save them.
        doubts = self.doubts.values()
        loss = 2 * math.sqrt(sum(min(0.25, a + b) * won**2 for a, b, won, _ in doubts))
        gain = 2 * math.sqrt(sum(min(0.25, b) * lost**2 for _, b, _, lost in doubts))
        worst, best = mean - min(chances), max(chances) - mean
        below = math.hypot(mean - least, worst, self.unseen / self.known, loss / self.known)
        above = math.hypot(most - mean, best, gain / self.known)
        return mean, max(0.0, mean - below), min(1.0, mean + above)


class Curve:
    """Learns from the cells at the values in ``fit``, apart for each ``Cell.solver``."""

    def __init__(self, cells: Cells, restorer: Restorer, fit: Axes) -> None:
        self._cells, self._restorer = cells, restorer
        self._fitted = {c for c in cells.all if all(c.point.get(k) in v for k, v in fit.items())}
        if not self._fitted:
            raise NsrError(f"the run has no point with those values of {', '.join(fit)}")
        self._pilots: dict[str, Pilot] = {}
        for cell, record in cells.records():
            is_traced = STEPS_FIELD in record or not cell.entry.strategies
            if cell in self._fitted and is_traced and record["status"] != "invalid":
                if cell.solver not in self._pilots:
                    self._pilots[cell.solver] = Pilot(cell.entry, restorer.registry)
                self._pilots[cell.solver].add(record)
        self._known = [cell for cell in cells.all if cell.solver in self._pilots]
        self._points: dict[str, _Point] = {}
        self._skipped: dict[str, None] = {}
        self._revoted: dict[Cell, None] = {}

    def add_measured(self) -> None:
        forecaster = lru_cache(16)(lambda cell: self._forecaster(cell, cell.entry, {}))
        tried: Counter[Cell] = Counter()
        for cell, record in self._cells.records():
            if (pilot := self._pilots.get(cell.solver)) is None:
                continue
            point = self._point(cell, self._cells.place(cell.point, record))
            point.records += 1
            point.correct += record["status"] == "correct"
            point.in_sample |= cell in self._fitted
            tried[cell] += 1
            if tried[cell] <= _MOST_PROBLEMS or point.tried < _LEAST_PROBLEMS:
                point.add(forecaster(cell).of_record(record), pilot)

    def add_unrun(self, axes: Axes) -> None:
        """Predict on the problems that the run would have had at these values of its options."""
        registry = self._restorer.registry
        voting = {name: vote for name in axes if (vote := voting_strategy(name, registry))}
        planned: dict[str, tuple[Cell, CellEntry, Row, Row]] = {}
        unused = {(name, str(value)): "" for name in voting for value in axes[name]}
        """Why a value gave no point. One that fits only some of the others is no mistake."""
        # Runs with different votes share their first draws, so the fullest one speaks for all.
        cells = sorted(self._known, key=lambda cell: -self._pilots[cell.solver].model.asked)
        for cell, values in itertools.product(cells, itertools.product(*axes.values())):
            changes = dict(zip(axes, values, strict=True))
            own = unused.keys() & {(name, str(value)) for name, value in changes.items()}
            try:
                entry, typed = self._revote(cell, voting, changes) if voting else (cell.entry, {})
            except NsrError as error:
                self._skipped[str(error)] = None
                unused |= dict.fromkeys(own, str(error))
                continue
            unused = {key: reason for key, reason in unused.items() if key not in own}
            where = {**cell.point, **changes, **typed}
            if changes := {name: each for name, each in changes.items() if name not in voting}:
                where.pop("data", None)
            key = json.dumps([cell.pipeline, entry.checkpoint, entry.seed, where], sort_keys=True)
            planned.setdefault(key, (cell, entry, changes, where))
        if reason := next(filter(None, unused.values()), None):
            raise NsrError(reason)
        self._revoted = {each[0]: None for each in planned.values() if voting}
        if len(voting) == len(axes):
            self._add_stored(planned.values())
        else:
            for each in planned.values():
                self._add_drawn(*each)

    def _revote(
        self, cell: Cell, voting: Mapping[str, ComponentInfo], changes: Mapping[str, Any]
    ) -> tuple[CellEntry, dict[str, Any]]:
        """Set the cell's vote in another way, or give it one on each step."""
        entry, strategy = cell.entry, next(iter(voting.values()))
        name, strategies = strategy.qualified_name, list(entry.strategies)
        keys = {axis: axis.rpartition(".")[2] for axis in voting}
        given = entry.options.get(name, {}) | {key: changes[axis] for axis, key in keys.items()}
        settings = [Setting(strategy.name, key, value) for key, value in given.items()]
        options = build_options(strategy.name, strategy.load().Options, settings).model_dump()
        steps = Layout(entry, self._restorer.registry).steps
        if name not in strategies:
            strategies.insert(steps, name)
        elif name in strategies[steps + 1 :]:
            raise NsrError(f"the vote of '{cell.pipeline}' is hidden inside another strategy")
        elif name in strategies[steps:] and not self._pilots[cell.solver].has_draws:
            raise NsrError(f"'{cell.pipeline}' kept no draws; make a new run with --trace")
        update = {"strategies": strategies, "options": entry.options | {name: options}}
        return entry.model_copy(update=update), {axis: options[key] for axis, key in keys.items()}

    def _add_stored(self, plans: Iterable[tuple[Cell, CellEntry, Row, Row]]) -> None:
        """Only the vote changes, so the problems are the run's own."""
        by_cell, tried = defaultdict(list), Counter[Cell]()
        for cell, entry, _, where in plans:
            by_cell[cell].append((entry, where))

        @lru_cache(4)
        def variants(cell: Cell) -> list[tuple[Forecaster, Row]]:
            return [(self._forecaster(cell, entry, {}), where) for entry, where in by_cell[cell]]

        for cell, record in self._cells.records():
            tried[cell] += 1
            for forecaster, where in variants(cell) if tried[cell] <= _MOST_PROBLEMS else ():
                if not (point := self._point(cell, self._cells.place(where, record))).records:
                    point.planned += 1
                    point.add(forecaster.of_record(record), self._pilots[cell.solver])

    def _add_drawn(self, cell: Cell, entry: CellEntry, changes: Row, where: Row) -> None:
        forecaster = self._forecaster(cell, entry, changes)
        task = forecaster.parser.task
        unset = {key for key, value in task.options if value is None}
        where |= {name: None for name in where if name.rpartition(".")[2] in unset}
        is_placed = where.keys() >= {*self._cells.by}
        for number in range(1, min(max(entry.n, _LEAST_PROBLEMS), _MOST_PROBLEMS) + 1):
            problem = task.sample(entry.seed, number)
            measures = {} if is_placed else task.describe(problem)
            if not (point := self._point(cell, self._cells.place(where, measures))).records:
                point.planned += number <= entry.n
                point.add(forecaster.of_problem(problem, number), self._pilots[cell.solver])
            elif is_placed:
                break

    def _point(self, cell: Cell, by: dict[str, Any]) -> _Point:
        key = json.dumps([cell.pipeline, by])
        if key not in self._points:
            self._points[key] = _Point(cell.pipeline, by, self._pilots[cell.solver].is_recursive)
        return self._points[key]

    def _forecaster(self, cell: Cell, entry: CellEntry, changes: Row) -> Forecaster:
        parser = self._restorer.parser(cell.entry, changes)
        return Forecaster(self._pilots[cell.solver], entry, parser, self._restorer.registry)

    def rows(self) -> Iterator[Row]:
        for point in sorted(self._points.values(), key=self._order):
            figures: list[Any] = [None] * (3 + len(USAGE))
            if 10 * point.known >= 9 * point.tried:
                usage = (float(f"{each:.6g}") for each in point.usage / point.known)
                figures = [*point.band(), *usage]
            yield {
                "pipeline": point.pipeline,
                "by": point.by,
                **dict(zip(("predicted", "low", "high", *USAGE), figures, strict=True)),
                "accuracy": point.correct / point.records if point.records else None,
                "in_sample": point.in_sample,
                "basis": "steps" if point.is_recursive else "whole problems",
            }

    def _order(self, point: _Point) -> list[Any]:
        numbers = [v if isinstance(v, int | float) else float("inf") for v in point.by.values()]
        return [self._cells.pipelines.index(point.pipeline), *numbers]

    def outvoted(self) -> Iterator[Row]:
        for cell in {each.solver: each for each in self._known}.values():
            pilot = self._pilots[cell.solver]
            if pilot.is_deterministic and not (pilot.is_recursive or pilot.has_draws):
                continue  # These would only be its failed problems.
            found = sorted(pilot.model.outvoted(), key=lambda each: (-each[1].wrong, each[0]))
            for text, own, answer in found[:_OUTVOTED_KEPT]:
                yield {
                    "pipeline": cell.pipeline,
                    "step": text,
                    **shares(own.asked, own.wrong),
                    "answer": json.loads(answer),
                    "expected": json.loads(own.expected),
                }

    def caveats(self) -> Iterator[str]:
        """Say what was left out, and why a band is wide."""
        yield from (f"some points are left out: {reason}" for reason in self._skipped)
        blind = (c for c in self._revoted if self._pilots[c.solver].model.is_sticking_unknown)
        for name in dict.fromkeys(cell.pipeline for cell in blind):
            yield (
                f"no step that '{name}' got wrong was asked again, so nothing says whether votes "
                "would mend it; make the pilot with a vote"
            )
        points = self._points.values()
        for name in dict.fromkeys(point.pipeline for point in points if point.is_guessed):
            yield (
                f"'{name}' would get steps of a height that was not measured, so its prediction "
                "is probably too high; measure a deeper point"
            )
        fewest: dict[str, list[ErrorModel]] = defaultdict(list)
        for cell in self._known:
            if (pilot := self._pilots[cell.solver]).is_recursive:
                fewest[cell.pipeline].append(pilot.model)
        for name, models in fewest.items():
            most = max((each.most_steps for each in points if each.pipeline == name), default=0)
            if (model := min(models, key=lambda each: each.wrong)).wrong < _FEW_ERRORS:
                yield (
                    f"the prediction for '{name}' rests on {counted(model.wrong, 'wrong step')} in "
                    f"{model.asked:,}, so it is rough wherever a problem has many steps"
                )
            elif most > _LARGE_SHARE * model.asked:
                yield (
                    f"problems for '{name}' have up to {most:,} steps, and only {model.asked:,} "
                    "were measured, so errors too rare to have shown may lower its accuracy"
                )
