"""A run's folder: taking it for writing, and its ``records.jsonl``.

Lines are only ever added to that file, and the last one for an id counts.
"""

import errno
import itertools
import logging
import os
import re
from array import array
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nsr.core.experiments.manifest import NAME, CellEntry, Manifest
from nsr.core.formats.outputs import check_writable, making, not_ours, write_atomically, writing
from nsr.core.registry.migrations import read_record
from nsr.core.values.errors import NsrError, StoppedError, refuse_newer
from nsr.core.values.hashes import file_hash
from nsr.core.values.records import STATUSES, STEPS_FIELD, VERSION, Record
from nsr.core.values.text import json_text

log = logging.getLogger(__name__)

RECORDS = "records.jsonl"
_LINES_AT_ONCE = 1000
_CELL = re.compile(rb'\{"id": "(\d{1,9})-')
_REQUIRED = {"id", "input", "task", "solver"}

ADVICE = "choose another --out"

_LOCK = ".lock"
_CHANGES_SHOWN = 5
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_records(folder: str | os.PathLike[str]) -> Iterator[Record]:
    """Read the records of a run. Of a problem that was tried again, only the last counts.

    Args:
        folder: The run's folder.

    Returns:
        The records, one at a time. Their ``details`` also hold the ``pipeline``, which is its
        label in the experiment, and the value of each swept option. Swept ``steps`` are also
        under ``training_steps``, since a trace takes their name.

    Examples:
        >>> nsr.Experiment.of_pipeline("boolean", sweep={"boolean.depth": [2]}, n=1).run("one")
        >>> [(r.details["pipeline"], r.details["boolean.depth"]) for r in nsr.read_records("one")]
        [('exact', 2)]
    """
    cells = Manifest.read(Path(folder)).cells
    places = [{**cell.point, "pipeline": cell.series} for cell in cells]
    for place in places:
        if "steps" in place:  # A trace has a field of that name.
            place["training_steps"] = place["steps"]
    return (
        Record.from_dict(places[r["cell"] - 1] | r) for r in latest_records(Path(folder), cells)
    )


def latest_records(
    folder: Path, cells: Sequence[CellEntry], skipped: Container[int] = ()
) -> Iterator[dict[str, Any]]:
    """Read the file twice, so that all there is to remember is a count for each problem.

    The lines of the ``skipped`` cells need not be parsed, though some may be.
    """
    copies = [array("I") for _ in cells]
    for record in _scan(folder, cells, skipped, warn=True):
        grown(copies[record["cell"] - 1], record["number"])[record["number"] - 1] += 1
    for record in _scan(folder, cells, skipped, warn=False):
        counts, index = grown(copies[record["cell"] - 1], record["number"]), record["number"] - 1
        if counts[index] == 1:
            yield record
        counts[index] = max(0, counts[index] - 1)  # A running writer may have added lines since.


def finished_problems(
    folder: Path, cells: Sequence[CellEntry], trace: bool = False
) -> list["array[int]"]:
    """Flag each problem that needs no more work, up to a cell's last record.

    One with the status ``error`` is tried again.
    """
    flags = [array("B") for _ in cells]
    for record in _scan(folder, cells, warn=True):
        own = grown(flags[record["cell"] - 1], record["number"])
        own[record["number"] - 1] = _is_finished(record, trace)
    return flags


def grown(values: "array[Any]", size: int) -> "array[Any]":
    """Add zeros up to this size, so that memory follows the records and not the planned number."""
    if size > len(values):
        values.frombytes(bytes((size - len(values)) * values.itemsize))
    return values


def _is_finished(record: dict[str, Any], trace: bool) -> bool:
    lacks_steps = trace and STEPS_FIELD not in record and record["status"] != "invalid"
    return record["status"] != "error" and not lacks_steps


def _drop_torn_line(folder: Path) -> None:
    """Cut off a last line that was not written to its end."""
    with (folder / RECORDS).open("a+b") as file:
        end = keep = file.seek(0, os.SEEK_END)
        while keep:
            start = file.seek(max(0, keep - 2**16))
            newline = file.read(keep - start).rfind(b"\n")
            keep = start + newline + 1
            if newline >= 0:
                break
        if keep < end:
            file.truncate(keep)


def append_lines(folder: Path, lines: bytes) -> None:
    with (folder / RECORDS).open("ab") as file:
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())


