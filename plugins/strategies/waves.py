"""Cutting trees into waves of subtrees. Each wave of them all is one batch for the solver."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import cast

import nsr
from nsr import Tree
from nsr.plugins.strategies.tracing import outcome

# When answers do not shrink, asking about every ancestor would take quadratic time. So a subtree
# that holds an answer with more nodes than this waits for the last wave.
_BULKY = 256

Subtree = tuple[tuple[str, ...], tuple[int, ...]]
"""A tree's labels and arities. Most subtrees are only looked up, which needs no ``Tree``."""

_MOST_REMEMBERED = 50_000


class Reduction:
    """One tree on its way down to a single answer.

    Replacing all the largest subtrees of at most ``height`` by leaves lowers every remaining node
    by exactly ``height``. So a node's own height fixes the wave that removes it, and it heads a
    subtree if its parent goes in a later wave. One pass therefore plans everything, and the work
    is linear however many waves there are. An answer that is more than a leaf keeps to that plan.

    A node with a label in ``alone`` is a subtree by itself, after its operands are answered.
    """

    __slots__ = ("_answers", "_bulky", "_sizes", "tree", "waves")

    def __init__(
        self,
        tree: Tree,
        height: int,
        *,
        split_root: bool = False,
        alone: frozenset[str] = frozenset(),
    ) -> None:
        self.tree = tree
        lone_nodes = compress(range(len(tree)), map(alone.__contains__, tree.labels))
        apart = frozenset(lone_nodes if alone and not alone.isdisjoint(tree.labels) else ())
        self.waves: list[list[int]]
        """The roots of each wave's subtrees, from left to right."""
        self.waves, self._sizes = _plan(tree.arities, height, apart, split_root)
        self._answers: dict[int, Tree] = {}
        self._bulky: set[int] = set()

    def subtree(self, root: int) -> Subtree | None:
        """Give the subtree at ``root`` with the answers so far in place, unless it must wait."""
        tree, sizes, answers = self.tree, self._sizes, self._answers
        node, first = root, root + 1 - sizes[root]
        if not answers:
            return tree.labels[first : root + 1], tree.arities[first : root + 1]
        obstacles = self._bulky if root < len(sizes) - 1 else ()
        labels: list[str] = []
        arities: list[int] = []
        while node >= first:
            if node in obstacles:
                self._bulky.add(root)
                return None
            if node in answers:
                answer = answers[node]
                labels += answer.labels[::-1]
                arities += answer.arities[::-1]
                node -= sizes[node]
            else:
                labels.append(tree.labels[node])
                arities.append(tree.arities[node])
                node -= 1
        return tuple(labels[::-1]), tuple(arities[::-1])

    def replace(self, root: int, answer: Tree) -> None:
        self._answers[root] = answer
        if len(answer.labels) > _BULKY:
            self._bulky.add(root)

    def leaves(self, root: int) -> tuple[int, int]:
        """Give the first and last leaf under ``root``, counted from 1 in the original tree."""
        arities = self.tree.arities
        return arities[: root + 1 - self._sizes[root]].count(0) + 1, arities[: root + 1].count(0)


