"""Choosing what to check a plugin's components on."""

import logging
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nsr.core.conformance.rules import Check, Conformance, apply
from nsr.core.conformance.solver_rules import SOLVER_RULES, Fallible, SolverSubject
from nsr.core.conformance.spelling import HOOK_RULE, MEMBER_RULE
from nsr.core.conformance.task_rules import PARSER_RULES, TASK_RULES, TaskSubject
from nsr.core.discovery import Offer
from nsr.core.errors import NsrError
from nsr.core.guard import Guard
from nsr.core.options import Setting, parse_settings
from nsr.core.parts import FilePath, Parts
from nsr.core.registry import Registry
from nsr.core.solver import Solver
from nsr.core.text import suggest

_LOADS, _TAKES = "it loads", "it takes some problem"
_LOADING_ADVICE = "put right what that says; --debug shows where an exception arose"
_TAKING_ADVICE = "set the task's options (-o) or --kb so that it generates problems which fit"


def check_plugin(
    name: str,
    *,
    task: str | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Conformance:
    """Check every component of a plugin, or those of one name, on each task that they serve.

    ``options`` reach the components that they name, as a solver's checkpoint must.
    """
    registry = registry or Registry()
    if name in registry.failures:
        return Conformance((Check(name, _LOADS, registry.failures[name], _LOADING_ADVICE),))
    offers = [each for each in registry.offers if each.plugin == name]
    offers = offers or [each for each in registry.offers if each.is_named(name)]
    if not offers and Path(name, "pyproject.toml").is_file():
        raise NsrError(f"{name} is not installed; run pip install -e ./{name}")
    if not offers:
        names = {word for each in registry.offers for word in (each.plugin, each.name)}
        raise NsrError(f"no plugin or component is called '{name}'; {suggest(name, sorted(names))}")
    settings = parse_settings(options or {})
    for setting in settings:
        if not registry.knows(setting.component):
            raise NsrError(f"unknown option {setting}; nothing is called '{setting.component}'")
    kit = _Kit(registry, task and registry.find("task", task), settings, kb)
    if task and not any(map(kit.serves_the_task, offers)):
        raise NsrError(f"nothing in '{name}' serves the task {task}")
    plugins = dict.fromkeys(each.plugin for each in offers)
    checks = [apply(HOOK_RULE, each, [registry.modules[each]]) for each in plugins]
    # The checks provoke warnings, such as of problems beyond a network's training.
    logger = logging.getLogger("nsr")
    level = logger.level
    logger.setLevel(level if level == logging.DEBUG else logging.ERROR)
    try:
        checks += [check for offer in offers for check in kit.check(offer)]
    finally:
        logger.setLevel(level)
    return Conformance(tuple(checks))


class _Kit:
    def __init__(
        self, registry: Registry, task: Any, settings: list[Setting], kb: FilePath | None
    ) -> None:
        self._registry, self._task, self._settings, self._kb = registry, task, settings, kb

    def check(self, offer: Offer) -> Iterator[Check]:
        label = f"{offer.kind} {offer.qualified_name}"
        try:
            offer.load()
            yield apply(MEMBER_RULE, label, [offer])
            tasks = self._tasks_of(offer)
            if not (tasks or self._task):
                raise NsrError("no installed task is one that it serves")
            for task in tasks:
                where = label if offer.kind == "task" else f"{label} on {task.name}"
                yield from self._check_on(offer, task, where)
        except NsrError as error:
            yield Check(label, _LOADS, str(error), _LOADING_ADVICE)

    def serves_the_task(self, offer: Offer) -> bool:
        try:
            return bool(self._tasks_of(offer))
        except NsrError:  # That it does not load is for ``check`` to report.
            return True

    def _tasks_of(self, offer: Offer) -> list[Offer]:
        tasks = (
            [self._task] if self._task else [o for o in self._registry.offers if o.kind == "task"]
        )
        if offer.kind == "task":
            return [each for each in tasks if each == offer]
        if offer.tasks:
            return [each for each in tasks if any(map(each.is_named, offer.tasks))]
        needs = getattr(offer.load(), "needs", ())
        return [each for each in tasks if all(issubclass(each.load(), need) for need in needs)]

    def _check_on(self, offer: Offer, task: Offer, label: str) -> Iterator[Check]:
        makers = [partial(self._parts, offer, task, each) for each in task.load().check_options]
        if offer.kind in ("task", "parser"):
            makers[0]()  # A bad option is the user's to mend, and breaks no rule.
            subjects = list(map(TaskSubject, makers))
            rules = TASK_RULES if offer.kind == "task" else PARSER_RULES
            yield from (apply(rule, label, subjects) for rule in rules)
            return
        solvers = [SolverSubject(partial(_build, offer, make)) for make in makers]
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

    def _parts(self, offer: Offer, task: Offer, variety: Mapping[str, Any]) -> Parts:
        parser = offer.qualified_name if offer.kind == "parser" else None
        parts = Parts(self._registry, task.qualified_name, parser)
        if offer.kind in ("solver", "strategy"):
            parts.choose(offer.kind, offer.qualified_name)
        own = [Setting(task.qualified_name, key, value) for key, value in variety.items()]
        parts.configure(own + [s for s in self._settings if parts.uses(s.component)], self._kb)
        return parts


def _build(offer: Offer, make_parts: Any) -> Solver:
    parts = make_parts()
    solver: Solver = parts.build(
        offer, parts.task if offer.kind == "solver" else Guard(Fallible(parts.task))
    )
    return solver
