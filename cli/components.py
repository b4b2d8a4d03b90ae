"""The commands about components: list, show and plugin."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from typing import Any

import click
import yaml

import nsr
from nsr.cli import arguments
from nsr.cli.terminal import emit, emit_json, emit_table, say
from nsr.core.devkit.scaffold.package import KINDS
from nsr.core.registry.components import PLURALS
from nsr.core.values.text import counted, value_text

_KINDS = {plural: kind for kind, plural in PLURALS.items()} | {
    "pipelines": "pipeline",
    "experiments": "experiment",
}

_HEADINGS = {"run": "option", "train": "training option"}


@click.command("list")
@click.argument("kinds", required=False, type=click.Choice(list(_KINDS), case_sensitive=False))
@arguments.json_option
@arguments.common_options
def list_components(kinds: str | None, as_json: bool) -> None:
    """List what can be composed."""
    registry = arguments.load_registry()
    for clash in registry.clashes():
        say(f"warning: {clash}", "yellow")
    rows = registry.list(_KINDS[kinds] if kinds else None)
    if not rows:
        say(f"there are no {kinds or 'components'}")
    elif as_json:
        for row in rows:
            emit_json(row)
    else:
        cells: list[tuple[str, ...]] = []
        for row in rows:
            if cells and cells[-1][0] != row["kind"]:
                cells.append(("",) * 4)
            cells.append((row["kind"], row["name"], row.get("plugin", ""), row["summary"]))
        emit_table(("kind", "name", "plugin", "summary"), cells)


@click.command("show")
@click.argument("name", shell_complete=arguments.names_of())
@arguments.json_option
@arguments.common_options
def show(name: str, as_json: bool) -> None:
    """Show a component's options, a named pipeline's parts, or an experiment's YAML."""
    for number, found in enumerate(arguments.load_registry().show(name)):
        if as_json:
            emit_json(found)
            continue
        if number:
            emit()
        if found["kind"] == "pipeline":
            _print_pipeline(found)
        elif found["kind"] == "experiment":
            _print_experiment(found)
        else:
            _print_component(found)


def _print_component(found: dict[str, Any]) -> None:
    tasks = f", for {', '.join(found['tasks'])}" if found["tasks"] else ""
    emit(f"{found['name']} ({found['kind']} from the plugin {found['plugin']}{tasks})")
    emit(found["summary"])
    if not found["options"]:
        emit("It has no options.")
    for purpose, heading in _HEADINGS.items():
        rows = [
            (f"{found['name']}.{each['name']}", each["type"], _default(each), each["description"])
            for each in found["options"]
            if each["purpose"] == purpose
        ]
        if rows:
            emit()
            emit_table((heading, "type", "default", "meaning"), rows)


def _default(option: dict[str, Any]) -> str:
    if option["default"] is None:
        return "required" if option["required"] else "unset"
    return value_text(option["default"])


def _print_pipeline(found: dict[str, Any]) -> None:
    flags = [f"--{kind} {found[kind]}" for kind in ("task", "parser", "solver") if found[kind]]
    flags += [f"--strategy {name}" for name in found["strategies"]]
    flags += [
        f"-o {component}.{key}={value_text(value)}"
        for component, options in found["options"].items()
        for key, value in options.items()
    ]
    emit(f"{found['name']} (pipeline)")
    if found["summary"]:
        emit(found["summary"])
    emit()
    emit(" ".join(flags))


def _print_experiment(found: dict[str, Any]) -> None:
    """Print what `nsr run FILE.yaml` reads, so that it can be saved and changed."""
    emit(f"# {found.pop('name')} ({found.pop('kind')})")
    for line in yaml.safe_dump(
        found, sort_keys=False, default_flow_style=None, width=200
    ).splitlines():
        emit(line)


@click.group("plugin")
@arguments.common_options
def plugin() -> None:
    """Start a plugin, or check one."""


@plugin.command("new")
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default="solver",
    show_default=True,
)
@arguments.common_options
def new(name: str, kind: str) -> None:
    """Write a package that works as it stands into ./NAME."""
    folder = nsr.new_plugin(name, kind=kind, registry=arguments.load_registry())
    for path in sorted(each for each in folder.rglob("*") if each.is_file()):
        emit(str(path))
    say(f"next: pip install -e ./{name} && nsr plugin check {name}")


@plugin.command("check")
@click.argument("name", metavar="NAME|FILE.py", shell_complete=arguments.names_of(*PLURALS))
@arguments.check_options
@arguments.json_option
@arguments.common_options
def check(name: str, as_json: bool, **how: Any) -> None:
    """Check that a plugin, or one component, keeps the rules that nsr relies on."""
    registry = arguments.load_registry()
    if name.endswith(".py"):
        name, registry = Path(name).stem, registry.overlaid(Path(name))
    result = nsr.check_plugin(name, **how, registry=registry)
    for each in result.checks:
        if as_json:
            emit_json(dataclasses.asdict(each))
        else:
            emit(f"{'FAILED' if each.fault else 'ok':6} {each}")
    failed = len(result.failures)
    say(f"{failed} of {counted(len(result.checks), 'check')} failed", "red" if failed else "")
    sys.exit(1 if failed else 0)
