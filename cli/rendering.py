"""Records, traces and summaries as lines of text."""

from collections.abc import Iterator, Sequence

import nsr
from nsr.core.values.text import counted, percent, value_text

_STEPS_SHOWN = 40
_LINE_WIDTH = 200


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
