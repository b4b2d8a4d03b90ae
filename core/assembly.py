"""The parts of one pipeline. They can be configured, and so checked, without being built."""

from collections.abc import Callable, Sequence

from nsr.core.discovery import Offer
from nsr.core.errors import NsrError
from nsr.core.guard import Guard
from nsr.core.options import Setting
from nsr.core.parts import FilePath, Parts
from nsr.core.pipeline import Pipeline
from nsr.core.registry import Registry
from nsr.core.rehearsal import StandIn
from nsr.core.solver import Solver


class Assembly:
    def __init__(
        self,
        registry: Registry,
        settings: list[Setting],
        task: str | None,
        parser: str | None = None,
        solver: str | None = None,
        strategies: Sequence[str] = (),
        pipeline: str | None = None,
    ) -> None:
        """Choose the parts. ``settings`` matter here only where they name a further solver."""
        self._registry = registry
        self._preset: list[Setting] = []
        if pipeline is not None:
            if task or parser or solver or strategies:
                raise NsrError("a named pipeline fixes the task, parser, solver and strategies")
            named, self._preset = registry.pipeline(pipeline)
            task, parser, solver, strategies = (
                named.task,
                named.parser,
                named.solver,
                named.strategies,
            )
        if task is None:
            raise NsrError("name a task (--task) or a pipeline (--pipeline); `nsr list` shows them")
        if isinstance(strategies, str):
            strategies = [strategies]
        self.parts = parts = Parts(registry, task, parser)
        self.solver = parts.choose("solver", solver)
        parts.take_defaults_of(self.solver)
        self.strategies = [parts.choose("strategy", name) for name in strategies]
        self._further = {
            offer: parts.choose_solvers_of(offer, self._preset + settings)
            for offer in self.strategies
        }

    def configure(self, settings: list[Setting], kb: FilePath | None = None) -> None:
        self.parts.configure(self._preset + settings, kb)

    def build(self) -> Pipeline:
        return self._build(lambda solver: self.parts.build(solver, self.parts.task))

    @property
    def is_metered(self) -> bool:
        further = (each for own in self._further.values() for each in own.values())
        return any(each.load().metered for each in (self.solver, *further))

    def rehearse(self) -> Pipeline:
        """Build the same pipeline with no solver loaded or called."""
        return self._build(lambda solver: StandIn(self.parts.task))

    def _build(self, make: Callable[[Offer], Solver]) -> Pipeline:
        parts = self.parts
        innermost = outermost = Guard(make(self.solver))
        for offer in reversed(self.strategies):
            built = {key: Guard(make(each)) for key, each in self._further[offer].items()}
            outermost = Guard(parts.build(offer, outermost, **built))
        labels = tuple(map(self._registry.label, self.strategies))
        rehearsal = self.rehearse if self.is_metered else None
        return Pipeline(parts.parser, outermost, innermost, labels, rehearsal)
