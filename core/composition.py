"""From names and options to work: ``compose``, ``generate``, ``train``, ``inspect``."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsr.core.assembly import Assembly
from nsr.core.errors import NsrError
from nsr.core.inputs import Item
from nsr.core.knowledge import Inspection
from nsr.core.language.prompts import read_template, write_prompt
from nsr.core.options import parse_settings
from nsr.core.parts import FilePath, Parts
from nsr.core.pipeline import Pipeline
from nsr.core.problems import as_items, generate_items, parse_item
from nsr.core.registry import Registry
from nsr.core.text import counted
from nsr.core.training import OnProgress, TrainingJob, ignore_progress

_FAULTS_SHOWN = 10


def compose(
    task: str | None = None,
    *,
    parser: str | None = None,
    solver: str | None = None,
    strategies: Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
    pipeline: str | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Pipeline:
    """Build a pipeline from the names of its parts, or from its name in the registry.

    The first strategy is outermost. ``options`` maps ``"component.key"`` to a value.
    """
    settings = parse_settings(options or {})
    assembly = Assembly(
        registry or Registry(), settings, task, parser, solver, strategies, pipeline
    )
    assembly.configure(settings, kb)
    return assembly.build()


def generate(
    task: str,
    n: int,
    *,
    seed: int = 0,
    prompts: bool | FilePath = False,
    parser: str | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Iterator[Item]:
    """Generate ``n`` labelled problems without loading a solver.

    With ``prompts``, each has its ``prompt`` among its measures, from the task's template or from
    the file given.
    """
    parts = Parts(registry or Registry(), task, parser)
    parts.configure(parse_settings(options or {}), kb)
    items = generate_items(parts.parser, n, seed)
    if prompts is False:
        return items
    template = None if prompts is True else read_template(Path(prompts))
    return (
        replace(
            each,
            measures={**each.measures, "prompt": write_prompt(parts.task, each.problem, template)},
        )
        for each in items
    )


def train(
    task: str,
    solver: str,
    out: FilePath,
    *,
    steps: int | None = None,
    seed: int = 0,
    items: Iterable[Item | str] | None = None,
    overwrite: bool = False,
    parser: str | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Mapping[str, Any]:
    """Train a solver, on ``items`` if given, and return its figures. The same call resumes."""
    parts = Parts(registry or Registry(), task, parser)
    offer = parts.choose("solver", solver, purpose="train")
    parts.configure(parse_settings(options or {}), kb)
    job = TrainingJob(
        out=Path(out),
        steps=steps,
        seed=seed,
        problems=None if items is None else _parse_all(parts.parser, items),
        parser=parts.parser,
        overwrite=overwrite,
        on_progress=on_progress,
    )
    figures: Mapping[str, Any] = offer.load().train(parts.task, parts.options[offer], job)
    return figures


def inspect(
    task: str,
    kb: FilePath,
    text: str | None = None,
    *,
    export: FilePath | None = None,
    parser: str | None = None,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Inspection:
    """Examine a knowledge base, and write it to ``export``. ``text`` is a problem to show in it."""
    parts = Parts(registry or Registry(), task, parser)
    parts.configure(parse_settings(options or {}), kb)
    problem = None if text is None else parts.parser.parse(text)
    if export is not None:
        if Path(export).exists() and Path(export).samefile(kb):
            raise NsrError(f"exporting to {export} would replace the knowledge base")
        parts.task.export_kb(Path(export), problem)
    inspection: Inspection = parts.task.inspect_kb(problem)
    return inspection


def _parse_all(parser: Any, items: Iterable[Item | str]) -> list[Any]:
    parsed = [parse_item(parser, item) for item in as_items(items)]
    if faults := [f"{item.place}: {item.error}" for item in parsed if item.error]:
        heading = f"nothing was trained, because {counted(len(faults), 'row')} cannot be read:"
        raise NsrError("\n".join([heading, *faults[:_FAULTS_SHOWN]]))
    return [item.problem for item in parsed]
