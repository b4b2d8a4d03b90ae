"""Checking a solver: by a proof of its own, on every problem up to a height, or by a search."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from nsr.core.formats.outputs import OwnFiles
from nsr.core.pipeline.guard import Guard
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.problems import item_of
from nsr.core.pipeline.search import Search
from nsr.core.specs.abilities import Enumerable, Grammatical
from nsr.core.specs.solver import (
    Certifiable,
    OnProgress,
    Proof,
    Searchable,
    Solver,
    Strategy,
    ignore_progress,
)
from nsr.core.values.errors import NsrError
from nsr.core.values.records import Record
from nsr.core.values.text import fields_html, shorten
from nsr.core.values.types import FilePath

MAX_PROBLEMS = 5_000_000
DEFAULT_HEIGHT = 3
_EXAMPLES_KEPT = 10


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """What ``certify`` checked, and what it found.

    Attributes:
        height: The height up to which every problem was solved; None for a solver's own proof.
        problems: How many cases were checked.
        errors: How many problems were found with any status but ``correct``.
        stopped_early: Whether the check stopped at these errors, so that there may be any number.
        examples: The first few errors.
        smallest_margin: The least lead of any choice, or None if the solver reports no margins.
            Up to a height, it is negative if an answer was wrong.
        deterministic: Whether one problem always gets one answer.
        marks: Every caveat that a record had, such as ``oracle-assisted``.
        scope: ``height`` for every problem up to the height, ``all`` for every problem of the
            task's language, ``steps`` for every step that recursion can ask about, or ``search``,
            which can refute and never proves.
        covers: The scope in words.
        unit: What ``problems`` counts.
        undecided: Why a solver's own proof could not be finished, if so.
        details: Further figures from a solver's own proof, or what a search covered.
    """

    height: int | None
    problems: int
    errors: int
    stopped_early: bool = False
    examples: tuple[Record, ...]
    smallest_margin: float | None
    deterministic: bool
    marks: tuple[str, ...] = ()
    scope: str = "height"
    covers: str = ""
    unit: str = "problems"
    undecided: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        """Whether this proves the solver right in its scope. One run of a sampler cannot."""
        return self.errors == 0 and self.deterministic and self.undecided is None

    @property
    def counterexample(self) -> str | None:
        """The text of the first problem that was answered wrongly, if there is one."""
        return self.examples[0].input if self.examples else None

    def to_dict(self) -> dict[str, Any]:
        """Give the JSON object that ``--json`` prints."""
        return vars(self) | {
            "examples": [record.to_dict() for record in self.examples],
            "counterexample": self.counterexample,
            "holds": self.holds,
        }

    def _repr_html_(self) -> str:
        shown = {k: v for k, v in self.to_dict().items() if k not in ("examples", "holds")}
        if shown.pop("stopped_early"):
            shown["errors"] = f"at least {self.errors:,}"
        return fields_html(f"The certificate {'holds' if self.holds else 'does not hold'}", shown)


def certify(
    pipeline: Pipeline,
    *,
    height: int | None = None,
    budget: int | None = None,
    seed: int = 0,
    draw: FilePath | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Certificate:
    """Prove a solver right, or find problems that it gets wrong.

    A ``Certifiable`` solver or strategy brings its own proof. A recurrent network is searched for
    a failing input, and so is any solver on a task that has a grammar but no heights. Any other
    solves every problem up to a height. That covers greater depths only under a recursion that
    cuts at or below this height.

    Args:
        pipeline: The pipeline to check.
        height: Solve every problem up to this height, even if the solver has its own proof.
            By default, the solver's trusted height.
        budget: Search a solver that has no proof, letting it read so many tokens. By default
            2,000,000, or 1,000 for a metered solver, whose calls each count as 100 or more.
        seed: The seed of a search.
        draw: A file in which to draw the solver's minimized machine, for Graphviz.
        on_progress: Called with the work done, the work in all, and the errors so far.

    Returns:
        The certificate, which says what it covers and whether it holds.

    Raises:
        NsrError: The task cannot list its problems, or there are too many.

    Examples:
        >>> certificate = nsr.certify(nsr.compose("boolean", solver="exact"), height=2)
        >>> certificate.holds, certificate.problems, certificate.covers
        (True, 302, 'every problem up to height 2')
    """
    if budget is not None and (height is not None or budget < 1):
        raise NsrError("--budget takes 1 step or more, and no --height")
    path = None if draw is None else Path(draw)
    files = path and OwnFiles(path.parent, path.name, "choose another --draw")
    if path and files:
        files.check([path.name])
    layers = _unwrap(pipeline.solver)
    proof, prover = (None, None) if height is not None else _prove(layers, on_progress)
    if path and files:
        if not (proof and proof.draw):
            raise NsrError(
                "only a solver that is proved as a finite machine can be drawn; "
                "--strategy round-states makes one of a recurrent network"
            )
        files.write({path.name: f"{proof.draw()}\n".encode()})
    if proof and prover and not (budget and proof.undecided):
        guard = Guard(prover)
        alone = pipeline if prover is layers[0] else Pipeline(pipeline.parser, guard, guard, ())
        return _confirm(proof, alone)
    if height is None:
        if searched := _search(pipeline, layers[0], budget, seed, on_progress):
            return searched
        height = pipeline.solver.trusted_height or DEFAULT_HEIGHT
    return _exhaust(pipeline, height, on_progress)


def _unwrap(solver: Solver) -> list[Solver]:
    """List the strategies, outermost first, and then the solver."""
    layers = [solver]
    while isinstance(layers[-1], Strategy):
        layers.append(layers[-1].inner)
    return [each for each in layers if not isinstance(each, Guard)]


def _prove(layers: list[Solver], on_progress: OnProgress) -> tuple[Proof | None, Solver | None]:
    for number, layer in enumerate(layers):
        outer = cast(list[Strategy], layers[:number])
        if isinstance(layer, Certifiable) and (proof := layer.prove(outer, on_progress)):
            return proof, layer
    return None, None


def _search(
    pipeline: Pipeline, outermost: Solver, budget: int | None, seed: int, on_progress: OnProgress
) -> Certificate | None:
    """Give None if solving every problem up to a height is the check to make."""
    if not isinstance(task := pipeline.task, Grammatical):
        if budget:
            raise NsrError(f"the task {task.name} has no grammar to search, so --budget has no use")
        return None
    search = Search(pipeline, budget, seed, on_progress)
    own = outermost.search(search.budget, seed) if isinstance(outermost, Searchable) else None
    if own is None and not budget and isinstance(task, Enumerable):
        return None
    search.run(own or ())
    found = () if search.failure is None else (search.failure,)
    return Certificate(
        height=None,
        problems=search.steps,
        errors=len(found),
        stopped_early=bool(found),
        examples=found,
        smallest_margin=None,
        deterministic=pipeline.solver.deterministic,
        marks=found[0].marks if found else (),
        scope="search",
        covers="the inputs that were tried",
        unit="steps",
        undecided=None if found else "a search is no proof",
        details={"budget": search.budget, **search.covered},
    )


def _confirm(proof: Proof, alone: Pipeline) -> Certificate:
    """Have the solver answer the proof's counterexamples, and the task grade them."""
    shown = proof.counterexamples[:_EXAMPLES_KEPT]
    examples = alone.solve(item_of(alone.parser, each, n) for n, each in enumerate(shown, 1))
    if right := [record.input for record in examples if record.status == "correct"]:
        raise NsrError(
            f"the proof of {alone.solver.name} is faulty: it names {shorten(right[0])} "
            "as a counterexample, which the solver answers correctly"
        )
    return Certificate(
        height=None,
        problems=proof.checked,
        errors=len(proof.counterexamples),
        stopped_early=bool(proof.counterexamples) and not proof.lists_all,
        examples=tuple(examples),
        smallest_margin=proof.smallest_margin,
        deterministic=alone.solver.deterministic,
        marks=proof.marks,
        scope=proof.scope,
        covers=proof.covers,
        unit=proof.unit,
        undecided=proof.undecided,
        details=proof.details,
    )


