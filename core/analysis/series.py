"""The lines of a report: which cells make one, what it is called, and its problems' outcomes."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nsr.core.experiments.folder import grown
from nsr.core.experiments.manifest import CellEntry, Manifest, TrainingEntry
from nsr.core.registry.files import STEPS, TRAINING_PREFIX
from nsr.core.values.contracts import HEIGHT_DETAIL
from nsr.core.values.hashes import fingerprint
from nsr.core.values.records import STATUSES, Record
from nsr.core.values.summary import answer_key
from nsr.core.values.text import shorten, value_text

Ranges = Mapping[str, tuple[float, float]]
"""The least and the greatest value of each measure."""

_FIELDS = {STEPS: "training steps", TRAINING_PREFIX + STEPS: "training steps", "data": "input file"}
_WRAPPED = re.compile(r"((?:[\w/-]+\()+[\w/-]+)\)+(?!\S)")


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: Manifest


@dataclass
class _Variant:
    """What is fixed about one pipeline, and where on the axes it has run."""

    folder: Path
    settings: set[str]
    trials: set[str]


def is_option(field: str) -> bool:
    """Say whether a field is an option, which a pipeline may lack, and not one of a record's."""
    return "." in field or field == STEPS


def coordinates(cell: CellEntry, axes: Sequence[str]) -> dict[str, Any]:
    """Place a cell on each axis that bears on it, whether its run swept that option or fixed it."""
    found = {"data": cell.data} if cell.data and "data" in axes else {}
    for axis in axes:
        component, _, key = axis.rpartition(".")
        for name, options in cell.options.items():
            # A generator's options say nothing about the problems in a file.
            if (
                _names(component, name)
                and key in options
                and not (cell.input and name == cell.task)
            ):
                found[axis] = options[key]
    return found | cell.point


def name_series(runs: Sequence[Run], axes: Sequence[str], by: Sequence[str]) -> list[list[str]]:
    """Name the series of each run's cells. Pipelines that share only a name get their folder."""
    variants: dict[str, list[_Variant]] = defaultdict(list)
    names = [dict.fromkeys(cell.series for cell in run.manifest.cells) for run in runs]
    chosen = [
        {name: _variant(run, name, axes, variants[name]) for name in own}
        for run, own in zip(runs, names, strict=True)
    ]
    unique = len({run.folder.name for run in runs}) == len(runs)

    def label(cell: CellEntry, folder: Path) -> str:
        # Different problems can be pooled, but differently set solvers cannot.
        rest = [
            f"{axis}={value_text(value)}"
            for axis, value in coordinates(cell, axes).items()
            if axis not in (*by, "data") and not _names(axis.rpartition(".")[0], cell.task)
        ]
        name = ", ".join([cell.series, *rest])
        is_shared = len(variants[cell.series]) > 1
        return f"{name} in {folder.name if unique else folder}" if is_shared else name

    return [
        [label(cell, own[cell.series].folder) for cell in run.manifest.cells]
        for run, own in zip(runs, chosen, strict=True)
    ]


def _variant(run: Run, name: str, axes: Sequence[str], earlier: list[_Variant]) -> _Variant:
    """Pool a pipeline with an earlier run's if it only adds seeds or points."""
    cells = [cell for cell in run.manifest.cells if cell.series == name]
    settings = {_settings(run, cell, axes) for cell in cells}
    trials = {fingerprint(coordinates(cell, axes), cell.seed) for cell in cells}
    for other in earlier:
        if other.settings == settings and other.trials.isdisjoint(trials):
            other.trials |= trials
            return other
    earlier.append(_Variant(run.folder, settings, trials))
    return earlier[-1]


def _settings(run: Run, cell: CellEntry, axes: Sequence[str]) -> str:
    fixed = cell.model_dump(include={"task", "solver", "strategies", "options", "input"})
    for axis in coordinates(cell, axes):
        component, _, key = axis.rpartition(".")
        for name, options in fixed["options"].items():
            if _names(component, name):
                options.pop(key, None)
        if axis == "data":
            del fixed["input"]
    training = run.manifest.training.get(cell.checkpoint or "")
    recipe = training and training.model_dump(include={"steps", "options"})
    plugins = sorted({name.partition("/")[0] for name in cell.options})
    code = {fingerprint([*map(each["plugins"].get, plugins)]) for each in run.manifest.environments}
    return fingerprint(fixed, recipe, sorted(code))


