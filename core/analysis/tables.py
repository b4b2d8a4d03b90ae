"""A report's tables, as text, CSV, Markdown and LaTeX. Text from users and models stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from nsr.core.analysis.intervals import AGRESTI_MIN, STUDENT, WILSON
from nsr.core.analysis.series import group_text, is_option
from nsr.core.analysis.tally import union
from nsr.core.analysis.totals import Totals
from nsr.core.registry.files import EXACT_MATCH, TASK, TOKEN_ACCURACY
from nsr.core.values.contracts import (
    BEYOND_TRAINING_MARK,
    CRITERION_DETAIL,
    LENGTH_DETAIL,
    SHORTEST_DETAIL,
)
from nsr.core.values.records import STATUSES
from nsr.core.values.text import counted, percent, percentage, printable, value_text

Row = Mapping[str, Any]
Column = tuple[str, Callable[[Row], str]]

MOST_POINTS = 20
"""With more along an axis, a table's columns and a figure's markers run into each other."""

_DECODINGS = {"autoregressive": "token by token", "blanks": "into blanks"}
_INTERVAL = "95% interval"
_POOLED = (
    "Seeds that had no training of their own, and agree within chance, are pooled: "
    "an interval is Wilson's, or Agresti and Min's, over their distinct problems."
)
_METHODS = {
    (WILSON, False): "With one seed, an accuracy has Wilson's interval, over the problems.",
    (AGRESTI_MIN, False): (
        "With one seed, a difference has Agresti and Min's interval, over the problems."
    ),
    (WILSON, True): _POOLED,
    (AGRESTI_MIN, True): _POOLED,
    (STUDENT, True): (
        "With seeds that were each trained, or that differ by more than chance, "
        "an interval is Student's t, over both seeds and problems."
    ),
}

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "\N{LOGICAL AND}": r"$\land$",
    "\N{LOGICAL OR}": r"$\lor$",
    "\N{NOT SIGN}": r"$\lnot$",
    "\N{RIGHTWARDS ARROW}": r"$\to$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\le$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\ge$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "--",
}


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    keys: int
    """How many of the first columns say which row it is."""
    note: str = ""


def tables(report: Totals, *, plain: bool) -> dict[str, Table]:
    """Give the tables that have rows. Without ``plain`` words, fields are named as in --by."""
    name = report.wording.series if plain else str
    keys: list[Column] = [("pipeline", lambda row: name(row["pipeline"]))]
    groups = _groups(report, report.by, plain)
    scored = _groups(
        report, [n for n in report.by if any(n in r["by"] for r in report.scores)], plain
    )
    graded = [(CRITERION_DETAIL, _shown("criterion", str))] * _lacks_criterion(report)
    name_of = metric_name(report).capitalize()
    rest = [n for n in report.by if any(n in row["by"] for row in report.overall)]
    paired = _PAIRED + _ONLY_RIGHT * (report.metric == EXACT_MATCH)
    found = {
        "accuracy": _table(name_of, keys + groups, _accuracy(report, graded), report.rows),
        "scores": _table(
            "The task's scores",
            [*keys, *scored, ("score", lambda row: row["score"])],
            _SCORES,
            report.scores,
        ),
        "statuses": _table("Statuses and cost", keys + groups, graded + _OUTCOMES, report.rows),
        "differences": _table(
            "Paired differences",
            [*keys, *groups, ("against", lambda row: name(row["against"]))],
            paired + graded,
            report.differences,
        ),
        "overall": _table(
            f"{name_of} in percent{_averaged(report)}",
            keys + _groups(report, rest, plain),
            _overall(report, graded),
            report.overall,
        ),
        "tasks": _tasks_table(report),
    }
    for key in ("accuracy", "overall"):
        found[key] = _noted(found[key], _decoding_note(report, report.rows))
    return {key: table for key, table in found.items() if table.rows}


def metric_name(report: Totals) -> str:
    return "accuracy" if report.metric == EXACT_MATCH else "token accuracy"


def decoding_text(decoding: str) -> str:
    return " and ".join(_DECODINGS.get(each, each) for each in decoding.split(", "))


def _decoding_note(report: Totals, rows: Iterable[Row]) -> str:
    """Say how the networks wrote their answers, and name them if they differ."""
    names: dict[str, dict[str, None]] = {}
    for row in rows:
        if row["decoding"]:
            own = names.setdefault(decoding_text(row["decoding"]), {})
            own[report.wording.series(row["pipeline"])] = None
    parts = (way + f" ({'; '.join(own)})" * (len(names) > 1) for way, own in names.items())
    return f"Networks wrote their answers {', or '.join(parts)}." if names else ""


def _tasks_table(report: Totals) -> Table:
    """Give a line for each task, and a column for each pipeline."""
    words, rows = report.wording, report.overall
    spans = len({_span(report, row) for row in rows}) > 1
    lines: dict[tuple[str, ...], dict[str, Row]] = {}
    columns: dict[str, list[Row]] = {}
    for row in rows:
        by = {name: value for name, value in row["by"].items() if name != TASK}
        posed = {name: by[name] for name in by if words.is_of_task(name) or not is_option(name)}
        task = words.value(row["by"].get(TASK) or _task_of(report, row["pipeline"]))
        line = _joined(task, words.point(posed))
        rest = words.point({name: by[name] for name in by if name not in posed})
        column = _joined(words.series(row["pipeline"]), rest)
        lines.setdefault((line, *[_span(report, row)] * spans), {})[column] = row
        columns.setdefault(column, []).append(row)
    order = sorted(columns, key=lambda name: report.series.index(columns[name][0]["pipeline"]))
    cells = []
    for key, own in lines.items():
        floors = [row["best_constant"] for row in own.values() if row["best_constant"] is not None]
        scores = (_best_and_mean(own[name]) if name in own else "not run" for name in order)
        cells.append([*key, *scores, _points(max(floors)) if floors else ""])
    headings = [TASK, *["over"] * spans, *order, "best constant"]
    note = " ".join(filter(None, _tasks_notes(report, columns)))
    return Table("Tasks and pipelines", headings, cells, 1 + spans, note)


def _tasks_notes(report: Totals, columns: Mapping[str, Sequence[Row]]) -> Iterator[str]:
    """The table is copied into papers, so it must say all that its figures rest on."""
    rows = report.overall
    seeds = " or ".join(map(str, sorted({row["seeds"] for row in rows})))
    yield f"{metric_name(report).capitalize()} in percent{_averaged(report)}" + (
        ", with one seed." if seeds == "1" else f": the best of {seeds} seeds (their mean)."
    )
    axes = {row["over"].rpartition(".")[2] for row in rows if row["over"]}
    trained: dict[str, list[str]] = {}
    for name, own in columns.items():
        for axis, (low, high) in union(row["trained_range"] for row in own).items():
            if axis in axes:
                extent = f"{report.wording.field(axis)} {low:g}" + f" to {high:g}" * (high > low)
                is_alike = all(row["trained_range"].get(axis) == [low, high] for row in own)
                trained.setdefault(f"{'on' if is_alike else 'within'} {extent}", []).append(name)
    for extent, names in trained.items():
        yield f"Trained {extent}" + f": {'; '.join(names)}" * (len(names) < len(columns)) + "."
    yield _decoding_note(report, rows)
    if used := sorted({row["criterion"] for row in rows} - {None}):
        yield f"Criterion: {'; '.join(used)}."
    if any(row["unanswered"] for row in rows):
        yield "A problem without an answer scores 0."
    if any(0 < row["not_tried"] < row["n"] for row in rows):
        yield "* Some problems were unsupported or invalid, or ended in an error."
    for name, own in columns.items():
        marks = {mark for row in own for mark in row["marks"]} - {BEYOND_TRAINING_MARK}
        yield f"Marks of {name}: {', '.join(sorted(marks))}." * bool(marks)


def _task_of(report: Totals, series: str) -> str:
    return next(each.cell.task for each in report.cells if each.series == series).rpartition("/")[2]


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _points(share: float) -> str:
    return f"{percentage(share):.1f}"


def _best_and_mean(row: Row) -> str:
    if row["unanswered"] == row["n"]:
        return "no answers"
    mean = f" ({_points(row['mean'])})" if row["seeds"] > 1 else ""
    return _points(row["best"]) + mean + "*" * bool(row["not_tried"])


def _span(report: Totals, row: Row) -> str:
    if row["over"] is None:
        return ""
    ends = " to ".join(map(value_text, (row["from"], row["to"])))
    return f"{report.wording.field(row['over'])} {ends} ({counted(row['points'], 'point')})"


def _averaged(report: Totals) -> str:
    spans = {_span(report, row) for row in report.overall}
    if not any(spans):
        return ""
    return f", averaged over {spans.pop() if len(spans) == 1 else 'the sweep'}"


def _overall(report: Totals, graded: list[Column]) -> list[Column]:
    spans = len({_span(report, row) for row in report.overall}) > 1
    several = any(row["seeds"] > 1 for row in report.overall)
    return [
        ("over", lambda row: _span(report, row) * spans),
        ("best", lambda row: _points(row["best"]) * several),
        ("mean", _shown("mean", _points)),
        ("SD", _shown("sd", _points)),
        ("each seed", lambda row: ", ".join(map(_points, row["by_seed"].values())) * several),
        *graded,
        ("shortest", lambda row: _points(row["shortest"]) if is_lenient(row) else ""),
        ("best constant", _shown("best_constant", _points)),
        ("unanswered", lambda row: f"{row['unanswered']:,}" * bool(row["unanswered"])),
        ("marks", _shown("marks", _listed)),
    ]


def summary_table(report: Totals) -> Table:
    """Give a line for each pipeline, and a column for each point of the figure's axis."""
    words = report.wording
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    graded: dict[tuple[str, ...], set[str]] = {}
    headings: dict[str, None] = {}
    for task, fields, rows in report.panels():
        for row in rows:
            rest = words.point({name: row["by"][name] for name in fields[1:]})
            label = _joined(words.series(row["pipeline"]), rest)
            key = (label,) if task is None else (words.value(task), label)
            at = [f"{words.field(name)} {words.value(row['by'][name])}" for name in fields[:1]]
            headings[heading := at[0] if at else metric_name(report)] = None
            low, high = (percentage(row[end]) for end in ("low", "high"))
            cell = f"{percentage(row['accuracy']):.1f} [{low:.1f}, {high:.1f}]"
            lines.setdefault(key, {})[heading] = cell
            if row["criterion"] and _lacks_criterion(report):
                graded.setdefault(key, set()).update(row["criterion"].split(", "))
            if is_lenient(row):
                share = f"{percentage(row['shortest']):.1f}"
                lines.setdefault((*key[:-1], f"{label}, shortest answers"), {})[heading] = share
    keys = [TASK, "pipeline"][-len(next(iter(lines))) :]
    if graded:
        keys.append(CRITERION_DETAIL)
        lines = {(*key, ", ".join(sorted(graded.get(key, ())))): own for key, own in lines.items()}
    cells = [[*key, *(own.get(heading, "") for heading in headings)] for key, own in lines.items()]
    title = f"{metric_name(report).capitalize()} in percent, with 95% intervals"
    table = Table(title, [*keys, *headings], cells, len(keys), methods(report.rows))
    has_lengths = any(name.rpartition(".")[2] == LENGTH_DETAIL for name in report.by)
    if has_lengths and len(headings) > max(MOST_POINTS, len(cells)):
        names = ["point", *(_joined(*key) for key in lines)]
        points = [[at, *(own.get(at, "") for own in lines.values())] for at in headings]
        table = table._replace(headings=names, rows=points, keys=1)
    return _noted(table, _decoding_note(report, report.rows))


