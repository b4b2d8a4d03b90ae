"""Which cells, of one run or several, make one line of a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nsr.core.experiments.hashes import fingerprint
from nsr.core.experiments.manifest import CellEntry, Manifest
from nsr.core.text import value_text


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: Manifest


def name_series(runs: Sequence[Run], by: Sequence[str]) -> list[list[str]]:
    """Name the series of each run's cells.

    Runs that differ only in their seeds are pooled. Others of one name get their folder added. A
    swept option that the report does not group by is added too.
    """
    variants: dict[str, list[_Variant]] = {}
    chosen: list[dict[str, _Variant]] = []
    for run in runs:
        chosen.append({})
        for name in dict.fromkeys(cell.series for cell in run.manifest.cells):
            cells = [cell for cell in run.manifest.cells if cell.series == name]
            own = _Variant(
                run.folder, {_settings(run, cell) for cell in cells}, {c.seed for c in cells}
            )
            for other in variants.setdefault(name, []):
                if other.settings == own.settings and other.seeds.isdisjoint(own.seeds):
                    other.seeds |= own.seeds
                    own = other
                    break
            else:
                variants[name].append(own)
            chosen[-1][name] = own
    short = Counter(run.folder.name for run in runs)

    def label(cell: CellEntry, variant: _Variant) -> str:
        rest = [
            f"{key}={value_text(value)}" for key, value in cell.point.items() if not _is_in(key, by)
        ]
        folder = variant.folder.name if short[variant.folder.name] == 1 else variant.folder
        return ", ".join([cell.series, *rest]) + (
            f" in {folder}" if len(variants[cell.series]) > 1 else ""
        )

    return [
        [label(cell, own[cell.series]) for cell in run.manifest.cells]
        for run, own in zip(runs, chosen, strict=True)
    ]


def _is_in(key: str, by: Sequence[str]) -> bool:
    """A record's ``depth`` stands for the swept ``task.depth``."""
    return key in by or key.rpartition(".")[2] in by


@dataclass
class _Variant:
    folder: Path
    settings: set[str]
    seeds: set[int]


def _settings(run: Run, cell: CellEntry) -> str:
    training = run.manifest.training.get(cell.checkpoint or "")
    recipe = training and training.model_dump(include={"steps", "options"})
    return fingerprint(
        cell.model_dump(include={"task", "solver", "strategies", "options", "input"}), recipe
    )
