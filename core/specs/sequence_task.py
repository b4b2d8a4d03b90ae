"""SequenceTask: a whole task from its symbols, and its answer or its finite machine."""

import re
from collections import deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from random import Random
from typing import Any, ClassVar

from pydantic import Field

from nsr.core.specs.abilities import Rule
from nsr.core.specs.options import Options as BaseOptions
from nsr.core.specs.options import Range
from nsr.core.specs.task import Parser, Task
from nsr.core.values.contracts import HEIGHT_DETAIL, TERMINATOR
from nsr.core.values.errors import NsrError, ParseError
from nsr.core.values.text import TYPESET_SIGNS, shorten

_MOST_STATES = 10_000
_PROMPT = """{rules}

{{problem}}

Work through it step by step. End with the answer between <answer> and </answer>, {form}."""
_EMPTY = re.compile(
    r"[(\[<]?(?:(?:an |the )?empty(?: \w+)?|nothing|[\u03b5\u2205]|\\(?:var)?epsilon)[)\]>]?", re.I
)
# nsr takes tags with nothing in them for a mention of the tags, and passes them on as text.
_EMPTY_TAGS = re.compile(r"<answer>\s{0,3}(?:</answer>)?\W{0,9}\Z", re.I)
_REMARK = re.compile(r"\n|[.;]\s|\s\(\s*[^\W\d]|,?\s(?:because|since|as|which|so)\s")
_WRAPPER = re.compile(r"\\(?:text\w*|math\w+)|\\[,;: ]|[{}]")


class Alphabet:
    """Symbols are written with no gap if each is one character, and otherwise with spaces."""

    def __init__(self, owner: str, symbols: Iterable[Any]) -> None:
        self.symbols = tuple(dict.fromkeys(map(_text, symbols)))
        if not self.symbols or any(each.split() != [each] for each in self.symbols):
            raise NsrError(f"{owner} must list one symbol or more, and none may hold a space")
        self.known = frozenset(self.symbols)
        self.listed = shorten(" ".join(self.symbols), 60)
        self.gap = " " if max(map(len, self.symbols)) > 1 else ""
        signs = sorted((each for each in self.symbols if not each.isalnum()), key=len, reverse=True)
        words = [*map(re.escape, signs), r"\w+"] if self.gap else []
        self._word = re.compile("|".join([*words, r"\S"]))
        folded = {each.casefold(): each for each in self.symbols}
        self._spellings = folded if len(folded) == len(self.symbols) else {}
        self._skipped = set(",'\"[]") - self.known

    def split(self, text: str) -> Sequence[str]:
        return text.split() if self.gap else text

    def write(self, value: Any) -> str:
        """Write a text, a number or a sequence of symbols in the one standard way."""
        if isinstance(value, str) or not isinstance(value, Iterable):
            return self.gap.join(_text(value).split())
        symbols = list(value)
        try:
            return self.gap.join(symbols)
        except TypeError:
            return self.gap.join(map(_text, symbols))

    def read(self, text: str) -> str:
        """Read symbols as people type them: in any case, with any spacing, or as a list."""
        if not self.gap and self.known.issuperset(text):
            return text
        symbols = []
        for word in self._words(text):
            if (symbol := word[0]) not in self.known:
                symbol = self._spellings.get(symbol.casefold(), TYPESET_SIGNS.get(symbol, ""))
            if symbol not in self.known:
                raise ParseError(f"expected one of {self.listed}", text, word.start())
            symbols.append(symbol)
        return self.gap.join(symbols)

    def offset(self, text: str, position: int) -> int:
        """Find where the symbol at a position was typed."""
        word = next(islice(self._words(text), position, None), None)
        return word.start() if word else len(text.rstrip())

    def _words(self, text: str) -> Iterable[re.Match[str]]:
        return (word for word in self._word.finditer(text) if word[0] not in self._skipped)


def _text(value: Any) -> str:
    """``True`` and ``1.0`` both stand for the symbol 1."""
    is_whole = isinstance(value, bool) or (isinstance(value, float) and value.is_integer())
    return str(int(value) if is_whole else value)


