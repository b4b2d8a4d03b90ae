"""The rows of a JSON file, with the places and the repeated keys that ``json`` would drop."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from nsr.core.formats.text_files import TextFile
from nsr.core.values.errors import NsrError

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class Pairs(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that a repeated key is seen rather than overwritten."""


_DECODER = json.JSONDecoder(object_pairs_hook=Pairs)


def decode(text: str) -> Any:
    """Give the value or, if the text is not JSON, the ``JSONDecodeError``."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        return error
    except (RecursionError, ValueError):
        return json.JSONDecodeError("nesting or a number is too large", text, 0)


def describe(error: json.JSONDecodeError) -> str:
    return f"column {error.colno}: not JSON: {error.msg}"


def line_values(file: TextFile) -> Iterator[tuple[str, Any]]:
    """Give the number of each line of JSON Lines, and what ``decode`` makes of it."""
    return ((str(number), decode(line.rstrip())) for number, line in file.content())


def list_values(
    text: str, name: str, leads_to_list: Callable[[str, Any], bool], expected: str
) -> Iterator[tuple[str, Any]]:
    """Give the place, as in ``3 (item 2)``, and the value of each element of a file's list.

    The list may be nested in objects, in each under the one pair that ``leads_to_list``.
    """
    start, value = len(text) - len(text.lstrip()), decode(text)
    if isinstance(value, json.JSONDecodeError):
        hint = "; for one value a line, name the file .jsonl" * (value.msg == "Extra data")
        raise NsrError(f"{name}:{value.lineno}: {describe(value)}{hint}")
    while isinstance(value, Pairs):
        found = [i for i, pair in enumerate(value) if leads_to_list(*pair)]
        if len(found) != 1:
            break
        start, value = list(_members(text, start))[2 * found[0] + 1]
    if type(value) is not list:
        raise NsrError(f"{name} must be {expected}")
    line, counted = 1, 0
    for number, (offset, element) in enumerate(_members(text, start), 1):
        line, counted = line + text.count("\n", counted, offset), offset
        yield f"{line} (item {number})", element


def _members(text: str, start: int) -> Iterator[tuple[int, Any]]:
    end = start + 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield gap.end(), value
