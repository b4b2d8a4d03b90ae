"""The grey band: the points whose problems lie within what the solver was trained on."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from matplotlib.axes import Axes

from nsr.core.analysis.figures.canvas import GREY, Key, note
from nsr.core.analysis.figures.chart import Chart, Line, tally_of
from nsr.core.analysis.outcomes import Ranges
from nsr.core.analysis.series import is_option
from nsr.core.analysis.tally import union
from nsr.core.values.text import printable, shorten

Spans = tuple[tuple[float, float], ...]
"""Stretches of the axis. One starts at minus infinity if only its upper end is known."""

# Training data is a sample, so a few new problems of its own kind pass its extremes.
_STRAYS = 0.1


def training_range(chart: Chart, axes: Axes) -> Iterator[Key]:
    bands: dict[tuple[str, Spans], list[str]] = defaultdict(list)
    for line in chart.lines:
        cells = (cell for row in line.measured for cell in tally_of(chart.report, row).cells)
        if limits := union(cell.limits for cell in cells):
            bands[_band(chart, line, limits)].append(line.name)
    left, right = axes.get_xlim()
    for (label, spans), names in bands.items():
        owners = [chart.title, *(names if len(bands) > 1 else ())]
        if whose := "; ".join(filter(None, owners)):
            label += f" ({shorten(whose, 50)})"
        handle, label = note(printable(label))
        for low, high in (span for span in spans if span[0] <= right and span[1] >= left):
            if low == -math.inf:
                handle = axes.axvline(high, color=GREY, linewidth=0.8, zorder=0)
            else:
                # A single value would have no width.
                pad = 0 if high > low and chart.is_numeric else min(chart.gap / 5, 0.5)
                handle = axes.axvspan(low - pad, high + pad, color=GREY, alpha=0.14, lw=0, zorder=0)
        yield handle, label


def _band(chart: Chart, line: Line, limits: Ranges) -> tuple[str, Spans]:
    """Give a line's band and its label. An option's name says nothing of what it counts."""
    if not chart.field or (is_option(chart.field) and not chart.words.is_of_task(chart.field)):
        return _trained(limits), ()
    rows = sorted((row for row in line.measured if chart.value(row) is not None), key=chart.x)
    points = {chart.x(row): tally_of(chart.report, row) for row in rows}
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
