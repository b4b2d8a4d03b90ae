"""One problem on its way into a pipeline."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Item:
    """A problem's text and what is known about it so far.

    Attributes:
        text: The problem as it was written.
        id: Left empty, it becomes the item's position in the input, counted from 1.
        source: The file and line.
        label: The answer that the file or the generator gave. No solver sees it.
        reply: A model's reply to be graded, if the file has a column for one.
        stop: Why that reply ended, in a provider's words.
        error: Why the item cannot be read.
        problem: The problem itself, once it is generated or parsed.
        measures: What ``Task.describe`` says of the problem.
        format: The task's own file format that it came from, if it came from one.
        columns: The other columns of its row, by name in lower case. They join its record.

    Examples:
        >>> item = nsr.Item("1 & 0", id="q1", label="false")
        >>> nsr.compose("boolean", solver="exact").solve([item])[0].id
        'q1'
    """

    text: str
    _: KW_ONLY
    id: str = ""
    source: str | None = None
    label: Any = None
    reply: str | None = None
    stop: str | None = None
    error: str | None = None
    problem: Any = None
    measures: Mapping[str, Any] = field(default_factory=dict)
    format: str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)

    def column(self, name: str) -> Any:
        """Give another column's value, or None. Dots reach into nested JSON."""
        return reach(self.columns, name)

    @property
    def place(self) -> str:
        """Where a message sends the user."""
        return self.source or f"problem {self.id}"


def reach(value: Any, name: str) -> Any:
    """Give the value under a name such as ``meta.hops``, in any case, or None."""
    name = name.strip().casefold()
    while isinstance(value, Mapping | list):
        pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
        named = {str(key).strip().casefold(): each for key, each in pairs}
        if name in named:
            return named[name]
        step, _, name = name.partition(".")
        value = named.get(step)
    return None
