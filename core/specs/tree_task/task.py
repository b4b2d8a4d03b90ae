"""TreeTask: a whole task from its leaves and operators."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from random import Random
from typing import Any, ClassVar

from pydantic import Field

from nsr.core.specs.abilities import Rule
from nsr.core.specs.options import Options as BaseOptions
from nsr.core.specs.options import Range
from nsr.core.specs.task import Parser, Task
from nsr.core.specs.tree_task.notation import Expression, Notation, Operator, Values
from nsr.core.specs.tree_task.reading import Reader
from nsr.core.values.contracts import HEIGHT_DETAIL
from nsr.core.values.errors import LimitError
from nsr.core.values.trees import Tree

_HEAD = "<expression>"
_PROMPT = """Evaluate this expression.

{{problem}}

{rules} Work from the inside out, and show each step.

End with the resulting {noun} between <answer> and </answer>."""


class TreeTask(Task[Expression, Any]):
    """A task of nested expressions, made from a table of leaves and operators.

    It gets a generator, a parser, a symbolic solver, and the abilities ``Decomposable``,
    ``Enumerable``, ``Tokenizable``, ``Grammatical`` and ``Promptable``. A problem is an
    ``Expression``, and its answer is its value.

    Attributes:
        leaves: The values that stand alone, or a mapping from each leaf's text to its value.
            Every result must be among them, so that it can take its subtree's place.
        operators: The operations.
        rules: What a language model is told about the operators.
        value_noun: What the prompt calls a value.
        side_depth: In a generated operation, one operand is a level shallower than the whole,
            and the others are at most this deep. So a problem's size is linear in its depth.
        ignored: Characters that the parser skips.

    Examples:
        >>> class Dice(nsr.TreeTask):
        ...     leaves = range(1, 7)
        ...     operators = [nsr.Operator("max", max), nsr.Operator("flip", lambda a: 7 - a, 1)]
        >>> nsr.compose(Dice).solve(["flip (2 max flip 3)"])[0].answer
        3
    """

    class Options(BaseOptions):
        depth: int | Range = Field(
            default=3, ge=0, le=10_000, description="Levels of operators in a generated expression"
        )

    leaves: Iterable[Any] | Mapping[str, Any] = ()
    operators: Sequence[Operator] = ()
    rules: ClassVar[str] = ""
    value_noun: ClassVar[str] = "value"
    side_depth: ClassVar[int] = 2
    ignored: ClassVar[str] = ""

    check_options: ClassVar[Sequence[Mapping[str, Any]]] = ({"depth": 1}, {"depth": 4})
    default_parser = "tree-tasks/expression"
    default_solver = "tree-tasks/evaluator"
    record_fields: ClassVar[Sequence[str]] = ("depth", HEIGHT_DETAIL, "length")

    @cached_property
    def notation(self) -> Notation:
        """How its trees are written."""
        return Notation(self._values.of_leaf, self.operators)

    @cached_property
    def _values(self) -> Values:
        return Values(type(self).__name__, self.leaves, self.operators)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.notation, self.ignored, self._values.texts)

    def parse(self, text: str) -> Expression:
        """Read one expression, or raise ``ParseError``.

        It reads what the task writes, and also extra round brackets, missing ones (by the
        operators' precedence), any spacing, and words in another case.
        """
        return self.from_tree(self._reader.read(text))

    def operand_counts(self, operator: Operator) -> Sequence[int]:
        """List the numbers of operands that are generated, trained on and certified."""
        counts = Range.of(operator.operands)
        return range(counts.low, counts.high + 1)

    def draw_tree(self, rng: Random, depth: int) -> Tree:
        """Draw a tree of exactly this height. Override it for a distribution of your own."""
        leaves = self.notation.leaves
        backwards: list[tuple[str, int]] = []
        depths = [depth]
        while depths:
            if (depth := depths.pop()) == 0:
                backwards.append((rng.choice(leaves), 0))
                continue
            operator = rng.choice(self.notation.operators)
            count = rng.choice(self.operand_counts(operator))
            own = [rng.randint(0, min(depth - 1, self.side_depth)) for _ in range(count - 1)]
            own.insert(rng.randrange(count), depth - 1)
            backwards.append((operator.name, count))
            depths += own
        return Tree(*zip(*reversed(backwards), strict=True))

    def generate(self, rng: Random) -> Expression:
        return self.from_tree(self.draw_tree(rng, Range.of(self.options.depth).draw(rng)))

    def reference(self, problem: Expression) -> Any:
        return problem.tree.fold(self._node_value)

    def _node_value(self, label: str, operands: Sequence[Any]) -> Any:
        if not operands:
            return self._values.of_leaf[label]
        return self._values.apply(self.notation.operator(label, len(operands)), *operands)

    def describe(self, problem: Expression) -> dict[str, Any]:
        height = problem.tree.height
        return {"depth": height, HEIGHT_DETAIL: height, "length": len(problem.tokens)}

    def scored_tokens(self, answer: Any) -> Sequence[str] | None:
        return [self._values.text(answer)] if answer in self._answers.values() else None

    def dump_answer(self, answer: Any) -> Any:
        return answer if isinstance(answer, int | str) else self._values.text(answer)

    def load_answer(self, value: Any) -> Any:
        if (answer := self._values.read(str(value))) is None:
            raise ValueError(f"'{value}' is not one of the task's values")
        return answer

    def to_tree(self, problem: Expression) -> Tree:
        return problem.tree

    def from_tree(self, tree: Tree) -> Expression:
        return Expression(tree, self.notation)

    def answer_tree(self, answer: Any) -> Tree:
        return Tree((self._values.text(answer),), (0,))

    def _shapes(self) -> list[tuple[Operator, int]]:
        return [(each, n) for each in self.notation.operators for n in self.operand_counts(each)]

    def domain(self, height: int) -> Iterator[Expression]:
        lower = [each.tree for each in self.domain(height - 1)] if height else []
        yield from (self.from_tree(Tree.node(leaf)) for leaf in self.notation.leaves)
        for operator, count in self._shapes():
            for operands in itertools.product(lower, repeat=count):
                yield self.from_tree(Tree.node(operator.name, *operands))

    def domain_size(self, height: int) -> int:
        size = 0
        for _ in range(height + 1):
            size = len(self.notation.leaves) + sum(size**count for _, count in self._shapes())
        return size

    def vocabulary(self) -> Sequence[str]:
        return self.notation.vocabulary

    def encode_problem(self, problem: Expression) -> Sequence[str]:
        tree = problem.tree
        for label, arity in dict.fromkeys(zip(tree.labels, tree.arities, strict=True)):
            if arity and arity not in (
                own := self.operand_counts(self.notation.operator(label, arity))
            ):
                counts = f"{min(own)} to {max(own)} operands"
                raise LimitError(
                    "operands", f"a network reads {counts}, and this operation has {arity}"
                )
        return problem.tokens

    def encode_answer(self, answer: Any) -> Sequence[str]:
        return self.notation.tokens(self._values.text(answer))

    def decode_answer(self, tokens: Sequence[str]) -> Any:
        return self._answers.get(tuple(tokens))

    def answer_length(self, problem: Expression) -> int:
        return self._longest_answer

    @cached_property
    def _longest_answer(self) -> int:
        return max(map(len, self._answers))

    @cached_property
    def _answers(self) -> dict[tuple[str, ...], Any]:
        return {tuple(self.encode_answer(each)): each for each in self._values.of_leaf.values()}

    def grammar(self) -> Sequence[Rule]:
        tokens = self.notation.tokens
        rules = [
            Rule(_HEAD, tokens(leaf), partial(self._node_value, leaf, ()))
            for leaf in self.notation.leaves
        ]
        for operator, count in self._shapes():
            before, between, after = map(tokens, operator.written)
            body = (*before, _HEAD, *(*between, _HEAD) * (count - 1), *after)
            rules.append(Rule(_HEAD, body, partial(self._values.apply, operator)))
        return rules

    def written_tokens(self, problem: Expression) -> Sequence[str]:
        return self.encode_problem(problem)

    def read_tokens(self, tokens: Sequence[str]) -> Expression:
        return self.parse(" ".join(tokens))

    def prompt_template(self) -> str:
        return _PROMPT.format(rules=self.rules, noun=self.value_noun).replace("\n ", "\n")

    def prompt_fields(self, problem: Expression) -> Mapping[str, str]:
        return {"problem": str(problem)}

    def write_answer(self, problem: Expression, answer: Any) -> str:
        return self._values.text(answer)

    def read_answer(self, problem: Expression, text: str, form: str) -> Any:
        first = text.partition("\n")[0].rstrip(". \r")
        return self._values.read(first if form == "marked" else text)


class TreeParser(Parser[Expression]):
    """The parser of any ``TreeTask``, which nsr lists as ``expression``."""

    needs = (TreeTask,)
    task: TreeTask

    def parse(self, text: str) -> Expression:
        return self.task.parse(text)

    def format(self, problem: Expression) -> str:
        return str(problem)
