"""From an item and the attempt at it to a record, which says if a file's label agrees."""

import logging
from typing import Any

from nsr.core.pipeline.guard import OUT_OF_MEMORY
from nsr.core.pipeline.problems import is_labelled
from nsr.core.specs.task import Grade, Parser
from nsr.core.values.attempts import Attempt, Failure
from nsr.core.values.contracts import TOKEN_ACCURACY_DETAIL
from nsr.core.values.errors import LimitError, explain
from nsr.core.values.items import Item
from nsr.core.values.records import Record, with_columns
from nsr.core.values.text import shorten, value_text

log = logging.getLogger(__name__)

_INVALID_INPUT_KEPT = 10_000


def compare_label(parser: Parser[Any], item: Item, expected: Any) -> dict[str, Any]:
    """Give a record's fields about its label, and warn if the label disagrees.

    The task grades, not the file. A disagreement means a wrong label or a misread problem.
    """
    # So a generated problem has the same record whether or not it went through a file.
    if item.label is None or item.label == expected:
        return {}
    if expected is None:
        return {"label": item.label, "label_agrees": None}
    if (reason := _objection(parser, item, expected)) is None:
        return {"label": item.label, "label_agrees": True}
    log.warning("%s: the label is %s, but %s", item.place, shorten(repr(item.label)), reason)
    return {"label": item.label, "label_agrees": False, "label_reason": reason}


def _objection(parser: Parser[Any], item: Item, expected: Any) -> str | None:
    task = parser.task
    right = f"the answer is {shorten(value_text(expected), 200)}"
    try:
        answer = parser.load_answer(item.label, item.text)
        grade = task.grade(item.problem, answer)
        if grade.correct or task.same_answer(item.problem, answer, task.reference(item.problem)):
            return None
    except ValueError as error:
        return f"{right}, and the label cannot be read: {error}"
    return f"{right}: {grade.reason}" if grade.reason else right


class Grader:
    """Makes the records of one pipeline. The task grades, and its parser writes the answers."""

    def __init__(self, parser: Parser[Any], solver: str, strategies: tuple[str, ...] = ()) -> None:
        self.task, self._parser = parser.task, parser
        self._solver, self._strategies = solver, strategies

    def _record(self, item: Item, **fields: Any) -> Record:
        if columns := item.columns:
            if all(name in columns and columns[name] == v for name, v in item.measures.items()):
                # As in a file from `nsr generate`, which must give the records of its problems.
                columns = {k: v for k, v in columns.items() if k not in item.measures}
            details = fields.get("details", {})
            fields["details"] = with_columns(details, columns, self.task.record_fields)
        return Record(
            id=item.id,
            task=self.task.name,
            strategies=self._strategies,
            source=item.source,
            labelled=item.label is not None and not is_labelled(self.task),
            **{"input": item.text.strip(), "solver": self._solver, **fields},
        )

    def invalid(self, item: Item) -> Record:
        text = shorten(item.text.strip(), _INVALID_INPUT_KEPT)
        if item.error == OUT_OF_MEMORY.message:
            return self._record(item, input=text, **_verdict_of(OUT_OF_MEMORY))
        label = compare_label(self._parser, item, None)
        return self._record(
            item, input=text, status="invalid", code="bad-input", reason=item.error, details=label
        )

    def grade(self, item: Item, attempt: Attempt) -> Record:
        try:
            verdict = self._verdict(item, attempt)
        except LimitError as error:
            reason = f"the answer cannot be checked: {error}"
            answer = self._parser.dump_answer(attempt.answer, item.text)
            verdict = _verdict_of(Failure("unsupported", error.code, reason)) | {"answer": answer}
        except MemoryError:
            verdict = _verdict_of(OUT_OF_MEMORY)
        except Exception as error:
            log.debug("grading raised", exc_info=error)
            verdict = {"status": "error", "code": "ungradable", "reason": explain(error)}
        details = {**attempt.details, **item.measures, **verdict.pop("details", {})}
        if "read_as" in details and _unspaced(str(details["read_as"])) == _unspaced(item.text):
            del details["read_as"]
        if attempt.usage.cost:
            details["cost"] = round(attempt.usage.cost, 9)
        if attempt.prompts:
            details["prompts"] = list(attempt.prompts)
        if attempt.replies not in ((), (attempt.reply,)):
            details["replies"] = list(attempt.replies)
        return self._record(
            item,
            solver=attempt.solver or self._solver,
            calls=attempt.usage.calls,
            input_tokens=attempt.usage.input_tokens,
            output_tokens=attempt.usage.output_tokens,
            marks=tuple(sorted({*attempt.marks, *verdict.pop("marks", ())})),
            counts=dict(sorted(attempt.counts.items())),
            reply=attempt.reply,
            margin=attempt.margin,
            trace=attempt.trace,
            details=details,
            **verdict,
        )

    def _verdict(self, item: Item, attempt: Attempt) -> dict[str, Any]:
        try:
            reference = self.task.reference(item.problem)
            expected = self._parser.dump_answer(reference, item.text)
        except LimitError:
            reference = expected = None
        details = compare_label(self._parser, item, expected)
        share = None
        if reference is not None:
            share = self.task.token_accuracy(reference, attempt.answer, attempt.overrun)
        grade = attempt.failure or self.task.grade(item.problem, attempt.answer)
        if share is not None:
            # A task may accept other answers than its reference.
            is_right = isinstance(grade, Grade) and grade.correct
            details[TOKEN_ACCURACY_DETAIL] = 1.0 if is_right else share
        if isinstance(grade, Failure):
            return {"expected": expected, "details": details, **_verdict_of(grade)}
        return {
            "status": "invalid" if grade.ill_posed else "correct" if grade.correct else "wrong",
            "code": "ill-posed" if grade.ill_posed else None,
            "reason": grade.reason,
            "answer": self._parser.dump_answer(attempt.answer, item.text),
            "expected": expected,
            "details": {**grade.details, **details},
            "marks": grade.marks,
        }


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _verdict_of(failure: Failure) -> dict[str, Any]:
    return {"status": failure.status, "code": failure.code, "reason": failure.message}
