"""Doing a run's work on Dask. Only this process writes, so work that ran twice is kept once."""

import itertools
import logging
import math
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from nsr.core.experiments import worker_files
from nsr.core.experiments.cells import Cell, Model
from nsr.core.experiments.hardware import THREAD_COUNTS, gpu_shares
from nsr.core.experiments.plan import Plan
from nsr.core.experiments.shards import LocalWorker, Outcome, Progress, Shard, one_of_each_setup
from nsr.core.formats.outputs import write_atomically
from nsr.core.registry.settings import may_hold_secret
from nsr.core.values.errors import NsrError
from nsr.core.values.records import Record

log = logging.getLogger(__name__)

# Dask's defaults would listen on every interface.
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS, _START_SECONDS = 10, 300
_LOST_CONTACT = (CancelledError, CommClosedError)


@contextmanager
def connect(
    plan: Plan, folder: Path, jobs: int | None, scheduler: str | None
) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        if not log.isEnabledFor(logging.DEBUG):  # Its tracebacks would bury the one-line cause.
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        address: Any = scheduler
        if scheduler is None:
            address = stack.enter_context(_local_cluster(plan, jobs or 1))
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            where = (
                "that address"
                if may_hold_secret(str(scheduler).split("://")[-1])
                else f"{scheduler}: {error}"
            )
            raise NsrError(f"cannot reach a Dask scheduler at {where}") from None
        with client:
            try:
                yield Cluster(client, plan, folder, is_local=scheduler is None)
            except Exception as error:
                if client.status == "running" and not isinstance(error, _LOST_CONTACT):
                    raise
                raise NsrError("the Dask scheduler is gone; the same command resumes") from error


@contextmanager
def _local_cluster(plan: Plan, jobs: int) -> Iterator[LocalCluster]:
    """Start workers that each have their share of the cores, and one of the GPUs."""
    setups = [cell.setup for cell in plan.cells] + [model.setup for model in plan.models.values()]
    # Dask gives each worker one thread, unless the user's environment says otherwise.
    threads = os.environ.get(THREAD_COUNTS[0], max(1, CPU_COUNT // jobs))
    settings = {f"distributed.nanny.pre-spawn-environ.{name}": threads for name in THREAD_COUNTS}
    unset = [name for name in THREAD_COUNTS if name not in os.environ]
    try:
        with (
            dask.config.set(settings),
            LocalCluster(
                n_workers=0,
                threads_per_worker=1,
                processes=True,
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                worker_dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            ) as cluster,
        ):
            common = cluster.new_spec
            for number, share in enumerate(gpu_shares(jobs, setups)):
                options = {**common["options"], "env": share}
                cluster.worker_spec[number] = {**common, "options": options}
            cluster.scale(jobs)
            cluster.wait_for_workers(jobs, _START_SECONDS)
            yield cluster
    finally:
        for name in unset:  # Dask passes them on through this process's own environment.
            os.environ.pop(name, None)


class Cluster:
    def __init__(self, client: Client, plan: Plan, folder: Path, *, is_local: bool) -> None:
        self._client, self._plan, self._folder, self._is_local = client, plan, folder, is_local
        # Each worker gives the same warnings, and the user needs them once.
        self._warn = lru_cache(maxsize=1000)(lambda message: log.warning("%s", message))
        if not client.nthreads():
            log.info("the scheduler has no workers yet; waiting for one")

    def check(self, cells: list[Cell]) -> None:
        """On the workers, which may have a device or a key that this machine lacks."""
        cells = one_of_each_setup(cells)
        with self._shipped(file for cell in cells for file in cell.setup.files) as name:
            work = ((Shard(0, c.setup, c.seed, [], None), c.model is not None) for c in cells)
            submit = self._client.submit
            for future in [submit(worker_files.check, name, *each, pure=False) for each in work]:
                self._result(future)

    def train_all(
        self, models: list[Model], folder: Path, progress: Progress
    ) -> Iterator[tuple[Model, dict[str, Any]]]:
        if not models:
            return
        if self._is_local and len(self._plan.models) == 1:  # Here it has all the cores.
            yield from LocalWorker(self._plan.registry).train_all(models, folder, progress)
            return
        files = (file for model in models for file in model.setup.files)
        with self._shipped(files) as name, progress("training") as on_progress:
            on_progress(0, len(models), {})
            futures = {
                self._client.submit(
                    worker_files.train,
                    name,
                    each,
                    (folder / each.file).absolute() if self._is_local else None,
                    pure=False,
                ): each
                for each in models
            }
            for done, future in enumerate(as_completed(futures, loop=self._client.loop), 1):
                model = futures.pop(future)
                if (result := self._result(future)) is None:
                    raise NsrError(
                        f"every worker that trained {model.label} died, perhaps for lack of "
                        "memory; the same command resumes"
                    )
                content, figures = result
                if content is not None:
                    write_atomically(folder / model.file, content)
                yield model, figures
                on_progress(done, len(models), {})

    def solve_all(self, shards: Iterator[Shard]) -> Iterator[tuple[Shard, Outcome]]:
        files = [file for cell in self._plan.cells for file in cell.setup.files]
        files += [self._folder / model.file for model in self._plan.models.values()]
        running: dict[Any, Shard] = {}
        queue = as_completed(loop=self._client.loop)
        with self._shipped(files) as name:
            suspects: list[Shard] = []
            while True:
                # Enough to keep every worker busy, and no more, so that memory stays flat.
                room = 2 * max(1, sum(self._client.nthreads().values())) - len(running)
                batch = list(itertools.islice(shards, max(0, room)))
                # Alone, so that a problem which kills its worker takes no other with it.
                for shard in [suspects.pop()] if suspects and not (batch or running) else batch:
                    future = self._client.submit(worker_files.solve, name, shard, pure=False)
                    running[future] = shard
                    queue.add(future)
                if not running:
                    return
                alone = len(running) == 1
                shard = running.pop(future := next(queue))
                if outcome := self._result(future):
                    yield shard, outcome
                elif alone and len(shard.numbers) == 1:
                    yield shard, _lost(shard)
                else:
                    suspects += shard.halves()

    def _result(self, future: Any) -> Any:
        """Give None if the work killed its workers."""
        try:
            result, warnings = future.result()
        except KilledWorker:
            return None
        for message in warnings:
            self._warn(message)
        return result

    @contextmanager
    def _shipped(self, files: Iterable[Path]) -> Iterator[str]:
        plugin = worker_files.WorkerFiles(
            self._plan.registry.plugins, files, own_workers=self._is_local
        )
        self._client.register_plugin(plugin)
        try:
            yield plugin.name
        finally:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(plugin.name)


def _lost(shard: Shard) -> Outcome:
    """Record errors, which a resumed run tries again."""
    setup = shard.setup
    record = Record(
        id="",
        input="",
        status="error",
        code="worker-died",
        reason="every worker that took this problem died",
        task=setup.task.rpartition("/")[2],
        solver=setup.solver.rpartition("/")[2],
        strategies=tuple(each.rpartition("/")[2] for each in setup.strategies),
    )
    return Outcome(shard.lines([record] * len(shard.numbers), 0), seconds=math.inf)
