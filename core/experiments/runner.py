"""Running what is left of a plan: first its training, then its cells, shard by shard."""

import itertools
import json
import logging
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from nsr.core.experiments.cells import Cell, Model, Setup
from nsr.core.experiments.folder import append_lines, finished_problems, save_manifest
from nsr.core.experiments.manifest import SOLVER_TRAITS, CellEntry, Manifest, environment
from nsr.core.experiments.plan import Plan
from nsr.core.pipeline.building import build_component, build_parser
from nsr.core.pipeline.compose import compose
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.problems import item_of
from nsr.core.pipeline.training import run_training
from nsr.core.registry.composition import resolve_options, resolve_pipeline, resolve_training
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings
from nsr.core.specs.solver import OnProgress, Strategy, TrainingJob
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.hashes import file_hash
from nsr.core.values.items import Item
from nsr.core.values.records import Record

log = logging.getLogger(__name__)

Progress = Callable[[str], AbstractContextManager[OnProgress]]
"""Takes the name of a stage, and gives the callback for as long as the stage lasts."""

# A shard is what a kill can lose, so its size follows the solver's speed.
_FIRST_SHARD, _LARGEST_SHARD = 4, 2048
_SHARD_SECONDS, _SHARD_BYTES, _GROWTH = 4, 10_000_000, 8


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


class Workers(Protocol):
    def check(self, cells: list[Cell]) -> None:
        """Build all that can be built before training, since a component may refuse its options."""

    def train_all(
        self, models: list[Model], folder: Path, progress: Progress
    ) -> Iterator[tuple[Model, dict[str, Any]]]:
        """Write each checkpoint into the folder, and give its figures."""

    def solve_all(self, shards: Iterator[Shard]) -> Iterator[tuple[Shard, Outcome]]:
        """Give each shard's outcome once, in any order."""


class Runner:
    def __init__(
        self, plan: Plan, folder: Path, manifest: Manifest, progress: Progress, trace: bool = False
    ) -> None:
        self._plan, self._folder, self._manifest, self._progress = plan, folder, manifest, progress
        self._trace = trace
        self._finished = finished_problems(folder, manifest.cells, trace)
        self._sizes = [cell.first_batch or _FIRST_SHARD for cell in plan.cells]
        self._total = sum(cell.n for cell in plan.cells)
        self._done = sum(flags.count(1) for flags in self._finished)
        self._run = uuid.uuid4().hex
        self._earlier = list(manifest.environments)

    @property
    def is_finished(self) -> bool:
        return self._done == self._total

    def check_finished(self) -> None:
        """Say that there is nothing to do, and whether that rests on code that has changed."""
        log.info("%s is already complete", self._folder)
        if changed := _changed(self._earlier, environment(self._plan.registry), "plugins"):
            advice = "these are the old code's results, so give a new --out to run it"
            log.warning("changed since the run began: %s; %s", changed, advice)

    def run(self, workers: Workers) -> None:
        if self._done:
            log.info("resuming: %s of %s problems are done", f"{self._done:,}", f"{self._total:,}")
        entries = self._manifest.training
        untrained = [each for each in self._plan.models.values() if not entries[each.file].hash]
        if untrained:
            (self._folder / "checkpoints").mkdir(exist_ok=True)
        for model, figures in workers.train_all(untrained, self._folder, self._progress):
            entries[model.file].hash = file_hash(self._folder / model.file)
            entries[model.file].figures = figures
            save_manifest(self._folder, self._manifest)

        with self._progress("solving") as on_progress:
            for shard, outcome in workers.solve_all(self._shards()):
                self._note(shard, outcome)
                append_lines(self._folder, outcome.lines)
                self._done += len(shard.numbers)
                on_progress(self._done, self._total, {"cell": shard.cell})

    def _shards(self) -> Iterator[Shard]:
        for index, (cell, flags) in enumerate(zip(self._plan.cells, self._finished, strict=True)):
            if flags.count(1) == cell.n:
                continue
            setup = self._setup(cell)
            items = self._plan.inputs[cell.input] if cell.input else itertools.repeat(None)
            numbered = zip(
                range(1, cell.n + 1),
                itertools.chain(flags, itertools.repeat(0)),
                items,
                strict=False,
            )
            pending = ((number, item) for number, done, item in numbered if not done)
            while batch := list(itertools.islice(pending, self._sizes[index])):
                given = [item for _, item in batch if item]
                numbers = [number for number, _ in batch]
                yield Shard(
                    index + 1, setup, cell.seed, numbers, given or None, self._run, self._trace
                )

    def _setup(self, cell: Cell) -> Setup:
        if cell.model is None:
            return cell.setup
        checkpoint = {f"{cell.setup.solver}.{CHECKPOINT_OPTION}": self._folder / cell.model.file}
        return replace(cell.setup, options={**cell.setup.options, **checkpoint})

    def _note(self, shard: Shard, outcome: Outcome) -> None:
        scale = min(
            _GROWTH, _SHARD_SECONDS / max(outcome.seconds, 1e-6), _SHARD_BYTES / len(outcome.lines)
        )
        self._sizes[shard.cell - 1] = min(
            _LARGEST_SHARD, max(outcome.least_batch, int(len(shard.numbers) * scale))
        )
        if (where := outcome.environment) is None:
            return
        cells, known = self._manifest.cells, self._manifest.environments
        old = cells[shard.cell - 1]
        new = old.model_validate(dict(old) | dict(outcome.traits))
        if where in known and new == old:
            return
        if where not in known:
            _warn_of_new_code(self._earlier, where)
            known.append(where)
        # Told to all the cells of a checkpoint at once, or a long sweep would save for each.
        traits = {name: getattr(new, name) for name in SOLVER_TRAITS}
        for index, cell in enumerate(cells):
            if cell is old or (old.checkpoint and _solver_of(cell) == _solver_of(old)):
                cells[index] = cell.model_copy(update=traits)
        save_manifest(self._folder, self._manifest)


def _solver_of(cell: CellEntry) -> tuple[Any, ...]:
    return cell.checkpoint, cell.solver, cell.options.get(cell.solver)


def _warn_of_new_code(earlier: list[dict[str, Any]], now: dict[str, Any]) -> None:
    """A warning and not a refusal, since a plugin may be mended in order to retry its errors."""
    for kind in ("packages", "plugins"):
        if changed := _changed(earlier, now, kind):
            log.warning("changed since the run began: %s; the manifest has both", changed)


def _changed(earlier: list[dict[str, Any]], now: dict[str, Any], kind: str) -> str:
    before = earlier[-1][kind] if earlier else now[kind]
    return ", ".join(name for name, value in now[kind].items() if before.get(name) != value)
