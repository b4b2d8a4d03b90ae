"""The chance that a pipeline gets a problem right, by playing measured errors through it."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from nsr.core.analysis.diagnosis.chances import (
    ERRORS,
    ESTIMATE,
    NO_ANSWER,
    SIDES,
    ErrorModel,
    Risk,
    Vote,
)
from nsr.core.experiments.manifest import CellEntry
from nsr.core.pipeline.building import ReferenceSolver
from nsr.core.pipeline.guard import Guard
from nsr.core.pipeline.steps import StepTree
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import Decomposable
from nsr.core.specs.solver import Refusal, SimpleSolver, Solver
from nsr.core.values.attempts import AskedStep, Request
from nsr.core.values.contracts import VOCABULARY_REFUSAL
from nsr.core.values.errors import LimitError
from nsr.core.values.records import WRONG
from nsr.core.values.trees import Tree

_STEPS_REMEMBERED = 100_000
# An outer vote draws from the simulated answers, and among few of them luck would pass for a flaw.
_POOL_FACTOR = 6


class Met(NamedTuple):
    """Equal steps of one problem."""

    text: str
    risk: Risk
    times: int
    reached: float
    """How many of them are asked, given that a step with no answer ends the problem."""


class Forecast(NamedTuple):
    """For one problem."""

    chances: Sequence[float]
    """Of a right answer, on each of ``SIDES``."""
    steps: Sequence[Met] = ()
    reductions: float = 1
    """How often the outer strategies go through those steps."""


class _Result(NamedTuple):
    tree: Tree
    """What takes the step's place."""
    answer: Any


class _Question(NamedTuple):
    tree: Tree
    text: str
    expected: str
    right: _Result
    risk: Risk
    thresholds: list[list[float]]
    """The running sums of the chances of ``ERRORS``, on each of ``SIDES``."""


