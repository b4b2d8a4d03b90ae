"""Finding plugins, and what is known of their components before those are imported."""

import importlib.util
import inspect
import logging
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pluggy

from nsr.core.specs.hooks import PROJECT, Entry, Hooks
from nsr.core.specs.options import Component, Options
from nsr.core.specs.solver import Solver, Strategy, Trainable
from nsr.core.specs.task import Parser, Task
from nsr.core.values.errors import NsrError, explain
from nsr.core.values.text import suggest

log = logging.getLogger(__name__)

PLURALS = {"task": "tasks", "parser": "parsers", "solver": "solvers", "strategy": "strategies"}
BASES: dict[str, type[Component]] = {
    "task": Task,
    "parser": Parser,
    "solver": Solver,
    "strategy": Strategy,
}

Choice = str | type[Component]
"""A component as a caller gives it: by its name or by its class."""

HOOKS = {f"nsr_{plural}": kind for kind, plural in PLURALS.items()}


@dataclass(frozen=True)
class ComponentInfo:
    """A component as one plugin announced it."""

    kind: str
    plugin: str
    name: str
    summary: str
    tasks: tuple[str, ...]
    target: str | type

    @property
    def qualified_name(self) -> str:
        return f"{self.plugin}/{self.name}"

    def is_named(self, choice: Choice) -> bool:
        if isinstance(choice, str):
            return choice in (self.name, self.qualified_name)
        return self.target in (choice, f"{choice.__module__}:{choice.__qualname__}")

    def load(self) -> Any:
        """Import the component's class."""
        about = f"the {self.kind} {self.qualified_name}"
        try:
            cls = pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target
        except (Exception, SystemExit) as error:
            raise NsrError(f"{about} failed to load: {explain(error)}") from error
        base = BASES[self.kind]
        if not (isinstance(cls, type) and issubclass(cls, base)):
            raise NsrError(f"{about} must be a subclass of nsr.{base.__name__}")
        if inspect.isabstract(cls):
            missing = ", ".join(sorted(vars(cls)["__abstractmethods__"]))
            raise NsrError(f"{about} must implement {missing}")
        return cls

    def option_models(self) -> dict[str, type[Options]]:
        """Give the component's options by purpose: ``run`` and, if it learns, ``train``."""
        cls = self.load()
        training = {"train": cls.TrainingOptions} if issubclass(cls, Trainable) else {}
        return {"run": cls.Options, **training}


class Discovery(NamedTuple):
    components: list[ComponentInfo]
    modules: dict[str, object]
    """Of the plugins that loaded, by name."""
    failures: list[tuple[str, str]]
    """The name and cause of each that did not."""


def discover(listed: Mapping[str, str | Path | None]) -> Discovery:
    """Load the listed plugins and the installed ones, except those listed as None."""
    sources = [(name, source) for name, source in listed.items() if source]
    sources += sorted(
        (point.name, point.value)
        for point in metadata.entry_points(group=PROJECT)
        if listed.get(point.name, "") not in (None, point.value)
    )
    found = Discovery([], {}, [])
    taken: dict[str, str | Path] = {}
    for name, source in sources:
        try:
            if taken.setdefault(name, source) != source:
                raise NsrError(
                    f"{source} and {taken[name]} are both called '{name}'; list {source} under "
                    "another name in a registry file"
                )
            plugin = _run_file(source) if isinstance(source, Path) else pkgutil.resolve_name(source)
            found.components.extend(_components_of(name, plugin))
            found.modules[name] = plugin
        except (Exception, SystemExit) as error:
            log.debug("plugin %s raised", name, exc_info=error)
            found.failures.append((name, explain(error)))
    return found


def _run_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"nsr_local_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    # Dataclasses and pydantic look a class's module up while the class is being defined.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _components_of(name: str, plugin: object) -> list[ComponentInfo]:
    # A manager of its own keeps one plugin's faults from the others and tells whose entry is whose.
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    manager.register(plugin, name)
    components = []
    for hook in manager.get_hookcallers(plugin) or ():
        if hook.name not in HOOKS:
            raise NsrError(f"unknown hook '{hook.name}'; {suggest(hook.name, HOOKS)}")
        for entries in hook():
            for entry in [entries] if isinstance(entries, Entry) else entries:
                if not isinstance(entry, Entry):
                    raise NsrError(f"{hook.name} must return nsr.Entry objects, not {entry!r}")
                kind, tasks = HOOKS[hook.name], tuple(entry.tasks)
                components.append(
                    ComponentInfo(kind, name, entry.name, entry.summary, tasks, entry.target)
                )
    if not components:
        raise NsrError("it announces nothing; are its hooks marked @nsr.hookimpl?")
    return components
