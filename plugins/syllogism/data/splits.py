"""The syllogism paper's experiments: how a base's hypotheses divide, and which base is tested."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import nsr
from nsr.plugins.syllogism.data.generator import fits, generated_base
from nsr.plugins.syllogism.data.options import SyllogismOptions
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.grammar import Statement
from nsr.plugins.syllogism.language.kb_files import load_background
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.inference import Inference
from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS, Citation, Proposition
from nsr.plugins.syllogism.logic.query import Query, Selection

MAX_TERMS = 700
"""A split lists every hypothesis, and there are four for each ordered pair of terms."""

_TRAINED_VALID, _TRAINED_INVALID = 0.75, 0.2
_SHORT, _LONGEST = 5, 5
"""A short inference has at most this length; so many lengths of each type count as long."""


class Parts(NamedTuple):
    train: list[Proposition]
    test: list[Proposition]


def labelled(base: Base) -> dict[Proposition, Inference | None]:
    """Give every hypothesis, in an order that the order of the premises has no say in."""
    if len(base.terms) > MAX_TERMS:
        raise nsr.NsrError(f"a split takes at most {MAX_TERMS} terms, not {len(base.terms):,}")
    if base.clash:
        raise nsr.NsrError(
            f"the base cannot be split, since these premises clash: {base.clash_text}"
        )
    pairs = itertools.permutations(sorted(base.terms), 2)
    hypotheses = (Proposition(q, *pair) for pair in pairs for q in QUANTIFIERS)
    return {each: base.walks.prove(each) for each in hypotheses}


class Split:
    """It depends on the base and the options alone, so a run's seed cannot make it leak."""

    def __init__(self, base: Base, options: SyllogismOptions) -> None:
        self.base, self._options = base, options
        self._labels = labelled(base)

    @cached_property
    def parts(self) -> Parts:
        train, test = self._stratified()
        if self._options.split in (None, "stratified"):
            return Parts(train, test)
        is_held = self._held_out()
        valid = {each: label for each, label in self._labels.items() if label}
        held = {each: label for each, label in valid.items() if is_held(label)}
        if self._options.length_split == "authors":
            train = list(dict.fromkeys([*train, *valid]))
        train = [each for each in train if each not in held]
        if self._options.type_2 == "trained":
            chains = (each for each, label in valid.items() if label.type == 2)
            train = list(dict.fromkeys([*train, *chains]))
        if self._options.hypotheses == "invalid":  # Only inferences are held out.
            return Parts(train, [each for each in test if each not in valid])
        tested = self._options.type_2 == "tested"
        return Parts(train, [each for each, label in held.items() if tested or label.type != 2])

    def distance(self, inference: Inference) -> int:
        """Say how far a length lies outside those trained on. Within them it is 0 or less."""
        if self._options.split == "short":
            return _SHORT + 1 - inference.length
        return inference.length - (self._longest.get(inference.type, 0) - _LONGEST)

    @cached_property
    def chain(self) -> frozenset[int]:
        """The positions of the A premises that no training inference may combine."""
        length = self._options.chain
        chains = [
            label.premises
            for label in self._labels.values()
            if label and (label.type, label.length) == (2, length)
        ]
        if not chains:
            raise nsr.NsrError(f"the base has no chain of {length} premises; lower syllogism.chain")
        return frozenset(self._rng("chain").choice(chains))

    def _stratified(self) -> Parts:
        strata = defaultdict(list)
        for hypothesis, label in self._labels.items():
            strata[label.type if label else 0].append(hypothesis)
        parts = Parts([], [])
        for kind, members in sorted(strata.items()):
            self._rng(f"type {kind}").shuffle(members)
            cut = round(len(members) * (_TRAINED_VALID if kind else _TRAINED_INVALID))
            parts.train.extend(members[:cut])
            parts.test.extend(members[cut:])
        return parts

    def _held_out(self) -> Callable[[Inference], bool]:
        if self._options.split == "removed":
            types = self._options.removed_types
            return lambda label: label.type in types
        if self._options.split == "combinations":
            return lambda label: len(self.chain.intersection(label.premises)) > 1
        if self._options.length_split == "authors" and self._options.split == "short":
            return lambda label: 1 <= label.length <= _SHORT
        return lambda label: self.distance(label) > 0

    @cached_property
    def _longest(self) -> dict[int, int]:
        # Sorted, so that the longest of each type is written last.
        return dict(sorted((each.type, each.length) for each in self._labels.values() if each))

    def _rng(self, purpose: str) -> Random:
        return Random(nsr.derive_seed(self._options.split_seed, "split", purpose))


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
