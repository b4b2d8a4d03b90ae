"""Optional abilities of a task. General solvers and strategies need these, not a named task."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from nsr.core.specs.task import Parser
from nsr.core.values.attempts import Step
from nsr.core.values.items import Item
from nsr.core.values.records import Record
from nsr.core.values.trees import Tree


@runtime_checkable
class Decomposable(Protocol):
    """Problems are trees, and a subtree can be replaced by its answer."""

    def to_tree(self, problem: Any) -> Tree:
        """Give a problem's tree."""

    def from_tree(self, tree: Tree) -> Any:
        """Make the problem that a subtree poses."""

    def answer_tree(self, answer: Any) -> Tree:
        """Give the tree, often one leaf, that takes the place of an answered subtree."""


@runtime_checkable
class Splittable(Protocol):
    """A problem can be split into simpler cases, whose answers together give its own."""

    def conditions(self, problem: Any) -> Sequence[Any]:
        """List what sets each case apart, or nothing. Raise ``LimitError`` for too many cases."""

    def case(self, problem: Any, condition: Any) -> Any:
        """Make the problem that remains under a condition, without solving any of it."""

    def combine(self, conditions: Sequence[Any], answers: Sequence[Any]) -> Any:
        """Write the whole answer from the cases' answers alone, without seeing the problem."""


@runtime_checkable
class Expandable(Protocol):
    """Some operators are defined by others, so that a solver need not know them.

    In a case split, ``ast-recursive`` expands such an operator only once its operands are
    answered. A definition that repeats an operand then costs nothing, however deep the nesting.
    """

    def derived_operators(self) -> frozenset[str]:
        """Give the labels that ``expand`` removes from a tree."""

    def expand(self, problem: Any) -> Any:
        """Replace each derived operator by its definition, without solving anything."""


@runtime_checkable
class Enumerable(Protocol):
    """The problems up to a height are finite and can be listed."""

    def domain(self, height: int) -> Iterator[Any]:
        """List every problem of at most this height once, in a fixed order."""

    def domain_size(self, height: int) -> int:
        """Count what ``domain`` lists, without listing it."""


@runtime_checkable
class Tokenizable(Protocol):
    """Problems and answers are sequences over a fixed vocabulary."""

    def vocabulary(self) -> Sequence[str]:
        """List every token."""

    def encode_problem(self, problem: Any) -> Sequence[str]:
        """Write a problem as tokens."""

    def encode_answer(self, answer: Any) -> Sequence[str]:
        """Write an answer as tokens."""

    def decode_answer(self, tokens: Sequence[str]) -> Any:
        """Read the tokens that a model wrote; return None if they are not an answer."""


@runtime_checkable
class Partitioned(Protocol):
    """Options can divide a finite set of problems into a training part and a part to pose."""

    def problem_count(self) -> int | None:
        """Count the problems that ``sample`` poses, or give None if no split is set."""

    def training_problems(self) -> Sequence[Any]:
        """List the training part."""

    def training_key(self) -> str | None:
        """Give a text that differs whenever the training part does, or None without a split.

        An experiment trains once for each key that its sweep comes to.
        """


class Scorecard(Protocol):
    """Adds up the records of one trial into the figures of a ``Scored`` task."""

    def add(self, record: Record) -> None:
        """Take one record of a trial. They come in any order."""

    def scores(self) -> Mapping[str, float]:
        """Give the trial's figures by name, with shares as percentages."""


@runtime_checkable
class Scored(Protocol):
    """A trial has figures of the task's own, which a report sums up over seeds and the sweep."""

    @staticmethod
    def scorecard() -> Scorecard:
        """Start on one trial: one pipeline, at one point of a sweep, with one seed."""


@dataclass(frozen=True)
class Findings:
    """What a task sees in one record, for ``nsr diagnose`` to add up.

    Attributes:
        groups: The kinds of problem that it belongs to, such as ``{"length": 3}``. Errors are
            counted for each.
        faults: What was at fault, by the fault's name, such as the premises that were ``missed``.
    """

    groups: Mapping[str, int | str]
    faults: Mapping[str, Sequence[str]] = field(default_factory=dict)


@runtime_checkable
class Diagnosable(Protocol):
    """The task can say more about a wrong answer than that it is wrong."""

    def findings(self, problem: Any, record: Record) -> Findings:
        """Examine one record, right or wrong, beside its problem."""


@runtime_checkable
class Promptable(Protocol):
    """A problem can be put to a language model, and its answer read from the reply."""

    def prompt_template(self) -> str:
        """Give the instructions, with ``{name}`` for each field. They ask for ``<answer>`` tags."""

    def prompt_fields(self, problem: Any) -> Mapping[str, str]:
        """Give the text for each name in a template."""

    def write_answer(self, problem: Any, answer: Any) -> str:
        """Write an answer as a model should."""

    def read_answer(self, problem: Any, text: str, form: str) -> Any:
        """Read the text that a reply gives as its answer; return None if it is none.

        nsr has found the text and removed its Markdown. ``form`` is ``tagged``; ``marked``, as by
        "the answer is", where it may run on into prose; or ``bare``, for a whole reply. Outside
        tags, accept only what the problem's own words can make.

        If any text can be an answer, give the task ``free_text = True``. It then gets the text with
        its Markdown, and the form ``implied`` for a last sentence that names no answer.
        """


