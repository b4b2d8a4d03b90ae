"""The data of the page's record browser, which ``browser.js`` reads."""

import base64
import gzip
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from nsr.core.analysis.outcomes import decode
from nsr.core.analysis.page.choosing import Chosen, choose_records
from nsr.core.analysis.page.excerpts import Excerpts
from nsr.core.analysis.totals import Totals
from nsr.core.registry.experiment_file import TASK
from nsr.core.values.json_text import json_value

Key = TypeVar("Key")


def browser_data(report: Totals) -> dict[str, Any]:
    """Records name their row of the report, and their prompts, trees and whole texts, by place."""
    rows = {key: number for number, key in enumerate(report.tallies)}
    sets = {each.cell.problems: None for each in report.cells}
    order = {name: number for number, name in enumerate(sets)}
    shared: dict[str, int] = {}
    wholes: dict[str, int] = {}

    def share(value: Any) -> int:
        return shared.setdefault(json.dumps(value), len(shared))

    def place(each: Chosen) -> tuple[int, int]:
        return order[each.cell.cell.problems], each.number

    records, positions = [], {cell: number for number, cell in enumerate(report.cells)}
    chosen = sorted(choose_records(report), key=lambda each: (place(each), positions[each.cell]))
    for problem, group in itertools.groupby(chosen, lambda each: each.rank):
        first, *others = group
        text = first.whole.get("input", first.fields["input"])
        tree = report.trees.tree(first.cell, text) if text else None
        draw = cache(Excerpts(tree).around) if tree else None
        for each in (first, *others):
            point, status = decode(each.cell.codes[each.number - 1])
            fields: dict[str, Any] = json_value(each.fields)
            fields |= {"row": rows[each.cell.series, point], "problem": problem, "status": status}
            nodes = [step.pop("node") for step in fields.get("steps", ())]
            if draw:
                lit: list[int | None] = [node for node in nodes if isinstance(node, int)]
                fields["trees"] = [share(draw(node)) for node in lit or [None]]
            if "prompts" in fields:
                fields["prompts"] = list(map(share, fields["prompts"]))
            if each.whole:
                fields["whole"] = {
                    name: None if text is None else wholes.setdefault(text, len(wholes))
                    for name, text in each.whole.items()
                }
            records.append(fields)
    packed = gzip.compress(json.dumps(list(wholes)).encode(), compresslevel=4, mtime=0)
    return {
        "rows": list(_rows(report)),
        "records": records,
        "shared": list(map(json.loads, shared)),
        "wholes": base64.b64encode(packed).decode() if wholes else None,
    }


def _rows(report: Totals) -> Iterator[dict[str, Any]]:
    """The filters go by these names, so each pipeline and point gets one of its own."""
    words = report.wording
    places = (
        ", ".join(
            f"{words.field(name)} {words.value(row['by'][name])}"
            for name in (*[TASK] * report.has_tasks, *fields)
        )
        for _, fields, rows in report.panels()
        for row in rows
    )
    points = _told_apart({key[1]: text for key, text in zip(report.tallies, places, strict=True)})
    pipelines = _told_apart({name: words.series(name) for name in report.series})
    for (name, group), tally in report.tallies.items():
        counts = dict(tally.summary.statuses)
        yield {"pipeline": pipelines[name], "point": points[group], "counts": counts}


def _told_apart(names: Mapping[Key, str]) -> dict[Key, str]:
    seen, distinct = Counter[str](), {}
    for key, name in names.items():
        seen[name] += 1
        distinct[key] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return distinct
