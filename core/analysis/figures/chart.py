"""What a report's figures share: a line for each series, along the first field of the grouping."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from nsr.core.analysis.figures.canvas import Key, line_styles, note, tidy
from nsr.core.analysis.series import is_option
from nsr.core.analysis.tables import Row, is_lenient
from nsr.core.analysis.tally import Tally
from nsr.core.analysis.totals import Totals
from nsr.core.registry.experiment_file import STEPS
from nsr.core.values.contracts import BEYOND_TRAINING_MARK, SEEN_IN_TRAINING_MARK
from nsr.core.values.text import counted, printable, shorten, value_text

_MOST_LINES, _MOST_TICKS, _MOST_PANELS = 24, 16, 6
_LETTERS_ACROSS = 50
# The figure shows these in other ways.
_DRAWN_MARKS = {BEYOND_TRAINING_MARK, SEEN_IN_TRAINING_MARK}


@dataclass
class Line:
    name: str
    """The same in every panel."""
    label: str
    measured: list[Row]
    rows: list[Row]
    """One for each point that is drawn."""
    xs: list[float]
    """Each moved a little to one side, because lines that coincide would hide each other."""
    room: float
    """How far its points are from those of the next line."""
    style: dict[str, Any]


class Chart:
    """One panel: the rows of one task."""

    def __init__(
        self, report: Totals, task: str | None, fields: Sequence[str], rows: Sequence[Row]
    ) -> None:
        self.report, self.words = report, report.wording
        self.title = "" if task is None else printable(self.words.value(task))
        self.field = fields[0] if fields else ""
        self.axis = printable(self.words.field(self.field))
        self._place_values(rows)
        named: dict[str, list[Row]] = {}
        for row in rows:
            # A record's missing field is a group of its own; a missing option is no option.
            rest = (
                f"{self.words.field(name)} {self.words.value(row['by'][name])}"
                for name in fields[1:]
                if row["by"][name] is not None or not is_option(name)
            )
            named.setdefault(", ".join([self.words.series(row["pipeline"]), *rest]), []).append(row)
        shown = list(named.items())[:_MOST_LINES]
        self.hidden = len(named) - len(shown)
        self.lines = [self._line(*each, n, len(shown)) for n, each in enumerate(shown)]

    @property
    def rows(self) -> list[Row]:
        return [row for line in self.lines for row in line.rows]

    def value(self, row: Row) -> Any:
        return row["by"].get(self.field, "")

    def x(self, row: Row) -> float:
        return self.places[value_text(self.value(row))]

    def dress(self, axes: Axes, label: str) -> None:
        ticks = self.ticks[:: -(-len(self.ticks) // _MOST_TICKS)]
        if self.is_curve:
            ticks = _uncrowded(ticks)
        axes.set_xticks([x for x, _ in ticks], [printable(text) for _, text in ticks])
        if sum(len(text) for _, text in ticks) > 45:
            axes.tick_params("x", labelrotation=90)
        first, last = self.ticks[0][0], self.ticks[-1][0]
        margin = max(self.gap / 2, (last - first) / 30)
        axes.set(xlabel=self.axis, ylabel=printable(label), xlim=(first - margin, last + margin))
        axes.set_title(self.title, fontsize=10)
        tidy(axes)

    def _place_values(self, rows: Sequence[Row]) -> None:
        values = {value_text(value): value for value in map(self.value, rows)}
        # A pipeline that lacks the option on this axis is the same all along it.
        self._along: list[Any] = []
        if is_option(self.field) and len(values) > 1:
            values.pop("null", None)
            self._along = list(values.values())
        self.is_numeric = all(type(value) in (int, float) for value in values.values())
        published = (value_text(x) for each in self.report.published for x in each.accuracy)
        for text in published if self.is_numeric else ():  # The manifest's keys are text.
            if re.fullmatch(r"\d+(\.\d+)?", text) and float(text) not in values.values():
                values[text] = json.loads(text)
        self.is_curve = self.is_numeric and len(values) > 1
        positions = values.values() if self.is_numeric else range(len(values))
        self.places: dict[str, float] = dict(zip(values, positions, strict=True))
        self.ticks = sorted((self.places[text], self.words.value(v)) for text, v in values.items())
        self.gap = min((b[0] - a[0] for a, b in itertools.pairwise(self.ticks)), default=1.0)

    def _line(self, name: str, measured: list[Row], number: int, count: int) -> Line:
        rows = measured
        if self._along and self.value(rows[0]) is None:
            rows = [{**rows[0], "by": {self.field: value}} for value in self._along]
        marks = sorted({mark for row in rows for mark in row["marks"]} - _DRAWN_MARKS)
        notes = [self.words.own.get(mark, mark.replace("-", " ")) for mark in marks]
        notes += sorted({f"criterion {row['criterion']}" for row in rows if is_lenient(row)})
        steps = {row["training_steps"] for row in rows}
        is_said = name in self.words.own.values() or self.words.field(STEPS) in name
        if len(steps) == 1 and None not in steps and not is_said:
            notes.insert(0, counted(steps.pop(), "step"))
        label = shorten(name) + (f" ({', '.join(notes)})" if notes else "")
        step = self.gap * min(0.045 if self.is_curve else 0.15, 0.6 / count)
        xs = [self.x(row) + step * (number - (count - 1) / 2) for row in rows]
        return Line(name, printable(label), measured, rows, xs, step, {})


def charts_of(report: Totals) -> list[Chart]:
    """Give the panels, in which a line has the same style throughout."""
    charts = [Chart(report, *each) for each in itertools.islice(report.panels(), _MOST_PANELS)]
    lines = [(chart, line) for chart in charts for line in chart.lines]
    styles = line_styles({line.name: _traits(report, line) for _, line in lines})
    for chart, line in lines:
        line.style = styles[line.name] | ({} if chart.is_curve else {"linestyle": ""})
    return charts


def _uncrowded(ticks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """Leave out each label that would run into the one before it."""
    letter = (ticks[-1][0] - ticks[0][0]) / _LETTERS_ACROSS
    kept = ticks[:1]
    for x, text in ticks[1:]:
        if x - kept[-1][0] >= letter * (len(text) + len(kept[-1][1]) + 1) / 2:
            kept.append((x, text))
    return kept


def tally_of(report: Totals, row: Row) -> Tally:
    pairs = zip(report.rows, report.tallies.values(), strict=True)
    return next(tally for each, tally in pairs if each is row)


def left_out(charts: Sequence[Chart]) -> list[Key]:
    hidden = sum(chart.hidden for chart in charts)
    keys = [note(f"{hidden} more lines are in the tables")] if hidden else []
    if tasks := len(list(charts[0].report.panels())) - len(charts):
        keys.append(note(f"{counted(tasks, 'more task')} in the tables"))
    return keys


def _traits(report: Totals, line: Line) -> tuple[Any, Any]:
    """Give a line's solver, with all that sets it apart, and the strategies around it."""
    row = line.measured[0]
    first = tally_of(report, row).cells[0]
    rest = line.name.removeprefix(report.wording.series(row["pipeline"]))
    solver = (first.training.name if first.training else first.cell.solver, rest)
    return solver, tuple(first.cell.strategies)
