"""Running what is left of a plan: first its training, then its cells, shard by shard."""

import itertools
import logging
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from nsr.core.experiments import journal
from nsr.core.experiments.cells import Cell, Model, Setup
from nsr.core.experiments.folder import save_manifest
from nsr.core.experiments.manifest import Manifest, environment
from nsr.core.experiments.plan import Plan
from nsr.core.experiments.shards import Outcome, Progress, Shard
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.hashes import file_hash

log = logging.getLogger(__name__)

# A shard is what a kill can lose, so its size follows the solver's speed.
_FIRST_SHARD, _LARGEST_SHARD = 4, 2048
_SHARD_SECONDS, _SHARD_BYTES, _GROWTH = 4, 10_000_000, 8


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
        self._finished = journal.finished(folder, manifest.cells, trace)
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
                journal.append(self._folder, outcome.lines)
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
        if where not in known or new != old:
            if where not in known:
                _warn_of_new_code(self._earlier, where)
                known.append(where)
            cells[shard.cell - 1] = new
            save_manifest(self._folder, self._manifest)


def _warn_of_new_code(earlier: list[dict[str, Any]], now: dict[str, Any]) -> None:
    """A warning and not a refusal, since a plugin may be mended in order to retry its errors."""
    for kind in ("packages", "plugins"):
        if changed := _changed(earlier, now, kind):
            log.warning("changed since the run began: %s; the manifest has both", changed)


def _changed(earlier: list[dict[str, Any]], now: dict[str, Any], kind: str) -> str:
    before = earlier[-1][kind] if earlier else now[kind]
    return ", ".join(name for name, value in now[kind].items() if before.get(name) != value)
