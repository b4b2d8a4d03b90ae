"""The format of registry files, and reading one."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from nsr.core.errors import NsrError
from nsr.core.text import suggest

VERSION = 1
OptionTable = dict[str, dict[str, Any]]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, data: Any) -> Any:
        # A heading whose lines are all commented out reads as null.
        if isinstance(data, dict):
            return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}
        return data


class TaskDefaults(_Section):
    parser: str | None = None
    solver: str | None = None
    options: OptionTable = {}


class NamedPipeline(_Section):
    summary: str = ""
    task: str
    parser: str | None = None
    solver: str | None = None
    strategies: list[str] = []
    options: OptionTable = {}


class RegistryFile(_Section):
    version: Literal[1] = 1
    plugins: dict[str, str | None] = {}
    tasks: dict[str, TaskDefaults] = {}
    options: OptionTable = {}
    pipelines: dict[str, NamedPipeline] = {}


_SECTIONS: dict[str, type[_Section]] = {"tasks": TaskDefaults, "pipelines": NamedPipeline}


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' appears twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_registry_file(path: Path) -> RegistryFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
        data = yaml.load(text, _Loader)
    except OSError as error:
        raise NsrError(f"cannot read the registry {path}: {error.strerror}") from error
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise NsrError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise NsrError(f"{path}:{line}: {error.problem}") from error

    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise NsrError(f"{path} has version {version}; this nsr reads {VERSION}, so upgrade it")
    try:
        return RegistryFile.model_validate({} if data is None else data)
    except ValidationError as error:
        root: Any = yaml.compose(text, _Loader)
        faults = [
            f"{path}:{_line_of(root, fault['loc'])}: {_describe(fault)}" for fault in error.errors()
        ]
        raise NsrError("\n".join(faults)) from error


def _describe(fault: Any) -> str:
    place = fault["loc"]
    message = fault["msg"]
    if fault["type"] == "extra_forbidden":
        section = _SECTIONS.get(place[0], RegistryFile)
        message = f"unknown key; {suggest(str(place[-1]), section.model_fields)}"
    elif fault["type"] in ("model_type", "dict_type"):
        message = "expected indented 'key: value' lines"
    return f"{'.'.join(map(str, place))}: {message}" if place else str(message)


def _line_of(node: yaml.Node, place: Sequence[int | str]) -> int:
    """Find the line of the innermost key of ``place`` that the file has."""
    line = node.start_mark.line
    for name in place:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        for key, value in pairs:
            if key.value == name:
                line, node = key.start_mark.line, value
                break
    return line + 1
