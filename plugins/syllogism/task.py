"""The syllogism task."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import nsr
from nsr.plugins.syllogism import grading
from nsr.plugins.syllogism.data.generator import Series
from nsr.plugins.syllogism.data.options import SyllogismOptions
from nsr.plugins.syllogism.data.splits import Protocol
from nsr.plugins.syllogism.inspection import questions
from nsr.plugins.syllogism.language import replies
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.datasets import Layout, Verdict, read_label
from nsr.plugins.syllogism.language.kb_files import load_background
from nsr.plugins.syllogism.language.parsers import MixedParser
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.language.writing import as_posed
from nsr.plugins.syllogism.logic.query import Query, Selection
from nsr.plugins.syllogism.logic.scores import Scorecard

_PROMPT = nsr.read_template(Path(__file__).parent / "language" / "prompt.txt")


class SyllogismTask(
    nsr.Task[Query, Selection],
    nsr.Grounded,
    nsr.Queryable,
    nsr.ReadsRows,
    nsr.Partitioned,
    nsr.Scored,
    nsr.Promptable,
):
    """Say whether a hypothesis follows from premises, and pick a minimal set that proves it.

    Every term is taken to have a member, so "All unicorns are animals" proves "Some animals are
    unicorns".
    """

    Options = SyllogismOptions
    options: SyllogismOptions
    record_fields = (
        *("valid", "type", "length", "terms", "question", "cited", "merged", "doubts", "selection"),
        *("nnm", "hamming", "hypothesis", "distance", "valid_before", "right_before"),
    )
    check_options = (
        {"hypotheses": "valid"},
        {"hypotheses": "invalid", "terms": 12, "trees": 3},
        {"hypotheses": "valid", "terms": 12, "trees": 3, "words": True, "redundant": 2},
    )

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self._kb: Background | None = None
        self._series: Series | None = None
        own = self.options
        self._layout = Layout(own.premises_column, own.hypothesis_column, own.label_column)
        self.has_chosen_columns = self._layout != Layout()
        self.background = Background(terms=Terms(exact=own.exact, guess=own.guess))
        if self.options.split or self.options.base is not None:
            self.background = self._protocol.posed

    @cached_property
    def _protocol(self) -> Protocol:
        return Protocol(self.options, self._kb)

    def generate(self, rng: Random) -> Query:
        return self.sample(rng.getrandbits(63), 1)

    def sample(self, seed: int, number: int) -> Query:
        if self.options.split:
            return self._protocol.problem(seed, number)
        if self._series is None or self._series.seed != seed:
            self._series = Series(self.options, self.background.base or None, seed)
        return self._series.problem(number)

    def problem_count(self) -> int | None:
        return len(self._protocol.hypotheses) if self.options.split else None

    def training_problems(self) -> list[Query]:
        """Give the training part of the split, which is the stratified one if none is set."""
        return self._protocol.training_problems()

    def training_key(self) -> str | None:
        own = self.options
        return own.training_key if own.split or own.base is not None else None

    @staticmethod
    def scorecard() -> Scorecard:
        return Scorecard()

    def findings(self, problem: Query, record: nsr.Record) -> nsr.Findings:
        return grading.findings(problem, record)

    def reference(self, problem: Query) -> Selection:
        if problem.base.clash:
            return Selection(False, problem.base.clash, "inconsistent")
        inference = problem.base.walks.prove(problem.hypothesis)
        return Selection(True, inference.premises) if inference else Selection(False)

    def grade(self, problem: Query, answer: Selection) -> nsr.Grade:
        grade = grading.grade(problem, _checked(answer))
        if self.options.split:
            return replace(
                grade, details={**grade.details, **self._protocol.judge(problem, answer)}
            )
        return grade

    def check(self, problem: Query, answer: Selection) -> Selection | None:
        return grading.trim(problem, _checked(answer))

    def same_answer(self, problem: Query, first: Selection, second: Selection) -> bool:
        for label, other in ((first, second), (second, first)):
            if isinstance(label, Verdict):
                return label.follows == other.follows and grading.grade(problem, label).correct
        if first.follows and second.follows:
            return first.premises == second.premises
        return first.follows == second.follows

    def describe(self, problem: Query) -> dict[str, Any]:
        base = problem.base
        inference = None if base.clash else base.walks.prove(problem.hypothesis)
        return {
            "valid": inference is not None,
            "type": inference and inference.type,
            "length": inference and inference.length,
            "terms": base.term_count,
            **(self._protocol.describe(problem) if self.options.split else {}),
        }

    def dump_answer(self, answer: Selection) -> dict[str, Any]:
        relation = {"relation": answer.relation} if answer.relation else {}
        return {"follows": answer.follows, "premises": list(answer.premises), **relation}

    def load_answer(self, value: Any) -> Selection:
        if not isinstance(value, Mapping):
            if verdict := read_label(value):
                return verdict
        elif isinstance(value.get("follows"), bool):
            premises = value.get("premises", [])
            if isinstance(premises, list) and all(type(each) is int for each in premises):
                return Selection(value["follows"], tuple(premises), value.get("relation"))
        raise ValueError(
            'an answer is like {"follows": true, "premises": [1, 2]}, entailment, valid or true'
        )

    def present(self, record: nsr.Record) -> nsr.Step:
        return grading.present(record)

    def prompt_template(self) -> str:
        return _PROMPT

    def prompt_fields(self, problem: Query) -> dict[str, str]:
        base = problem.base
        lines = (f"{n}. {as_posed(p, base.citation(n))}" for n, p in enumerate(base.premises, 1))
        hypothesis = as_posed(problem.hypothesis, problem.citation)
        return {"premises": "\n".join(lines), "hypothesis": hypothesis}

    def write_answer(self, problem: Query, answer: Selection) -> str:
        if not answer.follows:
            return replies.DOES_NOT_FOLLOW
        return ", ".join(map(str, answer.premises)) or replies.NO_PREMISES

    def read_answer(self, problem: Query, text: str, form: str) -> Selection | None:
        return replies.read_selection(problem, text, form)

    def reads_columns(self, names: Sequence[str]) -> bool:
        return self._layout.fits(names, has_base=bool(self.background.base))

    def read_row(self, row: Mapping[str, Any]) -> nsr.Item:
        return self._layout.item(row)

    def load_kb(self, path: Path, parser: nsr.Parser[Any]) -> None:
        styles, own = getattr(parser, "styles", None), self.options
        self._kb = load_background(path, styles, exact=own.exact, guess=own.guess)
        self._protocol = Protocol(self.options, self._kb)
        self.background = self._protocol.posed
        self._series = None

    def inspect_kb(self, problem: Query | None) -> nsr.Inspection:
        from nsr.plugins.syllogism.inspection.findings import inspect  # It needs networkx.

        return inspect(self.background, problem)

    def list_proofs(self, problem: Query, limit: int) -> nsr.Inspection:
        return questions.list_proofs(problem, limit)

    def list_consequences(
        self, parser: nsr.Parser[Any], text: str, term: str | None
    ) -> nsr.Inspection:
        reader = parser if isinstance(parser, MixedParser) else MixedParser(self)
        return questions.list_consequences(*reader.parse_premises(text), term)

    def export_kb(self, path: Path, problem: Query | None) -> None:
        from nsr.plugins.syllogism.inspection.export import export  # It needs networkx.

        if problem:
            export(path, problem.base, problem.hypothesis)
        else:
            export(path, self.background.base, None)


def _checked(answer: object) -> Selection:
    if not isinstance(answer, Selection):
        raise TypeError(
            f"a syllogism answer is a Selection, such as Selection(True, (1, 2)), "
            f"not a {type(answer).__name__}"
        )
    return answer
