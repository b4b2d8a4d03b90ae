"""A run's ``manifest.json``: what was asked for, and what it ran on."""

import json
import platform
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from nsr.core.experiments.plan import Plan
from nsr.core.registry.files import MAX_PROBLEMS, ReportSpec
from nsr.core.registry.migrations import migrate_manifest
from nsr.core.registry.registry import Registry
from nsr.core.values.errors import NsrError, refuse_newer
from nsr.core.values.hashes import file_hash
from nsr.core.values.text import shorten

VERSION = 2
NAME = "manifest.json"

_PROJECT = "nsr-workbench"
SOLVER_TRAITS = ("trusted_height", "trained_range", "deterministic", "decoding")


class CellEntry(BaseModel):
    series: str
    point: dict[str, Any]
    seed: int
    n: Annotated[int, Field(ge=1, le=MAX_PROBLEMS)]
    task: str
    parser: str
    solver: str
    strategies: list[str]
    options: dict[str, Any]
    input: str | None
    """The hash of its problems, if they come from a file."""
    data: str | None = None
    """The name of that file."""
    columns: str | None = None
    """The hash of its other columns. They reach the records, but have no say in what pairs."""
    checkpoint: str | None
    problems: str
    trusted_height: int | None = None
    trained_range: dict[str, tuple[int | float, int | float]] | None = None
    """The least and the greatest of each measure, over the problems that the solver trained on."""
    deterministic: bool | None = None
    decoding: str | None = None


class TrainingEntry(BaseModel):
    name: str
    seed: int
    steps: int | None
    solver: str
    options: dict[str, Any]
    input: str | None = None
    """The hash of its problems, if they come from files."""
    hash: str | None = None
    """Of the finished checkpoint."""
    figures: dict[str, Any] = {}


class Manifest(BaseModel):
    version: int = VERSION
    name: str
    summary: str
    sweep: list[str]
    report: ReportSpec
    training: dict[str, TrainingEntry]
    cells: list[CellEntry]
    weights: dict[str, str] = {}
    """For each model that a solver loads by name, what identifies its weights."""
    defaults: dict[str, dict[str, Any]] = {}
    """The options whose defaults were different when it began. It resumes under these."""
    environments: list[dict[str, Any]] = []
    """Each machine and set of versions that did some of the work."""

    @classmethod
    def of(cls, name: str, plan: Plan) -> "Manifest":
        cells = [
            CellEntry(
                **{
                    key: getattr(cell, key)
                    for key in ("series", "point", "seed", "n", "options", "problems")
                },
                **{
                    key: getattr(cell.setup, key)
                    for key in ("task", "parser", "solver", "strategies")
                },
                input=plan.inputs[cell.input].hash if cell.input else None,
                data=cell.input,
                columns=plan.inputs[cell.input].columns_hash if cell.input else None,
                checkpoint=cell.model.file if cell.model else None,
            )
            for cell in plan.cells
        ]
        training = {
            each.file: TrainingEntry(
                name=each.name,
                seed=each.seed,
                steps=each.steps,
                solver=each.setup.solver,
                options=dict(each.options),
                input=each.input,
            )
            for each in plan.models.values()
        }
        sweep = list(dict.fromkeys(key for cell in cells for key in cell.point))
        spec = plan.spec
        return cls(
            name=name,
            summary=spec.summary,
            sweep=sweep,
            report=spec.report,
            training=training,
            cells=cells,
            weights=plan.named_weights(),
        )

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / NAME
        try:
            data = json.loads(path.read_bytes())
            refuse_newer(path, data["version"], VERSION)
            return cls.model_validate(migrate_manifest(data))
        except (FileNotFoundError, NotADirectoryError) as error:
            raise NsrError(f"{folder} is not the folder of a run: it has no {NAME}") from error
        except OSError as error:
            raise NsrError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise NsrError(f"{path} is damaged, or is not from nsr") from error

    def changes_from(self, old: "Manifest") -> list[str]:
        """Say what would make the records differ. An option that ``old`` lacks is a new one."""
        if len(old.cells) != len(self.cells) or old.training.keys() != self.training.keys():
            return [f"the grid was {old._grid()} and is now {self._grid()}"]
        pairs = zip(old._settings(), self._settings(), strict=True)
        changes = (change for before, after in pairs for change in _changes("", before, after))
        found = list(dict.fromkeys(changes)) + [
            f"the weights of {name} have changed"
            for name, now in self.weights.items()
            if old.weights.get(name, now) != now
        ]
        # Reading more of a file changes the hash of its problems, but the cause is n.
        return [each for each in found if each.startswith("n was")] or found

    def _settings(self) -> Iterator[dict[str, Any]]:
        for training in self.training.values():
            yield {f"training {training.name}": training.model_dump(exclude={"hash", "figures"})}
        for cell in self.cells:
            apart = {"problems", "point", "options", "data", "columns", *SOLVER_TRAITS}
            own = cell.model_dump(exclude=apart)
            own |= {"the input's other columns": cell.columns} if cell.columns else {}
            yield own | {"kb": None} | cell.options

    def _grid(self) -> str:
        seeds = sorted({cell.seed for cell in self.cells})
        axes: dict[str, list[Any]] = {
            "pipelines": [cell.series for cell in self.cells],
            "seeds": seeds,
        }
        axes |= {key: [c.point[key] for c in self.cells if key in c.point] for key in self.sweep}
        listed = (
            f"{name} {', '.join(dict.fromkeys(map(str, values)))}" for name, values in axes.items()
        )
        return f"({shorten('; '.join(listed), 300)})"


def environment(registry: Registry) -> dict[str, Any]:
    """Describe this machine, the packages that nsr and its plugins need, and local plugin files."""
    names = {point.dist.name for point in metadata.entry_points(group="nsr") if point.dist}
    required = (each for each in metadata.requires(_PROJECT) or () if "extra" not in each)
    names |= {_PROJECT, *(re.split(r"[^\w.-]", each)[0] for each in required)}
    files = {name: path for name, path in registry.plugins.items() if isinstance(path, Path)}
    return {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "packages": {name: metadata.version(name) for name in sorted(names)},
        "plugins": {name: file_hash(path) for name, path in files.items() if path.is_file()},
    }


def _changes(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old if key in new):
            part = key.rpartition("/")[2]
            yield from _changes(
                name if key == "options" else f"{name}.{part}".lstrip("."), old[key], new[key]
            )
    elif old != new:
        is_file = str(old).startswith("sha256:") and str(new).startswith("sha256:")
        yield f"the contents of {name} differ" if is_file else f"{name} was {old} and is now {new}"
