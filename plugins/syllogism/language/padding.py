"""Wording that adds nothing: around a sentence, inside it, and before a term.

The patterns match words joined by single spaces, with one after the last.
"""

import re
from collections.abc import Callable
from functools import cache

_TRULY = (
    r"(?:also|indeed|certainly|definitely|surely|undoubtedly|undeniably|unquestionably|actually"
    r"|in fact|in reality|of course|without (?:a )?doubt|without exception|by definition"
    r"|by (?:its |their )?(?:very )?nature) "
)
# Before an adjective these add something, as in "clearly visible".
_SURELY = rf"(?:{_TRULY}|(?:clearly|obviously|absolutely|truly) )"
_HOW = (
    r"(?:(?:, )?(?:therefore|thus|hence|then) (?:, )?"
    rf"|(?:logically|necessarily|directly|safely|validly|now) |{_SURELY})*"
)
_THIS = (
    r"(?:all (?:of )?)?(?:this|that|these|the above|the)(?: two)?(?: premises| statements| facts)?"
)
_IT_IS = r"(?:it is|it's)"
_SO = (
    r"(?:true|the case|certain|clear|evident|obvious|undeniable|indisputable|established|given"
    r"|(?:well[ -])?known|an? (?:(?:well[ -])?known |established |undeniable )?(?:fact|truth)"
    r"|a certainty|a true statement) that "
)
_CONCLUDE = r"(?:conclude|deduce|infer)"
_CONCLUDED = r"(?:concluded|deduced|inferred)"
_LOGICAL = r"(?:(?:only|logical|necessary|valid|direct|inescapable|unavoidable) )*"
_RESULT = rf"{_LOGICAL}(?:conclusion|consequence|inference|deduction|implication)"

OPENER = re.compile(
    rf"{_IT_IS} (?:{_SURELY}|necessarily |always |equally |universally )*{_SO}"
    rf"|(?:we (?:also )?know|we are (?:given|told)|the (?:fact|truth) is|it holds) that "
    rf"|(?P<inferred>it must (?:{_SURELY}|necessarily )?be (?:{_SO}|that )"
    rf"|(?:(?:we|one) can (?:{_SURELY})?(?:say|state)"
    rf"|it can (?:{_SURELY})?be (?:said|stated)) that )"
    rf"|(?:however|moreover|furthermore|additionally|in addition|likewise|similarly|now|yet"
    rf"|besides|nevertheless|meanwhile|at the same time|on the other hand) (?=, |all |no |some )"
    rf"|{_SURELY}(?=[,.] |(?:all|every|each|any|no|none|not|some|there|it) )"
)
"""What can stand before any sentence."""

CONCLUSION = re.compile(
    rf"(?:from|based on|given|because of) {_THIS} (?=, |it |we |one )"
    rf"|it {_HOW}(?:must {_HOW}follow|follows) {_HOW}(?:from {_THIS} )?that "
    rf"|(?:it {_HOW}(?:can|may|must) {_HOW}be|{_IT_IS}) {_HOW}{_CONCLUDED} (?:from {_THIS} )?that "
    rf"|(?:we|one) {_HOW}(?:(?:can|may|must) {_HOW})?{_CONCLUDE} (?:from {_THIS} )?that "
    rf"|(?:{_THIS}|which) {_HOW}(?:means?|impl(?:y|ies)|entails?|shows?|proves?|demonstrates?"
    rf"|makes it true|(?:leads?|has led) (?:us )?to (?:the {_RESULT}|{_CONCLUDE})) that "
    rf"|(?:the|an?) {_RESULT} (?:of this )?{_HOW}is {_HOW}that |{_IT_IS} {_HOW}an? {_RESULT} that "
    rf"|(?:{_IT_IS}|it must) (?:, )?(?:therefore|thus|hence|then) (?:, )?(?:be )?{_SO}"
    rf"|as a {_LOGICAL}(?:result|consequence) (?:of this )?|for (?:this|that) reason "
    rf"|in conclusion |as such (?=,)"
)
"""What can stand before the hypothesis only."""

ASIDE = re.compile(rf", (?:{_SURELY}|(?:however|in turn|too|though) ), ")
LONGEST = 16
"""The most words in any of these three."""

_THINGS = r"(?:things?|objects?|items?|entity|entities|something)"
# These add nothing to a noun, but "creatures that are red" are not all that is red.
_BEINGS = r"(?:individuals?|creatures?|beings?|persons?|people|someone|somebody)"
_EMPTY = rf"(?:{_THINGS}|{_BEINGS})"
_WHO = r"(?:that|which|who)"
_CLASS = r"the (?:entire |whole )?(?:category|class|set|group|classification) of"
_BE = r"(?:is|are)"
_AFFIRMED = r"(?!(?:.* )?(?:no|not|none|nothing|nobody|never) )"
_MAIN_BE = rf"(?<!that )(?<!who )(?<!which ){_BE}"
_NOUN = r"(?=an? |(?:[^ ]+ )*[^ ]+[^su ]s ?$)"
_SORTED = r"(?:classified|categori[sz]ed|classed|defined|identified) as"
_MOST_WORDS, _LONGEST_TERM = 100, 300


