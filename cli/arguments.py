"""Options that several commands share."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import click

import nsr
from nsr.core.registry.settings import quoted

DEBUG = "nsr.debug"
_REGISTRIES = "nsr.registries"

Command = TypeVar("Command", bound=Callable[..., Any])


def _all_of(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


class _Format(click.Choice[str]):
    """Lists and completes the common formats. Only the task knows whether another name is one."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        from nsr.core.formats.problem_files import FORMATS  # Only help and completion need them.

        return list(FORMATS)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value).lower()


def _add_registries(ctx: click.Context, _: click.Parameter, paths: tuple[str, ...]) -> None:
    ctx.meta.setdefault(_REGISTRIES, []).extend(paths)


def _add_plugins(ctx: click.Context, option: click.Parameter, paths: tuple[str, ...]) -> None:
    if not all(path.endswith(".py") for path in paths):
        raise click.BadParameter("name a .py file; an installed plugin is found by itself")
    _add_registries(ctx, option, paths)


def names_of(*kinds: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Complete, in a shell, the names of these kinds or else of anything."""

    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
        try:
            rows = nsr.Registry(*ctx.meta.get(_REGISTRIES, ())).list()
        except nsr.NsrError:
            return []
        names = (row["name"] for row in rows if not kinds or row["kind"] in kinds)
        return sorted({name for name in names if name.startswith(typed)})

    return complete


def name_option(kind: str, *more: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(
        f"--{kind}", *more, metavar="NAME", shell_complete=names_of(kind), **settings
    )


def _set_debug(ctx: click.Context, _: click.Parameter, debug: bool) -> None:
    if debug:
        ctx.meta[DEBUG] = True


def _parse_options(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    options = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{quoted(pair)} is not COMPONENT.KEY=VALUE")
        options[name.strip()] = value.strip()
    return options


def parse_sweep(
    _: click.Context, __: click.Parameter, axes: tuple[str, ...]
) -> dict[str, list[str]]:
    sweep = {}
    for axis in axes:
        name, _equals, listed = (part.strip() for part in axis.partition("="))
        values = [value.strip() for value in listed.split(",")]
        if not all(values):
            raise click.BadParameter(f"{quoted(axis)} is not COMPONENT.KEY=V1,V2,...")
        if name in sweep:
            raise click.BadParameter(f"{quoted(name)} is swept twice; list its values together")
        sweep[name] = values
    return sweep


def load_registry() -> nsr.Registry:
    meta = click.get_current_context().meta
    if meta.get(DEBUG):
        logging.getLogger("nsr").setLevel(logging.DEBUG)
    return nsr.Registry(*meta[_REGISTRIES])


def read_files(
    files: Iterable[str],
    file_format: str | None,
    column: str | None,
    task: nsr.Task[Any, Any],
    skipped: Counter[str] | None = None,
) -> Iterator[nsr.Item]:
    """Read what ``input_options`` name."""
    for file in files:
        yield from nsr.read_items(
            file, format=file_format, column=column, task=task, skipped=skipped
        )


# Taken both before and after the command's name.
common_options = _all_of(
    click.option(
        "--registry",
        multiple=True,
        metavar="FILE",
        expose_value=False,
        callback=_add_registries,
        help="A registry file to lay over the built-in one.",
    ),
    click.option(
        "--plugin",
        multiple=True,
        metavar="FILE.py",
        expose_value=False,
        callback=_add_plugins,
        help="A plugin in a local file.",
    ),
    click.option(
        "--debug", is_flag=True, expose_value=False, callback=_set_debug, help="Show tracebacks."
    ),
)

_parser = name_option("parser", help="Default: the task's own.")
_options = click.option(
    "-o",
    "--option",
    "options",
    multiple=True,
    metavar="COMPONENT.KEY=VALUE",
    callback=_parse_options,
    help="Set an option; `nsr show NAME` lists them.",
)
_kb = click.option("--kb", metavar="FILE", help="A knowledge base that all the problems share.")
file_options = _all_of(_options, _kb)


def values_option(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(
        flag, multiple=True, metavar="COMPONENT.KEY=V1,V2,...", callback=parse_sweep, help=help
    )


sweep_option = values_option(
    "--sweep", "Run each value; 41-500:9 is every ninth number. Several sweeps make a grid."
)

task_options = _all_of(
    name_option("task", required=True, help="The kind of problem."),
    _parser,
    _options,
    _kb,
)

_task = name_option("task", help="The kind of problem.")
check_options = _all_of(_task, _options, _kb)
optional_task_options = _all_of(_task, _parser, _options, _kb)

# The names are those of the arguments of nsr.compose.
pipeline_options = _all_of(
    _task,
    _parser,
    name_option("solver", help="Default: the task's own."),
    name_option(
        "strategy",
        "strategies",
        multiple=True,
        help="Wrap the solver. Of several, the first is outermost.",
    ),
    _options,
    name_option("pipeline", help="A named pipeline, in place of its parts."),
    _kb,
)

override_options = _all_of(_options, sweep_option, _kb)

input_options = _all_of(
    click.option(
        "--input", "files", multiple=True, metavar="FILE", help="Problems; - is standard input."
    ),
    click.option(
        "--format",
        "file_format",
        type=_Format(),
        help="One of these, or one of the task's own. Default: by the file's suffix.",
    ),
    click.option("--column", metavar="NAME|NUMBER", help="The column or key with the problem."),
)

seed_option = click.option("--seed", default=0, show_default=True, help="Fixes all randomness.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")

# The names are those of the arguments of running.conduct.
run_options = _all_of(
    click.option("--out", metavar="DIR", help="The run's folder. The same command again resumes."),
    click.option("--dry-run", is_flag=True, help="Show the cells, and run nothing."),
    click.option("--jobs", type=click.IntRange(min=1), help="Use this many local Dask workers."),
    click.option("--scheduler", metavar="ADDRESS", help="Use an existing Dask cluster."),
    json_option,
)
