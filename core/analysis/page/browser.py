"""The data of the page's record browser, which ``browser.js`` reads."""

import base64
import gzip
import heapq
import itertools
import json
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

from nsr.core.analysis.series import Outcomes, decode
from nsr.core.analysis.totals import Totals
from nsr.core.experiments.folder import latest_records
from nsr.core.registry.files import TASK
from nsr.core.values.text import json_value, shorten, value_text
from nsr.core.values.trees import Tree

MOST_RECORDS, MOST_CHARACTERS = 10_000, 8_000_000

# Long texts lose their middle.
_WIDTHS = {
    "id": 80,
    "source": 300,
    "input": 2000,
    "question": 2000,
    "answer": 2000,
    "expected": 2000,
    "reason": 2000,
    "reply": 20_000,
}
_MOST_PROMPTS, _PROMPT_WIDTH = 3, 6000
# Of the long texts that are also kept whole, to search them and to draw their trees.
MOST_WHOLE = 20_000_000
_MOST_GIVEN = 16

Problem = tuple[str, int]
"""The fingerprint of a cell's problems, and the number of one."""

MOST_NODES = 64
_CUT = "\N{HORIZONTAL ELLIPSIS}"

Key = TypeVar("Key")


class Chosen(NamedTuple):
    rank: int
    """The same for all the records of a problem."""
    cell: Outcomes
    number: int
    fields: dict[str, Any]
    whole: dict[str, str | None]
    """The texts that were cut, each with None if there was no room for it."""


def choose_records(report: Totals) -> list[Chosen]:
    """Take whole problems, so that pipelines can be compared, for as long as there is room."""
    ranks, room, too_late = _ranks(report.cells), MOST_CHARACTERS, MOST_RECORDS
    wholes: dict[str, str] = {}
    room_for_whole = MOST_WHOLE
    kept: list[tuple[int, int, int, Chosen]] = []
    for order, (cell, record) in enumerate(_records(report)):
        if (rank := ranks.get((cell.cell.problems, record["number"]), too_late)) >= too_late:
            continue
        texts = {name: value_text(record[name]) for name in _WIDTHS if record.get(name) is not None}
        texts |= report.trees.worded(cell, record)
        cut = {name: text for name, text in texts.items() if len(text) > _WIDTHS[name]}
        for text in cut.values():
            if text not in wholes and len(text) <= room_for_whole:
                wholes[text], room_for_whole = text, room_for_whole - len(text)
        fields: dict[str, Any] = {
            name: shorten(text, _WIDTHS[name]) for name, text in texts.items()
        }
        fields |= _others(record)
        size, whole = len(str(fields)), {name: wholes.get(text) for name, text in cut.items()}
        chosen = Chosen(rank, cell, record["number"], fields, whole)
        heapq.heappush(kept, (-rank, order, size, chosen))
        room -= size
        while room < 0 and kept[0][0]:  # The first problem stays, however large.
            too_late = -kept[0][0]
            while kept and -kept[0][0] == too_late:
                room += heapq.heappop(kept)[2]
            if not kept:
                break
    return [chosen for *_, chosen in kept]


def _records(report: Totals) -> Iterator[tuple[Outcomes, dict[str, Any]]]:
    for run in report.runs:
        cells = [each for each in report.cells if each.run is run]
        for record in latest_records(run.folder, run.manifest.cells):
            cell = cells[record["cell"] - 1]
            # A running writer may have added records since the totals were made.
            if any(cell.codes[record["number"] - 1 : record["number"]]):
                yield cell, record


def _ranks(cells: list[Outcomes]) -> dict[Problem, int]:
    """Take a problem for each cell, group and status in turn, so that rare failures get in."""
    sharing: dict[str, list[Outcomes]] = {}
    queues: dict[tuple[Outcomes, int], array[int]] = defaultdict(lambda: array("I"))
    for cell in cells:
        sharing.setdefault(cell.cell.problems, []).append(cell)
        for number, code in enumerate(cell.codes, 1):
            if code and len(queue := queues[cell, code]) < MOST_RECORDS:
                queue.append(number)
    failures_first = sorted(queues, key=lambda key: decode(key[1])[1] == "correct")
    turns = itertools.zip_longest(
        *(zip(itertools.repeat(key[0].cell.problems), queues[key]) for key in failures_first)
    )
    ranks: dict[Problem, int] = {}
    count = 0
    for problem in filter(None, itertools.chain.from_iterable(turns)):
        if problem not in ranks:
            count += len(sharing[problem[0]])
            if ranks and count > MOST_RECORDS:
                break
            ranks[problem] = len(ranks)
    return ranks


