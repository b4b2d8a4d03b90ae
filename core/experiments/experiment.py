"""The public face of experiments."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from nsr.core.experiments import adapting
from nsr.core.experiments.cells import Cell
from nsr.core.experiments.folder import ADVICE, check_folder, claim
from nsr.core.experiments.manifest import Manifest
from nsr.core.experiments.plan import Plan, estimate_calls
from nsr.core.experiments.restoring import as_it_was
from nsr.core.experiments.runner import LocalWorker, Progress, Runner, Workers, logs_of
from nsr.core.formats.outputs import check_writable, not_ours
from nsr.core.pipeline.training import event_files
from nsr.core.registry.components import Choice
from nsr.core.registry.composition import resolve_pipeline
from nsr.core.registry.files import ExperimentSpec, read_registry_file, read_yaml, validate
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings
from nsr.core.specs.options import read_axis
from nsr.core.specs.solver import ignore_progress
from nsr.core.values.errors import NsrError
from nsr.core.values.types import FilePath

log = logging.getLogger(__name__)


class Experiment:
    """A grid of training, pipelines, data and seeds. Make one with ``load`` or ``of_pipeline``.

    Attributes:
        name: The experiment's name, or its pipeline's.
        registry: Where its components are found.

    Examples:
        >>> experiment = nsr.Experiment.of_pipeline("boolean", sweep={"boolean.depth": [2, 4]}, n=5)
        >>> experiment.run("depths")
        >>> [row["by"] for row in nsr.Report("depths").rows]
        [{'boolean.depth': 2}, {'boolean.depth': 4}]
    """

    def __init__(
        self, name: str, plan: Plan, earlier: Callable[[], Iterable[Plan]] = tuple
    ) -> None:
        self.name = name
        self.registry = plan.registry
        self._plan, self._earlier = plan, earlier

    @classmethod
    def load(
        cls,
        source: FilePath,
        *,
        size: str | None = None,
        only: Sequence[str] = (),
        solvers: Sequence[str] = (),
        tasks: Sequence[str] = (),
        seeds: Sequence[int] = (),
        options: Mapping[str, Any] | None = None,
        sweep: Mapping[str, Sequence[Any]] | None = None,
        kb: FilePath | None = None,
        registry: Registry | None = None,
    ) -> "Experiment":
        """Take an experiment by its name in the registry, or from a YAML file.

        Args:
            source: The name or the file.
            size: Another of its sizes, such as ``paper``.
            only: The labels of the pipelines to keep. By default, all.
            solvers: Solvers to add as pipelines. Each trains as the experiment's ``added`` says.
            tasks: Tasks in place of its own, such as a few of them.
            seeds: Seeds in place of its own.
            options: Values by ``"component.key"`` that replace its own, its trainings' included.
                ``"steps"`` and ``"training.component.key"`` reach the trainings alone.
                ``"task.key"`` and ``"solver.key"`` reach each task and each solver.
            sweep: Lists of values by the same names, which add to its sweep or replace an axis.
            kb: A knowledge base that replaces its own.
            registry: Where to look names up.

        Returns:
            The experiment, with its options checked. Nothing has run yet.

        Examples:
            >>> cells = nsr.Experiment.load("depth-curve", only=["stack oracle"]).cells()
            >>> [cell["boolean.depth"] for cell in cells]
            [3, 6, 9, 12, 15, 18]
        """
        registry, name, path = registry or Registry(), os.fspath(source), Path(source)
        if path.suffix.lower() in (".yaml", ".yml"):
            name, (data, nodes) = path.stem, read_yaml(path)
            if isinstance(data, dict) and "experiments" in data:
                registry, name = registry.overlaid(path), _only_experiment(path)
                path, spec = registry.experiment(name)
            else:
                spec = validate(ExperimentSpec, path, data, nodes)
        else:
            path, spec = registry.experiment(name)
        options, only, tasks = options or {}, _listed(only), _listed(tasks)

        def plan(path: Path, spec: ExperimentSpec) -> Plan:
            spec = adapting.at_size(spec, size, name, path)
            spec = adapting.on_tasks(spec, tasks, registry) if tasks else spec
            for solver in _listed(solvers):
                spec = adapting.with_solver(spec, solver, options, registry)
            spec = adapting.only_pipelines(spec, only, name) if only else spec
            spec = adapting.spelt_out(spec, registry)
            changes: dict[str, Any] = {"seeds": _listed(seeds) or spec.seeds}
            if kb is not None:
                changes["kb"] = os.fspath(Path(kb).expanduser().absolute())
            spec = validate(ExperimentSpec, name, spec.model_dump() | changes)
            values = adapting.real_names(options, spec, registry)
            axes = _axes(adapting.real_names(sweep or {}, spec, registry), values)
            return Plan(spec, path, registry, values, axes, is_part=bool(only or tasks))

        def earlier() -> Iterator[Plan]:
            for then in (then for now, then in registry.superseded() if now == path):
                with suppress(NsrError):  # The arguments name something that it lacks.
                    yield plan(then, validate(ExperimentSpec, then, *read_yaml(then)))

        return cls(name, plan(path, spec), earlier)

    @classmethod
    def of_pipeline(
        cls,
        task: Choice | None = None,
        *,
        parser: Choice | None = None,
        solver: Choice | None = None,
        strategies: Sequence[Choice] = (),
        options: Mapping[str, Any] | None = None,
        pipeline: str | None = None,
        kb: FilePath | None = None,
        sweep: Mapping[str, Sequence[Any]] | None = None,
        inputs: Sequence[FilePath] = (),
        format: str | None = None,
        column: str | None = None,
        n: int | None = None,
        seeds: Sequence[int] = (0,),
        registry: Registry | None = None,
    ) -> "Experiment":
        """Take one pipeline over a sweep of options or over files, as ``nsr eval`` does.

        Args:
            task: As for ``compose``.
            parser: As for ``compose``.
            solver: As for ``compose``.
            strategies: As for ``compose``.
            options: As for ``compose``.
            pipeline: As for ``compose``.
            kb: As for ``compose``.
            sweep: Lists of values by ``"component.key"``. Several make a grid. Text such as
                ``"41-500:9"`` stands for every ninth number from 41 to 500.
            inputs: Files of problems, in place of generated ones.
            format: As for ``read_items``.
            column: As for ``read_items``.
            n: The problems to generate for each cell, or the most to read from a file.
            seeds: Each has its own generated problems and sampling.
            registry: Where to look names up.

        Returns:
            The experiment, with its options checked. Nothing has run yet.
        """
        registry, options = registry or Registry(), dict(options or {})
        settings = parse_settings(options)
        chosen = resolve_pipeline(registry, settings, task, parser, solver, strategies, pipeline)
        registry, axes = chosen.registry, _axes(sweep, options)
        assert chosen.solver is not None
        name = registry.label(chosen.solver)
        for strategy in reversed(chosen.strategies):
            name = f"{registry.label(strategy)}({name})"
        parts = {
            "parser": chosen.parser.qualified_name,
            "solver": chosen.solver.qualified_name,
            "strategies": [s.qualified_name for s in chosen.strategies],
        }
        data = {
            "task": task if isinstance(task, str) else chosen.task.qualified_name,
            "pipelines": {pipeline or name: {"pipeline": pipeline} if pipeline else parts},
            "options": options,
            "kb": kb and os.fspath(kb),
            "sweep": axes,
            "input": [os.fspath(each) for each in _listed(inputs)],
            "format": format,
            "column": column,
            "n": n,
            "seeds": _listed(seeds),
        }
        spec = validate(ExperimentSpec, "the arguments", data)
        return cls(pipeline or name, Plan(spec, None, registry))

    def cells(self) -> list[dict[str, Any]]:
        """Describe the grid, without running any of it.

        Returns:
            For each cell, its pipeline, its point of the sweep, its seed and its number of
            problems. With a metered solver it also has an estimate of the calls.
        """
        self._refuse_ignored_options()
        return [
            _described(number, cell, estimate_calls(self._plan, cell))
            for number, cell in enumerate(self._plan.cells, 1)
        ]

    def run(
        self,
        out: FilePath,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        trace: bool = False,
        progress: Progress = lambda stage: nullcontext(ignore_progress),
    ) -> None:
        """Write the records into a folder, doing only what is not there yet.

        Args:
            out: The run's folder.
            jobs: How many local Dask workers train and solve. By default, this process does.
            scheduler: The address of a Dask cluster to use instead.
            trace: Whether to keep each step for ``diagnose``. A record that has none is then made
                again.
            progress: Takes a stage's name, and gives a context manager for its callback.

        Raises:
            NsrError: A component refuses its options, or the folder cannot be written, holds a
                different run or the user's files under a run's names, or is in use.
        """
        if jobs is not None and (scheduler or jobs < 1):
            raise NsrError("give either a number of jobs, at least 1, or a scheduler")
        plan, folder = self._plan, Path(out)
        if plan.registry.has_classes and (scheduler or (jobs or 1) > 1):
            raise NsrError("workers cannot import a class that no plugin announces")
        if old := check_folder(folder):
            plan = self._as_it_began(old)
        else:
            self._refuse_ignored_options()
        _check_trainings(plan, folder, is_new=old is None)
        wanted = Manifest.of(self.name, plan)
        with ExitStack() as stack:
            start = cache(lambda: stack.enter_context(_workers(plan, folder, jobs, scheduler)))
            if old is None:
                start().check(plan.cells)
            manifest = stack.enter_context(claim(folder, wanted))
            runner = Runner(plan, folder, manifest, progress, trace)
            if runner.is_finished:
                runner.check_finished()
            else:
                runner.run(start())

    def _as_it_began(self, old: Manifest) -> Plan:
        """Give the plan under a run's own defaults, and from its own file if that is superseded."""
        registry = as_it_was(self.registry, old.cells, old.defaults)
        for each in self._earlier():
            if not Manifest.of(self.name, plan := each.under(registry)).changes_from(old):
                return plan
        return self._plan.under(registry)

    def _refuse_ignored_options(self) -> None:
        if self._plan.ignored_options:
            raise NsrError("\n".join(self._plan.ignored_options))