class SequenceTask(Task[str, str]):
    """A task whose problems and answers are strings of symbols.

    Set ``symbols``, and write either ``answer`` or, if finitely many states are enough, ``start``,
    ``step`` and ``read``. The task gets the option ``length``, a generator, a parser, an exact
    solver, ``token_accuracy``, and the abilities ``Tokenizable`` and ``Promptable``. With ``step``
    it also has a label at every position, and is ``Grammatical``, so that a solver can be proved.

    Problems and answers are texts. If a symbol has several characters, spaces come between them.

    Attributes:
        symbols: What problems are made of: a string of characters, or a list of words.
        rules: What a language model is told to do.
        shortest: The least length that can be drawn. A shorter one is raised to this.
        terminated: Whether answers end where they choose, so that their end counts as a token.
        start: The state before the first symbol. States must be hashable, and not None.

    Examples:
        >>> class Parity(nsr.SequenceTask):
        ...     symbols = "01"
        ...     start = 0
        ...     def step(self, state, symbol):
        ...         return state ^ int(symbol)
        >>> nsr.compose(Parity).solve(["1101"])[0].answer
        '1'
        >>> class Reverse(nsr.SequenceTask):
        ...     symbols = "abc"
        ...     def answer(self, symbols):
        ...         return symbols[::-1]
        >>> Reverse().token_accuracy("cbba", "cbaa")
        0.75
    """

    class Options(BaseOptions):
        length: int | Range = Field(
            default=Range(1, 40), ge=1, le=1_000_000, description="Symbols in a generated problem"
        )

    symbols: Iterable[Any] = ()
    rules: str = ""
    shortest: ClassVar[int] = 1
    terminated: ClassVar[bool] = False
    start: Hashable = 0

    check_options: ClassVar[Sequence[Mapping[str, Any]]] = ({"length": "1-6"}, {"length": "7-40"})
    default_parser = "sequences/symbols"
    default_solver = "sequences/exact"
    # A height would make it a tree.
    record_fields: ClassVar[Sequence[str]] = ("length", HEIGHT_DETAIL)
    _has_states: ClassVar[bool] = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        # An ability is the presence of its methods, so only a task with states may have these.
        super().__init_subclass__(**keywords)
        cls._has_states = cls.step is not SequenceTask.step
        if cls._has_states and cls.step_labels is Task.step_labels:
            cls.step_labels = SequenceTask._state_labels  # type: ignore[method-assign, assignment]
        if cls._has_states and not hasattr(cls, "grammar"):
            cls.grammar = SequenceTask._state_grammar  # type: ignore[attr-defined]

    # What a task writes.

    @cached_property
    def answer_symbols(self) -> Iterable[Any]:
        """What answers are made of. By default, all that ``read`` can give, or else ``symbols``."""
        if not self._has_states:
            return self._problems.symbols
        texts = sorted({_text(each) for each in map(self.read, self._moves) if each is not None})
        if (odd := next((each for each in texts if each.split() != [each]), None)) is not None:
            raise NsrError(
                f"{type(self).__name__} would answer '{shorten(odd)}'; "
                "write read, to turn each state into one word or number"
            )
        return texts

    def draw(self, rng: Random, length: int) -> Iterable[Any]:
        """Draw one problem's symbols. By default each is uniform among those that can come next."""
        drawn, state = rng.choices(self._problems.symbols, k=length), self.start
        for position in range(length if self._has_states else 0):
            if (following := self.step(state, drawn[position])) is None:
                if not (fitting := self._fitting(state)):
                    return drawn[:position]
                drawn[position] = rng.choice(fitting)
                following = self.step(state, drawn[position])
            state = following
        return drawn

    def answer(self, symbols: Sequence[str]) -> Any:
        """Compute the answer: a text, a number, or a sequence of ``answer_symbols``.

        Args:
            symbols: The problem, as a string if each symbol is one character, and else as a list.
        """
        state = self.start
        for symbol in symbols:
            state = self.step(state, symbol)
        return self.read(state)

    def step(self, state: Any, symbol: str) -> Hashable:
        """Give the state after a symbol, or None if the symbol cannot come here."""
        raise NsrError(f"{type(self).__name__} must write either answer or step")

    def read(self, state: Any) -> Any:
        """Give the answer in a state, by default itself, or None if a problem cannot end there."""
        return state

    def fault(self, symbols: Sequence[str]) -> tuple[int, str] | None:
        """Say why symbols are no problem: the position from 0, and what is expected there."""
        if not self._has_states:
            return None
        state = self.start
        for position, symbol in enumerate(symbols):
            if (following := self.step(state, symbol)) is None:
                return position, self._expected(state)
            state = following
        return (len(symbols), self._expected(state)) if self.read(state) is None else None

    def answer_length(self, problem: str) -> int | None:
        """Give an answer's number of symbols: exactly or, if it is ``terminated``, at most."""
        return 1 if self._has_states else None

    # What it gets.

    @cached_property
    def _problems(self) -> Alphabet:
        return Alphabet(f"{type(self).__name__}.symbols", self.symbols)

    @cached_property
    def _answers(self) -> Alphabet:
        return Alphabet(f"{type(self).__name__}.answer_symbols", self.answer_symbols)

    def parse(self, text: str) -> str:
        """Read one problem, or raise ``ParseError``. Spacing, commas and case do not matter."""
        if not (problem := self._problems.read(text)):
            raise ParseError(f"expected one of {self._problems.listed}", text, 0)
        if fault := self.fault(self._problems.split(problem)):
            raise ParseError(fault[1], text, self._problems.offset(text, fault[0]))
        return problem

    def generate(self, rng: Random) -> str:
        length = max(self.shortest, Range.of(self.options.length).draw(rng))
        problem = self._problems.write(self.draw(rng, length))
        if not self._problems.known.issuperset(self._problems.split(problem)):
            name = type(self).__name__
            raise NsrError(f"{name} drew {shorten(problem)}, which is not made of its symbols")
        return problem

    def reference(self, problem: str) -> str:
        return self._checked(self.answer(self._problems.split(problem)), problem)

    def _checked(self, value: Any, problem: str) -> str:
        answers, name = self._answers, type(self).__name__
        if value is None:
            raise NsrError(f"{name} has no answer to {shorten(problem)}; make draw avoid that")
        if not answers.known.issuperset(answers.split(answer := answers.write(value))):
            raise NsrError(
                f"{name} answers {shorten(problem)} with {shorten(answer)}, which is not made of "
                f"{answers.listed}; set its answer_symbols"
            )
        # A network would be cut off after one symbol, and that would pass for its own failure.
        is_single = self._has_states and type(self).answer_length is SequenceTask.answer_length
        if is_single and len(answers.split(answer)) > 1:
            raise NsrError(
                f"{name} answers {shorten(problem)} with {shorten(answer)}, which is several of "
                "its answer_symbols; make each answer one of them, or write answer_length"
            )
        return answer

    def same_answer(self, problem: str, first: Any, second: Any) -> bool:
        return self._answers.write(first) == self._answers.write(second)

    def describe(self, problem: str) -> dict[str, Any]:
        return {"length": len(self._problems.split(problem))}

    def scored_tokens(self, answer: Any) -> Sequence[str]:
        return [*self.encode_answer(answer), *[TERMINATOR] * self.terminated]

    def dump_answer(self, answer: Any) -> str:
        return self._answers.write(answer)

    def load_answer(self, value: Any) -> str:
        text = " ".join(map(_text, value)) if isinstance(value, list) else _text(value)
        if (answer := self._read_answer(text)) is None:
            raise ValueError(f"'{shorten(text)}' is not made of {self._answers.listed}")
        return answer

    def _read_answer(self, text: str) -> str | None:
        try:
            answer = self._answers.read(text)
        except ParseError:
            return "" if self.terminated and _EMPTY.fullmatch(text) else None
        return answer if answer or self.terminated else None

    def vocabulary(self) -> Sequence[str]:
        return tuple(dict.fromkeys((*self._problems.symbols, *self._answers.symbols)))

    def encode_problem(self, problem: str) -> Sequence[str]:
        return [*self._problems.split(problem)]

    def encode_answer(self, answer: Any) -> Sequence[str]:
        return [*self._answers.split(self._answers.write(answer))]

    def decode_answer(self, tokens: Sequence[str]) -> str | None:
        is_answer = (len(tokens) or self.terminated) and self._answers.known.issuperset(tokens)
        return self._answers.gap.join(tokens) if is_answer else None

    def written_tokens(self, problem: str) -> Sequence[str]:
        return self.encode_problem(problem)

    def read_tokens(self, tokens: Sequence[str]) -> str:
        return self.parse(self._problems.gap.join(tokens))

    def prompt_template(self) -> str:
        if not self.rules:
            raise NsrError(f"{type(self).__name__} must set rules, to tell a model what to do")
        answers = self._answers
        form = f"written with {' '.join(answers.symbols)} and nothing else"
        if len(answers.symbols) > 30:
            form = "and put nothing else there"
        empty = " If it has no symbols, write empty there." if self.terminated else ""
        return _PROMPT.format(rules=self.rules, form=form) + empty

    def prompt_fields(self, problem: str) -> Mapping[str, str]:
        return {"problem": problem}

    def write_answer(self, problem: str, answer: Any) -> str:
        return self._answers.write(answer) or "empty"

    def read_answer(self, problem: str, text: str, form: str) -> str | None:
        if self.terminated and _EMPTY_TAGS.search(text):
            return ""
        readings = [text, _WRAPPER.sub(" ", text)]
        readings += [_REMARK.split(readings[-1], maxsplit=1)[0]] if form == "marked" else []
        # A symbol of several digits, such as a permutation, may have been spelt out.
        readings += [re.sub(r"[\s,]", "", each) for each in readings if self._answers.gap]
        # Where one symbol is asked for, several are a choice left to the reader.
        is_single = not self.terminated and self.answer_length(problem) == 1
        for answer in map(self._read_answer, filter(str.strip, readings)):
            if answer is not None:
                return None if is_single and len(self._answers.split(answer)) > 1 else answer
        return None

    # What a task with states gets too.

    def _fitting(self, state: Any) -> list[str]:
        return [each for each in self._problems.symbols if self.step(state, each) is not None]

    def _expected(self, state: Any) -> str:
        fitting = shorten(" ".join(self._fitting(state)), 60)
        return f"expected one of {fitting}" if fitting else "expected the end"

    def _state_labels(self, problem: str) -> Mapping[int, str]:
        state, labels = self.start, {}
        for position, symbol in enumerate(self._problems.split(problem)):
            if (label := self.read(state := self.step(state, symbol))) is not None:
                labels[position] = _text(label)
        return labels

    @cached_property
    def _moves(self) -> dict[Hashable, dict[str, Hashable]]:
        """For each state that can be reached, the state after each symbol that can come next."""
        moves: dict[Hashable, dict[str, Hashable]] = {}
        symbols, waiting = self._problems.symbols, deque([self.start])
        while waiting:
            if (state := waiting.popleft()) in moves:
                continue
            if len(moves) == _MOST_STATES:
                is_set = type(self).answer_symbols is not SequenceTask.answer_symbols
                raise NsrError(
                    f"{type(self).__name__} has more than {_MOST_STATES:,} states, so it has no "
                    f"grammar for proofs{'' if is_set else ', and must set answer_symbols'}"
                )
            pairs = ((symbol, self.step(state, symbol)) for symbol in symbols)
            moves[state] = {symbol: after for symbol, after in pairs if after is not None}
            waiting += moves[state].values()
        return moves

    @cached_property
    def _stages(self) -> tuple[dict[Hashable, int], list[Hashable]]:
        """Group the states after which the same endings are well formed, by Moore's algorithm.

        This gives each state's group, and one state of each group. Most tasks have one group.
        """
        stage = {state: int(self.read(state) is None) for state in self._moves}
        while True:
            numbers: dict[Hashable, int] = {}
            finer = {
                state: numbers.setdefault(
                    (stage[state], *((symbol, stage[after]) for symbol, after in moves.items())),
                    len(numbers),
                )
                for state, moves in self._moves.items()
            }
            if len(numbers) == len(set(stage.values())):
                return finer, [*{number: state for state, number in finer.items()}.values()]
            stage = finer

    def _state_grammar(self) -> Sequence[Rule]:
        """A prefix is a symbol, or a shorter prefix and a symbol. Its value is its state."""
        stage, examples = self._stages
        head = {state: f"<prefix {number}>" for state, number in stage.items()}
        rules = [
            Rule(head[after], (symbol,), partial(self.step, self.start, symbol))
            for symbol, after in self._moves[self.start].items()
        ]
        for state in examples:
            for symbol, after in self._moves[state].items():
                rules.append(Rule(head[after], (head[state], symbol), partial(self._after, symbol)))
        heads = {rule.head for rule in rules}
        ends = [head[each] for each in examples if self.read(each) is not None]
        whole = [Rule("<whole problem>", (each,), self._read_text) for each in ends]
        # The start may be a stage that no prefix returns to.
        return [rule for rule in whole + rules if rule.body[0] in heads | self._problems.known]

    def _after(self, symbol: str, state: Any) -> Hashable:
        return self._moves[state][symbol]

    def _read_text(self, state: Any) -> str:
        return _text(self.read(state))


class SequenceParser(Parser[str]):
    """The parser of any ``SequenceTask``, which nsr lists as ``symbols``."""

    needs = (SequenceTask,)
    task: SequenceTask

    def parse(self, text: str) -> str:
        return self.task.parse(text)

    def format(self, problem: str) -> str:
        return problem
