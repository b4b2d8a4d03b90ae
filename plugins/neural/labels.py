"""A task's intermediate labels, which ``labels=steps`` and the scratchpad both learn from.

They are those of ``Task.step_labels``. A task that has trees need declare none: each subtree's
answer is then a label, where that subtree ends.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import nsr

Labels = Literal["final", "steps"]
"""The values of a network's option ``labels``."""


class Step(NamedTuple):
    """An intermediate answer, and in a tree the one operator over earlier answers that has it."""

    question: Any
    answer: Any


class Part(NamedTuple):
    """A problem or one of its subtrees, with intermediate answers by the position of a token."""

    tokens: tuple[str, ...]
    answer: Any
    labels: dict[int, Any]


def declares_steps(task: Any) -> bool:
    return type(task).step_labels is not nsr.Task.step_labels


def has_steps(task: Any) -> bool:
    return declares_steps(task) or isinstance(task, nsr.Decomposable)


class Steps:
    """The intermediate answers to a task's problems, for a network that reads ``encode``."""

    def __init__(self, task: Any, encode: Callable[[Any], Sequence[str]]) -> None:
        if not has_steps(task):
            raise nsr.NsrError(
                f"the task {task.name} has no intermediate labels to learn from; "
                "it needs trees, or a method step_labels"
            )
        self._task, self._encode = task, encode
        self._are_declared = declares_steps(task)
        self._solve = lru_cache(maxsize=100_000)(self._solve_step)

    def in_order(self, problem: Any) -> list[Step]:
        if self._are_declared:
            return [Step(None, each) for _, each in sorted(self.by_token(problem).items())]
        return [step for _, step in self._reduce(self._task.to_tree(problem)) if step]

    def by_token(self, problem: Any) -> dict[int, Any]:
        return self.parts(problem)[-1].labels

    def parts(self, problem: Any, most_tokens: float = math.inf) -> list[Part]:
        """Give the subtrees that have an operator and then the problem, if they are so short."""
        task = self._task
        if self._are_declared:
            tokens, labels = tuple(self._encode(problem)), dict(task.step_labels(problem))
            if not all(0 <= position < len(tokens) for position in labels):
                text = nsr.shorten(str(problem))
                raise nsr.NsrError(f"a step label of {task.name} is at no token of {text}")
            return [Part(tokens, task.reference(problem), labels)] * (len(tokens) <= most_tokens)
        tree, found = task.to_tree(problem), []
        done: list[Part | None] = []
        for end, (start, step) in enumerate(self._reduce(tree), 1):
            operands = _pop(done, tree.arities[end - 1])
            part, is_root = None, end == len(tree)
            if None not in operands:
                subtree = nsr.Tree(tree.labels[start:end], tree.arities[start:end])
                tokens = tuple(self._encode(problem if is_root else task.from_tree(subtree)))
                answer = task.reference(problem) if is_root else step and step.answer
                part = _part(tokens, answer, operands) if len(tokens) <= most_tokens else None
            if part and (step or is_root):
                found.append(part)
            done.append(part)
        return found

    def _reduce(self, tree: nsr.Tree) -> Iterator[tuple[int, Step | None]]:
        """Give each node's first descendant and, unless it is a leaf, its step."""
        done: list[tuple[int, nsr.Tree]] = []
        for node, (label, arity) in enumerate(zip(tree.labels, tree.arities, strict=True)):
            operands = _pop(done, arity)
            own = nsr.Tree.node(label, *(answer for _, answer in operands))
            step, own = self._solve(own) if operands else (None, own)
            done.append((operands[0][0] if operands else node, own))
            yield done[-1][0], step

    def _solve_step(self, tree: nsr.Tree) -> tuple[Step, nsr.Tree]:
        question = self._task.from_tree(tree)
        answer = self._task.reference(question)
        return Step(question, answer), self._task.answer_tree(answer)


def _pop(stack: list[Any], count: int) -> list[Any]:
    return [stack.pop() for _ in range(count)][::-1]


def _part(tokens: tuple[str, ...], answer: Any, operands: Sequence[Part]) -> Part:
    """Carry over the labels of each operand whose own tokens appear, in order, in the whole."""
    labels = {len(tokens) - 1: answer} if operands else {}
    after = 0
    for operand in operands:
        size = len(operand.tokens)
        for start in range(after, len(tokens) - size + 1):
            if tokens[start : start + size] == operand.tokens:
                labels |= {start + position: each for position, each in operand.labels.items()}
                after = start + size
                break
    return Part(tokens, answer, labels)
