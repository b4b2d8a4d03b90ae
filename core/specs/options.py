"""What every component has: a name and typed options."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import CoreSchema, core_schema

from nsr.core.values.errors import NsrError

_WRITTEN = re.compile(r"(-?\d+)\s*(?:-|\N{EN DASH}|\.\.|to)\s*(-?\d+)")
_STEPPED = re.compile(rf"{_WRITTEN.pattern}\s*:(.*)")
_NUMBER = TypeAdapter(int)
_MOST_STEPS = 10_000


@dataclass(frozen=True)
class Range:
    """The whole numbers from ``low`` to ``high``, both included.

    Declare an option as ``int | nsr.Range``, and users can set it to ``4`` or to ``1-4``
    (``1..4`` and ``1 to 4`` mean the same). A single number stays an ``int``. Bounds such as
    ``Field(ge=0)`` hold for both ends.

    Attributes:
        low: The least number.
        high: The greatest number.

    Examples:
        >>> class Options(nsr.Options):
        ...     depth: int | nsr.Range = 3
        >>> Options(depth="1-4").depth
        Range(low=1, high=4)
        >>> nsr.Range.of(Options().depth).high
        3
    """

    low: int
    high: int

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise ValueError(f"a range goes from low to high, as in {self.high}-{self.low}")

    @classmethod
    def of(cls, value: "int | Range") -> "Range":
        """Give an option's value as a range, even if it is a single number."""
        return value if isinstance(value, Range) else cls(value, value)

    def draw(self, rng: Random) -> int:
        """Draw a number uniformly. A range of one number leaves ``rng`` as it is."""
        return self.low if self.low == self.high else rng.randint(self.low, self.high)

    def __str__(self) -> str:
        return f"{self.low}-{self.high}"

    # Pydantic checks a field's bounds with these.

    def __ge__(self, bound: int) -> bool:
        return self.low >= bound

    def __gt__(self, bound: int) -> bool:
        return self.low > bound

    def __le__(self, bound: int) -> bool:
        return self.high <= bound

    def __lt__(self, bound: int) -> bool:
        return self.high < bound

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        def dump(value: Any) -> Any:
            return str(value) if isinstance(value, Range) else value

        writer = core_schema.plain_serializer_function_ser_schema(dump)
        return core_schema.is_instance_schema(cls, serialization=writer)


def read_range(value: Any) -> int | Range:
    """Read an option's value. A range of one number becomes that number, so the two are equal."""
    if isinstance(value, str) and (written := _WRITTEN.fullmatch(value.strip())):
        value = Range(int(written[1]), int(written[2]))
    if isinstance(value, Range):
        return value.low if value.low == value.high else value
    try:
        return _NUMBER.validate_python(value)
    except ValidationError:
        raise ValueError("expected a valid integer, or a range such as 1-4") from None


def read_axis(values: Any) -> list[Any]:
    """List the values of a sweep's axis, of which ``41-500:9`` is every ninth from 41 to 500."""
    is_single = isinstance(values, str | dict) or not isinstance(values, Iterable)
    given, found = [values] if is_single else list(values), []
    # Ranges may meet, as 1-40:1 and 40-500:10 do.
    taken = set(map(str, given))
    for value in given:
        if not (written := isinstance(value, str) and _STEPPED.fullmatch(value.strip())):
            found.append(value)
            continue
        low, high, step = int(written[1]), int(written[2]), written[3].strip()
        if low > high or not step.isdecimal() or not int(step):
            advice = "it goes from low to high in whole steps, as 41-500:9 does"
            raise BadValueError(f"'{value}' is not a range with a step; {advice}")
        if len(found) + (high - low) // int(step) >= _MOST_STEPS:
            raise BadValueError(f"'{value}' makes an axis of more than {_MOST_STEPS:,} values")
        numbers = [each for each in range(low, high + 1, int(step)) if str(each) not in taken]
        found += numbers
        taken.update(map(str, numbers))
    return found


class BadValueError(NsrError, ValueError):
    """Also a ``ValueError``, so that a file's validation gives it its line."""


class Options(BaseModel):
    """A component's options, as a pydantic model.

    Unknown keys are errors, and text is converted to the declared type. A field's description
    is what ``nsr show`` prints.

    Examples:
        >>> class Options(nsr.Options):
        ...     votes: int = 7
        >>> Options(votes="3").votes
        3
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    operational: ClassVar[frozenset[str]] = frozenset()
    """The options that have no say in any answer. A run may resume with other values of them."""

    added_later: ClassVar[frozenset[str]] = frozenset()
    """Newer options. While they are unset, earlier runs pair and earlier trainings resume."""

    generating: ClassVar[frozenset[str]] = frozenset()
    """A task's options that steer only ``generate``, beside those named after a measure."""

    train_apart: ClassVar[frozenset[str]] = frozenset()
    """A task's options that make it another task. An experiment trains for each swept value."""

    def unset_additions(self) -> set[str]:
        """Give the options in ``added_later``, of this class or a base, that have their default."""
        later = (key for each in type(self).__mro__ for key in vars(each).get("added_later", ()))
        return {key for key in later if getattr(self, key) == type(self).model_fields[key].default}

    @field_validator("*", mode="before")
    @classmethod
    def _read_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        # YAML reads `yes` and `on` as true, which pydantic would take for 1.
        types = option_types(cls, str(info.field_name))
        if isinstance(value, bool) and bool not in types and (int in types or float in types):
            raise ValueError("expected a number")
        return read_range(value) if Range in types and value is not None else value


class Component:
    """What tasks, parsers, solvers and strategies share: a name and typed options."""

    Options: ClassVar[type[Options]] = Options
    name: str = ""
    """Set by nsr to the name under which the component was chosen."""

    def __init__(self, options: Any = None) -> None:
        self.options: Any = self.Options() if options is None else options


def takes_option(model: type[Options], key: str) -> bool:
    return key in model.model_fields or model.model_config.get("extra") == "allow"


def option_types(model: type[Options], key: str) -> tuple[Any, ...]:
    """Give an option's annotation and, for a union, its members."""
    annotation = model.model_fields[key].annotation if key in model.model_fields else Any
    return (annotation, *get_args(annotation))
