"""A report's figures by name, with those of statuses, cost, means and training."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nsr.core.analysis.figures.accuracy import accuracy_figure
from nsr.core.analysis.figures.chart import (
    MOST_PANELS,
    STYLE,
    Canvas,
    Chart,
    Key,
    charts_of,
    is_grid,
    left_out,
    line_styles,
    log_scale,
    note,
    panel_grid,
    tidy,
)
from nsr.core.analysis.series import Wording
from nsr.core.analysis.tables import Row
from nsr.core.analysis.totals import Totals
from nsr.core.registry.files import TASK
from nsr.core.values.text import counted, printable, shorten

_MOST_BARS, _MOST_MEANS = 120, 4
_COLOURS = {
    "correct": "#009e73",
    "wrong": "#d55e00",
    "unparsed": "#e69f00",
    "truncated": "#f0e442",
    "refused": "#cc79a7",
    "unsupported": "#bbbbbb",
    "invalid": "#56b4e9",
    "error": "#000000",
}
_COSTS = {"calls": ("calls",), "tokens": ("input_tokens", "output_tokens"), "seconds": ("seconds",)}

_MOST_TRAININGS, _MOST_ACCURACIES = 24, 5

Lines = dict[tuple[str, int], list[tuple[float, float]]]
"""The points of each training and seed."""


def status_figure(charts: Sequence[Chart]) -> Canvas:
    """Draw a bar for each point or, if they are too many, for each line."""
    lines = [(chart, line) for chart in charts for line in chart.lines]
    is_pooled = sum(len(line.measured) for _, line in lines) > _MOST_BARS
    pooled: dict[str, Counter[str]] = defaultdict(Counter)
    for chart, line in lines:
        for row in line.measured:
            point = "" if is_pooled else chart.words.point({chart.field: chart.value(row)}).strip()
            label = ", ".join(filter(None, (chart.title, line.name, point)))
            pooled[label].update({name: row[name] for name in ("n", *_COLOURS)})
    bars = list(pooled.items())[:_MOST_BARS]
    labels = [printable(shorten(label)) for label, _ in bars]
    figure = Canvas(5 + 0.065 * max(map(len, labels)), 0.9 + 0.18 * len(bars))
    axes, places, left = figure.subplots(), range(len(bars)), [0.0] * len(bars)
    keys = []
    for status, colour in _COLOURS.items():
        if any(shares := [row[status] / row["n"] for _, row in bars]):
            keys.append((axes.barh(places, shares, left=left, color=colour), status))
            left = [a + b for a, b in zip(left, shares, strict=True)]
    axes.set_yticks(places, labels, fontsize=8)
    axes.set(xlim=(0, 1), ylim=(len(bars) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    cut = f" (the first {len(bars)} lines)" if len(bars) < len(pooled) else ""
    axes.set_title(f"Statuses{' over all points' * is_pooled}{cut}", fontsize=10)
    figure.add_legend(keys + left_out(charts))
    return figure


def cost_figure(charts: Sequence[Chart]) -> Canvas:
    """Of many tasks, draw only the seconds. The tables have the rest."""
    names = ["seconds"] if is_grid(charts) else list(_COSTS)
    figure, panels = _rows_of_panels(len(charts), len(names), 10, 3.2)
    keys = []
    for (chart, name), axes in zip(itertools.product(charts, names), panels, strict=True):
        positive = []
        for line in chart.lines:
            ys = [sum(row[each] for each in _COSTS[name]) / row["n"] for row in line.rows]
            positive += [y for y in ys if y > 0]
            keys.append((axes.plot(line.xs, ys, **line.style)[0], line.label))
        if positive and max(positive) > 30 * min(positive):
            log_scale(axes)
        else:
            axes.set_ylim(0, 1.1 * max(positive, default=1))
        chart.dress(axes, f"{name} per problem")
    figure.add_legend(keys + left_out(charts))
    return figure


def _rows_of_panels(
    tasks: int, columns: int, width: float, height: float
) -> tuple[Canvas, list[Axes]]:
    """Give each task a row of this size, unless several have just one panel each."""
    if columns == 1 < tasks:
        return panel_grid(tasks, sharey=False)
    figure = Canvas(width, height * tasks)
    return figure, list(figure.subplots(tasks, columns, squeeze=False).flat)


def means_figure(charts: Sequence[Chart]) -> Canvas | None:
    """Draw each mean along the axis and, of exactly two, the second against the first."""
    report = charts[0].report
    if not (names := report.means[:_MOST_MEANS]):
        return None
    count = len(names) + (len(names) == 2)
    figure, keys = Canvas(1 + 3.2 * count, 3.2 * len(charts)), []
    labels = [printable(f"mean {report.wording.field(name)}") for name in names]
    grid = figure.subplots(len(charts), count, squeeze=False)
    for chart, panels in zip(charts, grid, strict=True):
        for line in chart.lines:
            means = [[row["means"][name] for row in line.rows] for name in names]
            for axes, ys in zip(panels, means, strict=False):
                keys.append((axes.plot(line.xs, ys, **line.style)[0], line.label))
            if len(names) == 2:
                panels[2].plot(*means, **line.style)
        for axes, label in zip(panels, labels, strict=False):
            chart.dress(axes, label)
        if len(names) == 2:
            panels[2].set(xlabel=labels[0], ylabel=labels[1])
            tidy(panels[2])
    figure.add_legend(keys + left_out(charts))
    return figure


def training_figure(charts: Sequence[Chart]) -> Canvas | None:
    report = charts[0].report
    words = report.wording
    tasks = (every := list(_panels(report.curves, words).items()))[:MOST_PANELS]
    if not tasks:
        return None
    names = list(dict.fromkeys(n for _, own in tasks for lines in own.values() for n, _ in lines))
    styles = line_styles({name: (name, None) for name in names[:_MOST_TRAININGS]})
    columns = min(1 + _MOST_ACCURACIES, max(len(own) for _, own in tasks))
    figure, panels = _rows_of_panels(len(tasks), columns, max(6, 0.5 + 3.3 * columns), 3)
    keys = []
    for row, (task, own) in enumerate(tasks):
        across = panels[row * columns : (row + 1) * columns]
        for spare in across[len(own) :]:
            spare.remove()
        for axes, (measure, lines) in zip(across, own.items(), strict=False):
            keys += _curves(axes, lines, styles, is_accuracy=bool(measure))
            axes.set(xlabel="training step", ylabel=printable(_axis(measure, words)))
            axes.set_title("" if task is None else printable(words.value(task)), fontsize=10)
            tidy(axes)
    if len(names) > len(styles):
        keys.append(note(f"{len(names) - len(styles)} more trainings are in curves.csv"))
    if more := len(every) - len(tasks):
        keys.append(note(f"{counted(more, 'more task')} in curves.csv"))
    if len({row["seed"] for row in report.curves}) > 1:
        keys.append(note("one line for each seed"))
    figure.add_legend(keys)
    return figure


def _curves(axes: Axes, lines: Lines, styles: dict[str, Any], *, is_accuracy: bool) -> list[Key]:
    keys = []
    for (name, _), points in lines.items():
        if name in styles:
            style = styles[name] | {"linewidth": 1, "markersize": 3 * is_accuracy}
            (drawn,) = axes.plot(*zip(*points, strict=True), **style)
            keys.append((drawn, printable(shorten(name))))
    ys = [y for points in lines.values() for _, y in points]
    if is_accuracy:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_ylim(-0.02, 1.02)
    elif 0 < 30 * min(ys) < max(ys):
        log_scale(axes)
    return keys


def _panels(curves: Sequence[Row], words: Wording) -> dict[str | None, dict[str, Lines]]:
    """Sort the points by task, and by the label of the accuracy or, for the loss, none."""
    panels: dict[str | None, dict[str, Lines]] = defaultdict(dict)
    for row in curves:
        point = words.point({name: value for name, value in row["by"].items() if name != TASK})
        name = ", ".join(filter(None, (words.series(row["training"]), point)))
        for measure, value in {"": row["loss"], **row["accuracy"]}.items():
            if value is not None:
                lines = panels[row["by"].get(TASK)].setdefault(measure, defaultdict(list))
                lines[name, row["seed"]].append((row["step"], value))
    return panels


def _axis(measure: str, words: Wording) -> str:
    field, equals, value = measure.partition("=")
    if not measure:
        return "loss"
    return f"accuracy at {words.point({field: value}) if equals else measure}"


FIGURES = {
    "accuracy": accuracy_figure,
    "statuses": status_figure,
    "cost": cost_figure,
    "means": means_figure,
    "training": training_figure,
}


def draw(report: Totals, names: Iterable[str] = FIGURES) -> dict[str, Canvas]:
    """Leave out a figure that has nothing to show."""
    charts = charts_of(report)
    with matplotlib.rc_context(STYLE):
        return {name: figure for name in names if (figure := FIGURES[name](charts))}