def _noted(table: Table, note: str) -> Table:
    return table._replace(note=f"{table.note} {note}".strip())


def methods(rows: Iterable[Row]) -> str:
    """Say how these rows' intervals were worked out."""
    used = {(row["interval"], row["seeds"] > 1) for row in rows}
    return " ".join(dict.fromkeys(text for method, text in _METHODS.items() if method in used))


def is_lenient(row: Row) -> bool:
    """Say whether a row's criterion may pass an answer that is not shortest."""
    return row["criterion"] not in (None, SHORTEST_DETAIL)


def _lacks_criterion(report: Totals) -> bool:
    """Where the criterion is swept, the rows already say it."""
    return all(name.rpartition(".")[2] != CRITERION_DETAIL for name in report.by)


def _table(title: str, keys: list[Column], columns: list[Column], rows: Sequence[Row]) -> Table:
    cells = [(heading, list(map(show, rows))) for heading, show in (*keys, *columns)]
    kept = cells[: len(keys)] + [each for each in cells[len(keys) :] if any(each[1])]
    lines = [list(line) for line in zip(*(column for _, column in kept), strict=True)]
    headings = [heading for heading, _ in kept]
    return Table(title, headings, lines, len(keys), methods(rows) if _INTERVAL in headings else "")


def _groups(report: Totals, fields: Sequence[str], plain: bool) -> list[Column]:
    """Give a column for each field. Like-named options of several tasks share one."""
    words, merged = report.wording, dict[str, list[str]]()
    for name in fields:
        is_plain = plain or (report.has_tasks and words.is_of_task(name))
        merged.setdefault(words.field(name) if is_plain else name, []).append(name)
    text = words.value if plain else group_text

    def column(names: list[str]) -> Callable[[Row], str]:
        return lambda row: text(
            next((v for n in names if (v := row["by"].get(n)) is not None), None)
        )

    return [(heading, column(names)) for heading, names in merged.items()]


