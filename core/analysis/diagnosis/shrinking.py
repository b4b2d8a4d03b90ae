"""Making a run's failures as small as they can be while the solver still fails."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from nsr.core.analysis.diagnosis.predictor import recursion_of
from nsr.core.analysis.diagnosis.survey import Cell, Cells, Row
from nsr.core.experiments.restoring import Restorer
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.steps import subtree_starts
from nsr.core.specs.abilities import Decomposable
from nsr.core.values.errors import LimitError, NsrError, StoppedError
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.text import shorten
from nsr.core.values.trees import Tree

MOST_TRIES = 200
SHRINKABLE = ("wrong", "unparsed", "truncated")


class Shrinker:
    """Greedy, as in property-based testing: it takes any smaller tree that fails in the same way.

    Every try has the failed record's id and seed, so a solver that samples draws as it did then.
    """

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


def shrink_failures(
    cells: Cells, restorer: Restorer, count: int, run: str, warnings: list[str]
) -> Iterator[Row]:
    """Shrink each pipeline's shortest failures, which take the fewest calls."""
    pipeline_of = lru_cache(1)(lambda cell: restorer.pipeline(cell.entry))
    if not (chosen := _shortest(cells, restorer, count)):
        warnings.append("nothing was shrunk: no pipeline without recursion has a wrong answer")
    for cell, record in chosen:
        pipeline = pipeline_of(cell)
        if not isinstance(pipeline.task, Decomposable):
            raise NsrError(
                f"the problems of {pipeline.task.name} are not trees, so none can shrink"
            )
        pipeline.run = run  # So that a cap spans all the pipelines.
        shrinker, stop = Shrinker(pipeline, record), None
        try:
            shrinker.run()
        except StoppedError as error:
            stop = error
        if smallest := shrinker.smallest:
            yield {
                "pipeline": cell.pipeline,
                "id": record["id"],
                "input": shorten(record["input"], 1000),
                "smallest": smallest.input,
                "status": smallest.status,
                "answer": smallest.answer,
                "expected": smallest.expected,
                "tries": shrinker.tries,
                "finished": shrinker.is_finished,
            }
        elif not stop:
            warnings.append(f"record {record['id']} did not fail again, so it was not shrunk")
        if stop:
            warnings.append(f"shrinking stopped at a cap: {stop}")
            return


def _shortest(cells: Cells, restorer: Restorer, count: int) -> list[tuple[Cell, dict[str, Any]]]:
    direct = {cell for cell in cells.all if recursion_of(cell.entry, restorer.registry) is None}
    kept: dict[str, list[tuple[int, int, int, Cell, dict[str, Any]]]] = defaultdict(list)
    for cell, record in cells.records():
        heap = kept[cell.pipeline]
        is_new = all(record["input"] != other["input"] for *_, other in heap)
        if cell in direct and record["status"] in SHRINKABLE and is_new:
            entry = (-len(record["input"]), -record["cell"], -record["number"], cell, record)
            (heapq.heappush if len(heap) < count else heapq.heappushpop)(heap, entry)
    ordered = (each for name in cells.pipelines for each in sorted(kept[name], reverse=True))
    return [(cell, record) for *_, cell, record in ordered]
