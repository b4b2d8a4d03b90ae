"""The options of the syllogism task: how problems are generated, split and read."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

import nsr

_TERMS = 66
_COLUMNS = ("premises_column", "hypothesis_column", "label_column")
_NUMBER_OR_FILE = Field(union_mode="left_to_right")

# Each option means something under these splits only.
_APPLIES = {
    "type_2": ("short", "long"),
    "length_split": ("short", "long"),
    "removed": ("removed",),
    "chain": ("combinations",),
}


class SplitOptions(nsr.Options):
    split: Literal["stratified", "short", "long", "removed", "combinations"] | None = Field(
        default=None, description="Divide one base's hypotheses, and say what is kept for the test"
    )
    part: Literal["test", "train"] = Field(default="test", description="The part that is posed")
    base: Annotated[int | Path | None, _NUMBER_OR_FILE] = Field(
        default=None, description="A generated base's number, or a file. Unset: --kb, or else 1"
    )
    new_base: Annotated[int | Path | None, _NUMBER_OR_FILE] = Field(
        default=None, description="Pose all hypotheses of this base, and train on the other"
    )
    type_2: Literal["tested", "untested", "trained"] = Field(
        default="tested", description="For short and long; trained is at every length, untested"
    )
    length_split: Literal["stratified", "authors"] = Field(
        default="stratified",
        description="For short and long. authors trains on all other inferences, length 0 too",
    )
    removed: str = Field(default="1", description="For removed: a type, or several, as in 3+5")
    chain: int = Field(default=4, ge=2, description="For combinations: the chain's length")
    split_seed: int = Field(default=0, description="Draws the split; a run's seed does not")

    @property
    def removed_types(self) -> set[int]:
        return set(map(int, self.removed.split("+")))

    @field_validator("removed", mode="before")
    @classmethod
    def _lists_types(cls, value: Any) -> str:
        types = re.split(r"\s*[+,]\s*", str(value).strip("[] "))
        if not set(types) <= set("1234567"):
            raise ValueError("expected types from 1 to 7, as in 3 or 3+5")
        return "+".join(sorted(set(types)))

    @model_validator(mode="after")
    def _all_apply(self) -> Self:
        for key, splits in _APPLIES.items():
            is_set = getattr(self, key) != SplitOptions.model_fields[key].default
            if is_set and self.split not in splits:
                raise ValueError(f"{key} needs split={' or '.join(splits)}")
        if self.split is None and (self.part != "test" or self.new_base is not None):
            raise ValueError("part and new_base need a split, such as split=stratified")
        if self.part != "test" and self.new_base is not None:
            raise ValueError("a new base is posed whole, so it has no training part")
        return self


class SyllogismOptions(SplitOptions):
    added_later: ClassVar = frozenset({*SplitOptions.model_fields, "redundant", "guess", *_COLUMNS})

    trees: int = Field(default=4, ge=1, description="Trees of A premises in a generated base")
    terms: Annotated[int, Field(ge=2, le=100_000)] | Literal["exact"] = Field(
        default=_TERMS,
        description="Terms in a generated base; or exact, to merge no spellings of a term",
    )
    premises: int | None = Field(
        default=None, description="Premises in a generated base. Unset: 78 for every 66 terms"
    )
    redundant: int = Field(
        default=0, ge=0, le=10_000, description="Further premises that follow from the others"
    )
    words: bool = Field(default=False, description="Write sentences over pseudo-words, not Ax1x2")
    hypotheses: Literal["all", "valid", "invalid"] = Field(
        default="all", description="Generate only hypotheses that follow, or only the others"
    )
    type: int | None = Field(
        default=None, ge=1, le=7, description="Generate only inferences of this type"
    )
    length: int | None = Field(
        default=None, ge=0, description="Generate only inferences with this many A premises"
    )
    per_base: int | None = Field(
        default=None, ge=1, description="Hypotheses before the next base. Unset: all that fit"
    )
    guess: bool = Field(
        default=False,
        description="Merge doubtful spellings, take the likelier reading, and mark the verdict",
    )
    premises_column: str | None = Field(
        default=None, description="The input's column or key of premises, or several, as in a+b"
    )
    hypothesis_column: str | None = Field(
        default=None, description="The input's column or key that holds the hypothesis"
    )
    label_column: str | None = Field(
        default=None, description="The column or key of labels, beside a hypothesis column"
    )

    @property
    def exact(self) -> bool:
        return self.terms == "exact"

    @property
    def term_count(self) -> int:
        return _TERMS if self.terms == "exact" else self.terms

    @property
    def training_key(self) -> str:
        posing = {"part", "new_base", "hypotheses", "type", "length", "type_2", "guess", *_COLUMNS}
        return f"{self.model_dump_json(exclude=posing)} {self.type_2 == 'trained'}"

    @property
    def premise_count(self) -> int:
        if self.premises is None:
            return min(round(self.term_count * 78 / 66), 2 * (self.term_count - self.trees))
        return self.premises

    @model_validator(mode="after")
    def _can_be_generated(self) -> Self:
        if self.term_count < 2 * self.trees:
            raise ValueError(f"{self.trees} trees need at least {2 * self.trees} terms")
        fewest = self.term_count - self.trees
        if not fewest <= self.premise_count <= 2 * fewest:
            raise ValueError(
                f"a non-redundant base of {self.term_count} terms in {self.trees} trees is "
                f"generated with {fewest} to {2 * fewest} premises"
            )
        if self.hypotheses == "invalid" and (self.type, self.length) != (None, None):
            raise ValueError("an invalid hypothesis has no type or length")
        if self.split and self.per_base is not None:
            raise ValueError("a split has one base, so per_base does not apply")
        return self
