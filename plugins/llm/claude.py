"""The ``anthropic`` solver, and what each Claude model accepts."""

import importlib
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import anthropic
import httpx2
from pydantic import Field, model_validator

import nsr
from nsr.plugins.llm.batches import Batches
from nsr.plugins.llm.cache import Reply, Stop
from nsr.plugins.llm.remote import BROKEN_STREAM, Fault, RemoteModel, RemoteOptions
from nsr.plugins.llm.solver import Call, Outcome, missing_extra

# As in claude-sonnet-4-5-20250929, and in us.anthropic.claude-3-7-sonnet-20250219-v1:0.
_NAME = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:-(\d))?(?!\d)")
_LAST_WITH_SAMPLING = (4, 6)
_FIRST_ADAPTIVE, _FIRST_ALWAYS_THINKING = (4, 6), (5, 5)

_LEAST_BUDGET = 1024
_BATCH_PRICE_SHARE = 0.5
_PROBLEMS_PER_BATCH = 2048
_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}


def _generation(model: str) -> tuple[int, int] | None:
    name = _NAME.search(model)
    return (int(name[2]), int(name[3] or 0)) if name else None


def _is_recent(model: str) -> bool:
    return (_generation(model) or (0, 0)) > _LAST_WITH_SAMPLING


def objection(
    model: str, thinking: str | int | None, effort: str | None, temperature: float | None
) -> str | None:
    """Say why the service would refuse these settings. An unknown model is left to its server."""
    if (generation := _generation(model)) is None:
        return None
    if temperature not in (None, 1):
        if _is_recent(model):
            return f"{model} takes no temperature; unset it, or choose a model up to Claude 4.6"
        if thinking not in (None, "disabled") or (temperature or 0) > 1:
            return "Claude takes a temperature from 0 to 1, and none while it thinks"
    return _thinking_objection(model, generation, thinking, effort)


def _thinking_objection(
    model: str, generation: tuple[int, int], thinking: str | int | None, effort: str | None
) -> str | None:
    if isinstance(thinking, int) and _is_recent(model):
        return f"{model} takes no budget for thinking; set anthropic.effort instead"
    if thinking == "adaptive" and generation < _FIRST_ADAPTIVE:
        return f"{model} has no adaptive thinking; give a budget in tokens"
    if thinking == "between_tools":
        if generation != (5, 5) or "sonnet" not in model:
            return f"{model} does not take between_tools, which is for claude-sonnet-5-5 alone"
        if effort in ("xhigh", "max"):
            return "between_tools takes an effort up to high"
    always_thinks = re.search("fable|mythos", model) or (
        generation >= _FIRST_ALWAYS_THINKING and "haiku" not in model
    )
    if thinking == "disabled" and always_thinks:
        return f"{model} cannot have thinking switched off; set anthropic.effort=low instead"
    return None


def api_version(model: str, *, bedrock: bool, has_temperature: bool) -> dict[str, Any]:
    """Give the ``headers`` or ``body`` that ask for the older API, where the SDK's would fail.

    The SDK's version has no temperature, and Bedrock's older models do not know that version.
    """
    if bedrock and (has_temperature or not _is_recent(model)):
        return {"body": {"anthropic_version": "bedrock-2023-05-31"}}
    return {"headers": {"anthropic-version": "2023-06-01"}} if has_temperature else {}


