"""From an experiment's description to its cells, checking all that can be checked beforehand."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from nsr.core.experiments.cells import Cell, Model, setup_of, stored_options
from nsr.core.experiments.grid import Grid, Point, axes_of, tasks_of
from nsr.core.experiments.problem_sets import ProblemSets, copy_input, path_beside
from nsr.core.experiments.trainings import Trainings, TrainingSettings
from nsr.core.pipeline.building import build_dry_run, build_parser, build_pipeline
from nsr.core.pipeline.compose import load_task
from nsr.core.pipeline.problems import NO_PROBLEMS
from nsr.core.registry.composition import Configuration, resolve_options, resolve_pipeline
from nsr.core.registry.files import TASK, ExperimentSpec, PipelineSpec
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings, table_settings
from nsr.core.specs.solver import LoadsByName, Voting
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import file_hash
from nsr.core.values.text import suggest

MAX_CELLS = 10_000

_PROBLEMS_TRIED = 20


class Plan:
    """An experiment's cells, and the models and input files that they need.

    ``file`` is where the description stands. The paths in it are relative to that. ``options`` and
    ``sweep`` replace the description's, and their paths are relative to the working directory.
    ``is_part`` says that pipelines were left out, which the description's options may be meant for.
    """

    def __init__(
        self,
        spec: ExperimentSpec,
        file: Path | None,
        registry: Registry,
        options: Mapping[str, Any] | None = None,
        sweep: Mapping[str, list[Any]] | None = None,
        is_part: bool = False,
    ) -> None:
        self._arguments = spec, file, options, sweep, is_part
        options, sweep = options or {}, sweep or {}
        kept = {name: values for name, values in spec.sweep.items() if name not in options}
        spec = spec.model_copy(update={"sweep": {**kept, **sweep}})
        _check_size(spec, registry)
        self.spec, self.registry = spec, registry
        self._kb = None if spec.kb is None else path_beside(file, spec.kb)
        self._hash_file = cache(file_hash)
        for_training = TrainingSettings(spec, file, registry, options, sweep)
        self._trainings = Trainings(spec, file, for_training, self._kb, self._hash_file)
        self._shared = table_settings(spec.options, file)
        self._shared += parse_settings(
            {name: value for name, value in options.items() if not for_training.owns(name)}
        )
        if spec.input and len(spec.tasks) > 1:
            raise NsrError("an experiment with input files has one task")
        shared = {f"{each.component}.{each.key}": each.value for each in self._shared}
        self.inputs = {
            name: copy_input([name], file, load_task(spec.tasks[0], shared, registry), spec, spec.n)
            for name in spec.input
        }
        self._problem_sets = ProblemSets(spec, self.inputs, self._kb)

        axes = {name: each for name, each in spec.sweep.items() if name not in for_training.axes}
        self._loaded: list[Configuration] = []
        grid = Grid(spec.model_copy(update={"sweep": axes}), file, registry, self._shared, sweep)
        self.cells = [
            cell
            for task in spec.tasks
            for label, pipeline in spec.pipelines.items()
            if task in tasks_of(spec, pipeline, registry)
            for point in grid.points(pipeline, task)
            for cell in self._cells_at(label, pipeline, task, point)
        ]
        if not self.cells:
            raise NsrError(NO_PROBLEMS)
        self.models = self._trainings.models
        self.ignored_options = list(dict.fromkeys(self._trainings.ignored))
        grid.check_all_applied(is_part)
        for_training.check_all_applied(is_part)
        _check_report(spec, {cell.series for cell in self.cells})

    def under(self, registry: Registry) -> "Plan":
        """Give the same experiment's plan with another registry."""
        if registry is self.registry:
            return self
        spec, file, options, sweep, is_part = self._arguments
        return Plan(spec, file, registry, options, sweep, is_part)

    def named_weights(self) -> dict[str, str]:
        """Identify the weights of each model that is loaded by name. This may read them all."""
        loads = {
            (solver.qualified_name, repr(each.options[solver])): (solver, each.options[solver])
            for each in (*self._loaded, *self._trainings.configurations)
            for solver in each.composition.solvers
        }
        return {
            name: identity
            for solver, options in loads.values()
            if isinstance(solver.load(), LoadsByName)
            for name, identity in solver.load().named_weights(options).items()
        }

    def _cells_at(
        self, label: str, pipeline: PipelineSpec, task: str, point: Point
    ) -> Iterator[Cell]:
        configuration = point.configuration
        parser, setup = build_parser(configuration), setup_of(configuration, self._kb)
        if any(isinstance(value, Path) and not value.exists() for value in setup.options.values()):
            build_pipeline(configuration, parser)  # Only the solver knows if that file must exist.
        options = stored_options(configuration, self._kb, self._hash_file)
        if pipeline.trained:
            options[setup.solver][CHECKPOINT_OPTION] = None
        else:
            self._loaded.append(configuration)
        solver = configuration.composition.solver
        assert solver is not None
        trainings: list[str | None] = [*pipeline.trained] or [None]
        problem_sets = self._problem_sets.at(label, point, parser, options)
        for trained, problems in itertools.product(trainings, problem_sets):
            cell = Cell(
                series=f"{label}, {trained}" if len(trainings) > 1 else label,
                point=({TASK: task} if len(self.spec.tasks) > 1 else {})
                | point.values
                | ({"data": problems.input} if len(self.inputs) > 1 else {}),
                seed=problems.seed,
                n=problems.n,
                setup=setup,
                options=options,
                problems=problems.fingerprint,
                input=problems.input,
                first_batch=solver.load().first_batch(configuration.options[solver]),
            )
            if trained is None:
                yield cell
                continue
            for model in self._trainings.of_cell(
                trained, task, cell.seed, configuration, parser, self._shared
            ):
                _check_loads(label, point, model)
                yield replace(cell, model=model, point={**cell.point, **model.point})


