"""The rules for tasks and parsers."""

import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nsr.core.devkit.conformance.rules import Rule
from nsr.core.formats.prompts import write_prompt
from nsr.core.formats.replies import read_reply
from nsr.core.specs.abilities import Decomposable, Promptable, Tokenizable
from nsr.core.specs.sequence_task import SequenceTask
from nsr.core.specs.task import Parser
from nsr.core.values.errors import ParseError
from nsr.core.values.text import shorten

_PROBLEMS = 16
_NONSENSE = ("", " ", "(", ")", "[", "\0", "?? !! ??", "\N{SNOWMAN}", "1 " * 50)


@dataclass
class TaskSubject:
    """A task and a parser, under one of the task's ``check_options``."""

    make: Callable[[], Parser[Any]]

    @cached_property
    def parser(self) -> Parser[Any]:
        return self.make()

    @cached_property
    def solved(self) -> list[tuple[Any, Any]]:
        task = self.parser.task
        problems = (task.sample(0, number) for number in range(1, _PROBLEMS + 1))
        return [(problem, task.reference(problem)) for problem in problems]


def shown(value: Any) -> str:
    return f"'{shorten(str(value), 60)}'"


def _is_seeded(subject: TaskSubject) -> Iterator[str]:
    again = subject.make().task
    for number, (problem, _) in reversed(list(enumerate(subject.solved, 1))):
        if str(other := again.sample(0, number)) != str(problem):
            yield f"problem {number} was {shown(problem)} and then {shown(other)}"


def _accepts_reference(subject: TaskSubject) -> Iterator[str]:
    task = subject.parser.task
    for problem, answer in subject.solved:
        if not task.grade(problem, answer).correct or task.check(problem, answer) is None:
            yield f"it rejects its own answer to {shown(problem)}"


def _rejects_wrong(subject: TaskSubject) -> Iterator[str]:
    """Another problem's answer can be right by chance, but not for them all."""
    task = subject.parser.task
    pairs = [
        (problem, other)
        for (problem, own), (_, other) in itertools.permutations(subject.solved, 2)
        if task.dump_answer(own) != task.dump_answer(other)
    ]
    judges: dict[str, Callable[[Any, Any], Any]] = {
        "grade": lambda problem, other: task.grade(problem, other).correct,
        "check": lambda problem, other: task.check(problem, other) == other,
        "same_answer": lambda problem, other: task.same_answer(
            problem, task.reference(problem), other
        ),
    }
    if not pairs and len(task.check_options) == 1:
        yield f"all {_PROBLEMS} problems have one answer, so no wrong one can be tried"
    by_answer = defaultdict(list)
    for problem, other in pairs:
        by_answer[str(task.dump_answer(other))].append((problem, other))
    for (name, accepts), (answer, own) in itertools.product(judges.items(), by_answer.items()):
        if len(own) > 2 and all(accepts(*pair) for pair in own):
            yield f"{name} takes {shown(answer)} for every problem, such as {shown(own[0][0])}"


def _stores_answers(subject: TaskSubject) -> Iterator[str]:
    task = subject.parser.task
    if hasattr(task, "scorecard"):
        type(task).scorecard()  # As a report calls it, with no task at hand.
    for problem, answer in subject.solved:
        json.dumps([dict(task.describe(problem)), dict(task.grade(problem, answer).details)])
        stored = json.loads(json.dumps(task.dump_answer(answer)))
        if not task.grade(problem, task.load_answer(stored)).correct:
            yield f"the answer stored as {shown(stored)} is wrong once it is loaded"


def _abilities_agree(subject: TaskSubject) -> Iterator[str]:
    task: Any = subject.parser.task
    has_trees, has_prompts = (isinstance(task, each) for each in (Decomposable, Promptable))
    for problem, answer in subject.solved:
        returned = {}
        if has_trees:
            returned["to_tree and from_tree"] = task.reference(
                task.from_tree(task.to_tree(problem))
            )
            returned["answer_tree and from_tree"] = task.reference(
                task.from_tree(task.answer_tree(answer))
            )
        if _has_tokens(task, problem):
            returned["encode_answer and decode_answer"] = task.decode_answer(
                task.encode_answer(answer)
            )
        if has_prompts:
            if not isinstance(task, SequenceTask) or task.rules:  # They are optional there.
                write_prompt(task, problem)
            reply = f"<answer>{task.write_answer(problem, answer)}</answer>"
            returned["write_answer and read_answer"] = read_reply(task, problem, reply).answer
        for methods, other in returned.items():
            if other is None or not task.same_answer(problem, answer, other):
                yield f"{methods} change the answer to {shown(problem)}"


def _states_the_length(subject: TaskSubject) -> Iterator[str]:
    task: Any = subject.parser.task
    is_exact = isinstance(task, SequenceTask) and not task.terminated
    for problem, answer in subject.solved:
        if _has_tokens(task, problem) and (most := task.answer_length(problem)) is not None:
            size = len(task.encode_answer(answer))
            if size > most or (is_exact and size < most):
                yield f"it gives {most} for {shown(problem)}, whose answer has {size}"


def _has_tokens(task: Any, problem: Any) -> bool:
    return isinstance(task, Tokenizable) and {*task.encode_problem(problem)} <= {*task.vocabulary()}


def _round_trips(subject: TaskSubject) -> Iterator[str]:
    task, parser = subject.parser.task, subject.parser
    for problem, answer in subject.solved:
        again = parser.parse(text := parser.format(problem))
        if str(again) != str(problem) or not task.grade(again, answer).correct:
            yield f"{shown(problem)} is written {shown(text)} and read back as {shown(again)}"


def _reports_bad_text(subject: TaskSubject) -> Iterator[str]:
    parser = subject.parser
    texts = [parser.format(problem) for problem, _ in subject.solved[:4]]
    for text in (*_NONSENSE, *(each[: len(each) // 2] for each in texts)):
        try:
            parser.parse(text)
        except ParseError:
            continue
        except Exception as error:
            yield f"it raised {type(error).__name__} on {shorten(text, 60)!r}"


TASK_RULES = (
    Rule(
        "the same seed gives the same problems",
        "draw only from the rng that generate is given, and give problems a __str__",
        _is_seeded,
    ),
    Rule(
        "it accepts its reference answer",
        "make grade and check agree with reference",
        _accepts_reference,
    ),
    Rule(
        "it rejects wrong answers",
        "judge the answer against the problem, as the default grade does",
        _rejects_wrong,
    ),
    Rule(
        "answers can be stored",
        "give JSON values from dump_answer and describe, and undo dump_answer in load_answer",
        _stores_answers,
    ),
    Rule(
        "answer_length fits its answers",
        "count the answer's tokens; a SequenceTask may give more only if it sets terminated",
        _states_the_length,
    ),
    Rule(
        "its abilities keep the answer",
        "make each of the two methods undo the other",
        _abilities_agree,
    ),
)
PARSER_RULES = (
    Rule(
        "it reads what it writes", "make parse(format(problem)) give the same problem", _round_trips
    ),
    Rule(
        "bad text is a ParseError",
        "raise nsr.ParseError(message, text, offset), so that the user sees the place",
        _reports_bad_text,
    ),
)
