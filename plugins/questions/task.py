"""The task ``questions``: each row of a file has a question, its answer, and perhaps options."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from random import Random
from string import ascii_uppercase as LETTERS  # noqa: N812
from typing import Any, Literal

from pydantic import Field

import nsr
from nsr.plugins.questions import worker
from nsr.plugins.questions.answers import (
    TEMPLATE,
    contains,
    number,
    same,
    stated,
    unwrapped,
    works_out_to,
)

_ANSWER_NAMES = (
    *("target", "expected", "answer", "correct_answer", "correct answer", "answerkey"),
    *("answers", "gold", "ground_truth", "label"),
)
# A label may be a category, and a key or a list another form of the same answer.
_RIVAL_NAMES = tuple(n for n in _ANSWER_NAMES if n not in ("answerkey", "answers", "label"))
_ALSO_REPLY_NAMES = ("response", "completion", "output")
_OPTION_NAMES = ("options", "choices")
_OPTION_COLUMN = re.compile(r"(?:option|choice)(?!s)[ _]?([a-z]|[0-9]{1,2})")
_LETTERED = re.compile(r"\(?([A-Za-z])\s?[).:]\s+(\S.*)", re.S)
_LETTER = re.compile(
    r"(?:(?:option|choice) )?(?:[(\[]?([A-Z])[)\].:]?|\(?([A-Z])(?:[).:,]| -| ?(?=\()) ?(.+))",
    re.I | re.S,
)
_LETTER_LAST = re.compile(r"(.+) \((?:[Oo]ption )?([A-Z])\)")
_ANOTHER_LETTER = re.compile(
    r"(?:\b(?:or|and) |[,/] ?)\(?[A-Z](?:[).]|\W*$)|\. \(?[A-Z][).] ", re.M
)
_WORDS = re.compile(r"[^\W\d]{3,}(?: [^\W\d]+)*")


@dataclass(frozen=True)
class Question:
    text: str
    """With its options, which are its last lines."""
    options: tuple[str, ...] = ()
    answer: str | None = field(default=None, repr=False)
    """An option is given as its letter. What a solver gets has None."""

    def __str__(self) -> str:
        return self.text

    def letter(self, answer: str) -> str | None:
        """Give the option that an answer names: by its letter, by its text, or by both."""
        letters = LETTERS[: len(self.options)]
        found = _LETTER.fullmatch(unwrapped(answer))
        letter = (found[1] or found[2]).upper() if found else "?"
        if found and found[1] and letter in letters:
            return letter
        if named := _with_text(self.options, answer):
            return named
        if (last := _LETTER_LAST.fullmatch(unwrapped(answer))) and last[2] in letters:
            return last[2] if same(last[1], self.options[letters.index(last[2])]) else None
        if not found or letter not in letters:
            return None
        rest = re.sub(r"\A\((.*)\)\Z", r"\1", found[3])
        return letter if same(rest, self.options[letters.index(letter)]) else None


def _with_text(options: tuple[str, ...], text: str) -> str | None:
    """Options may differ only in case or spacing, so an exact match comes first."""
    if text.strip() in options:
        return LETTERS[options.index(text.strip())]
    return next((LETTERS[n] for n, option in enumerate(options) if same(text, option)), None)


def _question(text: str) -> Question:
    options: list[str] = []
    for line in filter(str.strip, text.splitlines()):
        found = _LETTERED.fullmatch(line.strip())
        position = LETTERS.index(found[1].upper()) if found else None
        if found and position in (0, len(options)):
            options[position:] = [found[2]]
    return Question(text.strip(), tuple(options) if len(options) > 1 else ())


class QuestionsOptions(nsr.Options):
    answer: str | None = Field(
        default=None, description="The column of the answers. Unset: answer, target or the like"
    )
    answer_is: Literal["text", "letter", "from-0", "from-1"] | None = Field(
        default=None, description="How it names one of a row's options. Unset: by text or letter"
    )
    math: bool = Field(default=False, description="Also compare as expressions, with Math-Verify")
    examples: Path | None = Field(
        default=None, description="A file of other questions, for worked examples"
    )


class QuestionsTask(nsr.Task[Question, str]):
    Options = QuestionsOptions
    options: QuestionsOptions
    check_options = ()
    free_text = True

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        if self.options.math:
            worker.require("math-verify", "math")

    def read_item(self, item: nsr.Item) -> nsr.Item:
        names = [self.options.answer] if self.options.answer else _ANSWER_NAMES
        # An empty cell is a missing answer, and no reason to look in another column.
        name = next((n for n in names if n in item.columns or item.column(n) is not None), "")
        label = item.column(name) if name else item.label
        if label is None and names[0].casefold() in _ALSO_REPLY_NAMES:
            label, item = item.reply, replace(item, reply=None)
        columns = {k: v for k, v in item.columns.items() if k != name.casefold()}
        try:
            problem = self._problem(item.text, label, _answer_text(label, names), columns)
            if not self.options.answer:
                _check_one_answer(problem, name, label, columns)
        except ValueError as error:
            return replace(item, label=None, columns=columns, error=str(error))
        return replace(
            item, text=problem.text, label=problem.answer, columns=columns, problem=problem
        )

    def _problem(self, text: str, label: Any, answer: str, columns: dict[str, Any]) -> Question:
        if not text.strip():
            raise ValueError("the question is empty")
        question, how = _question(text), self.options.answer_is
        options = _take_options(columns, answer, is_choice=bool(how))
        if not options and how:
            options = dict(zip(LETTERS, question.options, strict=False))
        if not options:
            letter = question.letter(answer)
            return (
                replace(question, answer=letter) if letter else Question(text.strip(), (), answer)
            )
        texts = tuple(options.values())
        if question.options != texts:
            lines = (f"{letter}. {option}" for letter, option in zip(LETTERS, texts, strict=False))
            question = Question("\n".join([question.text, *lines]), texts)
        if "target_index" in columns and not (how or self.options.answer):  # From lm-eval.
            answer, how = str(columns.pop("target_index")), "from-0"
        right = _right_option(question, list(options), answer, how)
        # MMLU's answers are positions, and many of its options are small numbers.
        is_position = not how and type(label) is int and 0 <= label < len(texts)
        if is_position and right != LETTERS[label] and answer not in options:
            raise ValueError(
                f"{answer} is one option's text and another's position; set questions.answer_is"
            )
        return replace(question, answer=right)

    def without_answer(self, problem: Question) -> Question:
        return replace(problem, answer=None)

    @cached_property
    def _examples(self) -> list[Question]:
        if (path := self.options.examples) is None:
            advice = f"give a file of other questions as {self.name}.examples"
            raise nsr.LimitError("no-examples", advice)
        items = [
            each if each.error else self.read_item(each) for each in nsr.read_items(path, task=self)
        ]
        if fault := next((each for each in items if each.error), None):
            raise nsr.NsrError(f"{fault.place}: {fault.error}")
        if not items:
            raise nsr.NsrError(f"{path} holds no questions")
        return [item.problem for item in items]

    def generate(self, rng: Random) -> Question:
        return rng.choice(self._examples)

    def sample(self, seed: int, number: int) -> Question:
        raise nsr.NsrError(f"the task {self.name} generates nothing; give your file as --input")

    def reference(self, problem: Question) -> str:
        if problem.answer is None:
            raise nsr.NsrError(
                "only the file can check an answer, and no solver or strategy may see what it says"
            )
        return problem.answer

    def grade(self, problem: Question, answer: str) -> nsr.Grade:
        right = self.reference(problem)
        if self.same_answer(problem, right, answer) or works_out_to(answer, right):
            return nsr.Grade(True)
        # "18 dollars" and "18 or 19" are both wrong, but a reader should know how many there are.
        says_more = not problem.options and contains(answer, right)
        return nsr.Grade(False, marks=frozenset(["contains-answer"] * says_more))

    def same_answer(self, problem: Question, first: str, second: str) -> bool:
        if problem.options:
            first, second = (problem.letter(each) or each for each in (first, second))
        if same(first, second):
            return True
        # Math-Verify rounds decimals, and would take a word for a product of letters.
        is_settled = (number(first) and number(second)) or any(
            _WORDS.fullmatch(unwrapped(each)) for each in (first, second)
        )
        if not self.options.math or problem.options or is_settled:
            return False
        return bool(worker.call("same_math", unwrapped(first), unwrapped(second)))

    def load_answer(self, value: Any) -> str:
        return _as_text(value)

    def prompt_template(self) -> str:
        return f"{TEMPLATE} If there are lettered options, give the letter."

    def prompt_fields(self, problem: Question) -> Mapping[str, str]:
        return {"question": problem.text}

    def write_answer(self, problem: Question, answer: str) -> str:
        return answer

    def read_answer(self, problem: Question, text: str, form: str) -> str | None:
        if form == "bare" and "\n" in text.strip():
            return None
        answer = unwrapped(text if form == "tagged" else stated(text, is_one_line=True))
        if form != "tagged" and (first := re.match(r"[\s:*]*\(?([A-Z])(?:\)|\.\s)", text)):
            line = text[first.end() :].partition("\n")[0]
            if problem.options and not problem.letter(line) and _ANOTHER_LETTER.search(line):
                return None
            # "B. It is the largest" names B, but "B. Rome" names no option if Rome is C.
            rest = _with_text(problem.options, stated(text[first.end() :], is_one_line=True))
            answer = (rest in (None, first[1]) and problem.letter(first[1])) or answer
        if letter := problem.letter(answer):
            return letter
        return None if form == "implied" and not number(answer) else answer or None


class QuestionParser(nsr.Parser[Question]):
    def parse(self, text: str) -> Question:
        if not text.strip():
            raise nsr.ParseError("the question is empty", text, 0)
        return _question(text)

    def format(self, problem: Question) -> str:
        return problem.text


def _as_text(value: Any) -> str:
    if value is None or value != value:  # pandas writes an empty cell as NaN.
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _answer_text(label: Any, names: Sequence[str]) -> str:
    if isinstance(label, list) and len(label) == 1:
        (label,) = label
    if isinstance(label, list | dict):
        raise ValueError("the answer must be one text or number; name one with questions.answer")
    # GSM8K, and files like it, put the working first.
    if not (text := _as_text(label).rpartition("\n#### ")[2]):
        column = names[0] if len(names) == 1 else "answer"
        raise ValueError(
            f"the row has no answer; fill in '{column}', or name its column with questions.answer"
        )
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise ValueError("the answer is not UTF-8; save the file as UTF-8")
    return text


def _check_one_answer(problem: Question, name: str, label: Any, columns: dict[str, Any]) -> None:
    """A ``target`` may be part of the puzzle, and an ``answer`` a model's. Not so in lm-eval."""
    for rival in _RIVAL_NAMES if name and "doc" not in columns else ():
        other = _as_text(columns.get(rival))
        forms = (_as_text(label), str(problem.answer))
        agrees = problem.letter(other) == problem.answer or any(same(x, other) for x in forms)
        if other and not agrees:
            raise ValueError(
                f"'{name}' and '{rival}' differ; name the right one with questions.answer"
            )


