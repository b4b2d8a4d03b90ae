"""Reading a model's reply. nsr finds and cleans the answer's text, and the task reads that."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nsr.core.formats.markers import Offer, is_taken_back, offers
from nsr.core.values.attempts import Attempt, Failure
from nsr.core.values.errors import LimitError
from nsr.core.values.text import shorten

# Each family of models has its own marks, such as <think>, [THINK] and <|START_THINKING|>.
_NAME = r"(?:\w{1,12}[:_])?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
_LEFT, _RIGHT = r"[<\[◁][|\uff5c]?", r"[|\uff5c]?[>\]▷]"
_END = r"(?:end|stop|close)"
_CLOSES = rf"{_LEFT}(?:(?:/|{_END}(?:_of)?_){_NAME}|{_NAME}_{_END}){_RIGHT}|<channel\|>"
# In square brackets, a word that is not in capitals is more likely a heading.
_OPENS = (
    rf"(?!{_CLOSES}|\[(?-i:[A-Z]?[a-z]))"
    rf"{_LEFT}(?:begin_of_)?{_NAME}(?:_start|_begin)?{_RIGHT}|<\|channel>thought"
)
_THINKING = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.I | re.S)
# A chat template can open the thinking itself, so that the reply only closes it. The other two
# start gpt-oss's last channel, with its special tokens and without them.
_THINKING_END = re.compile(
    rf"{_CLOSES}|<\|channel\|>final(?:<\|constrain\|>\w+)?<\|message\|>|assistantfinal", re.I
)
_UNFINISHED_CHANNEL = re.compile(r"<\|channel\|>(?:analysis|commentary)|\Aanalysis(?=[A-Z])")
_TURN_END = re.compile(
    r"<\|(?:im_end|eot_id|eom_id|end|return|endoftext|end_of_text|END_OF_TURN_TOKEN)\|>"
    r"|</s>|<eos>|<end_of_turn>|<turn\|>|<\uff5cend▁of▁sentence\uff5c>"
)
_RESPONSE = re.compile(r"<\|(?:START|END)_RESPONSE\|>|<\|(?:begin|end)_of_solution\|>")
_NEXT_QUESTION = re.compile(
    r"\n(?=[#*\s]{0,8}(?:Q|Question|Problem|Exercise|User|Human)(?: ?\d+)?\*{0,2}[:.])"
)
_JSON_START = re.compile(r'\{\s*"')
_ANSWER_KEYS = ("final_answer", "final answer", "answer")
# These may hold a step, so they count only if no answer is announced later.
_RESULT_KEYS = ("simplified", "result")
_ANNOUNCED = re.compile(r"answer\W{0,4}(?:is\b|:|>)|\\boxed", re.I)
_FULL_WIDTH = str.maketrans({"\uff1a": ":", "\uff0c": ", ", "\u3002": ". "})
_MOST_PARTS = 50

_MARKUP = re.compile(
    r"```(?:[\w+-]+(?=[ \t]*\n))?|[`$]|\*\*+|(?<!\w)__|__(?!\w)|\\[\[\]()]|</?code>|^[ \t]*> "
    r"|\\displaystyle|\\(?=~)|\.(?=\}+\Z)|[\u00ad\u200b-\u200d\ufeff\ufe0f\u2705\u2713\u2714]",
    re.M,
)
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_AROUND = ' \t\n*_"\u201c\u201d'
# "The answer is ..." takes the earlier answers back if it goes on like this, or holds a symbol.
_NO_REMARK = re.compile(
    r"(?:\w+ )?(?:not|wrong|incorrect|unknown|unclear|undefined|impossible)\b"
    r"|[^.\n]*[&|~\\∧∨¬]|\w\b",
    re.I,
)
_TAKEN_BACK = "it takes its answer back"
_MOST_PARAGRAPHS = 40


def spoken(reply: str, is_free_text: bool = False) -> str:
    """Leave out the reasoning and all after the turn's end, and put an answer in JSON in tags."""
    text = _THINKING_END.split(_THINKING.sub("", reply.replace("\r", "")))[-1]
    if _UNFINISHED_CHANNEL.search(text):
        return ""
    text = _TURN_END.split(text, maxsplit=1)[0]
    text = _RESPONSE.sub("", text).translate(_FULL_WIDTH)
    # Free text in tags may itself be JSON.
    return text if is_free_text and "<answer>" in text else "".join(_with_json_tagged(text))


def beginnings(text: str) -> Iterator[str]:
    """Give the text up to each question that the model puts itself, and then all of it."""
    for _, question in zip(range(_MOST_PARTS), _NEXT_QUESTION.finditer(text), strict=False):
        yield text[: question.start()]
    yield text


def _with_json_tagged(text: str) -> Iterator[str]:
    done = 0
    for _, start in zip(range(_MOST_PARTS), _JSON_START.finditer(text), strict=False):
        if start.start() < done:
            continue
        try:
            fields, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        named = {key.casefold(): value for key, value in fields.items()}
        # Without such a key, the object may be the task's own form of an answer.
        keys = _ANSWER_KEYS + (() if _ANNOUNCED.search(text, end) else _RESULT_KEYS)
        key = next((key for key in keys if key in named), None)
        yield text[done : start.start()]
        yield f"<answer>{_as_text(named[key])}</answer>" if key else text[start.start() : end]
        done = end
    yield text[done:]