@lru_cache(maxsize=1)  # The cases of one problem follow each other, and have one shape.
def _plan(
    arities: tuple[int, ...], height: int, alone: frozenset[int], split_root: bool
) -> tuple[list[list[int]], list[int]]:
    """Give the roots of each wave's subtrees, and the size of every node's subtree."""
    last = len(arities) - 1
    apart = alone | {last} if split_root else alone
    waves: list[list[int]] = [[]]
    sizes, heights = [1] * len(arities), [0] * len(arities)
    for node in compress(range(len(arities)), arities):
        # The last child ends just before its parent, and each other child just before the next.
        child = node - 1
        tallest = heights[child]
        others = arities[node] - 1
        while others:
            others -= 1
            child -= sizes[child]
            if heights[child] > tallest:
                tallest = heights[child]
        sizes[node] = node - child + sizes[child]
        heights[node] = tallest + 1
        if node in apart:
            wave = -(-tallest // height)
            heights[node] = (wave + 1) * height  # It fills its wave, so its parent is in the next.
        elif tallest < height:  # As most nodes are, it is inside a subtree of the first wave.
            continue
        else:
            wave = tallest // height
        if wave == len(waves):
            waves.append([])
        child = node - 1
        while child > node - sizes[node]:
            if 0 < heights[child] <= wave * height:
                waves[(heights[child] - 1) // height].append(child)
            child -= sizes[child]
    waves[-1].append(last)
    return [sorted(roots) for roots in waves], sizes


class Question:
    """One subtree to be answered, which any number of equal subtrees may share."""

    __slots__ = ("attempt", "parts", "replacement", "request", "tree")
    attempt: nsr.Attempt

    def __init__(self, request: nsr.Request, tree: nsr.Tree, *, is_derived: bool) -> None:
        self.request = request
        self.tree = tree
        self.replacement: nsr.Tree | None = None
        """The answer's tree, if it has an answer."""
        self.parts: dict[Question, None] | None = {} if is_derived else None
        """For a derived operator, what the solver is asked in its place."""


class Job:
    """The progress of one tree through its waves.

    ``asked`` collects what the solver is asked for it. The operators in ``derived`` are expanded
    before the solver sees them.
    """

    def __init__(
        self,
        request: nsr.Request,
        reduction: Reduction,
        asked: dict[Question, None],
        derived: frozenset[str] = frozenset(),
    ) -> None:
        self.request = request
        self.reduction = reduction
        self.derived = derived
        self.result: nsr.Attempt | None = None
        self._asked = asked
        self._waves_done = 0
        self._trace: list[nsr.Step] = []
        self._steps: list[nsr.AskedStep] = []

    @property
    def roots(self) -> list[int]:
        return self.reduction.waves[self._waves_done]

    def advance(self, task: nsr.Task, questions: dict[int, Question]) -> None:
        """Put a wave's answers into the tree. The last wave, or a failure, sets ``result``."""
        self._waves_done += 1
        is_last = self._waves_done == len(self.reduction.waves)
        self._note(task, questions)
        for root, question in questions.items():
            if question.replacement is not None:
                self.reduction.replace(root, question.replacement)
                continue
            failure = cast(nsr.Failure, question.attempt.failure)
            if failure.code != "rejected" or is_last:
                self._finish(None, self._locate(failure, root, question))
                return
            self.reduction.replace(root, question.tree)
        if is_last:
            (whole,) = questions.values()
            self._finish(whole.attempt.answer, None)

    def _note(self, task: nsr.Task, questions: dict[int, Question]) -> None:
        for question in questions.values():
            if question.parts is None:
                self._asked[question] = None
            else:
                self._asked.update(question.parts)
        if (whole := self.request).keep_steps:
            self._steps += [
                nsr.AskedStep(each.request.problem, each.attempt, self._waves_done, root, whole)
                for root, each in questions.items()
            ]
        if whole.trace and questions:
            self._trace.append(self._describe(task, questions.values()))

    def _finish(self, answer: object, failure: nsr.Failure | None) -> None:
        details, trace, steps = {"waves": self._waves_done}, tuple(self._trace), tuple(self._steps)
        self.result = nsr.Attempt(answer, failure, details=details, trace=trace, steps=steps)

    def _locate(self, failure: nsr.Failure, root: int, question: Question) -> nsr.Failure:
        first, last = self.reduction.leaves(root)
        leaves = f"leaf {first}" if first == last else f"leaves {first} to {last}"
        subtree = nsr.shorten(str(question.request.problem))
        place = f"wave {self._waves_done}, subtree {subtree} ({leaves} of the problem)"
        return replace(failure, message=f"{place}: {failure.message}")

    def _describe(self, task: nsr.Task, questions: Collection[Question]) -> nsr.Step:
        steps = tuple(
            nsr.Step(
                f"{question.request.problem} => {outcome(task, question.attempt)}"
                + (f"  ({count} times)" if count > 1 else ""),
                question.attempt.trace,
            )
            for question, count in Counter(questions).items()
        )
        return nsr.Step(f"wave {self._waves_done}: {nsr.counted(len(questions), 'subtree')}", steps)


class Waves:
    """Puts jobs' subtrees to a solver, and remembers its answers if it is deterministic."""

    def __init__(self, solver: nsr.Solver, height: int) -> None:
        self._solver = solver
        self._height = height
        self._trees = cast(nsr.Decomposable, solver.task)
        self._known: dict[Hashable, Question] = {}

    def run(self, jobs: Sequence[Job]) -> None:
        while jobs:
            fresh: list[Question] = []
            waves = [self._pose(job, fresh) for job in jobs]
            # In this order, since an expansion may need the answers to the others.
            self._ask([question for question in fresh if question.parts is None])
            self._expand([question for question in fresh if question.parts is not None])
            for job, questions in zip(jobs, waves, strict=True):
                job.advance(self._solver.task, questions)
            jobs = [job for job in jobs if job.result is None]

    def forget(self, keep: Collection[Question]) -> None:
        """Bound the memory, but keep what an unfinished problem has already counted as a call."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {key: each for key, each in self._known.items() if each in keep}

    def _pose(self, job: Job, fresh: list[Question]) -> dict[int, Question]:
        """Give a question for each subtree of the job's next wave; add new ones to ``fresh``."""
        questions, derived, draw = {}, job.derived, job.request.draw
        for root in job.roots:
            if (subtree := job.reduction.subtree(root)) is None:
                continue
            is_derived = not derived.isdisjoint(subtree[0]) if derived else False
            # Draws stay apart: an outer strategy that asks again means it.
            key = (subtree, draw, is_derived)
            if (question := self._known.get(key)) is None:
                question = self._question(job.request, root, subtree, is_derived=is_derived)
                fresh.append(question)
                if self._solver.deterministic:
                    self._known[key] = question
            questions[root] = question
        return questions

    def _question(
        self, whole: nsr.Request, root: int, subtree: Subtree, *, is_derived: bool
    ) -> Question:
        tree = nsr.Tree(*subtree)
        draw = whole.draw if self._solver.deterministic else (*whole.draw, root)
        problem = self._trees.from_tree(tree)
        part = replace(whole, problem=problem, draw=draw, turns=(), keep_steps=False)
        return Question(part, tree, is_derived=is_derived)

    def _ask(self, questions: list[Question]) -> None:
        attempts = self._solver.solve([each.request for each in questions]) if questions else ()
        for question, attempt in zip(questions, attempts, strict=True):
            self._settle(question, attempt)

    def _expand(self, questions: list[Question]) -> None:
        """Answer each by a job of its own, since a definition may be taller than the height."""
        task, jobs = cast(nsr.Expandable, self._solver.task), {}
        for question in questions:
            try:
                problem = task.expand(question.request.problem)
            except nsr.LimitError as error:
                self._settle(question, past_limit(error))
                continue
            reduction = Reduction(self._trees.to_tree(problem), self._height)
            assert question.parts is not None
            jobs[question] = Job(question.request, reduction, question.parts)
        self.run(list(jobs.values()))
        for question, job in jobs.items():
            self._settle(question, cast(nsr.Attempt, job.result))

    def _settle(self, question: Question, attempt: nsr.Attempt) -> None:
        question.attempt = attempt
        if attempt.failure is None:
            question.replacement = self._trees.answer_tree(attempt.answer)


def past_limit(error: nsr.LimitError) -> nsr.Attempt:
    return nsr.Attempt(failure=nsr.Failure("unsupported", error.code, error.message))
