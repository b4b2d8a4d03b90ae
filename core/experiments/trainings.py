"""The checkpoints that an experiment trains."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nsr.core.experiments.cells import Model
from nsr.core.experiments.grid import typed_value
from nsr.core.experiments.input_copy import copy_input
from nsr.core.experiments.setups import HashFile, setup_of, stored_options
from nsr.core.experiments.training_settings import TrainingSettings, Variant
from nsr.core.pipeline.building import build_parser
from nsr.core.pipeline.monitoring import Monitor
from nsr.core.pipeline.training import ignored_task_options, parse_all
from nsr.core.registry.experiment_file import ExperimentSpec
from nsr.core.registry.options import Configuration, resolve_options
from nsr.core.registry.settings import Setting, parse_settings
from nsr.core.specs.abilities import Partitioned
from nsr.core.specs.task import Parser
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.items import Item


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
        split = self._splits.setdefault(key, len(self._splits) + 1)
        number, task_number = list(spec.training).index(name) + 1, spec.tasks.index(task) + 1
        place = (task_number, number, split, spec.seeds.index(seed))
        if place not in self._models:
            stem = f"checkpoints/training-{number}"
            stem += f"-task-{task_number}" if len(spec.tasks) > 1 else ""
            stem += "" if key is None else f"-split-{split}"
            settings = shared if key is None else parse_settings(cell.given)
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
