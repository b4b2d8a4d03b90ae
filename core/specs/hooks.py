"""The pluggy hooks through which a plugin announces its components."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pluggy

from nsr.core.values.errors import NsrError

PROJECT = "nsr"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a plugin's ``nsr_tasks``, ``nsr_parsers``, ``nsr_solvers`` or ``nsr_strategies``."""

API_VERSION = 3
"""It goes up when a release adds to what plugins can use."""


def requires_api(version: int) -> None:
    """Call this first in a plugin, so that an older nsr refuses it with a clear reason.

    Args:
        version: The ``API_VERSION`` that the plugin was written for.

    Raises:
        NsrError: This nsr is older.
    """
    if version > API_VERSION:
        raise NsrError(
            f"it is written for nsr's plugin API {version}, and this nsr has API {API_VERSION}; "
            "upgrade nsr"
        )


@dataclass(frozen=True)
class Entry:
    """A light description of a component, which can be listed without importing it."""

    name: str
    """What a user types, as in ``--solver NAME``."""
    summary: str
    """One line for ``nsr list``."""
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