def _shown(name: str, show: Callable[[Any], str] = "{:,}".format) -> Callable[[Row], str]:
    return lambda row: "" if row[name] is None else show(row[name])


def _mean(name: str) -> Callable[[Row], str]:
    return lambda row: _shown(name, "{:.4g}".format)(row["means"])


def _count(status: str) -> Callable[[Row], str]:
    return lambda row: f"{row[status]:,}" if row[status] or status in ("correct", "wrong") else ""


def _interval(row: Row) -> str:
    return f"{percentage(row['low']):.1f} to {percentage(row['high']):.1f}"


def _seeds(row: Row) -> str:
    figures = () if row["sd"] is None else ("best", "mean", "sd")
    return ", ".join(f"{percentage(row[name]):.1f}" for name in figures)


def _unseen(row: Row) -> str:
    if row["unseen_n"] in (0, row["n"]):
        return "" if row["unseen_n"] else "all seen"
    return f"{percent(row['unseen_accuracy'])} of {row['unseen_n']:,}"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _other_metric(report: Totals) -> list[Column]:
    """Show it too, where the two differ."""
    other = TOKEN_ACCURACY if report.metric == EXACT_MATCH else EXACT_MATCH
    differs = any(row[other] not in (None, row["accuracy"]) for row in report.rows)
    return [(other.replace("_", " "), _shown(other, percent))] * differs


