"""Reading off, from configured parts, what a worker and a manifest need to know."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from nsr.core.discovery import Offer
from nsr.core.experiments.cells import Setup
from nsr.core.experiments.hashes import file_hash
from nsr.core.options import Setting
from nsr.core.parts import Parts


class Resolver:
    def __init__(self, kb: Path | None) -> None:
        self._kb = kb
        self._hash = cache(file_hash)

    def setup(self, parts: Parts, solver: Offer, strategies: Sequence[Offer] = ()) -> Setup:
        return Setup(
            task=parts.task_offer.qualified_name,
            parser=parts.parser_offer.qualified_name,
            solver=solver.qualified_name,
            strategies=tuple(each.qualified_name for each in strategies),
            options=parts.given,
            kb=self._kb,
        )

    def options(self, parts: Parts) -> dict[str, Any]:
        """Give every component's options as JSON values, with each file as its hash."""
        resolved: dict[str, Any] = {"kb": self._hash(self._kb)} if self._kb else {}
        for offer, options in parts.options.items():
            files = {k: self._hash(v) for k, v in options if isinstance(v, Path) and v.is_file()}
            values = options.model_dump(mode="json", exclude=set(options.operational)) | files
            resolved.setdefault(offer.qualified_name, {}).update(values)
        return resolved


def typed_value(parts: Parts, setting: Setting) -> Any:
    """Give a swept value as its option took it, so that "3" and 3 are one point."""
    for offer, options in parts.options.items():
        value = dict(options).get(setting.key, Path())
        if offer.is_named(setting.component) and not isinstance(value, Path):
            return options.model_dump(mode="json")[setting.key]
    return str(setting.value)
