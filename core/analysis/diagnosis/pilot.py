"""What a run tells about one solver, and the forecast for one problem that follows from it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from scipy.optimize import nnls

from nsr.core.analysis.diagnosis.chances import SIDES, ErrorModel, Vote
from nsr.core.analysis.diagnosis.predictor import Forecast, Met, Predictor, recursion_of
from nsr.core.analysis.diagnosis.survey import StepCounts, shape_of, whole_step
from nsr.core.analysis.intervals import wilson
from nsr.core.experiments.manifest import CellEntry
from nsr.core.pipeline.problems import parse_item
from nsr.core.registry.registry import Registry
from nsr.core.specs.solver import Voting
from nsr.core.specs.task import Parser
from nsr.core.values.contracts import HEIGHT_DETAIL
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.records import DRAWS_FIELD, RIGHT, STEPS_FIELD, WRONG, step_rows

USAGE = ("calls", "input_tokens", "output_tokens", "cost")

_MOST_USAGES = 20_000
# For each cell. They keep the simulation's own standard error under a point.
_TRIALS, _LEAST_TRIALS, _MOST_TRIALS = 4000, 16, 200


class Layout:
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


class Pilot:
    """How the draws of one solver fared, and what each cost."""

    def __init__(self, entry: CellEntry, registry: Registry) -> None:
        self.entry, self._layout = entry, Layout(entry, registry)
        self.is_recursive, self.splits = self._layout.recursion is not None, False
        self.is_deterministic = bool(entry.deterministic)
        self._counts: dict[str, StepCounts] = defaultdict(StepCounts)
        self._usages: dict[str, list[list[float]]] = defaultdict(list)

    @property
    def has_draws(self) -> bool:
        """Whether a vote on each step kept its draws. If not, its results count as single draws."""
        return DRAWS_FIELD in self._counts

    def add(self, record: Mapping[str, Any]) -> None:
        name, rows = (
            STEPS_FIELD,
            [*step_rows(record)] if self.is_recursive else [whole_step(record)],
        )
        self.splits |= bool(record.get("step_cases"))
        if self.entry.deterministic is None:  # Recursion shares only such a solver's calls.
            answered = sum(row.times for row in rows if row.verdict in (RIGHT, WRONG))
            self.is_deterministic |= 0 < record["calls"] < answered
        vote = self._layout.votes.get(self._layout.steps)
        if vote and (DRAWS_FIELD in record or self.has_draws):
            # A step that is refused never reaches the vote, and would be refused at every draw.
            refused = [s._replace(times=vote.most) for s in rows if s.verdict == "unsupported"]
            name, rows = DRAWS_FIELD, [*step_rows(record, DRAWS_FIELD), *refused]
        for row in rows:
            self._counts[name].add(row if row.height is not None else row._replace(height=0))
        if record["calls"] and len(self._usages[name]) < _MOST_USAGES:
            texts = [(row.step or "", row.times) for row in rows]
            every, distinct = _work(texts), _work((text, 1) for text in dict(texts))
            self._usages[name].append([*every, *distinct, *(record.get(k) or 0 for k in USAGE)])

    @cached_property
    def model(self) -> ErrorModel:
        counts = self._counts[DRAWS_FIELD if self.has_draws else STEPS_FIELD]
        return ErrorModel(counts, self.is_deterministic)

    @cached_property
    def _prices(self) -> np.ndarray:
        """Give each of ``USAGE`` for a draw and for a character, since deep steps are longer."""
        rows = np.array(self._usages[DRAWS_FIELD if self.has_draws else STEPS_FIELD], float)
        if not len(rows):
            return np.zeros((len(USAGE), 2))
        work, (calls, *spent) = rows[:, :2], rows[:, 4:].T
        if self.is_deterministic:
            opened = self._layout.steps + self.has_draws
            votes = (vote for at, vote in self._layout.votes.items() if at < opened)
            work = rows[:, 2:4] * math.prod(vote.lead or vote.most for vote in votes)
        return np.array([[calls.sum() / work[:, 0].sum(), 0], *(nnls(work, y)[0] for y in spent)])

    def usage(self, forecast: Forecast) -> np.ndarray:
        most = 1 if self.is_deterministic else math.inf  # Equal steps then share one question.
        draws = ((step.text, step.risk.draws * min(most, step.reached)) for step in forecast.steps)
        usage: np.ndarray = self._prices @ _work(draws) * forecast.reductions
        return usage


def _work(draws: Iterable[tuple[str, float]]) -> tuple[float, float]:
    """Count the draws, and the characters in their questions."""
    count = characters = 0.0
    for text, times in draws:
        count, characters = count + times, characters + times * len(text)
    return count, characters


class Forecaster:
    """Foretells the pipeline in ``entry``, which differs from the pilot's at most in its vote."""

    def __init__(
        self, pilot: Pilot, entry: CellEntry, parser: Parser[Any], registry: Registry
    ) -> None:
        self._model, self._seed, self.parser = pilot.model, entry.seed, parser
        self._trials = min(_MOST_TRIALS, max(_LEAST_TRIALS, _TRIALS // max(1, entry.n)))
        layout = Layout(entry, registry)
        is_open = pilot.has_draws or entry.strategies != pilot.entry.strategies
        self._vote = layout.votes[layout.steps] if is_open else Vote()
        self._is_plain = layout.recursion == 0 and not self._model.wrong
        self._predictor = None
        if pilot.is_recursive:
            how = (self._model, self._vote, pilot.splits, registry)
            self._predictor = Predictor(entry, parser.task, *how)

    def of_record(self, record: Mapping[str, Any]) -> Forecast | None:
        if record["status"] == "invalid":
            return Forecast([0.0] * len(SIDES))
        if self._predictor is None:
            return self._whole(record["input"], record.get(HEIGHT_DETAIL) or 0)
        if self._is_plain and record["status"] == "correct" and record.get("wrong_steps") == 0:
            return self._flawless(record)
        item = parse_item(self.parser, Item(record["input"]))
        return None if item.error else self.of_problem(item.problem, record["number"])

    def of_problem(self, problem: Any, number: int) -> Forecast | None:
        if self._predictor is None:
            task: Any = self.parser.task
            return self._whole(str(problem), task.to_tree(problem).height)
        rng = Random(derive_seed(self._seed, "prediction", number))
        return self._predictor.forecast(problem, self._trials, rng)

    def _flawless(self, record: Mapping[str, Any]) -> Forecast:
        """With no error to play, the stored steps save cutting the tree again."""
        times, shapes = Counter[str](), {}
        for row in step_rows(record):
            times[text := str(row.step)] += row.times
            shapes[text] = shape_of(row)
        risk = self._model.risk
        steps = [Met(text, risk(text, shapes[text], self._vote), n, n) for text, n in times.items()]
        return Forecast([1.0] * len(SIDES), steps)

    def _whole(self, text: str, height: int) -> Forecast | None:
        """Without recursion nothing compounds, so only the heights that were measured are known."""
        if not (asked := self._model.asked_at[height]):
            return None
        risk = self._model.risk(text, (height,), self._vote)
        if self._vote.most > 1:
            chances = [max(0.0, 1 - sum(each)) for each in risk.chances]
        else:
            right = asked - self._model.wrong_at[height]
            chances = [right / asked, *wilson(right, asked)]
            risk = risk._replace(slip=0.0, flaw=0.0, doubt=0.0)  # The interval allows for them.
        return Forecast(chances, [Met(text, risk, 1, 1)])
