"""An experiment's sweep: the tasks and points that each pipeline has, with its options at each."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nsr.core.registry.composition import (
    Composition,
    Configuration,
    resolve_options,
    resolve_pipeline,
)
from nsr.core.registry.files import TRAINING_PREFIX, ExperimentSpec, PipelineSpec, Sweep
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, parse_settings, table_settings
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.text import suggest


def tasks_of(spec: ExperimentSpec, pipeline: PipelineSpec, registry: Registry) -> list[str]:
    """Give the tasks that a pipeline runs on. A named pipeline has only its own."""
    tasks = pipeline.task or spec.tasks
    if pipeline.pipeline is None:
        return tasks
    own = registry.find("task", registry.pipeline(pipeline.pipeline)[0].task)
    if fitting := [task for task in tasks if own.is_named(task)]:
        return fitting
    raise NsrError(f"the pipeline {pipeline.pipeline} is not for the task {' or '.join(tasks)}")


def for_task(
    settings: list[Setting], spec: ExperimentSpec, task: str, registry: Registry
) -> list[Setting]:
    """Leave out the options of the other tasks."""
    return [each for each in settings if not _is_other_task(each.component, spec, task, registry)]


def axes_of(axes: Sweep, spec: ExperimentSpec, task: str, registry: Registry) -> Sweep:
    """Leave out the axes of the other tasks."""
    components = {name: name.removeprefix(TRAINING_PREFIX).rpartition(".")[0] for name in axes}
    return {
        name: values
        for name, values in axes.items()
        if not _is_other_task(components[name], spec, task, registry)
    }


def _is_other_task(component: str, spec: ExperimentSpec, task: str, registry: Registry) -> bool:
    return any(
        registry.find("task", each).is_named(component) for each in spec.tasks if each != task
    )


@dataclass(frozen=True)
class Point:
    """One pipeline at one point of the sweep."""

    configuration: Configuration
    values: dict[str, Any]
    """The value of each swept option that bears on the pipeline."""


class Grid:
    """Swept paths are relative to ``file``, except on the axes that the caller gave."""

    def __init__(
        self,
        spec: ExperimentSpec,
        file: Path | None,
        registry: Registry,
        shared: list[Setting],
        callers_axes: Collection[str],
    ) -> None:
        self._spec, self._file, self._registry = spec, file, registry
        self._shared, self._callers_axes = shared, callers_axes
        self._applied: set[str] = set()

    def points(self, pipeline: PipelineSpec, task: str) -> Iterator[Point]:
        seen: dict[str, Mapping[str, Any]] = {}
        axes = axes_of(self._spec.sweep, self._spec, task, self._registry)
        for values in itertools.product(*axes.values()):
            swept = dict(zip(axes, values, strict=True))
            point = self._point(pipeline, task, swept)
            # A swept option that this pipeline lacks, or sets itself, leaves it with fewer points.
            given = {name: swept[name] for name in point.values}
            if (key := fingerprint(point.values)) not in seen:
                seen[key] = given
                yield point
            elif seen[key] != given:
                raise NsrError(f"the sweep has {seen[key]} and {given}, which are the same")

    def check_all_applied(self, only_callers: bool) -> None:
        """Once every pipeline has had its points, refuse an option that reached none of them."""
        for setting in self._shared + self._swept(self._spec.sweep):
            if setting.component in self._applied or (only_callers and setting.file):
                continue
            if self._registry.knows(setting.component):
                raise NsrError(
                    f"the option {setting} has no effect: {setting.component} is not in use"
                )
            names = (row["name"] for row in self._registry.list())
            raise NsrError(f"unknown option {setting}; {suggest(setting.component, names)}")

    def _point(self, pipeline: PipelineSpec, task: str, values: Mapping[str, Any]) -> Point:
        own = for_task(
            table_settings(pipeline.options, self._file), self._spec, task, self._registry
        )
        swept = self._swept(values)
        composition = self._composition(pipeline, task, self._shared + own + swept)
        shared = [each for each in self._shared if composition.uses(each.component)]
        pinned = set(map(str, own))
        swept = [s for s in swept if composition.uses(s.component) and str(s) not in pinned]
        self._applied.update(each.component for each in shared + swept)
        configuration = resolve_options(composition, shared + own + swept)
        assert composition.solver is not None
        for each in shared + own + swept if pipeline.trained else ():
            if each.key == CHECKPOINT_OPTION and composition.solver.is_named(each.component):
                raise NsrError(f"the option {each} has no effect on a pipeline that is 'trained'")
        typed = {f"{s.component}.{s.key}": typed_value(configuration, s) for s in swept}
        return Point(configuration, typed)

    def _swept(self, values: Mapping[str, Any]) -> list[Setting]:
        return [
            each if name in self._callers_axes else replace(each, file=self._file)
            for name, each in zip(values, parse_settings(values), strict=True)
        ]

    def _composition(
        self, pipeline: PipelineSpec, task: str, settings: list[Setting]
    ) -> Composition:
        solver = pipeline.solver
        if pipeline.trained and not (solver or pipeline.pipeline):
            solver = self._spec.training[pipeline.trained[0]].solver
        parts = (pipeline.parser, solver, pipeline.strategies, pipeline.pipeline)
        return resolve_pipeline(
            self._registry, settings, None if pipeline.pipeline else task, *parts
        )


def typed_value(configuration: Configuration, setting: Setting) -> Any:
    """Give a swept value as its option took it, so that "3" and 3 are one point."""
    for component, options in configuration.options.items():
        value = dict(options).get(setting.key, Path())
        if component.is_named(setting.component) and not isinstance(value, Path):
            return options.model_dump(mode="json")[setting.key]
    return str(setting.value)