def _take_options(columns: dict[str, Any], answer: str, *, is_choice: bool) -> dict[str, str]:
    """Take the options out of a row's columns, and give them by the row's own names for them."""
    given: Any = next((columns.pop(n) for n in _OPTION_NAMES if _as_text(columns.get(n))), None)
    if given is None:
        names, is_named = _option_columns(columns)
        given = {letter: _as_text(columns[names[letter]]) for letter in names}
        # Columns that are just called a and b may be the operands of a sum.
        is_chosen = _with_text(tuple(given), answer) or (
            _with_text(tuple(given.values()), answer) and (len(given) > 3 or not number(answer))
        )
        may_be_position = answer in map(str, range(len(given) + 1)) and not any(
            map(number, given.values())
        )
        is_chosen = is_chosen or is_choice or (may_be_position and len(given) > 2)
        if not is_named and not (is_chosen and {"a", "b"} <= given.keys()):
            return {}
        for name in names.values():
            del columns[name]
    pairs = [(name, " ".join(_as_text(each).split())) for name, each in _listed(given)]
    if not all(text for _, text in pairs) or len(pairs) == 1 or len(pairs) > len(LETTERS):
        raise ValueError("expected 2 to 26 options, none empty, as a list or with | between them")
    lettered = _question("\n".join(text for _, text in pairs)).options
    texts = lettered if len(lettered) == len(pairs) else [text for _, text in pairs]
    return {name: text for (name, _), text in zip(pairs, texts, strict=True)}


