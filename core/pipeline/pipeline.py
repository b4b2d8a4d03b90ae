"""One run's path from text to record."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nsr.core.pipeline.grader import Grader
from nsr.core.pipeline.guard import Guard
from nsr.core.pipeline.problems import as_items, generate_items, is_labelled, parse_item
from nsr.core.pipeline.steps import StepGrader
from nsr.core.specs.solver import Solver
from nsr.core.specs.task import Parser
from nsr.core.values.attempts import Request
from nsr.core.values.items import Item
from nsr.core.values.records import Record

# A batch ends at whichever comes first. This bounds memory however long the input is.
_BATCH_ITEMS = 2048
_BATCH_CHARACTERS = 10_000_000


class Pipeline:
    """A task, a parser and a solver under its strategies. Make one with ``nsr.compose``.

    Attributes:
        task: The task, with its options and any knowledge base.
        parser: The parser that reads and writes its problems.

    Examples:
        >>> pipeline = nsr.compose("boolean", options={"boolean.depth": 4})
        >>> nsr.Summary(pipeline.stream(pipeline.generate(20))).correct
        20
    """

    def __init__(
        self,
        parser: Parser[Any],
        solver: Solver,
        innermost: Guard,
        strategies: tuple[str, ...],
        rehearsal: "Callable[[], Pipeline] | None" = None,
        is_dry_run: bool = False,
    ) -> None:
        self.task = parser.task
        self.parser = parser
        self.solver = solver
        """The outermost strategy or, without one, the solver itself."""
        self._innermost = innermost
        self.run = uuid.uuid4().hex
        """What its requests carry as ``run``. A new value starts a solver's caps afresh."""
        self._grader = Grader(parser, innermost.name, strategies)
        self._step_grader = StepGrader(self.task)
        self._build_dry_run = rehearsal
        task = self.task
        self._posed: Callable[[Any], Any] = (
            task.without_answer if is_labelled(task) and not is_dry_run else lambda problem: problem
        )

    @property
    def calls(self) -> int:
        """How many requests have really reached the innermost solver."""
        return self._innermost.calls

    @property
    def trusted_height(self) -> int | None:
        """The innermost solver's, whatever the strategies make of it."""
        return self._innermost.trusted_height

    def estimate_calls(self, inputs: Iterable[Item | str]) -> int | None:
        """Count the calls that a metered solver would get if it were always right. It gets none.

        Args:
            inputs: Texts or items.

        Returns:
            The number of calls, or None if no solver is metered.
        """
        if self._build_dry_run is None:
            return None
        return sum(record.calls for record in self._build_dry_run().stream(inputs))

    def generate(self, n: int, *, seed: int = 0) -> Iterator[Item]:
        """Generate problems.

        Args:
            n: How many.
            seed: Each problem depends on this and on its position, never on ``n``.

        Returns:
            The items, one at a time.
        """
        return generate_items(self.parser, n, seed)

    def solve(
        self,
        inputs: Iterable[Item | str],
        *,
        seed: int = 0,
        trace: bool = False,
        keep_steps: bool = False,
    ) -> list[Record]:
        """Solve problems and grade the answers.

        Args:
            inputs: Texts or items, or a single text.
            seed: Fixes the solver's and the strategies' randomness.
            trace: Whether each record gets the steps that led to its answer, worded for people.
            keep_steps: Whether each record's details get those steps graded, as a run with
                ``--trace`` stores them.

        Returns:
            One record for each input, in order. A problem that cannot be read or solved gets a
            record too, with its ``status`` and ``reason``.
        """
        return list(self.stream(inputs, seed=seed, trace=trace, keep_steps=keep_steps))

    def stream(
        self,
        inputs: Iterable[Item | str],
        *,
        seed: int = 0,
        trace: bool = False,
        keep_steps: bool = False,
    ) -> Iterator[Record]:
        """Like ``solve``, but yield the records batch by batch, in bounded memory."""
        grader = self._grader
        for batch in _batches(as_items(inputs)):
            items = [parse_item(self.parser, item) for item in batch]
            requests = [
                Request(
                    self._posed(item.problem),
                    item.id,
                    seed,
                    trace=trace,
                    run=self.run,
                    keep_steps=keep_steps,
                )
                for item in items
                if not item.error
            ]
            attempts = iter(self.solver.solve(requests))
            for item in items:
                if item.error:
                    yield grader.invalid(item)
                    continue
                record = grader.grade(item, attempt := next(attempts))
                if keep_steps:
                    record = self._step_grader.add_steps(record, item.problem, attempt)
                yield record


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    characters = 0
    try:
        for item in items:
            batch.append(item)
            characters += len(item.text) + (len(str(item.columns)) if item.columns else 0)
            if len(batch) >= _BATCH_ITEMS or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except Exception:
        yield batch  # What was read before the input broke off is still solved.
        raise
    yield batch
