"""Drawing a base, in the manner of the syllogism paper's Figures 1 and 2."""

import logging
import warnings
from collections.abc import Iterable
from typing import Any, BinaryIO

import matplotlib
import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import nsr
from nsr.plugins.syllogism.inspection.graph import inclusions

log = logging.getLogger(__name__)

# Above every root. No term is empty text.
_TOP = ""

MAX_TERMS = 300

Point = tuple[float, float]
Edge = dict[str, str]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {"A": "#333333", "E": "#d55e00", "I": "#009e73", "O": "#0072b2"}
_MEANINGS = {"A": "all", "E": "no", "I": "some", "O": "some ... not"}
_HIGHLIGHT = "#ffe9a8"
_ROW_INCHES, _LETTER_INCHES, _LONGEST_LABEL, _MOST_PIXELS = 0.46, 0.075, 30, 12_000


def place(graph: nx.DiGraph) -> dict[str, tuple[int, float]]:
    """Give each term a column and a row. Connected terms stay together."""
    order = {term: index for index, term in enumerate(graph)}
    places: dict[str, tuple[int, float]] = {}
    row = 0.0
    for members in nx.weakly_connected_components(graph):
        terms = sorted(members, key=order.__getitem__)
        # A taxonomy branches towards its narrow terms, and the paper's trees the other way.
        leftwards = sum(bool(graph.succ[term]) - bool(graph.pred[term]) for term in terms) > 0
        tree, depths = _spanning_tree(graph.reverse() if leftwards else graph, terms)
        rows: dict[str, float] = {}
        for term in list(nx.dfs_postorder_nodes(tree, _TOP))[:-1]:
            children = [rows[child] for child in tree.succ[term]]
            rows[term] = (children[0] + children[-1]) / 2 if children else (row := row + 1)
        deepest = max(depths.values())
        places |= {t: (deepest - depths[t] if leftwards else depths[t], rows[t]) for t in terms}
        row += 0.5
    return places


def _spanning_tree(graph: nx.DiGraph, terms: list[str]) -> tuple[nx.DiGraph, dict[str, int]]:
    """Hang each term from its deepest parent. Only an edge that closes a cycle points back."""
    rooted = nx.DiGraph((_TOP, term) for term in sorted(terms, key=graph.in_degree))
    rooted.add_edges_from(graph.edges(terms))
    depths: dict[str, int] = {}
    parents = {}
    for term in reversed(list(nx.dfs_postorder_nodes(rooted, _TOP))[:-1]):
        placed = (each for each in graph.pred[term] if each in depths)
        parents[term] = max(placed, key=depths.__getitem__, default=_TOP)
        depths[term] = depths.get(parents[term], -1) + 1
    return nx.DiGraph((parents[term], term) for term in terms), depths


def draw(graph: nx.MultiDiGraph, file: BinaryIO, kind: str) -> None:
    marked = {t for *terms, role in graph.edges(data="role") if role != "premise" for t in terms}
    caption = graph.graph["caption"]
    if len(graph) > MAX_TERMS:
        if not 0 < len(marked) <= MAX_TERMS:
            raise nsr.NsrError(
                f"a picture takes {MAX_TERMS} terms at most, and this has {len(graph):,}; "
                "give a hypothesis with a shorter proof to draw that alone, or use .graphml or .dot"
            )
        caption += f" [{len(marked)} of {len(graph):,} terms]"
        graph = graph.subgraph(marked)
    # Terms are text, never mathematics, and stay searchable in an SVG.
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none"}
    with matplotlib.rc_context(settings), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _figure(graph, marked, caption)
        dpi = min(130, _MOST_PIXELS / max(figure.get_size_inches()))
        figure.savefig(file, format=kind, dpi=dpi, bbox_inches="tight")
    if kind != "svg" and any("missing from" in str(each.message) for each in caught):
        log.warning("the font lacks some letters of the terms; an .svg file will show them")