def _exhaust(pipeline: Pipeline, height: int, on_progress: OnProgress) -> Certificate:
    task = pipeline.task
    if not isinstance(task, Enumerable):
        raise NsrError(
            f"the task {task.name} cannot list its problems, so there is no height to check"
            + ("" if isinstance(task, Grammatical) else ", and has no grammar to search")
        )
    # Sizes grow doubly exponentially, so even counting a tall domain must be avoided.
    for level in range(height + 1):
        if (size := task.domain_size(level)) > MAX_PROBLEMS:
            raise NsrError(
                f"height {level} already has {size:,} problems, and the limit is "
                f"{MAX_PROBLEMS:,}; use --height {level - 1} or less"
            )

    total = task.domain_size(height)
    items = (item_of(pipeline.parser, each, n) for n, each in enumerate(task.domain(height), 1))
    problems = errors = 0
    examples: list[Record] = []
    marks: set[str] = set()
    smallest = None
    for problems, record in enumerate(pipeline.stream(items), 1):
        correct = record.status == "correct"
        errors += not correct
        marks.update(record.marks)
        if not correct and len(examples) < _EXAMPLES_KEPT:
            examples.append(record)
        if record.margin is not None:
            margin = record.margin if correct else -record.margin
            smallest = margin if smallest is None else min(smallest, margin)
        on_progress(problems, total, {"errors": errors})
    if problems != total:
        raise NsrError(f"the task {task.name} listed {problems:,} of its {total:,} problems")
    return Certificate(
        height=height,
        problems=problems,
        errors=errors,
        examples=tuple(examples),
        smallest_margin=smallest,
        deterministic=pipeline.solver.deterministic,
        marks=tuple(sorted(marks)),
        covers=f"every problem up to height {height}",
    )
