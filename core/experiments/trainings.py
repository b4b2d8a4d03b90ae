"""The checkpoints that an experiment trains, and the options and axes that belong to them."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nsr.core.experiments.cells import HashFile, Model, setup_of, stored_options
from nsr.core.experiments.grid import axes_of, for_task, tasks_of, typed_value
from nsr.core.experiments.problem_sets import copy_input
from nsr.core.pipeline.building import build_parser
from nsr.core.pipeline.training import Monitor, ignored_task_options, parse_all
from nsr.core.registry.composition import (
    Composition,
    Configuration,
    resolve_options,
    resolve_training,
)
from nsr.core.registry.files import STEPS, TRAINING_PREFIX, ExperimentSpec
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, parse_settings, table_settings
from nsr.core.specs.abilities import Partitioned
from nsr.core.specs.task import Parser
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.items import Item


@dataclass(frozen=True)
class Variant:
    """One training, on one task, at one point of the training axes."""

    composition: Composition
    steps: int | None
    settings: list[Setting]
    """Its own, without the options that the experiment shares."""
    swept: dict[str, Setting | None]
    """The axes that bear on it, each with its setting, or None for the steps."""
    monitor: Mapping[str, list[Any]]


class TrainingSettings:
    """``options`` and ``callers_axes`` are the caller's, and replace a training's own settings."""

    def __init__(
        self,
        spec: ExperimentSpec,
        file: Path | None,
        registry: Registry,
        options: Mapping[str, Any],
        callers_axes: Collection[str],
    ) -> None:
        self._spec, self._file, self._registry = spec, file, registry
        self._callers_axes = callers_axes
        self._compositions = {
            (name, task): resolve_training(
                registry, task, spec.training[name].solver, spec.training[name].parser
            )
            for pipeline in spec.pipelines.values()
            for name in pipeline.trained
            for task in tasks_of(spec, pipeline, registry)
        }
        self.axes = {name: values for name, values in spec.sweep.items() if self.owns(name)}
        self._options = options
        self._unapplied = [*self.axes, *filter(self.owns, options)]

    def owns(self, name: str) -> bool:
        """Say whether an option or an axis is for training alone."""
        return _is_explicit(name) or any(
            _takes(each, name, "train") and not _takes(each, name, "run")
            for each in self._compositions.values()
        )

    def variants(self, name: str, task: str) -> Iterator[Variant]:
        training, composition = self._spec.training[name], self._compositions[name, task]
        own = table_settings(training.options, self._file)
        own = for_task(own, self._spec, task, self._registry)
        pinned = {f"{each.component}.{each.key}" for each in own}
        pinned |= set() if training.steps is None else {STEPS}
        given = {key: value for key, value in self._options.items() if _fits(composition, key)}
        axes = [
            key
            for key in self.axes
            if _fits(composition, key) and (key in self._callers_axes or _bare(key) not in pinned)
        ]
        self._unapplied = [key for key in self._unapplied if key not in (*given, *axes)]
        for values in itertools.product(*(self.axes[key] for key in axes)):
            chosen = given | dict(zip(axes, values, strict=True))
            steps = [_steps(value) for key, value in chosen.items() if _bare(key) == STEPS]
            settings = {k: self._setting(k, v) for k, v in chosen.items() if _bare(k) != STEPS}
            yield Variant(
                composition,
                steps[-1] if steps else training.steps,
                [*own, *settings.values()],
                {key: settings.get(key) for key in axes},
                axes_of(training.monitor, self._spec, task, self._registry),
            )

    def check_all_applied(self, only_callers: bool) -> None:
        for name in self._unapplied:
            if only_callers and name not in (*self._options, *self._callers_axes):
                continue
            cause = "each training sets it itself, or lacks that component"
            raise NsrError(
                f"the option {name} has no effect: "
                f"{cause if self._spec.training else 'the experiment trains nothing'}"
            )

    def _setting(self, name: str, value: Any) -> Setting:
        (setting,) = parse_settings({_bare(name): value})
        is_callers = name in self._options or name in self._callers_axes
        return setting if is_callers else replace(setting, file=self._file)


def _is_explicit(name: str) -> bool:
    # A component may be called "training" too, and then its options have one dot.
    return _bare(name) == STEPS or _bare(name) != name


def _bare(name: str) -> str:
    rest = name.removeprefix(TRAINING_PREFIX)
    return rest if rest == STEPS or "." in rest else name


def _fits(composition: Composition, name: str) -> bool:
    if _is_explicit(name):
        return _bare(name) == STEPS or composition.uses(_bare(name).rpartition(".")[0])
    return _takes(composition, name, "train")


def _takes(composition: Composition, name: str, purpose: str) -> bool:
    component, _, key = name.rpartition(".")
    solver = composition.solver
    assert solver is not None
    return solver.is_named(component) and key in solver.option_models()[purpose].model_fields


def _steps(value: Any) -> int:
    if not str(value).isdecimal():
        raise NsrError(f"steps cannot be {value!r}: expected a whole number, 0 or more")
    return int(value)


class Trainings:
    """A checkpoint for each training, task, split, point of the training axes, and seed."""

    def __init__(
        self,
        spec: ExperimentSpec,
        file: Path | None,
        settings: TrainingSettings,
        kb: Path | None,
        hash_file: HashFile,
    ) -> None:
        self._spec, self._file, self._settings = spec, file, settings
        self._kb, self._hash_file = kb, hash_file
        self._splits: dict[str | None, int] = {}
        self._models: dict[tuple[int, int, int, int], list[Model]] = {}
        self._inputs: dict[str, tuple[tuple[Item, ...], str]] = {}
        self.configurations: list[Configuration] = []
        self.ignored: list[str] = []
        """A message for each of a training's own task options that it would ignore."""

    @property
    def models(self) -> dict[str, Model]:
        return {model.file: model for _, own in sorted(self._models.items()) for model in own}

    def of_cell(
        self,
        name: str,
        task: str,
        seed: int,
        cell: Configuration,
        parser: Parser[Any],
        shared: list[Setting],
    ) -> list[Model]:
        """Give a model for each point of the training axes. A split takes the cell's options."""
        spec = self._spec
        key = parser.task.training_key() if isinstance(parser.task, Partitioned) else None
        given = parse_settings(cell.given)
        apart = [each for each in given if each.key in parser.task.options.train_apart]
        settings = shared + apart if key is None else given
        if key is None and apart:
            key = fingerprint([typed_value(cell, each) for each in apart])
        split = self._splits.setdefault(key, len(self._splits) + 1)
        number, task_number = list(spec.training).index(name) + 1, spec.tasks.index(task) + 1
        place = (task_number, number, split, spec.seeds.index(seed))
        if place not in self._models:
            stem = f"checkpoints/training-{number}"
            stem += f"-task-{task_number}" if len(spec.tasks) > 1 else ""
            stem += "" if key is None else f"-split-{split}"
            of_task = [each for each in settings if cell.composition.task.is_named(each.component)]
            self._models[place] = list(self._sweep(name, task, seed, of_task, stem))
        return self._models[place]

    def _sweep(
        self, name: str, task: str, seed: int, shared: list[Setting], stem: str
    ) -> Iterator[Model]:
        seen = set()
        for number, variant in enumerate(self._settings.variants(name, task), 1):
            configuration = resolve_options(variant.composition, shared + variant.settings)
            items, items_hash = self._input(name, build_parser(configuration))
            if seed == self._spec.seeds[0]:
                self.configurations.append(configuration)
                Monitor(configuration, variant.monitor, self._kb, seed)  # It checks the values.
                ignored = ignored_task_options(
                    configuration, variant.settings, has_input=items is not None
                )
                self.ignored += [f"in '{name}', {each}" for each in ignored]
            point = _point(variant, configuration)
            if fingerprint(point) in seen:
                raise NsrError(f"the sweep has {point} twice")
            seen.add(fingerprint(point))
            part = f"-point-{number}" if point else ""
            yield Model(
                name=name,
                seed=seed,
                steps=variant.steps,
                setup=setup_of(configuration, self._kb),
                options=stored_options(configuration, self._kb, self._hash_file),
                file=f"{stem}{part}-seed-{seed}.safetensors",
                point=point,
                label=_label(name, task if len(self._spec.tasks) > 1 else None, point, seed),
                items=items,
                input=items_hash,
                monitor=variant.monitor,
                tensorboard=self._spec.training[name].tensorboard,
            )

    def _input(self, name: str, parser: Parser[Any]) -> tuple[tuple[Item, ...] | None, str | None]:
        own = self._spec.training[name]
        if not own.input:
            return None, None
        if name not in self._inputs:
            copy = copy_input(own.input, self._file, parser.task, own)
            parse_all(parser, copy)  # A faulty row must be found before other trainings run.
            self._inputs[name] = tuple(copy), copy.hash
        return self._inputs[name]


def _point(variant: Variant, configuration: Configuration) -> dict[str, Any]:
    return {
        axis: variant.steps if setting is None else typed_value(configuration, setting)
        for axis, setting in variant.swept.items()
    }


def _label(name: str, task: str | None, point: Mapping[str, Any], seed: int) -> str:
    swept = (f"{axis}={value}" for axis, value in point.items())
    return ", ".join(
        itertools.chain([f"{name} on {task}" if task else name], swept, [f"seed {seed}"])
    )
