"""What a report remembers of each problem: two bytes."""

import math
from array import array
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from nsr.core.analysis.series import Run
from nsr.core.experiments.journal import grown
from nsr.core.experiments.manifest import CellEntry, TrainingEntry
from nsr.core.values.contracts import HEIGHT_DETAIL
from nsr.core.values.records import STATUSES, Record
from nsr.core.values.summary import answer_key

Ranges = Mapping[str, tuple[float, float]]
"""The least and the greatest value of each measure."""


@dataclass(eq=False)
class Outcomes:
    """The group and the status of each problem of one cell. Groups count from 1."""

    series: str
    run: Run
    cell: CellEntry
    codes: "array[int]" = field(default_factory=lambda: array("H"))
    """By the problem's position. 0 means that it has no record."""
    _digest: int = 0

    def add(self, number: int, group: int, record: Record) -> None:
        grown(self.codes, number)[number - 1] = len(STATUSES) * group + STATUSES.index(
            record.status
        )
        self._digest += hash((record.input, answer_key(record.expected)))

    @property
    def problems(self) -> Hashable:
        """Equal for cells with the same problems in any order, as a split's seeds can have."""
        return self.cell.problems if self.cell.input else self._digest

    @property
    def limits(self) -> Ranges:
        """What the solver was trained on or, failing that, the heights at which it is trusted."""
        if self.cell.trained_range or self.cell.trusted_height is None:
            return self.cell.trained_range or {}
        return {HEIGHT_DETAIL: (-math.inf, self.cell.trusted_height)}

    @property
    def training(self) -> TrainingEntry | None:
        """What the run trained for this cell, if anything."""
        return self.run.manifest.training.get(self.cell.checkpoint or "")

    @property
    def training_seed(self) -> int | None:
        return self.training.seed if self.training else None


def decode(code: int) -> tuple[int, str]:
    """Give the group and the status."""
    group, status = divmod(code, len(STATUSES))
    return group, STATUSES[status]
