"""The ``openai`` solver, for any server with that chat API."""

import os
from typing import Any

import httpx2
from pydantic import Field

import nsr
from nsr.plugins.llm.cache import Reply, Stop
from nsr.plugins.llm.remote import RemoteModel, RemoteOptions
from nsr.plugins.llm.solver import missing_extra

_STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}
_HOSTED = "https://api.openai.com/v1"


class OpenAiOptions(RemoteOptions):
    model: str | None = Field(default=None, description="Its name on the server; it must be set")
    effort: str | None = Field(default=None, description="A reasoning effort that the model takes")


class OpenAiSolver(RemoteModel):
    Options = OpenAiOptions
    options: OpenAiOptions
    key_advice = "set OPENAI_API_KEY to a valid key"

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        try:
            import openai
        except ImportError as error:
            raise missing_extra("openai", error) from error
        own, key = self.options, os.environ.get("OPENAI_API_KEY")
        if own.model is None:
            raise nsr.NsrError("set openai.model and, for a server of your own, openai.base_url")
        self.faults, self.secrets = (openai.APIError, httpx2.HTTPError, ValueError), [key]
        self.check_secrets()
        # A local server often wants no key, but the SDK always does.
        self._client = openai.OpenAI(
            api_key=key or "none", base_url=own.base_url, timeout=own.timeout, max_retries=0
        )
        server = self.address(self._client.base_url)
        if server == _HOSTED and not key:
            raise nsr.NsrError(f"there is no key; {self.key_advice}, or set openai.base_url")
        # The hosted reasoning models refuse the older name, and some servers know only that.
        limit = "max_completion_tokens" if server == _HOSTED else "max_tokens"
        given = {
            limit: own.max_tokens,
            "temperature": own.temperature,
            "reasoning_effort": own.effort,
        }
        self._request: Any = {"model": own.model} | {
            k: v for k, v in given.items() if v is not None
        }
        self.settings = {"api": "openai", "server": server, **self._request}

    def send(self, messages: Any) -> Reply | None:
        text, reason, refused, tokens = [], None, False, (0, 0)
        with self._client.chat.completions.create(
            **self._request, messages=messages, stream=True, stream_options={"include_usage": True}
        ) as stream:
            for chunk in stream:
                if chunk.usage:
                    tokens = (chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
                for choice in chunk.choices or ():
                    reason = choice.finish_reason or reason
                    if choice.delta:
                        text.append(choice.delta.content or choice.delta.refusal or "")
                        refused = refused or bool(choice.delta.refusal)
        if reason in (None, "abort", "error"):
            return None
        return Reply("".join(text), "refusal" if refused else _STOPS.get(reason, "end"), *tokens)
