"""Grading the steps of an attempt, and following the wrong ones up to the root."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nsr.core.pipeline.problems import is_labelled, reference_value
from nsr.core.specs.abilities import Decomposable
from nsr.core.values.attempts import AskedStep, Attempt, Failure
from nsr.core.values.contracts import REJECTED_FAILURE
from nsr.core.values.errors import LimitError
from nsr.core.values.records import (
    DRAWS_FIELD,
    RIGHT,
    STEPS_FIELD,
    UNCHECKED,
    WRONG,
    Record,
    StepRow,
    stored_steps,
)
from nsr.core.values.text import shorten
from nsr.core.values.trees import Tree

log = logging.getLogger(__name__)

_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 300


class StepTree:
    """``nodes`` are the roots of the subtrees that were asked about, as positions in ``tree``."""

    def __init__(self, tree: Tree, nodes: Iterable[int]) -> None:
        self._tree = tree
        self._starts = starts = subtree_starts(tree)
        self.inputs: dict[int, list[int]] = {}
        """The steps whose answers each step was given. A step comes after its inputs."""
        waiting: list[int] = []
        for node in sorted(nodes):
            own = self.inputs[node] = []
            while waiting and waiting[-1] >= starts[node]:
                own.append(waiting.pop())
            own.reverse()
            waiting.append(node)

    def subtree(self, node: int) -> Tree:
        """Give a step's subtree as the problem has it."""
        own = slice(self._starts[node], node + 1)
        return Tree(self._tree.labels[own], self._tree.arities[own])

    def question(self, node: int, answers: Mapping[int, Tree]) -> Tree:
        """Give a step's subtree with these answers in place of its inputs."""
        tree, position = self._tree, self._starts[node]
        labels: list[str] = []
        arities: list[int] = []
        for each in self.inputs[node]:
            labels += tree.labels[position : self._starts[each]] + answers[each].labels
            arities += tree.arities[position : self._starts[each]] + answers[each].arities
            position = each + 1
        rest = slice(position, node + 1)
        return Tree((*labels, *tree.labels[rest]), (*arities, *tree.arities[rest]))


def subtree_starts(tree: Tree) -> list[int]:
    """Give, for each node, the position at which its subtree begins."""
    starts = list(range(len(tree)))
    for node, arity in enumerate(tree.arities):
        for _ in range(arity):
            starts[node] = starts[starts[node] - 1]
    return starts


class Blame(NamedTuple):
    first: AskedStep | None
    """The earliest wrong step that spoiled the result, if the result is spoiled."""
    forgiven: int
    """The wrong steps that did no harm."""


def blame(task: Any, steps: Sequence[AskedStep], wrong: Collection[int | None]) -> Blame:
    """Judge the steps of one tree. ``wrong`` has the nodes whose step was not answered rightly."""
    assert steps[0].whole is not None
    tree = task.to_tree(steps[0].whole.problem)
    answered = {s.node: s for s in steps if s.node is not None and not s.attempt.failure}
    shape = StepTree(tree, answered)

    def truth(node: int, inputs: dict[int, Tree]) -> Any:
        return task.reference(task.from_tree(shape.question(node, inputs)))

    given = {node: task.answer_tree(step.attempt.answer) for node, step in answered.items()}
    true = dict(given)
    causes: dict[int, list[int]] = {}
    """For each step whose answer is not its subtree's true value: the wrong steps to blame."""
    for node, inputs in shape.inputs.items():
        spoiled = [each for each in inputs if each in causes]
        if not spoiled and node not in wrong:
            continue
        problem = task.from_tree(shape.question(node, true))
        value = task.reference(problem)
        if task.same_answer(problem, answered[node].attempt.answer, value):
            for each in spoiled:
                del causes[each]
            continue
        true[node] = task.answer_tree(value)
        own = {each: true[each] for each in inputs}
        harmful = [
            each
            for each in spoiled
            if not task.same_answer(problem, truth(node, own | {each: given[each]}), value)
        ]
        if not harmful and not task.same_answer(problem, truth(node, given), value):
            harmful = spoiled  # They do harm only together.
        found = {each: causes.pop(each) for each in spoiled}
        blamed = [cause for each in harmful for cause in found[each]]
        causes[node] = blamed + [node] * (node in wrong)

    unforgiven = [answered[node] for own in causes.values() for node in own]
    if len(tree) - 1 in answered:
        return Blame(min(unforgiven, key=_order, default=None), len(wrong) - len(unforgiven))
    # A step with no answer ended the reduction, so nothing else reached the root.
    failed = [step for step in steps if step.attempt.failure and step.wave == steps[-1].wave]
    fatal = [s for s in failed if s.attempt.failure and s.attempt.failure.code != REJECTED_FAILURE]
    first = min(fatal or failed, key=_order, default=None)
    return Blame(first, len(wrong) - len(unforgiven) - len(failed))


