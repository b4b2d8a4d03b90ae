"""Users' and plugins' text in messages, in JSON that any reader accepts, and in a notebook."""

import difflib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import groupby
from numbers import Integral, Real
from typing import Any

_PLAIN = frozenset({str, int, bool, type(None)})
# This also ends a value that contains itself.
_MOST_LEVELS = 40

_REPEAT = re.compile(r"(.{1,24}?)\1{3,}", re.DOTALL)
_WHOLE_WIDTH, _LONG_REPEAT, _COMPACT_WIDTH = 40, 16, 300

_WIDTH = 5000
_CELL = "text-align: left; vertical-align: top"
_CODE = "white-space: pre-wrap; font-family: monospace"

# What word processors and LaTeX put in place of the keyboard's signs.
TYPESET_SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{DOT OPERATOR}": "*",
}


def printable(text: str) -> str:
    """Write control and invisible characters as escapes, so that a terminal only displays them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str, width: int = 80) -> str:
    """Cut the middle out of a text that is longer than ``width``.

    Args:
        text: Any text, such as a model's reply.
        width: The most characters to keep.

    Returns:
        The text, or its two ends.

    Examples:
        >>> nsr.shorten("abcdefghijklmnopqrstuvwxyz", 14)
        'abcdef ... xyz'
    """
    if len(text) <= width:
        return text
    tail = (width - 5) // 3
    return f"{text[: width - 5 - tail]} ... {text[len(text) - tail :]}"


def repeats(text: str) -> Iterator[tuple[str, int]]:
    """Split a text into parts, each with the number of times that it stands in a row."""
    end = 0
    for match in _REPEAT.finditer(text):
        if match.start() > end:
            yield text[end : match.start()], 1
        yield match[1], len(match[0]) // len(match[1])
        end = match.end()
    if end < len(text):
        yield text[end:], 1


def compact(text: str) -> str:
    """Write the long repeats in an input with their counts. One that has none stays as it is."""

    def is_long(part: tuple[str, int]) -> bool:
        return part[1] > 1 and len(part[0]) * part[1] >= _LONG_REPEAT

    parts, written = list(repeats(text)), []
    for are_long, group in groupby(parts, is_long):
        if are_long:
            written += [f'"{word}" \N{MULTIPLICATION SIGN} {times}' for word, times in group]
        else:
            written.append(f'"{"".join(word * times for word, times in group)}"')
    short = " + ".join(written) if len(text) > _WHOLE_WIDTH and any(map(is_long, parts)) else text
    if len(short) <= _COMPACT_WIDTH:
        return short
    return f"{shorten(short, _COMPACT_WIDTH)} ({len(text):,} characters; --json has them all)"


def counted(number: int, noun: str) -> str:
    """Write a number and a noun, with an s where it needs one.

    Args:
        number: How many there are.
        noun: The singular.

    Returns:
        Such as ``1,024 steps``.
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Write a share to two decimals of a percent, without trailing zeros."""
    return f"{percentage(share, 2):g}%"


def percentage(share: float, decimals: int = 1) -> float:
    """Round a share in percent, but never up to 100, which always means all."""
    rounded = round(100 * share, decimals)
    return round(100 - 10.0**-decimals, decimals) if rounded >= 100 and share < 1 else rounded


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def suggest(name: str, valid: Iterable[str]) -> str:
    """Say which valid names are nearest to a wrong one or, if none is near, list them all."""
    choices = sorted(set(valid))
    if nearest := difflib.get_close_matches(name.lower(), choices):
        return f"did you mean {' or '.join(nearest)}?"
    return f"choose from {', '.join(choices)}" if choices else "there are none"


def json_value(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Turn NaN and infinities into None, and keys and objects that JSON lacks into text."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, Real):
        if isinstance(value, Integral):
            return int(value)
        return float(value) if math.isfinite(value) else None
    if not isinstance(value, Mapping | list | tuple):
        return value if isinstance(value, str) else str(value)
    if id(value) in within or len(within) == _MOST_LEVELS:
        return "..."
    within = (*within, id(value))
    if isinstance(value, Mapping):
        return {
            key if type(key) is str else _key(key): each
            if type(each) in _PLAIN
            else json_value(each, within)
            for key, each in value.items()
        }
    return [json_value(each, within) for each in value]


def json_text(value: Any, *, indent: int | None = None) -> str:
    return json.dumps(json_value(value), indent=indent)


def _key(key: Any) -> str:
    return json.dumps(key) if isinstance(key, int | float | None) else str(key)


def fields_html(title: str, fields: Mapping[str, Any]) -> str:
    """Give a table of JSON values by name, without the empty ones. Their text stays text."""
    rows = "".join(
        f'<tr><th style="{_CELL}">{_text(name)}</th>'
        f'<td style="{_CELL}; {_CODE}">{_text(value)}</td></tr>'
        for name, value in fields.items()
        if value not in (None, "", [], (), {})
    )
    # These classes keep a notebook from reading dollar signs as mathematics.
    heading = f"<p><strong>{_text(title)}</strong></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}<table>{rows}</table></div>'


def _text(value: Any) -> str:
    return escape("\n".join(map(printable, shorten(value_text(value), _WIDTH).split("\n"))))
