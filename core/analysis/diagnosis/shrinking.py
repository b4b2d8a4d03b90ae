"""Making a run's failures as small as they can be while the solver still fails."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from itertools import product
from random import Random
from typing import Any

from nsr.core.analysis.diagnosis.predictor import recursion_of
from nsr.core.analysis.diagnosis.sequences import quiet, setting
from nsr.core.analysis.diagnosis.survey import Cell, Cells, Row, is_sequence
from nsr.core.experiments.restoring import Restorer
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.shrinking import CALL_COST, Tokens, Trials, failing_statuses
from nsr.core.pipeline.steps import subtree_starts
from nsr.core.specs.abilities import Decomposable
from nsr.core.specs.sequence_task import Alphabet, SequenceTask
from nsr.core.values.contracts import LENGTH_DETAIL
from nsr.core.values.errors import LimitError, NsrError, StoppedError
from nsr.core.values.hashes import derive_seed
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.text import shorten
from nsr.core.values.trees import Tree

MOST_TRIES = 200
SHRINKABLE = failing_statuses(is_metered=False)
_METERED_BUDGET = MOST_TRIES * CALL_COST
_MOST_LISTED, _MOST_LISTED_METERED = 2048, 32
# So many inputs are drawn of each length up to this, and of ever fewer lengths after it.
_DRAWN, _EVERY_LENGTH = 16, 64


class TreeShrinker:
    """Greedy, as in property-based testing: it takes any smaller tree that fails in the same way.

    Every try has the failed record's id and seed, so a solver that samples draws as it did then.
    """

    is_shortest = False

    def __init__(self, pipeline: Pipeline, record: dict[str, Any]) -> None:
        self._pipeline, self._record = pipeline, record
        self._task: Any = pipeline.task
        self._tried: set[Tree] = set()
        self.smallest: Record | None = None
        """None until the failure has been repeated."""
        self.is_finished = False
        """Whether no single change makes it smaller."""

    @property
    def tries(self) -> int:
        return len(self._tried)

    def run(self) -> None:
        """A cap's ``StoppedError`` passes through, and what was found so far stays."""
        tree = self._task.to_tree(self._pipeline.parser.parse(self._record["input"]))
        if not self._fails(tree):
            return
        rank, has_shrunk = 0, False
        while self.tries < MOST_TRIES:
            starts = subtree_starts(tree)
            nodes = [node for node, arity in enumerate(tree.arities) if arity]
            nodes.sort(key=lambda node: starts[node] - node)
            if rank >= len(nodes):
                if not has_shrunk:
                    self.is_finished = True
                    return
                rank, has_shrunk = 0, False
            elif smaller := next(
                filter(self._fails, self._smaller(tree, starts, nodes[rank])), None
            ):
                rank = 0 if len(smaller) <= nodes[rank] - starts[nodes[rank]] + 1 else rank
                tree, has_shrunk = smaller, True
            else:
                rank += 1

    def _smaller(self, tree: Tree, starts: list[int], node: int) -> Iterator[Tree]:
        """Try a subtree alone, and then its value, one operand, or fewer operands in its place."""
        operands: list[Tree] = []
        end = node
        while end > starts[node]:
            operands.insert(0, _part(tree, starts[end - 1], end))
            end = starts[end - 1]
        own = _part(tree, starts[node], node + 1)
        value = self._task.answer_tree(self._task.reference(self._task.from_tree(own)))
        fewer = (
            Tree.node(tree.labels[node], *operands[:index], *operands[index + 1 :])
            for index in range(len(operands) if len(operands) > 2 else 0)
        )
        yield own
        for part in (value, *operands, *fewer):
            if len(part) < len(own):
                before, after = slice(starts[node]), slice(node + 1, None)
                yield Tree(
                    tree.labels[before] + part.labels + tree.labels[after],
                    tree.arities[before] + part.arities + tree.arities[after],
                )

    def _fails(self, tree: Tree) -> bool:
        if tree in self._tried or self.tries >= MOST_TRIES:
            return False
        try:
            text = self._pipeline.parser.format(self._task.from_tree(tree))
        except (NsrError, LimitError, ValueError):  # The operator needs all its operands.
            return False
        item = Item(text, id=self._record["item"])
        (record,) = self._pipeline.solve([item], seed=self._record["seed"])
        self._tried.add(tree)
        if record.status == self._record["status"]:
            self.smallest = record
        return self.smallest is record


def _part(tree: Tree, start: int, end: int) -> Tree:
    return Tree(tree.labels[start:end], tree.arities[start:end])


