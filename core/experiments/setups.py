"""Reading off, from a configuration, what a worker and a manifest need to know."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from nsr.core.experiments.cells import Setup
from nsr.core.registry.options import Configuration
from nsr.core.values.hashes import file_hash

HashFile = Callable[[Path], str]


def setup_of(configuration: Configuration, kb: Path | None) -> Setup:
    composition = configuration.composition
    assert composition.solver is not None
    return Setup(
        task=composition.task.qualified_name,
        parser=composition.parser.qualified_name,
        solver=composition.solver.qualified_name,
        strategies=tuple(each.qualified_name for each in composition.strategies),
        options=configuration.given,
        kb=kb,
    )


def stored_options(
    configuration: Configuration, kb: Path | None, hash_file: HashFile = file_hash
) -> dict[str, Any]:
    """Give every component's options as JSON values, with each file as its hash."""
    stored: dict[str, Any] = {"kb": hash_file(kb)} if kb else {}
    for component, options in configuration.options.items():
        files = {k: hash_file(v) for k, v in options if isinstance(v, Path) and v.is_file()}
        values = options.model_dump(mode="json", exclude=set(options.operational)) | files
        stored.setdefault(component.qualified_name, {}).update(values)
    return stored
