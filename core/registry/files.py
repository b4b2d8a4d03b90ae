"""Registry and experiment files: strict models of their YAML, with the line of each fault."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from nsr.core.registry.migrations import current_names
from nsr.core.specs.options import BadValueError, read_axis
from nsr.core.values.contracts import TOKEN_ACCURACY_DETAIL
from nsr.core.values.errors import NsrError, refuse_newer
from nsr.core.values.text import suggest

_FastLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

VERSION = 1
OptionTable = dict[str, dict[str, Any]]

MAX_PROBLEMS = 100_000_000
"""In one cell."""

STEPS = "steps"
"""The axis of a training's steps."""
TRAINING_PREFIX = "training."
"""Before an option or an axis, it means the trainings' and not the pipelines'."""
TASK = "task"
"""The axis of an experiment that has several tasks."""

EXACT_MATCH, TOKEN_ACCURACY = METRICS = ("exact_match", TOKEN_ACCURACY_DETAIL)
"""What a report's accuracy can count: whole answers, or their tokens."""

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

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


class _Loader(_FastLoader):  # type: ignore[misc]
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' appears twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return dict(super().construct_mapping(node, deep))


def read_yaml(path: Path) -> tuple[Any, yaml.Node | None]:
    """Give the data, and the nodes that know their lines."""
    try:
        text = current_names(path.read_text(encoding="utf-8-sig"))
        root = yaml.compose(text, _Loader)
        data = root and _Loader("").construct_document(root)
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
    return {} if data is None else data, root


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


def _without_repeats(values: list[Any]) -> list[Any]:
    if len(set(map(repr, values))) < len(values):
        raise ValueError("a value is repeated")
    return values


Several = Annotated[
    list[T],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_without_repeats),
]
"""A list, of which a single value needs no brackets."""

Sweep = dict[str, Annotated[Several[Any], BeforeValidator(read_axis), Field(min_length=1)]]


class Recipe(Section):
    steps: Annotated[int, Field(ge=0)] | None = None
    options: OptionTable = {}


class Training(Recipe):
    solver: str
    input: Several[str] = []
    format: str | None = None
    column: str | None = None
    parser: str | None = None
    monitor: Sweep = {}
    """Values of the task's options at which to measure the accuracy as it trains."""
    tensorboard: bool = False


class PipelineSpec(Section):
    """One pipeline of an experiment: a named one, or its parts."""

    pipeline: str | None = None
    parser: str | None = None
    solver: str | None = None
    strategies: Several[str] = []
    options: OptionTable = {}
    trained: Several[str] = []
    task: Several[str] = []
    """Which of the experiment's tasks it runs on. By default, all."""


class Published(Section):
    """Accuracies from a paper, by the value of the report's first field."""

    label: str
    beside: str
    accuracy: dict[int | float | str, Annotated[float, Field(ge=0, le=1)]]


class ReportSpec(Section):
    by: Several[str] = []
    means: Several[str] = []
    metric: str = EXACT_MATCH
    baseline: str | None = None
    source: str = "a source that the experiment does not name"
    published: list[Published] = []
    labels: dict[str, str] = {}
    """The words for a field or a pipeline in figures and tables."""

    @field_validator("metric")
    @classmethod
    def _read_metric(cls, name: str) -> str:
        return read_metric(name)


def read_metric(name: str) -> str:
    """Take ``token_accuracy`` also as it is written in prose or in a flag."""
    metric = "_".join(name.lower().replace("-", " ").split())
    if metric not in METRICS:
        raise BadValueError(f"unknown metric '{name}'; choose {' or '.join(METRICS)}")
    return metric


class ExperimentSpec(Section):
    version: Literal[1] = 1
    summary: str = ""
    task: str | Annotated[Several[str], Field(min_length=1)]
    options: OptionTable = {}
    kb: str | None = None
    input: Several[str] = []
    format: str | None = None
    column: str | None = None
    n: Annotated[int, Field(ge=1, le=MAX_PROBLEMS)] | None = None
    seeds: Annotated[Several[int], Field(min_length=1)] = [0]
    sweep: Sweep = {}
    training: dict[str, Training] = {}
    added: Recipe | None = None
    """How a solver that the caller adds is trained."""
    pipelines: Annotated[dict[str, PipelineSpec], Field(min_length=1)]
    report: ReportSpec = ReportSpec()
    sizes: dict[str, dict[str, Any]] = {}

    @field_validator("pipelines", mode="before")
    @classmethod
    def _take_names(cls, value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            return {name: {"pipeline": name} for name in value}
        return value

    @property
    def tasks(self) -> list[str]:
        return [self.task] if isinstance(self.task, str) else self.task

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        used = [name for pipeline in self.pipelines.values() for name in pipeline.trained]
        for name in used:
            if name not in self.training:
                raise ValueError(f"unknown training '{name}'; {suggest(name, self.training)}")
        for name in self.training.keys() - used:
            raise ValueError(f"no pipeline lists the training '{name}' under 'trained'")
        for label, pipeline in self.pipelines.items():
            for name in set(pipeline.task) - set(self.tasks):
                raise ValueError(f"'{label}' has the task '{name}'; {suggest(name, self.tasks)}")
        return self

    def with_tasks_renamed(self, names: Mapping[str, str]) -> Self:
        def renamed(section: S, tasks: list[str]) -> S:
            return section.model_copy(update={"task": [names.get(each, each) for each in tasks]})

        pipelines = {label: renamed(each, each.task) for label, each in self.pipelines.items()}
        return renamed(self, self.tasks).model_copy(update={"pipelines": pipelines})

    def at_size(self, size: str) -> dict[str, Any]:
        """Give the data with a size laid over it, mapping by mapping."""
        return _overlaid(self.model_dump(exclude={"sizes"}), self.sizes[size])  # type: ignore[no-any-return]


def _overlaid(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    changed = {key: nested(value) if key == "options" else value for key, value in over.items()}
    return under | {key: _overlaid(under.get(key), value) for key, value in changed.items()}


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


def _keep_path(value: Any, validate_spec: ValidatorFunctionWrapHandler) -> Any:
    # A union would report each fault twice, and under the names of its types.
    return value if isinstance(value, str) else validate_spec(value)


class RegistryFile(Section):
    version: Literal[1] = 1
    plugins: dict[str, str | None] = {}
    tasks: dict[str, TaskDefaults] = {}
    options: OptionTable = {}
    superseded: dict[str, Several[str]] = {}
    """For a file that a default names, the files that it replaced."""
    pipelines: dict[str, NamedPipeline] = {}
    experiments: dict[str, Annotated[ExperimentSpec, WrapValidator(_keep_path)]] = {}
    """Each is written out, or is the path of its file. `read_experiment` takes both."""


def read_registry_file(path: Path) -> RegistryFile:
    """A Python file stands for a registry that lists only that file as a plugin."""
    if path.suffix == ".py":
        if not path.is_file():
            raise NsrError(f"there is no file {path}")
        return RegistryFile(plugins={path.stem: path.name})
    return validate(RegistryFile, path, *read_yaml(path))


def read_experiment(registry: Path, entry: ExperimentSpec | str) -> tuple[Path, ExperimentSpec]:
    """Give the file in which an experiment stands, and the experiment."""
    if not isinstance(entry, str):
        return registry, entry
    path = registry.parent / Path(entry).expanduser()
    return path, validate(ExperimentSpec, path, *read_yaml(path))
