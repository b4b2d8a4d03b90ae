"""All output. Results go to standard output and the rest to standard error, both as plain text."""

from __future__ import annotations

import logging
import os
import shutil
import sys
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import click

import nsr
from nsr.core.values.text import counted, json_text, percent, printable, value_text

_STARTED = "nsr.started"
_PLAIN_PROGRESS_SECONDS = 20
_PIPED_WIDTH = 200

_STEPS_SHOWN = 40
_LINE_WIDTH = 200


def has_started() -> bool:
    """Say whether the command has produced anything, which decides the exit status of an error."""
    return _STARTED in click.get_current_context().meta


def emit(*fields: str) -> None:
    """Print one line of results, with tabs between the fields."""
    click.get_current_context().meta[_STARTED] = True
    click.echo("\t".join(map(printable, fields)))


def emit_json(value: Any) -> None:
    emit(json_text(value))


def emit_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print columns, and fold them if they do not fit."""
    lines = [list(map(printable, row)) for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if sum(widths) + 2 * len(widths) <= _width() and all(map(str.isascii, map("".join, lines))):
        for line in lines:  # rich would take longer to load than nsr list takes in all.
            text = "  ".join(map(str.ljust, line, widths)).rstrip()
            click.echo(click.style(text, bold=True) if line is lines[0] else text)
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in lines[0]:
        table.add_column(Text(heading), overflow="fold")
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    console = Console(width=_width())
    with console.capture() as capture:
        console.print(table)
    for text in capture.get().splitlines():
        click.echo(text.rstrip())


def emit_wide_table(headings: Sequence[str], rows: Sequence[Sequence[str]], keys: int) -> None:
    """Print a table in as many parts as it takes to fit, each with the first ``keys`` columns."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) + 2 for column in zip(headings, *rows, strict=True)]
    room = _width() + 2 - sum(widths[:keys])
    parts: list[list[int]] = [[]]
    for column in range(keys, len(headings)):
        if parts[-1] and sum(widths[each] for each in (*parts[-1], column)) > room:
            parts.append([])
        parts[-1].append(column)
    for number, part in enumerate(parts):
        if number:
            emit()
        shown = [*range(keys), *part]
        emit_table([headings[i] for i in shown], [[row[i] for i in shown] for row in rows])


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH


def say(message: str, style: str = "") -> None:
    """Tell the user something that is not a result."""
    text = "\n".join(map(printable, message.split("\n")))
    colour = None if os.environ.get("NO_COLOR") else style
    # Through sys.stderr as it is now, which a live progress bar replaces to keep its place.
    click.echo(click.style(text, fg=colour) if colour else text, file=sys.stderr)


class LogHandler(logging.Handler):
    """Of the messages with one ``topic`` it shows the first, as a run has one for each cell."""

    def __init__(self) -> None:
        super().__init__()
        self._topics: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if topic := getattr(record, "topic", None):
            if topic in self._topics:
                return
            self._topics.add(topic)
        if record.levelno >= logging.WARNING:
            say(f"warning: {record.getMessage()}", "yellow")
        else:
            say(record.getMessage())
        if record.exc_info:
            say("".join(traceback.format_exception(*record.exc_info)))


@contextmanager
def progress_bar(label: str) -> Iterator[nsr.OnProgress]:
    """Show a bar on a terminal; in a log, write a line now and then."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn(printable(label).replace("{", "{{").replace("}", "}}"), markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task("", total=None)
    meta = click.get_current_context().meta
    due = 0.0
    first: tuple[float, int] | None = None

    def update(done: int, total: int, figures: Mapping[str, float]) -> None:
        nonlocal due, first
        meta[_STARTED] = True
        now = time.monotonic()
        first = first or (now, done)
        if now < due and done != total:
            return
        due = now + (_PLAIN_PROGRESS_SECONDS if bar.disable else 0.1)
        text = ", ".join(
            f"{name} {value:{',' if isinstance(value, int) else '.3g'}}"
            for name, value in figures.items()
        )
        if bar.disable:
            left = round((total - done) * (now - first[0]) / max(1, done - first[1]))
            estimate = f"about {timedelta(seconds=left)} left" if left else ""
            say(", ".join(filter(None, (f"{label}: {done:,} of {total:,}", text, estimate))))
        elif bar.tasks[0].total is None:  # Steps done before a resume must not count as speed.
            bar.reset(task, completed=done, total=total, description=text)
        else:
            bar.update(task, completed=done, description=text)

    with bar:
        yield update


def answer_text(record: nsr.Record) -> str:
    """Give the answer or, in its place, the status, so that lines stay in step with the input."""
    return f"({record.status})" if record.answer is None else value_text(record.answer)


def fault_text(record: nsr.Record) -> str:
    """Say where and why a record is not correct."""
    right = "" if record.expected is None else f", not {value_text(record.expected)}"
    cause = record.reason or f"answered {answer_text(record)}{right}"
    return f"{record.source or f'problem {record.id}'}: {record.status}: {cause}"


def outline(steps: Sequence[nsr.Step], indent: str = "") -> Iterator[str]:
    """Indent steps under their parents, abridging long lines and long lists."""
    hidden = len(steps) - _STEPS_SHOWN
    if hidden > 1:
        gap = nsr.Step(f"... {hidden:,} more (--json has them all)")
        steps = [*steps[: _STEPS_SHOWN - 2], gap, *steps[-2:]]
    for step in steps:
        yield indent + nsr.shorten(step.text, _LINE_WIDTH)
        yield from outline(step.steps, indent + "  ")


def summary_text(summary: nsr.Summary, calls: int, seconds: float) -> str:
    cost = [f"cost {summary.cost:.4g}"] if summary.cost else []
    return ", ".join(
        [score_text(summary), counted(calls, "solver call"), *cost, f"{seconds:.1f} s"]
    )


def score_text(summary: nsr.Summary) -> str:
    score = f"{summary.correct:,} of {summary.total:,} correct"
    if summary.total > 1:
        guess = percent(summary.best_constant)
        score += f" ({percent(summary.accuracy)}; best constant guess {guess})"
    others = [f"{n:,} {status}" for status, n in summary.statuses.items() if status != "correct"]
    marks = [f"{n:,} marked {mark}" for mark, n in sorted(summary.marks.items())]
    counts = [f"{n:,} {event}" for event, n in sorted(summary.counts.items())]
    return ", ".join([score, *others, *marks, *counts])


def label_lines(summary: nsr.Summary) -> Iterator[str]:
    """Say how many of the input's labels agree with the task's answers, and list the others."""
    labels = summary.labels
    if total := labels.agree + labels.disagree + labels.unchecked:
        unchecked = f", {labels.unchecked:,} could not be checked" if labels.unchecked else ""
        disagree = f", {labels.disagree:,} disagree:" if labels.disagree else ""
        yield f"{labels.agree:,} of {counted(total, 'label')} agree{unchecked}{disagree}"
    yield from (f"  {line}" for line in labels.disagreements)
    if unlisted := labels.disagree - len(labels.disagreements):
        yield f"  ... {unlisted:,} more (with --json, their label_agrees is false)"
