"""Training a solver whose options are resolved, and measuring its accuracy as it goes."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsr.core.formats.outputs import OwnFiles
from nsr.core.pipeline.building import build_parser, build_pipeline
from nsr.core.pipeline.problems import as_items, generate_items, is_labelled, parse_item
from nsr.core.registry.composition import Configuration, resolve_options, resolve_pipeline
from nsr.core.registry.settings import Setting, parse_settings
from nsr.core.specs.options import read_axis
from nsr.core.specs.solver import TrainingJob
from nsr.core.specs.task import Parser
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.summary import Summary
from nsr.core.values.text import counted
from nsr.core.values.types import FilePath

PROBLEMS = 200

_FAULTS_SHOWN = 10
_LARGEST_HEADER = 100_000_000  # As in safetensors.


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
            for value in read_axis(own)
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


def run_training(
    configuration: Configuration,
    job: TrainingJob,
    items: Iterable[Item | str] | None,
    kb: FilePath | None,
    monitor: Mapping[str, Sequence[Any]] | None,
    *,
    is_claimed: bool = False,
) -> Mapping[str, Any]:
    """Give the job its parser, problems and monitor, and hand it to the solver.

    ``is_claimed`` says that the job writes within a run's folder, which has been checked already.
    """
    parser, solver = build_parser(configuration, kb), configuration.composition.solver
    assert solver is not None
    job = replace(job, parser=parser, problems=None if items is None else parse_all(parser, items))
    if monitor:
        job = replace(job, evaluate=Monitor(configuration, monitor, kb, job.seed))
    with ExitStack() as stack:
        for files, names in [] if is_claimed else _destinations(job):
            stack.enter_context(files.lent(names))
        figures: Mapping[str, Any] = solver.load().train(
            parser.task, configuration.options[solver], job
        )
    return figures


def ignored_task_options(
    configuration: Configuration, settings: Iterable[Setting], *, has_input: bool
) -> list[str]:
    """Give a message for each setting that steers the generator, if training does not use that."""
    task, solver = configuration.composition.task, configuration.composition.solver
    assert solver is not None
    if not (own := {each.key: each for each in settings if task.is_named(each.component)}):
        return []
    built, options = build_parser(configuration).task, configuration.options[solver]
    source = solver.load().training_source(built, options)
    if source is None or is_labelled(built) or (source == "generated" and not has_input):
        return []
    cause = "the problems that it is given"
    if not has_input:
        cause = "problems within its own limits, and does not use the task's generator"
        cause += f"; set {solver.name}.data=generated" * ("data" in type(options).model_fields)
    steering = {*built.options.generating, *built.describe(built.sample(0, 1))}
    return [
        f"training ignores the option {setting}: {solver.name} trains on {cause}"
        for key, setting in own.items()
        if key in steering
    ]


def event_files(folder: Path) -> list[Path]:
    """TensorBoard takes all of a folder's events for one training, and ours would hide the rest."""
    return sorted(folder.glob("*tfevents*"))


def _destinations(job: TrainingJob) -> list[tuple[OwnFiles, Callable[[], list[str]]]]:
    out, logs = job.out, job.tensorboard
    names = [out.name, f"{out.name}.resume"]
    advice = "choose another --out (--overwrite too replaces only what nsr trained)"
    checkpoints = OwnFiles(out.parent, out.name, advice, _is_checkpoint)
    checkpoints.check(names)
    if os.environ.get("RANK", "0") != "0":  # Of torchrun's processes, only the first writes.
        return []
    if logs is None:
        return [(checkpoints, lambda: names)]
    events = OwnFiles(logs, "tensorboard", "choose another --tensorboard")
    return [(events, lambda: [f.name for f in event_files(logs)]), (checkpoints, lambda: names)]


def _is_checkpoint(path: Path) -> bool:
    """Read the header alone, since safetensors would load torch or numpy."""
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        try:
            return size < _LARGEST_HEADER and "nsr" in json.loads(file.read(size))["__metadata__"]
        except (ValueError, LookupError, TypeError):
            return False


def parse_all(parser: Parser[Any], items: Iterable[Item | str]) -> list[Any]:
    parsed = [parse_item(parser, item) for item in as_items(items)]
    if faults := [f"{item.place}: {item.error}" for item in parsed if item.error]:
        heading = f"nothing was trained, because {counted(len(faults), 'row')} cannot be read:"
        raise NsrError("\n".join([heading, *faults[:_FAULTS_SHOWN]]))
    return [item.problem for item in parsed]