class AnthropicOptions(RemoteOptions):
    operational: ClassVar = RemoteOptions.operational | {"batch"}

    model: str = Field(default="claude-sonnet-5-6", description="On Bedrock, give Bedrock's id")
    thinking: Literal["adaptive", "disabled", "between_tools"] | int | None = Field(
        default=None, description="A mode, or a budget in tokens. Unset: the model's default"
    )
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="Unset: the model's default"
    )
    bedrock: bool = Field(default=False, description="Call Amazon Bedrock, as the depth paper did")
    region: str | None = Field(default=None, description="For Bedrock. Unset: from AWS's settings")
    batch: bool = Field(
        default=False, description="Use the Message Batches API: half the price, within 24 hours"
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if isinstance(self.thinking, int) and not _LEAST_BUDGET <= self.thinking < self.max_tokens:
            raise ValueError(f"a budget for thinking is from {_LEAST_BUDGET} to below max_tokens")
        if self.region and not self.bedrock:
            raise ValueError("region needs bedrock=true")
        if self.batch and self.bedrock:
            raise ValueError("Bedrock has no Message Batches API")
        if reason := objection(self.model, self.thinking, self.effort, self.temperature):
            raise ValueError(reason)
        return self


class AnthropicSolver(RemoteModel):
    """It always streams, because the SDK refuses a large ``max_tokens`` otherwise."""

    Options = AnthropicOptions
    options: AnthropicOptions
    faults = (anthropic.APIError, httpx2.HTTPError, ValueError)
    key_advice = "set ANTHROPIC_API_KEY to a valid key"

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        own = self.options
        has_temperature = own.temperature is not None
        version = api_version(own.model, bedrock=own.bedrock, has_temperature=has_temperature)
        shared: Any = {"base_url": own.base_url, "timeout": own.timeout, "max_retries": 0}
        shared["default_headers"] = version.get("headers")
        self._client = self._bedrock(shared) if own.bedrock else self._direct(shared)
        self._request: dict[str, Any] = {"model": own.model, "max_tokens": own.max_tokens}
        if isinstance(own.thinking, int):
            self._request["thinking"] = {"type": "enabled", "budget_tokens": own.thinking}
        elif own.thinking:
            self._request["thinking"] = {"type": own.thinking}
        if own.effort:
            self._request["output_config"] = {"effort": own.effort}
        server = self.address(self._client.base_url)
        self.settings = {"api": "anthropic", "server": server, **self._request}
        self._extra_body = version.get("body", {})
        if has_temperature:  # The SDK has no argument for it.
            self.settings["extra_body"] = {"temperature": own.temperature}
            self._extra_body["temperature"] = own.temperature
        if own.stop:
            self._request["stop_sequences"] = list(own.stop)
        if own.batch:
            self.least_batch, self.price_share = _PROBLEMS_PER_BATCH, _BATCH_PRICE_SHARE

    @classmethod
    def first_batch(cls, options: AnthropicOptions) -> int | None:
        return _PROBLEMS_PER_BATCH if options.batch else None

    def _direct(self, shared: Any) -> Any:
        try:
            client = anthropic.Anthropic(**shared)
        except anthropic.AnthropicError as error:
            raise nsr.NsrError(f"{nsr.shorten(str(error), 200)}; {self.key_advice}") from None
        self.secrets = (client.api_key, client.auth_token)
        if not (client.api_key or client.auth_token or client.credentials):
            raise nsr.NsrError(f"there is no key; {self.key_advice}")
        self.check_secrets()
        return client

    def _bedrock(self, shared: Any) -> Any:
        self.key_advice = "check your AWS credentials, and your access to the model"
        try:
            boto3, errors = map(importlib.import_module, ("boto3", "botocore.exceptions"))
        except ImportError as error:
            raise missing_extra("bedrock", error) from error
        try:
            client = anthropic.AnthropicBedrock(aws_region=self.options.region, **shared)
            if not (client.api_key or boto3.Session().get_credentials()):
                raise nsr.NsrError("there are no AWS credentials; run `aws configure`")
        except ValueError:
            raise nsr.NsrError("there is no AWS region; set anthropic.region") from None
        except errors.BotoCoreError as error:
            raise nsr.NsrError(f"{error}; {self.key_advice}") from None
        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        self.secrets = (client.api_key, *map(os.environ.get, names))
        self.check_secrets()
        return client

    def complete(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Outcome]]:
        if not self.options.bedrock:
            batches = Batches(
                self,
                self._client.messages.batches,
                lambda messages: self._parameters(messages) | self._extra_body,
                _read_message,
            )
            # An earlier command's batch is paid for, whether or not this one uses batches.
            batches.collect(calls)
            found = self.cache.find([call.key for call in calls])
            yield from ((call, Outcome(found[call.key], {})) for call in calls if call.key in found)
            calls = [call for call in calls if call.key not in found]
        if calls:
            yield from batches.complete(calls) if self.options.batch else super().complete(calls)

    def _parameters(self, messages: Any) -> dict[str, Any]:
        if messages[0]["role"] == "system":
            return {**self._request, "system": messages[0]["content"], "messages": messages[1:]}
        return {**self._request, "messages": messages}

    def send(self, messages: Any) -> Reply | Fault:
        text, reason, usage = [], None, dict[str, Any]()
        with self._client.messages.create(
            **self._parameters(messages), stream=True, extra_body=self._extra_body
        ) as stream:
            for event in stream:
                if event.type == "content_block_delta" and event.delta.type == "text_delta":
                    text.append(event.delta.text)
                elif event.type == "content_block_start" and event.content_block.type == "text":
                    text.append(event.content_block.text or "")
                elif event.type == "message_start" and event.message.usage:
                    usage |= event.message.usage.model_dump(exclude_none=True)
                elif event.type == "message_delta":
                    reason = event.delta.stop_reason
                    usage |= event.usage.model_dump(exclude_none=True) if event.usage else {}
        return BROKEN_STREAM if reason is None else _reply(text, reason, usage)


def _read_message(message: Any) -> Reply:
    text = [block.text for block in message.content if block.type == "text"]
    return _reply(text, message.stop_reason, message.usage.model_dump(exclude_none=True))


def _reply(text: list[str], reason: str, usage: dict[str, Any]) -> Reply:
    read = sum(count for name, count in usage.items() if name.endswith("input_tokens"))
    return Reply("".join(text), _STOPS.get(reason, "end"), read, usage.get("output_tokens", 0))