def _others(record: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {n: record[n] for n in ("seed", "calls", "marks") if n in record}
    earliest, blamed = map(record.get, ("earliest_wrong_step", "first_wrong_step"))
    if isinstance(earliest, dict):
        fields["steps"] = [_step("first wrong step", earliest)]
    if isinstance(blamed, dict):
        title = "step to blame" if earliest or record.get("forgiven_steps") else "wrong step"
        fields.setdefault("steps", []).append(_step(title, blamed))
    if isinstance(prompts := record.get("prompts"), list):
        fields["prompts"] = [_prompt(each) for each in prompts[:_MOST_PROMPTS]]
        fields["more_prompts"] = len(prompts[_MOST_PROMPTS:])
    return fields


def _step(title: str, step: dict[str, Any]) -> dict[str, Any]:
    """Say what a step was asked and what it gave, and why that is not what the tree shows."""
    asked, answer, expected = (
        shorten(value_text(step.get(name)), 500) for name in ("step", "answer", "expected")
    )
    is_known = step.get("expected") is not None
    if step.get("answer") is not None:
        outcome = f"gave {answer}" + f", not {expected}" * is_known
    else:
        outcome = f"gave no answer ({step.get('verdict')})"
        outcome += f"; the right one is {expected}" * is_known
    lines = [asked, outcome]
    if case := step.get("case"):
        lines.append(f"This is in the case {shorten(str(case), 500)}.")
    if given := step.get("given"):
        lines.append("Earlier answers were put in for parts of the problem:")
        lines += [f"  {shorten(value_text(a))} for {part}" for part, a in given[:_MOST_GIVEN]]
        lines += [f"  and {len(given) - _MOST_GIVEN:,} more"] * (len(given) > _MOST_GIVEN)
    elif step.get("wave", 1) > 1:
        lines.append("Any earlier answers were put in for the parts that they answer.")
    return {"title": title, "text": "\n".join(lines), "node": step.get("node")}


def _prompt(messages: Any) -> str:
    try:
        text = "\n\n".join(f"{each['role']}: {each['content']}" for each in messages)
    except (TypeError, KeyError):  # A plugin's own field of this name.
        text = value_text(messages)
    return shorten(text, _PROMPT_WIDTH)


class Excerpts:
    def __init__(self, tree: Tree) -> None:
        self._labels = tree.labels
        self._children: list[list[int]] = []
        self._parents: list[int | None] = [None] * len(tree)
        waiting: list[int] = []
        for node, arity in enumerate(tree.arities):
            self._children.append(own := waiting[len(waiting) - arity :])
            waiting[len(waiting) - arity :] = [node]
            for child in own:
                self._parents[child] = node

    def around(self, node: int | None) -> tuple[list[str], list[int], int | None]:
        """Give the labels and arities of the nodes nearest to this one, or else to the root.

        They are in post-order, with an ellipsis for each cut. The node's new position is last.
        """
        root = len(self._labels) - 1
        node = node if isinstance(node, int) and 0 <= node <= root else None
        kept = self._nearest(root if node is None else node)
        backwards: list[tuple[str, int, int | None]] = [] if root in kept else [(_CUT, 1, None)]
        pending: list[int | None] = [max(kept)]
        while pending:
            if (each := pending.pop()) is None:
                backwards.append((_CUT, 0, None))
                continue
            children: list[int | None] = []
            for child in self._children[each]:
                if child in kept or children[-1:] != [None]:
                    children.append(child if child in kept else None)
            backwards.append((shorten(self._labels[each], 24), len(children), each))
            pending += children
        labels, arities, places = zip(*reversed(backwards), strict=True)
        return list(labels), list(arities), None if node is None else places.index(node)

    def _nearest(self, start: int) -> set[int]:
        kept, queue = set[int](), deque([start])
        while queue and len(kept) < MOST_NODES:
            kept.add(node := queue.popleft())
            near = (*self._children[node][:MOST_NODES], self._parents[node])
            queue += (each for each in near if each is not None and each not in kept)
        return kept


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
