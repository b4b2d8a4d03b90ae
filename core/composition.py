"""From names and options to running objects: ``compose``, ``generate`` and ``train``."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nsr.core.discovery import Offer
from nsr.core.errors import NsrError
from nsr.core.guard import Guard
from nsr.core.inputs import Item
from nsr.core.options import Options, Setting, build_options, parse_settings
from nsr.core.pipeline import Pipeline
from nsr.core.problems import as_items, generate_items, parse_item
from nsr.core.registry import Registry
from nsr.core.text import counted, suggest
from nsr.core.training import OnProgress, Trainable, TrainingJob, ignore_progress

_FAULTS_SHOWN = 10


def compose(
    task: str | None = None,
    *,
    parser: str | None = None,
    solver: str | None = None,
    strategies: Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
    pipeline: str | None = None,
    registry: Registry | None = None,
) -> Pipeline:
    """Build a pipeline from the names of its parts, or from its name in the registry.

    The first strategy is outermost. ``options`` maps ``"component.key"`` to a value.
    """
    registry = registry or Registry()
    settings = parse_settings(options or {})
    if pipeline is not None:
        if task or parser or solver or strategies:
            raise NsrError("a named pipeline fixes the task, parser, solver and strategies")
        named, named_settings = registry.pipeline(pipeline)
        task, parser, solver, strategies = named.task, named.parser, named.solver, named.strategies
        settings = named_settings + settings
    if task is None:
        raise NsrError("name a task (--task) or a pipeline (--pipeline); `nsr list` shows them")
    if isinstance(strategies, str):
        strategies = [strategies]

    parts = _Parts(registry, task, parser)
    solver_offer = parts.choose("solver", solver)
    strategy_offers = [parts.choose("strategy", name) for name in strategies]
    parts.configure(settings)

    innermost = outermost = Guard(parts.build(solver_offer, parts.task))
    for offer in reversed(strategy_offers):
        outermost = Guard(parts.build(offer, outermost))
    labels = tuple(map(registry.label, strategy_offers))
    return Pipeline(parts.parser, outermost, innermost, labels)


def generate(
    task: str,
    n: int,
    *,
    seed: int = 0,
    parser: str | None = None,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Iterator[Item]:
    """Generate ``n`` labelled problems without loading a solver."""
    parts = _Parts(registry or Registry(), task, parser)
    parts.configure(parse_settings(options or {}))
    return generate_items(parts.parser, n, seed)


def train(
    task: str,
    solver: str,
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    seed: int = 0,
    items: Iterable[Item | str] | None = None,
    overwrite: bool = False,
    parser: str | None = None,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Mapping[str, Any]:
    """Train a solver, on ``items`` if given, and return its figures. The same call resumes."""
    parts = _Parts(registry or Registry(), task, parser)
    offer = parts.choose("solver", solver, purpose="train")
    if not issubclass(cls := offer.load(), Trainable):
        raise NsrError(f"the solver '{solver}' cannot be trained")
    parts.configure(parse_settings(options or {}))
    job = TrainingJob(
        out=Path(out),
        steps=steps,
        seed=seed,
        problems=None if items is None else _parse_all(parts.parser, items),
        overwrite=overwrite,
        on_progress=on_progress,
    )
    figures: Mapping[str, Any] = cls.train(parts.task, parts.options[offer], job)
    return figures


def _parse_all(parser: Any, items: Iterable[Item | str]) -> list[Any]:
    parsed = [parse_item(parser, item) for item in as_items(items)]
    if faults := [f"{item.place}: {item.error}" for item in parsed if item.error]:
        heading = f"nothing was trained, because {counted(len(faults), 'row')} cannot be read:"
        raise NsrError("\n".join([heading, *faults[:_FAULTS_SHOWN]]))
    return [item.problem for item in parsed]


class _Parts:
    """The components of one run: first chosen, then configured together, then built."""

    def __init__(self, registry: Registry, task: str, parser: str | None) -> None:
        self._registry = registry
        self._task = registry.find("task", task)
        self._purposes = {self._task: "run"}
        self._parser = self.choose("parser", parser)

    def choose(self, kind: str, name: str | None, purpose: str = "run") -> Offer:
        if name is None:
            offer = self._registry.default(kind, self._task)
        else:
            offer = self._registry.find(kind, name, self._task)
        self._purposes[offer] = purpose
        return offer

    def configure(self, settings: list[Setting]) -> None:
        """Validate all options, then build the task and its parser."""
        models = {offer: offer.option_models()[use] for offer, use in self._purposes.items()}
        given: dict[Offer, list[Setting]] = {offer: [] for offer in models}
        for setting in self._registry.default_settings(self._task) + settings:
            named = [offer for offer in models if offer.is_named(setting.component)]
            takers = [offer for offer in named if setting.key in models[offer].model_fields]
            if not takers:
                self._check_unused(setting, named, models)
            for offer in takers:
                given[offer].append(setting)
        self.options = {
            offer: build_options(offer.name, model, given[offer]) for offer, model in models.items()
        }
        self.task = self.build(self._task)
        self.parser = self.build(self._parser, self.task)
        for offer in models:
            self._check_abilities(offer)

    def build(self, offer: Offer, *arguments: Any) -> Any:
        component = offer.load()(*arguments, self.options[offer])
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
                    f"{ability.__name__}, and {self._task.name} is not"
                )
