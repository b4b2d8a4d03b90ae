"""The task ``gym``: the generators and scorers of reasoning-gym."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from random import Random
from typing import Any

from pydantic import ConfigDict, Field, computed_field, model_validator

import nsr
from nsr.plugins.questions import worker
from nsr.plugins.questions.answers import TEMPLATE, number, stated, unwrapped

_WRITTEN = re.compile(r'(\w+) ([0-9]{1,10}) (\{.*?\}) (".*")')
_SEEDS = 2**31


@dataclass(frozen=True)
class Entry:
    """A question, and all that it takes to generate it again. Its answer stays with the task."""

    name: str
    seed: int
    settings: str
    question: str

    def __str__(self) -> str:
        return self.question


class GymOptions(nsr.Options):
    model_config = ConfigDict(extra="allow")

    name: str | None = Field(
        default=None,
        description="The generator. Its own settings are options too, as in gym.max_terms=4",
    )
    level: int | None = Field(
        default=None, ge=0, description="Of its curriculum. Unset: its default settings"
    )

    @model_validator(mode="before")
    @classmethod
    def _read_settings(cls, given: Any) -> Any:
        read = {key: value for key, value in given.items() if key not in cls.model_computed_fields}
        for key in read.keys() - cls.model_fields.keys():
            with suppress(ValueError, TypeError, RecursionError):
                read[key] = json.loads(read[key])
        return read

    # A manifest keeps these two, so that a run cannot resume with other problems.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def package(self) -> str:
        return f"reasoning-gym {worker.require('reasoning-gym', 'gym')}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def settings(self) -> str:
        return json.dumps(self.model_extra, sort_keys=True)


@lru_cache(maxsize=256)
def _settings(name: str, level: int | None, own: str) -> str:
    return json.dumps(worker.call("configure", name, level, json.loads(own)), sort_keys=True)


@lru_cache(maxsize=4096)
def _generated(name: str, seed: int, settings: str) -> tuple[str, str | None]:
    question, answer = worker.call("pose", name, seed, settings)
    return question, answer


class GymTask(nsr.Task[Entry, str]):
    Options = GymOptions
    options: GymOptions
    check_options = ({"name": "chain_sum"},) if find_spec("reasoning_gym") else ()
    free_text = True

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        worker.require("reasoning-gym", "gym")
        own = self.options
        # Stored problems name their generator, so grading them needs no option.
        self._settings = _settings(own.name, own.level, own.settings) if own.name else "{}"

    def generate(self, rng: Random) -> Entry:
        if not (name := self.options.name):
            raise nsr.NsrError("name a generator, as in -o gym.name=chain_sum")
        seed = rng.randrange(_SEEDS)
        try:
            return Entry(name, seed, self._settings, _generated(name, seed, self._settings)[0])
        except nsr.LimitError as error:
            raise nsr.NsrError(
                f"{name} made no problem: {error}; choose easier settings"
            ) from error

    def reference(self, problem: Entry) -> str:
        if (answer := _generated(problem.name, problem.seed, problem.settings)[1]) is None:
            raise nsr.LimitError("no-reference", f"{problem.name} can only score an answer")
        return answer

    def grade(self, problem: Entry, answer: str) -> nsr.Grade:
        readings = list(dict.fromkeys([answer, unwrapped(answer)]))
        score = worker.call("score", problem.name, problem.seed, problem.settings, readings)
        return nsr.Grade(score >= 1, {"score": score})

    def same_answer(self, problem: Entry, first: str, second: str) -> bool:
        """The scorer knows the answer, so it has no say in a vote."""
        return unwrapped(first) == unwrapped(second)

    def load_answer(self, value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    def prompt_template(self) -> str:
        return TEMPLATE

    def prompt_fields(self, problem: Entry) -> Mapping[str, str]:
        return {"question": problem.question.strip()}

    def write_answer(self, problem: Entry, answer: str) -> str:
        return answer

    def read_answer(self, problem: Entry, text: str, form: str) -> str | None:
        if form == "bare" and "\n\n" in text.strip():
            return None
        answer = text.strip() if form == "tagged" else stated(text, is_one_line=False)
        return None if form == "implied" and not number(answer) else answer or None


class EntryParser(nsr.Parser[Entry]):
    def parse(self, text: str) -> Entry:
        if not (found := _WRITTEN.fullmatch(text.strip())):
            raise nsr.ParseError("expected a problem as `nsr generate` writes it", text, 0)
        name, seed, settings = found[1], int(found[2]), found[3]
        entry = Entry(name, seed, settings, _generated(name, seed, settings)[0])
        if self.format(entry) != found[0]:
            message = "this release of reasoning-gym makes another question from that seed"
            raise nsr.ParseError(message, text, found.start(4))
        return entry

    def format(self, problem: Entry) -> str:
        return f"{problem.name} {problem.seed} {problem.settings} {json.dumps(problem.question)}"
