"""The commands that work with one pipeline: solve, certify, generate, inspect and train."""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click

import nsr
from nsr.cli import arguments
from nsr.cli.terminal import (
    answer_text,
    emit,
    emit_json,
    fault_text,
    label_lines,
    outline,
    progress_bar,
    say,
    summary_text,
)
from nsr.core.pipeline.compose import load_task
from nsr.core.values.text import compact, counted, percent, value_text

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
def solve(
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

    started, recorded_calls = time.perf_counter(), 0
    for record in _aside(pipeline.stream(items, seed=seed, trace=trace)):
        summary.add(record)
        recorded_calls += record.calls
        _print(pipeline.task, record, as_json=as_json, with_problem=generated)
    if not summary.total:
        raise nsr.NsrError("the input holds no problems")
    for line in () if generated else label_lines(summary):
        say(line)
    # A strategy that steps the network itself, as round-states does, sends it no request.
    say(summary_text(summary, pipeline.calls or recorded_calls, time.perf_counter() - started))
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
        for line in outline(record.trace):
            emit(line)
        worded = None if record.answer is None else task.present(record)
        answer = worded or nsr.Step(answer_text(record))
        emit(answer.text, *([nsr.shorten(record.input, _PROBLEM_WIDTH)] if with_problem else []))
        for line in outline(answer.steps, "  "):
            emit(line)
    if record.status != "correct":
        say(fault_text(record), "red")


@click.command("certify")
@arguments.pipeline_options
@click.option(
    "--height",
    type=click.IntRange(min=0),
    help="Solve every problem up to this height. Default: the solver's own proof or, "
    "if it has none, its trusted height.",
)
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="STEPS",
    help="Search a solver that has no proof, letting it read so many tokens. "
    "Default: 2,000,000, or 1,000 for a language model.",
)
@arguments.seed_option
@click.option("--draw", metavar="FILE", help="Draw the minimized machine, for Graphviz's dot.")
@arguments.json_option
@arguments.common_options
def certify(
    height: int | None, budget: int | None, seed: int, draw: str | None, as_json: bool, **parts: Any
) -> None:
    """Prove a solver right, or find a problem that it gets wrong.

    Some solvers, and the strategy round-states, bring a proof that covers every depth. A recurrent
    network is searched for a failing input, as is any solver on a task with a grammar but no
    heights. Any other solves every problem up to a height, which covers every depth only under a
    recursion that cuts at or below that height.
    """
    pipeline = nsr.compose(**parts, registry=arguments.load_registry())
    with progress_bar("checking") as on_progress:
        certificate = nsr.certify(
            pipeline, height=height, budget=budget, seed=seed, draw=draw, on_progress=on_progress
        )
    if as_json:
        emit_json(certificate.to_dict())
    else:
        _print_findings(certificate)
        _print_verdict(certificate, pipeline)
    sys.exit(0 if certificate.holds else 1)


def _print_findings(certificate: nsr.Certificate) -> None:
    height, margin = certificate.height, certificate.smallest_margin
    extent = "" if height is None else f", every one up to height {height}"
    emit(f"{certificate.unit}: {certificate.problems:,}{extent}")
    for name, value in certificate.details.items():
        shown = f"{value:,}" if type(value) is int else value_text(value)
        emit(f"{name.replace('_', ' ')}: {shown}")
    if certificate.stopped_early:
        emit(f"errors: at least {certificate.errors:,} (the check stopped there)")
    elif certificate.undecided and not certificate.errors:
        emit("errors: none found")
    else:
        emit(f"errors: {certificate.errors:,}")
    for number, record in enumerate(certificate.examples):
        answer, expected = answer_text(record), value_text(record.expected)
        # Unless it is long, the first is printed whole, so that it can be pasted into nsr solve.
        text = nsr.shorten(record.input) if number else compact(record.input)
        emit(f"  {text} => {answer}, not {expected}")
    if (more := certificate.errors - len(certificate.examples)) > 0:
        emit(f"  and {more:,} more")
    if margin is not None:
        emit(f"smallest margin: {margin:{'.2f' if abs(margin) >= 0.01 else '.1e'}}")
    elif certificate.scope != "search":
        emit("smallest margin: not reported")
    if certificate.marks:
        emit(f"marked: {', '.join(certificate.marks)}")


