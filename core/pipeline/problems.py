"""The two ways an item gets its problem: generated, or parsed from its text."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeGuard

from nsr.core.pipeline.guard import OUT_OF_MEMORY
from nsr.core.specs.abilities import Labelled, Partitioned, ReadsFiles
from nsr.core.specs.task import Parser, Task
from nsr.core.values.errors import LimitError, NsrError, ParseError, explain
from nsr.core.values.items import Item
from nsr.core.values.text import counted

log = logging.getLogger(__name__)

NO_PROBLEMS = "the task's options leave no problem to pose"


def problem_count(task: Task[Any, Any]) -> int | None:
    return task.problem_count() if isinstance(task, Partitioned) else None


def is_labelled(task: object) -> TypeGuard[Labelled]:
    return issubclass(type(task), Labelled)  # Unlike isinstance, this is cached.


def generate_items(parser: Parser[Any], n: int, seed: int) -> Iterator[Item]:
    if (count := problem_count(parser.task)) == 0:
        raise NsrError(NO_PROBLEMS)
    if count is not None and count < n:
        log.info("the split has only %s", counted(count, "problem"))
    for number in range(1, min(n, count or n) + 1):
        yield item_of(parser, parser.task.sample(seed, number), number)


def item_of(parser: Parser[Any], problem: Any, number: int) -> Item:
    """Wrap a problem that the task made, with its text, its label and its measures."""
    task, text = parser.task, parser.format(problem)
    try:
        label = parser.dump_answer(task.reference(problem), text)
    except LimitError:
        label = None
    return Item(text, id=str(number), label=label, problem=problem, measures=task.describe(problem))


def reference_value(task: Task[Any, Any], problem: Any) -> Any:
    """Give the reference answer as a JSON value, or None if finding it is past a limit."""
    try:
        return task.dump_answer(task.reference(problem))
    except LimitError:
        return None


def as_items(inputs: Iterable[Item | str]) -> Iterator[Item]:
    """Turn texts into items, and number the items that have no id by position."""
    for number, each in enumerate([inputs] if isinstance(inputs, str) else inputs, 1):
        item = Item(each) if isinstance(each, str) else each
        yield item if item.id else replace(item, id=str(number))


def parse_item(parser: Parser[Any], item: Item) -> Item:
    """Return the item with either its problem or its error filled in."""
    if item.error or item.problem is not None:
        return item
    try:
        if is_labelled(parser.task):
            return parser.task.read_item(item)
        if item.format and isinstance(parser.task, ReadsFiles):
            own = parser.task.file_parser()
            if type(own) is not type(parser):
                item = replace(item, text=parser.format(own.parse(item.text)), format=None)
        problem = parser.parse(item.text)
        return replace(item, problem=problem, measures=parser.task.describe(problem))
    except ParseError as error:
        if item.source and "\n" not in item.text:  # The source already names the line.
            return replace(item, error=f"column {error.column}: {error.message}\n{error.excerpt}")
        return replace(item, error=str(error))
    except NsrError as error:
        return replace(item, error=str(error))
    except MemoryError:
        return replace(item, error=OUT_OF_MEMORY.message)
    except Exception as error:
        log.debug("%s raised", parser.name, exc_info=error)
        return replace(item, error=f"the parser {parser.name} raised {explain(error)}")
