"""Finding the answer in a model's reply. The task then reads the text that is found."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nsr.core.attempts import Attempt, Failure
from nsr.core.text import shorten

_THINKING = re.compile(r"<(think(?:ing)?)>.*?(?:</\1>|\Z)", re.I | re.S)
_GAP = r"[\s*_`]{0,20}"
_NOUN = r"\b(?:answer|simplified(?: (?:expression|form(?:ula)?))?)"
_MARKER = re.compile(
    r"(?P<tag><\s?answer\s?>)|(?P<box>\\boxed\s?\{)"
    rf"|(?P<label>(?:{_NOUN}|\bfinal (?:result|expression)){_GAP}(?:is{_GAP})?:"
    r"|^#{1,6} (?:final )?answer[ \t]*$)"
    rf"|(?P<prose>{_NOUN}{_GAP}\bis\b)",
    re.I | re.M,
)
_CLOSING_TAG = re.compile(r"<\s?/\s?answer\s?>", re.I)
_APPROVAL = re.compile(
    r"(?!not )(?:\w+ )?(?:correct|right|verified|confirmed|unchanged|minimal|simplified|same)\b",
    re.I,
)
_MARKUP = re.compile(
    r"```(?:[\w+-]+(?=[ \t]*\n))?|[`$]|\*\*+|(?<!\w)__|__(?!\w)|\\[\[\]()]|</?code>|^[ \t]*> "
    r"|[\u00ad\u200b-\u200d\ufeff]",
    re.M,
)
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "\r": ""}
_AROUND = " \t\n*_\"'\u2018\u2019\u201c\u201d"
_MOST_MARKERS = 50
_LONGEST_BOX = 100_000


class _Candidate(NamedTuple):
    text: str
    kind: str
    """A group of ``_MARKER``, or ``open`` for a tag that is never closed."""


def read_reply(task: Any, problem: Any, reply: str) -> Attempt:
    """Read the last answer in a reply, or give the failure ``unparsed``."""
    candidates = list(_candidates(_THINKING.sub("", reply)))
    for index, (text, kind) in enumerate(candidates):
        for part in _parts(text, kind):
            if (answer := task.read_answer(problem, part, kind == "tag")) is not None:
                return Attempt(answer, reply=reply)
        # A last word that cannot be read voids the earlier answers, unless it was only a remark.
        after_tags = any(each.kind == "tag" for each in candidates[index + 1 :])
        if not (
            kind == "open" or (kind != "tag" and (after_tags or _APPROVAL.match(_plain(text))))
        ):
            break
    shown = shorten(" ".join((candidates[0].text if candidates else reply).split()))
    return Attempt(failure=Failure("unparsed", "no-answer", f"no answer in '{shown}'"), reply=reply)


def _candidates(reply: str) -> Iterator[_Candidate]:
    """Give what follows each marker, the last first. Without one, the reply is the candidate."""
    markers = list(_MARKER.finditer(reply))[-_MOST_MARKERS:]
    if not markers:
        yield _Candidate(_CLOSING_TAG.sub("", reply), "whole")
    end = len(reply)
    for marker in reversed(markers):
        text, kind, end = reply[marker.end() : end], str(marker.lastgroup), marker.start()
        if closing := _CLOSING_TAG.search(text):
            text, kind = text[: closing.start()], "tag" if kind != "box" else kind
        elif kind == "tag":
            kind = "open"
        yield _Candidate(_boxed(text) if kind == "box" else text, kind)


def _boxed(text: str) -> str:
    depth = 1
    for brace in re.finditer("[{}]", text[:_LONGEST_BOX]):
        if (depth := depth + (1 if brace[0] == "{" else -1)) == 0:
            return text[: brace.start()]
    return ""


def _parts(text: str, kind: str) -> Iterator[str]:
    """An explanation may follow the answer, after an empty line."""
    whole = _plain(text)
    first = _plain(re.split(r"\n[ \t]*\n", whole, maxsplit=1)[0])
    return filter(None, dict.fromkeys([whole] if kind == "whole" else [whole, first]))


def _plain(text: str) -> str:
    for entity, character in _ENTITIES.items():
        text = text.replace(entity, character)
    return _MARKUP.sub("", text).lstrip(_AROUND + ":").rstrip(_AROUND + ".!")