@contextmanager
def _workers(
    plan: Plan, folder: Path, jobs: int | None, scheduler: str | None
) -> Iterator[Workers]:
    if scheduler is None and jobs in (None, 1):
        yield LocalWorker(plan.registry)
        return
    try:
        from nsr.core.experiments.cluster import connect
    except ModuleNotFoundError as error:
        advice = "install nsr with its extra, as in pip install '.[dask]'"
        raise NsrError(f"--jobs and --scheduler need Dask; {advice}") from error
    with connect(plan, folder, jobs, scheduler) as cluster:
        yield cluster


def _check_trainings(plan: Plan, folder: Path, is_new: bool) -> None:
    for model in plan.models.values():
        out = folder / model.file
        if not out.exists():
            check_writable(out.parent, [out.name], ADVICE)
        if logs := logs_of(model, out):
            check_writable(logs, [], ADVICE)
            if is_new and event_files(logs):
                raise not_ours(event_files(logs), ADVICE)


def _axes(
    sweep: Mapping[str, Sequence[Any]] | None, options: Mapping[str, Any]
) -> dict[str, list[Any]]:
    if both := [name for name in sweep or () if name in options]:
        raise NsrError(f"{both[0]} is both set and swept")
    return {key: read_axis(values) for key, values in (sweep or {}).items()}


def _listed(values: Any) -> list[Any]:
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _only_experiment(path: Path) -> str:
    names = list(read_registry_file(path).experiments)
    if len(names) != 1:
        raise NsrError(
            f"{path} has {len(names)} experiments; run one with `nsr run NAME --registry {path}`"
        )
    return names[0]


def _described(number: int, cell: Cell, calls: dict[str, int]) -> dict[str, Any]:
    training = {"training": cell.model.name, "steps": cell.model.steps} if cell.model else {}
    return {
        "cell": number,
        "pipeline": cell.series,
        **training,
        **cell.point,
        "seed": cell.seed,
        "n": cell.n,
        **calls,
    }