class SequenceShrinker:
    """Drops parts of a failure, and then looks for a shorter one that need not be like it."""

    def __init__(self, pipeline: Pipeline, record: dict[str, Any]) -> None:
        self._pipeline, self._text = pipeline, record["input"]
        self._task: Any = pipeline.task
        self._trials = trials = Trials(pipeline, seed=record["seed"], item=record["item"])
        trials.budget = _METERED_BUDGET if trials.is_metered else trials.budget
        self._rng = Random(derive_seed(record["seed"], "shrink", record["id"]))
        self.is_finished = self.is_shortest = False
        """Whether no part can be dropped, and whether every shorter input was answered rightly."""

    @property
    def smallest(self) -> Record | None:
        return self._trials.failure

    @property
    def tries(self) -> int:
        return self._trials.tries

    def run(self) -> None:
        trials, problem = self._trials, self._pipeline.parser.parse(self._text)
        with quiet(self._pipeline):
            if not trials.fails(self._task.written_tokens(problem)):
                return
            self.is_finished = trials.shrink()
            if self._finds_shorter() and not self.is_shortest:
                self.is_finished = trials.shrink()
            self.is_finished |= self.is_shortest

    def _finds_shorter(self) -> bool:
        """Try all inputs of a length while they are few, and after that a few of each length."""
        trials, symbols = self._trials, Alphabet("", self._task.symbols).symbols
        most = _MOST_LISTED_METERED if trials.is_metered else _MOST_LISTED
        length, is_complete, unanswered = 1, True, len(trials.unanswered)
        while length < len(trials.failing):
            if is_listed := is_complete and len(symbols) ** length <= most:
                inputs = [each for each in product(symbols, repeat=length) if trials.text(each)]
            else:
                inputs = [] if trials.is_metered else self._drawn(length)
            if len(taken := trials.within(inputs, trials.budget)) < len(inputs):
                return False
            if trials.any_fails(taken):
                self.is_shortest = is_complete and len(trials.failing) <= length
                return True
            is_complete = is_listed and len(trials.unanswered) == unanswered
            length += 1 if is_listed else 1 + length // _EVERY_LENGTH
        self.is_shortest = is_complete
        return False

    def _drawn(self, length: int) -> list[Tokens]:
        task = copy(self._task)
        task.options = task.options.model_copy(update={LENGTH_DETAIL: length})
        drawn = (tuple(task.written_tokens(task.generate(self._rng))) for _ in range(_DRAWN))
        return [each for each in dict.fromkeys(drawn) if len(each) < len(self._trials.failing)]


def _shrinker(pipeline: Pipeline, record: dict[str, Any]) -> TreeShrinker | SequenceShrinker:
    if isinstance(pipeline.task, Decomposable):
        return TreeShrinker(pipeline, record)
    if isinstance(pipeline.task, SequenceTask):
        return SequenceShrinker(pipeline, record)
    raise NsrError(
        f"the problems of {pipeline.task.name} are not trees or sequences, so none can shrink"
    )


def shrink_failures(
    cells: Cells, restorer: Restorer, count: int, run: str, warnings: list[str]
) -> Iterator[Row]:
    """Shrink each pipeline's shortest failures, which take the fewest calls."""
    pipeline_of = lru_cache(1)(lambda cell: restorer.pipeline(cell.entry))
    if not (chosen := _shortest(cells, restorer, count)):
        warnings.append("nothing was shrunk: no pipeline without recursion has a wrong answer")
    for cell, record in chosen:
        pipeline = pipeline_of(cell)
        pipeline.run = run  # So that a cap spans all the pipelines.
        shrinker, stop = _shrinker(pipeline, record), None
        try:
            shrinker.run()
        except StoppedError as error:
            stop = error
        if smallest := shrinker.smallest:
            yield {
                "pipeline": cell.pipeline,
                "by": setting(cell) if is_sequence(cell) else {},
                "id": record["id"],
                "checkpoint": cell.entry.checkpoint,
                "input": shorten(record["input"], 1000),
                "smallest": smallest.input,
                "length": smallest.details.get(LENGTH_DETAIL),
                "status": smallest.status,
                "answer": smallest.answer,
                "expected": smallest.expected,
                "tries": shrinker.tries,
                "finished": shrinker.is_finished,
                "shortest": shrinker.is_shortest,
            }
        elif not stop:
            warnings.append(f"record {record['id']} did not fail again, so it was not shrunk")
        if stop:
            warnings.append(f"shrinking stopped at a cap: {stop}")
            return


def _shortest(cells: Cells, restorer: Restorer, count: int) -> list[tuple[Cell, dict[str, Any]]]:
    direct = {cell for cell in cells.all if recursion_of(cell.entry, restorer.registry) is None}
    lines = {c: f"{c.pipeline} {is_sequence(c) and setting(c)}" for c in cells.all}
    kept: dict[str, list[tuple[int, int, int, Cell, dict[str, Any]]]] = defaultdict(list)
    for cell, record in cells.records():
        heap = kept[lines[cell]]
        is_new = all(record["input"] != other["input"] for *_, other in heap)
        if cell in direct and record["status"] in SHRINKABLE and is_new:
            entry = (-len(record["input"]), -record["cell"], -record["number"], cell, record)
            (heapq.heappush if len(heap) < count else heapq.heappushpop)(heap, entry)
    ordered = (
        each for name in dict.fromkeys(lines.values()) for each in sorted(kept[name], reverse=True)
    )
    return [(cell, record) for *_, cell, record in ordered]