def _accuracy(report: Totals, graded: list[Column]) -> list[Column]:
    return [
        *([] if "steps" in report.by else [("steps", _shown("training_steps"))]),
        ("n", _shown("n")),
        (metric_name(report), _shown("accuracy", percent)),
        (_INTERVAL, _interval),
        *_other_metric(report),
        *graded,
        ("shortest", lambda row: percent(row["shortest"]) if is_lenient(row) else ""),
        ("unseen only", _unseen),
        ("paper's", _shown("published", percent)),
        ("best constant", _shown("best_constant", percent)),
        ("root guess", _shown("root_guess", percent)),
        ("seeds: best, mean, SD", _seeds),
        *((f"mean {name}", _mean(name)) for name in report.means),
        ("marks", _shown("marks", _listed)),
    ]


_OUTCOMES: list[Column] = [
    *((status, _count(status)) for status in STATUSES),
    ("calls", _shown("calls")),
    ("tokens in", _shown("input_tokens")),
    ("tokens out", _shown("output_tokens")),
    ("seconds", _shown("seconds", "{:,.2f}".format)),
    ("cost", lambda row: f"{row['cost']:,.4f}" if row["cost"] else ""),
    ("counts", _shown("counts", _listed)),
]


_PAIRED: list[Column] = [
    ("n", _shown("n")),
    ("points ahead", lambda row: f"{percentage(row['difference']):+.1f}"),
    (_INTERVAL, _interval),
]
_ONLY_RIGHT: list[Column] = [
    ("only it right", _shown("wins")),
    ("only the other", _shown("losses")),
]


