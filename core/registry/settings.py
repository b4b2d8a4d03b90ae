"""Settings: the values that a user or a registry file gives to options."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from nsr.core.specs.options import Options, Range, option_types
from nsr.core.values.errors import NsrError
from nsr.core.values.text import shorten

_SECRET_KEY = re.compile(r"(^|_)(key|password|secret|token)$")


@dataclass(frozen=True)
class Setting:
    """One value for one option, and the registry file it came from, if any."""

    component: str
    key: str
    value: Any
    file: Path | None = None
    is_default: bool = False
    """A default is ignored when its component is not in use; anything else must apply."""

    def __str__(self) -> str:
        return f"{self.component}.{self.key}" + (f" (in {self.file})" if self.file else "")


def may_hold_secret(value: object) -> bool:
    """Say whether this could be all or part of an address with a password, query or fragment."""
    return bool(re.search(r"[@?#]|://", str(value)))


def quoted(value: object) -> str:
    """Give what the user typed as an option, for a message."""
    return "what was given" if may_hold_secret(value) else shorten(repr(value))


def parse_settings(options: Mapping[str, Any]) -> list[Setting]:
    settings = []
    for name, value in options.items():
        component, _, key = name.rpartition(".")
        if not component or not key or may_hold_secret(name):
            raise NsrError(f"option {quoted(name)} must be named COMPONENT.KEY")
        settings.append(Setting(component, key, value))
    return settings


def table_settings(
    table: Mapping[str, Mapping[str, Any]], file: Path | None, *, is_default: bool = False
) -> list[Setting]:
    return [
        Setting(component, key, value, file, is_default)
        for component, values in table.items()
        for key, value in values.items()
    ]


def build_options(name: str, model: type[Options], settings: Iterable[Setting]) -> Options:
    """Validate the settings of one component. Of several for one key, the last counts."""
    by_key = {setting.key: setting for setting in settings}
    try:
        return model.model_validate({key: given_value(model, each) for key, each in by_key.items()})
    except ValidationError as error:
        secrets = [
            each
            for key, each in by_key.items()
            if may_hold_secret(each.value) or _SECRET_KEY.search(key)
        ]
        faults = []
        for fault in error.errors():
            place = ".".join(map(str, (name, *fault["loc"][:1])))
            if fault["loc"] and (setting := by_key.get(str(fault["loc"][0]))):
                shown = "what was given" if setting in secrets else quoted(setting.value)
                place = f"{setting} cannot be {shown}"
            message = fault["msg"].removeprefix("Value error, ")
            for secret in filter(None, (str(each.value) for each in secrets)):
                message = message.replace(secret, "...")
            faults.append(f"{place}: {message}")
        raise NsrError("\n".join(faults)) from None  # pydantic's own error quotes the values.


def describe_options(model: type[Options]) -> dict[str, dict[str, Any]]:
    """Give each option's name, type, default and description, as JSON values."""
    return {
        key: {
            "name": key,
            "type": _type_name(field.annotation),
            "required": field.is_required(),
            "default": None
            if field.is_required()
            else _shown(field.get_default(call_default_factory=True)),
            "description": field.description or "",
        }
        for key, field in model.model_fields.items()
    }


def _shown(default: Any) -> Any:
    return str(default) if isinstance(default, Range) else to_jsonable_python(default, fallback=str)


def _type_name(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return " | ".join(map(str, get_args(annotation)))
    if get_origin(annotation) in (Union, UnionType):
        return " | ".join(_type_name(arg) for arg in get_args(annotation) if arg is not NoneType)
    return annotation.__name__.lower() if isinstance(annotation, type) else str(annotation)


def given_value(model: type[Options], setting: Setting) -> Any:
    """Give a value as its model should get it: a path is relative to the file that names it."""
    types = option_types(model, setting.key)
    if setting.value == "null" and NoneType in types:
        return None
    if isinstance(setting.value, str) and Path in types:
        if int in types and setting.value.isdecimal():
            return setting.value
        folder = setting.file.parent if setting.file else Path()
        return folder / Path(setting.value).expanduser()
    return setting.value