class _Simulation:
    """Only the trials that leave the right path are followed, so rare errors cost little."""

    def __init__(self, task: Any, model: ErrorModel, vote: Vote) -> None:
        self._task, self._model, self._vote = task, model, vote
        self._question = lru_cache(_STEPS_REMEMBERED)(self._look_up)
        self._loaded = lru_cache(_STEPS_REMEMBERED)(self._load)

    def path(self, steps: Sequence[AskedStep]) -> dict[int, _Question]:
        """``steps`` are those of a solver that is right."""
        to_tree = self._task.to_tree
        return {s.node: self._question(to_tree(s.problem)) for s in steps if s.node is not None}

    def answers(
        self, tree: Tree, on_path: dict[int, _Question], trials: int, rng: Random
    ) -> list[Any]:
        """Give each trial's answer, or None: so many trials on each side, side after side."""
        shape = StepTree(tree, on_path)
        astray: dict[int, dict[int, _Result]] = {}
        """For each step, the trials in which it has another result than the right one."""
        ended: set[int] = set()
        for node, inputs in shape.inputs.items():
            changed: dict[int, dict[int, Tree]] = defaultdict(dict)
            for each in inputs:
                for trial, result in astray.pop(each, {}).items():
                    changed[trial][each] = result.tree
            usual = on_path[node]
            results = {
                trial: self._answer(usual, side, rng.random() * thresholds[-1], rng)
                for side, thresholds in enumerate(usual.thresholds)
                for hit in _hits(thresholds[-1], trials, rng)
                if (trial := side * trials + hit) not in changed
            }
            right = {each: on_path[each].right.tree for each in inputs} if changed else {}
            met: dict[tuple[int, ...], _Question] = {}
            for trial in changed.keys() - ended:
                given = right | changed[trial]
                if (key := tuple(map(id, given.values()))) not in met:
                    met[key] = self._question(shape.question(node, given))
                results[trial] = self._answer(met[key], trial // trials, rng.random(), rng)
            ended.update(trial for trial, result in results.items() if result is None)
            astray[node] = {t: r for t, r in results.items() if r and r.tree != usual.right.tree}
        root = max(on_path)
        return [
            None if trial in ended else astray[root].get(trial, on_path[root].right).answer
            for trial in range(len(SIDES) * trials)
        ]

    def _answer(self, question: _Question, side: int, draw: float, rng: Random) -> _Result | None:
        if draw >= (thresholds := question.thresholds[side])[-1]:
            return question.right
        error = next(e for e, most in zip(ERRORS, thresholds, strict=True) if draw < most)
        if error == WRONG:
            return self._loaded(self._model.wrong_answer(question.text, question.expected, rng))
        return None if error == NO_ANSWER else _Result(question.tree, None)

    def _load(self, stored: str) -> _Result:
        answer = self._task.load_answer(json.loads(stored))
        return _Result(self._task.answer_tree(answer), answer)

    def _look_up(self, tree: Tree) -> _Question:
        task, problem, height = self._task, self._task.from_tree(tree), tree.height
        text, answer = str(problem), task.reference(problem)
        expected = json.dumps(task.dump_answer(answer))
        shape = (height, tree.labels[-1] if height else None, expected)
        risk = self._model.risk(text, shape, self._vote)
        thresholds = [[min(1.0, x) for x in itertools.accumulate(own)] for own in risk.chances]
        right = _Result(task.answer_tree(answer), answer)
        return _Question(tree, text, expected, right, risk, thresholds)


def _hits(chance: float, trials: int, rng: Random) -> Iterator[int]:
    """Pick each trial with this chance, by drawing the gaps between them."""
    if chance >= 1:
        yield from range(trials)
    elif chance > 0:
        trial, scale = -1, 1 / math.log1p(-chance)
        while (trial := trial + 1 + int(math.log1p(-rng.random()) * scale)) < trials:
            yield trial


def recursion_of(cell: CellEntry, registry: Registry) -> int | None:
    """Give the position of the strategy that cuts problems into subtrees, if there is one."""
    for position, name in enumerate(cell.strategies):
        if Decomposable in registry.find("strategy", name).load().needs:
            return position
    return None


class Predictor:
    """The pipeline's own recursion cuts each tree, and its outer strategies run on the simulated
    answers. Whatever lies inside the recursion, but for ``vote``, is part of the measured errors.
    """

    def __init__(
        self,
        cell: CellEntry,
        task: Any,
        model: ErrorModel,
        vote: Vote,
        splits: bool,
        registry: Registry,
    ) -> None:
        position = recursion_of(cell, registry)
        assert position is not None
        self._cell, self._task, self._registry = cell, task, registry
        self._simulation = _Simulation(task, model, vote)
        planner = _Planner(task, cell.trusted_height, splits)
        self._recursion = self._wrap(planner, cell.strategies[position])
        self._simulated = _Simulated(task)
        self._outer: Solver | None = None
        for name in reversed(cell.strategies[:position]):
            self._outer = self._wrap(self._outer or Guard(self._simulated), name)

    def _wrap(self, inner: Solver, name: str) -> Solver:
        cls, stored = self._registry.find("strategy", name).load(), self._cell.options[name]
        extra = {key: ReferenceSolver(self._task) for key in cls.solver_options if stored.get(key)}
        return Guard(cls(inner, cls.Options(**stored), **extra))

    def forecast(self, problem: Any, trials: int, rng: Random) -> Forecast:
        task, pool = self._task, trials * (_POOL_FACTOR if self._outer else 1)
        reductions = 1.0
        try:
            answers, met = self._answers(problem, pool, rng)
            sides = [answers[side * pool : (side + 1) * pool] for side in SIDES]
            for side in SIDES if self._outer else ():
                sides[side], calls = self._through_outer(problem, sides[side], trials, rng)
                reductions = calls if side == ESTIMATE else reductions
            distinct = {id(each): each for own in sides for each in own if each is not None}
            right = {key for key, each in distinct.items() if task.grade(problem, each).correct}
        except LimitError:
            return Forecast([0.0] * len(SIDES))  # The run itself would have stopped at this limit.
        chances = [sum(id(each) in right for each in own) / trials for own in sides]
        return Forecast(chances, met, reductions)

    def _through_outer(
        self, problem: Any, answers: list[Any], trials: int, rng: Random
    ) -> tuple[list[Any], float]:
        assert self._outer is not None
        self._simulated.answers = answers
        requests = [Request(problem, seed=rng.getrandbits(63)) for _ in range(trials)]
        attempts = self._outer.solve(requests)
        return [each.answer for each in attempts], sum(a.usage.calls for a in attempts) / trials

    def _answers(self, problem: Any, trials: int, rng: Random) -> tuple[list[Any], list[Met]]:
        (planned,) = self._recursion.solve([Request(problem, keep_steps=True)])
        if planned.failure:
            return [None] * len(SIDES) * trials, []
        answers, met = [], dict[str, Met]()
        for _, own in itertools.groupby(planned.steps, lambda step: id(step.whole)):
            steps = list(own)
            assert steps[0].whole is not None
            tree, path = self._task.to_tree(steps[0].whole.problem), self._simulation.path(steps)
            answers.append(self._simulation.answers(tree, path, trials, rng))
            _count(met, steps, path)
        if planned.steps[0].case is None:
            return answers[0], [*met.values()]
        conditions, combined = self._task.conditions(problem), dict[tuple[int, ...], Any]()
        results = []
        for cases in zip(*answers, strict=True):
            if (key := tuple(map(id, cases))) not in combined:
                is_whole = all(each is not None for each in cases)
                combined[key] = self._task.combine(conditions, cases) if is_whole else None
            results.append(combined[key])
        return results, [*met.values()]


def _count(met: dict[str, Met], steps: Sequence[AskedStep], path: dict[int, _Question]) -> None:
    going, fatal = 1.0, ERRORS.index(NO_ANSWER)
    for _, wave in itertools.groupby(steps, lambda step: step.wave):
        reached = going
        for question in (path[step.node] for step in wave if step.node is not None):
            text, risk = question.text, question.risk
            *_, times, before = met.get(text, (0, 0.0))
            met[text] = Met(text, risk, times + 1, before + reached)
            going *= 1 - risk.chances[ESTIMATE][fatal]


class _Planner(ReferenceSolver):
    """Is always right, and makes the recursion cut a tree as it did for the real solver."""

    deterministic = True

    def __init__(self, task: Any, trusted_height: int | None, splits: bool) -> None:
        super().__init__(task)
        self.trusted_height, self._splits = trusted_height, splits

    def refusal(self, problem: Any) -> Refusal | None:
        task: Any = self.task
        if self._splits and task.conditions(problem):
            return Refusal(VOCABULARY_REFUSAL, "the solver needed a case split")
        return None


class _Simulated(SimpleSolver):
    answers: Sequence[Any] = ()

    def answer(self, problem: Any, rng: Random) -> Any:
        return rng.choice(self.answers)
