"""The problems that an experiment's cells pose: how many, from where, and whether they pair."""

import hashlib
import itertools
import json
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nsr.core.experiments.grid import Point
from nsr.core.formats.problem_files import read_items
from nsr.core.pipeline.building import load_kb
from nsr.core.pipeline.problems import as_items, is_labelled, problem_count
from nsr.core.registry.files import ExperimentSpec, Training
from nsr.core.specs.task import Parser, Task
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import fingerprint
from nsr.core.values.items import Item

_KEPT = ("text", "id", "source", "label", "error", "format", "columns")

DEFAULT_PROBLEMS = 100


def posed_text(task: Task[Any, Any], item: Item) -> str:
    """Give all that decides a row's problem and its grade, for a hash."""
    if item.error or not is_labelled(task):
        return item.text.strip()
    read = task.read_item(item)
    return json.dumps([read.text.strip(), read.label])


class InputCopy:
    """A copy on disk. So memory stays flat, a pipe works, and a later edit changes nothing."""

    def __init__(
        self, name: str, items: Iterable[Item], most: int | None, task: Task[Any, Any]
    ) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.count, digest, others = 0, hashlib.sha256(), hashlib.sha256()
        for item in itertools.islice(as_items(items), most):
            self.count += 1
            digest.update(json.dumps([item.id, posed_text(task, item)]).encode())
            filled = {name: each for name, each in item.columns.items() if each not in (None, "")}
            others.update(json.dumps(filled, sort_keys=True).encode())
            self._file.write(json.dumps([getattr(item, name) for name in _KEPT]).encode() + b"\n")
        if not self.count:
            raise NsrError(f"{name} holds no problems")
        self.hash, self.columns_hash = (f"sha256:{each.hexdigest()}" for each in (digest, others))

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        for line in self._file:
            yield Item(**dict(zip(_KEPT, json.loads(line), strict=True)))


def copy_input(
    names: Sequence[str],
    beside: Path | None,
    task: Task[Any, Any],
    spec: ExperimentSpec | Training,
    most: int | None = None,
) -> InputCopy:
    """Read the files that an experiment names, as one. ``-`` is standard input."""
    paths = [name if name == "-" else path_beside(beside, name) for name in names]
    readers = (
        read_items(path, format=spec.format, column=spec.column, task=task) for path in paths
    )
    shown = ", ".join("standard input" if path == "-" else str(path) for path in paths)
    return InputCopy(shown, itertools.chain.from_iterable(readers), most, task)


def path_beside(file: Path | None, name: str) -> Path:
    """A path in an experiment's file is relative to that file."""
    return (file.parent if file else Path()) / Path(name).expanduser()


@dataclass(frozen=True)
class ProblemSet:
    input: str | None
    """The file that they come from, or None if they are generated."""
    seed: int
    n: int
    fingerprint: str
    """Equal for two sets exactly when they have the same problems in the same order."""


class ProblemSets:
    def __init__(
        self, spec: ExperimentSpec, inputs: Mapping[str, InputCopy], kb: Path | None
    ) -> None:
        self._spec, self._inputs, self._kb = spec, inputs, kb
        self._counts: dict[str, int | None] = {}
        self._samples: dict[str, tuple[str, ...]] = {}
        self._first_at_point: dict[str, tuple[str, Any]] = {}

    def at(
        self, label: str, point: Point, parser: Parser[Any], options: Mapping[str, Any]
    ) -> Iterator[ProblemSet]:
        """Give a set for each input file and seed. ``options`` are the point's, as stored."""
        task = point.configuration.composition.task.qualified_name
        self._check_same_problems(label, point, parser, options[task])
        if (count := self._count(parser, [task, options[task]])) == 0:
            return
        unset = parser.task.options.unset_additions()
        posing = {key: value for key, value in options[task].items() if key not in unset}
        names: list[str | None] = [*self._inputs] or [None]
        for name in names:
            copy = None if name is None else self._inputs[name]
            for seed in self._spec.seeds:
                origin = [copy.hash] if copy else [posing, seed]
                key = fingerprint(task, *origin, options.get("kb"))
                yield ProblemSet(name, seed, copy.count if copy else count, key)

    def _count(self, parser: Parser[Any], task_options: Any) -> int:
        """Say how many problems a cell generates. By default, a split poses all that it has."""
        if (key := fingerprint(task_options)) not in self._counts:
            # Only a split depends on the base, which can be slow to read.
            if self._kb and problem_count(parser.task) is not None:
                load_kb(parser, self._kb)
            self._counts[key] = problem_count(parser.task)
        if (count := self._counts[key]) is None:
            return self._spec.n or DEFAULT_PROBLEMS
        return min(count, self._spec.n or count)

    def _check_same_problems(
        self, label: str, point: Point, parser: Parser[Any], task_options: Any
    ) -> None:
        task = point.configuration.composition.task
        swept = [v for k, v in point.values.items() if task.is_named(k.rpartition(".")[0])]
        first, theirs = self._first_at_point.setdefault(
            fingerprint(task.qualified_name, swept), (label, task_options)
        )
        if theirs != task_options:
            raise NsrError(
                f"'{first}' and '{label}' would see different problems; "
                "set the task's options for the whole experiment"
            )
        if swept and self._inputs and not is_labelled(parser.task):
            # Only the task knows which options steer its generator, so try it.
            samples = tuple(str(parser.task.sample(0, n)) for n in (1, 2, 3))
            if self._samples.setdefault(task.qualified_name, samples) != samples:
                raise NsrError(
                    "the sweep changes generated problems, so it has no effect on an input file; "
                    "leave it out, and group the report by a field of the records with --by"
                )
