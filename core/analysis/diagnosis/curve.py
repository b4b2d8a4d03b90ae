"""The predicted accuracy and cost of each pipeline at each point, beside the measured accuracy."""

import itertools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from random import Random
from typing import Any

import numpy as np
from scipy.optimize import nnls

from nsr.core.analysis.diagnosis.chances import ESTIMATE, SIDES, ErrorModel, Vote
from nsr.core.analysis.diagnosis.predictor import Forecast, Predictor, recursion_of
from nsr.core.analysis.diagnosis.survey import Cell, Cells, Row, StepCounts, shares, whole_step
from nsr.core.analysis.intervals import wilson
from nsr.core.experiments.manifest import CellEntry
from nsr.core.experiments.restoring import Restorer
from nsr.core.pipeline.problems import parse_item
from nsr.core.registry.components import ComponentInfo
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, build_options
from nsr.core.specs.abilities import Decomposable
from nsr.core.specs.solver import Voting
from nsr.core.specs.task import Parser
from nsr.core.values.contracts import HEIGHT_DETAIL
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.records import DRAWS_FIELD, RIGHT, STEPS_FIELD, WRONG, step_rows
from nsr.core.values.text import counted

Axes = Mapping[str, Sequence[Any]]

# For each cell. The trials keep the simulation's own standard error under a point.
_MOST_PROBLEMS, _LEAST_PROBLEMS = 1000, 100
_TRIALS, _LEAST_TRIALS = 4000, 16
_FEW_ERRORS = 10
# An error met once in all the measured steps would cost a problem this share of them 5 points.
_LARGE_SHARE = 0.05
_USAGE = ("calls", "input_tokens", "output_tokens", "cost")
_MOST_USAGES, _OUTVOTED_KEPT = 20_000, 100


def voting_strategy(axis: str, registry: Registry) -> ComponentInfo | None:
    """Give the strategy that has this option, if it is a vote."""
    try:
        strategy = registry.find("strategy", axis.rpartition(".")[0])
    except NsrError:
        return None
    return strategy if issubclass(strategy.load(), Voting) else None


class _Layout:
    """Where a pipeline recurses, and the votes on each step and around the recursion."""

    def __init__(self, entry: CellEntry, registry: Registry) -> None:
        self.recursion = recursion_of(entry, registry)
        self.steps = 0 if self.recursion is None else self.recursion + 1
        """The position of whatever answers the steps."""
        self.votes = {
            position: Vote(*cls.vote_rule(cls.Options(**entry.options[name])))
            for position, name in enumerate(entry.strategies)
            if issubclass(cls := registry.find("strategy", name).load(), Voting)
        }


class _Pilot:
    """What the records of one solver tell: how its draws fare, and what each costs."""

    def __init__(self, entry: CellEntry, layout: _Layout) -> None:
        self.is_recursive, self.splits = layout.recursion is not None, False
        self.is_deterministic = bool(entry.deterministic)
        self._entry, self._layout = entry, layout
        self._counts: dict[str, StepCounts] = defaultdict(StepCounts)
        self._usages: dict[str, list[list[float]]] = defaultdict(list)

    @property
    def has_draws(self) -> bool:
        """Whether a vote on each step was opened. If not, its results count as single draws."""
        return DRAWS_FIELD in self._counts

    def add(self, record: Mapping[str, Any]) -> None:
        steps = list(step_rows(record)) if self.is_recursive else [whole_step(record)]
        self.splits |= bool(record.get("step_cases"))
        if self._entry.deterministic is None:  # Only then does recursion share its calls.
            answered = sum(row.times for row in steps if row.verdict in (RIGHT, WRONG))
            self.is_deterministic |= 0 < record["calls"] < answered
        found = {STEPS_FIELD: steps}
        if vote := self._layout.votes.get(self._layout.steps):
            # A step that is refused never reaches the vote, and would be refused at every draw.
            refused = [s._replace(times=vote.most) for s in steps if s.verdict == "unsupported"]
            draws = list(step_rows(record, DRAWS_FIELD))
            if draws or self.has_draws:
                found = {DRAWS_FIELD: draws + refused}
        for name, rows in found.items():
            for row in rows:
                self._counts[name].add(row if row.height is not None else row._replace(height=0))
            if record["calls"] and len(self._usages[name]) < _MOST_USAGES:
                texts = [(row.step or "", row.times) for row in rows]
                self._usages[name].append(
                    [*_work(texts), *_work([(text, 1) for text in dict(texts)])]
                    + [record.get(each) or 0 for each in _USAGE]
                )

    @cached_property
    def model(self) -> ErrorModel:
        counts = self._counts.get(DRAWS_FIELD) or self._counts[STEPS_FIELD]
        return ErrorModel(counts, self.is_deterministic)

    @cached_property
    def prices(self) -> np.ndarray:
        """Give each of ``_USAGE`` for a draw and for a character, since deep steps are longer."""
        rows = np.array(self._usages[DRAWS_FIELD if self.has_draws else STEPS_FIELD], float)
        if not len(rows):
            return np.zeros((len(_USAGE), 2))
        work, (calls, *spent) = rows[:, :2], rows[:, 4:].T
        if self.is_deterministic:
            opened = self._layout.steps + self.has_draws
            votes = (vote for at, vote in self._layout.votes.items() if at < opened)
            work = rows[:, 2:4] * math.prod(vote.lead or vote.most for vote in votes)
        return np.array([[calls.sum() / work[:, 0].sum(), 0], *(nnls(work, y)[0] for y in spent)])

    def usage(self, forecast: Forecast) -> np.ndarray:
        draws = [
            (text, risk.draws * (1 if self.is_deterministic else times))
            for text, risk, times in forecast.risks
        ]
        return self.prices @ np.array(_work(draws)) * forecast.reductions


