"""What the solvers that call a server share: concurrency, retries, and what each fault means."""

import logging
import random
import re
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

import nsr
from nsr.plugins.llm.cache import Reply
from nsr.plugins.llm.solver import Call, LanguageModel, LanguageOptions, Outcome

log = logging.getLogger(__name__)

_FIRST_WAIT = 1.0
# Below 400 are the errors that arrive within a stream which began well.
_PASSING = (*range(400), 408, 409, 429, *range(500, 600))
_TOO_LONG = re.compile(r"prompt is too long|input is too long|context (?:length|size|window)", re.I)


class RemoteOptions(LanguageOptions):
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

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, value: str | None) -> str | None:
        if value and not re.match(r"https?://\S", value):
            raise ValueError("expected an address such as http://127.0.0.1:8080")
        return value


class RemoteModel(LanguageModel):
    """A subclass makes a client whose own retries are off, and streams one reply in ``send``."""

    faults: tuple[type[Exception], ...]
    """What the SDK raises when the server or the connection is at fault."""
    key_advice: str
    secrets: Sequence[str | None] = ()

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        self.least_batch = 4 * self.options.concurrency
        self._has_answered = False

    @abstractmethod
    def send(self, messages: Any) -> Reply | None:
        """Give the whole reply, or None if the stream ended without saying why."""

    def check_secrets(self) -> None:
        """The HTTP library would refuse such a key, and quote it in its error."""
        if not all(re.fullmatch(r"[!-~]+", secret) for secret in filter(None, self.secrets)):
            raise nsr.NsrError(f"the key holds a space or a stray character; {self.key_advice}")

    def address(self, url: object) -> str:
        """Check a client's address, which goes into manifests and messages."""
        if (parts := urlsplit(str(url))).password or parts.username or parts.query:
            raise nsr.NsrError(f"a base_url must not hold a password or a key; {self.key_advice}")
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

    def _persist(self, call: Call, halt: threading.Event) -> Outcome | None:
        retries, wait, may_be_paid = self.options.retries, 0.0, True
        for retry in range(retries + 1):
            if halt.wait(wait):
                return None
            if may_be_paid:
                self.reserve(call)
            counts = {"retried": retry} if retry else {}
            try:
                reply, fault = self.send(call.messages), None
            except self.faults as error:
                reply, fault = None, error
            except Exception as error:  # As one problem's error, it would be paid for again.
                raise nsr.NsrError(
                    f"the server's reply cannot be read: {type(error).__name__}"
                ) from error
            if reply:
                self._has_answered = True
                return Outcome(self.keep(call, reply), counts)
            status, cause = getattr(fault, "status_code", 0), self._cause(fault)
            if status not in _PASSING:
                return Outcome(self._lasting(status, cause), counts)
            may_be_paid, wait = status < 400, self._wait(fault, retry)
            if retry < retries:
                log.warning(
                    "%s: %s; retry %d of %d in %.1f s", self.name, cause, retry + 1, retries, wait
                )
        if not self._has_answered and "Connection" in type(fault).__name__:
            raise nsr.NsrError(
                f"cannot reach {self.settings['server']}; is {self.name}.base_url right?"
            )
        message = f"{cause}, after {nsr.counted(retries + 1, 'call')}"
        return Outcome(nsr.Failure("error", "server", message), counts)

    def _lasting(self, status: int, cause: str) -> nsr.Failure:
        """A prompt that is too long costs one problem. Any other refusal would meet them all."""
        if status == 413 or (_TOO_LONG.search(cause) and "max_tokens" not in cause):
            return nsr.Failure("unsupported", "context", cause)
        advice = f"check {self.name}'s options, which `nsr show {self.name}` lists"
        if status in (401, 403):
            advice = self.key_advice
        elif status == 404 or re.search(r"model (?:identifier|id\b)", cause, re.I):
            advice = f"check {self.name}.model (now {self.options.model}) and {self.name}.base_url"
        raise nsr.NsrError(f"{cause}; {advice}") from None

    def _cause(self, fault: Exception | None) -> str:
        if fault is None:
            return "the stream broke off"
        body = getattr(fault, "body", None)
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        text = " ".join(str(body or fault).split())
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "[key]")
        status = getattr(fault, "status_code", 0)
        lead = f"the server answered {status}" if status >= 400 else "the call broke off"
        return f"{lead} ({nsr.shorten(text, 300)})"

    def _wait(self, fault: Exception | None, retry: int) -> float:
        asked = getattr(getattr(fault, "response", None), "headers", {}).get("retry-after", "")
        is_seconds = re.fullmatch(r"\d+(\.\d+)?", asked)
        wait = float(asked) if is_seconds else _FIRST_WAIT * 2**retry * random.uniform(0.5, 1)
        return float(min(wait, self.options.max_wait))