def _order(step: AskedStep) -> tuple[int, int]:
    return step.wave, step.node or 0


class StepGrader:
    """Says of each step whether its answer is right for what was asked."""

    def __init__(self, task: Any) -> None:
        self._task = task
        self._has_trees = isinstance(task, Decomposable)
        self._known: dict[tuple[str, str], StepRow] = {}

    def add_steps(self, record: Record, problem: Any, attempt: Attempt) -> Record:
        """Give the record with its steps, and with the one to blame if it failed."""
        if is_labelled(self._task):  # What the solver was asked lacks the answer.
            attempt = replace(
                attempt, steps=tuple(s._replace(problem=problem) for s in attempt.steps)
            )
        try:
            fields = self._fields(problem, attempt.steps, record) | self._draws(problem, attempt)
        except Exception as error:  # As in grading, a plugin's fault must not lose the record.
            log.warning("problem %s: its steps cannot be graded: %r", record.id, error)
            fields = {STEPS_FIELD: []}
        return replace(record, details={**record.details, **fields})

    def _fields(self, problem: Any, steps: Sequence[AskedStep], record: Record) -> dict[str, Any]:
        shared: dict[tuple[int, int], StepRow] = {}
        """Equal subtrees may share one question, which is then written out only once."""
        rows = []
        for step in steps:
            if (row := shared.get(key := (id(step.problem), id(step.attempt)))) is None:
                row = shared[key] = self._row(step, step.problem is problem)
            rows.append(row)
        wrong = [(step, row) for step, row in zip(steps, rows, strict=True) if row.is_wrong]
        fields: dict[str, Any] = {"wrong_steps": len(wrong), "forgiven_steps": len(wrong)}
        if cases := {step.case for step in steps} - {None}:
            fields["step_cases"] = len(cases)
        if wrong and record.status != "correct":
            first, fields["forgiven_steps"] = self._blame(steps, [s for s, _ in wrong], record)
            # A split or a vote has several reductions, of which the blamed one tells the story.
            related = [each for each in wrong if not first or each[0].whole is first.whole]
            for step, row in related:
                if step is first:
                    fields["first_wrong_step"] = self._described(problem, steps, step, row)
                elif step is related[0][0]:
                    fields["earliest_wrong_step"] = self._described(problem, steps, step, row)
        return {**fields, STEPS_FIELD: stored_steps(_merged(steps, rows))}

    def _draws(self, problem: Any, attempt: Attempt) -> dict[str, Any]:
        """Grade the draws of the votes on subtrees or, with no recursion, on the whole problem."""
        voted = [step for step in attempt.steps if step.whole] or [AskedStep(problem, attempt)]
        steps, rows = [], []
        for step in voted:
            last: Any = None
            for draw in step.attempt.draws:
                if last is None or draw != last:  # Most draws agree.
                    own = Attempt(failure=draw) if isinstance(draw, Failure) else Attempt(draw)
                    row = self._row(AskedStep(step.problem, own), step.problem is problem)
                    last = draw
                steps.append(step)
                rows.append(row)
        return {DRAWS_FIELD: stored_steps(_merged(steps, rows))} if rows else {}

    def _described(
        self, problem: Any, steps: Sequence[AskedStep], step: AskedStep, row: StepRow
    ) -> dict[str, Any]:
        is_in_input = step.whole is not None and step.whole.problem is problem
        given = self._given(steps, step)
        return {
            "step": str(step.problem),
            "answer": row.answer,
            "expected": row.expected,
            "verdict": row.verdict,
            "wave": step.wave,
            "node": step.node if is_in_input else None,
            "case": step.case,
            **({"given": given} if given else {}),
        }

    def _given(self, steps: Sequence[AskedStep], step: AskedStep) -> list[list[Any]]:
        """List the parts of a step's subtree that earlier answers replaced, with those answers."""
        if step.whole is None or step.node is None:
            return []
        own = (each for each in steps if each.whole is step.whole and not each.attempt.failure)
        answers = {each.node: each.attempt.answer for each in own if each.node is not None}
        task = self._task
        shape = StepTree(task.to_tree(step.whole.problem), {*answers, step.node})
        return [
            [shorten(str(task.from_tree(shape.subtree(node)))), task.dump_answer(answers[node])]
            for node in shape.inputs[step.node]
        ]

    def _blame(
        self, steps: Sequence[AskedStep], wrong: Sequence[AskedStep], record: Record
    ) -> Blame:
        by_tree, nodes = defaultdict(list), defaultdict(set)
        for step in steps:
            by_tree[id(step.whole)].append(step)
        for step in wrong:
            nodes[id(step.whole)].add(step.node)
        if nodes.pop(id(None), None):  # Whole draws, of which none led to another.
            return Blame(wrong[0], 0)

        def distance(key: int) -> int:
            """Of a vote's reductions, one that ended as the record did is blamed first."""
            own = by_tree[key]
            if record.answer is None or any(step.attempt.failure for step in own):
                return 2
            answer = self._task.dump_answer(own[-1].attempt.answer)
            return int(own[-1].case is not None or answer != record.answer)

        found = [blame(self._task, by_tree[k], nodes[k]) for k in sorted(nodes, key=distance)]
        first = next((each.first for each in found if each.first), None)
        return Blame(first, sum(each.forgiven for each in found))

    def _row(self, step: AskedStep, is_whole: bool) -> StepRow:
        task, problem, failure = self._task, step.problem, step.attempt.failure
        text = None if is_whole else str(problem)
        answer = None if failure else task.dump_answer(step.attempt.answer)
        key = (text or "", repr(answer))
        if text and not failure and key in self._known:
            return self._known[key]
        verdict: str
        if failure:
            verdict = REJECTED_FAILURE if failure.code == REJECTED_FAILURE else failure.status
        else:
            try:
                verdict = RIGHT if task.grade(problem, step.attempt.answer).correct else WRONG
            except LimitError:
                verdict = UNCHECKED
        tree = task.to_tree(problem) if self._has_trees else None
        height = tree.height if tree else None
        operator = tree.labels[-1] if tree and height else None
        expected = None if verdict in (RIGHT, UNCHECKED) else reference_value(task, problem)
        row = StepRow(text, answer, verdict, 0, height, operator, 0, expected)
        if text and not failure and len(text) <= _LONGEST_REMEMBERED:
            if len(self._known) == _REMEMBERED:
                self._known.clear()
            self._known[key] = row
        return row


def _merged(steps: Sequence[AskedStep], rows: Sequence[StepRow]) -> list[StepRow]:
    keys = [
        (row.step, repr(row.answer), row.verdict, step.wave)
        for step, row in zip(steps, rows, strict=True)
    ]
    row_of = dict(zip(keys, rows, strict=True))
    return [row_of[key]._replace(wave=key[-1], times=times) for key, times in Counter(keys).items()]
