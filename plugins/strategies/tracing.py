"""Wording that the strategies' traces share."""

from typing import Any

import nsr


def outcome(task: nsr.Task[Any, Any], attempt: nsr.Attempt) -> str:
    if attempt.failure:
        return f"({attempt.failure.status})"
    return str(task.dump_answer(attempt.answer))
