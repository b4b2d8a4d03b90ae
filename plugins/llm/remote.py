"""What the solvers that call a server share: concurrency, retries and messages about faults."""

import itertools
import logging
import random
import re
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

import nsr
from nsr.plugins.llm.cache import Reply
from nsr.plugins.llm.solver import Call, LanguageModel, LanguageOptions, Outcome

log = logging.getLogger(__name__)

Kind = Literal[
    "passing", "crowded", "failed", "flagged", "context", "max-tokens", "quota", "setting"
]
"""The first two are tried again, the next three cost one problem, and the rest stop the run."""

# Below 400 are the errors that arrive within a stream which began well. 424 is Bedrock's status
# for a fault in the model.
_PASSING = (*range(400), 408, 409, 424, 429, *range(500, 600))
_QUOTA = re.compile(
    r"insufficient_quota|spend_limit|credit_balance|billing_hard_limit|exceeded your current quota"
    r"|reached your (?:specified )?(?:\w+ )?API usage limits|credit balance is too low",
    re.I,
)
_FLAGGED = re.compile(
    r"invalid_prompt|content_filter|content_policy|content (?:filtering|management) policy"
    r"|was flagged|flagged_input",
    re.I,
)
# llama.cpp's slots share one context. When that fills up, it drops every call that is under way.
_CROWDED = re.compile("context size has been exceeded", re.I)
_CONTEXT = re.compile(
    r"(?:prompt|input) is too long|context[ _](?:length|size|window|limit)|maximum model length"
    r"|max_model_len",
    re.I,
)
_WINDOW = re.compile(r"(?:context length is (?:only )?|max_model_len=(?:\w+=)?)(\d+)")
_READ = re.compile(r"(\d+) (?:input tokens|in the messages|of text input)")
_WRITTEN = re.compile(
    r"(?:too large: |_tokens=)(\d+)|(\d+) (?:output tokens|in the (?:completion|output))"
)

_FIRST_WAIT = 1.0
# A password with a slash in it would pass for a path, so these are refused anywhere.
_MAY_BE_SECRET = re.compile("[@?#]")
_NO_SECRETS = "must not hold a password or a key, so no @, ? or #"


@dataclass(frozen=True)
class Fault:
    status: int
    """Below 400 if the call broke off."""
    body: Any
    """The server's error object, or a text."""
    should_retry: str | None = None
    """The header ``x-should-retry``."""
    retry_after: str = ""

    @classmethod
    def of(cls, error: Exception) -> "Fault":
        headers = getattr(getattr(error, "response", None), "headers", {})
        return cls(
            getattr(error, "status_code", 0),
            getattr(error, "body", None) or str(error),
            headers.get("x-should-retry"),
            headers.get("retry-after", ""),
        )

    @property
    def message(self) -> str:
        body = self.body
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        return " ".join(str(body).split())

    def kind(self, max_tokens: int) -> Kind:
        if self.status >= 400 and self.should_retry == "true":
            return "passing"
        is_spent = self.status == 402 or (self.status, self.should_retry) == (429, "false")
        if is_spent or _QUOTA.search(str(self.body)):
            return "quota"
        if (self.status <= 400 or self.status == 403) and _FLAGGED.search(str(self.body)):
            return "flagged"
        if _CROWDED.search(self.message):
            return "crowded"
        if self.status == 413 or (self.status != 429 and _CONTEXT.search(str(self.body))):
            return "max-tokens" if self._blames(max_tokens) else "context"
        if self.status in _PASSING:
            return "failed" if self.status >= 400 and self.should_retry == "false" else "passing"
        return "setting"

    def _blames(self, max_tokens: int) -> bool:
        """Some servers want room for the prompt and the longest reply. The larger is at fault."""
        window, read, written = (each.search(self.message) for each in (_WINDOW, _READ, _WRITTEN))
        if not window:
            return False
        asked = int(written[1] or written[2]) if written else max_tokens
        if read:
            return int(read[1]) < min(asked, int(window[1]))
        return bool(written) and asked >= int(window[1])


BROKEN_STREAM = Fault(0, "the stream ended early")


class RemoteOptions(LanguageOptions):
    model_config = ConfigDict(hide_input_in_errors=True)
    operational: ClassVar = LanguageOptions.operational | {
        "concurrency",
        "retries",
        "max_wait",
        "timeout",
    }

    base_url: str | None = Field(default=None, description="The server. Unset: the SDK's default")
    temperature: float | None = Field(
        default=None, ge=0, description="Unset: none is sent, since some models refuse one"
    )
    concurrency: int = Field(default=8, ge=1, le=256, description="Calls at once, in each process")
    retries: int = Field(default=4, ge=0, le=100, description="Further tries after a passing fault")
    max_wait: float = Field(default=60, ge=0, description="The most seconds between two tries")
    timeout: float = Field(default=600, gt=0, description="Seconds of silence that break a call")

    @model_validator(mode="after")
    def _is_an_address(self) -> Self:
        """The message for a field's own validator would quote the value."""
        if _MAY_BE_SECRET.search(self.base_url or ""):
            raise ValueError(f"base_url {_NO_SECRETS}; nsr reads the key from the environment")
        if self.base_url and not re.fullmatch(r"https?://[^/\s]\S*", self.base_url):
            raise ValueError("base_url must be an address such as http://127.0.0.1:8080")
        return self


