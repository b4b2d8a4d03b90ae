"""What each Claude model accepts, as Anthropic's documentation of December 2026 has it."""

import re
from typing import Any

# As in claude-sonnet-4-5-20250929, and in us.anthropic.claude-3-7-sonnet-20250219-v1:0.
_NAME = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:-(\d))?(?!\d)")
_LAST_WITH_SAMPLING = (4, 6)
_FIRST_ADAPTIVE, _FIRST_ALWAYS_THINKING = (4, 6), (5, 5)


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