def _figure(graph: nx.MultiDiGraph, marked: set[str], caption: str) -> Figure:
    labels = {term: nsr.shorten(term, _LONGEST_LABEL) for term in graph}
    step = 0.6 + _LETTER_INCHES * max(map(len, labels.values()))
    points = {t: (x * step, -y * _ROW_INCHES) for t, (x, y) in place(inclusions(graph)).items()}
    width = max(x for x, _ in points.values()) + step
    height = -min(y for _, y in points.values()) + _ROW_INCHES
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-step / 2, width - step / 2), ylim=(-height, 0))
    axes.set_axis_off()
    axes.set_title(nsr.shorten(caption, 160), fontsize=12, pad=12)
    boxes = {}
    for term, point in points.items():
        fill = _HIGHLIGHT if term in marked else "white"
        box = {"boxstyle": "round,pad=0.3", "fc": fill, "ec": "#555555", "lw": 0.7}
        text = axes.text(*point, labels[term], ha="center", va="center", size=9, bbox=box)
        boxes[term] = text.get_bbox_patch()
    # Arrows stop at the boxes, whose sizes are known only once drawn. So arrows are drawn last.
    for subject, predicate, edge in graph.edges(data=True):
        if subject != predicate:
            start, end = points[subject], points[predicate]
            style = _arrow(edge, _bend(start, end, points.values(), step, edge), faded=bool(marked))
            style |= {"patchA": boxes[subject], "patchB": boxes[predicate]}
            axes.annotate("", end, start, arrowprops=style, zorder=4 + (edge["role"] != "premise"))
    keys = [Line2D([], [], color=_COLOURS[q], label=f"{q}: {m}") for q, m in _MEANINGS.items()]
    if marked:
        keys.append(Line2D([], [], color="#777777", lw=3, label="used"))
    if 0 in (key for *_, key in graph.edges(keys=True)):
        keys.append(Line2D([], [], color="#777777", lw=2, ls="--", label="hypothesis"))
    axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=6, frameon=False)
    return figure


def _bend(start: Point, end: Point, terms: Iterable[Point], step: float, edge: Edge) -> float:
    """Choose the slightest curve that keeps clear of other terms, and on the page."""
    places = np.array(list(terms))
    others = places[(places != start).any(axis=1) & (places != end).any(axis=1), None]
    margin = np.array((step / 2, 0.35))
    lowest, highest = places.min(axis=0) - margin, places.max(axis=0) + margin
    first, last, along = np.array(start), np.array(end), np.linspace(0, 1, 80)[:, None]

    def crowding(bend: float) -> float:
        control = (first + last) / 2 + bend * (last - first)[::-1] * (1, -1)
        curve = (1 - along) ** 2 * first + 2 * along * (1 - along) * control + along**2 * last
        inside = (abs(others - curve) < (step / 2 - 0.18, 0.16)).all(axis=2)
        return float(inside.sum() + 10 * ((curve < lowest) | (curve > highest)).sum())

    bends = [sign * size for size in (0.15, 0.25, 0.08, 0.35, 0.45, 0.55) for sign in (1, -1)]
    if edge["role"] == "hypothesis":  # It takes the other side from a premise between its terms.
        return -min(bends, key=lambda bend: crowding(-bend))
    return min([0, *bends] if edge["quantifier"] == "A" else bends, key=crowding)


def _arrow(edge: Edge, bend: float, *, faded: bool) -> dict[str, Any]:
    quantifier, role = edge["quantifier"], edge["role"]
    return {
        "arrowstyle": "-" if quantifier in "EI" else "-|>",
        "connectionstyle": f"arc3,rad={bend}",
        "color": _COLOURS[quantifier],
        "alpha": 0.45 if faded and role == "premise" else 1,
        "linewidth": {"premise": 1, "proof": 2.8, "hypothesis": 2}[role],
        "linestyle": "--" if role == "hypothesis" else "-",
        "mutation_scale": 11,
        "shrinkA": 1,
        "shrinkB": 1,
    }
