"""The chance that a pipeline gets a problem right, by playing measured errors through it."""

import itertools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from nsr.core.analysis.diagnosis.survey import Outcomes, StepCounts
from nsr.core.experiments.manifest import CellEntry
from nsr.core.pipeline.building import ReferenceSolver
from nsr.core.pipeline.guard import Guard
from nsr.core.pipeline.steps import StepTree
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import Decomposable
from nsr.core.specs.solver import Refusal, SimpleSolver, Solver
from nsr.core.values.attempts import AskedStep, Request
from nsr.core.values.contracts import REJECTED_FAILURE, VOCABULARY_REFUSAL
from nsr.core.values.errors import LimitError
from nsr.core.values.records import WRONG
from nsr.core.values.trees import Tree

NO_ANSWER = "no answer"
ERRORS = (WRONG, NO_ANSWER, REJECTED_FAILURE)
"""A wrong answer goes on up the tree, none ends the problem, and a rejected step stays unsolved."""

_STEPS_REMEMBERED = 100_000


class ErrorModel:
    def __init__(self, counts: StepCounts) -> None:
        self._by_text = counts.by_text
        self._chances = [_Chance(counts, error) for error in ERRORS]
        every = [*counts.by_text.values(), *counts.pooled.values()]
        self.heights = {each.height for each in every}
        self.asked = sum(each.asked for each in every)
        self.wrong = sum(each.wrong for each in every)
        self._instead_of: dict[str, Counter[str]] = defaultdict(Counter)
        self._any: Counter[str] = Counter()
        for each in every:
            if given := _wrong_answers(each):
                self._instead_of[each.expected].update(given)
                self._any.update([each.expected, *given])

    def chances(self, text: str, height: int, operator: str | None, expected: str) -> list[float]:
        """Give the chance of each of ``ERRORS``."""
        own = self._by_text.get(text)
        return [each.of(own, (height, operator, expected)) for each in self._chances]

    def wrong_answer(self, text: str, expected: str, rng: Random) -> str:
        """Draw from what was answered to this step, or else in place of its right answer."""
        own = self._by_text.get(text)
        is_telling = own is not None and rng.random() < self._chances[0].trust(own.asked)
        pool = (
            (own and is_telling and _wrong_answers(own))
            or self._instead_of.get(expected)
            or {answer: times for answer, times in self._any.items() if answer != expected}
        )
        return rng.choices([*pool], [*pool.values()])[0]


class _Chance:
    """One kind of error. A step's own rate is blended with that of the steps like it.

    The blend is the beta-binomial one. Its weight comes from how far errors stick to the same
    steps: wholly for a deterministic solver, and not at all for one that slips at random.
    """

    def __init__(self, counts: StepCounts, error: str) -> None:
        self._error = error
        steps = [(each, self._errors(each)) for each in counts.by_text.values()]
        self._correlation = _correlation([(each.asked, errors) for each, errors in steps])
        self._groups: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for each, errors in steps:
            # Asking again tells less, the more the answers repeat.
            self._add(each, errors, 1 / (1 + (each.asked - 1) * self._correlation))
        for each in counts.pooled.values():
            self._add(each, self._errors(each), 1)

    def _errors(self, step: Outcomes) -> int:
        return sum(
            times
            for (verdict, _), times in step.errors.items()
            if (verdict if verdict in ERRORS else NO_ANSWER) == self._error
        )

    def _add(self, step: Outcomes, errors: int, weight: float) -> None:
        shape = (step.height, step.operator, step.expected)
        for length in range(len(shape) + 1):
            group = self._groups[shape[:length]]
            group[0] += weight * step.asked
            group[1] += weight * errors

    def trust(self, asked: int) -> float:
        """Give the weight of a step's own rate."""
        return asked * self._correlation / (1 + (asked - 1) * self._correlation)

    def of(self, step: Outcomes | None, shape: tuple[Any, ...]) -> float:
        asked, errors = self._groups[()]
        if not errors:
            return 0.0
        rate = errors / asked
        for length in range(1, len(shape) + 1):
            # The wider group's rate counts for as many steps as hold one error.
            asked, errors = self._groups.get(shape[:length], (0.0, 0.0))
            rate = (errors + 1) / (asked + 1 / rate)
        if step is None:
            return rate
        trust = self.trust(step.asked)
        return trust * self._errors(step) / step.asked + (1 - trust) * rate


def _correlation(steps: list[tuple[int, int]]) -> float:
    """Estimate the intraclass correlation from each step's askings and errors, by their pairs."""
    pairs = sum(asked * (asked - 1) for asked, _ in steps)
    one_wrong = sum(errors * (asked - 1) for asked, errors in steps)
    both_wrong = sum(errors * (errors - 1) for _, errors in steps)
    if one_wrong in (0, pairs):
        return float(one_wrong > 0)
    rate = one_wrong / pairs
    return max(0.0, (both_wrong / one_wrong - rate) / (1 - rate))


def _wrong_answers(step: Outcomes) -> dict[str, int]:
    return {answer: n for (verdict, answer), n in step.errors.items() if verdict == WRONG}