@runtime_checkable
class Labelled(Protocol):
    """The task cannot work an answer out, so each row brings its own, and that grades."""

    def read_item(self, item: Item) -> Item:
        """Read a row, in the parser's place.

        Args:
            item: As it was read. Its answer is its ``label``, or else is among its ``columns``.

        Returns:
            The item with its ``problem``, which holds the answer, and with that as its ``label``;
            or with an ``error``. Its text and label alone must give the same problem again.
        """

    def without_answer(self, problem: Any) -> Any:
        """Give the problem as a solver may see it."""


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule of a context-free grammar, with the value of what it derives.

    Attributes:
        head: The nonterminal that the rule defines.
        body: One symbol or more. A symbol that is no rule's head is a token.
        value: Computes the head's value from those of the body's nonterminals, in order.
            Values must be hashable.

    Examples:
        >>> Rule("sum", ("(", "sum", "+", "sum", ")"), lambda a, b: (a + b) % 5).value(3, 4)
        2
    """

    head: str
    body: tuple[str, ...]
    value: Callable[..., Any]


@runtime_checkable
class Grammatical(Protocol):
    """Problems are written in a context-free language whose expressions have finitely many values.

    A solver can draw training data from the grammar, and be proved right on all that it derives.
    """

    def grammar(self) -> Sequence[Rule]:
        """List the rules.

        Returns:
            The rules. The first one's head derives whole problems, and its values are their
            answers. So are the values of a rule that encloses something between two tokens.
        """

    def written_tokens(self, problem: Any) -> Sequence[str]:
        """Give a problem's tokens as they were written, with the writer's own brackets.

        If the grammar has all of these tokens, it must derive them in this order.
        """

    def read_tokens(self, tokens: Sequence[str]) -> Any:
        """Make the problem that is written with these tokens, which the grammar derives."""


@runtime_checkable
class Rewarding(Protocol):
    """Some correct answers are better than others, and ``reward_function`` should say so."""

    def reward(self, problem: Any, answer: Any) -> float:
        """Give 0 for a wrong answer, 1 for a best one, and a share for one in between."""


@runtime_checkable
class ReadsFiles(Protocol):
    """The task has file formats of its own, which ``--input`` then reads."""

    def file_readers(self) -> Mapping[str, Callable[[Iterable[str], str], Iterable[Item]]]:
        """Give a reader for each format.

        Returns:
            The readers by the format's name in lower case, which is also its suffix without the
            dot. A reader takes the file's lines and its name for messages, and gives items. It
            raises ``NsrError`` if the file as a whole is wrong.
        """

    def file_parser(self) -> Parser[Any]:
        """Give the parser of those items' texts. nsr rewrites them for any other parser."""


@runtime_checkable
class ReadsRows(Protocol):
    """A problem can be spread over several columns of a table, or keys of a JSON object."""

    def reads_columns(self, names: Sequence[str]) -> bool:
        """Say whether ``read_row`` can make a problem from these columns.

        nsr does not ask if the user chose a column, or if there is one called ``input``. It asks
        in spite of ``input`` if the task's optional ``has_chosen_columns`` is true.

        Args:
            names: A possible header, or an object's keys, trimmed and in lower case.

        Raises:
            ValueError: These are the task's columns, but it is not clear which holds what.
        """

    def read_row(self, row: Mapping[str, Any]) -> Item:
        """Make the item of one row.

        Args:
            row: The values by the names that ``reads_columns`` accepted. A missing cell is None.

        Returns:
            An item with the problem's text, or with an ``error``. nsr adds the source and the
            reply and, unless the item has its own, the id and the label.
        """


@dataclass(frozen=True)
class Inspection:
    """What a task finds in its knowledge base.

    Attributes:
        usable: False if a fault leaves nothing to conclude from the base.
        lines: The findings, for people.
        details: The same, as JSON values.
    """

    usable: bool
    lines: Sequence[Step] = ()
    details: Mapping[str, Any] = field(default_factory=dict)


@runtime_checkable
class Grounded(Protocol):
    """Problems can be posed against a knowledge base, which the task reads."""

    def load_kb(self, path: Path, parser: Parser[Any]) -> None:
        """Read the background of every later problem.

        Args:
            path: The file given with ``--kb``.
            parser: The parser that the user chose.

        Raises:
            NsrError: The file cannot be read in full.
        """

    def inspect_kb(self, problem: Any | None) -> Inspection:
        """Report on the base.

        Args:
            problem: If given, the report also shows how the base bears on it.

        Returns:
            The findings.
        """

    def export_kb(self, path: Path, problem: Any | None) -> None:
        """Write the base to a file.

        Args:
            path: A new file, which nsr then moves into place. Its suffix names the format.
            problem: If given, its proof is highlighted.

        Raises:
            NsrError: The format is unknown, or the file cannot be written.
        """


@runtime_checkable
class Queryable(Protocol):
    """The task can list every proof of a problem, and everything that follows from premises."""

    def list_proofs(self, problem: Any, limit: int) -> Inspection:
        """List the minimal proofs of a problem.

        Args:
            problem: As the parser gave it.
            limit: The most proofs to list.

        Returns:
            The proofs, shortest first, and whether there are more.
        """

    def list_consequences(self, parser: Parser[Any], text: str, term: str | None) -> Inspection:
        """List what follows from the knowledge base and from further premises.

        Args:
            parser: The parser that the user chose.
            text: The further premises. It may be empty.
            term: If given, only what follows about this term is listed.

        Returns:
            The consequences, each with its premises.
        """