def _names(component: str, qualified: str) -> bool:
    return "/" in qualified and component in (qualified, qualified.partition("/")[2])


@dataclass(eq=False)
class Outcomes:
    """The group and the status of each problem of one cell. Groups count from 1."""

    series: str
    run: Run
    cell: CellEntry
    codes: "array[int]" = field(default_factory=lambda: array("I"))
    """By the problem's position. 0 means that it has no record."""
    _scores: "array[float]" = field(default_factory=lambda: array("d"))
    _digest: int = 0

    def add(self, number: int, group: int, record: Record, score: float | None) -> None:
        """``score`` is None under exact match, where the status says it all."""
        if score is not None:
            grown(self._scores, number)[number - 1] = score
        grown(self.codes, number)[number - 1] = len(STATUSES) * group + STATUSES.index(
            record.status
        )
        self._digest += hash((record.input, answer_key(record.expected)))

    def scored(self) -> Iterator[tuple[int, float]]:
        """Give each problem's group and score."""
        for place, (group, status) in enumerate(map(decode, self.codes)):
            yield group, self._scores[place] if self._scores else int(status == "correct")

    @property
    def problems(self) -> Hashable:
        """Equal for cells with the same problems in any order, as a split's seeds can have."""
        return self.cell.problems if self.cell.input else self._digest

    @property
    def limits(self) -> Ranges:
        """What the solver was trained on or, failing that, the heights at which it is trusted."""
        if self.cell.trained_range or self.cell.trusted_height is None:
            return self.cell.trained_range or {}
        return {HEIGHT_DETAIL: (-math.inf, self.cell.trusted_height)}

    @property
    def training(self) -> TrainingEntry | None:
        """What the run trained for this cell, if anything."""
        return self.run.manifest.training.get(self.cell.checkpoint or "")

    @property
    def training_seed(self) -> int | None:
        return self.training.seed if self.training else None


def decode(code: int) -> tuple[int, str]:
    """Give the group and the status."""
    group, status = divmod(code, len(STATUSES))
    return group, STATUSES[status]


class Wording:
    """``axes`` are the fields that must be told apart, of which ``tasks`` may each have one."""

    def __init__(self, own: Mapping[str, str], axes: Sequence[str], tasks: set[str]) -> None:
        self.own, self._axes, self._tasks = own, axes, tasks

    def field(self, name: str) -> str:
        """Give ``learning rate`` for ``SOLVER.learning_rate``."""
        if name in self.own:
            return self.own[name]
        if name in _FIELDS:
            return _FIELDS[name]
        bare = name.removeprefix(TRAINING_PREFIX)
        key = bare.rpartition(".")[2]
        is_shared = not self.is_of_task(bare) and any(
            other != name and other.rpartition(".")[2] == key for other in self._axes
        )
        words = self.own.get(key) or re.sub("[._]", " ", bare if is_shared else key)
        return words if bare == name else f"training {words}"

    def is_of_task(self, name: str) -> bool:
        return name.rpartition(".")[0] in self._tasks

    def value(self, value: Any) -> str:
        return self.own.get(value_text(value)) or group_text(value)

    def point(self, by: Mapping[str, Any]) -> str:
        known = ((name, value) for name, value in by.items() if value is not None)
        return ", ".join(f"{self.field(name)} {self.value(value)}" for name, value in known)

    def series(self, name: str) -> str:
        """Give ``SOLVER + STRATEGY, votes 3`` for ``STRATEGY(SOLVER), STRATEGY.votes=3``."""
        if name in self.own:
            return self.own[name]
        axes = "|".join(map(re.escape, self._axes)) or "(?!)"
        label, *rest = re.split(f", ({axes})=", name)
        parts = [self.own.get(part, part) for part in label.split(", ")]
        label = self.own.get(label) or _WRAPPED.sub(_unwrapped, ", ".join(parts))
        point = self.point(dict(zip(rest[::2], rest[1::2], strict=True)))
        return f"{label}, {point}" if point else label


def group_text(value: Any) -> str:
    return "(none)" if value is None else shorten(value_text(value), 60)


def _unwrapped(match: re.Match[str]) -> str:
    return " + ".join(reversed(match[1].split("(")))