def append_records(folder: Path, rows: Iterator[dict[str, Any]]) -> int:
    """Write records in batches, and say how many."""
    count = 0
    while batch := list(itertools.islice(rows, _LINES_AT_ONCE)):
        append_lines(folder, "".join(json_text(row) + "\n" for row in batch).encode())
        count += len(batch)
    return count


def _scan(
    folder: Path, cells: Sequence[CellEntry], skipped: Container[int] = (), *, warn: bool
) -> Iterator[dict[str, Any]]:
    path, damaged, first = folder / RECORDS, 0, 0
    if not path.exists():
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise NsrError(f"cannot read {path}: {error.strerror}") from error
    with file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") or not line.strip():
                continue
            if skipped and (place := _CELL.match(line)) and int(place[1]) in skipped:
                continue
            if record := _parse(line, cells, path):
                yield record
            else:
                damaged, first = damaged + 1, first or number
    if damaged and warn:
        log.warning("%s:%d: skipped a damaged line (%d in all)", path, first, damaged)


def _parse(line: bytes, cells: Sequence[CellEntry], path: Path) -> dict[str, Any] | None:
    try:
        record = read_record(line.decode("utf-8-sig"))
        refuse_newer(path, record["version"], VERSION)
        if record["cell"] > 0 and 0 < record["number"] <= cells[record["cell"] - 1].n:
            return record if record["status"] in STATUSES and record.keys() >= _REQUIRED else None
    except (ValueError, LookupError, TypeError):
        pass
    return None


def check_folder(folder: Path) -> Manifest | None:
    """Refuse a folder that no run may write to. Give the manifest of a run that has begun in it."""
    check_writable(folder, (NAME, RECORDS, _LOCK), ADVICE)
    if (folder / _LOCK).exists() and (folder / _LOCK).stat().st_size:  # Locking would empty it.
        raise not_ours([folder / _LOCK], ADVICE)
    if (folder / NAME).exists():
        old = Manifest.read(folder)
        return old if _has_work(folder) else None  # A mended command may then take its place.
    if _has_work(folder) or (folder / RECORDS).exists():
        raise NsrError(f"{folder} holds records or checkpoints but no {NAME}; {ADVICE}")
    return None


@contextmanager
def claim(folder: Path, wanted: Manifest) -> Iterator[Manifest]:
    """Lock the folder, and give the manifest to go on with. A killed process leaves no lock."""
    _continued(folder, wanted)  # Before the lock too, so that a refusal leaves no trace.
    with making(folder), _locked(folder):
        manifest, present = _continued(folder, wanted), set(folder.iterdir())
        try:
            save_manifest(folder, manifest)
            _drop_torn_line(folder)
            yield manifest
        except NsrError as error:
            if not (isinstance(error, StoppedError) or _has_work(folder)):
                _take_back(folder, present)
            raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / _LOCK, blocking=False)
    with writing(folder):
        try:
            lock.acquire()
        except Timeout as error:
            raise NsrError(
                f"another run is writing to {folder}; wait for it, or {ADVICE}"
            ) from error
    try:
        yield
    except OSError as error:
        if error.errno not in _WRITE_FAULTS:
            raise
        advice = "what was done is kept, and the same command resumes"
        raise NsrError(f"cannot write to {folder}: {error.strerror}; {advice}") from error
    finally:
        lock.release()


def _take_back(folder: Path, present: set[Path]) -> None:
    """Leave nothing of a run that was refused before its first result, as by a server."""
    if folder / NAME not in present:
        for name in (RECORDS, NAME, _LOCK):
            (folder / name).unlink(missing_ok=True)
    if folder / "checkpoints" not in present:
        with suppress(OSError):
            (folder / "checkpoints").rmdir()


def save_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / NAME, json_text(manifest.model_dump(), indent=1).encode())


def _has_work(folder: Path) -> bool:
    records = folder / RECORDS
    return any(folder.glob("checkpoints/*")) or (records.exists() and records.stat().st_size > 0)


def _continued(folder: Path, wanted: Manifest) -> Manifest:
    if (old := check_folder(folder)) is None:
        return wanted
    changes = wanted.changes_from(old)
    for file, training in old.training.items():
        if training.hash and not (
            (folder / file).is_file() and file_hash(folder / file) == training.hash
        ):
            changes.append(f"{file} is not the checkpoint that it trained")
    if changes:
        causes = "; ".join(changes[:_CHANGES_SHOWN])
        raise NsrError(f"{folder} holds another configuration: {causes}. Choose another --out")
    weights = old.weights | wanted.weights
    return old.model_copy(
        update={"summary": wanted.summary, "report": wanted.report, "weights": weights}
    )
