"""One run's path from text to record."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from nsr.core.attempts import Attempt, Request
from nsr.core.errors import LimitError, explain
from nsr.core.guard import Guard
from nsr.core.inputs import Item
from nsr.core.problems import as_items, generate_items, parse_item, reference_value
from nsr.core.records import Record
from nsr.core.solver import Solver
from nsr.core.task import Parser
from nsr.core.text import shorten

log = logging.getLogger(__name__)

# A batch ends at whichever comes first. This bounds memory however long the input is.
_BATCH_ITEMS = 2048
_BATCH_CHARACTERS = 10_000_000

_INVALID_INPUT_KEPT = 10_000


class Pipeline:
    """A task, a parser and a solver under its strategies. Make one with ``nsr.compose``."""

    def __init__(
        self, parser: Parser[Any], solver: Solver, innermost: Guard, strategies: tuple[str, ...]
    ) -> None:
        self.task = parser.task
        self.parser = parser
        self.solver = solver
        """The outermost strategy or, without one, the solver itself."""
        self._innermost = innermost
        self._strategies = strategies

    @property
    def calls(self) -> int:
        """How many requests have really reached the innermost solver."""
        return self._innermost.calls

    @property
    def trusted_height(self) -> int | None:
        """The innermost solver's, whatever the strategies make of it."""
        return self._innermost.trusted_height

    def generate(self, n: int, *, seed: int = 0) -> Iterator[Item]:
        """Generate problems. Each depends on the seed and its position, not on ``n``."""
        return generate_items(self.parser, n, seed)

    def solve(
        self, inputs: Iterable[Item | str], *, seed: int = 0, trace: bool = False
    ) -> list[Record]:
        """Solve and grade texts or items, and return one record for each, in order."""
        return list(self.stream(inputs, seed=seed, trace=trace))

    def stream(
        self, inputs: Iterable[Item | str], *, seed: int = 0, trace: bool = False
    ) -> Iterator[Record]:
        """Like ``solve``, but yield the records batch by batch, in bounded memory."""
        for batch in _batches(as_items(inputs)):
            items = [parse_item(self.parser, item) for item in batch]
            requests = [
                Request(item.problem, item.id, seed, trace=trace)
                for item in items
                if not item.error
            ]
            attempts = iter(self.solver.solve(requests))
            for item in items:
                yield self._invalid(item) if item.error else self._grade(item, next(attempts))

    def _record(self, item: Item, **fields: Any) -> Record:
        return Record(
            id=item.id,
            task=self.task.name,
            strategies=self._strategies,
            source=item.source,
            **{"input": item.text.strip(), "solver": self._innermost.name, **fields},
        )

    def _invalid(self, item: Item) -> Record:
        text = shorten(item.text.strip(), _INVALID_INPUT_KEPT)
        return self._record(item, input=text, status="invalid", code="bad-input", reason=item.error)

    def _grade(self, item: Item, attempt: Attempt) -> Record:
        try:
            verdict = self._verdict(item, attempt)
        except LimitError as error:
            reason = f"the answer cannot be checked: {error}"
            answer = self.task.dump_answer(attempt.answer)
            verdict = {"status": "error", "answer": answer, "code": error.code, "reason": reason}
        except Exception as error:
            log.debug("grading raised", exc_info=error)
            verdict = {"status": "error", "code": "ungradable", "reason": explain(error)}
        details = {**attempt.details, **item.measures, **verdict.pop("details", {})}
        return self._record(
            item,
            solver=attempt.solver or self._innermost.name,
            calls=attempt.usage.calls,
            input_tokens=attempt.usage.input_tokens,
            output_tokens=attempt.usage.output_tokens,
            marks=tuple(sorted(attempt.marks)),
            counts=dict(sorted(attempt.counts.items())),
            reply=attempt.reply,
            margin=attempt.margin,
            trace=attempt.trace,
            details=details,
            **verdict,
        )

    def _verdict(self, item: Item, attempt: Attempt) -> dict[str, Any]:
        expected = reference_value(self.task, item.problem)
        if None not in (item.label, expected) and item.label != expected:
            self._check_label(item, expected)
        if failure := attempt.failure:
            reason = {"code": failure.code, "reason": failure.message}
            return {"status": failure.status, "expected": expected, **reason}
        grade = self.task.grade(item.problem, attempt.answer)
        return {
            "status": "invalid" if grade.ill_posed else "correct" if grade.correct else "wrong",
            "code": "ill-posed" if grade.ill_posed else None,
            "reason": grade.reason,
            "answer": self.task.dump_answer(attempt.answer),
            "expected": expected,
            "details": grade.details,
        }

    def _check_label(self, item: Item, expected: Any) -> None:
        """The task grades, not the file. A disagreement may mean a misread, so it is reported."""
        try:
            answer = self.task.load_answer(item.label)
            agrees = self.task.grade(item.problem, answer).correct or self.task.same_answer(
                item.problem, answer, self.task.reference(item.problem)
            )
        except ValueError:
            agrees = False
        if not agrees:
            label = shorten(repr(item.label))
            log.warning("%s: the label is %s, but the answer is %s", item.place, label, expected)


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    characters = 0
    try:
        for item in items:
            batch.append(item)
            characters += len(item.text)
            if len(batch) >= _BATCH_ITEMS or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except Exception:
        yield batch  # What was read before the input broke off is still solved.
        raise
    yield batch
