"""The steps of one reduction, as a tree: which answers went into which question."""

from collections.abc import Iterable, Mapping

from nsr.core.values.trees import Tree


class StepTree:
    """``nodes`` are the roots of the subtrees that were asked about, as positions in ``tree``."""

    def __init__(self, tree: Tree, nodes: Iterable[int]) -> None:
        self._tree = tree
        self._starts = starts = subtree_starts(tree)
        self.inputs: dict[int, list[int]] = {}
        """The steps whose answers each step was given. A step comes after its inputs."""
        waiting: list[int] = []
        for node in sorted(nodes):
            own = self.inputs[node] = []
            while waiting and waiting[-1] >= starts[node]:
                own.append(waiting.pop())
            own.reverse()
            waiting.append(node)

    def subtree(self, node: int) -> Tree:
        """Give a step's subtree as the problem has it."""
        own = slice(self._starts[node], node + 1)
        return Tree(self._tree.labels[own], self._tree.arities[own])

    def question(self, node: int, answers: Mapping[int, Tree]) -> Tree:
        """Give a step's subtree with these answers in place of its inputs."""
        tree, position = self._tree, self._starts[node]
        labels: list[str] = []
        arities: list[int] = []
        for each in self.inputs[node]:
            labels += tree.labels[position : self._starts[each]] + answers[each].labels
            arities += tree.arities[position : self._starts[each]] + answers[each].arities
            position = each + 1
        rest = slice(position, node + 1)
        return Tree((*labels, *tree.labels[rest]), (*arities, *tree.arities[rest]))


def subtree_starts(tree: Tree) -> list[int]:
    """Give, for each node, the position at which its subtree begins."""
    starts = list(range(len(tree)))
    for node, arity in enumerate(tree.arities):
        for _ in range(arity):
            starts[node] = starts[starts[node] - 1]
    return starts
