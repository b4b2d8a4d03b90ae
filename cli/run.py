"""``nsr run``."""

from typing import Any

import click

import nsr
from nsr.cli import arguments, running


@click.command("run")
@click.argument("experiment", metavar="EXPERIMENT|FILE.yaml")
@click.option("--size", metavar="NAME", help="Another of the experiment's sizes, such as paper.")
@arguments.run_options
@arguments.common_options
def command(experiment: str, size: str | None, **how: Any) -> None:
    """Run a grid of training, pipelines, data and seeds, keep the records, and report.

    `nsr list experiments` shows the named ones.
    """
    running.conduct(
        nsr.Experiment.load(experiment, size=size, registry=arguments.load_registry()), **how
    )