def _print_verdict(certificate: nsr.Certificate, pipeline: nsr.Pipeline) -> None:
    if certificate.scope == "search":
        emit("refuted" if certificate.errors else "no failing input found; this is no proof")
    elif certificate.errors:
        emit("not certified")
    elif not certificate.holds:
        emit(f"not certified: {certificate.undecided or 'the solver is not deterministic'}")
    else:
        emit(f"certified: right on {certificate.covers}")
        # Recursion cannot cut below height 1.
        if (height := certificate.height) and isinstance(pipeline.task, nsr.Decomposable):
            emit(f"This covers every depth only if a recursion cuts at height {height} or less.")
            if (trusted := pipeline.trusted_height) and trusted > height:
                emit(f"By default it cuts at {trusted}, this solver's trusted height.")


@click.command("generate")
@arguments.task_options
@click.option("-n", type=click.IntRange(min=1), default=10, show_default=True, help="How many.")
@arguments.seed_option
@click.option("--prompts", is_flag=True, help="As --json, with a language model's prompt for each.")
@click.option("--template", metavar="FILE", help="As --prompts, from a template of your own.")
@arguments.json_option
@arguments.common_options
def generate(as_json: bool, prompts: bool, template: str | None, **request: Any) -> None:
    """Print random problems, one a line.

    With --json, each comes with its answer and its measures of difficulty. `nsr solve` reads both
    forms.
    """
    for item in nsr.generate(
        **request, prompts=template or prompts, registry=arguments.load_registry()
    ):
        if as_json or prompts or template:
            emit_json({"id": item.id, "input": item.text, "answer": item.label, **item.measures})
        else:
            emit(item.text)


@click.command("inspect")
@click.argument("text", required=False)
@arguments.task_options
@click.option(
    "--proofs",
    type=click.IntRange(min=1),
    metavar="N",
    help="List all the minimal proofs of the problem TEXT, up to N.",
)
@click.option("--consequences", is_flag=True, help="List everything that follows.")
@click.option("--about", metavar="TERM", help="List everything that follows about this term.")
@click.option("--export", metavar="PATH", help="Write the base in the format of this suffix.")
@arguments.json_option
@arguments.common_options
def inspect(as_json: bool, **request: Any) -> None:
    """Examine a knowledge base, and show how it bears on the problem TEXT.

    With --consequences or --about, TEXT is further premises. The exit status is 1 if the base has a
    fault that makes it unusable.
    """
    if request["kb"] is None and request["text"] is None:
        raise click.UsageError("Missing option '--kb'.")
    inspection = nsr.inspect(**request, registry=arguments.load_registry())
    if as_json:
        emit_json(inspection.details)
    else:
        for line in outline(inspection.lines):
            emit(line)
    if request["export"]:
        say(f"wrote {request['export']}")
    sys.exit(0 if inspection.usable else 1)


@click.command("train")
@arguments.task_options
@arguments.name_option("solver", required=True, help="The solver to train.")
@arguments.input_options
@click.option("--steps", type=click.IntRange(min=0), help="Default: the solver's own.")
@arguments.seed_option
@click.option("--out", required=True, metavar="PATH", help="The checkpoint to write.")
@click.option("--overwrite", is_flag=True, help="Start afresh, replacing the training at --out.")
@click.option(
    "--monitor",
    multiple=True,
    metavar="TASK.KEY=V1,V2,...",
    callback=arguments.parse_sweep,
    help="Measure the accuracy at these values, such as depths, as it trains.",
)
@click.option("--tensorboard", metavar="DIR", help="Also write the curves here, for TensorBoard.")
@arguments.json_option
@arguments.common_options
def train(
    files: tuple[str, ...], file_format: str | None, column: str | None, as_json: bool, **job: Any
) -> None:
    """Train a solver. After a stop, the same command resumes."""
    registry, items = arguments.load_registry(), None
    if files:
        task = load_task(job["task"], job["options"], registry)
        items = arguments.read_files(files, file_format, column, task)
    with progress_bar("training") as on_progress:
        figures = nsr.train(**job, items=items, registry=registry, on_progress=on_progress)
    if as_json and figures:  # Of several processes, only one has figures.
        emit_json(figures)
    else:
        for name, value in figures.items():
            if name != "curve":
                emit(f"{name.replace('_', ' ')}: {_figure(name, value)}")
        for point in figures.get("curve", [])[-1:]:
            for name, accuracy in point.get("accuracy", {}).items():
                emit(f"accuracy at {name}: {percent(accuracy)}")


def _figure(name: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{k.replace('_', ' ')} {_figure(k, v)}" for k, v in value.items())
    if isinstance(value, list | tuple) and len(value) == 2:
        return " to ".join(dict.fromkeys(_figure(name, each) for each in value))
    if isinstance(value, float):
        return percent(value) if name == "accuracy" else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
