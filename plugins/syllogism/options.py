"""The options of the syllogism task. They all concern generated problems."""

from typing import Literal, Self

from pydantic import Field, model_validator

import nsr


class SyllogismOptions(nsr.Options):
    trees: int = Field(default=4, ge=1, description="Trees of A premises in a generated base")
    terms: int = Field(default=66, ge=2, le=100_000, description="Terms in a generated base")
    premises: int | None = Field(
        default=None, description="Premises in a generated base. Unset: 78 for every 66 terms"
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

    @property
    def premise_count(self) -> int:
        if self.premises is None:
            return min(round(self.terms * 78 / 66), 2 * (self.terms - self.trees))
        return self.premises

    @model_validator(mode="after")
    def _can_be_generated(self) -> Self:
        if self.terms < 2 * self.trees:
            raise ValueError(f"{self.trees} trees need at least {2 * self.trees} terms")
        fewest = self.terms - self.trees
        if not fewest <= self.premise_count <= 2 * fewest:
            raise ValueError(
                f"a non-redundant base of {self.terms} terms in {self.trees} trees is generated "
                f"with {fewest} to {2 * fewest} premises"
            )
        if self.hypotheses == "invalid" and (self.type, self.length) != (None, None):
            raise ValueError("an invalid hypothesis has no type or length")
        return self
