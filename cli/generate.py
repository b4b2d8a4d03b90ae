"""``nsr generate``."""

from typing import Any

import click

import nsr
from nsr.cli import arguments
from nsr.cli.terminal import emit, emit_json


@click.command("generate")
@arguments.task_options
@click.option("-n", type=click.IntRange(min=1), default=10, show_default=True, help="How many.")
@arguments.seed_option
@click.option("--prompts", is_flag=True, help="As --json, with a language model's prompt for each.")
@click.option("--template", metavar="FILE", help="As --prompts, from a template of your own.")
@arguments.json_option
@arguments.common_options
def command(as_json: bool, prompts: bool, template: str | None, **request: Any) -> None:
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
