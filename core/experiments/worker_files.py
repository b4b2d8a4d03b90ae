"""The worker's side of a cluster. It is sent every file it needs, so it shares no disk."""

import logging
import shutil
import signal
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import yaml
from distributed import Worker, WorkerPlugin, get_worker

from nsr.core.experiments.cells import Model
from nsr.core.experiments.shards import LocalWorker, Outcome, Shard
from nsr.core.registry.registry import Registry
from nsr.core.specs.training import ignore_progress
from nsr.core.values.errors import NsrError, StoppedError

# Loading a local plugin replaces its module, which must not happen in two threads at once.
_LOADING = threading.Lock()

Work = TypeVar("Work", Model, Shard)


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


def solve(name: str, shard: Shard) -> tuple[Outcome, list[str]]:
    files = _files_of(name)
    with _warnings() as warnings, files.local_worker() as local_worker:
        return local_worker.solve(files.unpacked(shard)), warnings


def check(name: str, shard: Shard, is_trained: bool) -> tuple[None, list[str]]:
    files = _files_of(name)
    with _warnings() as warnings, files.local_worker() as local_worker:
        local_worker.build(files.unpacked(shard).setup, is_trained)
        return None, warnings


def train(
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
