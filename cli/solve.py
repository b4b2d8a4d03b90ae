"""``nsr solve``."""

import itertools
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click

import nsr
from nsr.cli import arguments, rendering
from nsr.cli.terminal import emit, emit_json, say
from nsr.core.values.text import counted

_DEFAULT_COUNT = 10
# For a metered solver: the most problems, and the most calls, that nobody has asked for.
_METERED_COUNT, _METERED_CALLS = 3, 10
_PROBLEM_WIDTH = 70


@click.command("solve")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@arguments.pipeline_options
@arguments.input_options
@click.option(
    "-n",
    "count",
    type=click.IntRange(min=1),
    help=f"How many problems to generate (default {_DEFAULT_COUNT}, fewer for a language model), "
    "or the most to read.",
)
@arguments.seed_option
@click.option("--trace", is_flag=True, help="Show how each answer was reached.")
@arguments.json_option
@arguments.common_options
def command(
    texts: tuple[str, ...],
    files: tuple[str, ...],
    file_format: str | None,
    column: str | None,
    count: int | None,
    seed: int,
    trace: bool,
    as_json: bool,
    **parts: Any,
) -> None:
    """Solve problems and grade the answers.

    Problems come from TEXT, from --input, or from standard input for -. Given none, it generates
    some. The exit status is 0 only if every answer is correct.
    """
    pipeline = nsr.compose(**parts, registry=arguments.load_registry())
    summary = nsr.Summary()
    generated = not texts and not files
    items: Iterable[nsr.Item | str]
    if generated:
        count = count or _default_count(pipeline, seed)
        say(f"no input given: generating {counted(count, 'problem')} with seed {seed}")
        items = pipeline.generate(count, seed=seed)
    else:
        read = partial(
            arguments.read_files,
            file_format=file_format,
            column=column,
            task=pipeline.task,
            skipped=summary.counts,
        )
        typed = (read([text]) if text == "-" else [text] for text in texts)
        items = itertools.islice(itertools.chain(*typed, read(files)), count)

    started = time.perf_counter()
    for record in _aside(pipeline.stream(items, seed=seed, trace=trace)):
        summary.add(record)
        _print(pipeline.task, record, as_json=as_json, with_problem=generated)
    if not summary.total:
        raise nsr.NsrError("the input holds no problems")
    for line in () if generated else rendering.label_lines(summary):
        say(line)
    say(rendering.summary_text(summary, pipeline.calls, time.perf_counter() - started))
    sys.exit(0 if summary.correct == summary.total else 1)


def _default_count(pipeline: nsr.Pipeline, seed: int) -> int:
    for count in range(_METERED_COUNT, 0, -1):
        if (calls := pipeline.estimate_calls(pipeline.generate(count, seed=seed))) is None:
            return _DEFAULT_COUNT
        if calls <= _METERED_CALLS:
            return count
    raise nsr.NsrError(
        f"one generated problem would take about {calls:,} calls; to make them, give -n 1"
    )


def _aside(records: Iterator[nsr.Record]) -> Iterator[nsr.Record]:
    """Send what a plugin prints while it works to standard error, since it is not a result."""
    while True:
        with redirect_stdout(sys.stderr):
            record = next(records, None)
        if record is None:
            return
        yield record


def _print(
    task: nsr.Task[Any, Any], record: nsr.Record, *, as_json: bool, with_problem: bool
) -> None:
    if as_json:
        emit_json(record.to_dict())
    else:
        for line in rendering.outline(record.trace):
            emit(line)
        worded = None if record.answer is None else task.present(record)
        answer = worded or nsr.Step(rendering.answer_text(record))
        emit(answer.text, *([nsr.shorten(record.input, _PROBLEM_WIDTH)] if with_problem else []))
        for line in rendering.outline(answer.steps, "  "):
            emit(line)
    if record.status != "correct":
        say(rendering.fault_text(record), "red")
