"""The checkpoints that an experiment trains."""

from pathlib import Path

from nsr.core.abilities import Partitioned
from nsr.core.experiments.cells import Model
from nsr.core.experiments.resolving import Resolver
from nsr.core.experiments.spec import ExperimentSpec
from nsr.core.options import Setting, parse_settings, table_settings
from nsr.core.parts import Parts
from nsr.core.registry import Registry


class Trainings:
    """One for each name and seed and, if the sweep changes the task's split, for each split."""

    def __init__(
        self, spec: ExperimentSpec, file: Path | None, registry: Registry, resolver: Resolver
    ) -> None:
        self._spec, self._file, self._registry, self._resolver = spec, file, registry, resolver
        self._given: dict[str, list[Setting]] = {}
        self._splits: dict[str | None, int] = {}
        self._models: dict[tuple[int, int, int], Model] = {}

    def take(self, settings: list[Setting]) -> list[Setting]:
        """Lay settings over the trainings that they fit, and give those that solving may need."""
        rest = list(settings)
        for name, training in self._spec.training.items():
            parts = Parts(self._registry, self._spec.task, None)
            solver = parts.choose("solver", training.solver, purpose="train")
            models = solver.option_models()
            self._given[name] = [
                each
                for each in settings
                if solver.is_named(each.component) and each.key in models["train"].model_fields
            ]
            spent = [s for s in self._given[name] if s.key not in models["run"].model_fields]
            rest = [each for each in rest if each not in spent]
        return rest

    @property
    def models(self) -> dict[str, Model]:
        return {model.file: model for _, model in sorted(self._models.items())}

    def model(self, name: str, seed: int, cell: Parts, shared: list[Setting]) -> Model:
        """Give the model for a cell. Under a split, it trains with that cell's task options."""
        key = cell.task.training_key() if isinstance(cell.task, Partitioned) else None
        split = self._splits.setdefault(key, len(self._splits) + 1)
        number = list(self._spec.training).index(name) + 1
        place = (number, split, self._spec.seeds.index(seed))
        if place not in self._models:
            training = self._spec.training[name]
            parts = Parts(self._registry, self._spec.task, None)
            solver = parts.choose("solver", training.solver, purpose="train")
            settings = shared if key is None else parse_settings(cell.given)
            of_task = [each for each in settings if parts.task_offer.is_named(each.component)]
            own = table_settings(training.options, self._file) + self._given[name]
            parts.configure(of_task + own)
            setup, options = self._resolver.setup(parts, solver), self._resolver.options(parts)
            part = "" if key is None else f"-split-{split}"
            file = f"checkpoints/training-{number}{part}-seed-{seed}.safetensors"
            self._models[place] = Model(name, seed, training.steps, setup, options, file)
        return self._models[place]
