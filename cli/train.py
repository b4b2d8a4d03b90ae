"""``nsr train``."""

from collections.abc import Mapping
from typing import Any

import click

import nsr
from nsr.cli import arguments
from nsr.cli.terminal import emit, emit_json, progress_bar
from nsr.core.pipeline.compose import load_task
from nsr.core.values.text import percent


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
def command(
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
