"""A run's ``records.jsonl``. Lines are only ever added, and the last one for an id counts."""

import itertools
import logging
import os
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nsr.core.experiments.manifest import CellEntry, Manifest
from nsr.core.registry.migrations import read_record
from nsr.core.values.errors import NsrError, refuse_newer
from nsr.core.values.json_text import json_text
from nsr.core.values.records import STATUSES, VERSION, Record
from nsr.core.values.step_rows import STEPS_FIELD

log = logging.getLogger(__name__)

NAME = "records.jsonl"
_LINES_AT_ONCE = 1000
_REQUIRED = {"id", "input", "task", "solver"}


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
    return (Record.from_dict(places[r["cell"] - 1] | r) for r in latest(Path(folder), cells))


def latest(folder: Path, cells: Sequence[CellEntry]) -> Iterator[dict[str, Any]]:
    """Read the file twice, so that all there is to remember is a count for each problem."""
    copies = [array("I") for _ in cells]
    for record in _scan(folder, cells, warn=True):
        grown(copies[record["cell"] - 1], record["number"])[record["number"] - 1] += 1
    for record in _scan(folder, cells, warn=False):
        counts, index = grown(copies[record["cell"] - 1], record["number"]), record["number"] - 1
        if counts[index] == 1:
            yield record
        counts[index] = max(0, counts[index] - 1)  # A running writer may have added lines since.


def finished(folder: Path, cells: Sequence[CellEntry], trace: bool = False) -> list["array[int]"]:
    """Flag each problem that needs no more work, up to a cell's last record.

    One with the status ``error`` is tried again.
    """
    flags = [array("B") for _ in cells]
    for record in _scan(folder, cells, warn=True):
        own = grown(flags[record["cell"] - 1], record["number"])
        own[record["number"] - 1] = _is_finished(record, trace)
    return flags


def grown(values: "array[int]", size: int) -> "array[int]":
    """Add zeros up to this size, so that memory follows the records and not the planned number."""
    if size > len(values):
        values.frombytes(bytes((size - len(values)) * values.itemsize))
    return values


def _is_finished(record: dict[str, Any], trace: bool) -> bool:
    lacks_steps = trace and STEPS_FIELD not in record and record["status"] != "invalid"
    return record["status"] != "error" and not lacks_steps


def mend(folder: Path) -> None:
    """Cut off a last line that was not written to its end."""
    with (folder / NAME).open("a+b") as file:
        end = keep = file.seek(0, os.SEEK_END)
        while keep:
            start = file.seek(max(0, keep - 2**16))
            newline = file.read(keep - start).rfind(b"\n")
            keep = start + newline + 1
            if newline >= 0:
                break
        if keep < end:
            file.truncate(keep)


def append(folder: Path, lines: bytes) -> None:
    with (folder / NAME).open("ab") as file:
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())


def append_all(folder: Path, rows: Iterator[dict[str, Any]]) -> int:
    """Write records in batches, and say how many."""
    count = 0
    while batch := list(itertools.islice(rows, _LINES_AT_ONCE)):
        append(folder, "".join(json_text(row) + "\n" for row in batch).encode())
        count += len(batch)
    return count


def _scan(folder: Path, cells: Sequence[CellEntry], *, warn: bool) -> Iterator[dict[str, Any]]:
    path, damaged, first = folder / NAME, 0, 0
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
