"""The format of registry files."""

from pathlib import Path
from typing import Literal

from nsr.core.errors import NsrError
from nsr.core.experiments.spec import ExperimentSpec
from nsr.core.yaml_files import OptionTable, Section, read_yaml, validate


class TaskDefaults(Section):
    parser: str | None = None
    solver: str | None = None
    options: OptionTable = {}


class NamedPipeline(Section):
    summary: str = ""
    task: str
    parser: str | None = None
    solver: str | None = None
    strategies: list[str] = []
    options: OptionTable = {}


class RegistryFile(Section):
    version: Literal[1] = 1
    plugins: dict[str, str | None] = {}
    tasks: dict[str, TaskDefaults] = {}
    options: OptionTable = {}
    pipelines: dict[str, NamedPipeline] = {}
    experiments: dict[str, ExperimentSpec] = {}


def read_registry_file(path: Path) -> RegistryFile:
    """A Python file stands for a registry that lists only that file as a plugin."""
    if path.suffix == ".py":
        if not path.is_file():
            raise NsrError(f"there is no file {path}")
        return RegistryFile(plugins={path.stem: path.name})
    return validate(RegistryFile, path, *read_yaml(path))