def _work(draws: Sequence[tuple[str, float]]) -> tuple[float, float]:
    return sum(times for _, times in draws), sum(times * len(text) for text, times in draws)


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
    usage: np.ndarray = field(default_factory=lambda: np.zeros(len(_USAGE)))
    doubts: dict[str, list[float]] = field(default_factory=dict)
    """For a step that may be wrong every time: its chances of that, and what depends on it."""

    def add(self, forecast: Forecast | None, pilot: _Pilot) -> None:
        self.tried += 1
        if forecast is None:
            return
        self.known += 1
        self.chances += forecast.chances
        self.usage += pilot.usage(forecast)
        spared, chance = 1.0, forecast.chances[ESTIMATE]
        for text, risk, times in forecast.risks:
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


Forecaster = Callable[[Any, int], Forecast | None]
"""Takes a record or a problem, and its number."""


class Curve:
    """Learns from the cells at the values in ``fit``, apart for each ``Cell.solver``."""

    def __init__(self, cells: Cells, restorer: Restorer, fit: Axes) -> None:
        self._cells, self._restorer = cells, restorer
        self._fitted = {c for c in cells.all if all(c.point.get(k) in v for k, v in fit.items())}
        if not self._fitted:
            raise NsrError(f"the run has no point with those values of {', '.join(fit)}")
        self._pilots: dict[str, _Pilot] = {}
        for cell, record in cells.records():
            is_traced = STEPS_FIELD in record or not cell.entry.strategies
            if cell in self._fitted and is_traced and record["status"] != "invalid":
                if cell.solver not in self._pilots:
                    layout = _Layout(cell.entry, restorer.registry)
                    self._pilots[cell.solver] = _Pilot(cell.entry, layout)
                self._pilots[cell.solver].add(record)
        self._known = [cell for cell in cells.all if cell.solver in self._pilots]
        self._points: dict[str, _Point] = {}
        self._most_steps: Counter[str] = Counter()
        self._guessed: dict[str, None] = {}
        self._skipped: dict[str, None] = {}

    def add_measured(self) -> None:
        @lru_cache(16)
        def forecaster(cell: Cell) -> Forecaster:
            return self._forecaster(cell, cell.entry, self._restorer.parser(cell.entry))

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
                point.add(forecaster(cell)(record, record["number"]), pilot)

    def add_unrun(self, axes: Axes) -> None:
        """Predict on the problems that the run would have had at these values of its options."""
        registry, done, varied = self._restorer.registry, set(), 0
        voting = {name: vote for name in axes if (vote := voting_strategy(name, registry))}
        # Runs with different votes share their first draws, so the fullest one speaks for all.
        cells = sorted(self._known, key=lambda cell: -self._pilots[cell.solver].model.asked)
        for cell, values in itertools.product(cells, itertools.product(*axes.values())):
            changes, entry = dict(zip(axes, values, strict=True)), cell.entry
            where = {**cell.point, **changes}
            try:
                if voting:
                    entry, typed = self._revote(cell, voting, changes)
                    where |= typed
            except NsrError as error:
                self._skipped[str(error)] = None
                continue
            varied += 1
            if changes := {name: each for name, each in changes.items() if name not in voting}:
                where.pop("data", None)
            key = json.dumps([cell.pipeline, entry.checkpoint, entry.seed, where], sort_keys=True)
            if key not in done:
                done.add(key)
                self._add_cell(cell, entry, changes, where)
        if self._skipped and not varied:
            raise NsrError("\n".join(self._skipped))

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
        steps = _Layout(entry, self._restorer.registry).steps
        if name not in strategies:
            strategies.insert(steps, name)
        elif name in strategies[steps + 1 :]:
            raise NsrError(f"the vote of '{cell.pipeline}' is hidden inside another strategy")
        elif name in strategies[steps:] and not self._pilots[cell.solver].has_draws:
            raise NsrError(f"'{cell.pipeline}' kept no draws; make a new run with --trace")
        update = {"strategies": strategies, "options": entry.options | {name: options}}
        return entry.model_copy(update=update), {axis: options[key] for axis, key in keys.items()}

    def _add_cell(
        self, cell: Cell, entry: CellEntry, changes: Mapping[str, Any], where: dict[str, Any]
    ) -> None:
        parser = self._restorer.parser(cell.entry, changes)
        forecaster, task = self._forecaster(cell, entry, parser), parser.task
        unset = {key for key, value in task.options if value is None}
        where |= {name: None for name in where if name.rpartition(".")[2] in unset}
        is_placed = where.keys() >= {*self._cells.by}
        problems: Iterator[Any] = (
            (task.sample(entry.seed, n) for n in range(1, max(entry.n, _LEAST_PROBLEMS) + 1))
            if changes
            else (record for own, record in self._cells.records() if own is cell)
        )
        for number, each in enumerate(itertools.islice(problems, _MOST_PROBLEMS), 1):
            measures = {} if is_placed else task.describe(each) if changes else each
            point = self._point(cell, self._cells.place(where, measures))
            if not point.records:
                point.planned += number <= entry.n
                point.add(forecaster(each, number), self._pilots[cell.solver])
            elif is_placed:
                break

    def _point(self, cell: Cell, by: dict[str, Any]) -> _Point:
        key = json.dumps([cell.pipeline, by])
        if key not in self._points:
            self._points[key] = _Point(cell.pipeline, by, self._pilots[cell.solver].is_recursive)
        return self._points[key]

    def _forecaster(self, cell: Cell, entry: CellEntry, parser: Parser[Any]) -> Forecaster:
        pilot, registry = self._pilots[cell.solver], self._restorer.registry
        layout, task = _Layout(entry, registry), parser.task
        is_open = pilot.has_draws or entry.strategies != cell.entry.strategies
        vote = layout.votes[layout.steps] if is_open else Vote()
        predictor = None
        if pilot.is_recursive:
            predictor = Predictor(entry, task, pilot.model, vote, pilot.splits, registry)
        trials = max(_LEAST_TRIALS, _TRIALS // max(entry.n, _LEAST_PROBLEMS // 5))

        def forecast(given: Any, number: int) -> Forecast | None:
            is_record = isinstance(given, dict) and "cell" in given
            if is_record and given["status"] == "invalid":
                return Forecast([0.0] * len(SIDES))
            if predictor is None and is_record:
                return _whole(pilot.model, vote, given["input"], given.get(HEIGHT_DETAIL) or 0)
            if predictor is None:
                assert isinstance(task, Decomposable)
                return _whole(pilot.model, vote, str(given), task.to_tree(given).height)
            if is_record and (item := parse_item(parser, Item(given["input"]))).error:
                return None
            rng = Random(derive_seed(entry.seed, "prediction", number))
            found = predictor.forecast(item.problem if is_record else given, trials, rng)
            self._note(cell.pipeline, found)
            return found

        return forecast

    def _note(self, pipeline: str, forecast: Forecast) -> None:
        steps = sum(times for _, _, times in forecast.risks)
        self._most_steps[pipeline] = max(self._most_steps[pipeline], steps)
        if not all(risk.is_measured for _, risk, _ in forecast.risks):
            self._guessed[pipeline] = None

    def rows(self) -> Iterator[Row]:
        for point in sorted(self._points.values(), key=self._order):
            figures: list[Any] = [None] * (3 + len(_USAGE))
            if 10 * point.known >= 9 * point.tried:
                usage = (float(f"{each:.6g}") for each in point.usage / point.known)
                figures = [*point.band(), *usage]
            yield {
                "pipeline": point.pipeline,
                "by": point.by,
                **dict(zip(("predicted", "low", "high", *_USAGE), figures, strict=True)),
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
        for name in self._guessed:
            yield (
                f"'{name}' would get steps of a height that was not measured, so its prediction "
                "is probably too high; measure a deeper point"
            )
        fewest: dict[str, list[ErrorModel]] = defaultdict(list)
        for cell in self._known:
            if (pilot := self._pilots[cell.solver]).is_recursive:
                fewest[cell.pipeline].append(pilot.model)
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


def _whole(model: ErrorModel, vote: Vote, text: str, height: int) -> Forecast | None:
    """Without recursion nothing compounds, so only the heights that were measured are known."""
    if not (asked := model.asked_at[height]):
        return None
    risk = model.risk(text, (height,), vote)
    if vote.most > 1:
        return Forecast([max(0.0, 1 - sum(each)) for each in risk.chances], [(text, risk, 1)])
    right = asked - model.wrong_at[height]
    risk = risk._replace(slip=0.0, flaw=0.0, doubt=0.0)  # The interval allows for them.
    return Forecast([right / asked, *wilson(right, asked)], [(text, risk, 1)])
