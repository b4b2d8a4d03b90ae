"""What a report's figures share: their look, and a line for each series along the first field."""

import io
import itertools
import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator

from nsr.core.analysis.series import is_option
from nsr.core.analysis.tables import MOST_POINTS, Row, decoding_text, is_lenient
from nsr.core.analysis.tally import all_of
from nsr.core.analysis.totals import Totals
from nsr.core.registry.files import STEPS
from nsr.core.values.contracts import BEYOND_TRAINING_MARK, LENGTH_DETAIL, SEEN_IN_TRAINING_MARK
from nsr.core.values.text import counted, printable, shorten, value_text

Key = tuple[Any, str]
"""An entry of a legend."""

# Labels are never mathematics, and a PDF's fonts are of the kind that publishers accept.
STYLE: Any = {"text.parse_math": False, "pdf.fonttype": 42}
GREY = "#777777"

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS, _DASHES = "osD^vP", ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_INCHES_A_LETTER, _INCHES_A_LINE = 0.068, 0.185

MOST_PANELS, _PANELS_ACROSS = 20, 4
_MOST_LINES, _MOST_TICKS = 24, 16
_LOG_RATIO = 20
_LETTERS_ACROSS, _INCHES_A_DIGIT = 50, 0.085
# The figure shows these in other ways.
_DRAWN_MARKS = {BEYOND_TRAINING_MARK, SEEN_IN_TRAINING_MARK}


class Canvas(Figure):
    """A figure that a notebook shows without pyplot."""

    lacks_letters = False

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def add_legend(self, keys: Iterable[Key]) -> None:
        """Put it under the panels, and make the figure as much larger as that takes."""
        handles = {label: handle for handle, label in keys}
        column = 0.7 + _INCHES_A_LETTER * max(map(len, handles))
        width, height = self.get_size_inches()
        columns = min(max(1, int(width / column)), len(handles), 4)
        rows = math.ceil(len(handles) / columns)
        self.set_size_inches(max(width, column), height + 0.1 + _INCHES_A_LINE * rows)
        style: Any = {"loc": "outside lower center", "fontsize": 8.5, "frameon": False}
        self.legend(handles.values(), handles.keys(), ncols=columns, handlelength=2.8, **style)

    def content(self, kind: str) -> bytes:
        file = io.BytesIO()
        with matplotlib.rc_context(STYLE), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.savefig(file, format=kind, dpi=130)
        self.lacks_letters = any("missing from" in str(each.message) for each in caught)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.content("png")


def line_styles(traits: Mapping[str, tuple[Any, Any]]) -> dict[str, dict[str, Any]]:
    """Style lines by name. Of many, the first trait gets the colour and the second the dashes."""
    firsts, seconds = (list(dict.fromkeys(each)) for each in zip(*traits.values(), strict=True))
    is_crossed = len(set(traits.values())) == len(traits) > len(_COLOURS)
    styles = {}
    for number, (name, (first, second)) in enumerate(traits.items()):
        colour, dashes = number, number // len(_COLOURS)
        if is_crossed and len(seconds) <= len(_DASHES):
            colour, dashes = firsts.index(first), seconds.index(second)
        styles[name] = {
            "color": _COLOURS[colour % len(_COLOURS)],
            "marker": _MARKERS[colour % len(_MARKERS)],
            "linestyle": _DASHES[dashes % len(_DASHES)],
            "markersize": 4.5,
            "linewidth": 1.4,
        }
    return styles


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#dddddd", linewidth=0.6)


def log_scale(axes: Axes) -> None:
    """Use plain numbers, since matplotlib's own labels would be mathematics."""
    axes.set_yscale("log", nonpositive="mask")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def note(text: str) -> Key:
    return Line2D([], [], linestyle=""), text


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
    """How far its points are from those of the next line, for ``Chart.moved``."""
    style: dict[str, Any]


