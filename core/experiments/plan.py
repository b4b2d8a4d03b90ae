"""From an experiment's description to its cells, checking all that can be checked beforehand."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsr.core.assembly import Assembly
from nsr.core.discovery import Offer
from nsr.core.errors import NsrError
from nsr.core.experiments.cells import Cell, Model
from nsr.core.experiments.hashes import fingerprint
from nsr.core.experiments.resolving import Resolver, typed_value
from nsr.core.experiments.spec import Contender, ExperimentSpec
from nsr.core.experiments.spool import Spool
from nsr.core.experiments.trainings import Trainings
from nsr.core.inputs import read_items
from nsr.core.options import Setting, parse_settings, table_settings
from nsr.core.parts import Parts
from nsr.core.problems import NO_PROBLEMS, problem_count
from nsr.core.registry import Registry
from nsr.core.text import suggest

MAX_CELLS = 10_000
DEFAULT_PROBLEMS = 100
_REHEARSED = 20


class Plan:
    """``file`` is where the description stands. The paths in it are relative to that.

    ``options`` and ``sweep`` take the place of the description's, and their paths are relative to
    the working directory.
    """

    def __init__(
        self,
        spec: ExperimentSpec,
        file: Path | None,
        registry: Registry,
        options: Mapping[str, Any] | None = None,
        sweep: Mapping[str, list[Any]] | None = None,
    ) -> None:
        options, self._own_axes = options or {}, sweep or {}
        kept = {name: values for name, values in spec.sweep.items() if name not in options}
        spec = spec.model_copy(update={"sweep": {**kept, **self._own_axes}})
        self.spec, self._file, self.registry = spec, file, registry
        runs = sum(len(each.trained) or 1 for each in spec.pipelines.values())
        size = math.prod(
            [runs, len(spec.seeds), len(spec.input) or 1, *map(len, spec.sweep.values())]
        )
        if size > MAX_CELLS:
            raise NsrError(f"the grid has {size:,} cells, and the limit is {MAX_CELLS:,}")
        self._kb = None if spec.kb is None else self._path(spec.kb)
        self._resolver = Resolver(self._kb)
        self._trainings = Trainings(spec, file, registry, self._resolver)
        self._shared = table_settings(spec.options, file)
        self._shared += self._trainings.take(parse_settings(options))
        self._counts: dict[str, int | None] = {}
        self._generated: set[tuple[str, ...]] = set()
        self._applied: set[str] = set()
        self._posed: dict[str, tuple[str, Any]] = {}
        self.inputs = {name: self._spool(name) for name in spec.input}
        self.cells = [
            cell
            for label, contender in spec.pipelines.items()
            for cell in self._cells(label, contender)
        ]
        if not self.cells:
            raise NsrError(NO_PROBLEMS)
        self.models = self._trainings.models
        self._check_names()

    def estimate_calls(self, cell: Cell) -> int | None:
        """For a metered solver, scale up from the cell's first problems."""
        setup = cell.setup
        settings = parse_settings(setup.options)
        choices = (setup.task, setup.parser, setup.solver, setup.strategies)
        assembly = Assembly(self.registry, settings, *choices)
        if not assembly.is_metered:
            return None
        assembly.configure(settings, setup.kb)
        pipeline, count = assembly.rehearse(), min(cell.n, _REHEARSED)
        items = self.inputs[cell.input] if cell.input else pipeline.generate(count, seed=cell.seed)
        calls = pipeline.estimate_calls(itertools.islice(items, count)) or 0
        return round(calls * cell.n / count)

    def _path(self, name: str) -> Path:
        return (self._file.parent if self._file else Path()) / Path(name).expanduser()

    def _spool(self, name: str) -> Spool:
        path = name if name == "-" else self._path(name)
        items = read_items(path, format=self.spec.format, column=self.spec.column)
        return Spool("standard input" if name == "-" else str(path), items, self.spec.n)

    def _swept(self, values: Mapping[str, Any]) -> list[Setting]:
        return [
            each if name in self._own_axes else replace(each, file=self._file)
            for name, each in zip(values, parse_settings(values), strict=True)
        ]

    def _cells(self, label: str, contender: Contender) -> Iterator[Cell]:
        points: dict[str, Mapping[str, Any]] = {}
        for values in itertools.product(*self.spec.sweep.values()):
            swept = dict(zip(self.spec.sweep, values, strict=True))
            assembly, point = self._assemble(contender, swept)
            # A swept option that this pipeline lacks, or sets itself, leaves it with fewer points.
            given = {name: swept[name] for name in point}
            if (key := fingerprint(point)) not in points:
                points[key] = given
                yield from self._cells_at(label, contender, assembly, point)
            elif points[key] != given:
                raise NsrError(f"the sweep has {points[key]} and {given}, which are the same")

    def _assemble(
        self, contender: Contender, swept: Mapping[str, Any]
    ) -> tuple[Assembly, dict[str, Any]]:
        own = table_settings(contender.options, self._file)
        point = self._swept(swept)
        solver = contender.solver
        if contender.trained and not (solver or contender.pipeline):
            solver = self.spec.training[contender.trained[0]].solver
        task = None if contender.pipeline else self.spec.task
        choices = (task, contender.parser, solver, contender.strategies, contender.pipeline)
        assembly = Assembly(self.registry, self._shared + own + point, *choices)
        parts = assembly.parts
        if not parts.task_offer.is_named(self.spec.task):
            raise NsrError(
                f"the pipeline {contender.pipeline} is not for the task {self.spec.task}"
            )
        shared = [each for each in self._shared if parts.uses(each.component)]
        pinned = set(map(str, own))
        point = [each for each in point if parts.uses(each.component) and str(each) not in pinned]
        self._applied.update(each.component for each in shared + point)
        assembly.configure(shared + own + point)
        for each in shared + own + point if contender.trained else ():
            if each.key == "checkpoint" and assembly.solver.is_named(each.component):
                raise NsrError(f"the option {each} has no effect on a pipeline that is 'trained'")
        return assembly, {f"{s.component}.{s.key}": typed_value(parts, s) for s in point}

    def _cells_at(
        self, label: str, contender: Contender, assembly: Assembly, point: dict[str, Any]
    ) -> Iterator[Cell]:
        parts = assembly.parts
        setup = self._resolver.setup(parts, assembly.solver, assembly.strategies)
        if any(isinstance(value, Path) and not value.exists() for value in setup.options.values()):
            assembly.build()  # Only the solver knows whether that file must exist. Ask it now.
        options = self._resolver.options(parts)
        self._check_same_problems(label, parts, point, options[setup.task])
        if contender.trained:
            options[setup.solver]["checkpoint"] = None
        if (count := self._count(parts, options[setup.task])) == 0:
            return
        trainings: list[str | None] = [*contender.trained] or [None]
        inputs: list[str | None] = [*self.inputs] or [None]
        for trained, name, seed in itertools.product(trainings, inputs, self.spec.seeds):
            spool = None if name is None else self.inputs[name]
            origin = [spool.hash] if spool else [_posing(parts, options[setup.task]), seed]
            model = None
            if trained is not None:
                model = self._trainings.model(trained, seed, parts, self._shared)
                _check_loads(label, assembly.solver, model)
            yield Cell(
                series=f"{label}, {trained}" if len(trainings) > 1 else label,
                point=point | ({"data": name} if len(inputs) > 1 else {}),
                seed=seed,
                n=spool.count if spool else count,
                setup=setup,
                options=options,
                problems=fingerprint(setup.task, *origin, options.get("kb")),
                input=name,
                model=model,
            )

    def _count(self, parts: Parts, task_options: Any) -> int:
        """Say how many problems a cell generates. By default, a split poses all that it has."""
        if (key := fingerprint(task_options)) not in self._counts:
            # Only a split depends on the base, which can be slow to read.
            if self._kb and problem_count(parts.task) is not None:
                parts.load_kb(self._kb)
            self._counts[key] = problem_count(parts.task)
        if (count := self._counts[key]) is None:
            return self.spec.n or DEFAULT_PROBLEMS
        return min(count, self.spec.n or count)

    def _check_same_problems(
        self, label: str, parts: Parts, point: Mapping[str, Any], task_options: Any
    ) -> None:
        swept = [v for k, v in point.items() if parts.task_offer.is_named(k.rpartition(".")[0])]
        first, theirs = self._posed.setdefault(fingerprint(swept), (label, task_options))
        if theirs != task_options:
            raise NsrError(
                f"'{first}' and '{label}' would see different problems; "
                "set the task's options for the whole experiment"
            )
        if swept and self.inputs:
            # Only the task knows which options steer its generator, so try it.
            self._generated.add(tuple(str(parts.task.sample(0, n)) for n in (1, 2, 3)))
            if len(self._generated) > 1:
                raise NsrError(
                    "the sweep changes generated problems, so it has no effect on an input file; "
                    "leave it out, and group the report by a field of the records with --by"
                )

    def _check_names(self) -> None:
        for setting in self._shared + parse_settings(self.spec.sweep):
            if setting.component not in self._applied:
                if self.registry.knows(setting.component):
                    raise NsrError(
                        f"the option {setting} has no effect: {setting.component} is not in use"
                    )
                names = (row["name"] for row in self.registry.list())
                raise NsrError(f"unknown option {setting}; {suggest(setting.component, names)}")
        series, report = {cell.series for cell in self.cells}, self.spec.report
        for name in (report.baseline, *(each.beside for each in report.published)):
            if name is not None and name not in series:
                raise NsrError(
                    f"the report names an unknown pipeline '{name}'; {suggest(name, series)}"
                )


def _check_loads(label: str, solver: Offer, model: Model) -> None:
    loads = "checkpoint" in solver.load().Options.model_fields
    if not loads or model.setup.solver != solver.qualified_name:
        raise NsrError(f"the solver of '{label}' cannot load what '{model.name}' trains")


def _posing(parts: Parts, task_options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what an earlier release would not have had, so that its runs pair with ours."""
    own = parts.options[parts.task_offer]
    unset = {
        key for key in own.added_later if getattr(own, key) == type(own).model_fields[key].default
    }
    return {key: value for key, value in task_options.items() if key not in unset}