class _Result(NamedTuple):
    tree: Tree
    """What takes the step's place."""
    answer: Any


class _Question(NamedTuple):
    tree: Tree
    text: str
    expected: str
    right: _Result
    thresholds: list[float]
    """The running sums of the chances of ``ERRORS``."""
    is_measured: bool


class Simulation:
    """Only the trials that leave the right path are followed, so rare errors cost little."""

    def __init__(self, task: Any, model: ErrorModel) -> None:
        self._task, self._model = task, model
        self._question = lru_cache(_STEPS_REMEMBERED)(self._look_up)
        self._loaded = lru_cache(_STEPS_REMEMBERED)(self._load)
        self.steps = self.unmeasured = 0
        """The steps met, and those of a height that was never measured."""

    def answers(self, steps: Sequence[AskedStep], trials: int, rng: Random) -> list[Any]:
        """Give each trial's answer, or None. ``steps`` are those of a solver that is right."""
        assert steps[0].whole is not None
        task = self._task
        on_path = {
            s.node: self._question(task.to_tree(s.problem)) for s in steps if s.node is not None
        }
        self.steps += len(on_path)
        self.unmeasured += sum(not each.is_measured for each in on_path.values())
        shape = StepTree(task.to_tree(steps[0].whole.problem), on_path)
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
                trial: self._answer(usual, rng.random() * usual.thresholds[-1], rng)
                for trial in _hits(usual.thresholds[-1], trials, rng)
                if trial not in changed
            }
            right = {each: on_path[each].right.tree for each in inputs} if changed else {}
            for trial in changed.keys() - ended:
                question = self._question(shape.question(node, right | changed[trial]))
                results[trial] = self._answer(question, rng.random(), rng)
            ended.update(trial for trial, result in results.items() if result is None)
            astray[node] = {t: r for t, r in results.items() if r and r.tree != usual.right.tree}
        root = max(on_path)
        return [
            None if trial in ended else astray[root].get(trial, on_path[root].right).answer
            for trial in range(trials)
        ]

    def _answer(self, question: _Question, draw: float, rng: Random) -> _Result | None:
        errors = (e for e, most in zip(ERRORS, question.thresholds, strict=True) if draw < most)
        if (error := next(errors, None)) is None:
            return question.right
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
        chances = self._model.chances(text, height, tree.labels[-1] if height else None, expected)
        thresholds = [min(1.0, each) for each in itertools.accumulate(chances)]
        right = _Result(task.answer_tree(answer), answer)
        return _Question(tree, text, expected, right, thresholds, height in self._model.heights)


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
    """The pipeline's own recursion cuts each tree, and its outer strategies, such as a vote, run
    on the simulated answers. Whatever lies inside the recursion is part of the measured errors.
    """

    def __init__(
        self, cell: CellEntry, task: Any, model: ErrorModel, splits: bool, registry: Registry
    ) -> None:
        position = recursion_of(cell, registry)
        assert position is not None
        self._cell, self._task, self._registry = cell, task, registry
        self.simulation = Simulation(task, model)
        planner = _Planner(task, cell.trusted_height, splits)
        self._recursion = self._wrap(planner, cell.strategies[position])
        self._simulated = _Simulated(task)
        self._outermost: Solver = self._simulated
        for name in reversed(cell.strategies[:position]):
            self._outermost = self._wrap(self._outermost, name)

    def _wrap(self, inner: Solver, name: str) -> Solver:
        cls, stored = self._registry.find("strategy", name).load(), self._cell.options[name]
        extra = {key: ReferenceSolver(self._task) for key in cls.solver_options if stored.get(key)}
        return Guard(cls(inner, cls.Options(**stored), **extra))

    def chance(self, problem: Any, trials: int, rng: Random) -> float:
        task = self._task
        try:
            answers = self._answers(problem, trials, rng)
            if self._outermost is not self._simulated:
                self._simulated.answers = answers
                requests = [Request(problem, seed=rng.getrandbits(63)) for _ in answers]
                answers = [each.answer for each in self._outermost.solve(requests)]
            distinct = {id(each): each for each in answers if each is not None}
            right = {key for key, each in distinct.items() if task.grade(problem, each).correct}
        except LimitError:
            return 0.0  # The run itself would have stopped at this limit.
        return sum(id(each) in right for each in answers) / trials

    def _answers(self, problem: Any, trials: int, rng: Random) -> list[Any]:
        (planned,) = self._recursion.solve([Request(problem, keep_steps=True)])
        if planned.failure:
            return [None] * trials
        trees = [list(own) for _, own in itertools.groupby(planned.steps, lambda s: id(s.whole))]
        answers = [self.simulation.answers(steps, trials, rng) for steps in trees]
        if planned.steps[0].case is None:
            return answers[0]
        conditions, combined = self._task.conditions(problem), dict[tuple[int, ...], Any]()
        results = []
        for own in zip(*answers, strict=True):
            if (key := tuple(map(id, own))) not in combined:
                is_whole = all(each is not None for each in own)
                combined[key] = self._task.combine(conditions, own) if is_whole else None
            results.append(combined[key])
        return results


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
