"""Grading without a solver: replies that a user got elsewhere, or a finished run afresh."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from nsr.core.experiments.cells import stored_options
from nsr.core.experiments.folder import (
    ADVICE,
    RECORDS,
    append_records,
    check_folder,
    claim,
    latest_records,
)
from nsr.core.experiments.manifest import NAME, CellEntry, Manifest
from nsr.core.experiments.problem_sets import posed_text
from nsr.core.experiments.restoring import Restorer
from nsr.core.formats.outputs import check_writable, making, writing
from nsr.core.formats.replies import read_reply
from nsr.core.formats.rows import REPLY_NAMES
from nsr.core.formats.text_files import NOT_UTF8, is_damaged
from nsr.core.pipeline.building import build_parser
from nsr.core.pipeline.grader import Grader
from nsr.core.pipeline.problems import as_items, is_labelled, parse_item
from nsr.core.registry.components import Choice
from nsr.core.registry.composition import Configuration, resolve_options, resolve_task
from nsr.core.registry.files import ReportSpec
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings
from nsr.core.specs.abilities import Promptable
from nsr.core.specs.task import Parser
from nsr.core.values.attempts import Attempt, Failure
from nsr.core.values.contracts import STOP_DETAIL
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.text import json_value
from nsr.core.values.types import FilePath

_SOLVER = "replies"
_CUT_SHORT: dict[str, Literal["truncated", "refused"]] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "refusal": "refused",
    "content_filter": "refused",
}

_VERDICT = ("answer", "status", "expected", "code", "reason")


def grade(
    task: Choice,
    items: Iterable[Item],
    *,
    out: FilePath | None = None,
    parser: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> list[Record]:
    """Grade replies that you got elsewhere.

    Args:
        task: A ``Promptable`` task, by name or class.
        items: The problems, each with its ``reply``, as ``read_items`` gives them.
        out: A folder to write them to as a run, for ``Report``.
        parser: As for ``compose``.
        options: As for ``compose``.
        kb: As for ``compose``.
        registry: As for ``compose``.

    Returns:
        A record for each item, in order.

    Examples:
        >>> item = nsr.Item("1 & 0", reply="So the answer is false.")
        >>> nsr.grade("boolean", [item])[0].status
        'correct'
    """
    composition = resolve_task(registry or Registry(), task, parser)
    configuration = resolve_options(composition, parse_settings(options or {}))
    reader = build_parser(configuration, kb)
    grader, records = Grader(reader, _SOLVER), []
    if not isinstance(reader.task, Promptable):
        raise NsrError(f"the task {reader.task.name} cannot read replies")
    if out is not None:
        check_folder(Path(out))
    given = list(as_items(items))
    advice = f"name exactly one column or key {', '.join(REPLY_NAMES[:-1])} or {REPLY_NAMES[-1]}"
    if all(item.reply is None and not item.error for item in given):
        raise NsrError(f"the input holds no replies; {advice}")
    for item in (parse_item(reader, each) for each in given):
        if not item.error and (item.reply is None or is_damaged(item.reply)):
            item = replace(
                item, error=NOT_UTF8 if item.reply else "its reply is missing or not text"
            )
        records.append(
            grader.invalid(item) if item.error else grader.grade(item, _read(reader.task, item))
        )
    if out is not None:
        given = [replace(item, text=posed_text(reader.task, item)) for item in given]
        _save(Path(out), configuration, None if kb is None else Path(kb), given, records)
    return records


def _read(task: Any, item: Item) -> Attempt:
    if status := _CUT_SHORT.get(item.stop or ""):
        failure = Failure(status, str(item.stop), f"the reply ended with {item.stop}")
        return Attempt(failure=failure, reply=item.reply)
    return replace(read_reply(task, item.problem, str(item.reply)), details={STOP_DETAIL: "end"})


def _save(
    out: Path,
    configuration: Configuration,
    kb: Path | None,
    items: list[Item],
    records: list[Record],
) -> None:
    def digest(*fields: str) -> str:
        rows = (json.dumps([str(getattr(item, f)).strip() for f in fields]) for item in items)
        return f"sha256:{hashlib.sha256(''.join(rows).encode()).hexdigest()}"

    composition = configuration.composition
    task, options = composition.task.qualified_name, stored_options(configuration, kb)
    cell = CellEntry(
        series=_SOLVER,
        point={},
        seed=0,
        n=len(records),
        task=task,
        parser=composition.parser.qualified_name,
        solver=_SOLVER,
        strategies=[],
        options=options,
        input=digest("id", "text", "reply"),
        checkpoint=None,
        problems=fingerprint(task, digest("id", "text"), options.get("kb")),
    )
    manifest = Manifest(
        name=_SOLVER, summary="", sweep=[], report=ReportSpec(), training={}, cells=[cell]
    )
    rows = (
        record.to_dict() | {"cell": 1, "number": n, "item": record.id, "seed": 0, "id": f"1-{n}"}
        for n, record in enumerate(records, 1)
    )
    with claim(out, manifest):
        append_records(out, rows)


def regrade(
    folder: FilePath,
    *,
    out: FilePath | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> int:
    """Score a run afresh, without calling its solver.

    Where one reply of a language model gave the answer, that reply is read again. Otherwise the
    answer is graded again.

    Args:
        folder: The run's folder.
        out: A new folder for the result. By default, the run is changed in place.
        options: The files that the task or parser had as options, and any options to change.
        kb: The knowledge base that the run was made with.
        registry: Where to look the task up.

    Returns:
        How many records changed.

    Examples:
        >>> nsr.Experiment.of_pipeline("boolean", n=3).run("three")
        >>> nsr.regrade("three")
        0
    """
    folder, registry = Path(folder), registry or Registry()
    manifest, restorer = Manifest.read(folder), Restorer(folder, registry, options or {}, kb)

    @cache
    def parser_of(number: int) -> Parser[Any]:
        return restorer.parser(manifest.cells[number - 1])

    for number in range(1, len(manifest.cells) + 1):
        parser_of(number)  # A missing file is found before anything is written.
    if out is not None and Path(out).resolve() != folder.resolve():
        folder = _copied(folder, Path(out))
    with claim(folder, manifest):
        rows = (
            (old, _rescored(old, parser_of(old["cell"])))
            for old in latest_records(folder, manifest.cells)
        )
        return append_records(folder, (new for old, new in rows if new != old))


def _copied(folder: Path, out: Path) -> Path:
    """Copy the run's own files, and not their modes, since the run may be read-only."""
    check_writable(out, [], ADVICE)
    with writing(out), making(out):
        if any(out.iterdir()):
            raise NsrError(f"{out} is not empty; {ADVICE}")
        for pattern in (NAME, RECORDS, "checkpoints/*", "tensorboard/*/*"):
            for path in filter(Path.is_file, folder.glob(pattern)):
                copy = out / path.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
    return out


def _rescored(old: dict[str, Any], parser: Parser[Any]) -> dict[str, Any]:
    label = old.get("expected") if is_labelled(parser.task) else None
    item = parse_item(parser, Item(old["input"], label=label))
    if item.error:
        return old
    if old.get(STOP_DETAIL) == "end" and old.get("reply") is not None:
        attempt = read_reply(parser.task, item.problem, old["reply"])
    elif old.get("answer") is not None:
        attempt = Attempt(parser.load_answer(old["answer"], item.text))
    else:
        return old
    record = Grader(parser, old["solver"]).grade(item, attempt)
    verdict = {name: getattr(record, name) for name in _VERDICT}
    new: dict[str, Any] = json_value(old | dict(record.details) | verdict)
    return new if any(new[name] != old.get(name) for name in ("answer", "status")) else old
