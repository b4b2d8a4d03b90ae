"""Solving some of a cell's problems. The answers do not depend on where or when that is."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nsr.core.experiments.cells import Cell, Model, Setup
from nsr.core.experiments.manifest import SOLVER_TRAITS, environment
from nsr.core.pipeline.building import build_component, build_parser
from nsr.core.pipeline.compose import compose
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.problems import item_of
from nsr.core.pipeline.training import run_training
from nsr.core.registry.names import resolve_pipeline, resolve_training
from nsr.core.registry.options import resolve_options
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings
from nsr.core.specs.solver import Strategy
from nsr.core.specs.training import OnProgress, TrainingJob
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.items import Item
from nsr.core.values.records import Record

Progress = Callable[[str], AbstractContextManager[OnProgress]]
"""Takes the name of a stage, and gives the callback for as long as the stage lasts."""


@dataclass(frozen=True)
class Shard:
    cell: int
    setup: Setup
    seed: int
    numbers: Sequence[int]
    """Cells, and the problems of a cell, count from 1."""
    items: Sequence[Item] | None
    """None if the problems are generated."""
    run: str = ""
    trace: bool = False

    def halves(self) -> list["Shard"]:
        middle = len(self.numbers) // 2
        return [
            replace(self, numbers=self.numbers[part], items=self.items and self.items[part])
            for part in (slice(middle), slice(middle, None))
            if self.numbers[part]
        ]

    def lines(self, records: Sequence[Record], seconds: float) -> bytes:
        """Write records under ids that are unique in the run."""
        lines = []
        for number, record in zip(self.numbers, records, strict=True):
            place = {"cell": self.cell, "number": number, "item": record.id, "seed": self.seed}
            fields = record.to_dict() | place | {"seconds": round(seconds / len(records), 7)}
            lines.append(json.dumps(fields | {"id": f"{self.cell}-{number}"}) + "\n")
        return "".join(lines).encode()


@dataclass(frozen=True)
class Outcome:
    lines: bytes
    seconds: float
    """For the whole shard, with making its problems but not with loading its solver."""
    environment: dict[str, Any] | None = None
    traits: Mapping[str, Any] = field(default_factory=dict)
    """What the innermost solver says of itself, by the names that a manifest's cell has."""
    least_batch: int = 1


def one_of_each_setup(cells: list[Cell]) -> list[Cell]:
    return list({repr((cell.setup, cell.model is None)): cell for cell in cells}.values())


def logs_of(model: Model, out: Path) -> Path | None:
    return out.parent.parent / "tensorboard" / out.stem if model.tensorboard else None


class LocalWorker:
    """Does the work in this process, keeping the last pipeline for the next shard."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._last: tuple[Setup, Pipeline] | None = None

    def check(self, cells: list[Cell]) -> None:
        (first, *others), before = one_of_each_setup(cells), logging.root.manager.disable
        logging.disable(max(before, logging.WARNING))  # They are built again, and warn then.
        try:
            for cell in others:
                self.build(cell.setup, is_trained=cell.model is not None)
        finally:
            logging.disable(before)
        self.build(first.setup, is_trained=first.model is not None)

    def build(self, setup: Setup, is_trained: bool) -> None:
        """Build a pipeline or, if its own solver awaits a checkpoint, its other solvers."""
        if not is_trained:
            self._pipeline(setup)
            return
        settings = parse_settings(setup.options)
        choices = (setup.task, setup.parser, setup.solver, setup.strategies)
        composition = resolve_pipeline(self._registry, settings, *choices)
        configuration = resolve_options(composition, settings)
        for solver in composition.solvers:
            if solver != composition.solver:
                build_component(configuration, solver, build_parser(configuration, setup.kb).task)

    def train_all(
        self, models: list[Model], folder: Path, progress: Progress
    ) -> Iterator[tuple[Model, dict[str, Any]]]:
        for model in models:
            with progress(f"training {model.label}") as on_progress:
                figures = self.train(model, folder / model.file, on_progress)
            yield model, figures

    def train(self, model: Model, out: Path, on_progress: OnProgress) -> dict[str, Any]:
        setup = model.setup
        composition = resolve_training(self._registry, setup.task, setup.solver, setup.parser)
        configuration = resolve_options(composition, parse_settings(setup.options))
        logs = logs_of(model, out)
        job = TrainingJob(
            out=out, steps=model.steps, seed=model.seed, on_progress=on_progress, tensorboard=logs
        )
        figures = run_training(
            configuration, job, model.items, setup.kb, model.monitor, is_claimed=True
        )
        return {name: value for name, value in figures.items() if name != CHECKPOINT_OPTION}

    def solve_all(self, shards: Iterator[Shard]) -> Iterator[tuple[Shard, Outcome]]:
        return ((shard, self.solve(shard)) for shard in shards)

    def solve(self, shard: Shard) -> Outcome:
        pipeline = self._pipeline(shard.setup)
        pipeline.run = shard.run
        begun = time.perf_counter()
        items = shard.items or [
            item_of(pipeline.parser, pipeline.task.sample(shard.seed, number), number)
            for number in shard.numbers
        ]
        started = time.perf_counter()
        records = pipeline.solve(items, seed=shard.seed, keep_steps=shard.trace)
        ended = time.perf_counter()
        where = self._environment | {"device": pipeline.solver.device or "cpu"}
        lines = shard.lines(records, ended - started)
        solver = pipeline.solver
        while isinstance(solver, Strategy):
            solver = solver.inner
        traits = {name: getattr(solver, name, None) for name in SOLVER_TRAITS}
        return Outcome(lines, ended - begun, where, traits, pipeline.solver.least_batch)

    def _pipeline(self, setup: Setup) -> Pipeline:
        if self._last is None or self._last[0] != setup:
            self._last = None  # Frees the last model before the next is loaded.
            self._last = setup, compose(**vars(setup), registry=self._registry)
        return self._last[1]

    @cached_property
    def _environment(self) -> dict[str, Any]:
        return environment(self._registry)
