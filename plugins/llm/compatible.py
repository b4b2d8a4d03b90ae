"""The ``openai`` solver, for any server with that API."""

import logging
import os
from typing import Any

import httpx2
from pydantic import Field

import nsr
from nsr.plugins.llm.cache import Reply, Stop
from nsr.plugins.llm.remote import BROKEN_STREAM, Fault, RemoteModel, RemoteOptions
from nsr.plugins.llm.solver import missing_extra

log = logging.getLogger(__name__)

_STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}
_HOSTED = "https://api.openai.com/v1"
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
# Ollama's smallest default context is 2,048 tokens. Of a longer prompt it keeps half as many.
_FEWEST_TOKENS_KEPT, _SAFE_CHARACTERS, _MOST_CHARACTERS_A_TOKEN = 1024, 4000, 8


class OpenAiOptions(RemoteOptions):
    model: str | None = Field(default=None, description="Its name on the server; it must be set")
    effort: str | None = Field(default=None, description="A reasoning effort that the model takes")
    completion: bool = Field(default=False, description="Send plain text, for a base model")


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
        # OpenAI's reasoning models refuse the older name, and some servers know only that.
        limit = _NEW_LIMIT if server == _HOSTED and not own.completion else _OLD_LIMIT
        if own.completion and own.effort:
            raise nsr.NsrError("plain completion takes no openai.effort")
        given = {
            limit: own.max_tokens,
            "temperature": own.temperature,
            "reasoning_effort": own.effort,
        }
        self._request: Any = {"model": own.model} | {
            k: v for k, v in given.items() if v is not None
        }
        self.settings = {"api": "openai", "server": server, **self._request}
        if own.completion:
            self.use_completion()
        self._request |= {"stop": list(self.stops)} if self.stops else {}
        self._has_warned = False

    def _open(self, messages: Any) -> Any:
        """Any endpoint may serve those models, so their refusal is what tells them apart."""
        request = self._request
        if self.is_completion:
            return self._open_plain(messages[0]["content"])
        try:
            return self._client.chat.completions.create(
                **request, messages=messages, stream=True, stream_options={"include_usage": True}
            )
        except self.faults as error:
            fault = Fault.of(error)
            is_about_name = fault.kind(self.options.max_tokens) == "setting"
            if not (is_about_name and _OLD_LIMIT in request and _NEW_LIMIT in fault.message):
                raise
        self._request = {_NEW_LIMIT if k == _OLD_LIMIT else k: v for k, v in request.items()}
        return self._open(messages)

    def _open_plain(self, prompt: str) -> Any:
        """The SDK has deprecated its method for this endpoint, which other servers keep."""
        from openai import Stream
        from openai.types import Completion

        streamed = {"prompt": prompt, "stream": True, "stream_options": {"include_usage": True}}
        return self._client.post(
            "/completions",
            body=self._request | streamed,
            cast_to=Completion,
            stream=True,
            stream_cls=Stream[Completion],
        )

    def send(self, messages: Any) -> Reply | Fault:
        text, reason, refused, tokens, is_ollama = [], None, False, (0, 0), False
        with self._open(messages) as stream:
            for chunk in stream:
                is_ollama = is_ollama or chunk.system_fingerprint == "fp_ollama"
                if chunk.usage:
                    tokens = (chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
                for choice in chunk.choices or ():
                    reason = choice.finish_reason or reason
                    if self.is_completion:
                        text.append(choice.text or "")
                    elif choice.delta:
                        text.append(choice.delta.content or choice.delta.refusal or "")
                        refused = refused or bool(choice.delta.refusal)
        if reason in (None, "abort", "error"):
            return BROKEN_STREAM
        if fault := self._check_whole(messages, tokens[0], is_ollama):
            return fault
        return Reply("".join(text), "refusal" if refused else _STOPS.get(reason, "end"), *tokens)

    def _check_whole(self, messages: Any, tokens: int, is_ollama: bool) -> Fault | None:
        """Ollama cuts a prompt to fit its context, and only the count of tokens can show that."""
        characters = sum(len(each["content"]) for each in messages)
        is_short = 0 < tokens * _MOST_CHARACTERS_A_TOKEN < characters
        advice = "for Ollama, raise OLLAMA_CONTEXT_LENGTH where the server starts"
        if is_ollama and is_short and tokens >= _FEWEST_TOKENS_KEPT:
            read = f"{tokens:,} tokens were read of {characters:,} characters"
            return Fault(0, f"the prompt was cut to fit the context length: {read}; {advice}")
        if (is_ollama or is_short) and characters > _SAFE_CHARACTERS and not self._has_warned:
            self._has_warned = True
            log.warning("%s: the server may cut a long prompt silently; %s", self.name, advice)
        return None
