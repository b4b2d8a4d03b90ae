"""Fitting an experiment to what its caller asks for: other tasks, more solvers, fewer pipelines.

In an option's name, ``task`` stands for each of the experiment's tasks, and ``solver`` for the
solver at hand. They are spelt out here, so the plan meets only real names.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from nsr.core.pipeline.compose import load_task
from nsr.core.registry.components import ComponentInfo
from nsr.core.registry.files import (
    TASK,
    TRAINING_PREFIX,
    ExperimentSpec,
    OptionTable,
    PipelineSpec,
    Training,
    validate,
)
from nsr.core.registry.registry import Registry
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError
from nsr.core.values.text import suggest

log = logging.getLogger(__name__)

SOLVER = "solver"

T = TypeVar("T")


def at_size(spec: ExperimentSpec, size: str | None, name: str, path: Path) -> ExperimentSpec:
    if size is None:
        return spec
    if size not in spec.sizes:
        raise NsrError(f"{name} has no size '{size}'; {suggest(size, spec.sizes)}")
    return validate(ExperimentSpec, f"{path}, size {size}", spec.at_size(size))


def on_tasks(spec: ExperimentSpec, tasks: Sequence[str], registry: Registry) -> ExperimentSpec:
    """Put these tasks in place of its own, and leave out what was only for the others."""
    wanted = {registry.find("task", name): name for name in tasks}
    own = {name: registry.find("task", name) for name in spec.tasks}
    kept = [name for name, task in own.items() if task in wanted]
    gone = [task for task in own.values() if task not in wanted]
    new = [name for task, name in wanted.items() if task not in own.values()]

    def rest(table: Mapping[str, T]) -> dict[str, T]:
        names = {key: _component(key) or key for key in table}
        left = {k: v for k, v in table.items() if not any(e.is_named(names[k]) for e in gone)}
        if new and len(left) < len(table):
            raise NsrError(f"the experiment is not for {new[0]}; {suggest(new[0], spec.tasks)}")
        return left

    pipelines = {
        label: each.model_copy(
            update={"task": [t for t in each.task if t in kept], "options": rest(each.options)}
        )
        for label, each in spec.pipelines.items()
        if not each.task or set(each.task) & set(kept)
    }
    training = {
        name: each.model_copy(update={"options": rest(each.options), "monitor": rest(each.monitor)})
        for name, each in spec.training.items()
    }
    changes = {"options": rest(spec.options), "sweep": rest(spec.sweep), "training": training}
    changes |= {"task": kept + new, "pipelines": pipelines}
    return only_pipelines(spec.model_copy(update=changes), pipelines)


def only_pipelines(
    spec: ExperimentSpec, labels: Collection[str], experiment: str = "it"
) -> ExperimentSpec:
    """Keep these pipelines, and only what bears on them."""
    for label in labels:
        if label not in spec.pipelines:
            hint = suggest(label, map(repr, spec.pipelines))
            raise NsrError(f"{experiment} has no pipeline '{label}'; {hint}")
    kept = {label: each for label, each in spec.pipelines.items() if label in labels}
    series = {*kept, *(f"{k}, {name}" for k, each in kept.items() for name in each.trained)}
    trained = {name for each in kept.values() for name in each.trained}
    report = {
        "published": [each for each in spec.report.published if each.beside in series],
        "baseline": spec.report.baseline if spec.report.baseline in series else None,
    }
    return spec.model_copy(
        update={
            "pipelines": kept,
            "training": {name: each for name, each in spec.training.items() if name in trained},
            "report": spec.report.model_copy(update=report),
        }
    )


def with_solver(
    spec: ExperimentSpec, name: str, options: Mapping[str, Any], registry: Registry
) -> ExperimentSpec:
    """Add a pipeline of one solver. It trains as ``added`` says, unless it has a checkpoint."""
    if name in spec.pipelines or name in spec.training:
        raise NsrError(f"the experiment has {name} already; to run it alone, give --only {name}")
    found: dict[str, ComponentInfo] = {}
    faults = []
    for task in spec.tasks:
        try:
            found[task] = _solver_for(task, name, registry)
        except NsrError as error:
            faults.append(error)
    if not found:
        raise faults[0]
    for fault in faults:
        log.info("%s, so that cell stays empty", fault)
    solver, training = next(iter(found.values())), {}
    given = (each.rpartition(".") for each in options)
    is_loaded = any(key == CHECKPOINT_OPTION and solver.is_named(own) for own, _, key in given)
    if spec.added and not is_loaded and (model := solver.option_models().get("train")):
        table = dict(spec.added.options)
        table[SOLVER] = {k: v for k, v in table.get(SOLVER, {}).items() if k in model.model_fields}
        training[name] = Training(solver=name, steps=spec.added.steps, options=table)
    pipeline = PipelineSpec(solver=name, trained=[*training], task=[*found] if faults else [])
    changes = {"pipelines": spec.pipelines | {name: pipeline}, "training": spec.training | training}
    return spec.model_copy(update=changes)


def _solver_for(task: str, name: str, registry: Registry) -> ComponentInfo:
    found = registry.find("task", task)
    solver = registry.find(SOLVER, name, found)
    for ability in solver.load().needs:
        if not isinstance(load_task(task, {}, registry), ability):
            raise NsrError(f"{name} needs a task that is {ability.__name__}, and {task} is not")
    return solver


def spelt_out(spec: ExperimentSpec, registry: Registry) -> ExperimentSpec:
    """Replace ``task`` and ``solver`` in the experiment's own options and axes."""

    def table(options: OptionTable, solver: str | None = None) -> OptionTable:
        meanings = {TASK: spec.tasks} | ({SOLVER: [solver]} if solver else {})
        meanings = {word: names for word, names in meanings.items() if not registry.knows(word)}
        result = {name: values for name, values in options.items() if name not in meanings}
        for word in meanings.keys() & options.keys():
            result |= {name: options[word] | result.get(name, {}) for name in meanings[word]}
        return result

    training = {
        name: each.model_copy(
            update={
                "options": table(each.options, each.solver),
                "monitor": real_names(each.monitor, spec, registry),
            }
        )
        for name, each in spec.training.items()
    }
    sweep = real_names(spec.sweep, spec, registry)
    changes = {"options": table(spec.options), "sweep": sweep, "training": training}
    return spec.model_copy(update=changes)


def real_names(values: Mapping[str, T], spec: ExperimentSpec, registry: Registry) -> dict[str, T]:
    """Spell out names such as ``task.length``. ``solver`` means each that has the option."""
    result: dict[str, T] = {}
    for name, value in values.items():
        word, key = _component(name), name.rpartition(".")[2]
        meant = []
        if word in (TASK, SOLVER) and not registry.knows(word):
            meant = spec.tasks if word == TASK else _solvers_with(key, spec, registry)
            if not meant:
                raise NsrError(f"the option {name} has no effect: no solver in use has {key}")
        prefix = name.removesuffix(f"{word}.{key}")
        spelt = [f"{prefix}{each}.{key}" for each in meant] or [name]
        result |= {each: values.get(each, value) for each in spelt}
    return result


def _solvers_with(key: str, spec: ExperimentSpec, registry: Registry) -> list[str]:
    names = [each.solver for each in spec.pipelines.values()]
    names += [each.solver for each in spec.training.values()]
    return [
        name
        for name in dict.fromkeys(filter(None, names))
        if any(
            key in model.model_fields
            for each in registry.components
            if each.kind == SOLVER and each.is_named(name)
            for model in each.option_models().values()
        )
    ]


def _component(option: str) -> str:
    return option.removeprefix(TRAINING_PREFIX).rpartition(".")[0]
