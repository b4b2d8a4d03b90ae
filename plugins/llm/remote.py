"""What the solvers that call a server share: concurrency, retries and messages about faults."""

import itertools
import logging
import random
import re
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from multiprocessing.pool import ThreadPool
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, Field, model_validator

import nsr
from nsr.plugins.llm.cache import Reply
from nsr.plugins.llm.faults import Fault
from nsr.plugins.llm.solver import Call, LanguageModel, LanguageOptions, Outcome

log = logging.getLogger(__name__)

_FIRST_WAIT = 1.0
BROKEN_STREAM = Fault(0, "the stream ended early")
# A password with a slash in it would pass for a path, so these are refused anywhere.
_MAY_BE_SECRET = re.compile("[@?#]")
_NO_SECRETS = "must not hold a password or a key, so no @, ? or #"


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
