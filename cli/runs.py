"""The commands that make and read runs: eval, run, grade, report and diagnose."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

import nsr
from nsr.cli import arguments
from nsr.cli.terminal import (
    answer_text,
    emit,
    emit_json,
    emit_table,
    emit_wide_table,
    fault_text,
    label_lines,
    progress_bar,
    say,
    score_text,
)
from nsr.core.analysis.tables import methods, tables
from nsr.core.experiments.problem_sets import DEFAULT_PROBLEMS
from nsr.core.pipeline.compose import load_task
from nsr.core.registry.files import METRICS
from nsr.core.values.text import counted, value_text

_ROWS_SHOWN = 60
_FAULTS_SHOWN = 5
_FAULTS = ("error", "invalid")


trace_option = click.option(
    "--trace", is_flag=True, help="Keep and grade each step, for nsr diagnose and the report."
)


def conduct(
    experiment: nsr.Experiment,
    out: str | None,
    jobs: int | None,
    scheduler: str | None,
    dry_run: bool,
    as_json: bool,
    trace: bool,
) -> None:
    if dry_run:
        _show_cells(experiment, as_json)
        return
    if out is None:
        raise click.UsageError("Missing option '--out'.")
    check_room(Path(out, "report"))
    try:
        with redirect_stdout(sys.stderr):  # What a plugin prints is not a result.
            experiment.run(out, jobs=jobs, scheduler=scheduler, trace=trace, progress=progress_bar)
    except KeyboardInterrupt:
        say(f"stopped; what was done is in {out}, and the same command resumes", "yellow")
        sys.exit(1)
    try:
        report = nsr.Report(out, registry=experiment.registry)
    except nsr.NsrError as error:
        advice = f"the records are safe in {out}; mend the experiment's report and run it again"
        raise nsr.NsrError(f"{error}\n{advice}") from error
    present(report, Path(out, "report"), as_json)
    faults = [e for each in report.examples for status in _FAULTS for e in each.get(status, ())]
    for fault in faults[:_FAULTS_SHOWN]:
        say(f"{fault.get('source', 'record ' + fault['id'])}: {fault.get('reason', '')}", "red")
    if errors := sum(row["error"] for row in report.rows):
        say(f"{counted(errors, 'problem')} ended in an error; the same command tries again", "red")
    sys.exit(1 if faults else 0)


def check_room(out: Path) -> None:
    """Refuse before the work, if its report could not be written."""
    from nsr.core.analysis import files  # Here, because matplotlib is slow to load.

    files.check_room(out)


def present(report: nsr.Report, out: Path, as_json: bool) -> None:
    report.save(out)
    if as_json:
        for row in report.rows:
            emit_json(row)
    else:
        _show_tables(report)
    if report.published:
        say(f"the paper's figures are from {report.spec.source}")
    for warning in report.warnings:
        say(f"warning: {warning}", "yellow")
    say(f"wrote {out / 'report.html'}, with tables and figures beside it")


def _show_tables(report: nsr.Report) -> None:
    shown = tables(report, plain=False)
    if is_long := "overall" in shown and len(report.rows) > _ROWS_SHOWN:
        shown = {name: shown[name] for name in ("scores", "overall", "tasks") if name in shown}
    if "tasks" in shown and len(shown["tasks"].rows) == 1:
        del shown["tasks"]  # It would repeat the table before it.
    for number, table in enumerate(shown.values()):
        if number:
            emit()
        emit(table.title)
        emit_wide_table(table.headings, table.rows[:_ROWS_SHOWN], table.keys)
        if len(table.rows) > _ROWS_SHOWN:
            emit(f"... and {len(table.rows) - _ROWS_SHOWN:,} more rows, in the report's files")
    if "tasks" in shown:
        emit(shown["tasks"].note)
    if is_long:
        say(f"the report's files have all {len(report.rows):,} points, with their intervals")
    else:
        say(methods(report.rows + report.differences))


def _show_cells(experiment: nsr.Experiment, as_json: bool) -> None:
    cells = experiment.cells()
    if as_json:
        for cell in cells:
            emit_json(cell)
    else:
        # Fifteen tasks that each sweep their length need only one column for it.
        shown = [{k.removeprefix(f"{c.get('task')}."): v for k, v in c.items()} for c in cells]
        fullest = sorted(shown, key=len, reverse=True)
        names = list(dict.fromkeys(name for cell in fullest for name in cell))
        emit_table(names, [[value_text(cell.get(name, "")) for name in names] for cell in shown])
    problems = counted(sum(cell["n"] for cell in cells), "problem")
    if calls := sum(cell.get("calls", 0) for cell in cells):
        problems += f", about {counted(calls, 'metered call')} if no reply is cached or redrawn"
    if (most := sum(cell.get("most_calls", cell.get("calls", 0)) for cell in cells)) > calls:
        problems += f", and {most:,} if every vote reaches its cap"
    say(f"{counted(len(cells), 'cell')}, {problems}; nothing was run")


@click.command("eval")
@arguments.pipeline_options
@arguments.sweep_option
@arguments.input_options
@click.option(
    "-n",
    type=click.IntRange(min=1),
    help=f"Problems to generate for each cell (default {DEFAULT_PROBLEMS}, or all of a split), "
    "or the most to read.",
)
@click.option(
    "--seed", "seeds", multiple=True, default=[0], help="Default 0. Repeat it for several."
)
@arguments.run_options
@trace_option
@arguments.common_options
def evaluate(files: tuple[str, ...], file_format: str | None, **given: Any) -> None:
    """Run one pipeline over a sweep or an input file, keep the records, and report."""
    how = {
        name: given.pop(name)
        for name in ("out", "jobs", "scheduler", "trace", "dry_run", "as_json")
    }
    registry = arguments.load_registry()
    experiment = nsr.Experiment.of_pipeline(
        **given, inputs=files, format=file_format, registry=registry
    )
    conduct(experiment, **how)


@click.command("run")
@click.argument(
    "experiment", metavar="EXPERIMENT|FILE.yaml", shell_complete=arguments.names_of("experiment")
)
@click.option("--size", metavar="NAME", help="Another of the experiment's sizes, such as paper.")
@click.option("--only", multiple=True, metavar="LABEL", help="Keep only this of its pipelines.")
@arguments.name_option(
    "solver", "solvers", multiple=True, help="Add this solver, trained as the others are."
)
@arguments.name_option("task", "tasks", multiple=True, help="Run on this task, not on all.")
@click.option("--seed", "seeds", multiple=True, type=int, help="Use this seed, not its own.")
@arguments.override_options
@arguments.run_options
@trace_option
@arguments.common_options
def run(experiment: str, **how: Any) -> None:
    """Run a grid of training, pipelines, data and seeds, keep the records, and report.

    `nsr list experiments` shows the named ones. -o, --sweep and --kb are laid over their own.
    """
    names = ("size", "only", "solvers", "tasks", "seeds", "options", "sweep", "kb")
    changes = {name: how.pop(name) for name in names}
    loaded = nsr.Experiment.load(experiment, **changes, registry=arguments.load_registry())
    conduct(loaded, **how)


@click.command("grade")
@click.argument("folder", required=False, metavar="[DIR]")
@arguments.optional_task_options
@arguments.input_options
@click.option("--out", metavar="DIR", help="A run's folder to write. Default for DIR: that itself.")
@arguments.json_option
@arguments.common_options
def grade(
    folder: str | None,
    task: str | None,
    parser: str | None,
    files: tuple[str, ...],
    file_format: str | None,
    column: str | None,
    as_json: bool,
    **shared: Any,
) -> None:
    """Grade replies without calling a model.

    DIR is a run to score afresh. Or give --task, and an --input whose rows have an `input`, as from
    `nsr generate --prompts`, and a `reply`.
    """
    shared["registry"] = arguments.load_registry()
    if folder and not (task or parser or files or file_format or column):
        run = Path(shared["out"] or folder)
        if not as_json:
            check_room(run / "report")
        changed = nsr.regrade(folder, **shared)
        say(f"{counted(changed, 'record')} changed")
        if as_json:
            for record in nsr.read_records(run):
                emit_json(record.to_dict())
        else:
            present(nsr.Report(run, registry=shared["registry"]), run / "report", False)
        return
    if folder or not (task and files):
        raise click.UsageError("Give either DIR, or --task and --input.")
    reader = load_task(task, shared["options"], shared["registry"])
    summary = nsr.Summary()
    items = arguments.read_files(files, file_format, column, reader, summary.counts)
    records = nsr.grade(task, items, parser=parser, **shared)
    for record in records:
        summary.add(record)
        if as_json:
            emit_json(record.to_dict())
        else:
            emit(record.status, *([] if record.answer is None else [answer_text(record)]))
        if record.status == "invalid":
            say(fault_text(record), "red")
    for line in label_lines(summary):
        say(line)
    say(score_text(summary))
    sys.exit(0 if summary.correct == summary.total else 1)


def _parse_labels(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if faulty := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{faulty[0]!r} is not NAME=TEXT")
    return {name.strip(): text.strip() for name, text in (pair.split("=", 1) for pair in pairs)}


@click.command("report")
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option(
    "--by", multiple=True, metavar="FIELD", help="Group by a record's field. Default: the sweep."
)
@click.option("--mean", "means", multiple=True, metavar="FIELD", help="Also average this field.")
@click.option(
    "--metric",
    metavar="|".join(METRICS),
    help="Count whole answers, or their tokens. Default: the experiment's, or else exact_match.",
)
@click.option("--baseline", metavar="NAME", help="Compare each pipeline with this one only.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME=TEXT",
    callback=_parse_labels,
    help="Your own words for a field, a value or a pipeline, in figures and written tables.",
)
@click.option(
    "--out",
    metavar="DIR",
    help="Default: report, or for several runs comparison, in the first DIR.",
)
@arguments.json_option
@arguments.common_options
def report(
    folders: tuple[str, ...],
    by: tuple[str, ...],
    means: tuple[str, ...],
    metric: str | None,
    baseline: str | None,
    labels: dict[str, str],
    out: str | None,
    as_json: bool,
) -> None:
    """Add up the records of runs, as tables, CSV, JSON, figures and a page."""
    fields = [
        [name.strip() for each in names for name in each.split(",")] or None
        for names in (by, means)
    ]
    report = nsr.Report(
        *folders,
        by=fields[0],
        means=fields[1],
        metric=metric,
        baseline=baseline,
        labels=labels,
        registry=arguments.load_registry(),
    )
    default = Path(folders[0], "report" if len(folders) == 1 else "comparison")
    present(report, Path(out or default), as_json)


@click.command("diagnose")
@click.argument("folder", metavar="DIR")
@arguments.values_option("--predict", "Predict at these values of a task's or a vote's option.")
@arguments.values_option("--fit", "Predict from the steps at these values alone.")
@click.option(
    "--shrink",
    type=click.IntRange(min=0),
    default=0,
    is_flag=False,
    flag_value=3,
    metavar="[N]",
    help="Shrink N failures (default 3) of each pipeline without recursion. This calls the solver.",
)
@arguments.file_options
@arguments.json_option
@arguments.common_options
def diagnose(folder: str, as_json: bool, **how: Any) -> None:
    """Show why a run's pipelines failed, and predict their accuracy from their steps.

    For sequences, it shows accuracy by length and output position, and where a state is lost.

    Make a run on trees with --trace. -o and --kb name its files again, and set caps for --shrink.
    """
    from nsr.core.analysis.diagnosis.diagnosis import diagnosis_tables

    registry = arguments.load_registry()
    with redirect_stdout(sys.stderr):  # What a plugin prints is not a result.
        diagnosis = nsr.diagnose(folder, **how, registry=registry)
    for row in diagnosis.rows() if as_json else ():
        emit_json(row)
    for number, table in enumerate(() if as_json else diagnosis_tables(diagnosis)):
        if number:
            emit()
        emit(table.title)
        if table.keys:
            emit_wide_table(table.headings, table.rows, table.keys)
        else:
            emit_table(table.headings, table.rows)
        if table.left_out:
            emit(f"... and {table.left_out:,} more, which --json prints")
    for warning in diagnosis.warnings:
        say(f"warning: {warning}", "yellow")
