"""Cutting a tree into waves of subtrees, and putting answers in their place."""

from nsr import Tree

# When answers do not shrink, asking about every ancestor would take quadratic time. So a subtree
# that holds an answer with more nodes than this waits for the last wave.
_BULKY = 256


class Reduction:
    """One tree on its way down to a single answer.

    Replacing all the largest subtrees of at most ``height`` by leaves lowers every remaining node
    by exactly ``height``. So a node's own height fixes the wave that removes it, and it heads a
    subtree if its parent goes in a later wave. One pass therefore plans everything, and the work
    is linear however many waves there are. An answer that is more than a leaf keeps to that plan.
    """

    def __init__(self, tree: Tree, height: int, *, split_root: bool = False) -> None:
        self.tree = tree
        self.waves: list[list[int]] = [[]]
        """The roots of each wave's subtrees, from left to right."""
        self._starts = starts = list(range(len(tree)))
        self._answers: dict[int, Tree] = {}
        self._bulky: set[int] = set()
        last = len(tree) - 1

        heights = [0] * len(tree)
        open_nodes: list[int] = []
        for node, arity in enumerate(tree.arities):
            if arity:
                children = open_nodes[-arity:]
                del open_nodes[-arity:]
                starts[node] = starts[children[0]]
                tallest = max(map(heights.__getitem__, children))
                heights[node] = tallest + 1
                wave = -(-tallest // height) if split_root and node == last else tallest // height
                if wave == len(self.waves):
                    self.waves.append([])
                for child in children:
                    if 0 < heights[child] <= wave * height:
                        self.waves[(heights[child] - 1) // height].append(child)
            open_nodes.append(node)
        self.waves[-1].append(last)
        for roots in self.waves:
            roots.sort()

    def subtree(self, root: int) -> Tree | None:
        """Give the subtree at ``root`` with the answers so far in place, unless it must wait."""
        tree, starts, answers = self.tree, self._starts, self._answers
        obstacles = self._bulky if root < len(tree) - 1 else ()
        labels: list[str] = []
        arities: list[int] = []
        node, first = root, starts[root]
        while node >= first:
            if node in obstacles:
                self._bulky.add(root)
                return None
            if (answer := answers.get(node)) is None:
                labels.append(tree.labels[node])
                arities.append(tree.arities[node])
                node -= 1
            else:
                labels += answer.labels[::-1]
                arities += answer.arities[::-1]
                node = starts[node] - 1
        return Tree(tuple(labels[::-1]), tuple(arities[::-1]))

    def replace(self, root: int, answer: Tree) -> None:
        self._answers[root] = answer
        if len(answer) > _BULKY:
            self._bulky.add(root)

    def leaves(self, root: int) -> tuple[int, int]:
        """Give the first and last leaf under ``root``, counted from 1 in the original tree."""
        arities = self.tree.arities
        return arities[: self._starts[root]].count(0) + 1, arities[: root + 1].count(0)
