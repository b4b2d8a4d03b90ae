"""Answers in free text: finding one in a reply, and what two must share to be the same."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

TEMPLATE = """\
{question}

End your reply with the final answer alone, between <answer> and </answer>."""

_WRAPPED = re.compile(
    r"```(?:[\w+-]*\n)?([^`]+)```|`([^`]+)`|\*\*([^*]+)\*\*|\*([^*]+)\*|\$\$?([^$]+?)\$\$?"
    r"|\\\(((?:(?!\\\)).)+)\\\)|\\\[((?:(?!\\\]).)+)\\\]"
    r"|\\(?:text|textbf|mathrm|mathbf|boxed)\{((?:[^{}]|\{[^{}]*\})+)\}"
    r"|\"([^\"]+)\"|'([^']+)'|\u201c([^\u201d]+)\u201d",
    re.S,
)
_MOST_WRAPPINGS = 6
# What is left of "**Answer:** 4" or "**The answer is 4**" once the marker is taken out.
_STRAY_BOLD = re.compile(r"\A[\s:]*(?:\*\*(?=[\s:]))?[\s:]*")
_EMPHASIZED = re.compile(r"(\*\*[^*]+\*\*|`[^`]+`)(?=[.,;!]?(?:\s|\Z))(?!,? (?:or|and)\b)")
# The stop of an initial or a title ends no sentence.
_EXPLANATION = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Dr|Mr|Ms|Mt|Jr|No|vs))(?<!\bMrs)[.!]\**\s+(?=[A-Z])"
    r"|,? (?:because|since)\b|, (?:as|which|so)\b"
)
_REMARK = re.compile(r"correct\b|based on|consistent with|obtained|derived|found by|not \d")
_WORKING = re.compile(r"(?:[\d\s.,()$*/^+\u00d7\u00f7\u2212-]++=)++(.+)")
_NUMBER = re.compile(
    r"([+-]?)\\?[$£€]?([+-]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[+-]?\d{1,4})?)"
    r"(?:/([1-9]\d{0,99}))?\\?(%?)",
    re.A,
)
_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|\\,|,\\!| )(?=\d{3}\b)")
_SPELLINGS = str.maketrans("\u2212\u2019\uff0c\uff1a\u3002", "-',:.", "\u200b\ufeff")


def unwrapped(text: str) -> str:
    """Remove the Markdown, LaTeX or quotation marks around a whole text, and a final full stop."""
    for _ in range(_MOST_WRAPPINGS):
        text = text.strip()
        if text.endswith(".") and text.strip(".") and not text.endswith(".."):
            text = text[:-1].rstrip()
        if not (found := _WRAPPED.fullmatch(text)):
            break
        text = found[found.lastindex or 0]
    return text


def stated(text: str, *, is_one_line: bool) -> str:
    """Give the answer with which a text begins, without the prose that it runs on into."""
    text = _STRAY_BOLD.sub("", text).partition("\n\n")[0].strip()
    if "\n" in text and not is_one_line:
        return text
    line = text.partition("\n")[0].strip()
    if found := _EMPHASIZED.match(line):
        return found[1]
    line = _EXPLANATION.split(line, maxsplit=1)[0]
    if line.count("**") == 1:
        line = line.removesuffix(".").removesuffix("**")
    return "" if _REMARK.match(line) else line


def same(first: str, second: str) -> bool:
    """Say whether two answers differ only in case, spacing or a number's form."""
    if _spelling(first) == _spelling(second):
        return True
    is_one_currency = len(set(re.findall("[$£€]", _plain(first) + _plain(second)))) < 2
    return is_one_currency and (value := number(first)) is not None and value == number(second)


def number(text: str) -> tuple[Decimal | Fraction, str] | None:
    """Give the exact value of a text that is one number, and any percent sign."""
    text = _THOUSANDS.sub(",", re.sub(r" (?=\\?%|/)|(?<=[$£€/+-]) ", "", _plain(text)))
    if not (found := _NUMBER.fullmatch(text)) or (found[1] and found[2][0] in "+-"):
        return None
    value = Decimal(found[1] + found[2].replace(",", ""))
    return (Fraction(value) / int(found[3]) if found[3] else value), found[4]


def works_out_to(text: str, value: str) -> bool:
    """Say whether a text is arithmetic that ends in this number, as ``6 * 7 = 42`` does."""
    working = _WORKING.fullmatch(unwrapped(text))
    return bool(working and number(value) and same(working[1], value))


def contains(text: str, part: str) -> bool:
    return bool(re.search(rf"(?<![\w.,-]){re.escape(_plain(part))}(?![.,]?\w)", _plain(text)))


def _plain(text: str) -> str:
    text = unwrapped(unicodedata.normalize("NFC", text).translate(_SPELLINGS))
    return " ".join(text.casefold().split())


def _spelling(text: str) -> str:
    """A space between two words or two numbers is what keeps them two. ``(b)`` is ``b``."""
    return re.sub(
        r"(?<!\w) | (?!\w)|(?<=\d) (?=\D)", "", re.sub(r"\A\((\w)\)\Z", r"\1", _plain(text))
    )
