"""The ``self-reflection`` strategy."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

import nsr
from nsr.plugins.strategies.tracing import outcome


class SelfReflectionOptions(nsr.Options):
    rounds: int = Field(default=1, ge=1, le=100, description="Checks after the first reply")
    prompt: Path | None = Field(default=None, description="A file with your own request to check")


class SelfReflection(nsr.Strategy):
    """Sends the problem and the previous reply back for checking. The last answer wins."""

    Options = SelfReflectionOptions
    options: SelfReflectionOptions

    def __init__(self, inner: nsr.Solver, options: Any = None) -> None:
        super().__init__(inner, options)
        if inner.converses is False:
            raise self._misuse()
        text = nsr.read_template(self.options.prompt or Path(__file__).with_name("reflection.txt"))
        self._check = nsr.Turn("user", text)

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        # The first round is the plain request, so a direct run's cached reply serves it.
        histories = [[attempt] for attempt in self.inner.solve(requests)]
        for number in range(1, self.options.rounds + 1):
            pending = [
                (
                    replace(
                        request.redraw(number), turns=(nsr.Turn("assistant", reply), self._check)
                    ),
                    history,
                )
                for request, history in zip(requests, histories, strict=True)
                if (reply := self._reply(history[-1]))
            ]
            attempts = self.inner.solve([request for request, _ in pending]) if pending else ()
            for (_, history), attempt in zip(pending, attempts, strict=True):
                history.append(attempt)
        return list(map(self._conclude, requests, histories))

    def _reply(self, attempt: nsr.Attempt) -> str:
        """Give what goes back, or nothing if the rounds end here."""
        if attempt.failure and attempt.failure.status in ("refused", "unsupported", "error"):
            return ""
        if attempt.reply is None and not attempt.replies:
            raise self._misuse()
        return (attempt.replies[-1] if attempt.reply is None else attempt.reply).strip()

    def _conclude(self, request: nsr.Request, history: list[nsr.Attempt]) -> nsr.Attempt:
        answered = [attempt for attempt in history if not attempt.failure]
        last = history[-1]
        # An error must show, so that a resumed run tries the round again.
        chosen = (
            last
            if not answered or (last.failure and last.failure.status == "error")
            else answered[-1]
        )
        steps = tuple(
            nsr.Step(f"{f'check {n}' if n else 'first'}: {outcome(self.task, each)}", each.trace)
            for n, each in enumerate(history if request.trace else ())
        )
        result = replace(
            chosen,
            details={**chosen.details, "rounds": len(history) - 1},
            trace=(nsr.Step("self-reflection", steps),) if steps else (),
        ).built_on(history)
        if chosen.answer != history[0].answer:
            return replace(
                result, counts={**result.counts, "revised": result.counts.get("revised", 0) + 1}
            )
        return result

    def _misuse(self) -> nsr.NsrError:
        return nsr.NsrError(
            f"self-reflection needs one raw reply to send back, and {self.inner.name} gives none; "
            "use a language model, and list any strategy that joins several replies before it"
        )
