"""The figure of accuracy, with what a reader needs to judge it."""

import itertools
import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from nsr.core.analysis.figures.chart import (
    GREY,
    Canvas,
    Chart,
    Key,
    Line,
    is_grid,
    left_out,
    note,
    panel_grid,
)
from nsr.core.analysis.intervals import STUDENT, WILSON
from nsr.core.analysis.series import Ranges, is_option
from nsr.core.analysis.tables import Row, metric_name
from nsr.core.analysis.tally import union
from nsr.core.values.text import printable, shorten, value_text

Spans = tuple[tuple[float, float], ...]
"""Stretches of the axis. One starts at minus infinity if only its upper end is known."""

# Training data is a sample, so a few new problems of its own kind pass its extremes.
_STRAYS = 0.1

_GUESSES: dict[str, tuple[str, Any]] = {
    "best_constant": ("best constant guess", ":"),
    "root_guess": ("best guess from the root operator", (0, (6, 3))),
}
_BARS = {WILSON: "Wilson", STUDENT: "t over seeds"}


def _training_ranges(panels: Sequence[tuple[Chart, Axes]]) -> Iterator[Key]:
    """Panels that trained alike share an entry of the legend, and so do the bands of a grid."""
    found = [(chart.title, key) for chart, axes in panels for key in _training_range(chart, axes)]
    are_alike = len({label for _, (_, label, _) in found}) == 1
    bands = [handle for _, (handle, _, _) in found if isinstance(handle, Patch)]
    if is_grid(panels) and bands and not are_alike:
        yield bands[0], "the range trained on"
        return
    for title, (handle, label, names) in found:
        owners = [*[title] * (not are_alike and not is_grid(panels)), *names]
        whose = shorten("; ".join(filter(None, owners)), 50)
        yield handle, printable(f"{label} ({whose})" if whose else label)


def _training_range(chart: Chart, axes: Axes) -> Iterator[tuple[Any, str, list[str]]]:
    """Give each band, its label and, if the panel has several, the lines that it is of."""
    bands: dict[tuple[str, Spans], list[str]] = defaultdict(list)
    for line in chart.lines:
        cells = (cell for row in line.measured for cell in chart.report.tally_of(row).cells)
        if limits := union(cell.limits for cell in cells):
            bands[_band(chart, line, limits)].append(line.name)
    left, right = axes.get_xlim()
    for (label, spans), names in bands.items():
        handle, _ = note(label)
        for low, high in (span for span in spans if span[0] <= right and span[1] >= left):
            if low == -math.inf:
                handle = axes.axvline(high, color=GREY, linewidth=0.8, zorder=0)
            else:
                # A single value would have no width.
                pad = 0 if high > low and chart.is_numeric else min(chart.gap / 5, 0.5)
                ends = (
                    chart.moved(max(low, left) if chart.is_log else low, -pad),
                    chart.moved(high, pad),
                )
                handle = axes.axvspan(*ends, color=GREY, alpha=0.14, lw=0, zorder=0)
        yield handle, label, names if len(bands) > 1 else []


def _band(chart: Chart, line: Line, limits: Ranges) -> tuple[str, Spans]:
    """Give a line's band and its label. An option's name says nothing of what it counts."""
    if not chart.field or (is_option(chart.field) and not chart.words.is_of_task(chart.field)):
        return _trained(limits), ()
    rows = sorted((row for row in line.measured if chart.value(row) is not None), key=chart.x)
    points = {chart.x(row): chart.report.tally_of(row) for row in rows}
    for name, (low, high) in limits.items() if chart.is_numeric and len(rows) > 1 else ():
        # Where the axis proves to be the measure that decides, the band is that measure's range.
        is_axis = all(tally.measured.get(name) == (x, x) for x, tally in points.items())
        covered = (tally for x, tally in points.items() if low <= x <= high)
        if is_axis and all(each.beyond <= _STRAYS * each.summary.total for each in covered):
            return _trained({chart.axis: (low, high)}), ((low, high),)
    inside = {chart.x(row): bool(row["within_training"]) for row in rows}
    runs = [list(xs) for is_inside, xs in itertools.groupby(inside, inside.get) if is_inside]
    label = _trained(limits, "problems like these: " * bool(runs))
    return label, tuple((xs[0], xs[-1]) for xs in runs)


def _trained(limits: Ranges, lead: str = "") -> str:
    parts = (
        f"{name} up to {high:g}"
        if low == -math.inf
        else f"{name} {low:g}" + f" to {high:g}" * (high > low)
        for name, (low, high) in limits.items()
    )
    return f"trained on {lead}{shorten(', '.join(parts), 70)}"


def accuracy_figure(charts: Sequence[Chart]) -> Canvas:
    report = charts[0].report
    figure, panels = panel_grid(len(charts), sharey=True)
    methods = ", ".join(dict.fromkeys(_BARS[row["interval"]] for row in report.rows))
    label = f"{metric_name(report)}, with 95% intervals ({methods})"
    label = report.wording.own.get("accuracy", label)
    for chart, axes in zip(charts, panels, strict=True):
        chart.dress(axes, label if axes is panels[0] and not is_grid(panels) else "")
    if is_grid(panels):
        figure.supylabel(printable(label), fontsize=10)

    layers = (_measured, _seeds, _unseen, _unsupported, _guesses)
    pairs = list(zip(charts, panels, strict=True))
    keys = [key for layer in layers for pair in pairs for key in layer(*pair)]
    keys += [*charts[0].decoding_keys(), *_training_ranges(pairs)]
    keys += [key for pair in pairs for key in _published(*pair)]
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
        if chart.is_dense and len(line.rows) > 1:
            lows, highs = ([row[end] for row in line.rows] for end in ("low", "high"))
            shown = [not math.isnan(y) for y in ys]
            axes.fill_between(line.xs, lows, highs, where=shown, color=colour, alpha=0.12, lw=0)
        else:
            axes.errorbar(line.xs, ys, spread, fmt="none", ecolor=colour, elinewidth=0.8, alpha=0.6)
        yield axes.plot(line.xs, ys, **line.style)[0], line.label


def _seeds(chart: Chart, axes: Axes) -> Iterator[Key]:
    """A mean would hide a training that failed. They stand side by side, so equal ones show."""
    style: Any = {"marker": "o", "linestyle": "", "markersize": 4, "mew": 0, "alpha": 0.55}
    if chart.is_dense:
        style["markersize"] = 2
    for line in chart.lines:
        points = [
            (chart.moved(x, line.room * ((number + 0.5) / len(row["trained_seeds"]) - 0.5)), y)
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
