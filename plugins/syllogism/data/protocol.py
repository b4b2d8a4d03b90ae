"""One experiment of the syllogism paper: the base trained on, the base posed, and the problems."""

from functools import cached_property, lru_cache
from pathlib import Path
from random import Random
from typing import Any

import nsr
from nsr.plugins.syllogism.data.options import SyllogismOptions
from nsr.plugins.syllogism.data.sampling import fits, generated_base
from nsr.plugins.syllogism.data.splits import Split, labelled
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.kb_files import load_background
from nsr.plugins.syllogism.language.statements import Statement
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.citations import Citation
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Query, Selection


class Protocol:
    def __init__(self, options: SyllogismOptions, kb: Background | None) -> None:
        if kb and options.base is not None:
            raise nsr.NsrError("--kb and syllogism.base both name the base; give one of them")
        self._options = options
        self._trained = kb or self._load(1 if options.base is None else options.base)
        self._is_new = options.new_base is not None
        self.posed = self._trained if options.new_base is None else self._load(options.new_base)
        self._order: tuple[int, list[Proposition]] | None = None

    def training_problems(self) -> list[Query]:
        return [_query(self._trained.base, each) for each in self._split.parts.train]

    @cached_property
    def hypotheses(self) -> list[Proposition]:
        """Those that are posed."""
        base = self.posed.base
        if not self._is_new:
            found = getattr(self._split.parts, self._options.part)
        elif set(base.premises) == set(self._trained.base.premises):
            found = []  # So that a sweep over both bases leaves out each base's test on itself.
        else:
            found = labelled(base)
        return [each for each in found if fits(self._options, base, each)]

    def problem(self, seed: int, number: int) -> Query:
        if not self.hypotheses:
            raise nsr.NsrError("this split leaves no hypothesis to pose")
        if self._order is None or self._order[0] != seed:
            rng = Random(nsr.derive_seed(seed, "order"))
            self._order = seed, rng.sample(self.hypotheses, len(self.hypotheses))
        return _query(self.posed.base, self._order[1][(number - 1) % len(self.hypotheses)])

    def describe(self, query: Query) -> dict[str, Any]:
        fields: dict[str, Any] = {"hypothesis": list(query.hypothesis)}
        if self._is_new:
            fields["valid_before"] = self._trained.base.walks.prove(query.hypothesis) is not None
        elif self._options.split in ("short", "long"):
            inference = query.base.walks.prove(query.hypothesis)
            fields["distance"] = inference and self._split.distance(inference)
        return fields

    def judge(self, query: Query, answer: Selection) -> dict[str, Any]:
        """The permutation test: would the answer have been right on the base trained on?"""
        if not self._is_new:
            return {}
        before = self._trained.base.walks.prove(query.hypothesis)
        cited = answer.premises if answer.follows else None
        return {"right_before": cited == (before and before.premises)}

    @cached_property
    def _split(self) -> Split:
        return Split(self._trained.base, self._options)

    def _load(self, source: int | Path) -> Background:
        if isinstance(source, Path):
            options = self._options
            return load_background(source, None, exact=options.exact, guess=options.guess)
        shape = self._options.model_dump(
            include={"trees", "terms", "premises", "words", "redundant"}
        )
        return _numbered_base(source, SyllogismOptions(**shape))


@lru_cache(maxsize=8)  # Planning an experiment asks for the same few again and again.
def _numbered_base(number: int, shape: SyllogismOptions) -> Background:
    premises = generated_base(Random(nsr.derive_seed(number, "numbered-base")), shape).premises
    statements = [Statement(each, Citation(str(each))) for each in premises]
    return Background(statements, Terms(statements, exact=shape.exact))


def _query(base: Base, hypothesis: Proposition) -> Query:
    return Query(base, hypothesis, len(base))
