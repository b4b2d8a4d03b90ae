"""Which cells, of one run or several, make one line of a report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nsr.core.experiments.manifest import CellEntry, Manifest
from nsr.core.registry.experiment_file import STEPS
from nsr.core.values.hashes import fingerprint
from nsr.core.values.text import value_text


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
