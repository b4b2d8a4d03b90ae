"""Reading a YAML file into a strict model, with the line of each fault."""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from nsr.core.registry.migrations import current_names
from nsr.core.values.errors import NsrError, refuse_newer
from nsr.core.values.text import suggest

VERSION = 1
OptionTable = dict[str, dict[str, Any]]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, data: Any) -> Any:
        # A heading whose lines are all commented out reads as null.
        if isinstance(data, dict):
            return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}
        return data

    @field_validator("options", mode="before", check_fields=False)
    @classmethod
    def _nest_options(cls, table: Any) -> Any:
        return nested(table)


def nested(table: Any) -> Any:
    """Take ``component.key: value``, as on the command line, for the indented form."""
    if not isinstance(table, dict):
        return table
    result = {name: values for name, values in table.items() if "." not in str(name)}
    for name in table.keys() - result.keys():
        component, _, key = name.rpartition(".")
        result[component] = {**(result.get(component) or {}), key: table[name]}
    return result


S = TypeVar("S", bound=Section)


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


def read_yaml(path: Path) -> tuple[Any, yaml.Node | None]:
    """Give the data, and the nodes that know their lines."""
    try:
        text = current_names(path.read_text(encoding="utf-8-sig"))
        data = yaml.load(text, _Loader)
    except OSError as error:
        raise NsrError(f"cannot read {path}: {error.strerror}") from error
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise NsrError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise NsrError(f"{path}:{line}: {error.problem}") from None  # It quotes the line.
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int):
        refuse_newer(path, version, VERSION)
    return {} if data is None else data, yaml.compose(text, _Loader)


def validate(model: type[S], path: Path | str, data: Any, root: yaml.Node | None = None) -> S:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            line = f":{_line_of(root, fault['loc'])}" if root else ""
            faults.append(f"{path}{line}: {_describe(model, fault)}")
        raise NsrError("\n".join(faults)) from None  # pydantic's own error quotes the values.


def _describe(model: type[Section], fault: Any) -> str:
    place = fault["loc"]
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        for name in place[:-1]:
            if field := model.model_fields.get(name):
                model = next(_sections_in(field.annotation), model)
        message = f"unknown key; {suggest(str(place[-1]), model.model_fields)}"
    elif fault["type"] in ("model_type", "dict_type"):
        message = "expected indented 'key: value' lines"
    return f"{'.'.join(map(str, place))}: {message}" if place else str(message)


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    for argument in get_args(annotation):
        yield from _sections_in(argument)
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation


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
