"""From a configuration to objects."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from nsr.core.pipeline.guard import Guard
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.registry.components import ComponentInfo
from nsr.core.registry.composition import Configuration
from nsr.core.specs.abilities import Grounded
from nsr.core.specs.solver import Solver
from nsr.core.specs.task import Parser
from nsr.core.values.attempts import Attempt, Request
from nsr.core.values.errors import NsrError
from nsr.core.values.types import FilePath


class ReferenceSolver(Solver):
    """Gives the reference answer. Its records are never shown or stored."""

    name = "reference"

    def solve(self, requests: Sequence[Request]) -> list[Attempt]:
        return [Attempt(self.task.reference(each.problem), reply=self.name) for each in requests]


def build_component(
    configuration: Configuration, component: ComponentInfo, *arguments: Any, **solvers: Solver
) -> Any:
    built = component.load()(*arguments, configuration.options[component], **solvers)
    # Checkpoints store a task's name, which must not change when a namesake is installed.
    is_task = component.kind == "task"
    built.name = component.name if is_task else configuration.composition.registry.label(component)
    return built


def build_parser(configuration: Configuration, kb: FilePath | None = None) -> Parser[Any]:
    """Build the task and its parser, which holds it, and read the knowledge base."""
    composition = configuration.composition
    task = build_component(configuration, composition.task)
    parser: Parser[Any] = build_component(configuration, composition.parser, task)
    for component in composition.components:
        for ability in getattr(component.load(), "needs", ()):
            if not isinstance(task, ability):
                raise NsrError(
                    f"the {component.kind} '{component.name}' needs a task that is "
                    f"{ability.__name__}, and {task.name} is not"
                )
    if kb is not None:
        load_kb(parser, kb)
    return parser


def load_kb(parser: Parser[Any], kb: FilePath) -> None:
    if not isinstance(parser.task, Grounded):
        raise NsrError(f"the task {parser.task.name} takes no knowledge base (--kb)")
    parser.task.load_kb(Path(kb), parser)


def build_pipeline(configuration: Configuration, parser: Parser[Any]) -> Pipeline:
    return _stacked(
        configuration, parser, lambda solver: build_component(configuration, solver, parser.task)
    )


def build_dry_run(configuration: Configuration, parser: Parser[Any]) -> Pipeline:
    """Build the same pipeline with no solver loaded or called."""
    return _stacked(configuration, parser, lambda solver: ReferenceSolver(parser.task))


def _stacked(
    configuration: Configuration,
    parser: Parser[Any],
    build_solver: Callable[[ComponentInfo], Solver],
) -> Pipeline:
    composition = configuration.composition
    assert composition.solver is not None
    innermost = outermost = Guard(build_solver(composition.solver))
    for strategy in reversed(composition.strategies):
        named = composition.extra_solvers[strategy]
        extra = {key: Guard(build_solver(each)) for key, each in named.items()}
        outermost = Guard(build_component(configuration, strategy, outermost, **extra))
    labels = tuple(map(composition.registry.label, composition.strategies))
    dry_run = (lambda: build_dry_run(configuration, parser)) if composition.is_metered else None
    is_dry_run = isinstance(innermost.inner, ReferenceSolver)
    return Pipeline(parser, outermost, innermost, labels, dry_run, is_dry_run)