def _check_size(spec: ExperimentSpec, registry: Registry) -> None:
    size = 0
    for pipeline in spec.pipelines.values():
        own = {pipeline.solver, *(spec.training[name].solver for name in pipeline.trained)}
        others = {each.solver for each in spec.training.values()} - own
        for task in tasks_of(spec, pipeline, registry):
            axes = axes_of(spec.sweep, spec, task, registry).items()
            sizes = (len(values) for name, values in axes if name.rpartition(".")[0] not in others)
            size += (len(pipeline.trained) or 1) * math.prod(sizes)
    size *= len(spec.seeds) * (len(spec.input) or 1)
    if size > MAX_CELLS:
        raise NsrError(f"the grid has {size:,} cells, and the limit is {MAX_CELLS:,}")


def _check_loads(label: str, point: Point, model: Model) -> None:
    solver = point.configuration.composition.solver
    assert solver is not None
    loads = CHECKPOINT_OPTION in solver.load().Options.model_fields
    if not loads or model.setup.solver != solver.qualified_name:
        raise NsrError(f"the solver of '{label}' cannot load what '{model.name}' trains")


def _check_report(spec: ExperimentSpec, series: set[str]) -> None:
    for name in (spec.report.baseline, *(each.beside for each in spec.report.published)):
        if name is not None and name not in series:
            raise NsrError(
                f"the report names an unknown pipeline '{name}'; {suggest(name, series)}"
            )


def estimate_calls(plan: Plan, cell: Cell) -> dict[str, int]:
    """Scale up from the cell's first problems, if a solver is metered."""
    setup, settings = cell.setup, parse_settings(cell.setup.options)
    choices = (setup.task, setup.parser, setup.solver, setup.strategies)
    composition = resolve_pipeline(plan.registry, settings, *choices)
    if not composition.is_metered:
        return {}
    configuration = resolve_options(composition, settings)
    pipeline = build_dry_run(configuration, build_parser(configuration, setup.kb))
    count = min(cell.n, _PROBLEMS_TRIED)
    items = plan.inputs[cell.input] if cell.input else pipeline.generate(count, seed=cell.seed)
    calls = pipeline.estimate_calls(itertools.islice(items, count)) or 0
    least = most = round(calls * cell.n / count)
    for strategy in composition.strategies:
        if issubclass(cls := strategy.load(), Voting):  # The dry run's draws all agreed.
            votes, lead = cls.vote_rule(configuration.options[strategy])
            most = most * votes // (lead or votes)
    return {"calls": least} | ({"most_calls": most} if most > least else {})