class RemoteModel(LanguageModel):
    """A subclass makes a client whose own retries are off, and streams one reply in ``send``."""

    faults: tuple[type[Exception], ...]
    """What the SDK raises when the server or the connection is at fault."""
    key_advice: str
    secrets: Sequence[str | None] = ()

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self.least_batch = 4 * self.options.concurrency
        self._has_answered = self._is_crowded = False
        self._alone = threading.Lock()

    @abstractmethod
    def send(self, messages: Any) -> Reply | Fault:
        """Give the whole reply, or a fault that the SDK did not raise."""

    def check_secrets(self) -> None:
        """The HTTP library would refuse such a key, and quote it in its error."""
        if not all(re.fullmatch(r"[!-~]+", secret) for secret in filter(None, self.secrets)):
            raise nsr.NsrError(f"the key holds a space or a stray character; {self.key_advice}")

    def address(self, url: object) -> str:
        """Check a client's address, which its SDK may have taken from the environment."""
        if _MAY_BE_SECRET.search(str(url)):
            raise nsr.NsrError(f"the server's address {_NO_SECRETS}; {self.key_advice}")
        return str(url).rstrip("/")

    def complete(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Outcome]]:
        halt, errors = threading.Event(), []

        def attend(call: Call) -> tuple[Call, Outcome | None]:
            try:
                return call, self._persist(call, halt)
            except Exception as error:
                errors.append(error)
                halt.set()
                return call, None

        # After an error the calls under way still finish, since they are paid for. The pool's
        # threads are daemons, so that Ctrl-C does not wait for them.
        with ThreadPool(min(self.options.concurrency, len(calls))) as pool:
            try:
                for call, outcome in pool.imap_unordered(attend, calls):
                    if outcome:
                        yield call, outcome
            finally:
                halt.set()
        if errors:
            raise errors[0]

    def check_failures(self, request: nsr.Request, failures: Sequence[nsr.Failure]) -> None:
        """Ask again without the problem. If that fails too, the problems were not at fault."""
        if len(failures) == 1 and failures[0].status == "error":
            return
        control = self._persist(self.call(request, is_blank=True), threading.Event())
        if control and isinstance(failure := control.result, nsr.Failure):
            advice = "once that is mended, the same command goes on"
            if failure.code == "context":
                advice = f"lower {self.name}.max_tokens (now {self.options.max_tokens}) or shots"
            raise nsr.NsrError(f"every request fails: {failure.message}; {advice}")

    def _persist(self, call: Call, halt: threading.Event) -> Outcome | None:
        wait, may_be_paid = 0.0, True
        for retry in itertools.count():
            halt.wait(wait)
            with self._alone if self._is_crowded else nullcontext():
                if halt.is_set():
                    break
                if may_be_paid:
                    self.reserve(call)
                result = self._try(call, is_last=retry == self.options.retries)
            counts = {"retried": retry} if retry else {}
            if isinstance(result, Reply):
                self._has_answered = True
                return Outcome(self.keep(call, result), counts)
            if failure := self.failure(result, retry + 1):
                return Outcome(failure, counts)
            may_be_paid, wait = result.status < 400, self.wait(result, retry)
            place = f"retry {retry + 1} of {self.options.retries} in {wait:.1f} s"
            log.warning("%s: %s; %s", self.name, self._cause(result), place)
        return None

    def _try(self, call: Call, *, is_last: bool) -> Reply | Fault:
        try:
            return self.send(call.messages)
        except self.faults as error:
            if is_last and not self._has_answered and "Connection" in type(error).__name__:
                raise nsr.NsrError(
                    f"cannot reach {self.settings['server']}; is {self.name}.base_url right?"
                ) from None
            return Fault.of(error)
        except Exception as error:  # As one problem's error, it would be paid for again.
            raise nsr.NsrError(
                f"the server's reply cannot be read: {type(error).__name__}"
            ) from error

    def failure(self, fault: Fault, tries: int) -> nsr.Failure | None:
        """Give a problem's failure, or None to try again. A fault that all would meet raises."""
        name, kind, cause = self.name, fault.kind(self.options.max_tokens), self._cause(fault)
        if kind == "crowded" and not self._is_crowded:
            self._is_crowded = True  # Calls that were tried together again would only collide.
            log.warning("%s: the server's context is full, so calls go one at a time", name)
        if kind in ("passing", "crowded") and tries <= self.options.retries:
            return None
        if kind in ("passing", "crowded", "failed"):
            return nsr.Failure("error", "server", f"{cause}, after {nsr.counted(tries, 'call')}")
        if kind == "flagged":
            return nsr.Failure("refused", "flagged", cause)
        if kind == "context":
            return nsr.Failure("unsupported", "context", cause)
        advice = f"check {name}'s options, which `nsr show {name}` lists"
        if kind == "quota":
            advice = "the account's quota is spent; once it is raised, the same command goes on"
        elif kind == "max-tokens":
            advice = f"lower {name}.max_tokens (now {self.options.max_tokens})"
        elif fault.status in (401, 403):
            advice = self.key_advice
        elif fault.status == 404 or re.search(r"model (?:identifier|id\b)", cause, re.I):
            advice = f"check {name}.model (now {self.options.model}) and {name}.base_url"
        raise nsr.NsrError(f"{cause}; {advice}") from None

    def wait(self, fault: Fault | None, retry: int) -> float:
        asked = fault.retry_after if fault else ""
        is_seconds = re.fullmatch(r"\d+(\.\d+)?", asked)
        wait = float(asked) if is_seconds else _FIRST_WAIT * 2**retry * random.uniform(0.5, 1)
        return float(min(wait, self.options.max_wait))

    def _cause(self, fault: Fault) -> str:
        text = fault.message
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "[key]")
        what = f"the server answered {fault.status}" if fault.status >= 400 else "the call failed"
        return f"{what} ({nsr.shorten(text, 300)})"
