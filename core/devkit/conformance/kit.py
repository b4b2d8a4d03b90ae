"""Choosing what to check a plugin's components on."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nsr.core.devkit.conformance.rules import HOOK_RULE, MEMBER_RULE, Check, Conformance, apply
from nsr.core.devkit.conformance.solver_rules import SOLVER_RULES, Fallible, SolverSubject
from nsr.core.devkit.conformance.task_rules import PARSER_RULES, TASK_RULES, TaskSubject
from nsr.core.pipeline.building import build_component, build_parser
from nsr.core.pipeline.guard import Guard
from nsr.core.registry.components import ComponentInfo
from nsr.core.registry.composition import Configuration, resolve_options, resolve_task
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, parse_settings
from nsr.core.specs.abilities import Grammatical
from nsr.core.specs.sequence_task import SequenceTask
from nsr.core.specs.solver import Solver, Trainable, TrainingJob
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError, explain
from nsr.core.values.text import suggest
from nsr.core.values.types import FilePath

_TRAINING_STEPS = 2
_LOADS, _TAKES = "it loads", "it takes some problem"
_LOADING_ADVICE = "put right what that says; --debug shows where an exception arose"
_TAKING_ADVICE = "choose --task, its options (-o) or --kb, so that the problems fit"


def check_plugin(
    name: str,
    *,
    task: str | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Conformance:
    """Check every component of a plugin, or those of one name, on each task that they serve.

    A network that has no checkpoint is trained for two steps first. Of another plugin's sequence
    tasks, one of each form is tried, unless ``task`` names one.

    Args:
        name: A plugin or a component.
        task: Check on this task only.
        options: As for ``compose``. They reach the components that they name.
        kb: As for ``compose``.
        registry: As for ``compose``.

    Returns:
        The result of each rule.

    Examples:
        >>> nsr.check_plugin("prover").failures
        ()
    """
    registry = registry or Registry()
    if name in registry.failures:
        return Conformance((Check(name, _LOADS, registry.failures[name], _LOADING_ADVICE),))
    components = [each for each in registry.components if each.plugin == name]
    components = components or [each for each in registry.components if each.is_named(name)]
    if not components and Path(name, "pyproject.toml").is_file():
        raise NsrError(f"{name} is not installed; run pip install -e ./{name}")
    if not components:
        names = {word for each in registry.components for word in (each.plugin, each.name)}
        raise NsrError(f"no plugin or component is called '{name}'; {suggest(name, sorted(names))}")
    settings = parse_settings(options or {})
    for setting in settings:
        if not registry.knows(setting.component):
            raise NsrError(f"unknown option {setting}; nothing is called '{setting.component}'")
    kit = _Kit(registry, task and registry.find("task", task), settings, kb)
    if task and not any(map(kit.serves_the_task, components)):
        raise NsrError(f"nothing in '{name}' serves the task {task}")
    plugins = dict.fromkeys(each.plugin for each in components if each.plugin in registry.modules)
    checks = [apply(HOOK_RULE, each, [registry.modules[each]]) for each in plugins]
    # The checks provoke warnings, such as of problems beyond a network's training.
    logger = logging.getLogger("nsr")
    level = logger.level
    logger.setLevel(level if level == logging.DEBUG else logging.ERROR)
    try:
        checks += [check for component in components for check in kit.check(component)]
    finally:
        logger.setLevel(level)
    return Conformance(tuple(checks))


class _Kit:
    def __init__(
        self, registry: Registry, task: Any, settings: list[Setting], kb: FilePath | None
    ) -> None:
        self._registry, self._task, self._settings, self._kb = registry, task, settings, kb

    def check(self, component: ComponentInfo) -> Iterator[Check]:
        label = f"{component.kind} {component.qualified_name}"
        try:
            component.load()
            yield apply(MEMBER_RULE, label, [component])
            tasks = self._tasks_of(component)
            if not (tasks or self._task):
                raise NsrError("no installed task is one that it serves")
            refusals, takes_some = [], False
            for task in (each for each in tasks if each.load().check_options):
                where = label if component.kind == "task" else f"{label} on {task.name}"
                for check in self._check_on(component, task, where):
                    if check.rule == _TAKES and not component.tasks:
                        refusals.append(check)
                    else:
                        takes_some = True
                        yield check
            # A trained model names no task, and has the tokens of only some.
            yield from () if takes_some else refusals
        except NsrError as error:
            yield Check(label, _LOADS, str(error), _LOADING_ADVICE)

    def serves_the_task(self, component: ComponentInfo) -> bool:
        try:
            return bool(self._tasks_of(component))
        except NsrError:  # That it does not load is for ``check`` to report.
            return True

    def _tasks_of(self, component: ComponentInfo) -> list[ComponentInfo]:
        tasks = (
            [self._task]
            if self._task
            else [o for o in self._registry.components if o.kind == "task"]
        )
        if component.kind == "task":
            return [each for each in tasks if each == component]
        if component.tasks:
            return [each for each in tasks if self._registry.serves(component, each)]
        needs = getattr(component.load(), "needs", ())
        fitting = [each for each in tasks if all(issubclass(each.load(), need) for need in needs)]
        # A plugin may have a whole suite of sequence tasks, of which one of each form will do.
        forms: dict[object, ComponentInfo] = {}
        for each in fitting:
            cls, is_own = each.load(), each.plugin == component.plugin
            if issubclass(cls, SequenceTask) and not is_own:
                forms.setdefault((each.plugin, issubclass(cls, Grammatical), cls.terminated), each)
            else:
                forms[each] = each
        return list(forms.values())

    def _check_on(
        self, component: ComponentInfo, task: ComponentInfo, label: str
    ) -> Iterator[Check]:
        configurations = [
            self._configure(component, task, each) for each in task.load().check_options
        ]
        makers = [partial(build_parser, each, self._kb) for each in configurations]
        if component.kind in ("task", "parser"):
            makers[0]()  # A bad option is the user's to mend, and breaks no rule.
            subjects = list(map(TaskSubject, makers))
            rules = TASK_RULES if component.kind == "task" else PARSER_RULES
            yield from (apply(rule, label, subjects) for rule in rules)
            return
        with TemporaryDirectory() as folder:
            first, out = configurations[0], Path(folder, "checkpoint")
            if self._needs_training(component, first) and self._train(component, first, out):
                own = [Setting(component.qualified_name, CHECKPOINT_OPTION, out)]
                configurations = [
                    self._configure(component, task, each, own)
                    for each in task.load().check_options
                ]
            yield from self._check_solver(component, configurations, label)

    def _needs_training(self, component: ComponentInfo, configuration: Configuration) -> bool:
        """Say whether it is a network that was given no checkpoint and cannot do without one."""
        cls, options = component.load(), dict(configuration.options[component])
        if not issubclass(cls, Trainable) or cls.metered or options.get(CHECKPOINT_OPTION, True):
            return False
        try:
            self._build(component, configuration)
        except NsrError:
            return True
        except Exception:  # The rules report it.
            return False
        return False

    def _train(self, component: ComponentInfo, configuration: Configuration, out: Path) -> bool:
        """The rules do not ask for right answers, so a few steps will do."""
        parser = build_parser(configuration, self._kb)
        problems = [problem for problem, _ in TaskSubject(lambda: parser).solved]
        job = TrainingJob(out=out, steps=_TRAINING_STEPS, problems=problems, parser=parser)
        try:
            component.load().train(parser.task, component.load().TrainingOptions(), job)
        except NsrError as error:  # Then the solver's own advice on checkpoints is what helps.
            logging.getLogger(__name__).debug("training raised", exc_info=error)
            return False
        except Exception as error:
            raise NsrError(f"training it raised {explain(error)}") from error
        return True

    def _check_solver(
        self, component: ComponentInfo, configurations: list[Configuration], label: str
    ) -> Iterator[Check]:
        solvers = [SolverSubject(partial(self._build, component, each)) for each in configurations]
        try:
            takes_some = any(each.alone for each in solvers)
        except NsrError:
            raise
        except Exception as error:
            raise NsrError(f"it raised {type(error).__name__}: {error}") from error
        if not takes_some:
            yield Check(
                label, _TAKES, "it refuses every problem, so nothing is known", _TAKING_ADVICE
            )
            return
        # Each rule takes the earlier ones for granted, so a later failure would only mislead.
        for rule in SOLVER_RULES:
            yield (check := apply(rule, label, solvers))
            if check.fault:
                return

    def _configure(
        self,
        component: ComponentInfo,
        task: ComponentInfo,
        variety: Mapping[str, Any],
        last: Sequence[Setting] = (),
    ) -> Configuration:
        parser = component.qualified_name if component.kind == "parser" else None
        composition = resolve_task(self._registry, task.qualified_name, parser)
        if component.kind == "solver":
            composition = replace(composition, solver=component)
        elif component.kind == "strategy":
            composition = replace(composition, strategies=[component])
        own = [Setting(task.qualified_name, key, value) for key, value in variety.items()]
        given = [each for each in self._settings if composition.uses(each.component)]
        return resolve_options(composition, [*own, *given, *last])

    def _build(self, component: ComponentInfo, configuration: Configuration) -> Solver:
        task = build_parser(configuration, self._kb).task
        inner: Any = task
        if component.kind == "strategy":
            inner = Guard((component.load().check_solver or Fallible)(task))
        solver: Solver = build_component(configuration, component, inner)
        return solver
