"""The figure of accuracy, with what a reader needs to judge it."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nsr.core.analysis.figures.canvas import GREY, Canvas, Key
from nsr.core.analysis.figures.chart import Chart, left_out
from nsr.core.analysis.figures.training_range import training_range
from nsr.core.analysis.intervals import STUDENT, WILSON
from nsr.core.analysis.tables import Row
from nsr.core.values.text import printable, shorten, value_text

_GUESSES: dict[str, tuple[str, Any]] = {
    "best_constant": ("best constant guess", ":"),
    "root_guess": ("best guess from the root operator", (0, (6, 3))),
}
_BARS = {WILSON: "Wilson", STUDENT: "t over seeds"}


def accuracy_figure(charts: Sequence[Chart]) -> Canvas:
    report = charts[0].report
    figure = Canvas(max(7.5, 1 + 4.2 * len(charts)), 4.4)
    panels = figure.subplots(1, len(charts), sharey=True, squeeze=False)[0]
    methods = ", ".join(dict.fromkeys(_BARS[row["interval"]] for row in report.rows))
    label = report.wording.own.get("accuracy", f"accuracy, with 95% intervals ({methods})")
    for chart, axes in zip(charts, panels, strict=True):
        chart.dress(axes, label if axes is panels[0] else "")
    keys = [
        key
        for layer in (
            _measured,
            _seeds,
            _unseen,
            _unsupported,
            _guesses,
            training_range,
            _published,
        )
        for chart, axes in zip(charts, panels, strict=True)
        for key in layer(chart, axes)
    ]
    figure.add_legend(keys + left_out(charts))
    drawn = ("low", "unseen_accuracy", *_GUESSES)
    ys = [row[name] for row in report.rows for name in drawn if row[name] is not None]
    ys += [y for row in report.rows for y in row["trained_seeds"].values()]
    ys += [y for each in report.published for y in each.accuracy.values()]
    panels[0].set_ylim(min(ys) - 0.04, 1.04)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    first, *others = (run.manifest for run in report.runs)
    name = "" if others else first.summary or report.wording.series(first.name)
    if title := report.wording.own.get("title", name):
        figure.suptitle(textwrap.fill(printable(shorten(title, 200)), 95), fontsize=10)
    return figure


def _measured(chart: Chart, axes: Axes) -> Iterator[Key]:
    for line in chart.lines:
        ys = [math.nan if _is_unsupported(row) else row["accuracy"] for row in line.rows]
        spread = [[abs(row[end] - row["accuracy"]) for row in line.rows] for end in ("low", "high")]
        colour = line.style["color"]
        axes.errorbar(line.xs, ys, spread, fmt="none", ecolor=colour, elinewidth=0.8, alpha=0.6)
        yield axes.plot(line.xs, ys, **line.style)[0], line.label


def _seeds(chart: Chart, axes: Axes) -> Iterator[Key]:
    """A mean would hide a training that failed. They stand side by side, so equal ones show."""
    style: Any = {"marker": "o", "linestyle": "", "markersize": 4, "mew": 0, "alpha": 0.55}
    for line in chart.lines:
        points = [
            (x + line.room * ((number + 0.5) / len(row["trained_seeds"]) - 0.5), y)
            for x, row in zip(line.xs, line.rows, strict=True)
            for number, y in enumerate(row["trained_seeds"].values())
            if not _is_unsupported(row)
        ]
        if points:
            axes.plot(*zip(*points, strict=True), color=line.style["color"], **style)
            yield axes.plot([], [], color=GREY, **style)[0], "one trained seed"


def _unseen(chart: Chart, axes: Axes) -> Iterator[Key]:
    style: Any = {"marker": "o", "linestyle": "", "markersize": 7, "markerfacecolor": "none"}
    for line in chart.lines:
        points = [
            (x, row["unseen_accuracy"])
            for x, row in zip(line.xs, line.rows, strict=True)
            if 0 < row["unseen_n"] < row["n"]
        ]
        if points:
            axes.plot(*zip(*points, strict=True), color=line.style["color"], **style)
            yield axes.plot([], [], color=GREY, **style)[0], "without problems seen in training"


def _unsupported(chart: Chart, axes: Axes) -> Iterator[Key]:
    for line in chart.lines:
        if xs := [x for x, row in zip(line.xs, line.rows, strict=True) if _is_unsupported(row)]:
            axes.plot(xs, [0] * len(xs), "x", color=line.style["color"], markersize=7)
            yield axes.plot([], [], "x", color=GREY)[0], "the solver takes none of these problems"


def _is_unsupported(row: Row) -> bool:
    return bool(row["unsupported"] == row["n"])


def _guesses(chart: Chart, axes: Axes) -> Iterator[Key]:
    for name, (label, dashes) in _GUESSES.items():
        best: dict[float, float] = {}
        for row in (row for row in chart.rows if row[name] is not None):
            best[chart.x(row)] = max(best.get(chart.x(row), 0), row[name])
        if not best:
            continue
        xs, ys = zip(*sorted(best.items()), strict=True)
        style: Any = {"color": GREY, "linestyle": dashes, "linewidth": 1.1}
        if chart.is_curve:
            yield axes.plot(xs, ys, **style)[0], label
        else:
            axes.hlines(ys, [x - 0.4 for x in xs], [x + 0.4 for x in xs], **style)
            yield axes.plot([], [], **style)[0], label


def _published(chart: Chart, axes: Axes) -> Iterator[Key]:
    colours = {line.rows[0]["pipeline"]: line.style["color"] for line in chart.lines}
    for each in chart.report.published:
        if chart.title and each.beside not in colours:  # It is of another task.
            continue
        given = {value_text(x): y for x, y in each.accuracy.items()}
        if points := [(x, given[text]) for text, x in chart.places.items() if text in given]:
            style: Any = {"color": colours.get(each.beside, "black"), "ms": 14, "mfc": "none"}
            (stars,) = axes.plot(*zip(*points, strict=True), "*", zorder=6, **style)
            yield stars, printable(f"the paper's: {each.label}")
