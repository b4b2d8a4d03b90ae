"""The part of a reply that is meant for the reader: no reasoning, and nothing after the turn."""

import json
import re
from collections.abc import Iterator
from typing import Any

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


def spoken(reply: str) -> str:
    """Leave out the reasoning and all after the turn's end, and put an answer in JSON in tags."""
    text = _THINKING_END.split(_THINKING.sub("", reply.replace("\r", "")))[-1]
    if _UNFINISHED_CHANNEL.search(text):
        return ""
    text = _TURN_END.split(text, maxsplit=1)[0]
    return "".join(_with_json_tagged(_RESPONSE.sub("", text).translate(_FULL_WIDTH)))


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
