"""Grading the steps of an attempt, once the solver has finished with them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nsr.core.pipeline.blame import Blame, blame
from nsr.core.pipeline.problems import reference_value
from nsr.core.pipeline.step_tree import StepTree
from nsr.core.specs.abilities import Decomposable
from nsr.core.values.attempts import AskedStep
from nsr.core.values.contracts import REJECTED_FAILURE
from nsr.core.values.errors import LimitError
from nsr.core.values.records import Record
from nsr.core.values.step_rows import RIGHT, STEPS_FIELD, UNCHECKED, WRONG, StepRow, stored_steps
from nsr.core.values.text import shorten

log = logging.getLogger(__name__)

_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 300


class StepGrader:
    """Says of each step whether its answer is right for what was asked."""

    def __init__(self, task: Any) -> None:
        self._task = task
        self._has_trees = isinstance(task, Decomposable)
        self._known: dict[tuple[str, str], StepRow] = {}

    def add_steps(self, record: Record, problem: Any, steps: Sequence[AskedStep]) -> Record:
        """Give the record with its steps, and with the one to blame if it failed."""
        try:
            fields = self._fields(problem, steps, record)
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
