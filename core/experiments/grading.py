"""Grading replies that a user got elsewhere."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from nsr.core.experiments import journal
from nsr.core.experiments.folder import check_folder, claim
from nsr.core.experiments.manifest import CellEntry, Manifest
from nsr.core.experiments.setups import stored_options
from nsr.core.formats.columns import REPLY_NAMES
from nsr.core.formats.replies import read_reply
from nsr.core.formats.text_files import NOT_UTF8, is_damaged
from nsr.core.pipeline.building import build_parser
from nsr.core.pipeline.grader import Grader
from nsr.core.pipeline.problems import as_items, parse_item
from nsr.core.registry.components import Choice
from nsr.core.registry.experiment_file import ReportSpec
from nsr.core.registry.names import resolve_task
from nsr.core.registry.options import Configuration, resolve_options
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings
from nsr.core.specs.abilities import Promptable
from nsr.core.values.attempts import Attempt, Failure
from nsr.core.values.contracts import STOP_DETAIL
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.items import Item
from nsr.core.values.paths import FilePath
from nsr.core.values.records import Record

_SOLVER = "replies"
_CUT_SHORT: dict[str, Literal["truncated", "refused"]] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "refusal": "refused",
    "content_filter": "refused",
}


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
        journal.append_all(out, rows)