Rules = Callable[[], list[tuple[re.Pattern[str], str]]]


def _rules(*rules: tuple[str, str]) -> Rules:
    """Compile on first use, since that takes longer than most problems."""
    return cache(lambda: [(re.compile(pattern, re.I), result) for pattern, result in rules])


_PLAIN = _rules(
    (r"^it['\N{RIGHT SINGLE QUOTATION MARK}]s ", "it is "),
    (
        r"^(there (?:is|are|exists?) )?(?:absolutely|certainly|definitely) (?=no|all|every|some)",
        r"\1",
    ),
    (r"^(?:any and all|all and any) ", "all "),
    (r"^(?:each and )?(?:every|each) (?:single |last )?one of ", "each of "),
    (r"^not (every|any)thing (?=that |which )", r"not \1 thing "),
    (rf"^all (?=that {_BE} .+ {_BE} )", "all things "),
    (r"^(all|some|none) (of )?those who ", r"\1 \2people who "),
    (r"^(all|some|none) (of )?those (?=that |which )", r"\1 \2things "),
    (r"^there do(?:es)? not exist (?:an?|any) (?:single )?", "there is no "),
    (
        r"^(?:there is nothing that|nothing) is both an? (.+) and (an? .+)",
        r"no \1 is \2",
    ),
    (
        rf"^there [^ ]+ (?:some |an? |at least one )?{_EMPTY} {_WHO} ({_BE}) "
        r"both (?:an? )?(.+) and ",
        r"some \2 \1 ",
    ),
    (r"^a certain number of ", "some of "),
    (r"^not even (?=one |a single )", "not "),
    (r"^(there are )?zero (?=of |[^ ]+s (?:are|do|can|have|that|which|who) )", r"\1no "),
    (r"^a (?:certain )?(?:portion|subset|segment|part) of (?:all )?(?=.* are )", "some of "),
    (rf" ({_BE}|can) (?:(?:{_SURELY})+{_NOUN}|(?:{_TRULY})+(?=[^ ]))", r" \1 "),
    (rf"^(no .* {_MAIN_BE}) any (?=(?:type|kind|sort|form) of )", r"\1 "),
    (rf"^({_AFFIRMED}.* {_BE}) (?:always|necessarily|inherently|invariably) {_NOUN}", r"\1 "),
    (r" (?:without exception|by definition) $", " "),
    (rf"( {_BE} .+) (?:too|as well) $", r"\1 "),
    (rf"^((?:no|none|nothing|not a single) .* {_BE}) ever ", r"\1 "),
    (rf" ({_BE}) (?:in no way|by no means|under no circumstances) {_NOUN}", r" \1 never "),
    (rf"^(?:any|all|every|each) (.* {_MAIN_BE}) never ", r"no \1 "),
    (r"^an? ([^ ]+ (?:that is an? [^ ]+ )?is) never ", r"no \1 "),
    (r"^(?!(?:some|certain|no|none|not|one|at|there|only|it) )(.* are) never ", r"\1 not "),
    (rf" does not (?:belong to|fall (?:under|into|within)) (?={_CLASS} )", " is not in "),
    (rf" do not (?:belong to|fall (?:under|into|within)) (?={_CLASS} )", " are not in "),
    (rf" (?:belongs to|falls (?:under|into|within)) (?={_CLASS} )", " is in "),
    (rf" (?:belong to|fall (?:under|into|within)) (?={_CLASS} )", " are in "),
    (rf" ({_BE}(?: not)?) {_SORTED} ", r" \1 "),
    (
        rf"^(there [^ ]+ (?:[^ ]+ ){{0,3}}?){_EMPTY} {_WHO} {_BE} (?:an? )?"
        rf"(.+?) (?:{_WHO}|and|but) ",
        r"\1\2 that ",
    ),
    (rf"^there is no overlap between (?:{_CLASS} )?(.+) and (?:{_CLASS} )?(.+)", r"no \1 are \2"),
    (
        rf"^(?:{_CLASS} )?(.+) and (?:{_CLASS} )?(.+) (?:do not overlap|are mutually exclusive) $",
        r"no \1 are \2 ",
    ),
    (
        rf"^{_CLASS} (.+) is (?:entirely |completely |wholly )?"
        rf"(?:a subset of|(?:contained|included) (?:in|within)) (?:{_CLASS} )?(.+)",
        r"all \1 are \2",
    ),
    (
        rf"^among (?:{_CLASS} |the )?(.+) , (some|all|none|each|at least one) (?:of them )?"
        rf"(?=(?:{_BE}|do|does|have|has|can) )",
        r"\2 of \1 ",
    ),
    (r"^it is impossible for (?:an?|any) (.+) to be ", r"no \1 can be "),
)
_SINGLE = _rules(
    (rf"^((?:not |each and )?(?:every|each)) (?:single|last) (?!{_BE} )", r"\1 "),
)
_DEEMED = r"(?:considered(?: to be| as)?|called|(?:regarded|known) as|(?:said|known|deemed) to be)"
_LOOSE = _rules(
    (rf" ({_BE}(?: not)?) {_DEEMED} (?!(?:to|by|for|in|on|upon|at|with) )(?=[^ ])", r" \1 "),
    (rf" can (not )?be (?:{_DEEMED}|{_SORTED}) (?=an? )", r" is \1"),
    (rf" can (not )?be (?:{_DEEMED}|{_SORTED}) (?=[^ ])", r" are \1"),
    (rf"^(?!{_AFFIRMED})(.*) can (not )?be (?=an? )", r"\1 is \2"),
    (rf"^(?!{_AFFIRMED})(.*) can (not )?be {_NOUN}", r"\1 are \2"),
)


