"""Grading as a reward for reinforcement learning."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nsr.core.formats.replies import read_reply
from nsr.core.pipeline.compose import load_parser
from nsr.core.pipeline.problems import is_labelled, parse_item
from nsr.core.registry.components import Choice
from nsr.core.registry.registry import Registry
from nsr.core.specs.abilities import Promptable, Rewarding
from nsr.core.values.errors import LimitError, NsrError
from nsr.core.values.items import Item
from nsr.core.values.text import shorten
from nsr.core.values.types import FilePath


def reward_function(
    task: Choice,
    *,
    parser: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Callable[..., list[float]]:
    """Make a reward function in the form that TRL's trainers call.

    Args:
        task: A ``Promptable`` task, by name or class. If it is ``Rewarding``, it gives partial
            credit. Otherwise a correct answer gets 1.
        parser: As for ``compose``.
        options: As for ``compose``.
        kb: As for ``compose``.
        registry: As for ``compose``.

    Returns:
        A function of ``completions``, each a text or a list of chat messages, and ``input``, the
        text of each problem. It gives a number from 0 to 1 for each, and 0 where no answer can be
        read. A ``Labelled`` task finds its answers in the other columns. Any other ignores them.

    Examples:
        >>> reward = nsr.reward_function("boolean")
        >>> replies = ["<answer>a</answer>", "<answer>a & a</answer>", "<answer>~a</answer>"]
        >>> reward(completions=replies, input=["a & a & a & a & a"] * 3)
        [1.0, 0.75, 0.0]
    """
    return _Reward(task, parser, options, kb, registry)


class _Reward:
    def __init__(
        self,
        task: Choice,
        parser: Choice | None,
        options: Mapping[str, Any] | None,
        kb: FilePath | None,
        registry: Registry | None,
    ) -> None:
        self._arguments = (task, parser, options, kb, registry)
        self._parser = load_parser(registry, task, parser, options, kb)
        name = self._parser.task.name
        if not isinstance(self._parser.task, Promptable):
            raise NsrError(f"the task {name} cannot read replies")
        self.__name__ = f"nsr_{name}"  # TRL logs a reward under this.

    def __reduce__(self) -> tuple[Any, ...]:
        """A trainer may send it to another process, which then builds the task anew."""
        return _Reward, self._arguments

    def __call__(
        self,
        prompts: Any = None,
        completions: Sequence[Any] = (),
        input: Sequence[str] | None = None,
        **columns: Any,
    ) -> list[float]:
        if input is None or isinstance(input, str) or len(input) != len(completions):
            raise NsrError(
                "a reward needs the problem of each completion in the column 'input', "
                "which `nsr generate --prompts` writes"
            )
        if is_labelled(self._parser.task):
            lists = {k: v for k, v in columns.items() if type(v) is list and len(v) == len(input)}
            rows = ({name.lower(): lists[name][n] for name in lists} for n in range(len(input)))
            labelled = map(self._labelled, input, rows)
            return list(map(self._score, labelled, map(_reply, completions)))
        problems = {text: self._parser.parse(text) for text in dict.fromkeys(input)}
        pairs = zip(input, completions, strict=True)
        return [self._score(problems[text], _reply(each)) for text, each in pairs]

    def _labelled(self, text: str, row: Mapping[str, Any]) -> Any:
        if (item := parse_item(self._parser, Item(text, columns=row))).error:
            raise NsrError(f"cannot reward an answer to {shorten(text)!r}: {item.error}")
        return item.problem

    def _score(self, problem: Any, reply: str) -> float:
        task = self._parser.task
        try:
            if (attempt := read_reply(task, problem, reply)).failure:
                return 0.0
            if isinstance(task, Rewarding):
                return float(task.reward(problem, attempt.answer))
            return float(task.grade(problem, attempt.answer).correct)
        except LimitError:  # An answer too large to check must not stop a training.
            return 0.0


def _reply(completion: Any) -> str:
    if isinstance(completion, str):
        return completion
    own = [each for each in completion if each.get("role", "assistant") == "assistant"]
    content = (own[-1].get("content") if own else None) or ""
    return content if isinstance(content, str) else "".join(e.get("text", "") for e in content)