def _option_columns(columns: dict[str, Any]) -> tuple[dict[str, str], bool]:
    """Give the columns of options in order, by their letters, and whether they are called so."""
    named = {found[1]: name for name in columns if (found := _OPTION_COLUMN.fullmatch(name))}
    # After A to D, a column such as n is no option.
    names = named or {each: each for each in takewhile(columns.__contains__, LETTERS.lower())}
    letters = sorted(names, key=lambda each: (len(each), each))
    # A row may have fewer options than the table, but a gap would shift their letters.
    while letters and not _as_text(columns[names[letters[-1]]]):
        letters.pop()
    return {letter: names[letter] for letter in letters}, bool(named)


def _listed(options: Any) -> list[tuple[str, Any]]:
    if isinstance(options, str):  # A cell of a table.
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(value := read(options.strip()), list | dict):
                    options = value
                    break
        else:
            separator = next((each for each in "\n|" if each in options), ";")
            options = options.strip().split(separator) if options.strip() else []
    if isinstance(options, dict) and all(type(options.get(k)) is list for k in ("label", "text")):
        return list(zip(map(str, options["label"]), options["text"], strict=False))
    if isinstance(options, dict):
        return [(str(name), each) for name, each in options.items()]
    listed = options if isinstance(options, list) else [options]
    return list(zip(LETTERS + "?", listed, strict=False))


def _right_option(question: Question, names: list[str], answer: str, how: str | None) -> str:
    if how in ("from-0", "from-1") and re.fullmatch(r"[0-9]{1,9}", answer):
        if 0 <= (position := int(answer) - (how == "from-1")) < len(names):
            return LETTERS[position]
        raise ValueError(f"there is no option {answer}, counting {how.replace('-', ' ')}")
    by_name, by_text = _with_text(tuple(names), answer), _with_text(question.options, answer)
    chosen = {"text": {by_text}, "letter": {by_name}}.get(how or "", {by_name, by_text}) - {None}
    if len(chosen) > 1:
        raise ValueError(
            f"'{answer}' is one option's letter and another's text; set questions.answer_is"
        )
    if letter := chosen.pop() if chosen else question.letter(answer):
        return letter
    hint = "; if it is a position, set questions.answer_is to from-0 or from-1" * answer.isdecimal()
    raise ValueError(f"the answer '{nsr.shorten(answer)}' is not among the options{hint}")
