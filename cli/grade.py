"""``nsr grade``."""

import sys
from pathlib import Path
from typing import Any

import click

import nsr
from nsr.cli import arguments, rendering, running
from nsr.cli.terminal import emit, emit_json, say
from nsr.core.pipeline.compose import load_task
from nsr.core.values.text import counted


@click.command("grade")
@click.argument("folder", required=False, metavar="[DIR]")
@arguments.optional_task_options
@arguments.input_options
@click.option("--out", metavar="DIR", help="A run's folder to write. Default for DIR: that itself.")
@arguments.json_option
@arguments.common_options
def command(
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
            running.check_room(run / "report")
        changed = nsr.regrade(folder, **shared)
        say(f"{counted(changed, 'record')} changed")
        if as_json:
            for record in nsr.read_records(run):
                emit_json(record.to_dict())
        else:
            running.present(nsr.Report(run, registry=shared["registry"]), run / "report", False)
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
            emit(record.status, *([] if record.answer is None else [rendering.answer_text(record)]))
        if record.status == "invalid":
            say(rendering.fault_text(record), "red")
    for line in rendering.label_lines(summary):
        say(line)
    say(rendering.score_text(summary))
    sys.exit(0 if summary.correct == summary.total else 1)
