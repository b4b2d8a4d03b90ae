"""Grading replies that a user got elsewhere."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from nsr.core.abilities import Promptable
from nsr.core.attempts import Attempt, Failure
from nsr.core.errors import NsrError
from nsr.core.experiments import journal
from nsr.core.experiments.folder import claim
from nsr.core.experiments.hashes import fingerprint
from nsr.core.experiments.manifest import CellEntry, Manifest
from nsr.core.experiments.resolving import Resolver
from nsr.core.experiments.spec import ReportSpec
from nsr.core.grader import Grader
from nsr.core.inputs import Item
from nsr.core.inputs.columns import REPLY_NAMES
from nsr.core.inputs.opening import NOT_UTF8, is_damaged
from nsr.core.language.replies import read_reply
from nsr.core.options import parse_settings
from nsr.core.parts import FilePath, Parts
from nsr.core.problems import as_items, parse_item
from nsr.core.records import Record
from nsr.core.registry import Registry

_SOLVER = "replies"
_CUT_SHORT: dict[str, Literal["truncated", "refused"]] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "refusal": "refused",
    "content_filter": "refused",
}


def grade(
    task: str,
    items: Iterable[Item],
    *,
    out: FilePath | None = None,
    parser: str | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> list[Record]:
    """Grade each item's ``reply``. ``out`` gets a run's folder, for ``Report``."""
    parts = Parts(registry or Registry(), task, parser)
    parts.configure(parse_settings(options or {}), kb)
    grader, records = Grader(parts.task, _SOLVER), []
    if not isinstance(parts.task, Promptable):
        raise NsrError(f"the task {task} cannot read replies")
    given = list(as_items(items))
    advice = f"name exactly one column or key {', '.join(REPLY_NAMES[:-1])} or {REPLY_NAMES[-1]}"
    if all(item.reply is None and not item.error for item in given):
        raise NsrError(f"the input holds no replies; {advice}")
    for item in (parse_item(parts.parser, each) for each in given):
        if not item.error and (item.reply is None or is_damaged(item.reply)):
            item = replace(
                item, error=NOT_UTF8 if item.reply else "its reply is missing or not text"
            )
        records.append(
            grader.invalid(item) if item.error else grader.grade(item, _read(parts.task, item))
        )
    if out is not None:
        _save(Path(out), parts, None if kb is None else Path(kb), given, records)
    return records


def _read(task: Any, item: Item) -> Attempt:
    if status := _CUT_SHORT.get(item.stop or ""):
        failure = Failure(status, str(item.stop), f"the reply ended with {item.stop}")
        return Attempt(failure=failure, reply=item.reply)
    return replace(read_reply(task, item.problem, str(item.reply)), details={"stop": "end"})


def _save(
    out: Path, parts: Parts, kb: Path | None, items: list[Item], records: list[Record]
) -> None:
    def digest(*fields: str) -> str:
        rows = (json.dumps([str(getattr(item, f)).strip() for f in fields]) for item in items)
        return f"sha256:{hashlib.sha256(''.join(rows).encode()).hexdigest()}"

    task, options = parts.task_offer.qualified_name, Resolver(kb).options(parts)
    cell = CellEntry(
        series=_SOLVER,
        point={},
        seed=0,
        n=len(records),
        task=task,
        parser=parts.parser_offer.qualified_name,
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
