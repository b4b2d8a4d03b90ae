"""What every language-model solver does: prompt, cache, caps, and reading the reply."""

import hashlib
import json
import logging
import time
import uuid
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, field_validator

import nsr
from nsr.plugins.llm.cache import Cache, Reply
from nsr.plugins.llm.prompting import Messages, Prompter, completed, completion_stops, document

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 20
_COMPLETION_SHOTS = 5


class LanguageOptions(nsr.Options):
    operational: ClassVar = frozenset({"cache", "max_calls", "max_total_tokens"})

    max_tokens: int = Field(default=4096, ge=1, description="The longest reply, thinking included")
    prompt: Path | None = Field(default=None, description="A template to use in the task's place")
    system: str | None = Field(default=None, description="A system prompt")
    stop: tuple[str, ...] = Field(
        default=(), description="A text that ends a reply, or a JSON list of up to 4"
    )
    shots: int | None = Field(
        default=None,
        ge=0,
        le=100,
        description=f"Worked examples. Unset: none, or for a base model up to {_COMPLETION_SHOTS}",
    )
    shot_depth: int | None = Field(
        default=None, ge=0, description="Their depth. Unset: that of the problems"
    )
    input_price: float = Field(default=0, ge=0, description="Of a million tokens read")
    output_price: float = Field(default=0, ge=0, description="Of a million tokens written")
    max_calls: int | None = Field(
        default=None, ge=0, description="Stop after this many new calls in one command"
    )
    max_total_tokens: int | None = Field(
        default=None, ge=0, description="Start no call once one command has used this many"
    )
    cache: str | None = Field(
        default=None,
        description="The SQLite file. Unset: $NSR_CACHE, or in the user's cache folder",
    )

    @field_validator("stop", mode="before")
    @classmethod
    def _read_stops(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = (
                json.loads(value)
                if value.startswith(('["', "[]"))
                else [value.replace("\\n", "\n")]
            )
        if value and (not isinstance(value, list | tuple) or len(value) > 4 or not all(value)):
            raise ValueError("expected a text, or a list of up to 4, none of them empty")
        return value or ()


@dataclass(frozen=True)
class Call:
    key: str
    messages: Messages
    run: str


@dataclass(frozen=True)
class Outcome:
    result: Reply | nsr.Failure
    counts: Mapping[str, int]


def missing_extra(extra: str, error: ImportError) -> nsr.NsrError:
    return nsr.NsrError(f"this needs {error.name}; in nsr's folder, run pip install '.[{extra}]'")


class LanguageModel(nsr.Solver):
    needs = (nsr.Promptable,)
    metered = True
    converses = True
    price_share = 1.0
    """The part of the listed prices that its calls cost."""
    settings: dict[str, Any]
    """All that decides a reply, besides the messages and the draw."""

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self._prompts: nsr.Promptable = task
        own = self.options
        self._prompter = Prompter(task, own.system, own.shots or 0, own.shot_depth)
        self.template = own.prompt and nsr.read_template(own.prompt)
        self.cache = Cache(self.options.cache)
        self._run = uuid.uuid4().hex
        self.stops: tuple[str, ...] = own.stop
        self.is_completion = self._chooses_shots = False

    def use_completion(self, *, is_tuned: bool = False) -> None:
        """Send one plain text for the model to go on with, in place of messages."""
        own = self.options
        self._chooses_shots = own.shots is None and not is_tuned
        shots = _COMPLETION_SHOTS if self._chooses_shots else own.shots or 0
        self._prompter = Prompter(
            self.task,
            own.system,
            shots,
            own.shot_depth,
            is_completion=True,
            may_lack=self._chooses_shots,
        )
        self.is_completion, self.stops = True, completion_stops(own.stop)
        self.settings["completion"] = True

    def has_room(self, text: str) -> bool:
        """Say whether a plain prompt leaves room for a reply, where that is known."""
        return True

    @abstractmethod
    def complete(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Outcome]]:
        """Make the calls in any order, each after ``reserve``, and ``keep`` each reply at once."""

    def check_failures(self, request: nsr.Request, failures: Sequence[nsr.Failure]) -> None:
        """No new call of a batch got a reply. Raise if the problems are not the cause."""

    def reserve(self, call: Call) -> None:
        caps = {name: getattr(self.options, name) for name in ("max_calls", "max_total_tokens")}
        if set(caps.values()) != {None} and not self.cache.reserve(call.run, *caps.values()):
            given = " or ".join(f"{self.name}.{k}={v}" for k, v in caps.items() if v is not None)
            raise nsr.StoppedError(
                f"the cap {given} is reached; every reply is kept, and the same command goes on"
            )

    def keep(self, call: Call, reply: Reply) -> Reply:
        if self.is_completion and reply.stop == "end":
            reply = reply._replace(text=completed(self.task, reply.text))
        kept = self.cache.keep(call.key, reply, call.run)
        if self.options.max_total_tokens is not None and not reply.input_tokens:
            raise nsr.NsrError(f"the server counts no tokens, so cap {self.name}.max_calls instead")
        return kept

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        calls = list(map(self.call, requests))
        found = self.cache.find([call.key for call in calls])
        fresh = list({call.key: call for call in calls if call.key not in found}.values())
        made: dict[str, Outcome] = {}
        due = time.monotonic() + _PROGRESS_SECONDS
        for call, outcome in self.complete(fresh) if fresh else ():
            made[call.key] = outcome
            if time.monotonic() > due:
                due = time.monotonic() + _PROGRESS_SECONDS
                log.info("%s: %d of %d replies", self.name, len(made), len(fresh))
        failures = [each.result for each in made.values() if isinstance(each.result, nsr.Failure)]
        if fresh and len(failures) == len(fresh):
            self.check_failures(requests[0], failures)

        attempts, known = [], {key: Outcome(reply, {"cached": 1}) for key, reply in found.items()}
        for request, call in zip(requests, calls, strict=True):
            outcome = known.get(call.key) or made[call.key]
            known[call.key] = Outcome(outcome.result, {"cached": 1})
            attempt = self._read(request.problem, outcome.result)
            attempts.append(replace(attempt, counts=outcome.counts, prompts=(call.messages,)))
        return attempts

    def call(self, request: nsr.Request, *, is_blank: bool = False) -> Call:
        """A blank call has the template as it is, in place of the problem and any later turns."""
        messages = self._prompter.messages(request, self.template)
        if is_blank:
            blank = {"role": "user", "content": self.template or self._prompts.prompt_template()}
            messages[-1 - len(request.turns) :] = [blank]
        if self.is_completion:
            messages = [{"role": "user", "content": self._document(messages, len(request.turns))}]
        draw = None if self.deterministic else [request.seed, *request.draw]
        stop = [self.options.stop] if self.options.stop else []  # Unset, it is no part of the key.
        identity = json.dumps([self.settings, messages, draw, *stop], sort_keys=True)
        return Call(
            hashlib.sha256(identity.encode()).hexdigest(), messages, request.run or self._run
        )

    def _document(self, messages: Messages, later_turns: int) -> str:
        """Examples that nobody asked for must not cost the model its room to answer."""
        first = int(messages[0]["role"] == "system")
        while (
            self._chooses_shots
            and len(messages) - first > 1 + later_turns
            and not self.has_room(document(messages))
        ):
            del messages[first : first + 2]
        return document(messages)

    def _read(self, problem: Any, reply: Reply | nsr.Failure) -> nsr.Attempt:
        if isinstance(reply, nsr.Failure):
            return nsr.Attempt(failure=reply)
        if reply.stop == "end":
            attempt = nsr.read_reply(self.task, problem, reply.text)
        elif reply.stop == "length":
            message = f"the reply was cut off after {reply.output_tokens:,} tokens"
            attempt = nsr.Attempt(failure=nsr.Failure("truncated", "max-tokens", message))
        else:
            attempt = nsr.Attempt(failure=nsr.Failure("refused", "refusal", "the model refused"))
        options = self.options
        cost = reply.input_tokens * options.input_price + reply.output_tokens * options.output_price
        stated = "".join(self._prompts.prompt_fields(problem).values())
        lengths = {"problem_characters": len(stated), "reply_characters": len(reply.text)}
        return replace(
            attempt,
            reply=reply.text,
            replies=(reply.text,),
            usage=nsr.Usage(
                0, reply.input_tokens, reply.output_tokens, cost * self.price_share / 1e6
            ),
            details={"stop": reply.stop, **lengths},
        )
