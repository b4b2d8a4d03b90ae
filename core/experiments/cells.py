"""The units of an experiment's work."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nsr.core.registry.composition import Configuration
from nsr.core.values.hashes import file_hash
from nsr.core.values.items import Item

HashFile = Callable[[Path], str]


@dataclass(frozen=True)
class Setup:
    """A pipeline, or a training, in terms that mean the same under any registry."""

    task: str
    parser: str
    solver: str
    strategies: tuple[str, ...]
    options: Mapping[str, Any]
    kb: Path | None

    @property
    def files(self) -> list[Path]:
        values = (*self.options.values(), self.kb)
        return [value for value in values if isinstance(value, Path) and value.is_file()]


@dataclass(frozen=True)
class Model:
    """A checkpoint that the run trains."""

    name: str
    seed: int
    steps: int | None
    setup: Setup
    options: Mapping[str, Any]
    """Every option as a JSON value, with each file as its hash."""
    file: str
    """Within the run's folder."""
    point: Mapping[str, Any]
    """The value of each training axis that bears on it."""
    label: str
    """For messages."""
    items: tuple[Item, ...] | None = field(repr=False)
    """The problems of its input files, if it has any."""
    input: str | None
    """Their hash."""
    monitor: Mapping[str, list[Any]]
    tensorboard: bool


@dataclass(frozen=True)
class Cell:
    """One pipeline, with one checkpoint, on one set of problems, with one seed."""

    series: str
    """The name of the pipeline, and of its training if it has several."""
    point: Mapping[str, Any]
    """The value of each swept option that bears on it, and its input file if there are several."""
    seed: int
    n: int
    setup: Setup = field(repr=False)
    options: Mapping[str, Any] = field(repr=False)
    """Every option as a JSON value, with each file as its hash."""
    problems: str = field(repr=False)
    """Equal for two cells exactly when they have the same problems in the same order."""
    input: str | None = None
    model: Model | None = field(default=None, repr=False)
    first_batch: int | None = field(default=None, repr=False)


def setup_of(configuration: Configuration, kb: Path | None) -> Setup:
    composition = configuration.composition
    assert composition.solver is not None
    return Setup(
        task=composition.task.qualified_name,
        parser=composition.parser.qualified_name,
        solver=composition.solver.qualified_name,
        strategies=tuple(each.qualified_name for each in composition.strategies),
        options=configuration.given,
        kb=kb,
    )


def stored_options(
    configuration: Configuration, kb: Path | None, hash_file: HashFile = file_hash
) -> dict[str, Any]:
    """Give every component's options as JSON values, with each file as its hash."""
    stored: dict[str, Any] = {"kb": hash_file(kb)} if kb else {}
    for component, options in configuration.options.items():
        files = {k: hash_file(v) for k, v in options if isinstance(v, Path) and v.is_file()}
        values = options.model_dump(mode="json", exclude=set(options.operational)) | files
        stored.setdefault(component.qualified_name, {}).update(values)
    return stored
