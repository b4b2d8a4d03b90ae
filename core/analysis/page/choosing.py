"""Which of a run's records go into the page."""

import heapq
import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from nsr.core.analysis.outcomes import Outcomes, decode
from nsr.core.analysis.totals import Totals
from nsr.core.experiments import journal
from nsr.core.values.text import shorten, value_text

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
        for record in journal.latest(run.folder, run.manifest.cells):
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
