"""The contract between ``nsr certify`` and a solver that brings its own proof."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from nsr.core.specs.solver import Strategy
from nsr.core.specs.training import OnProgress


@dataclass(frozen=True, kw_only=True)
class Proof:
    """What a solver's own check found. It holds if it is decided and has no counterexample.

    Attributes:
        scope: One word for programs: ``all`` for every problem of the task's language, or
            ``steps`` for every step that recursion can ask about.
        covers: The same for people, to follow "right on", such as "every expression".
        checked: How many cases were checked.
        unit: What those cases are, in the plural.
        counterexamples: Problems that the solver gets wrong, shortest first. nsr solves the
            first few again, to show them and to confirm that they are wrong.
        lists_all: Whether these are all that it gets wrong in this scope. Otherwise nsr takes it
            that the check stopped at them, and says "at least" of their number.
        undecided: Why the check could not be finished, if so.
        smallest_margin: The least lead of any choice that the solver made.
        details: Further figures, as JSON values.
        draw: Gives a drawing of the solver in Graphviz's language DOT, for ``--draw``.
    """

    scope: str
    covers: str
    checked: int
    unit: str = "problems"
    counterexamples: Sequence[Any] = ()
    lists_all: bool = False
    undecided: str | None = None
    smallest_margin: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    draw: Callable[[], str] | None = None


@runtime_checkable
class Certifiable(Protocol):
    """A solver that has a stronger check than solving every problem up to a height."""

    def prove(self, strategies: Sequence[Strategy], on_progress: OnProgress) -> Proof | None:
        """Check the solver. ``nsr certify`` calls this unless it is given a height.

        Args:
            strategies: The strategies around the solver, outermost first.
            on_progress: Takes the work done, the work in all, and current figures.

        Returns:
            The result, or None if the proof says nothing about the solver under these
            strategies. nsr then solves every problem up to a height.
        """
