"""Rules and the results of checking them, and the first rule: that hooks are spelt right."""

import difflib
import inspect
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from nsr.core.registry.components import BASES, HOOKS, ComponentInfo
from nsr.core.specs import abilities
from nsr.core.specs.abilities import Grammatical, Grounded
from nsr.core.specs.hooks import PROJECT
from nsr.core.specs.sequence_task import SequenceTask
from nsr.core.specs.solver import Trainable
from nsr.core.specs.tree_task.task import TreeTask
from nsr.core.values.errors import explain
from nsr.core.values.text import suggest

log = logging.getLogger(__name__)

_ABILITIES = (
    abilities.Decomposable,
    abilities.Splittable,
    abilities.Expandable,
    abilities.Enumerable,
    abilities.Tokenizable,
    abilities.Promptable,
    abilities.Partitioned,
    Grammatical,
    Grounded,
)


class Rule(NamedTuple):
    name: str
    advice: str
    check: Callable[[Any], Iterable[str]]
    """Yields what is wrong, if anything."""


@dataclass(frozen=True)
class Check:
    """One rule on one component.

    Attributes:
        component: What was checked, and on which task.
        rule: What should hold.
        fault: What went wrong; None if the rule holds.
        advice: How to mend it.
    """

    component: str
    rule: str
    fault: str | None = None
    advice: str | None = None

    def __str__(self) -> str:
        text = f"{self.component}: {self.rule}"
        return (
            f"{text}: {self.fault.rstrip('.?')}. To mend it: {self.advice}." if self.fault else text
        )


@dataclass(frozen=True)
class Conformance:
    """What ``check_plugin`` found.

    Attributes:
        checks: Every rule on every component.
    """

    checks: tuple[Check, ...]

    @property
    def failures(self) -> tuple[Check, ...]:
        """The checks that found a fault."""
        return tuple(each for each in self.checks if each.fault)

    def raise_for_failures(self) -> None:
        """Fail a test, with every broken rule and its remedy."""
        __tracebackhide__ = True
        if self.failures:
            raise AssertionError("\n".join(map(str, self.failures)))


def apply(rule: Rule, component: str, subjects: Iterable[Any]) -> Check:
    try:
        fault = next((fault for each in subjects for fault in rule.check(each)), None)
    except Exception as error:
        log.debug("the rule %s raised", rule.name, exc_info=error)
        fault = f"it raised {explain(error)}"
    return Check(component, rule.name, fault, rule.advice if fault else None)


def _hooks(plugin: Any) -> Iterator[str]:
    for name in (name for name in dir(plugin) if name.startswith(f"{PROJECT}_")):
        if callable(hook := getattr(plugin, name)) and not hasattr(hook, f"{PROJECT}_impl"):
            hint = "" if name in HOOKS else f", and is no hook; {suggest(name, HOOKS)}"
            yield f"{name} is not marked{hint}"


def _members(component: ComponentInfo) -> Iterator[str]:
    cls = component.load()
    parents = [BASES[component.kind], Trainable, *(_ABILITIES if component.kind == "task" else ())]
    parents += [each for each in (TreeTask, SequenceTask) if issubclass(cls, each)]
    known = {name for each in parents for name in _public(each)}
    own = {
        name
        for each in cls.__mro__
        if not each.__module__.startswith("nsr.core")
        for name in vars(each)
    }
    inherited = {
        name
        for each in cls.__mro__
        if each.__module__.startswith("nsr.core")
        for name in vars(each)
    }
    for name in sorted(own - known - inherited):
        alike = [
            k
            for k in known - own
            if _is_method(cls, name) == any(_is_method(p, k) for p in parents)
        ]
        if not name.startswith("_") and (near := difflib.get_close_matches(name, alike, 1, 0.88)):
            yield f"nsr never uses {name}, which looks like {near[0]}"
    given = {name for each in (TreeTask, SequenceTask) if each in parents for name in vars(each)}
    for ability in _ABILITIES if component.kind == "task" else ():
        methods = _public(ability)
        missing = methods - own - given
        is_meant = ability in cls.__mro__ or (methods & own and len(missing) * 2 < len(methods))
        if missing and is_meant:
            yield f"to be {ability.__name__} it also needs {', '.join(sorted(missing))}"


def _is_method(cls: object, name: str) -> bool:
    return inspect.isroutine(getattr(cls, name, None))


def _public(cls: object) -> set[str]:
    return {name for name in dir(cls) if not name.startswith("_")}


HOOK_RULE = Rule(
    "hooks are spelt right",
    f"name each hook one of {', '.join(HOOKS)}, and mark it @nsr.hookimpl",
    _hooks,
)


MEMBER_RULE = Rule(
    "methods are spelt right",
    "rename or add the method; begin a helper's name with an underscore",
    _members,
)
