"""The answers that a reply offers, and how firmly it offers each."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Literal, NamedTuple


class Rank(IntEnum):
    """How plainly a text is called the answer to the whole problem."""

    UNMARKED = 0
    STEP = 1
    """It may be about a part: a box, "this simplifies to", "for the bracket, the answer is"."""
    ANSWER = 2
    HEADING = 3
    """The word "answer" starts a line."""
    FINAL = 4
    TAGGED = 5


Mood = Literal["stated", "open", "denied", "imagined"]
"""An ``open`` answer is one that the reply neither commits to nor rules out."""


class Offer(NamedTuple):
    text: str
    start: int
    """Where the text is in the reply."""
    kind: str
    """tag, unclosed, box, label, prose, conclusion, working, or bare."""
    rank: Rank
    mood: Mood = "stated"
    corrects: bool = False
    """Whether it takes back the offers before it."""


_GAP = r"[\s*_`]{0,20}"
_NOUN = (
    r"\b(?:(?:final )?answer|final (?:result|expression|value)"
    r"|simplified(?:(?: \w{1,12})? (?:expression|form|formula|result))?)"
)
_MARKER = re.compile(
    r"(?P<mention><answer>\s{0,3}(?:and|\.\.\.|…)?\s{0,3}</answer>)"
    r"|(?P<tag><\s?answer\s?>)|(?P<box>\\(?:boxed|fbox|framebox)\s?\{|<\|begin_of_box\|>)"
    rf"|(?P<label>{_NOUN}{_GAP}(?:is{_GAP})?:(?: ?\}})?"
    r"|(?<!#)####(?=[^#\n]{1,2000}\s{0,20}\Z)"
    rf"|^[^\w\n]{{0,12}}(?:final )?answer[* \t]{{0,9}}$)"
    rf"|(?P<prose>{_NOUN}{_GAP}\bis\b)",
    re.I | re.M,
)
_CLOSING_TAG = re.compile(r"<\s?/\s?answer\s?>", re.I)
# What comes just before a marker that only talks about an answer.
_ASIDE = re.compile(
    r"\b(?:(?:if|whether|of|suppose|check(?:ing)?|verify(?:ing)?) (?:the|this|my|our)"
    r"|original|previous|earlier|initial|wrong|incorrect|naive|tempting|inner|intermediate) $",
    re.I,
)
_NOT = re.compile(r"\bnot [$*\\(]{0,4}$", re.I)
# Two markers with only this between them announce one answer.
_FILLER = re.compile(
    r"(?:\\(?!top|bot)[a-z]+|[^\w\u22a4\u22a5∅]|\b(?:the|my|so|thus|therefore)\b)*+", re.I
)

# A condition governs the rest of its sentence, and a denial the rest of its clause.
_NEW_SENTENCE = re.compile(r"[.!?;]\W*?\s|(?<![:,\n])\n|\b(?:so|thus|hence|therefore|but)\b", re.I)
_NEW_CLAUSE = re.compile(r"[,:]|\band\b", re.I)
_CONDITION = re.compile(
    r"\b(?:if(?! (?:we|you) (?:evaluate|simplify|work))|assum(?:e|ing)(?! standard| the usual)"
    r"|unless|suppos(?:e|ing)|imagine|otherwise|alternatively|without th\w+|\w+ instead"
    r"|maybe|perhaps|possibly|at first|initially|naively|tempt\w+)\b",
    re.I,
)
# Someone says or thinks it. That is the reply's own answer only with "I" or "we".
_REPORTED = re.compile(
    r"(?P<own>\b(?:I|we)(?:['\u2019]d| would| can| do| \w+ly)? )?"
    r"\b(?:says?|said|thinks?|thought|(?:believe|claim|argue|insist|expect|guess)\w*)\b",
    re.I,
)
_UNREAL = re.compile(r"\b(?:if|suppose|imagine)\b.*\b(?:were|had|would)\b|^\W*(?:had|were) ", re.I)
_DENIAL = re.compile(
    r"(?:n['\u2019]t|\b(?:cannot|never|no(?! doubt)|not(?! hard| difficult)|wrong|incorrect|mistake"
    r"|hard to|nobody|myth))\b.*\b(?:that|think|believe|feel|say|claim|mean|imply|conclude|confirm"
    r"|agree|know|suggest|sure|certain|clear|convinced|way)(?:ing)?\b|\bfalse that\b"
    r"|(?<!no )(?<!without )(?<!without a )\b(?:doubt\w*|deny|disagree|reject|"
    r"unsure|unclear|uncertain|unlikely)\b",
    re.I,
)
_WRONG = r"(?:['\u2019]s| is| was) (?:wrong|incorrect|not (?:right|correct))"
_RETRACTION = re.compile(
    rf"\W*{_WRONG}"
    rf"|[^.,\n]*+(?:\W|\b(?:wait|no|but|hm+|actually|oops)\b)*+(?:that|this|which){_WRONG}"
    r"|[^.,\n]*+\W++(?:\b(?:wait|no|actually|oops|sorry)\W++)++it(?:['\u2019]s| is| should be) "
    r"(?!correct|right|fine|ok)\w+(?: \w+)?(?:[.!]|\s*\Z)",
    re.I,
)
_CORRECTION = re.compile(
    r"\b(?:wait|actually|correction|corrected|oops|sorry|or rather|second thought|no(?=[,!])"
    r"|scratch that|re-?(?:check|consider|evaluat)\w*|(?:my|made an?) (?:mistake|error)"
    rf"|the correct(?= \Z)|(?:that|this|I){_WRONG})\b",
    re.I,
)
_AFTERTHOUGHT = re.compile(r"\b(?:however|instead|mistake|wrong)\b", re.I)
# Two tags with only this between them are offered together.
_ALTERNATIVE = re.compile(
    r"[^\w\n=≡→]*\Z|.*\b(?:or|otherwise|alternatively|maybe|perhaps|possibly|else)\b"
    r"|\W*and\W*\Z",
    re.I | re.S,
)

_SPECIAL_TOKEN = (
    r"(?:[<◁«【][/|\uff5c]?[^\W\d][\w|\uff5c▁:/-]{1,40}[>▷»】]"
    r"|\[(?:/\w{1,30}|[A-Z][A-Z_ ]{5,30})\])[>\]]*"
)
_SENTENCE_END = re.compile(rf"(?<=[\w*$)`}}])[.!?]\**\s+|(?<!:)(?<!\n)\n+|{_SPECIAL_TOKEN}")
_BECOMES = r"(?:evaluates|simplifies|reduces)(?: down| further)? to"
_CONCLUSION = re.compile(
    r"(?:\b(?:(?:the|this) (?:(?:whole|entire|overall|full|given|original|final) )?"
    r"(?:expression|formula|statement|result|value)"
    r"|(?:so|thus|hence|therefore|no|actually|wait),? (?:it|this))"
    r"(?: [`$][^`$]{1,2000}[`$])?(?: \w+ly)?|^(?:it|this))"
    rf" (?:{_BECOMES}|is (?:equivalent|equal) to|equals|is|should be)\b"
    rf"|\b(?:it|this|which|everything)(?: all| then| further| \w+ly)? {_BECOMES}\b"
    r"|\b(?:no|actually|wait),? it['\u2019]s\b|^\W*(?:so|thus|hence|therefore),? (?=the |it )",
    re.I,
)
_FAREWELL = re.compile(
    r"(?:please )?let me know|(?:I )?hope (?:this|that)|feel free|that (?:is all|completes)", re.I
)
# What a sentence says after these is about one case, or is a reason.
_DIGRESSION = re.compile(
    r"\b(?:when(?:ever)?|case)\b|\b(?:for|with) \W?\w+ ?="
    r"|\b(?:because|since|using|uses)\b[^,]*\Z|=[^=]*:",
    re.I,
)
_RESULT = re.compile(
    r"=|→|:|['\u2019]s\b|\b(?:is|gives?|giving|gets?|yields?|becomes|leaves|obtain|have|to|meant?)\b",
    re.I,
)
_GOES_ON = re.compile(
    r"(?:^\W*|, )(?:so|then|thus|hence|therefore|but|finally|(?!check|verif)\w+ing(?!\W*:)"
    r"|I meant?|scratch that|(?:edit|correction)(?=:))\b",
    re.I,
)
_ONE_WORD = re.compile(
    r"(\W*(?:(?:so|thus|hence|therefore|no|wait|actually|sorry)[,:]? )+)?\W*\w+(?:[.,]\d+)*\W*",
    re.I,
)
_EQUATION = re.compile(r"\s*+[^\n.=]*+\s*+=")
_MOST_MARKERS, _MOST_CONCLUSIONS, _LONGEST_GAP, _LONGEST_LEAD = 50, 5, 80, 300


def offers(reply: str) -> list[Offer]:
    """Give the offers in their order. Without a marker, the whole reply is one."""
    marked = list(_marked(reply)) or [Offer(_CLOSING_TAG.sub("", reply), 0, "bare", Rank.UNMARKED)]
    found, tag_end = [], None
    for offer in [*marked, *_closing(reply, marked[-1])]:
        if offer.rank == Rank.TAGGED:
            tag_end = None if offer.kind == "unclosed" else offer.start + len(offer.text)
        elif tag_end is not None:
            # The prompt asks for tags, so what follows them is a remark unless it corrects them.
            gap = reply[tag_end : offer.start]
            has_cue = offer.kind != "conclusion" and _AFTERTHOUGHT.search(gap)
            if offer.mood == "stated" and (offer.corrects or offer.rank >= Rank.HEADING or has_cue):
                found.append(offer._replace(corrects=True))
            continue
        found.append(offer)
    return found


def is_taken_back(reply: str, offer: Offer) -> bool:
    """Whether the reply goes on to call an untagged offer wrong."""
    after = offer.start + (len(offer.text) if offer.kind == "box" else 0)
    return offer.rank != Rank.TAGGED and bool(_RETRACTION.match(reply, after))


def _marked(reply: str) -> Iterator[Offer]:
    markers = list(filter(_gives_answer, _MARKER.finditer(reply)))[-_MOST_MARKERS:]
    ends = [*(marker.start() for marker in markers[1:]), len(reply)]
    opening: list[re.Match[str]] = []
    previous, was_tagged = 0, False
    for marker, end in zip(markers, ends, strict=False):
        text, kind = reply[marker.end() : end], str(marker.lastgroup)
        opening.append(marker)
        closing = _CLOSING_TAG.search(text)
        if end < len(reply) and kind != "box" and _FILLER.fullmatch(text):
            continue
        rank = Rank.TAGGED if closing else max(map(_rank, opening))
        if kind == "box":
            text = _boxed(text)
        elif closing:
            text, kind = text[: closing.start()], "tag"
        elif kind == "tag":
            kind = "unclosed"
        gap = reply[previous : opening[0].start()]
        corrects, lead = bool(_CORRECTION.search(gap)), _lead(reply, opening[0].start())
        mood = "stated" if _starts_line(opening[0]) else _mood(lead)
        if rank == Rank.TAGGED:
            # Tags need no cue. Only a second pair can be an alternative or a what-if.
            is_second, corrects = was_tagged and not corrects, True
            mood = ("open" if _offers_both(gap) else mood) if is_second else "stated"
        if mood != "imagined":
            yield Offer(text, marker.end(), kind, rank, mood, corrects)
        previous = marker.end() + (closing.end() if closing else 0)
        opening, was_tagged = [], bool(closing)


def _gives_answer(marker: re.Match[str]) -> bool:
    before = _lead(marker.string, marker.start())[-20:]
    if marker.lastgroup in ("tag", "box"):
        return not _NOT.search(before)
    return marker.lastgroup != "mention" and not _ASIDE.search(before)


def _rank(marker: re.Match[str]) -> Rank:
    words, lead = marker[0].lower(), _lead(marker.string, marker.start())
    if marker.lastgroup == "tag":
        return Rank.TAGGED
    if "final" in words or words == "####":
        return Rank.FINAL
    if "answer" not in words:
        return Rank.STEP
    if _starts_line(marker):
        return Rank.HEADING
    return Rank.ANSWER if _FILLER.fullmatch(_NEW_SENTENCE.split(lead)[-1]) else Rank.STEP


def _starts_line(marker: re.Match[str]) -> bool:
    line = _lead(marker.string, marker.start()).rpartition("\n")[2]
    return marker.lastgroup == "label" and not re.search(r"\w", line)


def _lead(reply: str, position: int) -> str:
    return reply[max(0, position - _LONGEST_LEAD) : position]


def _mood(lead: str) -> Mood:
    """Judge an offer by the words that lead up to it."""
    sentence = _NEW_SENTENCE.split(lead)[-1]
    if _UNREAL.search(sentence):
        return "imagined"
    if _DENIAL.search(clause := _NEW_CLAUSE.split(sentence)[-1]):
        return "denied"
    is_reported = any(not each["own"] for each in _REPORTED.finditer(clause))
    return "open" if is_reported or _CONDITION.search(sentence) else "stated"


def _offers_both(gap: str) -> bool:
    return len(gap) <= _LONGEST_GAP and "rather" not in gap and bool(_ALTERNATIVE.match(gap))


def _closing(reply: str, last: Offer) -> Iterator[Offer]:
    """Give what the reply ends on. Only a sentence about the whole problem states an answer."""
    start, sentence = _last_sentence(reply)

    def rest(offset: int, kind: str, rank: Rank, mood: Mood) -> Iterator[Offer]:
        position, lead = start + offset, _lead(sentence, offset)
        is_new = position > last.start or last.kind == "bare"
        if is_new and _mood(lead) == "stated" and not _DIGRESSION.search(lead):
            corrects = bool(_CORRECTION.search(reply[last.start : position]))
            yield Offer(sentence[offset:], position, kind, rank, mood, corrects)

    for conclusion in list(_CONCLUSION.finditer(sentence))[-_MOST_CONCLUSIONS:]:
        yield from rest(conclusion.end(), "conclusion", Rank.STEP, "stated")
    if last.kind == "bare":
        return
    # A special token after the last marker may end reasoning of a form that nsr does not know.
    tokens = list(re.compile(_SPECIAL_TOKEN).finditer(reply, last.start))
    if tokens:
        yield Offer(reply[tokens[-1].end() :], tokens[-1].end(), "working", Rank.UNMARKED, "open")
    if word := _ONE_WORD.fullmatch(sentence):
        yield from rest(len(word[1] or ""), "working", Rank.UNMARKED, "open")
    is_step = (last.kind, last.rank) == ("box", Rank.STEP) or _EQUATION.match(last.text)
    if is_step or tokens or _GOES_ON.search(sentence):
        for result in list(_RESULT.finditer(sentence))[-1:]:
            yield from rest(result.end(), "working", Rank.UNMARKED, "open")


def _last_sentence(reply: str) -> tuple[int, str]:
    cuts = [0, *(at for end in _SENTENCE_END.finditer(reply) for at in end.span()), len(reply)]
    for start, end in zip(cuts[-2::-2], cuts[::-2], strict=True):
        sentence = reply[start:end].lstrip()
        is_aside = _FAREWELL.match(sentence) or _UNREAL.search(sentence[:_LONGEST_LEAD])
        if sentence and not is_aside:
            return end - len(sentence), sentence
    return 0, ""


def _boxed(text: str) -> str:
    depth = 1
    for brace in re.finditer(r"[{}]|<\|end_of_box\|>", text):
        if (depth := depth + (1 if brace[0] == "{" else -1)) == 0:
            return text[: brace.start()]
    return ""
