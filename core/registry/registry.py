"""Everything that can be composed: the registry files laid over each other, and their plugins."""

import copy
import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsr.core.registry.components import BASES, PLURALS, Choice, ComponentInfo, discover
from nsr.core.registry.files import (
    ExperimentSpec,
    NamedPipeline,
    OptionTable,
    read_experiment,
    read_registry_file,
)
from nsr.core.registry.settings import Setting, describe_options, table_settings
from nsr.core.values.errors import NsrError
from nsr.core.values.text import suggest

log = logging.getLogger(__name__)

_BUILT_IN = Path(__file__).parents[2] / "registry.yaml"
_CLASSES = "class"
"""The plugin that a class belongs to when a caller gives it in place of a name."""


class Registry:
    """The built-in registry, the user's files laid over it in order, and the installed plugins.

    Its public API is the constructor, ``list``, ``show`` and ``failures``.

    Args:
        *paths: Registry files. A path that ends in ``.py`` is a local plugin, named after its file.

    Examples:
        >>> "ast-recursive" in [row["name"] for row in nsr.Registry().list("strategy")]
        True
    """

    def __init__(self, *paths: str | os.PathLike[str]) -> None:
        self._files = [(path, read_registry_file(path)) for path in (_BUILT_IN, *map(Path, paths))]
        self._pipelines = {
            name: (path, pipeline)
            for path, file in self._files
            for name, pipeline in file.pipelines.items()
        }
        self._experiments = {
            name: (path, experiment)
            for path, file in self._files
            for name, experiment in file.experiments.items()
        }
        self._restored: dict[Path, Path] = {}
        self._earlier_defaults: OptionTable = {}
        self.plugins = {
            name: path.parent / source if source and source.endswith(".py") else source
            for path, file in self._files
            for name, source in file.plugins.items()
        }
        for path, _ in self._files:
            if path.suffix == ".py" and self._is_built_in(path.stem):
                raise NsrError(f"{path} would replace the built-in plugin {path.stem}; rename it")
        self.components, self.modules, failures = discover(self.plugins)
        self.failures = dict(failures)
        """The cause for each plugin that did not load."""
        for name, cause in failures:
            log.warning("plugin %s failed to load: %s", name, cause)
        self._warn_of_unknown_names()

    def with_classes(self, **choices: Iterable[Choice | None]) -> "Registry":
        """Give a copy that also has the classes among ``choices``, which go by kind."""
        extended = copy.copy(self)
        extended.components = list(self.components)
        for kind, of_kind in choices.items():
            for choice in (each for each in of_kind if not isinstance(each, str | None)):
                if not (isinstance(choice, type) and issubclass(choice, BASES[kind])):
                    base = f"a subclass of nsr.{BASES[kind].__name__}"
                    raise NsrError(f"a {kind} is given as a name or as {base}, not as {choice!r}")
                if not any(e.kind == kind and e.is_named(choice) for e in extended.components):
                    name = choice.name or choice.__name__
                    extended.components.append(ComponentInfo(kind, _CLASSES, name, "", (), choice))
        return extended

    def superseded(self) -> Iterator[tuple[Path, Path]]:
        """Yield each file that took another's place, with that earlier file."""
        for path, file in self._files:
            for current, replaced in file.superseded.items():
                yield from ((path.parent / current, path.parent / each) for each in replaced)

    def as_it_was(self, defaults: OptionTable, was_used: Callable[[Path], bool]) -> "Registry":
        """Give a registry with a run's earlier defaults, and the superseded files that it used."""
        restored = {now: then.absolute() for now, then in self.superseded() if was_used(then)}
        if not (restored or defaults):
            return self
        other = copy.copy(self)
        other._restored, other._earlier_defaults = restored, defaults
        return other

    @property
    def has_classes(self) -> bool:
        return any(component.plugin == _CLASSES for component in self.components)

    def find(self, kind: str, name: Choice, task: ComponentInfo | None = None) -> ComponentInfo:
        """Resolve a name. A component made for the task beats a general one of that name."""
        of_kind = [component for component in self.components if component.kind == kind]
        named = [component for component in of_kind if component.is_named(name)]
        if not named:
            assert isinstance(name, str)  # A class is there since `with_classes`.
            if name.startswith(f"{_CLASSES}/"):
                raise NsrError(
                    f"the {kind} {name.partition('/')[2]} was given as a class, so it is found "
                    "only from Python, with registry=experiment.registry"
                )
            plugin, slash, _ = name.partition("/")
            if slash and plugin not in (*self.modules, *self.failures):
                advice = f"install the plugin {plugin}, or give its file with --plugin"
                raise NsrError(f"unknown {kind} '{name}'; {advice}")
            names = [
                component.qualified_name if "/" in name else component.name for component in of_kind
            ]
            failed = f" (failed plugins: {', '.join(self.failures)})" if self.failures else ""
            raise NsrError(f"unknown {kind} '{name}'; {suggest(name, names)}{failed}")
        fitting = self._serving(named, task) if task else named
        if task and not fitting:
            served = sorted({each for component in named for each in component.tasks})
            raise NsrError(f"the {kind} '{name}' serves {', '.join(served)}, not {task.name}")
        # So that a new built-in never takes a name from a plugin that already has it.
        fitting = [
            component for component in fitting if not self._is_built_in(component.plugin)
        ] or fitting
        if len(fitting) > 1:
            raise NsrError(_clash(fitting))
        return fitting[0]

    def find_or_default(
        self, kind: str, given: Choice | None, task: ComponentInfo
    ) -> ComponentInfo:
        """A task's default parser or solver is the registry's, or else the task's only one."""
        if given is not None:
            return self.find(kind, given, task)
        for path, file in reversed(self._files):
            for name, defaults in file.tasks.items():
                if self._means(name, task, path is _BUILT_IN) and (
                    choice := getattr(defaults, kind)
                ):
                    return self.find(kind, choice, task)
        of_kind = [component for component in self.components if component.kind == kind]
        own = [component for component in self._serving(of_kind, task) if component.tasks]
        if not own and (general := getattr(task.load(), f"default_{kind}")):
            return self.find(kind, general, task)
        if len(own) != 1:
            raise NsrError(f"the task {task.name} has no default {kind}; name one with --{kind}")
        return own[0]

    def serves(self, component: ComponentInfo, task: ComponentInfo) -> bool:
        """Say whether a component is made for this task, and not just for a namesake of it."""
        is_built_in = self._is_built_in(component.plugin)
        return any(self._means(name, task, is_built_in) for name in component.tasks)

    def _serving(self, components: list[ComponentInfo], task: ComponentInfo) -> list[ComponentInfo]:
        own = [component for component in components if self.serves(component, task)]
        return own or [component for component in components if not component.tasks]

    def _means(self, name: str, task: ComponentInfo, by_built_in: bool) -> bool:
        """Built-ins mean the built-in task of a name, and users their own. Both mean its kin."""
        if not task.is_named(name) or self._is_built_in(task.plugin) == by_built_in:
            return task.is_named(name)
        meant = [
            each.load()
            for each in self.components
            if each.kind == "task"
            and each.is_named(name)
            and self._is_built_in(each.plugin) == by_built_in
        ]
        own = task.load() if meant else object
        return all(issubclass(own, each) or issubclass(each, own) for each in meant)

    def default_settings(self, task: ComponentInfo) -> list[Setting]:
        """Give the option defaults that hold for a task, weakest first."""
        settings = []
        for path, file in self._files:
            tables = [
                each.options
                for name, each in file.tasks.items()
                if self._means(name, task, path is _BUILT_IN)
            ]
            for table in (file.options, *tables):
                settings += table_settings(table, path, is_default=True)
        settings += table_settings(self._earlier_defaults, None, is_default=True)
        return list(map(self._restore, settings))

    def _restore(self, setting: Setting) -> Setting:
        earlier = setting.file and self._restored.get(setting.file.parent / str(setting.value))
        return replace(setting, value=str(earlier)) if earlier else setting

    def pipeline(self, name: str) -> tuple[NamedPipeline, list[Setting]]:
        if name not in self._pipelines:
            raise NsrError(f"unknown pipeline '{name}'; {suggest(name, self._pipelines)}")
        path, pipeline = self._pipelines[name]
        return pipeline, table_settings(pipeline.options, path, is_default=False)

    def experiment(self, name: str) -> tuple[Path, ExperimentSpec]:
        if name not in self._experiments:
            raise NsrError(f"unknown experiment '{name}'; {suggest(name, self._experiments)}")
        path, spec = read_experiment(*self._experiments[name])
        if self._experiments[name][0] is not _BUILT_IN:
            return path, spec
        # A user's task of the same name must not slip into a standard benchmark.
        hidden = {
            each.name: each.qualified_name
            for each in self.components
            if each.kind == "task" and each.name in spec.tasks and self._is_built_in(each.plugin)
            if not self._means(each.name, self.find("task", each.name), by_built_in=True)
        }
        return path, spec.with_tasks_renamed(hidden) if hidden else spec

    def overlaid(self, path: Path) -> "Registry":
        return Registry(*(each for each, _ in self._files[1:]), path)

    def knows(self, name: str) -> bool:
        return any(component.is_named(name) for component in self.components)

    def is_taken(self, name: str) -> bool:
        """Say whether a new plugin must avoid a name. That of a built-in task is free."""
        return name in self.modules or any(
            each.name == name and not (each.kind == "task" and self._is_built_in(each.plugin))
            for each in self.components
        )

    def label(self, component: ComponentInfo) -> str:
        """Give the qualified name if another plugin uses the plain one.

        Built-in namesakes serve different tasks, so they keep the plain name.
        """
        users = {
            e.plugin
            for e in self.components
            if (e.kind, e.name) == (component.kind, component.name)
        }
        is_clear = len(users) == 1 or all(map(self._is_built_in, users))
        return component.name if is_clear else component.qualified_name

    def clashes(self) -> list[str]:
        """Describe each pair of components that a plain name cannot tell apart."""
        return [
            _clash([a, b])
            for a, b in itertools.combinations(self.components, 2)
            if (a.kind, a.name) == (b.kind, b.name)
            and self._is_built_in(a.plugin) == self._is_built_in(b.plugin)
            and (a.tasks == b.tasks or set(a.tasks) & set(b.tasks))
        ]

    def show(self, name: str) -> list[dict[str, Any]]:
        """Describe everything of this name in full. This imports the components.

        Args:
            name: The name of a component, pipeline or experiment.

        Returns:
            What ``nsr show --json`` prints: one mapping for each thing of that name.
        """
        found = [
            {**_listing(component), "options": self._options_of(component)}
            for component in self.components
            if component.is_named(name)
        ]
        if name in self._pipelines:
            pipeline = self._pipelines[name][1].model_dump(mode="json")
            found.append({"kind": "pipeline", "name": name, **pipeline})
        if name in self._experiments:
            experiment = self.experiment(name)[1].model_dump(exclude_defaults=True)
            found.append({"kind": "experiment", "name": name, **experiment})
        if not found:
            names = [
                *(component.name for component in self.components),
                *self._pipelines,
                *self._experiments,
            ]
            raise NsrError(f"nothing is called '{name}'; {suggest(name, names)}")
        return found

    def _is_built_in(self, plugin: str) -> bool:
        return plugin in self._files[0][1].plugins

    def _options_of(self, component: ComponentInfo) -> list[dict[str, Any]]:
        configured = {
            setting.key: setting.value
            for path, file in self._files
            for setting in table_settings(file.options, path, is_default=True)
            if component.is_named(setting.component)
        }
        return [
            {**option, "purpose": purpose, "default": configured.get(key, option["default"])}
            for purpose, model in component.option_models().items()
            for key, option in describe_options(model).items()
        ]

    def _warn_of_unknown_names(self) -> None:
        # Not an error: the name may belong to a plugin that is missing on this machine.
        names = [component.name for component in self.components]
        for path, file in self._files[1:]:
            per_task = [name for defaults in file.tasks.values() for name in defaults.options]
            for name in dict.fromkeys([*file.tasks, *file.options, *per_task]):
                if not self.knows(name):
                    log.warning("%s: nothing is called '%s'; %s", path, name, suggest(name, names))

    # Last, because the name hides the built-in `list` from the annotations after it.
    def list(self, kind: str | None = None) -> list[dict[str, Any]]:
        """List what can be composed, importing none of it. Your own come first in each kind.

        Args:
            kind: ``task``, ``parser``, ``solver``, ``strategy``, ``pipeline`` or ``experiment``.
                By default, all of them.

        Returns:
            What ``nsr list --json`` prints: a mapping for each, with its ``name`` and ``summary``.
        """
        order = [*PLURALS]
        components = sorted(
            self.components,
            key=lambda e: (order.index(e.kind), self._is_built_in(e.plugin), e.plugin, e.name),
        )
        rows = [_listing(component) for component in components]
        rows += [
            {"kind": "pipeline", "name": name, "summary": each.summary, "tasks": [each.task]}
            for name, (_, each) in sorted(self._pipelines.items())
        ]
        for name in sorted(self._experiments) if kind in (None, "experiment") else ():
            _, spec = self.experiment(name)
            rows.append(
                {"kind": "experiment", "name": name, "summary": spec.summary, "tasks": spec.tasks}
            )
        return [row for row in rows if kind in (None, row["kind"])]


def _clash(components: list[ComponentInfo]) -> str:
    return (
        f"the plugins {' and '.join(component.plugin for component in components)} each have a "
        f"{components[0].kind} called '{components[0].name}'; "
        f"write {' or '.join(component.qualified_name for component in components)}"
    )


def _listing(component: ComponentInfo) -> dict[str, Any]:
    return {
        "kind": component.kind,
        "name": component.name,
        "plugin": component.plugin,
        "summary": component.summary,
        "tasks": list(component.tasks),
    }
