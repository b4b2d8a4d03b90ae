"""Task and Parser: what a problem is, and how it is written."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Generic

from nsr.core.specs.options import Component
from nsr.core.values.attempts import Step
from nsr.core.values.contracts import TERMINATOR
from nsr.core.values.hashes import derive_seed
from nsr.core.values.records import Record
from nsr.core.values.types import Answer, Problem


@dataclass(frozen=True)
class Grade:
    """The verdict on one answer.

    Attributes:
        correct: Whether the answer is right.
        details: Further fields for its record, as JSON values.
        reason: What is wrong, for people.
        ill_posed: The problem itself is at fault, so the record is ``invalid`` whatever the answer.
        marks: Caveats about the problem, which join those of the attempt in the record.
    """

    correct: bool
    details: Mapping[str, Any] = field(default_factory=dict)
    reason: str | None = None
    ill_posed: bool = False
    marks: frozenset[str] = frozenset()


class Task(Component, ABC, Generic[Problem, Answer]):
    """Defines problems and answers. ``TreeTask`` and ``SequenceTask`` need less code.

    A task must write ``generate`` and ``reference``. Traces and messages show a problem as
    ``str(problem)``. Abilities such as ``Tokenizable`` open it to nsr's general solvers.

    Attributes:
        check_options: Settings of its options that give the varied, small problems of
            ``nsr plugin check``. With none, it checks only that the task loads.
        default_parser: The general parser to use if none is made for this task.
        default_solver: The general solver to use if none is made for this task.
        record_fields: The fields that only some of its records have, or that it reads back. A
            file's column never takes such a name, even in a record that lacks the field.

    Examples:
        >>> class Double(nsr.Task[int, int]):
        ...     def generate(self, rng):
        ...         return rng.randrange(100)
        ...     def reference(self, problem):
        ...         return 2 * problem
        >>> Double().grade(21, 42).correct
        True
    """

    check_options: ClassVar[Sequence[Mapping[str, Any]]] = ({},)
    default_parser: ClassVar[str | None] = None
    default_solver: ClassVar[str | None] = None
    record_fields: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def generate(self, rng: Random) -> Problem:
        """Draw one problem, at the difficulty that the options set, using only ``rng``."""

    def sample(self, seed: int, number: int) -> Problem:
        """Give a run's problem of this number, from 1. By default each is drawn on its own."""
        return self.generate(Random(derive_seed(seed, "generate", number)))

    @abstractmethod
    def reference(self, problem: Problem) -> Answer:
        """Compute a right answer. It is for grading and training, never for solving."""

    def grade(self, problem: Problem, answer: Answer) -> Grade:
        """Judge an answer. By default it must be the same as the reference."""
        return Grade(self.same_answer(problem, answer, self.reference(problem)))

    def same_answer(self, problem: Problem, first: Answer, second: Answer) -> bool:
        """Say whether two answers count as one, as in a vote."""
        return first == second

    def best_answer(self, problem: Problem, answers: Sequence[Answer]) -> int:
        """Give the position of the answer that stands for a group of same answers."""
        return 0

    def check(self, problem: Problem, answer: Answer) -> Answer | None:
        """Accept an answer by returning it, trim it by returning another, or reject it."""
        return answer if self.grade(problem, answer).correct else None

    def describe(self, problem: Problem) -> Mapping[str, Any]:
        """Give the measures of difficulty that a record carries, as JSON values."""
        return {}

    def answer_length(self, problem: Problem) -> int | None:
        """Give the most tokens that an answer can have, without solving the problem.

        A network gets just this much room. With None, its room grows with the problem, to twice
        what its training data suggest.
        """
        return None

    def step_labels(self, problem: Problem) -> Mapping[int, Answer]:
        """Give intermediate answers, by the position from 0 of the token that settles each.

        They are for training, with ``labels=steps`` or a scratchpad. A task that has trees need
        not write this, since it has the answers to its subtrees.
        """
        return {}

    def scored_tokens(self, answer: Answer) -> Sequence[str] | None:
        """Give the tokens of an answer that ``token_accuracy`` compares, or None to have none.

        Where an answer chooses its own length, the last is ``nsr.TERMINATOR``.
        """
        return None

    def token_accuracy(
        self, reference: Answer, answer: Answer | None, overrun: Sequence[str] = ()
    ) -> float | None:
        """Give the share of the reference's ``scored_tokens`` that an answer has in their places.

        No answer scores 0. Tokens past the reference's end are wrong, unless it has a terminator.
        The attempt's ``overrun`` then fills the places after the answer's own terminator.
        """
        if (right := self.scored_tokens(reference)) is None:
            return None
        if answer is None or (given := self.scored_tokens(answer)) is None:
            return 0.0
        size = max(len(right), len(given))
        if TERMINATOR in right[-1:]:
            size, given = len(right), [*given, *overrun]
        return sum(a == b for a, b in zip(right, given, strict=False)) / size if size else 1.0

    def dump_answer(self, answer: Answer) -> Any:
        """Turn an answer into the JSON value that a record holds."""
        return answer

    def load_answer(self, value: Any) -> Answer:
        """Read a record's answer or a file's label; raise ``ValueError`` if it is neither."""
        return value  # type: ignore[no-any-return]

    def present(self, record: Record) -> Step | None:
        """Word a record's answer for a terminal or page: a line, with supporting lines beneath."""
        return None


class Parser(Component, ABC, Generic[Problem]):
    """Turns text into the problems of one task, and back.

    Args:
        task: The task whose problems it reads.
        options: An instance of its ``Options``. By default, their defaults.
    """

    def __init__(self, task: Task[Problem, Any], options: Any = None) -> None:
        super().__init__(options)
        self.task = task

    @abstractmethod
    def parse(self, text: str) -> Problem:
        """Read one problem, or raise ``ParseError``."""

    @abstractmethod
    def format(self, problem: Problem) -> str:
        """Write a problem so that ``parse`` gives it back."""

    def dump_answer(self, answer: Any, text: str) -> Any:
        """Write an answer for a record. Override this to answer in the parser's own syntax.

        Args:
            answer: The answer to a problem.
            text: That problem as it was given, so that the answer can follow its style.

        Returns:
            A JSON value. By default, what the task's ``dump_answer`` gives.
        """
        return self.task.dump_answer(answer)

    def load_answer(self, value: Any, text: str) -> Any:
        """Undo ``dump_answer``, for a record's answer or a file's label.

        Args:
            value: A JSON value.
            text: The problem as it was given.

        Returns:
            The answer. If the value is none, it raises ``ValueError``.
        """
        return self.task.load_answer(value)
