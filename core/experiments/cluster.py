"""Doing a run's work on Dask. Workers are sent every file that they need, and write none."""

import itertools
import logging
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import dask
import yaml
from dask.system import CPU_COUNT
from distributed import (
    Client,
    KilledWorker,
    LocalCluster,
    Worker,
    WorkerPlugin,
    as_completed,
    get_worker,
)
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from nsr.core.experiments.cells import Cell, Model, Setup
from nsr.core.experiments.plan import Plan
from nsr.core.experiments.runner import LocalWorker, Outcome, Progress, Shard, one_of_each_setup
from nsr.core.formats.outputs import write_atomically
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import may_hold_secret
from nsr.core.specs.solver import ignore_progress
from nsr.core.values.errors import NsrError, StoppedError
from nsr.core.values.records import Record

log = logging.getLogger(__name__)

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")

_LISTING_SECONDS = 30

# Loading a local plugin replaces its module, which must not happen in two threads at once.
_LOADING = threading.Lock()

Work = TypeVar("Work", Model, Shard)

# Dask's defaults would listen on every interface.
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS, _START_SECONDS = 10, 300
_LOST_CONTACT = (CancelledError, CommClosedError)


def gpu_shares(jobs: int, setups: Iterable[Setup]) -> list[dict[str, str]]:
    """Give each worker's environment, in which it sees one GPU. They take the GPUs in turn."""
    values = (str(value) for setup in setups for value in setup.options.values())
    # The user's cuda:1 must stay the GPU that it is outside the workers.
    gpus = [] if any(re.fullmatch(r"cuda:\d+", value) for value in values) else _gpus()
    return [{VISIBLE_GPUS: gpus[job % len(gpus)]} if gpus else {} for job in range(jobs)]


def _gpus() -> list[str]:
    """Ask the driver's tool, since the core has no torch and must not start CUDA itself."""
    if (visible := os.environ.get(VISIBLE_GPUS)) is not None:
        return visible.replace(",", " ").split()
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        return subprocess.check_output(
            command, text=True, stderr=subprocess.DEVNULL, timeout=_LISTING_SECONDS
        ).split()
    except (OSError, subprocess.SubprocessError):
        return []


class WorkerFiles(WorkerPlugin):
    """As a plugin it also reaches the workers that join, or start again, later."""

    def __init__(
        self, plugins: Mapping[str, str | Path | None], files: Iterable[Path], *, own_workers: bool
    ) -> None:
        self._own_workers = own_workers
        self.name = f"nsr-{uuid.uuid4().hex}"
        self._plugins = dict(plugins)
        local = (each for each in plugins.values() if isinstance(each, Path) and each.is_file())
        self._contents = {path: path.read_bytes() for path in {*files, *local}}

    def setup(self, worker: Worker) -> None:
        if self._own_workers:  # They share the user's terminal, and the command stops them.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            sys.stdout = sys.stderr
        self.folder = Path(tempfile.mkdtemp(dir=worker.local_directory))
        self._copies: dict[Path, Path] = {}
        while self._contents:
            path, content = self._contents.popitem()
            # The name stays, because records cite it and its suffix chooses the reader.
            copy = self._copies[path] = Path(tempfile.mkdtemp(dir=self.folder), path.name)
            copy.write_bytes(content)
        plugins = {
            name: source and str(self._here(source)) for name, source in self._plugins.items()
        }
        (self.folder / "registry.yaml").write_text(
            yaml.safe_dump({"plugins": plugins}, sort_keys=False)
        )
        self._threads = threading.local()

    def teardown(self, worker: Worker) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def local_worker(self) -> Iterator[LocalWorker]:
        """One for each thread, since a solver need not be safe to share."""
        if not hasattr(self._threads, "local_worker"):
            with _LOADING:
                self._threads.registry = Registry(self.folder / "registry.yaml")
            self._threads.local_worker = LocalWorker(self._threads.registry)
        try:
            yield self._threads.local_worker
        except NsrError as error:
            failures = self._threads.registry.failures.items()
            causes = [
                f"on a worker, the plugin {name} failed to load: {why}" for name, why in failures
            ]
            kind = StoppedError if isinstance(error, StoppedError) else NsrError
            raise kind("\n".join([str(error), *causes])) from error

    def unpacked(self, work: Work) -> Work:
        options = {name: self._here(value) for name, value in work.setup.options.items()}
        return replace(
            work, setup=replace(work.setup, options=options, kb=self._here(work.setup.kb))
        )

    def _here(self, value: Any) -> Any:
        return self._copies.get(value, value) if isinstance(value, Path) else value


def _solve_on_worker(name: str, shard: Shard) -> tuple[Outcome, list[str]]:
    files = _files_of(name)
    with _warnings() as warnings, files.local_worker() as local_worker:
        return local_worker.solve(files.unpacked(shard)), warnings


def _check_on_worker(name: str, shard: Shard, is_trained: bool) -> tuple[None, list[str]]:
    files = _files_of(name)
    with _warnings() as warnings, files.local_worker() as local_worker:
        local_worker.build(files.unpacked(shard).setup, is_trained)
        return None, warnings


def _train_on_worker(
    name: str, model: Model, out: Path | None
) -> tuple[tuple[bytes | None, dict[str, Any]], list[str]]:
    """Write to ``out``, where a stopped training can resume, or else send the checkpoint back."""
    files = _files_of(name)
    with _warnings() as warnings, files.local_worker() as local_worker:
        if out is not None:
            return (None, local_worker.train(model, out, ignore_progress)), warnings
        with tempfile.TemporaryDirectory(dir=files.folder) as folder:
            out, model = Path(folder, Path(model.file).name), replace(model, tensorboard=False)
            figures = local_worker.train(files.unpacked(model), out, ignore_progress)
            return (out.read_bytes(), figures), warnings


def _files_of(name: str) -> WorkerFiles:
    files = get_worker().plugins[name]
    assert isinstance(files, WorkerFiles)
    return files


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Collect what the user would otherwise find only in the worker's log."""
    handler = _Collector(logging.WARNING)
    logging.getLogger("nsr").addHandler(handler)
    try:
        yield handler.messages
    finally:
        logging.getLogger("nsr").removeHandler(handler)


class _Collector(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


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
    # Dask also has freed memory returned at once, so that each training step would fault it in.
    values = {**dict.fromkeys(THREAD_COUNTS, threads), "MALLOC_TRIM_THRESHOLD_": None}
    settings = {f"distributed.nanny.pre-spawn-environ.{name}": values[name] for name in values}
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
            for future in [submit(_check_on_worker, name, *each, pure=False) for each in work]:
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
                    _train_on_worker,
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
                    future = self._client.submit(_solve_on_worker, name, shard, pure=False)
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
        plugin = WorkerFiles(self._plan.registry.plugins, files, own_workers=self._is_local)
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
