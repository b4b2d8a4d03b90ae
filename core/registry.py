"""Everything that can be composed: the registry files laid over each other, and their plugins."""

import itertools
import logging
import os
from pathlib import Path
from typing import Any

from nsr.core.discovery import PLURALS, Offer, discover
from nsr.core.errors import NsrError
from nsr.core.experiments.spec import ExperimentSpec
from nsr.core.options import Setting, describe_options, table_settings
from nsr.core.registry_file import NamedPipeline, read_registry_file
from nsr.core.text import suggest

log = logging.getLogger(__name__)

_BUILT_IN = Path(__file__).parents[1] / "registry.yaml"


class Registry:
    """The built-in registry, the user's files laid over it in order, and the installed plugins.

    A path that ends in ``.py`` is a local plugin, named after its file.

    Its public API is the constructor, ``list``, ``show`` and ``failures``.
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
        self.plugins = {
            name: path.parent / source if source and source.endswith(".py") else source
            for path, file in self._files
            for name, source in file.plugins.items()
        }
        for path, _ in self._files:
            if path.suffix == ".py" and self._is_built_in(path.stem):
                raise NsrError(f"{path} would replace the built-in plugin {path.stem}; rename it")
        self.offers, self.modules, failures = discover(self.plugins)
        self.failures = dict(failures)
        """The cause for each plugin that did not load."""
        for name, cause in failures:
            log.warning("plugin %s failed to load: %s", name, cause)
        self._warn_of_unknown_names()

    def find(self, kind: str, name: str, task: Offer | None = None) -> Offer:
        """Resolve a name. A component made for the task beats a general one of that name."""
        of_kind = [offer for offer in self.offers if offer.kind == kind]
        named = [offer for offer in of_kind if offer.is_named(name)]
        if not named:
            names = [offer.qualified_name if "/" in name else offer.name for offer in of_kind]
            failed = f" (failed plugins: {', '.join(self.failures)})" if self.failures else ""
            raise NsrError(f"unknown {kind} '{name}'; {suggest(name, names)}{failed}")
        fitting = _serving(named, task) if task else named
        if task and not fitting:
            served = sorted({each for offer in named for each in offer.tasks})
            raise NsrError(f"the {kind} '{name}' serves {', '.join(served)}, not {task.name}")
        # So that a new built-in never takes a name from a plugin that already has it.
        fitting = [offer for offer in fitting if not self._is_built_in(offer.plugin)] or fitting
        if len(fitting) > 1:
            raise NsrError(_clash(fitting))
        return fitting[0]

    def default(self, kind: str, task: Offer) -> Offer:
        """Give a task's default parser or solver: the registry's, or else the task's only one."""
        for _, file in reversed(self._files):
            for name, defaults in file.tasks.items():
                if task.is_named(name) and (choice := getattr(defaults, kind)):
                    return self.find(kind, choice, task)
        of_kind = [offer for offer in self.offers if offer.kind == kind]
        own = [offer for offer in _serving(of_kind, task) if offer.tasks]
        if len(own) != 1:
            raise NsrError(f"the task {task.name} has no default {kind}; name one with --{kind}")
        return own[0]

    def default_settings(self, task: Offer) -> list[Setting]:
        """Give the option defaults that hold for a task, weakest first."""
        settings = []
        for path, file in self._files:
            tables = [each.options for name, each in file.tasks.items() if task.is_named(name)]
            for table in (file.options, *tables):
                settings += table_settings(table, path, is_default=True)
        return settings

    def pipeline(self, name: str) -> tuple[NamedPipeline, list[Setting]]:
        if name not in self._pipelines:
            raise NsrError(f"unknown pipeline '{name}'; {suggest(name, self._pipelines)}")
        path, pipeline = self._pipelines[name]
        return pipeline, table_settings(pipeline.options, path, is_default=False)

    def experiment(self, name: str) -> tuple[Path, ExperimentSpec]:
        if name not in self._experiments:
            raise NsrError(f"unknown experiment '{name}'; {suggest(name, self._experiments)}")
        return self._experiments[name]

    def overlaid(self, path: Path) -> "Registry":
        return Registry(*(each for each, _ in self._files[1:]), path)

    def knows(self, name: str) -> bool:
        return any(offer.is_named(name) for offer in self.offers)

    def label(self, offer: Offer) -> str:
        """Give the qualified name if another plugin uses the plain one.

        Built-in namesakes serve different tasks, so they keep the plain name.
        """
        users = {e.plugin for e in self.offers if (e.kind, e.name) == (offer.kind, offer.name)}
        is_clear = len(users) == 1 or all(map(self._is_built_in, users))
        return offer.name if is_clear else offer.qualified_name

    def clashes(self) -> list[str]:
        """Describe each pair of components that a plain name cannot tell apart."""
        return [
            _clash([a, b])
            for a, b in itertools.combinations(self.offers, 2)
            if (a.kind, a.name) == (b.kind, b.name)
            and self._is_built_in(a.plugin) == self._is_built_in(b.plugin)
            and (a.tasks == b.tasks or set(a.tasks) & set(b.tasks))
        ]

    def show(self, name: str) -> list[dict[str, Any]]:
        """Describe everything of this name in full. This imports the components."""
        found = [
            {**_listing(offer), "options": self._options_of(offer)}
            for offer in self.offers
            if offer.is_named(name)
        ]
        if name in self._pipelines:
            pipeline = self._pipelines[name][1].model_dump(mode="json")
            found.append({"kind": "pipeline", "name": name, **pipeline})
        if name in self._experiments:
            experiment = self._experiments[name][1].model_dump(exclude_defaults=True)
            found.append({"kind": "experiment", "name": name, **experiment})
        if not found:
            names = [*(offer.name for offer in self.offers), *self._pipelines, *self._experiments]
            raise NsrError(f"nothing is called '{name}'; {suggest(name, names)}")
        return found

    def _is_built_in(self, plugin: str) -> bool:
        return plugin in self._files[0][1].plugins

    def _options_of(self, offer: Offer) -> list[dict[str, Any]]:
        configured = {
            setting.key: setting.value
            for path, file in self._files
            for setting in table_settings(file.options, path, is_default=True)
            if offer.is_named(setting.component)
        }
        return [
            {**option, "purpose": purpose, "default": configured.get(key, option["default"])}
            for purpose, model in offer.option_models().items()
            for key, option in describe_options(model).items()
        ]

    def _warn_of_unknown_names(self) -> None:
        # Not an error: the name may belong to a plugin that is missing on this machine.
        names = [offer.name for offer in self.offers]
        for path, file in self._files[1:]:
            per_task = [name for defaults in file.tasks.values() for name in defaults.options]
            for name in dict.fromkeys([*file.tasks, *file.options, *per_task]):
                if not self.knows(name):
                    log.warning("%s: nothing is called '%s'; %s", path, name, suggest(name, names))

    # Last, because the name hides the built-in `list` from the annotations after it.
    def list(self, kind: str | None = None) -> list[dict[str, Any]]:
        """List components, pipelines and experiments, or one kind, importing none of them."""
        order = [*PLURALS]
        offers = sorted(self.offers, key=lambda offer: (order.index(offer.kind), offer.name))
        rows = [_listing(offer) for offer in offers]
        rows += [
            {"kind": "pipeline", "name": name, "summary": each.summary, "tasks": [each.task]}
            for name, (_, each) in sorted(self._pipelines.items())
        ]
        rows += [
            {"kind": "experiment", "name": name, "summary": each.summary, "tasks": [each.task]}
            for name, (_, each) in sorted(self._experiments.items())
        ]
        return [row for row in rows if kind in (None, row["kind"])]


def _serving(offers: list[Offer], task: Offer) -> list[Offer]:
    own = [offer for offer in offers if any(map(task.is_named, offer.tasks))]
    return own or [offer for offer in offers if not offer.tasks]


def _clash(offers: list[Offer]) -> str:
    return (
        f"the plugins {' and '.join(offer.plugin for offer in offers)} each have a "
        f"{offers[0].kind} called '{offers[0].name}'; "
        f"write {' or '.join(offer.qualified_name for offer in offers)}"
    )


def _listing(offer: Offer) -> dict[str, Any]:
    return {
        "kind": offer.kind,
        "name": offer.name,
        "plugin": offer.plugin,
        "summary": offer.summary,
        "tasks": list(offer.tasks),
    }