class Chart:
    """One panel: the rows of one task."""

    def __init__(
        self, report: Totals, title: str, fields: Sequence[str], rows: Sequence[Row]
    ) -> None:
        self.report, self.words, self.title = report, report.wording, printable(title)
        self.field = fields[0] if fields else ""
        self.axis = printable(self.words.field(self.field))
        self._decodings = {row["decoding"] for row in report.rows} - {None}
        self._place_values(rows)
        named: dict[str, list[Row]] = {}
        for row in rows:
            # A record's missing field is a group of its own; a missing option is no option.
            rest = (
                f"{self.words.field(name)} {self.words.value(row['by'][name])}"
                for name in fields[1:]
                if row["by"][name] is not None or not is_option(name) or name in self.report.columns
            )
            named.setdefault(", ".join([self.words.series(row["pipeline"]), *rest]), []).append(row)
        shown = list(named.items())[:_MOST_LINES]
        self.hidden = len(named) - len(shown)
        self.lines = [self._line(*each, n, len(shown)) for n, each in enumerate(shown)]

    @property
    def rows(self) -> list[Row]:
        return [row for line in self.lines for row in line.rows]

    def decoding_keys(self) -> list[Key]:
        """Say once how the networks wrote, unless each line has to say it."""
        shared = self._decodings if len(self._decodings) == 1 else ()
        return [note(printable(f"networks write {decoding_text(each)}")) for each in shared]

    def value(self, row: Row) -> Any:
        return row["by"].get(self.field, "")

    def x(self, row: Row) -> float:
        return self.places[value_text(self.value(row))]

    def moved(self, x: float, distance: float) -> float:
        """Go along the axis, by a distance such as ``gap`` that looks the same everywhere."""
        return x * math.exp(distance) if self.is_log else x + distance

    def dress(self, axes: Axes, label: str) -> None:
        if self.is_log:
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter("")
        first, last = self.ticks[0][0], self.ticks[-1][0]
        ticks = self.ticks[:: -(-len(self.ticks) // _MOST_TICKS)]
        if self.is_dense:
            locator = LogLocator(subs=(1, 2, 5)) if self.is_log else MaxNLocator(6, steps=[1, 2, 5])
            ticks = [(x, f"{x:g}") for x in locator.tick_values(first, last) if first <= x <= last]
        if self.is_curve:
            ticks = self._uncrowded(ticks, axes.bbox.width / axes.figure.dpi)
        axes.set_xticks([x for x, _ in ticks], [printable(text) for _, text in ticks])
        if sum(len(text) for _, text in ticks) > 45:
            axes.tick_params("x", labelrotation=90)
        margin = max(self.gap / 2, self._distance(first, last) / 30)
        limits = (self.moved(first, -margin), self.moved(last, margin))
        axes.set(xlabel=self.axis, ylabel=printable(label), xlim=limits)
        axes.set_title(self.title, fontsize=10)
        tidy(axes)

    def _place_values(self, rows: Sequence[Row]) -> None:
        values = {value_text(value): value for value in map(self.value, rows)}
        # A pipeline that lacks the option on this axis is the same all along it.
        self._along: list[Any] = []
        having = {row["pipeline"] for row in rows if self.value(row) is not None}
        is_null_swept = any(row["pipeline"] in having for row in rows if self.value(row) is None)
        may_lack = is_option(self.field) and self.field not in self.report.columns
        if may_lack and len(values) > 1 and not is_null_swept:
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
        xs = [x for x, _ in self.ticks]
        self.is_log = self.is_curve and _calls_for_log(xs)
        self.is_dense = self.is_curve and len(xs) > MOST_POINTS
        """Markers and bars would run into each other."""
        self.gap = min(itertools.starmap(self._distance, itertools.pairwise(xs)), default=1.0)

    def _distance(self, left: float, right: float) -> float:
        return math.log(right / left) if self.is_log else right - left

    def _uncrowded(self, ticks: list[tuple[float, str]], inches: float) -> list[tuple[float, str]]:
        """Leave out each label that would run into the one before it."""
        letters = min(_LETTERS_ACROSS, inches / _INCHES_A_DIGIT)
        letter = self._distance(self.ticks[0][0], self.ticks[-1][0]) / letters
        kept = ticks[:1]
        for x, text in ticks[1:]:
            if self._distance(kept[-1][0], x) >= letter * (len(text) + len(kept[-1][1]) + 1) / 2:
                kept.append((x, text))
        return kept

    def _line(self, name: str, measured: list[Row], number: int, count: int) -> Line:
        rows = measured
        if self._along and self.value(rows[0]) is None:
            rows = [{**rows[0], "by": {self.field: value}} for value in self._along]
        marks = sorted({mark for row in rows for mark in row["marks"]} - _DRAWN_MARKS)
        notes = [self.words.own.get(mark, mark.replace("-", " ")) for mark in marks]
        notes += sorted({f"criterion {row['criterion']}" for row in rows if is_lenient(row)})
        if len(self._decodings) > 1 and (own := all_of(row["decoding"] for row in rows)):
            notes.append(decoding_text(own))
        steps = {row["training_steps"] for row in rows}
        is_said = name in self.words.own.values() or self.words.field(STEPS) in name
        if len(steps) == 1 and None not in steps and not is_said:
            notes.insert(0, counted(steps.pop(), "step"))
        label = shorten(name) + (f" ({', '.join(notes)})" if notes else "")
        step = self.gap * min(0.045 if self.is_curve else 0.15, 0.6 / count)
        xs = [self.moved(self.x(row), step * (number - (count - 1) / 2)) for row in rows]
        return Line(name, printable(label), measured, rows, xs, step, {})


def charts_of(report: Totals) -> list[Chart]:
    """Give the panels, in which a line has the same style throughout."""
    charts = [Chart(report, *each) for each in itertools.islice(_panels(report), MOST_PANELS)]
    lines = [(chart, line) for chart in charts for line in chart.lines]
    styles = line_styles({line.name: _traits(report, line) for _, line in lines})
    for chart, line in lines:
        line.style = styles[line.name] | ({} if chart.is_curve else {"linestyle": ""})
        if chart.is_dense and len(line.rows) > MOST_POINTS:
            line.style["markevery"] = (0.03 * chart.lines.index(line), 0.15)
    return charts


def _panels(report: Totals) -> Iterator[tuple[str, list[str], list[Row]]]:
    """Along a length, each kind of problem has a floor of its own, and so a panel."""
    words = report.wording
    for task, fields, rows in report.panels():
        is_length = bool(fields) and fields[0].rpartition(".")[2] == LENGTH_DETAIL
        kinds = [name for name in fields[1:] if is_length and words.is_of_task(name)]
        titles = {id(row): words.point({name: row["by"][name] for name in kinds}) for row in rows}
        parts: dict[str, list[Row]] = {titles[id(row)]: [] for row in report.as_swept(rows)}
        for row in rows:
            parts[titles[id(row)]].append(row)
        rest = [name for name in fields if name not in kinds]
        for kind, own in parts.items():
            yield ", ".join(filter(None, (task and words.value(task), kind))), rest, own


def panel_grid(count: int, *, sharey: bool) -> tuple[Canvas, list[Axes]]:
    """Make a figure with so many panels, in rows of like length."""
    down = math.ceil(count / _PANELS_ACROSS)
    across = math.ceil(count / down)
    size = (max(7.5, 1 + 4.2 * across), 4.4) if down == 1 else (0.6 + 3.2 * across, 2.4 * down)
    figure = Canvas(*size)
    panels = list(figure.subplots(down, across, sharey=sharey, squeeze=False).flat)
    while len(panels) > count:
        panels.pop().remove()
    return figure, panels


def is_grid(panels: Sized) -> bool:
    return len(panels) > _PANELS_ACROSS


def _calls_for_log(xs: Sequence[float]) -> bool:
    """Say whether points in order span a wide range, and leave a smaller hole on a log axis."""
    if len(xs) < 3 or not 0 < _LOG_RATIO * xs[0] <= xs[-1]:
        return False
    linear, logarithmic = (
        max(b - a for a, b in itertools.pairwise(own)) / (own[-1] - own[0])
        for own in (xs, list(map(math.log, xs)))
    )
    return logarithmic < linear


def left_out(charts: Sequence[Chart]) -> list[Key]:
    hidden = sum(chart.hidden for chart in charts)
    keys = [note(f"{hidden} more lines are in the tables")] if hidden else []
    if panels := len(list(_panels(charts[0].report))) - len(charts):
        keys.append(note(f"{counted(panels, 'more panel')} in the tables"))
    return keys


def _traits(report: Totals, line: Line) -> tuple[Any, Any]:
    """Give a line's solver, with all that sets it apart, and the strategies around it."""
    row = line.measured[0]
    first = report.tally_of(row).cells[0]
    rest = line.name.removeprefix(report.wording.series(row["pipeline"]))
    solver = (first.training.name if first.training else first.cell.solver, rest)
    return solver, tuple(first.cell.strategies)
