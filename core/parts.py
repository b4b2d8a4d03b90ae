"""The components of one run, from their names and settings to objects."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsr.core.discovery import Offer
from nsr.core.errors import NsrError
from nsr.core.knowledge import Grounded
from nsr.core.options import Options, Setting, build_options, given_value, parse_settings
from nsr.core.registry import Registry
from nsr.core.text import suggest
from nsr.core.training import Trainable

FilePath = str | os.PathLike[str]


class Parts:
    """Components are first chosen, then configured together, then built."""

    def __init__(self, registry: Registry, task: str, parser: str | None) -> None:
        self._registry = registry
        self.task_offer = registry.find("task", task)
        self._purposes = {self.task_offer: "run"}
        self._defaults = registry.default_settings(self.task_offer)
        self.parser_offer = self.choose("parser", parser)

    def choose(self, kind: str, name: str | None, purpose: str = "run") -> Offer:
        if name is None:
            offer = self._registry.default(kind, self.task_offer)
        else:
            offer = self._registry.find(kind, name, self.task_offer)
        if purpose == "train" and not issubclass(offer.load(), Trainable):
            raise NsrError(f"the solver '{name}' cannot be trained")
        self._purposes[offer] = purpose
        return offer

    def take_defaults_of(self, solver: Offer) -> None:
        """A registry's defaults, like any other setting, count above the solver's."""
        own = parse_settings(solver.load().strategy_defaults)
        self._defaults = [replace(each, is_default=True) for each in own] + self._defaults

    def choose_solvers_of(self, strategy: Offer, settings: list[Setting]) -> dict[str, Offer]:
        """Choose the further solvers that a strategy's options name, so that they take options."""
        names = {
            setting.key: setting.value
            for setting in self._defaults + settings
            if strategy.is_named(setting.component)
            and setting.key in strategy.load().solver_options
        }
        return {
            key: self.choose("solver", str(name))
            for key, name in names.items()
            if name not in (None, "null")
        }

    def uses(self, component: str) -> bool:
        return any(offer.is_named(component) for offer in self._purposes)

    def configure(self, settings: list[Setting], kb: FilePath | None = None) -> None:
        """Validate all options, then build the task and its parser and read the base."""
        models = {offer: offer.option_models()[use] for offer, use in self._purposes.items()}
        given: dict[Offer, list[Setting]] = {offer: [] for offer in models}
        for setting in self._defaults + settings:
            named = [offer for offer in models if offer.is_named(setting.component)]
            takers = [offer for offer in named if setting.key in models[offer].model_fields]
            if not takers:
                self._check_unused(setting, named, models)
            for offer in takers:
                given[offer].append(setting)
        self.options = {
            offer: build_options(offer.name, model, given[offer]) for offer, model in models.items()
        }
        self.given = {
            f"{offer.qualified_name}.{each.key}": given_value(models[offer], each)
            for offer in models
            for each in given[offer]
        }
        """What any registry needs to arrive at the same options."""
        self.task = self.build(self.task_offer)
        self.parser = self.build(self.parser_offer, self.task)
        for offer in models:
            self._check_abilities(offer)
        if kb is not None:
            self.load_kb(kb)

    def load_kb(self, kb: FilePath) -> None:
        if not isinstance(self.task, Grounded):
            raise NsrError(f"the task {self.task_offer.name} takes no knowledge base (--kb)")
        self.task.load_kb(Path(kb), self.parser)

    def build(self, offer: Offer, *arguments: Any, **solvers: Any) -> Any:
        component = offer.load()(*arguments, self.options[offer], **solvers)
        # Checkpoints store a task's name, which must not change when a namesake is installed.
        component.name = offer.name if offer.kind == "task" else self._registry.label(offer)
        return component

    def _check_unused(
        self, setting: Setting, named: list[Offer], models: Mapping[Offer, type[Options]]
    ) -> None:
        other_purposes = [
            purpose
            for offer in named
            for purpose, model in offer.option_models().items()
            if setting.key in model.model_fields
        ]
        if setting.is_default and (other_purposes or not named):
            return
        if other_purposes:
            when = "only to training" if "train" in other_purposes else "to solving, not training"
            raise NsrError(f"the option {setting} applies {when}")
        if not named and self._registry.knows(setting.component):
            raise NsrError(f"the option {setting} has no effect: {setting.component} is not in use")
        if named:
            hint = suggest(
                setting.key, (key for each in named for key in models[each].model_fields)
            )
        else:
            hint = suggest(setting.component, (offer.name for offer in models))
        raise NsrError(f"unknown option {setting}; {hint}")

    def _check_abilities(self, offer: Offer) -> None:
        for ability in getattr(offer.load(), "needs", ()):
            if not isinstance(self.task, ability):
                raise NsrError(
                    f"the {offer.kind} '{offer.name}' needs a task that is "
                    f"{ability.__name__}, and {self.task_offer.name} is not"
                )
