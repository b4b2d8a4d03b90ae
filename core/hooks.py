"""The pluggy hooks through which a plugin announces its components."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pluggy

PROJECT = "nsr"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@dataclass(frozen=True)
class Entry:
    """A light description of a component, which can be listed without importing it."""

    name: str
    summary: str
    target: str | type
    """The class, or ``"package.module:Class"`` to import it on first use."""
    tasks: Sequence[str] = ()
    """The tasks served. Empty means any task with the abilities that the class needs."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]*", self.name):
            raise ValueError(f"the name '{self.name}' may hold only letters, digits, - and _")
        if isinstance(self.tasks, str):
            raise ValueError(f"tasks must be a list of names, such as ['{self.tasks}']")


class Hooks(Protocol):
    """A plugin is a module that implements any of these, each marked ``@nsr.hookimpl``."""

    @hookspec
    def nsr_tasks(self) -> Iterable[Entry]:
        """Announce subclasses of ``Task``."""

    @hookspec
    def nsr_parsers(self) -> Iterable[Entry]:
        """Announce subclasses of ``Parser``."""

    @hookspec
    def nsr_solvers(self) -> Iterable[Entry]:
        """Announce subclasses of ``Solver``."""

    @hookspec
    def nsr_strategies(self) -> Iterable[Entry]:
        """Announce subclasses of ``Strategy``."""
