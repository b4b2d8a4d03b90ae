"""Reading the premises that a language model selects, as sentences or as numbers."""

import json
import re
from functools import lru_cache

import nsr
from nsr.plugins.syllogism.language.grammar import STYLES, read_sentence
from nsr.plugins.syllogism.language.sentences import split_sentences
from nsr.plugins.syllogism.language.terms import Terms
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Proposition, Use
from nsr.plugins.syllogism.logic.query import Query, Selection

DOES_NOT_FOLLOW, NO_PREMISES = "does not follow", "follows without premises"

_DENIAL = re.compile(
    r"(?:(?:no[,.] )?(?:the (?:hypothesis|conclusion)|it|this) (?:is )?)?"
    r"(?:does(?: not|n.t) follow(?: from the (?:given )?\w+)?"
    r"|invalid|not (?:valid|provable)|no|none|nothing(?: follows)?|no premises|\[\]|\{\}|∅)",
    re.I,
)
_LEAD = re.compile(
    r"(?:(?:yes|valid|(?:it |the hypothesis )?follows(?: from)?)\b[\s.,:;]*){0,2}", re.I
)
_FONT = re.compile(r"\\(?:text|math)\w{0,2}\{([^{}]*)\}|\\(?:[,; ]|left|right)|\\(?=[{}])")
_NUMBER = r"(\d{1,7})(?: ?(?:[-\u2013]|to) ?[pP#]?(\d{1,7}))?"
_NUMBERS = re.compile(rf"(?:premises?|and|[p#]|[-\s,;:._&*•()\[\]{{}}]|{_NUMBER}(?!\d))++", re.I)
_COUNTER = re.compile(r"^[ \t]*\d+[.)][ \t]+(?=premise|[p#\[(]?\d)", re.I | re.M)
# Where a verdict or a list of numbers runs on into prose. A line with a number may be more of it.
_PROSE = re.compile(
    r"[.,;]? (?:because|since|(?:are|is) (?:needed|enough))\b|\n[^\d\n]*(?:\n|$)", re.I
)
_NOT_IN_BASE = 0


def read_selection(query: Query, text: str, form: str) -> Selection | None:
    text = _from_json(text) or text
    text = _FONT.sub(lambda markup: markup[1] or " ", text).strip()
    first = text if form == "bare" else _PROSE.split(text, maxsplit=1)[0].rstrip(". ")
    if _DENIAL.fullmatch(first):
        return Selection(False)
    if first.lower() == NO_PREMISES:
        return Selection(True)
    text, first = (_LEAD.sub("", each, count=1) for each in (text, first))
    positions = (
        _numbers(query, text)
        or _sentences(query, text, form == "tagged")
        or (_numbers(query, first) if form == "marked" else None)
    )
    return Selection(True, tuple(positions)) if positions else None


def _from_json(text: str) -> str | None:
    """Reword the JSON that nsr's own records hold."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return None
    match fields:
        case {"follows": False}:
            return DOES_NOT_FOLLOW
        case {"premises": list(numbers)} if all(type(each) is int for each in numbers):
            empty = NO_PREMISES if fields.get("follows") else DOES_NOT_FOLLOW
            return ", ".join(map(str, numbers)) or empty
    return None


def _numbers(query: Query, text: str) -> set[int]:
    beyond, positions = len(query.premises) + 1, set[int]()
    for first, last in (
        re.findall(_NUMBER, _COUNTER.sub("", text)) if _NUMBERS.fullmatch(text) else ()
    ):
        if last and int(last) < int(first):
            return set()
        positions.update([int(first), *range(int(first), min(int(last or first), beyond) + 1)])
    return positions


def _sentences(query: Query, text: str, tagged: bool) -> set[int]:
    """The words decide: a number before a sentence may only count the items of the list."""
    text = re.sub(r"(?<=[\w.]) ?\((?:premise ?|p)?\d+\)", " ", text, flags=re.I)
    try:
        sentences = [each for each in split_sentences(text) if not each.concludes]
        statements = [read_sentence(text, each, STYLES) for each in sentences]
    except nsr.ParseError:
        return set()
    ends = [0, *(each.end for each in sentences)]
    gaps = [text[end : each.start] for end, each in zip(ends, sentences, strict=False)]
    if any(re.search(r"\d\D+\d|\d\W?(?:,|and)", gap) for gap in gaps) or re.match(
        r"\W*\d", text[ends[-1] :]
    ):
        return set()  # Some premises are given by number alone, and would be lost.
    known, position_of = _index(query.base)
    claims = Terms(statements, known).propositions
    terms = {term for claim in claims for term in claim[1:]}.difference(query.hypothesis[1:])
    if not tagged and not terms <= query.base.terms.keys():
        return set()
    # With no quantifier, a sentence that is no premise is more likely a remark than a choice.
    pairs = zip(statements, claims, strict=True)
    if any(Use.BARE in each.citation.uses[0] and claim not in position_of for each, claim in pairs):
        return set()
    return {position_of.get(claim, _NOT_IN_BASE) for claim in claims}


@lru_cache(maxsize=1)
def _index(base: Base) -> tuple[Terms, dict[Proposition, int]]:
    """An E or I premise may be turned round. Of equal premises, the first is meant."""
    numbered = list(enumerate(base.premises, 1))[::-1]
    position_of = {each.converse: n for n, each in numbered if each.quantifier in "EI"}
    position_of |= {each: n for n, each in numbered}
    return Terms.of(base.terms), position_of
