"""Building again, from a manifest, what one cell of a run ran."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nsr.core.experiments.manifest import CellEntry
from nsr.core.pipeline.building import build_parser, build_pipeline
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.registry.composition import (
    Composition,
    Configuration,
    resolve_options,
    resolve_pipeline,
    resolve_task,
)
from nsr.core.registry.files import OptionTable
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import Setting, parse_settings
from nsr.core.specs.task import Parser
from nsr.core.values.contracts import CHECKPOINT_OPTION
from nsr.core.values.errors import NsrError
from nsr.core.values.hashes import file_hash
from nsr.core.values.types import FilePath


@dataclass(frozen=True)
class Restorer:
    """A manifest knows a file only by its hash, so ``options`` and ``kb`` name the files again."""

    folder: Path
    registry: Registry
    options: Mapping[str, Any] = field(default_factory=dict)
    kb: FilePath | None = None

    def parser(self, cell: CellEntry, changes: Mapping[str, Any] | None = None) -> Parser[Any]:
        """Build the cell's task and parser, with ``changes`` to their options."""
        composition = resolve_task(self.registry, cell.task, cell.parser)
        stored = _stored(cell, (cell.task, cell.parser))
        configuration = self._configure(cell, composition, stored, parse_settings(changes or {}))
        return build_parser(configuration, self.kb)

    def pipeline(self, cell: CellEntry) -> Pipeline:
        stored = _stored(cell, (name for name in cell.options if name != "kb"))
        choices = (cell.task, cell.parser, cell.solver, cell.strategies)
        composition = resolve_pipeline(as_it_was(self.registry, [cell], {}), stored, *choices)
        trained = [Setting(cell.solver, CHECKPOINT_OPTION, self.folder / (cell.checkpoint or ""))]
        configuration = self._configure(cell, composition, stored, trained * bool(cell.checkpoint))
        return build_pipeline(configuration, build_parser(configuration, self.kb))

    def _configure(
        self, cell: CellEntry, composition: Composition, stored: list[Setting], last: list[Setting]
    ) -> Configuration:
        self._check_kb(cell)
        hashes = {(s.component, s.key): s.value for s in stored if _is_hash(s.value)}
        settings = [each for each in stored if not _is_hash(each.value)]
        for given in parse_settings(self.options):
            if not self.registry.knows(given.component):
                raise NsrError(f"unknown option {given}; nothing is called '{given.component}'")
            if composition.uses(given.component):
                settings.append(given)
        configuration = resolve_options(composition, settings + last)
        found = {each.qualified_name: own for each, own in configuration.options.items()}
        for (component, key), wanted in hashes.items():
            path = getattr(found[component], key)
            if not (isinstance(path, Path) and path.is_file() and file_hash(path) == wanted):
                raise NsrError(f"the run had a file as {component}.{key}; give it again with -o")
        return configuration

    def _check_kb(self, cell: CellEntry) -> None:
        if (self.kb and file_hash(Path(self.kb))) == cell.options.get("kb"):
            return
        if "kb" not in cell.options:
            raise NsrError("the run had no knowledge base")
        had = "another knowledge base" if self.kb else "a knowledge base"
        raise NsrError(f"the run had {had}; give it with --kb")


def as_it_was(registry: Registry, cells: Iterable[CellEntry], defaults: OptionTable) -> Registry:
    """Go back to the defaults that these cells ran with, where newer ones replaced them."""
    tables = (table for cell in cells for name, table in cell.options.items() if name != "kb")
    hashes = {value for table in tables for value in table.values() if _is_hash(value)}
    return registry.as_it_was(defaults, lambda path: path.is_file() and file_hash(path) in hashes)


def _stored(cell: CellEntry, components: Iterable[str]) -> list[Setting]:
    return [
        Setting(component, key, value)
        for component in components
        for key, value in cell.options.get(component, {}).items()
    ]


def _is_hash(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("sha256:")
