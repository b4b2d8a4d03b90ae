"""Which cells, of one run or several, make one line of a report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nsr.core.experiments.hashes import fingerprint
from nsr.core.experiments.manifest import CellEntry, Manifest
from nsr.core.text import value_text


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: Manifest


@dataclass
class _Variant:
    """One pipeline's settings, and the seeds that it has run with."""

    folder: Path
    settings: set[str]
    seeds: set[int]


def name_series(runs: Sequence[Run], by: Sequence[str]) -> list[list[str]]:
    """Name the series of each run's cells. Pipelines that share only a name get their folder."""
    variants: dict[str, list[_Variant]] = defaultdict(list)
    names = [dict.fromkeys(cell.series for cell in run.manifest.cells) for run in runs]
    chosen = [
        {name: _variant(run, name, variants[name]) for name in own}
        for run, own in zip(runs, names, strict=True)
    ]
    unique = len({run.folder.name for run in runs}) == len(runs)

    def label(cell: CellEntry, folder: Path) -> str:
        name = ", ".join([cell.series, *_ungrouped(cell, by)])
        is_shared = len(variants[cell.series]) > 1
        return f"{name} in {folder.name if unique else folder}" if is_shared else name

    return [
        [label(cell, own[cell.series].folder) for cell in run.manifest.cells]
        for run, own in zip(runs, chosen, strict=True)
    ]


def _variant(run: Run, name: str, earlier: list[_Variant]) -> _Variant:
    """Pool a pipeline with an earlier run's if only their seeds differ."""
    cells = [cell for cell in run.manifest.cells if cell.series == name]
    settings, seeds = {_settings(run, cell) for cell in cells}, {cell.seed for cell in cells}
    for other in earlier:
        if other.settings == settings and other.seeds.isdisjoint(seeds):
            other.seeds |= seeds
            return other
    earlier.append(_Variant(run.folder, settings, seeds))
    return earlier[-1]


def _ungrouped(cell: CellEntry, by: Sequence[str]) -> Iterator[str]:
    """Different problems can be pooled, but differently set solvers cannot."""
    of_problems = ("", cell.task, cell.task.rpartition("/")[2])
    for key, value in cell.point.items():
        if key not in by and key.rpartition(".")[0] not in of_problems:
            yield f"{key}={value_text(value)}"


def _settings(run: Run, cell: CellEntry) -> str:
    training = run.manifest.training.get(cell.checkpoint or "")
    recipe = training and training.model_dump(include={"steps", "options"})
    return fingerprint(
        cell.model_dump(include={"task", "solver", "strategies", "options", "input"}), recipe
    )
