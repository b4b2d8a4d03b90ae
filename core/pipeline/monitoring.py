"""Measuring a solver's accuracy while it trains."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nsr.core.pipeline.building import build_parser, build_pipeline
from nsr.core.pipeline.problems import generate_items
from nsr.core.registry.names import resolve_pipeline
from nsr.core.registry.options import Configuration, resolve_options
from nsr.core.registry.settings import Setting, parse_settings
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import derive_seed
from nsr.core.values.paths import FilePath
from nsr.core.values.summary import Summary

PROBLEMS = 200


class Monitor:
    """Gives a checkpoint's accuracy at each of some values of the task's options.

    Its problems are drawn apart from the training's and from those of any test.
    """

    def __init__(
        self,
        training: Configuration,
        values: Mapping[str, Sequence[Any]],
        kb: FilePath | None,
        seed: int,
    ) -> None:
        self._training, self._kb, self._seed = training, kb, derive_seed(seed, "monitor")
        self._points = [
            setting
            for name, own in values.items()
            for value in own
            for setting in parse_settings({name: value})
        ]
        task = training.composition.task
        for point in self._points:
            if not task.is_named(point.component):
                raise NsrError(f"only an option of {task.name} can be monitored, not {point}")
            build_parser(self._configuration(point, Path()))  # A fault must not cost a training.

    def __call__(self, checkpoint: Path) -> dict[str, float]:
        accuracy = {}
        for point in self._points:
            configuration = self._configuration(point, checkpoint)
            parser = build_parser(configuration, self._kb)
            items = generate_items(parser, PROBLEMS, self._seed)
            records = build_pipeline(configuration, parser).stream(items, seed=self._seed)
            accuracy[f"{point}={point.value}"] = Summary(records).accuracy
        return accuracy

    def _configuration(self, point: Setting, checkpoint: Path) -> Configuration:
        trained = self._training.composition
        assert trained.solver is not None
        solver, fields = trained.solver.qualified_name, trained.solver.load().Options.model_fields
        settings = [
            each
            for each in parse_settings(self._training.given)
            if trained.task.is_named(each.component)
            or trained.parser.is_named(each.component)
            or each.key in fields
        ]
        settings += [point, Setting(solver, CHECKPOINT_OPTION, checkpoint)]
        names = (trained.task.qualified_name, trained.parser.qualified_name, solver)
        return resolve_options(resolve_pipeline(trained.registry, settings, *names), settings)
