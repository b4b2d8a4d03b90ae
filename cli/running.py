"""What ``eval``, ``run`` and ``report`` share."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

import nsr
from nsr.cli.terminal import emit, emit_json, emit_table, emit_wide_table, progress_bar, say
from nsr.core.analysis.tables import methods, tables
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
    for number, table in enumerate(() if as_json else tables(report, plain=False).values()):
        if number:
            emit()
        emit(table.title)
        emit_wide_table(table.headings, table.rows[:_ROWS_SHOWN], table.keys)
        if len(table.rows) > _ROWS_SHOWN:
            emit(f"... and {len(table.rows) - _ROWS_SHOWN:,} more rows, in the report's files")
    if not as_json:
        say(methods(report.rows + report.differences))
    if report.published:
        say(f"the paper's figures are from {report.spec.source}")
    for warning in report.warnings:
        say(f"warning: {warning}", "yellow")
    say(f"wrote {out / 'report.html'}, with tables and figures beside it")


def _show_cells(experiment: nsr.Experiment, as_json: bool) -> None:
    cells = experiment.cells()
    if as_json:
        for cell in cells:
            emit_json(cell)
    else:
        fullest = sorted(cells, key=len, reverse=True)
        names = list(dict.fromkeys(name for cell in fullest for name in cell))
        emit_table(names, [[value_text(cell.get(name, "")) for name in names] for cell in cells])
    problems = counted(sum(cell["n"] for cell in cells), "problem")
    if calls := sum(cell.get("calls", 0) for cell in cells):
        problems += f", about {counted(calls, 'metered call')} if no reply is cached or redrawn"
    say(f"{counted(len(cells), 'cell')}, {problems}; nothing was run")
