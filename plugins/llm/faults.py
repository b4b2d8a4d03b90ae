"""What a server's error means: try again, give up on one problem, or stop the run."""

import re
from dataclasses import dataclass
from typing import Any, Literal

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
        if _QUOTA.search(str(self.body)) or (self.status, self.should_retry) == (429, "false"):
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