def _as_text(value: Any) -> str:
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_reply(task: Any, problem: Any, reply: str) -> Attempt:
    """Read the answer in a language model's reply.

    Args:
        task: A ``Promptable`` task.
        problem: The problem that was asked.
        reply: All that the model wrote.

    Returns:
        An attempt with the answer, or with the failure ``unparsed``.

    Examples:
        >>> pipeline = nsr.compose("boolean")
        >>> problem = pipeline.parser.parse("1 & 0")
        >>> str(nsr.read_reply(pipeline.task, problem, "So the answer is **false**.").answer)
        'false'
    """
    text = spoken(reply, _is_free_text(task))
    for part in beginnings(text):
        # The prompt asks for tags, so a question before the first of them is part of the reasoning.
        if "<answer>" in part or "<answer>" not in text:
            attempt = _decide(task, problem, part)
            if not attempt.failure:
                break
    return replace(attempt, reply=reply)


def _decide(task: Any, problem: Any, text: str) -> Attempt:
    """All the answers must agree, from the last one that corrects or outranks those before it."""
    found, best, answer, doubt = offers(text), None, None, ""
    unread = found[-1].text if len(found) == 1 else text
    for offer in found:
        if (own := _read(task, problem, offer)) is None:
            if _voids(offer):
                best, answer, doubt, unread = None, None, "", offer.text
        elif offer.mood == "stated" and (best is None or _replaces(offer, best)):
            best, answer, doubt = offer, own, ""
        elif best is None:
            doubt = f"it does not commit to {_quoted(task.write_answer(problem, own))}"
        elif _agree(task, problem, answer, own):
            doubt = _TAKEN_BACK if offer.mood == "denied" else doubt
            if offer.mood == "stated":  # It may have been simplified further.
                answer = min(own, answer, key=lambda each: len(task.write_answer(problem, each)))
        elif offer.mood != "denied" and _agree(
            task, problem, answer, _read(task, problem, _before(best, offer))
        ):
            both = " and ".join(_quoted(task.write_answer(problem, each)) for each in (answer, own))
            doubt = f"its answers conflict: it gives both {both}"
    if best and not doubt and not is_taken_back(text, best):
        return Attempt(answer)
    reason = doubt or (_TAKEN_BACK if best else f"no answer in {_quoted(unread)}")
    return Attempt(failure=Failure("unparsed", "hedged" if best or doubt else "no-answer", reason))


def _is_free_text(task: Any) -> bool:
    return bool(getattr(task, "free_text", False))


def _read(task: Any, problem: Any, offer: Offer) -> Any:
    form = {"tag": "tagged", "bare": "bare"}.get(offer.kind, "marked")
    if _is_free_text(task):
        if "<answer>" in offer.text:  # It only mentions the tags.
            return None
        is_whole = offer.kind == "box" or (offer.kind == "unclosed" and "\n\n" not in offer.text)
        form = "implied" if offer.kind in ("conclusion", "working") else form
        return task.read_answer(problem, offer.text, "tagged" if is_whole else form)
    answers = (task.read_answer(problem, text, form) for text in _readings(offer))
    return next((answer for answer in answers if answer is not None), None)


def _agree(task: Any, problem: Any, first: Any, second: Any) -> bool:
    with suppress(LimitError):
        return second is not None and bool(task.same_answer(problem, first, second))
    return False


def _before(offer: Offer, rival: Offer) -> Offer:
    """An answer can run over several lines. A rival counts only if the answer stands without it."""
    return offer._replace(text=offer.text[: rival.start - offer.start].rstrip("= "))


def _replaces(later: Offer, earlier: Offer) -> bool:
    return later.corrects or later.rank > earlier.rank or later.kind == earlier.kind == "conclusion"


def _voids(unreadable: Offer) -> bool:
    """An answer that cannot be read voids those before it, but a remark does not."""
    if unreadable.kind == "prose" and not _NO_REMARK.match(_plain(unreadable.text)):
        return False
    is_stated = unreadable.mood == "stated" and unreadable.kind in ("box", "label", "prose")
    return is_stated or unreadable.kind == "tag"


def _quoted(text: str) -> str:
    return f"'{shorten(' '.join(text.split()))}'"


def _readings(offer: Offer) -> Iterator[str]:
    """An explanation may follow the answer, so leave off ever more paragraphs."""
    whole = _plain(offer.text)
    ends = (
        [] if offer.kind == "bare" else [gap.start() for gap in re.finditer(r"\n[ \t]*\n", whole)]
    )
    return filter(
        None, (_plain(whole[:end]) for end in [len(whole), *reversed(ends[:_MOST_PARAGRAPHS])])
    )


def _plain(text: str) -> str:
    for entity, character in _ENTITIES.items():
        text = text.replace(entity, character)
    text = _MARKUP.sub("", text).lstrip(_AROUND + ":").rstrip(_AROUND + ".!")
    # Alone, a last apostrophe may be a negation.
    is_quoted = text.startswith(("'", "\u2018")) and text.endswith(("'", "\u2019"))
    return text[1:-1] if is_quoted else text