_DENIED = _rules(
    (r"^(there (?:is|are|exists?) )?(?:any|even one|(?:even )?a single) ", r"\1some "),
    (r"^any(thing|one|body) ", r"some\1 "),
)


_DENIED_STRESS = re.compile(
    rf"\b(?:no|not|none|nothing|nobody|never|zero|false|untrue) .*\b(?:{_BE}|can) "
    r"(certainly|definitely|surely|undoubtedly|undeniably|unquestionably|clearly|obviously|always"
    r"|necessarily|inherently|invariably|without (?:a )?doubt|by definition"
    r"|by (?:its |their )?(?:very )?nature) (?!not )",
    re.I,
)


def denied_stress(words: list[str]) -> str | None:
    """Find such as "certainly" after a negation, which may deny only the certainty."""
    found = _DENIED_STRESS.search(" ".join(words[:_MOST_WORDS]))
    return found[1].lower() if found else None


def after_denial(words: list[str]) -> list[str]:
    """After "it is not true that", "any" means "even one", as it can in a question."""
    return _rewritten(words, _DENIED)


def plain(words: list[str]) -> list[str]:
    """Reword a sentence in the forms of the grammar, with the same meaning.

    >>> " ".join(plain("A stone is in fact never alive".split()))
    'no stone is alive'
    """
    return _rewritten(words, _PLAIN)


def without_single(words: list[str]) -> list[str]:
    """Read "every single" as "every", which it is except in such as "every single mother"."""
    return _rewritten(words, _SINGLE)


def loosely(words: list[str]) -> list[str]:
    """Read "is considered", "cannot be" and their like as "is" and "is not", which is a guess."""
    return _rewritten(words, _LOOSE)


def _rewritten(words: list[str], rules: Rules) -> list[str]:
    if len(words) > _MOST_WORDS and rules is not _DENIED:
        return words
    # No word has a line break, so one can stand for a space inside a quoted name.
    text = "".join(word.replace(" ", "\n") + " " for word in words)
    for pattern, result in rules():
        if pattern.search(text):  # Much quicker than a substitution that finds nothing.
            text = pattern.sub(result, text)
    return [word.replace("\n", " ") for word in text.split(" ")[:-1]]


_BEFORE_A_TERM = re.compile(
    rf"(?:(?:(?:{_THINGS} {_WHO}|those (?:that|which)) {_BE} |{_BEINGS} {_WHO} {_BE} {_NOUN}"
    rf"|{_EMPTY} (?:{_SORTED}|known as) "
    rf"|(?:(?:included |contained )?(?:in|within)|members? of) {_CLASS} "
    rf"|(?:type|kind|sort|form|instance|example)s? of (?!the ))(?:an? )?)+(?=\S)",
    re.I,
)
_BEFORE_A_VERB = re.compile(rf"(?:{_THINGS} {_WHO}|those (?:that|which)) (?=\S)", re.I)


def unpadded(term: str) -> tuple[str, str]:
    """Part a term into its padding and the rest.

    >>> unpadded("object that is a type of car"), unpadded("items which fly")
    (('object that is a type of ', 'car'), ('', 'things that fly'))
    """
    if len(term) > _LONGEST_TERM:
        return "", term
    if padding := _BEFORE_A_TERM.match(term):
        return padding[0], term[padding.end() :]
    if head := _BEFORE_A_VERB.match(term):
        return "", f"things that {term[head.end() :]}"
    return "", term
