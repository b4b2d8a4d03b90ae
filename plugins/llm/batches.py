"""Calls through Anthropic's Message Batches API, each of which is paid for once.

The cache notes a batch's calls before the batch is sent, and its id afterwards. So after a kill at
any moment, the next command finds the batch and takes its replies.
"""

import itertools
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import nsr
from nsr.plugins.llm.cache import Cache, PendingBatch, Reply
from nsr.plugins.llm.remote import Fault, RemoteModel
from nsr.plugins.llm.solver import Call, Outcome

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
# The service takes 100,000 requests and 256 MB.
_MOST_CALLS, _MOST_BYTES = 100_000, 200_000_000
_CLOCK_SKEW_SECONDS = 600
_CANCELLED = Fault(0, "its batch entry is canceled")
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class Batches:
    """``parameters`` makes a request's body from its messages, and ``read`` reads its message."""

    def __init__(
        self,
        model: RemoteModel,
        api: Any,
        parameters: Callable[[Any], dict[str, Any]],
        read: Callable[[Any], Reply],
    ) -> None:
        self._model, self._api, self._parameters, self._read = model, api, parameters, read
        self._cache: Cache = model.cache

    def collect(self, calls: Sequence[Call]) -> dict[str, Reply | Fault]:
        """Wait for the batches that hold any of these calls, and keep all of their replies."""
        results: dict[str, Reply | Fault] = {}
        cancelled = []
        for pending in self._cache.pending_batches([call.key for call in calls]):
            for batch_id in [pending.id] if pending.id else self._candidates(pending):
                if batch := self._ended(batch_id):
                    own = self._results(batch_id, set(pending.keys), calls[0].run)
                    results |= own
                    if own and (batch.cancel_initiated_at or _CANCELLED in own.values()):
                        cancelled.append(batch_id)
            self._cache.forget_batch(pending.name)
        if cancelled:
            raise nsr.StoppedError(
                f"the batch {cancelled[0]} was cancelled; "
                "every reply is kept, and the same command sends the rest again"
            )
        return results

    def complete(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Outcome]]:
        model, left, tries = self._model, list(calls), Counter[str]()
        reserved = set[str]()
        while left:
            sent = self._next_batch(left, reserved)
            broken = self._submit(sent)
            results, left, stop = self.collect(sent), left[len(sent) :], None
            # A batch that was never made has used none of the cap.
            reserved = {call.key for call in sent if broken and not results}
            for call in sent:
                counts = {"retried": tries[call.key]} if tries[call.key] else {}
                tries[call.key] += 1
                result = results.get(call.key) or broken or Fault(0, "its batch is gone")
                try:
                    if isinstance(result, Fault):
                        if not (failure := model.failure(result, tries[call.key])):
                            left.append(call)
                            continue
                        yield call, Outcome(failure, counts)
                    else:
                        yield call, Outcome(result, counts)
                except nsr.NsrError as error:
                    stop = error
            if stop:
                raise stop
            if again := sum(tries[call.key] > 0 for call in left):
                log.warning("%s: sending %s again", model.name, nsr.counted(again, "call"))
                time.sleep(model.wait(broken, max(tries.values()) - 1) if broken else 0)

    def _next_batch(self, calls: Sequence[Call], reserved: set[str]) -> list[Call]:
        """Take the first calls that fit. All of a batch is paid for, so it must fit the caps."""
        own, taken, size, tokens = self._model.options, list[Call](), 0, 0
        cap = own.max_total_tokens
        allowed = None if cap is None else cap - self._cache.tokens_spent(calls[0].run)
        for call in itertools.islice(calls, _MOST_CALLS):
            length = len(json.dumps(call.messages))
            size, tokens = size + length, tokens + length + own.max_tokens
            if taken and (size > _MOST_BYTES or (allowed is not None and tokens > allowed)):
                break
            try:
                if call.key not in reserved:
                    self._model.reserve(call)
            except nsr.StoppedError:
                if not taken:
                    raise
                break
            taken.append(call)
        return taken

    def _submit(self, calls: Sequence[Call]) -> Fault | None:
        name = self._cache.begin_batch([call.key for call in calls])
        requests = [{"custom_id": c.key, "params": self._parameters(c.messages)} for c in calls]
        try:
            batch = self._api.create(requests=requests)
        except self._model.faults as error:
            fault = Fault.of(error)
            if 400 <= fault.status < 500:  # After any other fault, the batch may exist.
                self._cache.forget_batch(name)
            return fault
        self._cache.name_batch(name, batch.id)
        log.info("%s: sent %s as %s", self._model.name, nsr.counted(len(calls), "call"), batch.id)
        return None

    def _candidates(self, pending: PendingBatch) -> list[str]:
        """Find a batch whose id was never noted. Its entries' ids show whether it is ours."""

        def look() -> list[str]:
            since = pending.started - _CLOCK_SKEW_SECONDS
            newest_first = self._api.list(limit=100)
            recent = itertools.takewhile(lambda b: b.created_at.timestamp() >= since, newest_first)
            return [
                each.id
                for each in recent
                if sum(each.request_counts.model_dump().values()) == len(pending.keys)
            ]

        return self._insist(look) or []

    def _ended(self, batch_id: str) -> Any:
        """Wait for a batch to end. None means that its results are gone."""
        for poll in itertools.count():
            batch = self._insist(lambda: self._api.retrieve(batch_id))
            if batch is None or batch.archived_at:
                return None
            if batch.processing_status == "ended":
                break
            if not poll:
                log.info("%s: waiting for %s, for up to 24 hours", self._model.name, batch_id)
            time.sleep(self._model.wait(None, min(poll, 10)))
        return batch

    def _results(self, batch_id: str, keys: set[str], run: str) -> dict[str, Reply | Fault]:
        results: dict[str, Reply | Fault] = {}
        for entry in self._insist(lambda: list(self._api.results(batch_id))) or ():
            key, result = entry.custom_id, entry.result
            if key not in keys:
                continue
            if result.type == "succeeded":
                results[key] = self._cache.keep(key, self._read(result.message), run)
            elif result.type == "errored":
                error = result.error.error
                results[key] = Fault(_STATUSES.get(error.type, 500), error.model_dump())
            else:
                results[key] = Fault(0, f"its batch entry is {result.type}")
        return results

    def _insist(self, ask: Callable[[], _Result]) -> _Result | None:
        """Repeat a request that costs nothing. None means that the batch is gone."""
        for tries in itertools.count(1):
            try:
                return ask()
            except self._model.faults as error:
                fault = Fault.of(error)
            if fault.status == 404:
                break
            if failure := self._model.failure(fault, tries):
                raise nsr.StoppedError(f"{failure.message}; the same command takes the batch up")
            time.sleep(self._model.wait(fault, tries - 1))
        return None