_SCORES: list[Column] = [
    ("trials", _shown("trials")),
    ("highest", lambda row: "" if row["sd"] is None else f"{percentage(row['highest'] / 100):.1f}"),
    ("mean", lambda row: f"{percentage(row['mean'] / 100):.1f}"),
    ("SD", _shown("sd", "{:.1f}".format)),
]


def flattened(row: Row) -> Iterator[tuple[str, Any]]:
    """Give a row's columns: the fields of ``by`` as they are, and other mappings under a prefix."""
    for name, value in row.items():
        if not isinstance(value, dict):
            yield name, value
            continue
        for key, each in value.items():
            yield key if name == "by" and key not in row else f"{name}.{key}", each


def as_csv(rows: Sequence[Row]) -> str:
    flat = [dict(flattened(row)) for row in rows]
    headings = list(dict.fromkeys(name for row in flat for name in row))
    text = io.StringIO()
    if flat:
        writer = csv.writer(text)
        writer.writerow(map(_csv_cell, headings))
        writer.writerows([_csv_cell(row.get(name)) for name in headings] for row in flat)
    return text.getvalue()


def as_markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    rule = ["---" if column < table.keys else "---:" for column in range(len(table.headings))]
    head, *rows = (line(map(_markdown_text, row)) for row in (table.headings, *table.rows))
    return "".join([head, line(rule), *rows, table.note and f"\n{_markdown_text(table.note)}\n"])


def as_latex(table: Table) -> str:
    """Give a ``tabular`` for the package booktabs, to put in a ``table`` of one's own."""
    head, *rows = (
        " & ".join(map(_latex_text, row)) + r" \\" for row in (table.headings, *table.rows)
    )
    columns = "l" * table.keys + "r" * (len(table.headings) - table.keys)
    lines = [
        rf"% {table.title}. It needs \usepackage{{booktabs}}. {printable(table.note)}".rstrip(),
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _csv_cell(value: Any) -> Any:
    if value is None or type(value) in (int, float):
        return value
    text = printable(value_text(value))
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_<>|&$~]|\](?=[(\[])", r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    # Hyphens in a row would become a dash, and a first [ or * an argument of the row before.
    parts = re.split(r"(?<=-)(?=-)|^(?=\s*[\[*])", printable(text))
    return "{}".join("".join(map(_latex_char, part)) for part in parts)


def _latex_char(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    if char.isascii() or (char <= "ÿ" and unicodedata.normalize("NFD", char)[0].isascii()):
        return char
    # pdfLaTeX would stop at a letter that it has no font for.
    return rf"\ifdefined\Umathcode {char}\else U+{ord(char):04X}\fi{{}}"
