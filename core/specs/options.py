"""What every component has: a name and typed options."""

from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

from nsr.core.specs.ranges import Range, read_range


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

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    operational: ClassVar[frozenset[str]] = frozenset()
    """The options that have no say in any answer. A run may resume with other values of them."""

    added_later: ClassVar[frozenset[str]] = frozenset()
    """Newer options. While they are unset, earlier runs pair and earlier trainings resume."""

    generating: ClassVar[frozenset[str]] = frozenset()
    """A task's options that steer only ``generate``, beside those named after a measure."""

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


def option_types(model: type[Options], key: str) -> tuple[Any, ...]:
    """Give an option's annotation and, for a union, its members."""
    annotation = model.model_fields[key].annotation
    return (annotation, *get_args(annotation))
