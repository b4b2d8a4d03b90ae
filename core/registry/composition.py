"""From names to the components that they mean, and from settings to their validated options."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nsr.core.registry.components import Choice, ComponentInfo
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, build_options, given_value, parse_settings
from nsr.core.specs.options import Options, takes_option
from nsr.core.specs.solver import Trainable
from nsr.core.values.errors import NsrError
from nsr.core.values.text import suggest


@dataclass(frozen=True)
class Composition:
    """The components of one run. Nothing is validated or built yet."""

    registry: Registry
    task: ComponentInfo
    parser: ComponentInfo
    defaults: Sequence[Setting]
    """The settings that count below the user's, weakest first."""
    solver: ComponentInfo | None = None
    purpose: Literal["run", "train"] = "run"
    """Which of the solver's options apply."""
    strategies: Sequence[ComponentInfo] = ()
    """Outermost first."""
    extra_solvers: Mapping[ComponentInfo, Mapping[str, ComponentInfo]] = field(default_factory=dict)
    """For each strategy, the solvers that its options name, such as ``verified.fallback``."""

    @property
    def solvers(self) -> Iterator[ComponentInfo]:
        if self.solver:
            yield self.solver
        for named in self.extra_solvers.values():
            yield from named.values()

    @property
    def components(self) -> list[ComponentInfo]:
        return list(dict.fromkeys([self.task, self.parser, *self.solvers, *self.strategies]))

    @property
    def is_metered(self) -> bool:
        return any(solver.load().metered for solver in self.solvers)

    def uses(self, name: str) -> bool:
        return any(component.is_named(name) for component in self.components)


def resolve_task(registry: Registry, task: Choice, parser: Choice | None = None) -> Composition:
    """Find a task and its parser, for work that needs no solver."""
    registry = registry.with_classes(task=[task], parser=[parser])
    found = registry.find("task", task)
    reader = registry.find_or_default("parser", parser, found)
    return Composition(registry, found, reader, registry.default_settings(found))


def resolve_training(
    registry: Registry, task: Choice, solver: Choice, parser: Choice | None = None
) -> Composition:
    base = resolve_task(registry.with_classes(solver=[solver]), task, parser)
    found = base.registry.find("solver", solver, base.task)
    if not issubclass(found.load(), Trainable):
        raise NsrError(f"the solver '{found.name}' cannot be trained")
    return replace(base, solver=found, purpose="train")


def resolve_pipeline(
    registry: Registry,
    settings: Sequence[Setting],
    task: Choice | None,
    parser: Choice | None = None,
    solver: Choice | None = None,
    strategies: Sequence[Choice] = (),
    pipeline: str | None = None,
) -> Composition:
    """Find a whole pipeline. ``settings`` matter here only where they name an extra solver."""
    preset: list[Setting] = []
    if pipeline is not None:
        if task or parser or solver or strategies:
            raise NsrError("a named pipeline fixes the task, parser, solver and strategies")
        named, preset = registry.pipeline(pipeline)
        task, parser, solver, strategies = named.task, named.parser, named.solver, named.strategies
    if task is None:
        raise NsrError("name a task (--task) or a pipeline (--pipeline); `nsr list` shows them")
    if isinstance(strategies, str | type):
        strategies = [strategies]

    base = resolve_task(registry.with_classes(solver=[solver], strategy=strategies), task, parser)
    found = base.registry.find_or_default("solver", solver, base.task)
    wrappers = [base.registry.find("strategy", each, base.task) for each in strategies]
    own = [replace(s, is_default=True) for s in parse_settings(found.load().strategy_defaults)]
    defaults = [*own, *base.defaults, *preset]
    extra = {each: _extra_solvers(base, each, [*defaults, *settings]) for each in wrappers}
    return replace(base, solver=found, strategies=wrappers, extra_solvers=extra, defaults=defaults)


def _extra_solvers(
    base: Composition, strategy: ComponentInfo, settings: Sequence[Setting]
) -> dict[str, ComponentInfo]:
    names = {
        setting.key: setting.value
        for setting in settings
        if strategy.is_named(setting.component) and setting.key in strategy.load().solver_options
    }
    return {
        key: base.registry.find("solver", str(name), base.task)
        for key, name in names.items()
        if name not in (None, "null")
    }


@dataclass(frozen=True)
class Configuration:
    """The components of one run, with their options. Nothing is built yet."""

    composition: Composition
    options: Mapping[ComponentInfo, Options]
    given: Mapping[str, Any]
    """The settings that lead to the same options under any registry."""


def resolve_options(composition: Composition, settings: Sequence[Setting]) -> Configuration:
    """Give each setting to the components that take it. One that none takes is an error."""
    models = {
        each: each.option_models()[composition.purpose if each == composition.solver else "run"]
        for each in composition.components
    }
    taken: dict[ComponentInfo, list[Setting]] = {each: [] for each in models}
    for setting in (*composition.defaults, *settings):
        named = [each for each in models if each.is_named(setting.component)]
        takers = [each for each in named if takes_option(models[each], setting.key)]
        if not takers:
            _check_unused(setting, composition, {each: models[each] for each in named})
        for each in takers:
            taken[each].append(setting)
    options = {each: build_options(each.name, model, taken[each]) for each, model in models.items()}
    given = {
        f"{each.qualified_name}.{setting.key}": given_value(model, setting)
        for each, model in models.items()
        for setting in taken[each]
    }
    return Configuration(composition, options, given)


def _check_unused(
    setting: Setting, composition: Composition, named: Mapping[ComponentInfo, type[Options]]
) -> None:
    other_purposes = [
        purpose
        for component in named
        for purpose, model in component.option_models().items()
        if setting.key in model.model_fields
    ]
    if setting.is_default and (other_purposes or not named):
        return
    if other_purposes:
        when = "only to training" if "train" in other_purposes else "to solving, not training"
        raise NsrError(f"the option {setting} applies {when}")
    if named:
        hint = suggest(setting.key, (key for model in named.values() for key in model.model_fields))
    elif composition.registry.knows(setting.component):
        raise NsrError(f"the option {setting} has no effect: {setting.component} is not in use")
    else:
        hint = suggest(setting.component, (each.name for each in composition.components))
    raise NsrError(f"unknown option {setting}; {hint}")
